"""The page, in headless Chromium."""

import random
import re
from pathlib import Path
from urllib.parse import unquote

import openpyxl
import polars as pl
from browsing import check_view, click, downloaded, drop, needs_browser, press, says
from playwright.sync_api import expect
from support import CASES, TYPED, as_json, cbr, install_examples, read_rows, server, write_book, write_rows

from cbr.files import read_table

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
        expect(page.get_by_alt_text("Map of the located rows")).to_be_in_viewport(ratio=1)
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
        press(page, "n", "are different")
        page.get_by_role("link", name="Back to the groups").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the groups").click()
        assert pl.read_excel(download.value.path()).height == 13
    assert as_json("info")["decisions"] == 1


def test_areas_her_points_and_a_shapefile(page):
    town = pl.read_csv(CASES / "town.csv", infer_schema=False).join(pl.read_csv(CASES / "points.csv"), on="id")
    town.write_csv("list.csv")
    cbr("import", "list.csv")
    rows = [{"address": text, "lat": 41.02, "lon": -81.9} for text in ("2 N Main St", "4 N Mian St", "107 Juniper Ave")]
    with server() as url:
        page.goto(f"{url}/#list")
        page.get_by_label("Drop areas").set_input_files(CASES / "wards.geojson")
        says(page, "Imported 2 areas as the layer wards")
        check_view(page)
        drop(page, write_rows("typed.csv", rows), "m from its own point")
        page.get_by_text("Counts, areas").click()
        expect(page.get_by_role("row", name="Ward 1")).to_be_visible()
        page.get_by_label("Located", exact=False).and_(page.locator("select")).select_option("interpolated")
        expect(page.locator(".answers tbody tr")).to_have_text([re.compile("107 Juniper")])
        page.get_by_text("Format and columns").click()
        page.get_by_label("Format").select_option(".zip")
        page.get_by_label("Add all").check()
        check_view(page)
        assert downloaded(page, "done.zip") == "typed-results.zip"
        click(page, "Review the doubtful rows", "far from the row's own")
        assert "own coordinates" in unquote(page.get_by_alt_text("Map of the choices").get_attribute("src"))
    assert read_table("done.zip").select("cbr_parcel", "cbr_ward").row(0) == ("P-343-76", "Ward 2")


def pairs_of(page, url):
    page.goto(f"{url}/#pairs")
    says(page, "Are these the same?")


def test_skipped_pairs_stay_within_reach(page):
    cbr("import", CASES / "people.csv", "--schema", "auto")
    with server() as url:
        pairs_of(page, url)
        first = page.locator(".card").inner_text()
        skipped = 0
        while page.locator(".card").count():
            skipped += 1
            press(page, "s", f"Skipped pairs ({skipped})")
        says(page, "that you skipped")
        check_view(page)
        click(page, "Skipped pairs", "Skip again")
        assert page.locator(".card").inner_text() == first
        press(page, "y", "are the same")


def test_a_tab_undoes_only_its_own_pair_and_gets_past_a_stale_one(page):
    cbr("import", CASES / "people.csv", "--schema", "auto")
    with server() as url:
        pairs_of(page, url)
        pairs_of(other := page.context.new_page(), url)
        first = page.locator(".card").inner_text()
        press(page, "n", "are different")
        press(other, "y", "Nothing was stored")
        assert first not in other.locator("main").inner_text()
        press(other, "u", "This tab has no step to undo")
        assert as_json("info")["decisions"] == 1
        press(page, "u", "Took back this step")
        assert page.locator(".card").inner_text() == first
    assert as_json("info")["decisions"] == 0


def test_groups_are_paged_and_searched_and_a_sample_is_checked(page):
    chance = random.Random(0)
    names = ["".join(chance.choices("abdeiklmnorstu", k=14)) for _ in range(50)]
    rows = [{"company": f"{name} Inc", "email": f"{name}@example.org"} for name in names]
    cbr("import", write_rows("firms.csv", rows + rows[:25]), "--schema", "auto")
    with server() as url:
        page.goto(f"{url}/#duplicates")
        expect(page.locator(".groups tbody")).to_have_count(20)
        click(page, "Next page of the groups", "Page 2 of 2")
        page.get_by_label("Search the groups").fill(names[3])
        expect(page.locator(".groups tbody tr")).to_have_count(2)
        click(page, "Check a sample", "0 of 25")
        check_view(page)
        press(page, "y", "1 of 25")
        press(page, "n", "You checked 2 of 25 merged cases, and 1 was wrong")
        click(page, "Back to the groups", "24 of them with duplicates")
        says(page, "You checked 2 of 25 merged cases, and 1 was wrong")
