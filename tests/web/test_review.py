"""The page's review."""

from browsing import check_view, click, drop, needs_browser, press, says
from playwright.sync_api import expect
from support import CASES, TYPED, as_json, cbr, decide, read_rows, server, write_rows

pytestmark = needs_browser


def reviewing(page, url, path=TYPED):
    page.goto(url)
    drop(page, path, "Columns used")
    click(page, "Review the doubtful rows", "Which is meant?")


def decided():
    return [(own["input"], own["case_id"]) for own in as_json("history")["decisions"] if own["state"] == "in force"]


def test_a_row_that_falls_back_into_doubt_is_shown(page, town):
    write_rows("typed.csv", [{"address": f"{number} Old Quarry Rd, Larkmoor"} for number in (721, 748, 105)])
    with server() as url:
        reviewing(page, url, "typed.csv")
        press(page, "1", "does not fit 1 of the others")
        page.keyboard.type("/A025\n")
        says(page, "Press ↓")
        page.keyboard.press("ArrowDown")
        press(page, "1", "It only suggests")
        expect(page.locator(".card")).to_contain_text("748 Old Quarry Rd")
        press(page, "1", "No doubtful row is left.")


def test_one_reason_and_the_skipped_rows_and_undoing_a_skip(page, town):
    with server() as url:
        reviewing(page, url)
        press(page, "1", "Dunmere")
        press(page, "s", "Skipped rows (1)")
        press(page, "u", "Took back this step: 23 Whitaker Ln, Dunmere is skipped")
        assert len(decided()) == 1
        press(page, "s", "Skipped rows (1)")
        page.get_by_label("Reason").select_option("unknown_number")
        expect(page.locator(".card")).to_contain_text("107 Juniper Ave")
        says(page, "1 of 3 doubtful rows left")
        expect(page.locator(".choice")).to_contain_text(["109 Juniper Ave", "105 Juniper Ave"])
        page.keyboard.press("Enter")
        press(page, "a", "is added as 107 Juniper Ave, Larkmoor, OH 45990")
        says(page, "Still in doubt: 2 rows. You skipped 1 row.")
        click(page, "Go through the skipped rows", "1 skipped row left")
        expect(page.locator(".card")).to_contain_text("Dunmere")
    assert [text for text, _ in decided()] == ["721 Old Quarry Rd, Larkmoor", "107 Juniper Ave"]


def test_a_tab_undoes_only_its_own_steps_and_a_stale_one_stores_nothing(page, town):
    with server() as url:
        reviewing(page, url)
        (other := page.context.new_page()).goto(f"{url}/#review")
        says(other, "721 Old Quarry Rd")
        press(page, "1", "Saved")
        press(other, "a", "Nothing was stored. Since this row was shown, it is now 721 Heron Point Rd")
        expect(other.locator(".card")).to_contain_text("Dunmere")
        press(other, "u", "This tab has no step to undo")
        press(other, "n", "Saved")
        page.reload()
        says(page, "Which is meant?")
        press(page, "u", "Took back this step: 721 Old Quarry Rd")
    assert decided() == [("23 Whitaker Ln, Dunmere", None)]


def test_a_refused_undo_keeps_its_step(page, town):
    with server() as url:
        reviewing(page, url)
        press(page, "1", "Dunmere")
        press(page, "s", "Skipped rows (1)")
        page.route("**/page/review*", lambda route: route.fulfill(status=409, json={"detail": "Busy."}), times=1)
        press(page, "u", "Busy.")
        press(page, "u", "Took back this step: 23 Whitaker Ln, Dunmere is skipped")
    assert len(decided()) == 1


def test_two_quick_undos_in_the_table_lose_no_other_step(page, town):
    with server() as url:
        reviewing(page, url)
        press(page, "1", "Dunmere")
        press(page, "s", "Skipped rows (1)")
        click(page, "All rows of", "Columns used")
        page.get_by_role("button", name="Undo").evaluate("(undo) => (undo.click(), undo.click())")
        says(page, "Took back this step: 23 Whitaker Ln, Dunmere is skipped")
        page.wait_for_load_state("networkidle")
        page.reload()
        click(page, "Undo", "Took back this step: 721 Old Quarry Rd")
    assert decided() == []


