"""An answer, a choice or a decision never lands on another case than the one that was seen."""

import os

import openpyxl
import pandas as pd
import pytest
from support import CASES, TYPED, as_json, cbr, corrected, decide, read_rows, refused, write_book, write_rows

from cbr import CaseBase
from cbr.address import Corrector
from cbr.cycle.pair_decisions import in_force

ACCEPTED = ("exact", "corrected")


def reviewed(rows):
    return write_rows("reviewed.csv", rows)


def test_only_an_accepted_row_has_an_id_and_kept_columns(town):
    rows = corrected(TYPED, "--keep", "parcel")
    for row in rows:
        assert bool(row["cbr_id"]) == bool(row["cbr_parcel"]) == (row["cbr_status"] in ACCEPTED)
        assert not (row["cbr_id"] and row["cbr_suggested_id"])
    assert (rows[5]["cbr_status"], rows[5]["cbr_suggested_id"]) == ("review", "A064")
    rows[5]["cbr_decision"] = "ok"
    cbr("retain", "--input", reviewed(rows))
    row = corrected(TYPED, "--keep", "parcel")[5]
    assert (row["cbr_id"], row["cbr_suggested_id"], bool(row["cbr_parcel"])) == ("A064", "", True)


def test_a_data_frame_of_doubtful_rows_joins_nothing(corrector):
    typed = pd.DataFrame({"address": ["23 Whitaker Ln, Dunmere", "20 Main St", "70 St Clair Blvd #305"]})
    table = corrector.correct_table(typed, keep=["parcel"])
    assert table[["cbr_id", "cbr_parcel"]].isna().all(axis=None)
    assert table["cbr_suggested_id"].notna().all()
    row = corrector.base.answer(typed["address"][0]).as_row()
    assert (row["cbr_id"], row["cbr_suggested_id"]) == (None, "A064")


def test_a_workbook_of_an_earlier_run_loses_the_id_and_ward_of_a_doubtful_row(town):
    old = [["address", "cbr_status", "cbr_id", "cbr_parcel"], ["23 Whitaker Ln, Dunmere", "review", "A064", "P-1"]]
    cbr("correct", "--input", write_book("old.xlsx", {"Sheet": old}), "--output", "new.xlsx", "--keep-layout")
    row = dict(zip(*openpyxl.load_workbook("new.xlsx").active.values, strict=True))
    assert (row["cbr_id"], row["cbr_parcel"], row["cbr_suggested_id"]) == (None, None, "A064")


def test_a_choice_shows_the_case_that_it_stores(town):
    write_rows("typed.csv", [{"address": "70 St Clair Blvd #305"}])
    card = cbr("review", "--input", "typed.csv", keys="1q").stdout
    first_choice = next(line for line in card.splitlines() if "Saint" in line and "Apt" in line)
    assert "101" in first_choice
    assert "305" not in first_choice
    assert "Apt 101" in as_json("correct", "70 St Clair Blvd #305")["address"]


@pytest.mark.parametrize("text", ["70 St Clair Blvd #305", "70 St Clair Blvd", "70 St Clair Blvd #305, Dunmere"])
def test_ok_never_takes_a_unit_that_the_row_does_not_show(town, text):
    (row,) = corrected(write_rows("typed.csv", [{"address": text}]))
    assert "not the unit shown" in refused("retain", "--input", reviewed([row | {"cbr_decision": "ok"}]))


def test_the_typed_unit_is_offered_on_a_renamed_street(town):
    write_rows("typed.csv", [{"address": "70 Old Quarry Rd #202, Larkmoor"}])
    cbr("review", "--input", "typed.csv", keys="1q")
    assert corrected("typed.csv")[0]["cbr_id"] == "A052"
    with Corrector.open(town) as corrector:
        assert corrector.search("70 Tannery Rd Apt 201, Larkmoor")[0].id == "A051"


