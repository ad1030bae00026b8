"""Work in progress: outputs that are replaced, and runs that something else overtakes."""

import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import CASES, TYPED, as_json, corrected, read_rows, refused, write_rows

from cbr.address import Corrector
from cbr.jobs import correct_file


def test_an_output_keeps_its_permissions_and_a_read_only_one_is_refused(town):
    corrected()
    Path("results.csv").chmod(0o600)
    corrected()
    assert stat.S_IMODE(Path("results.csv").stat().st_mode) == 0o600
    Path("results.csv").chmod(0o444)
    assert "read-only" in refused("correct", "--input", TYPED, "--output", "results.csv")


def test_kept_columns_of_an_earlier_run_do_not_linger(town):
    write_rows("first.csv", corrected(TYPED, "--keep", "parcel"))
    assert corrected("first.csv") == corrected(TYPED)


def test_one_run_answers_from_one_edition(town):
    write_rows("long.csv", read_rows(TYPED) * 4)
    renamed = [row | {"id": f"N{row['id']}"} for row in read_rows(CASES / "town.csv")]

    def replace_once(tally):
        if tally.rows == 12:
            Corrector.create("cases.db", renamed, replace=True).close()

    with ThreadPoolExecutor(1) as helper:
        tally = correct_file("cases.db", "long.csv", "out.csv", chunk_rows=12, helpers=[helper], progress=replace_once)
    assert {row["cbr_id"][:1] for row in read_rows("out.csv")} == {"A", ""}
    assert "new edition during this run" in tally.notes[-1]


LATE = """
import signal, sys
from sqlmodel import Session
from cbr.cli import main

def commit(session, usual=Session.commit):
    usual(session)
    signal.raise_signal(signal.SIGINT)

Session.commit = commit
main(sys.argv[1:])
"""


@pytest.mark.skipif(not hasattr(signal, "pthread_sigmask"), reason="needs POSIX signals")
def test_a_late_interrupt_does_not_hide_that_the_list_was_swapped(town):
    write_rows("new.csv", read_rows(CASES / "town.csv")[1:])
    result = subprocess.run(
        [sys.executable, "-c", LATE, "import", "new.csv", "--replace"], capture_output=True, text=True
    )
    assert (result.returncode, "Aborted" in result.stderr, as_json("info")["cases"]) == (0, False, 73)


def test_a_door_that_very_many_towns_have_is_found_in_each():
    names = [
        f"{one}{other}"
        for one in "Ash Birch Cedar Dun Elm Fern Glen Holm Ivy Kirk".split()
        for other in "ford bury wick stead moor haven field ton".split()
    ]
    rows = [
        {"id": name, "address": "1 Main St", "city": name, "zip": f"{6000 + at:05}"} for at, name in enumerate(names)
    ]
    with Corrector.create("list.db", rows) as corrector:
        for part in ("city", "zip"):
            answers = corrector.correct_many([f"1 Main St, {row[part]}" for row in rows])
            assert [answer.id for answer in answers] == names
            assert part == "zip" or {answer.status for answer in answers} == {"exact"}
        assert corrector.correct("1 Main St").status == "ambiguous"
