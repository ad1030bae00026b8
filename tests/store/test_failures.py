"""Kills, full disks, damage and other writers."""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from support import CASES, CBR, TYPED, as_json, cbr, corrected, refused, write_rows

from cbr.address import Corrector
from cbr.store import derived


def sql(statement):
    with closing(sqlite3.connect("cases.db")) as connection, connection:
        return connection.execute(statement).fetchall()


def contents():
    cbr("info", "--check")
    tables = ["cases", "decisions", "rules", "edits", "settings WHERE name != 'stamp'"]
    return [sql(f"SELECT * FROM {table}") for table in tables]


@pytest.fixture(params=["import", "retain", "learn", "prune"])
def writer(request):
    """A command that changes cases.db."""
    if request.param in ("learn", "prune"):
        request.getfixturevalue("flats")
        return ["learn", "--weights", "equal"] if request.param == "learn" else ["prune", "--apply"]
    request.getfixturevalue("town")
    if request.param == "import":
        rows = [{"number": number, "street": "Long Rd"} for number in range(1, 5000)]
        return ["import", write_rows("new.csv", rows), "--replace"]
    rows = [{"address": f"721 Old Quarry Rd, Box {n}", "cbr_decision": "A054"} for n in range(500)]
    return ["retain", "--input", write_rows("decisions.csv", rows)]


def test_a_kill_leaves_the_base_as_before_or_as_after(writer):
    shutil.copy("cases.db", "before.db")
    before, journal = contents(), Path("cases.db-journal")
    cbr(*writer)
    after = contents()
    assert after != before
    for delay, how in [(0, signal.SIGKILL), (0.002, signal.SIGKILL), (0.02, signal.SIGKILL), (0, signal.SIGINT)]:
        journal.unlink(missing_ok=True)
        shutil.copy("before.db", "cases.db")
        process = subprocess.Popen([*CBR, *writer], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        # The journal exists from the first change until the commit.
        while process.poll() is None and not journal.exists():
            time.sleep(0.0002)
        time.sleep(delay)
        process.send_signal(how)
        assert b"Traceback" not in process.communicate()[1]
        assert contents() in (before, after)


def on_full_disk(*words):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    result = subprocess.run([*CBR, *map(str, words)], capture_output=True, text=True, preexec_fn=limit)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def test_a_full_disk_changes_nothing(writer):
    before = contents()
    assert "disk is full" in on_full_disk(*writer)
    assert contents() == before


def test_a_full_disk_leaves_no_half_made_file(town):
    on_full_disk("import", CASES / "town.csv", "--db", "other.db")
    assert "Cannot write out.csv" in on_full_disk("correct", "--input", TYPED, "--output", "out.csv")
    assert [path.name for path in Path().iterdir()] == ["cases.db"]


def test_writers_take_turns_while_a_reader_sees_their_changes(town):
    files = [write_rows(f"{n}.csv", [{"address": f"mill {n}", "cbr_decision": f"A00{n}"}]) for n in (1, 2, 3)]
    with Corrector.open(town) as reader, ThreadPoolExecutor(3) as pool:
        writers = [subprocess.Popen([*CBR, "retain", "--input", name], stdout=subprocess.DEVNULL) for name in files]
        while any(process.poll() is None for process in writers):
            assert {answer.id for answer in pool.map(reader.correct, ["105 Juniper"] * 3)} == {"A025"}
        assert [reader.correct(f"mill {n}").id for n in (1, 2, 3)] == ["A001", "A002", "A003"]


def test_a_read_only_base_can_be_searched(town):
    sql("DELETE FROM lookup_sets")
    Path(town).chmod(0o444)
    # Root writes anywhere, unless it gives that power up.
    plain_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if plain_user and subprocess.run([*plain_user, "touch", "-c", "absent"], capture_output=True).returncode:
        pytest.skip("root cannot give up writing here")
    stored = Path(town).read_bytes()
    assert b"A025" in subprocess.check_output([*plain_user, *CBR, "correct", "105 Juniper Ave"])
    assert Path(town).read_bytes() == stored


@pytest.mark.parametrize(
    "harm",
    [
        "UPDATE derived SET data = x'00ff'",
        "DELETE FROM derived",
        "DELETE FROM lookups",
        "DROP TABLE lookups",
    ],
)
def test_damaged_search_data_is_rebuilt(town, harm):
    before = corrected()
    sql(harm)
    assert corrected() == before


def test_damage_that_a_search_meets_gives_no_answer_and_is_mended(town):
    before = corrected()
    sql("UPDATE lookups SET text = replace(text, 'Juniper', 'Jupiter') WHERE key LIKE 'block %'")
    assert "was damaged" in refused("correct", "--input", TYPED, "--output", "other.csv")
    assert corrected() == before


def test_a_change_by_another_tool_is_seen(town):
    sql("UPDATE cases SET street = 'Larch' WHERE id = 'A025'")
    assert as_json("correct", "105 Larch Ave")["id"] == "A025"


def test_files_that_are_no_usable_base(town):
    assert "no case base at absent.db" in refused("info", "--db", "absent.db")
    assert "not a case base" in refused("info", "--db", TYPED)
    Path("cut.db").write_bytes(Path(town).read_bytes()[:20_000])
    assert "cut off" in refused("info", "--db", "cut.db")
    sql("INSERT INTO decisions (action_id, query) VALUES (7, '{}')")
    assert "points at nothing" in refused("info", "--check")
    sql("PRAGMA user_version = 4")
    assert "newer format 4" in refused("correct", "2 N Main St")


def test_a_full_disk_under_parquet_output_is_named(town):
    assert "Cannot write out.parquet" in on_full_disk("correct", "--input", TYPED, "--output", "out.parquet")
    assert not Path("out.parquet").exists()


def test_search_data_is_stored_in_pieces(monkeypatch):
    monkeypatch.setattr(derived, "PIECE_BYTES", 300)
    cbr("import", CASES / "town.csv")
    query = "SELECT max(length(data)), sum(length(data)) FROM derived"
    with closing(sqlite3.connect("cases.db")) as connection:
        assert (before := connection.execute(query).fetchone())[0] == 300
        # Search data that had to be made again would be stored whole.
        monkeypatch.setattr(derived, "PIECE_BYTES", 10**9)
        assert as_json("correct", "105 Junper Ave")["id"] == "A025"
        assert connection.execute(query).fetchone() == before