def test_a_row_that_is_opened_from_the_table_offers_its_group(page, town):
    with server() as url:
        page.goto(url)
        drop(page, TYPED, "Columns used")
        click(page, "Decide row 11", "2 rows share this doubt")
        expect(page.get_by_label("decides them all")).not_to_be_checked()
        page.keyboard.press("o")
        press(page, "n", "means none, and so for its group")
    assert len(decided()) == 2


def test_keys_during_a_slow_step_are_dropped_and_escape_leaves_a_search(page, town):
    page.set_viewport_size({"width": 320, "height": 400})
    with server() as url:
        reviewing(page, url)
        page.keyboard.type("/juniper\n")
        expect(page.locator(".choice").first).to_contain_text("Juniper")
        page.keyboard.press("Escape")
        expect(page.locator(".choice").first).to_contain_text("Heron Point")
        page.keyboard.type("/x")
        page.keyboard.press("Escape")
        held = []
        page.route("**/page/review?*", lambda route: held.append(route), times=1)
        page.mouse.wheel(0, 600)
        page.keyboard.type("1nnn")
        says(page, "Working…")
        held[0].continue_()
        says(page, "Saved: 721 Old Quarry Rd")
        expect(page.get_by_role("heading", level=1)).to_be_focused()
        expect(page.locator(".card")).to_be_in_viewport()
        press(page, "s", "Dunmere is skipped")
    assert decided() == [("721 Old Quarry Rd, Larkmoor", "A054")]


def test_records_are_shown_field_by_field_in_full(page):
    long = "cordless drill with two batteries, a charger, a belt clip and a hard carrying case, model"
    cases = [{"title": f"{long} {code}", "brand": "Acme"} for code in ("DX-100", "DX-200", "DX-300")]
    cbr("import", write_rows("tools.csv", cases), "--schema", "auto")
    with server() as url:
        reviewing(page, url, write_rows("orders.csv", [{"title": f"{long} DX", "order": "77-A"}]))
        expect(page.locator(".card")).to_contain_text("77-A")
        expect(page.locator(".choice mark")).to_have_text(["DX-100", "DX-200", "DX-300"])
        check_view(page)
        press(page, "2", f"means {long} DX-200 · brand: Acme")
        for view in ("All rows of", "Learned"):
            click(page, view, f"{long} DX-200")


def test_rows_that_arrive_late_do_not_take_back_a_click(page, town):
    held = []
    with server() as url:
        page.goto(url)
        page.route("**/page/rows*", lambda route: held.append(route))
        drop(page, TYPED, "Columns used")
        page.route("**/page/state", lambda route: held.append(route))
        with page.expect_request("**/page/state"):
            page.get_by_role("link", name="Review the doubtful rows").click()
        held[0].continue_()
        says(page, "PO Box 44")
        held[1].continue_()
        says(page, "Which is meant?")


def test_a_double_click_and_more_typing_after_a_search_decide_nothing_unseen(page, town):
    with server() as url:
        reviewing(page, url)
        page.keyboard.type("/heron\n")
        says(page, "Press ↓")
        page.keyboard.type(" lane\n\n")
        expect(page.get_by_role("searchbox")).to_have_value("heron lane")
        check_view(page)
        page.keyboard.press("Escape")
        page.locator(".choice").first.click()
        says(page, "Dunmere")
        page.locator(".choice").first.dispatch_event("click", {"detail": 2})
        press(page, "s", "Dunmere is skipped")
    assert len(decided()) == 1


