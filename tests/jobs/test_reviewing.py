"""The review's logic, which the page and `cbr review` share."""

import ast
import re

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, TYPED, as_json, cbr, listed, read_rows, refused, write_rows

from cbr import CaseBase, InputError
from cbr.address import Corrector
from cbr.bundled import settings as bundled
from cbr.cycle.study import Study
from cbr.jobs.answered import AnsweredTable
from cbr.store.settings import write_setting

LIST = """
10 York St, Ashby 06010; 12 York St, Ashby 06010; 90 York St Ext, Ashby 06010; 94 York St Ext, Ashby 06010
98 York St Ext, Ashby 06010; 20 Main St, Saint Albans 06020; 24 Main St, Saint Albans 06020
400 Main St, Brattle 06030; 400 Main St, Saint Albans Town 06021
"""


@pytest.fixture
def york():
    Corrector.create("cases.db", listed(LIST)).close()


def reviewed(texts, keys, *flags):
    write_rows("typed.csv", [{"address": text} for text in texts])
    said = cbr("review", "--input", "typed.csv", "--output", "done.csv", *flags, keys=keys).stdout
    return said, [row["cbr_id"] if row["cbr_decided_by"] else None for row in read_rows("done.csv")]


GROUP = [f"{number} York St, Ashby" for number in (90, 94, 98)]


@pytest.mark.parametrize(
    ("keys", "numbers"), [("1q", [90, 94, 98]), ("o1q", [90]), ("1uq", []), ("su1q", [90, 94, 98])]
)
def test_a_choice_decides_its_group_each_row_with_its_own_number(york, keys, numbers):
    _, ids = reviewed([*GROUP, "22 Main St"], keys, "--accept", "1")
    assert ids[: len(numbers)] == [f"{number} York St Ext, Ashby" for number in numbers]
    assert len([own for own in as_json("history")["decisions"] if own["state"] == "in force"]) == len(numbers)


def test_none_decides_a_group_and_another_door_only_its_own_row(york):
    assert "0 doubtful rows left" in reviewed(GROUP, "nq", "--accept", "1")[0]
    assert "3 decisions" in cbr("undo").stdout
    assert reviewed(GROUP, "/12 york st\n1q", "--accept", "1")[1] == ["12 York St, Ashby", None, None]


@pytest.mark.parametrize(
    ("texts", "shared"),
    [
        (["90 York St, Ashby", "94 York Street, Ashby", "98 york str ashby"], 3),
        (["5 N Zebra Rd, Ashby", "7 North Zebra Road, Ashby"], 2),
        (["5 Zebra St N, Ashby", "7 Zebra Street North, Ashby"], 2),
        (["5 E St, Ashby", "7 E Street, Ashby", "9 East St, Ashby"], 2),
    ],
)
def test_a_street_is_one_group_however_its_type_is_written(york, texts, shared):
    assert f"This doubt is in {shared} rows" in reviewed(texts, "q", "--accept", "1")[0]


def test_a_choice_reaches_the_other_spellings_in_its_group(york):
    _, ids = reviewed(["90 York St, Ashby", "94 York Street, Ashby"], "1q", "--accept", "1")
    assert ids == ["90 York St Ext, Ashby", "94 York St Ext, Ashby"]


def test_a_skip_that_format_2_stored_still_holds(york):
    with CaseBase.open("cases.db") as base, base.view.database.writing() as session:
        write_setting(session, "skipped", '["street YORK ST, ASHBY"]')
    assert "3 of them skipped" in reviewed([*GROUP, "22 Main St"], "q", "--accept", "1")[0]


def test_the_typed_town_comes_first_and_enter_takes_no_other_door(york):
    said, _ = reviewed(["400 Main St., St. Albans"], "q")
    towns = re.findall(r"\d  .*\(\d+ Main St, ([A-Za-z ]+)", said)
    assert towns == ["Saint Albans Town", "Saint Albans", "Saint Albans", "Brattle"]
    assert "Enter" not in said


def test_undo_takes_back_no_step_of_an_earlier_run(york):
    reviewed([*GROUP, "22 Main St"], "1q", "--accept", "1")
    said, ids = reviewed([*GROUP, "22 Main St", "5 Yak Way"], "suuq", "--accept", "1")
    assert "no step to undo" in said
    assert ids[0] == "90 York St Ext, Ashby"


def test_enter_takes_nothing_that_a_search_found(york):
    assert "Enter" not in reviewed(GROUP, "/12 york st\nq", "--accept", "1")[0].partition("Search")[2]


def test_a_card_says_that_it_hides_candidates():
    Corrector.create("cases.db", listed("; ".join(f"1 Oak St, {town}ton 06010" for town in "ABCDEFGHIJK"))).close()
    assert "the 2 other candidates" in reviewed(["1 Oak St"], "q")[0]


TWINS = """
3 Ellis Ave, Ashby 06010; 9 Ellis Ave, Ashby 06010; 11 Ellis Ave, Ashby 06010; 3 Ellis Ct, Ashby 06010
9 Ellis Ct, Ashby 06010; 7 Lost Rd, Baker 06020; 5 Lost Rd, Baker 06020; 8 Lost Rd, Baker 06020
5 Lost Rd, Fairfield 06030
"""


def test_a_rule_breaks_no_tie_of_doors():
    with Corrector.create("cases.db", listed(TWINS)) as corrector:
        assert corrector.retain("9 Ellis Rd, Ashby", "9 Ellis Ave, Ashby").rules == 1
        doubted = corrector.correct("3 Ellis Rd, Ashby")
        assert (doubted.reason, doubted.id) == ("rule_suggests", "3 Ellis Ave, Ashby")


