"""Bases that a release stored still open."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import CASES, as_json, cbr, corrected, read_rows, refused, write_rows

from cbr import CaseBase


def sql(statement):
    with closing(sqlite3.connect("cases.db")) as connection, connection:
        return connection.execute(statement).fetchall()


KEPT = Path(__file__).with_name("format_1")


def best_id(row):
    """Earlier releases wrote a suggestion into cbr_id too."""
    return row["cbr_id"] or row.get("cbr_suggested_id", "")


def gist(rows):
    return [(row["cbr_status"], best_id(row), row["cbr_address"], row["cbr_decided_by"]) for row in rows]


def restore(name, path, kept=KEPT):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((kept / f"{name}.sql").read_text())


@pytest.mark.parametrize("is_migrated", [False, True])
def test_a_base_of_format_1_gives_its_recorded_answers(is_migrated):
    for name in ("town", "flats"):
        restore(name, f"{name}.db")
        if is_migrated:
            with CaseBase.open(f"{name}.db") as base:
                base.add(base.get(base.view.snapshot.settled["id"][0]) | {"id": "extra"})
                with closing(sqlite3.connect(base.path)) as connection, connection:
                    connection.execute("DELETE FROM cases WHERE id = 'extra'")
        assert as_json("info", "--db", f"{name}.db")["format"] == (3 if is_migrated else 1)
    assert gist(corrected(KEPT / "answers.csv", "--db", "town.db")) == gist(read_rows(KEPT / "answers.csv"))
    assert [action["undone"] for action in as_json("history", "--db", "town.db")["actions"]] == [False, True]
    assert as_json("solve", "--db", "flats.db", "area=300", "rooms=9")["value"] == 9999
    assert as_json("solve", "--db", "flats.db", "area=70", "rooms=3")["value"] == pytest.approx(955.63, abs=0.01)


def test_the_work_in_a_base_of_format_1_goes_over_to_a_new_edition():
    restore("town", "cases.db")
    rows = [row | {"id": f"B{at}"} for at, row in enumerate(read_rows(CASES / "town.csv"))]
    report = as_json("import", write_rows("new.csv", rows), "--replace")
    assert (report["stale"], report["own"]["added"]) == ([], 1)
    found = corrected(KEPT / "answers.csv")
    assert [row["cbr_address"] for row in found] == [row["cbr_address"] for row in read_rows(KEPT / "answers.csv")]
    cbr("undo")
    assert list(map(best_id, corrected(KEPT / "answers.csv"))) == list(map(best_id, read_rows(KEPT / "answers.csv")))


def test_a_kill_during_the_migration_leaves_format_1_whole():
    restore("town", "cases.db")
    before = sql("SELECT * FROM decisions"), sql("SELECT name FROM sqlite_master")
    program = (
        "import os, cbr; from cbr.store.database import before_commit; before_commit.set(lambda: os._exit(9)); "
        "cbr.CaseBase.open('cases.db').decide('the mill', None)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9
    assert as_json("info", "--check")["format"] == 1
    assert (sql("SELECT * FROM decisions"), sql("SELECT name FROM sqlite_master")) == before


def test_a_base_of_format_1_that_cannot_be_written_is_searched(monkeypatch):
    restore("town", "cases.db")
    before, connect = Path("cases.db").read_bytes(), sqlite3.connect
    # Permissions do not bind root, so SQLite itself is told.
    monkeypatch.setattr(
        sqlite3, "connect", lambda url, *more, **named: connect(url.replace("=rw", "=ro"), *more, **named)
    )
    assert as_json("correct", "748 Old Quarry Rd")["id"] == "A056"
    assert "read-only" in refused("undo")
    assert Path("cases.db").read_bytes() == before


def test_a_base_of_format_2_gives_its_recorded_answers_before_and_after_a_change():
    restore("town", "cases.db", kept := KEPT.with_name("format_2"))
    recorded = read_rows(kept / "answers.csv")
    for stored_format in (2, 3):
        assert as_json("info", "--check")["format"] == stored_format
        assert gist(corrected(kept / "answers.csv")) == gist(recorded)
        assert "Dunmere" in cbr("review", "--input", CASES / "typed.csv", "--skipped", keys="q").stdout
        with CaseBase.open("cases.db") as base:
            base.undo(base.decide("the mill", None).id)


FORMAT_3 = KEPT.with_name("format_3")


def test_a_base_of_format_3_gives_its_recorded_answers_and_retains_its_results():
    restore("town", "cases.db", FORMAT_3)
    recorded = read_rows(FORMAT_3 / "answers.csv")
    assert gist(corrected(FORMAT_3 / "answers.csv")) == gist(recorded)
    cbr("retain", "--input", write_rows("old.csv", [recorded[4] | {"cbr_decision": "ok"}]))
    answer = as_json("correct", recorded[4]["address"])
    assert (answer["id"], answer["decided_by"]) == ("A009", "decision 5")


def test_a_table_of_format_3_keeps_its_answers_on_pairs():
    restore("people", "cases.db", FORMAT_3)
    with CaseBase.open("cases.db") as base:
        groups = base.dedupe().groups().select("id", "cbr_entity")
    assert groups.to_dicts() == read_rows(FORMAT_3 / "groups.csv")
