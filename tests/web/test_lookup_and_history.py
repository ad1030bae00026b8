"""The page's look-up, and what it shows of the history."""

import re

from browsing import check_view, click, drop, needs_browser, press, says
from playwright.sync_api import expect
from support import TYPED, as_json, cbr, decide, read_rows, server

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
        expect(page.locator(".status")).to_have_count(0)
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
        says(page, "Nine times in ten it lies from")
        expect(page.locator(".grid")).to_contain_text("adjusted")
        page.reload()
        expect(page.get_by_label("Area")).to_have_value("70")
        says(page, "How the rent is worked out")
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
        click(page, "Undo: Removed a rule", "Took back: Removed a rule")
        expect(rule).to_have_count(1)
    cbr("import", "shared/cases.csv", "--db", "copy.db")
    cbr("retain", "--input", "shared/decisions.csv", "--db", "copy.db")
    assert read_rows("shared/rules.csv") == as_json("history", "--db", "copy.db")["rules"] == []


def test_a_doubtful_address_is_shown_as_no_answer(page, town):
    with server() as url:
        page.goto(f"{url}/#lookup")
        for text, heading in (("20 Main St", "These fit equally"), ("9999 N Main St", "The nearest listed")):
            page.get_by_role("combobox").fill(text)
            press(page, "Enter", heading)
            expect(page.locator(".address")).to_have_count(0)
            expect(page.locator("main")).not_to_contain_text(re.compile("cost", re.IGNORECASE))
            check_view(page)


def test_a_decision_has_one_number_and_a_removal_says_what_it_changed(page, town):
    decide({f"mill {number}": "A001" for number in range(15)})
    decide({"721 Old Quarry Rd, Larkmoor": "A054"})
    page.set_viewport_size({"width": 900, "height": 500})
    with server() as url:
        page.goto(url)
        drop(page, TYPED, "12 rows")
        page.get_by_role("link", name="decision 16").first.click()
        expect(page.get_by_role("region", name="History").locator("tbody tr")).to_have_text([re.compile("Decision 16")])
        page.get_by_label("Search the history").fill("")
        says(page, "mill 0")
        page.get_by_role("button", name="Remove the rule").dblclick()
        says(page, "That changed 1 row of typed.csv.")
        assert page.evaluate("scrollY") > 500
        expect(page.locator("#news")).to_be_in_viewport(ratio=1)
        expect(page.locator("#problem")).to_be_hidden()
