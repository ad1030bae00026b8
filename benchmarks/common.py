"""What the benchmarks share. They read the suites from $CBR_SHARED, or from ../shared beside the checkout."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

SHARED = Path(os.environ.get("CBR_SHARED", Path(__file__).resolve().parents[2] / "shared"))
ADDRESSES = SHARED / "addresses"
CBR = [sys.executable, "-m", "cbr"]


def run(*command: object) -> tuple[float, float]:
    """A whole process's seconds and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.decode()}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def output(*command: object) -> dict:
    """What a command prints as JSON."""
    return json.loads(subprocess.run([*map(str, command)], capture_output=True, check=True).stdout)


def print_table(first: str, rows: dict[str, dict]) -> None:
    """As Markdown, ready for the docs."""
    columns = list(dict.fromkeys(name for row in rows.values() for name in row))
    print(f"\n| {first} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, row in rows.items():
        cells = [row.get(column, "") for column in columns]
        print(f"| {name} | {' | '.join(f'{c:.2f}' if isinstance(c, float) else str(c) for c in cells)} |", flush=True)
