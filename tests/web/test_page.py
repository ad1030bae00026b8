"""The page, in headless Chromium."""

from pathlib import Path
from urllib.parse import unquote

import openpyxl
import polars as pl
from browsing import check_view, click, downloaded, drop, needs_browser, press, says
from playwright.sync_api import expect
from support import CASES, TYPED, as_json, cbr, install_examples, read_rows, server, write_book, write_rows

pytestmark = needs_browser


def test_from_upload_through_review_to_download(page):
    rows = [*read_rows(TYPED), {"account": "0013", "address": "9 <img src=x> Rd"}]
    pl.DataFrame(rows).write_excel("typed.xlsx")
    with server() as url:
        page.goto(url)
        says(page, "Start with the official list")
        check_view(page)
        page.get_by_label("Drop the official list").set_input_files(CASES / "town.csv")
        expect(page.get_by_label("street_type holds")).to_have_value("street_type")
        check_view(page)
        click(page, "Import", "Imported 74 cases")
        drop(page, "typed.xlsx", "typed.xlsx: 13 rows")
        expect(page.get_by_role("row", name="mian").locator("mark").first).to_have_text("mian")
        page.get_by_text("Counts").click()
        check_view(page)
        click(page, "Review the doubtful rows", "2 rows share this doubt")
        expect(page.locator(".card mark")).to_have_text(["Old", "Quarry"])
        expect(page.get_by_role("row", name="748 Old Quarry")).to_contain_text("748 Heron Point Rd")
        expect(page.locator(".card")).to_contain_text("0010")
        check_view(page)
        page.keyboard.press("Enter")
        press(page, "1", "settled 1 other row. New rule: street OLD QUARRY RD means HERON POINT RD")
        press(page, "s", "20 Main St")
    with server() as url:
        page.goto(f"{url}/#review")
        expect(page.locator(".card")).to_contain_text("20 Main St")
        press(page, "n", "#305")
        press(page, "u", "Took back this step: 20 Main St, Larkmoor means none")
        press(page, "2", "#305")
        page.keyboard.press("/")
        page.keyboard.type("70 st clair blvd apt 202")
        page.keyboard.press("Enter")
        expect(page.locator(".choice").first).to_contain_text("A052")
        page.keyboard.press("ArrowDown")
        press(page, "1", "107 Juniper")
        press(page, "n", "<img src=x>")
        press(page, "n", "You skipped 1 row")
        check_view(page)
        assert downloaded(page, "done.xlsx") == "typed-results.xlsx"
    done = pl.read_excel("done.xlsx")
    assert done.select("account", "address").to_dicts() == rows
    assert done["cbr_id"][6:11].to_list() == ["A019", "A052", None, "A054", "A056"]
    assert done["cbr_status"][5] == "review"


def test_a_third_domain_from_import_to_review(page, monkeypatch):
    install_examples(monkeypatch)
    Path("parts.csv").write_text("code,title\nN6,wing nut 6\nN8,wing nut 8\n")
    Path("orders.csv").write_text("item\nwing nut 6\nbutterfly nut 6\nbutterfly nut 8\n")
    with server() as url:
        page.goto(url)
        page.get_by_label("Drop the official list").set_input_files("parts.csv")
        page.get_by_label("The list holds").select_option("parts")
        expect(page.get_by_label("title holds").get_by_role("option")).to_have_count(3)
        page.get_by_label("title holds").select_option("name")
        expect(page.get_by_role("columnheader", name="name")).to_be_visible()
        page.get_by_label("code holds").select_option("id")
        click(page, "Import", "Imported 2 cases")
        drop(page, "orders.csv", "orders.csv: 3 rows")
        click(page, "Review the doubtful rows", "2 doubtful rows left")
        expect(page.locator(".card mark").first).to_have_text("butterfly")
        press(page, "1", "settled 1 other row")
        page.get_by_role("link", name="Look up").click()
        page.get_by_label("Item").fill("butterfly nut 8")
        press(page, "Enter", "Id N8")


def test_sheets_and_the_header_can_be_chosen(page, town):
    write_book(
        "typed.xlsx", {"North": [["Title"], ["Address"], ["2 N Main St"]], "South": [["Address"], ["105 Juniper Ave"]]}
    )
    with server() as url:
        page.goto(f"{url}/#file")
        page.get_by_label("Drop a file").set_input_files("typed.xlsx")
        expect(page.locator("main")).to_contain_text("Not read: 'South'.")
        check_view(page)
        click(page, "Change the sheet", "The first answers")
        page.get_by_label("Sheet", exact=False).first.select_option("*")
        says(page, "105 Juniper Ave, Larkmoor")
        click(page, "Use these columns", "typed.xlsx: 2 rows")
        downloaded(page, "done.xlsx")
    book = openpyxl.load_workbook("done.xlsx")
    assert [book["North"]["A1"].value, book["North"]["C3"].value, book["South"]["C2"].value] == [
        "Title",
        "A001",
        "A025",
    ]


def test_centrelines_and_maps(page, town):
    with server() as url:
        page.goto(f"{url}/#list")
        page.get_by_label("Drop street centrelines").set_input_files(CASES / "streets.csv")
        says(page, "2 to 18")
        click(page, "Import", "Imported 16 centrelines")
        drop(page, write_rows("typed.csv", [{"address": "20 Main St"}, {"address": "Juniper & Main"}]), "2 rows")
        page.get_by_text("Counts, map").click()
        expect(page.get_by_alt_text("Map of the located rows")).not_to_have_js_property("naturalWidth", 0)
        click(page, "Review the doubtful rows", "Which is meant?")
        drawn = unquote(page.get_by_alt_text("Map of the choices").get_attribute("src"))
        assert all(f">{text}</text>" in drawn for text in ("1", "2", "N Main St"))


def test_duplicates(page):
    cbr("import", CASES / "people.csv", "--schema", "auto")
    with server() as url:
        page.goto(url)
        page.get_by_role("link", name="Duplicates").click()
        expect(page.get_by_role("row", name="Dr. M. Okafor")).to_be_visible()
        check_view(page)
        page.get_by_text("What counts as a duplicate").click()
        summary = page.get_by_text("seem to be").inner_text()
        for level, is_changed in (("household", True), ("person", False)):
            page.get_by_label("One entity is a").select_option(level)
            page.get_by_role("button", name="Group again").click()
            expect(page.get_by_text(summary)).to_have_count(0 if is_changed else 1)
            if is_changed:
                expect(page.get_by_text("seem to be")).to_be_visible()
                check_view(page)
        page.get_by_role("button", name="Check the doubtful pairs").click()
        expect(page.get_by_role("heading", name="Are these the same?")).to_be_visible()
        check_view(page)
        press(page, "n", "Saved as different")
        page.get_by_role("button", name="Back to the groups").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the groups").click()
        assert pl.read_excel(download.value.path()).height == 13
    assert as_json("info")["decisions"] == 1