def test_decisions_in_a_dropped_file_wait_to_be_applied(page, town):
    rows = [{"address": "105 Juniper Ave", "cbr_decision": "none"}, {"address": "the mill", "cbr_decision": "A001"}]
    with server() as url:
        page.goto(url)
        drop(page, write_rows("bad.csv", [*rows, {"address": "the inn", "cbr_decision": "Z9"}]), "3 decisions not yet")
        click(page, "Apply the file's decisions", "Mend these rows of bad.csv")
        check_view(page)
        drop(page, write_rows("typed.csv", rows), "2 decisions not yet in force")
        click(page, "Download", "not applied yet")
        click(page, "Apply the file's decisions", "are in force")
        expect(page.locator("main")).not_to_contain_text("not yet")
    assert decided() == [("105 Juniper Ave", None), ("the mill", "A001")]


def test_keys_in_a_filter_decide_nothing(page, town):
    with server() as url:
        reviewing(page, url)
        page.get_by_label("Status").focus()
        for key in ("ArrowDown", "ArrowDown", *"unknown", "1"):
            page.keyboard.press(key)
            page.wait_for_load_state("networkidle")
        says(page, "of 6 doubtful rows left")
        expect(page.get_by_label("Status")).to_be_focused()
        page.keyboard.press("Enter")
    assert decided() == []


def test_the_skipped_rows_come_in_turn(page, town):
    with server() as url:
        reviewing(page, url)
        for then in ("Skipped rows (2)", "Skipped rows (3)"):
            press(page, "s", then)
        click(page, "Skipped rows", "3 skipped rows left")
        for text in ("721 Old Quarry", "Dunmere", "721 Old Quarry"):
            expect(page.locator(".card")).to_contain_text(text)
            page.keyboard.press("s")


def test_a_row_that_another_tabs_rule_has_settled_is_not_overwritten(page, town):
    with server() as url:
        page.goto(url)
        drop(page, TYPED, "Columns used")
        click(page, "Decide row 12", "748 Old Quarry")
        (other := page.context.new_page()).goto(f"{url}/#review")
        says(other, "721 Old Quarry Rd")
        press(other, "1", "settled 1 other row")
        press(page, "n", "Nothing was stored. Since this row was shown, it is now 748 Heron Point Rd")
    assert len(decided()) == 1


def test_rows_that_one_rule_only_suggests_for_are_a_group(page, town):
    decide({"721 Old Quarry Rd, Larkmoor": "A054", "105 Old Quarry Rd, Larkmoor": "A025"})
    listed = [row["number"] for row in read_rows(CASES / "town.csv") if row["street"] == "Heron Point"]
    rows = [{"address": f"{number} Old Quarry Rd, Larkmoor"} for number in listed if number != "721"]
    with server() as url:
        reviewing(page, url, write_rows("typed.csv", rows))
        says(page, f"{len(rows)} rows share this doubt")
        press(page, "1", "No doubtful row is left")


def test_a_sample_is_checked_and_a_wrong_repair_followed(page, town):
    texts = ["2 N Mian St", "4 N Mian St", "6 N Mian St"]
    with server() as url:
        page.goto(url)
        drop(page, write_rows("typed.csv", [{"address": text} for text in texts]), "3 rows")
        click(page, "Check a sample", "0 of 3")
        check_view(page)
        page.keyboard.press("Enter")
        press(page, "y", "You checked 1 of 3 accepted rows, and none was wrong")
        page.reload()
        says(page, "1 of 3")
        press(page, "n", "1 other accepted row had the same repair (street: MIAN → Main)")
        check_view(page)
        press(page, "r", "1 row left with this repair")
        press(page, "y", "0 rows left with this repair")
        press(page, "u", "1 row left with this repair")
        press(page, "s", "counts as wrong")
        click(page, "All rows of", "You checked all 3 accepted rows, and 2 were wrong.")
    assert [case_id for _, case_id in decided()] == [None]


def test_a_view_that_is_opened_during_a_slow_step_is_drawn(page, town):
    with server() as url:
        reviewing(page, url)
        held = []
        page.route("**/page/review?*", lambda route: held.append(route), times=1)
        press(page, "s", "Working…")
        with page.expect_response("**/page/state"):
            page.evaluate("location.hash = '#check'")
        held[0].continue_()
        says(page, "Is this right?")
