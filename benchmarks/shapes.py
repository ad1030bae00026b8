"""Memory for lists whose rows resemble each other: python benchmarks/shapes.py"""

import random
import tempfile
from pathlib import Path

import polars as pl
from common import CBR, print_table, run

chance = random.Random(0)


def tower(units: int) -> tuple[pl.DataFrame, list[str]]:
    """One building. A third each of the typed rows has a listed unit, another, or none."""
    listed = pl.DataFrame({"number": "1", "street": "Main St", "unit": map(str, range(1, units + 1)), "city": "Ashby"})
    return listed, [f"1 Main St{f' Apt {chance.randint(1, 2 * units)}' * bool(at % 3)}" for at in range(2 * units)]


def towns(count: int) -> tuple[pl.DataFrame, list[str]]:
    """Numbers 1 to 20 Main St in every town. A tenth of the typed rows name no town."""
    names = {"".join(chance.choice("bdfgklmnprstv") + chance.choice("aeiou") for _ in range(4)) for _ in range(count)}
    rows = [(str(number), "Main St", name) for name in sorted(names) for number in range(1, 21)]
    typed = [f"{number} {street}{f', {name}' * bool(at % 10)}" for at, (number, street, name) in enumerate(rows)]
    return pl.DataFrame(rows, ["number", "street", "city"], orient="row"), typed


if __name__ == "__main__":
    figures = {}
    for shape, size in ((tower, 5_000), (tower, 50_000), (towns, 600), (towns, 6_000)):
        with tempfile.TemporaryDirectory() as folder:
            (listed, typed), (cases, asked, db, out) = (
                shape(size),
                (Path(folder, n) for n in ("l.csv", "t.csv", "l.db", "o.csv")),
            )
            listed.write_csv(cases)
            pl.DataFrame({"address": typed}).write_csv(asked)
            runs = {
                "import": run(*CBR, "import", cases, "--db", db),
                "correct": run(*CBR, "correct", "--db", db, "-i", asked, "-o", out),
            }
        figures[f"{shape.__name__}, {size:,}"] = {
            f"{name}, {unit}": round(own)
            for name, pair in runs.items()
            for unit, own in zip(("s", "MB"), pair, strict=True)
        }
    print_table("list", figures)
