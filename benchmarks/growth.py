"""Time and memory at one and ten times the size: python benchmarks/growth.py"""

import tempfile
from pathlib import Path
from statistics import median_low

import invented
import polars as pl
from common import CBR, print_table, run
from state import TOWNS, write_state

from cbr import Schema

COLD = "one address, cold"


def write_cases(folder: Path, copies: int) -> None:
    table = invented.cases(100_000 * copies)
    table.write_csv(folder / "cases.csv")
    pl.DataFrame(invented.queries(table, 500)).write_csv(folder / "asked.csv")
    (folder / "cases.toml").write_text(Schema.load({"fields": invented.FIELDS}).to_toml())


def measure(copies: int) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_state(folder, copies)
        write_cases(folder, copies)
        listed, general, out = ["--db", folder / "a.db"], ["--db", folder / "b.db"], ["--output", folder / "out.csv"]
        commands = {
            "import the list": ["import", folder / "list.csv", *listed],
            COLD: ["correct", *listed, f"2457 n 58ht st, {TOWNS[0]}"],
            "correct 100,000 rows against it": ["correct", *listed, "--input", folder / "first.csv", *out],
            "correct 100,000 rows for each copy": ["correct", *listed, "--input", folder / "typed.csv", *out],
            "import general cases": ["import", folder / "cases.csv", *general, "--schema", folder / "cases.toml"],
            "retrieve for 500 queries": ["retrieve", *general, "--input", folder / "asked.csv", *out],
        }
        figures = {work: run(*CBR, *command) for work, command in commands.items()}
        # One run is too short to time.
        figures[COLD] = median_low(run(*CBR, *commands[COLD]) for _ in range(15))
        print(f"With {copies} copies the list's base has {(folder / 'a.db').stat().st_size / 2**20:,.0f} MB.")
        return figures


if __name__ == "__main__":
    small, large = measure(1), measure(10)
    rows = {
        work: {
            unit: f"{one:,.{digits}f} → {ten:,.{digits}f} ({ten / one:.1f}×)"
            for unit, digits, one, ten in zip(("seconds", "MB"), (2, 0), small[work], large[work], strict=True)
        }
        for work in small
    }
    print_table("work", rows)
