"""Fixing a mistake once."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CASES, TYPED, as_json, cbr, corrected, decide, read_rows, refused, write_rows

from cbr.address import Corrector

RENAMED = {"721 Old Quarry Rd, Larkmoor": "A054"}


def answer(text):
    found = as_json("correct", text)
    return found["status"], found["id"]


def test_decisions_in_a_results_file(town):
    rows = corrected()
    for at, said in {5: "ok", 6: "A019", 2: "none", 8: "new"}.items():
        rows[at]["cbr_decision"] = said
    cbr("retain", "--input", write_rows("reviewed.csv", rows))
    again = corrected()
    assert [(again[at]["cbr_status"], again[at]["cbr_id"]) for at in (5, 6, 2)] == [
        ("corrected", "A064"),
        ("corrected", "A019"),
        ("no_match", ""),
    ]
    assert again[6]["cbr_decided_by"].startswith("decision")
    assert answer("107 Juniper Avenue, Larkmoor") == ("exact", again[8]["cbr_id"])


def test_a_rule_helps_other_doors_in_its_place_only(town):
    decide(RENAMED | {"23 Whitaker Ln, Dunmere": "A064"})
    assert answer("748 old quarry road larkmoor") == ("corrected", "A056")
    assert "OLD QUARRY RD means HERON POINT RD" in as_json("correct", "748 Old Quarry Rd")["decided_by"]
    assert answer("6 Orchard Dr, Dunmere") == ("corrected", "A070")
    assert answer("749 Old Quarry Rd, Larkmoor")[0] == "unknown_number"
    assert answer("748 Old Quarry Rd, Tansy Creek")[0] != "corrected"


def test_a_type_spelling_becomes_a_rule(town):
    decide({"6 Orchard Xq, Tansy Creek": "A070"})
    assert ("type", "XQ", "DR") in [(r["kind"], r["typed"], r["meant"]) for r in as_json("history")["rules"]]
    assert answer("8 Orchard Xq, Tansy Creek") == ("corrected", "A071")


def test_no_rule_is_made_from_a_street_that_still_exists(town):
    decide({"721 Juniper Ave, Larkmoor": "A054"})
    assert answer("748 Juniper Ave, Larkmoor")[0] == "unknown_number"
    assert answer("105 Juniper Ave, Larkmoor") == ("exact", "A025")


def test_a_rule_only_suggests_where_decisions_disagree(town):
    decide(RENAMED | {"105 Old Quarry Rd, Larkmoor": "A025"})
    assert answer("748 Old Quarry Rd, Larkmoor") == ("review", "A056")


def test_every_bad_row_is_reported_and_nothing_is_retained(town):
    said = [("20 Main St", "A011"), ("1 Elm St", "Z9"), ("PO Box 1", "ok"), ("20 main st", "A019"), ("2 Main", "A001")]
    write_rows("bad.csv", [{"address": text, "cbr_decision": value} for text, value in said])
    message = refused("retain", "--input", "bad.csv")
    assert [number for number in range(2, 7) if f"row {number}:" in message] == [2, 3, 4, 5]
    assert as_json("history")["actions"] == []


def test_retaining_twice_changes_nothing_and_undo_restores_the_bytes(town):
    corrected()
    before = Path("results.csv").read_bytes()
    decisions = RENAMED | {"107 Juniper Ave": "new"}
    decide(decisions)
    stored = as_json("history")
    assert "Nothing changed" in decide(decisions).stdout
    assert as_json("history") == stored
    corrected()
    assert Path("results.csv").read_bytes() != before
    cbr("undo", "decisions.csv")
    corrected()
    assert Path("results.csv").read_bytes() == before


def test_a_colleague_retains_exported_decisions(town):
    shutil.copy(town, "theirs.db")
    decide(RENAMED | {"107 Juniper Ave": "new", "20 Main St, Larkmoor": "none"})
    cbr("export", "out")
    cbr("retain", "--db", "theirs.db", "--input", "out/decisions.csv")
    assert corrected(TYPED, "--db", "theirs.db") == corrected()
    assert (len(read_rows("out/cases.csv")), len(read_rows("out/rules.csv"))) == (75, 1)


def test_a_new_edition_keeps_the_decisions_that_still_hold(town):
    decide(RENAMED | {"20 Main St": "A019", "the mill": "A025"})
    rows = [row | {"number": "999"} if row["id"] == "A025" else row for row in read_rows(CASES / "town.csv")]
    write_rows("new.csv", [row for row in rows if row["id"] != "A019"])
    assert {row["case_id"] for row in as_json("import", "new.csv", "--replace")["stale"]} == {"A019", "A025"}
    assert answer("the mill") == ("not_street", None)
    assert answer("748 Old Quarry Rd, Larkmoor") == ("corrected", "A056")


def test_review_takes_the_largest_group_first_and_goes_on_where_it_stopped(town):
    first = cbr("review", "--input", TYPED, keys="1sq").stdout
    assert "This doubt is in 2 rows" in first
    assert "[Old] [Quarry]" in first
    assert "settled 1 other row" in first
    second = cbr("review", "--input", TYPED, "--output", "done.csv", keys="nu2q").stdout
    assert "Quarry" not in second
    assert "Dunmere" not in second
    assert [row["cbr_id"] for row in read_rows("done.csv") if row["cbr_decided_by"]] == ["A019", "A054", "A056"]


def test_weights_are_refined_from_decisions(town):
    assert "at least 10" in refused("learn")
    rows = [row for row in read_rows(CASES / "town.csv") if row["street"] in ("Whitaker", "Orchard", "Heron Point")]
    decide({f"{row['number']} {row['street']} {row['street_type']}, Texas": row["id"] for row in rows})
    before = as_json("info")["fields"]["state"]["weight"]
    learning = as_json("learn")
    assert learning["kept"] == (learning["after"] > learning["before"])
    assert as_json("info")["fields"]["state"]["weight"] < before


TEXTS = [*RENAMED, "105 Old Quarry Rd, Larkmoor", "23 Whitaker Ln, Dunmere", "20 Main St"]
STEPS = st.tuples(st.sampled_from(TEXTS), st.sampled_from(["A054", "A025", "A064", None])) | st.integers(0, 5)


@settings(max_examples=20)
@given(st.lists(STEPS, min_size=2, max_size=8))
def test_undone_decisions_leave_no_trace(originals, steps):
    busy, plain = (Corrector.open(shutil.copy(originals / "town.db", name)) for name in ("busy.db", "plain.db"))
    standing = []
    for step in steps:
        if isinstance(step, tuple):
            standing.append((busy.retain(*step).id, step))
        elif standing:
            busy.base.undo(standing.pop(step % len(standing))[0])
        busy.correct(TEXTS[0])
    for _, step in standing:
        plain.retain(*step)
    asked = [*TEXTS, "748 Old Quarry Rd, Larkmoor", "6 Orchard Dr, Dunmere"]
    with busy, plain:
        ours, theirs = ([(a.status, a.id, a.confidence) for a in c.correct_many(asked)] for c in (busy, plain))
    assert ours == theirs


@pytest.mark.parametrize("said", ["ok", "1234"])
def test_a_solved_file_can_be_revised(flats, said):
    cbr("solve", "--input", write_rows("asked.csv", [{"area": 77, "rooms": 3}]), "--output", "solved.csv")
    (row,) = read_rows("solved.csv")
    cbr("retain", "--input", write_rows("solved.csv", [row | {"cbr_decision": said}]))
    solution = as_json("solve", "area=77", "rooms=3")
    assert (solution["value"], solution["confidence"]) == (float(row["cbr_solution"] if said == "ok" else said), 1)
