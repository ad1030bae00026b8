"""How near located rows are to their true places, and what locating costs.

python benchmarks/places.py ../shared/addresses
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl

LINE = ["number", "number_suffix", "predirectional", "street", "street_type", "postdirectional"]


def cbr(*words):
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "cbr", *map(str, words)], check=True, capture_output=True)
    return time.perf_counter() - started


def located(db, source):
    cbr("correct", "--db", db, "--input", source, "--output", output := db.with_suffix(".parquet"))
    lon, lat = (pl.col(name).cast(pl.Float64) for name in ("lon", "lat"))
    east = (lon - pl.col("cbr_lon")) * lat.radians().cos()
    return pl.read_parquet(output).with_columns(metres=(east**2 + (lat - pl.col("cbr_lat")) ** 2).sqrt() * 111_200)


def crashes(suites, folder):
    cbr("import", suites / "cambridge/centerlines.geojson.gz", "--streets", "--db", db := folder / "streets.db")
    rows = located(db, suites / "published/crashes.csv")
    for kind, near in (("corner", 30), ("number", 100)):
        metres = rows.filter(kind=kind)["metres"]
        print(f"{kind}s within {near} m: {(metres <= near).sum() / len(metres):.1%} of {len(metres):,}")
    print(f"placed rows more than 250 m off: {(rows['metres'] > 250).mean():.2%}")
    print(f"pairs that never meet, given a point: {rows.filter(kind='never_meet')['cbr_lat'].count()}")


def interpolation(suites, folder):
    listed = pl.read_csv(suites / "josephine/reference.csv.gz", infer_schema=False)
    listed = listed.with_columns(address=pl.concat_str(LINE, separator=" ", ignore_nulls=True) + ", " + pl.col("city"))
    buildings = listed.drop_nulls("address").unique("address", keep="first", maintain_order=True)
    taken = buildings[random.Random(0).sample(range(buildings.height), buildings.height // 10)]
    listed.filter(~pl.col("address").is_in(taken["address"].implode())).drop("address").write_csv(folder / "rest.csv")
    taken.select("address", "lat", "lon").write_csv(folder / "taken.csv")
    cbr("import", folder / "rest.csv", "--db", db := folder / "rest.db")
    metres = located(db, folder / "taken.csv").filter(cbr_located="interpolated")["metres"].drop_nulls()
    middle, high = np.percentile(metres, [50, 95])
    print(
        f"interpolated: {len(metres) / taken.height:.1%} of {taken.height:,}; median {middle:.0f} m, 95% {high:.0f} m"
    )


def cost(suites, folder):
    queries = pl.read_csv(suites / "josephine/queries.csv.gz", infer_schema=False)
    pl.concat([queries] * 10).write_csv(typed := folder / "typed.csv")
    times = {folder / "with.db": [], folder / "without.db": []}
    for db, flags in zip(times, ([], ["--map", "lat="]), strict=True):
        cbr("import", suites / "josephine/reference.csv.gz", "--db", db, *flags)
    for _ in range(5):
        for db, own in times.items():
            own.append(cbr("correct", "--db", db, "--input", typed, "--output", folder / "out.csv"))
    with_points, without = map(median, times.values())
    print(f"correct on {10 * queries.height:,} rows, with coordinates over without: {with_points / without:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for measure in (crashes, interpolation, cost):
            measure(Path(sys.argv[1]), Path(scratch))
