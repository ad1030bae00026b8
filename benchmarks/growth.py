"""Time and memory at one and ten times the size: python benchmarks/growth.py"""

import tempfile
from pathlib import Path

import invented
import polars as pl
from common import ADDRESSES, CBR, print_table, run

from cbr import Schema

SUITE = ADDRESSES / "milwaukee"
TOWNS = "Alder Birch Cedar Dogwood Fir Ginkgo Hazel Juniper Kapok Larch".split()


def write_state(folder: Path, copies: int) -> None:
    """Copies of one list under other towns and ZIPs, so that house numbers collide as they do across a state."""
    listed, typed = (pl.read_csv(SUITE / f"{name}.csv.gz", infer_schema=False) for name in ("reference", "queries"))
    lists, queries = [], []
    for number, town in enumerate(f"{tree}bury" for tree in TOWNS[:copies]):
        zip_code = f"54{number}" + pl.col("zip").str.slice(3)
        lists.append(listed.with_columns(id=f"{number}-" + pl.col("id"), city=pl.lit(town), zip=zip_code))
        moved = pl.col("address").str.replace(r"(?i)^(.*)milwaukee", "${1}" + town)
        queries.append(typed.select(moved.str.replace(r"\b53\d(\d\d)(-\d{4})?$", f"54{number}${{1}}")))
    pl.concat(lists).write_csv(folder / "list.csv")
    pl.concat(queries).write_csv(folder / "typed.csv")
    queries[0].write_csv(folder / "first.csv")
    table = invented.cases(100_000 * copies)
    table.write_csv(folder / "cases.csv")
    pl.DataFrame(invented.queries(table, 500)).write_csv(folder / "asked.csv")
    (folder / "cases.toml").write_text(Schema.load({"fields": invented.FIELDS}).to_toml())


def measure(copies: int) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_state(folder, copies)
        listed, general, out = ["--db", folder / "a.db"], ["--db", folder / "b.db"], ["--output", folder / "out.csv"]
        commands = {
            "import the list": ["import", folder / "list.csv", *listed],
            "correct 100,000 rows against it": ["correct", *listed, "--input", folder / "first.csv", *out],
            "correct 100,000 rows for each copy": ["correct", *listed, "--input", folder / "typed.csv", *out],
            "import general cases": ["import", folder / "cases.csv", *general, "--schema", folder / "cases.toml"],
            "retrieve for 500 queries": ["retrieve", *general, "--input", folder / "asked.csv", *out],
        }
        figures = {work: run(*CBR, *command) for work, command in commands.items()}
        print(f"With {copies} copies the list's base has {(folder / 'a.db').stat().st_size / 2**20:,.0f} MB.")
        return figures


if __name__ == "__main__":
    small, large = measure(1), measure(10)
    rows = {
        work: {
            unit: f"{one:,.{digits}f} → {ten:,.{digits}f} ({ten / one:.1f}×)"
            for unit, digits, one, ten in zip(("seconds", "MB"), (1, 0), small[work], large[work], strict=True)
        }
        for work in small
    }
    print_table("work", rows)
