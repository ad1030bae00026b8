"""The same job on a real Dask cluster, on loopback."""

import os
import shutil
import signal
import socket
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from support import TYPED, corrected, decide, read_rows, refused, write_rows

from cbr.jobs import correct_file


@pytest.fixture(scope="module")
def scheduler():
    quiet = {"dashboard_address": None, "worker_dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **quiet) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A killed worker's successor may be slow to start on a busy machine."""
    monkeypatch.setattr("cbr.jobs.cluster.CONNECT_SECONDS", 60)


def test_parts_give_the_single_process_results_though_a_worker_is_killed(town, scheduler):
    rows = read_rows(TYPED) * 10
    Path("parts").mkdir()
    write_rows("parts/1.csv", rows[:50])
    write_rows("parts/2.csv", rows[50:])
    with Client(scheduler) as client:
        doomed = list(client.run(os.getpid).values())[:1]

    def kill_one(_):
        while doomed:
            os.kill(doomed.pop(), signal.SIGKILL)

    correct_file(town, "parts", "spread.csv", scheduler=scheduler, chunk_rows=7, progress=kill_one)
    assert not doomed
    assert read_rows("spread.csv") == corrected(write_rows("whole.csv", rows))


def test_a_worker_with_another_revision_is_refused(town, scheduler):
    old = Path(shutil.copy(town, "old.db")).resolve()
    decide({"the mill": "A001"})
    job = ["correct", "--input", TYPED, "--output", "out.csv", "--scheduler", scheduler]
    assert "another revision" in refused(*job, "--worker-db", old)


def test_an_unreachable_scheduler_is_named(town, monkeypatch):
    monkeypatch.setattr("cbr.jobs.cluster.CONNECT_SECONDS", 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert address in refused("correct", "--input", TYPED, "--output", "out.csv", "--scheduler", address)
