"""The page's look-up, and what it shows of the history."""

import re

from browsing import check_view, click, needs_browser, press
from playwright.sync_api import expect
from support import as_json, cbr, decide, read_rows, server

pytestmark = needs_browser


def test_suggestions_while_typing_and_no_old_answer(page, town):
    with server() as url:
        page.goto(f"{url}/#lookup")
        page.get_by_role("combobox").press_sequentially("105 jun")
        expect(page.get_by_role("option")).to_have_text(["105 Juniper Ave, Larkmoor, OH 45990"])
        check_view(page)
        page.keyboard.press("ArrowDown")
        press(page, "Enter", "Id A025")
        check_view(page)
        page.get_by_role("combobox").fill("")
        expect(page.locator(".card")).to_have_count(0)
        press(page, "Enter", "Fill in at least one field")


def test_the_form_suits_each_field(page, jobs):
    with server() as url:
        page.goto(url)
        page.get_by_label("python").check()
        page.get_by_label("Field").select_option("analytics")
        page.get_by_label("Degree").select_option("bachelor")
        for written in ("60,000", "$60,000"):
            page.get_by_label("Salary").fill(written)
            press(page, "Enter", "58,000")
        expect(page.get_by_role("heading", name="Data analyst")).to_be_visible()
        check_view(page)
        page.get_by_label("Salary").fill("plenty")
        press(page, "Enter", "salary needs a number")
        expect(page.locator(".card")).to_have_count(0)


def test_a_predicted_number_is_rounded_as_the_data_is(page, flats):
    with server() as url:
        page.goto(url)
        page.get_by_label("District").select_option("Old Town")
        page.get_by_label("Area").fill("70")
        page.keyboard.press("Enter")
        expect(page.locator(".address")).to_have_text(re.compile(r"^rent: \d+$"))
        check_view(page)


def test_history_and_rules(page, town):
    decide({f"mill {number}": "A001" for number in range(30)})
    decide({"721 Old Quarry Rd, Larkmoor": "A054", "748 Old Quarry Rd, Larkmoor": "A056", "mill 0": "A002"})
    decide({"the barn": "none"})
    cbr("undo")
    with server() as url:
        page.goto(f"{url}/#learned")
        expect(page.get_by_role("row", name="the barn")).to_contain_text("undone")
        rule = page.get_by_role("row", name="OLD QUARRY RD → HERON POINT RD")
        expect(rule).to_contain_text(re.compile("748 Old Quarry.*721 Old Quarry.*applies"))
        check_view(page)
        click(page, "Next page of the history", "Page 2 of 2")
        page.get_by_label("Search the history").fill("replaced")
        expect(page.get_by_role("row", name="mill")).to_have_text([re.compile("mill 0.*2 N Main St, Larkmoor")])
        click(page, "Remove the rule", "Its decisions stay")
        expect(rule).to_have_count(0)
        assert as_json("correct", "748 Old Quarry Rd, Larkmoor")["id"] == "A056"
        assert as_json("correct", "748 Old Quarry Road")["status"] == "no_match"
        cbr("export", "shared")
        page.get_by_label("Search the history").fill("removed")
        click(page, "Undo: action 4", "Took back: Removed a rule")
        expect(rule).to_have_count(1)
    cbr("import", "shared/cases.csv", "--db", "copy.db")
    cbr("retain", "--input", "shared/decisions.csv", "--db", "copy.db")
    assert read_rows("shared/rules.csv") == as_json("history", "--db", "copy.db")["rules"] == []
