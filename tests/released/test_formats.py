"""Bases that a release stored still open."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import as_json, corrected, read_rows


def sql(statement):
    with closing(sqlite3.connect("cases.db")) as connection, connection:
        return connection.execute(statement).fetchall()


def test_a_base_of_format_1_gives_its_recorded_answers():
    kept = Path(__file__).with_name("format_1")
    for name in ("town", "flats"):
        with closing(sqlite3.connect(f"{name}.db")) as connection:
            connection.executescript((kept / f"{name}.sql").read_text())
    shown = ["cbr_status", "cbr_id", "cbr_address", "cbr_decided_by"]
    found = corrected(kept / "answers.csv", "--db", "town.db")
    assert [[row[n] for n in shown] for row in found] == [
        [row[n] for n in shown] for row in read_rows(kept / "answers.csv")
    ]
    assert [action["undone"] for action in as_json("history", "--db", "town.db")["actions"]] == [False, True]
    assert as_json("solve", "--db", "flats.db", "area=300", "rooms=9")["value"] == 9999
    assert as_json("solve", "--db", "flats.db", "area=70", "rooms=3")["value"] == pytest.approx(955.63, abs=0.01)