@pytest.mark.parametrize("how", ["edition", "removal"])
def test_a_lapsed_decision_goes_to_review_and_not_to_the_rejected_door(town, how):
    decide({"20 Main St, Larkmoor": "A019"})
    if how == "edition":
        rows = [row for row in read_rows(CASES / "town.csv") if row["id"] != "A019"]
        cbr("import", write_rows("new.csv", rows), "--replace")
    else:
        with CaseBase.open(town) as base:
            base.remove("A019")
    (row,) = corrected(write_rows("typed.csv", [{"address": "20 Main St, Larkmoor"}]))
    assert (row["cbr_status"], row["cbr_reason"], row["cbr_id"]) == ("review", "lapsed", "")
    cbr("review", "--input", "typed.csv", keys="\rq")
    assert corrected("typed.csv")[0]["cbr_status"] == "review"
    cbr("review", "--input", "typed.csv", keys="1q")
    assert corrected("typed.csv")[0]["cbr_id"] == "A011"


def as_released(row):
    """A results row as version 0.1.0 wrote it."""
    kept = {name: cell for name, cell in row.items() if name not in ("cbr_suggested_id", "cbr_input_check")}
    return kept | {"cbr_id": row["cbr_id"] or row["cbr_suggested_id"]}


def doubtful_rows():
    texts = ["20 Main St, Larkmoor", "23 Whitaker Ln, Dunmere", "31 Main St, Larkmoor"]
    return corrected(write_rows("typed.csv", [{"address": text} for text in texts]))


@pytest.mark.parametrize("written", [dict, as_released])
def test_ok_holds_only_for_the_input_that_was_answered(town, written):
    rows = [written(row) | {"cbr_decision": "ok"} for row in doubtful_rows()]
    edited = [rows[0] | {"address": "20 S Main St, Larkmoor"}, *rows[1:]]
    message = refused("retain", "--input", reviewed(edited))
    assert [f"row {number}:" in message for number in (2, 3, 4)] == [True, False, False]
    cbr("correct", "--input", "reviewed.csv", "--output", "again.csv")
    assert read_rows("again.csv")[0]["cbr_decision"].startswith("decide again")

    sorted_apart = [row | {"address": other["address"]} for row, other in zip(rows, rows[::-1], strict=True)]
    message = refused("retain", "--input", reviewed(sorted_apart))
    assert [f"row {number}:" in message for number in (2, 3, 4)] == [True, False, True]

    cbr("retain", "--input", reviewed([row | {"address": row["address"].upper()} for row in rows[::-1]]))
    assert [row["cbr_id"] for row in corrected("typed.csv")] == ["A011", "A064", "A013"]


def test_an_id_holds_for_an_edited_input_but_not_for_one_sorted_apart(town):
    first, second, _ = doubtful_rows()
    swapped = [first | {"address": second["address"], "cbr_decision": "A019"}, second | {"address": first["address"]}]
    assert "only some columns are sorted" in refused("retain", "--input", reviewed(swapped))
    cbr("retain", "--input", reviewed([first | {"address": "20 Main St South", "cbr_decision": "A019"}, second]))
    assert as_json("correct", "20 Main St South")["decided_by"] == "decision 1"


@pytest.mark.parametrize("command", ["solve", "retrieve"])
def test_ok_is_refused_beside_an_edited_record(flats, command):
    cbr(command, "--input", write_rows("asked.csv", [{"area": 77, "rooms": 3}]), "--output", "out.csv")
    (row,) = read_rows("out.csv")
    assert "was edited" in refused("retain", "--input", reviewed([row | {"area": 177, "cbr_decision": "ok"}]))
    cbr("retain", "--input", reviewed([row | {"area": "77.0", "cbr_decision": "ok"}]))


def member(name):
    return {"name": name, "address": "5 Elm St", "city": "Larkmoor", "phone": "419-555-0142", "email": "e@example.org"}


PEOPLE = read_rows(CASES / "people.csv")
STRANGERS = [{name: row[name] for name in member("")} for row in PEOPLE]
ANN, ANNE, BOB = map(member, ["Ann Whitlock", "Anne Whitlock", "Robert Whitlock"])
ANN_ID, ANNE_ID = str(len(STRANGERS) + 1), str(len(STRANGERS) + 2)


def import_people(rows, *flags):
    cbr("import", write_rows("people.csv", rows), "--schema", "auto", *flags)


def answered_names(db="cases.db"):
    """The names in each pair on which an answer is in force."""
    with CaseBase.open(db) as base:
        return [{base.get(case_id)["name"] for case_id in pair} for pair in in_force(base.domain)[0]]