def test_a_rule_settles_only_the_rows_that_were_in_doubt():
    with Corrector.create("cases.db", listed(TWINS)) as corrector:
        before = corrector.correct("5 Lost Rd, East Fairfield")
        assert corrector.retain("7 Lost Rd, E Fairfield", "7 Lost Rd, Baker").rules == 1
        assert corrector.correct("5 Lost Rd, East Fairfield") == before
        settled = corrector.correct("8 Lost Rd, East Fairfield")
        assert settled.accepted and "rule" in settled.decided_by


def test_a_zip_settles_what_a_rule_alone_would_only_suggest():
    with Corrector.create("cases.db", listed(TWINS)) as corrector:
        corrector.retain("7 Lost Rd, E Fairfield", "7 Lost Rd, Baker")
        assert (found := corrector.correct("5 Lost Rd, E Fairfield 06020")).accepted
        assert found.id == "5 Lost Rd, Baker"


def test_an_address_is_added_with_no_town_only_where_its_street_leaves_no_choice():
    with Corrector.create("cases.db", listed(TWINS)) as corrector:
        for text in ("5 Lost Rd", "99 Lost Rd", "99 Lost", "99 Lsot Rd", "99 Lost St"):
            with pytest.raises(InputError, match="names no town"):
                corrector.add(text)
        for text, town in (("99 Ellis Ave", "Ashby"), ("98 Lost Rd 06030", "Fairfield"), ("1 New St 06020", "Baker")):
            corrector.add(text)
            assert town in corrector.correct(text).address


def test_rows_that_lose_an_added_case_are_counted_again_at_once(town):
    texts = ["107 Juniper Ave", "107 Juniper Avenue, Larkmoor", "107 Junipr Ave", "5 Zebra Way"]
    assert re.findall(r"(\d) doubtful rows? left", reviewed(texts, "auq")[0]) == ["4", "1", "4", "4"]


def test_skips_outlast_a_change_to_the_file(town):
    reviewed(["107 Juniper Ave", "5 Zebra Way"], "sq")
    said, _ = reviewed(["107 Juniper Ave", "5 Zebra Way", "6 Yak Way"], "q")
    assert "3 doubtful rows left, 1 of them skipped" in said


def test_a_review_of_one_status_or_reason(town):
    assert "107 Juniper" in cbr("review", "--input", TYPED, "--status", "unknown_number", keys="q").stdout.replace(
        "[107]", "107"
    )
    assert "Dunmere" in cbr("review", "--input", TYPED, "--reason", "unknown_city", keys="q").stdout
    assert "Did you mean 'unknown_city'?" in refused("review", "--input", TYPED, "--reason", "unknown_cty")


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("7 north fox hollow avenue, tansy creek", "7 N Fox Hollow Ave, Tansy Creek, OH 45992"),
        ("7 FOX HOLLOW ROAD APARTMENT 2, larkmoor", "7 Fox Hollow Rd Apt 2, Larkmoor, OH"),
        ("7 Fox Hollow Rd, Elsewhere, Ohio 45000", "7 Fox Hollow Rd, Elsewhere, OH 45000"),
    ],
)
def test_an_added_address_is_stored_in_the_lists_style(town, typed, stored):
    with Corrector.open("cases.db") as corrector:
        corrector.add(typed)
        assert corrector.correct(typed).address == stored


TEXTS = [row["address"] for row in read_rows(TYPED)]
TEXTS += ["105 Old Quarry Rd, Larkmoor", "748 oldquarry road", "6 Orchard Dr Dunmere", "4 N Main Stx", "2 N Main Stx"]
STEPS = st.tuples(st.sampled_from(TEXTS[5:]), st.sampled_from(["A054", "A025", "A064", "A002", None, "new", "undo"]))


@settings(max_examples=8)
@given(steps=st.lists(STEPS, min_size=3, max_size=6))
def test_answers_kept_up_to_date_equal_those_found_anew(town, steps):
    table = pl.DataFrame({"address": TEXTS})
    with CaseBase.open("cases.db") as base:
        kept, actions = AnsweredTable(base, table, Study()), []
        for text, said in steps:
            if said == "undo" and actions:
                base.undo(actions.pop().id)
            elif said == "new" and base.answer(text).status in ("unknown_number", "no_match"):
                actions.append(Corrector(base).add(text))
            elif said not in ("new", "undo"):
                actions.append(base.decide(text, said))
            assert kept.answers().to_dicts() == AnsweredTable(base, table, Study()).answers().to_dicts()
        for action in reversed(actions):
            base.undo(action.id)


# These serve only commands, and no step of the page.
COMMANDS_ONLY = r"cli/|evaluation/|estimators/|web/(app|access)"
COMMANDS_ONLY += r"|jobs/(workers|facts|import_file|import_layers|typed_decisions)|refit|leave_one_out"
COMMANDS_ONLY += r"|address/importing/(reader|aliases)"


def test_no_message_that_can_reach_the_page_names_a_flag():
    texts = [own["page"] for own in bundled("remedies").values()] + list(bundled("correction")["causes"].values())
    for path in (ROOT / "cbr").rglob("*.py"):
        if not re.search(COMMANDS_ONLY, path.relative_to(ROOT).as_posix()):
            nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
            docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
            texts += [str(n.value) for n in nodes if isinstance(n, ast.Constant) and id(n) not in docstrings]
    assert [text for text in texts if re.search(r"(?:^|\s)--[a-z]", text)] == []
