"""The page, in headless Chromium."""

import shutil
from pathlib import Path
from urllib.parse import unquote

import openpyxl
import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright
from support import CASES, TYPED, as_json, cbr, install_examples, read_rows, server, write_book, write_rows

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on the PATH, so the page is not tested")
expect.set_options(timeout=30_000)


@pytest.fixture
def page():
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags, chromium_sandbox=False)
        opened, faults = browser.new_page(), []
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("request", lambda request: request.url.startswith("http://127.0.0.1") or faults.append(request.url))
        yield opened
        browser.close()
    assert not faults


def press(page, key, then):
    page.keyboard.press(key)
    expect(page.locator("main")).to_contain_text(then)


def test_from_upload_through_review_to_download(page):
    rows = [*read_rows(TYPED), {"account": "0013", "address": "9 <img src=x> Rd"}]
    pl.DataFrame(rows).write_excel("typed.xlsx")
    with server() as url:
        page.goto(url)
        page.get_by_label("Drop the official list").set_input_files(CASES / "town.csv")
        expect(page.get_by_label("street_type holds")).to_have_value("street_type")
        page.get_by_role("button", name="Import").click()
        page.get_by_label("Drop a file").set_input_files("typed.xlsx")
        expect(page.get_by_role("row", name="exact")).to_contain_text("3")
        page.get_by_role("button", name="Review the doubtful rows").click()
        expect(page.locator(".card mark")).to_have_text(["Old", "Quarry"])
        press(page, "Enter", "settled 1 other row")
        press(page, "s", "20 Main St")
    with server() as url:
        page.goto(f"{url}/#review")
        expect(page.locator(".card")).to_contain_text("20 Main St")
        press(page, "n", "#305")
        press(page, "u", "Took back")
        press(page, "2", "#305")
        page.keyboard.press("/")
        page.keyboard.type("70 st clair blvd apt 202")
        page.keyboard.press("Enter")
        expect(page.locator(".choice").first).to_contain_text("A052")
        press(page, "1", "107 Juniper")
        press(page, "n", "<img src=x>")
        press(page, "n", "You skipped 1 row")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        assert download.value.suggested_filename == "typed-results.xlsx"
        download.value.save_as("done.xlsx")
        page.get_by_role("link", name="Learned").click()
        expect(page.get_by_role("row", name="HERON POINT RD")).to_be_visible()
        page.get_by_role("button", name="Undo action 1").click()
        expect(page.get_by_role("row", name="HERON POINT RD")).to_have_count(0)
    done = pl.read_excel("done.xlsx")
    assert done.select("account", "address").to_dicts() == rows
    assert done["cbr_id"][6:11].to_list() == ["A019", "A052", None, "A054", "A056"]
    assert done["cbr_status"][5] == "review"


def test_the_form_follows_the_schema_at_phone_width(page, flats):
    page.set_viewport_size({"width": 360, "height": 700})
    with server() as url:
        page.goto(url)
        page.get_by_label("condition").select_option("good")
        page.get_by_label("area").fill("70")
        press(page, "Enter", "rent: ")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_third_domain_from_import_to_review(page, monkeypatch):
    install_examples(monkeypatch)
    Path("parts.csv").write_text("code,title\nN6,wing nut 6\nN8,wing nut 8\n")
    Path("orders.csv").write_text("item\nwing nut 6\nbutterfly nut 6\nbutterfly nut 8\n")
    with server() as url:
        page.goto(url)
        page.get_by_label("Drop the official list").set_input_files("parts.csv")
        page.get_by_label("The list holds").select_option("parts")
        page.get_by_label("title holds").select_option("name")
        page.get_by_label("code holds").select_option("id")
        page.get_by_role("button", name="Import").click()
        page.get_by_label("Drop a file").set_input_files("orders.csv")
        expect(page.get_by_role("row", name="needs your check")).to_contain_text("2")
        page.get_by_role("button", name="Review the doubtful rows").click()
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
        page.get_by_label("Sheet").select_option("*")
        expect(page.get_by_role("heading", name="typed.xlsx: 2 rows")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        download.value.save_as("done.xlsx")
    book = openpyxl.load_workbook("done.xlsx")
    assert [book["North"]["A1"].value, book["North"]["C3"].value, book["South"]["C2"].value] == [
        "Title",
        "A001",
        "A025",
    ]


def test_centrelines_and_maps(page, town):
    with server() as url:
        page.goto(f"{url}/#file")
        page.get_by_text("Add street centrelines").click()
        page.get_by_label("Drop street centrelines").set_input_files(CASES / "streets.csv")
        expect(page.locator("main")).to_contain_text("Imported 16 centrelines")
        page.get_by_label("Drop a file").set_input_files(
            write_rows("typed.csv", [{"address": "20 Main St"}, {"address": "Juniper & Main"}])
        )
        expect(page.get_by_alt_text("Map of the located rows")).not_to_have_js_property("naturalWidth", 0)
        page.get_by_role("button", name="Review the doubtful rows").click()
        drawn = unquote(page.get_by_alt_text("Map of the choices").get_attribute("src"))
        assert all(f">{text}</text>" in drawn for text in ("1", "2", "N Main St"))


def test_duplicates(page):
    cbr("import", CASES / "people.csv", "--schema", "auto")
    with server() as url:
        page.goto(url)
        page.get_by_role("link", name="Duplicates").click()
        expect(page.get_by_role("row", name="Dr. M. Okafor")).to_be_visible()
        page.get_by_role("button", name="Check the doubtful pairs").click()
        expect(page.get_by_role("heading", name="Are these the same?")).to_be_visible()
        press(page, "n", "Saved as different")
        page.get_by_role("button", name="Back to the groups").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the groups").click()
        assert pl.read_excel(download.value.path()).height == 13
    assert as_json("info")["decisions"] == 1