def test_the_next_person_does_not_inherit_a_pair_answer():
    import_people([*STRANGERS, ANN, ANNE, BOB])
    with CaseBase.open("cases.db") as base:
        base.decide_pair(ANN_ID, ANNE_ID, same=True)
    import_people([*STRANGERS, ANN, BOB], "--replace")
    assert answered_names() == []
    with CaseBase.open("cases.db") as base:
        base.update(ANNE_ID, {"city": "Dunmere"})
    assert answered_names() == []
    import_people([ANNE, *STRANGERS, BOB, ANN], "--replace")
    assert answered_names() == [{ANN["name"], ANNE["name"]}]


def test_a_pair_answer_stays_on_a_changed_case_that_has_an_id():
    rows = [{"id": number} | row for number, row in enumerate([*STRANGERS, ANN, ANNE], 1)]
    import_people(rows)
    with CaseBase.open("cases.db") as base:
        base.decide_pair(ANN_ID, ANNE_ID, same=True)
    import_people([*rows[:-1], rows[-1] | {"name": "Anne Marsh"}], "--replace")
    assert answered_names() == [{ANN["name"], "Anne Marsh"}]


@pytest.mark.parametrize("change", ["removal", "edit"])
def test_a_new_row_does_not_inherit_a_change_to_the_one_that_stood_there(change):
    import_people([*STRANGERS, ANN])
    with CaseBase.open("cases.db") as base:
        if change == "removal":
            base.remove(ANN_ID)
        else:
            base.update(ANN_ID, {"city": "Dunmere"})
    import_people([*STRANGERS, BOB], "--replace")
    with CaseBase.open("cases.db") as base:
        assert base.get(ANN_ID) == {"id": ANN_ID} | BOB


def test_a_new_door_does_not_inherit_the_removal_of_the_one_that_stood_there():
    rows = [{name: cell for name, cell in row.items() if name != "id"} for row in read_rows(CASES / "town.csv")]
    cbr("import", write_rows("list.csv", rows))
    with CaseBase.open("cases.db") as base:
        base.remove("1")
    cbr("import", write_rows("list.csv", [rows[0] | {"number": "8"}, *rows[1:]]), "--replace")
    assert as_json("correct", "8 N Main St")["status"] == "exact"


def test_a_person_stays_when_the_user_and_the_list_each_remove_one_of_her_two_rows():
    import_people([*STRANGERS, ANN, ANN])
    with CaseBase.open("cases.db") as base:
        base.remove(ANN_ID)
    import_people([*STRANGERS, ANN], "--replace")
    with CaseBase.open("cases.db") as base:
        assert [case["name"] for case in base].count(ANN["name"]) == 1


def test_exported_pairs_reach_their_cases_in_a_base_with_another_order():
    import_people([ANN, ANNE, BOB, BOB, *STRANGERS])
    with CaseBase.open("cases.db") as base:
        base.decide_pair("1", "2", same=True)
        base.decide_pair("3", "4", same=False)
    cbr("export", "out")
    import_people([*STRANGERS, BOB, ANNE, BOB, ANN], "--db", "other.db")
    cbr("retain", "--db", "other.db", "--input", "out/pairs.csv")
    assert answered_names("other.db") == [{ANN["name"], ANNE["name"]}, {BOB["name"]}]
    import_people([*STRANGERS, BOB, BOB, ANN], "--db", "lacking.db")
    assert "row 2: this base lacks" in refused("retain", "--db", "lacking.db", "--input", "out/pairs.csv")


@pytest.mark.parametrize("row", [{"name": "Annie"}, {"id": "1", "other_id": ANN_ID}])
def test_bare_ids_that_are_older_than_a_renumbering_are_refused(row):
    import_people([*STRANGERS, ANN])
    row = row | {"cbr_decision": "same" if "id" in row else ANN_ID}
    os.utime(write_rows("bare.csv", [row]), (0, 0))
    import_people([*STRANGERS, BOB, ANN], "--replace")
    assert "now names another case" in refused("retain", "--input", "bare.csv")
    if "name" in row:
        cbr("retrieve", "--input", "bare.csv", "--output", "out.csv")
        assert read_rows("out.csv")[0]["cbr_decision"].startswith("decide again")
    os.utime(write_rows("bare.csv", [row | {"cbr_edition": as_json("info")["edition"]}]), (0, 0))
    cbr("retain", "--input", "bare.csv")
