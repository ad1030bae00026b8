"""An answer, a choice or a decision never lands on another case than the one that was seen."""

import openpyxl
import pandas as pd
import pytest
from support import CASES, TYPED, as_json, cbr, corrected, decide, read_rows, refused, write_book, write_rows

from cbr import CaseBase
from cbr.address import Corrector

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
