"""Stopping a command."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support import CBR, TYPED, read_rows, write_rows


@pytest.mark.parametrize("victim", ["parent", "helper", "terminal"])
def test_a_shared_correction_ends_cleanly(town, victim):
    write_rows("long.csv", read_rows(TYPED) * 200)
    job = ["correct", "--input", "long.csv", "--output", "out.csv", "--workers", "2", "--chunk-rows", "12"]
    process = psutil.Popen([*CBR, *job], stderr=subprocess.PIPE, text=True, start_new_session=True)
    assert "Corrected" in process.stderr.readline()
    helper = max(process.children(), key=lambda child: child.memory_info().rss)
    if victim == "terminal":
        os.killpg(process.pid, signal.SIGINT)
    else:
        (process if victim == "parent" else helper).kill()
    # This waits for the helper too, which shares the pipe.
    told = process.communicate(timeout=60)[1]
    assert "Traceback" not in told
    assert ("--workers 1" in told) == (victim == "helper")
    assert not Path("out.csv").exists()


INTERRUPTED = """
import os, signal, sys, threading, time
from cbr.cli import main

class in_a_finaliser:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

def in_a_query():
    import polars as pl
    rows = pl.LazyFrame({"n": range(300_000)}).cast(pl.String)
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    while True:
        rows.join(rows, on="n").sort("n").collect()

def swallowed():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        pass

def replaced():
    swallowed()
    raise TypeError("as Polars may")

def holding_a_lock():
    def interrupt(frame, event, _):
        if event == "c_return" and frame.f_code.co_name == "__enter__" and frame.f_back.f_code.co_name == "put":
            sys.setprofile(None)
            signal.getsignal(signal.SIGINT)(signal.SIGINT, frame)
    sys.setprofile(interrupt)

def on_opening_the_draft(event, details):
    if event == "open" and str(details[0]).endswith(".part"):
        try:
            globals()[sys.argv[1]]()
            time.sleep(5 if sys.argv[1] == "in_a_finaliser" else 0)
        except KeyboardInterrupt:
            time.sleep(0.1)
            print("cleaned up in peace", file=sys.stderr)
            raise

sys.addaudithook(on_opening_the_draft)
main(sys.argv[2:])
"""


@pytest.mark.parametrize("moment", ["in_a_finaliser", "in_a_query"])
@pytest.mark.parametrize("job", [["correct", "--input", TYPED, "--output", "out.csv"], ["export", "out"]])
def test_ctrl_c_interrupts_exactly_once(town, job, moment):
    ended = subprocess.run(
        [sys.executable, "-c", INTERRUPTED, moment, *job], capture_output=True, text=True, timeout=60
    )
    assert "cleaned up in peace" in ended.stderr
    assert "Traceback" not in ended.stderr
    assert ended.stderr.endswith("Aborted!\n")
    assert [path.name for path in Path().rglob("*.*")] == ["cases.db"]


@pytest.mark.parametrize("fate", ["swallowed", "replaced"])
def test_ctrl_c_counts_whatever_a_library_makes_of_it(town, fate):
    job = ["correct", "--input", TYPED, "--output", "out.csv"]
    ended = subprocess.run([sys.executable, "-c", INTERRUPTED, fate, *job], capture_output=True, text=True, timeout=60)
    assert ended.stderr == "\nAborted!\n"
    assert [path.name for path in Path().iterdir()] == ["cases.db"]


def test_ctrl_c_leaves_no_lock_held(town):
    write_rows("long.csv", read_rows(TYPED) * 200)
    job = ["correct", "--input", "long.csv", "--output", "out.csv", "--workers", "2", "--chunk-rows", "12"]
    command = [sys.executable, "-c", INTERRUPTED, "holding_a_lock", *job]
    assert subprocess.run(command, capture_output=True, text=True, timeout=60).stderr.endswith("\nAborted!\n")
    assert not Path("out.csv").exists()
