"""What the benchmarks share. They read the suites from $CBR_SHARED, or from ../shared beside the checkout."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

SHARED = Path(os.environ.get("CBR_SHARED", Path(__file__).resolve().parents[2] / "shared"))
ADDRESSES = SHARED / "addresses"
CBR = [sys.executable, "-m", "cbr"]


def run(*command: object) -> tuple[float, float]:
    """A whole command's seconds, and the peak megabytes of all its processes together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    while True:
        try:
            errors = process.communicate(timeout=0.05)[1]
            break
        except subprocess.TimeoutExpired:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children()]))
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.decode()}")
    return time.perf_counter() - start, peak / 2**20


def output(*command: object) -> dict:
    """What a command prints as JSON."""
    return json.loads(subprocess.run([*map(str, command)], capture_output=True, check=True).stdout)


def print_table(first: str, rows: dict[str, dict] | list[tuple[str, dict]]) -> None:
    """As Markdown, ready for the docs."""
    rows = list(rows.items()) if isinstance(rows, dict) else rows
    columns = list(dict.fromkeys(name for _, row in rows for name in row))
    print(f"\n| {first} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, row in rows:
        cells = [row.get(column, "") for column in columns]
        print(f"| {name} | {' | '.join(f'{c:.2f}' if isinstance(c, float) else str(c) for c in cells)} |", flush=True)
