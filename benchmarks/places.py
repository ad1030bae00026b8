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
import shapely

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


def write_areas(listed, path):
    """A thousand areas that cover a list, each with some hundreds of vertices."""
    points = listed.select("lon", "lat").drop_nulls().cast(pl.Float64).unique().sort(pl.all()).sample(1000, seed=0)
    seeds = shapely.multipoints(points.to_numpy())
    cells = shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(seeds)), seeds.envelope)
    shapes = shapely.to_wkt(shapely.segmentize(cells, shapely.length(cells) / 300))
    pl.DataFrame({"zone": range(len(cells)), "geometry": shapes.tolist()}).write_csv(path)
    return path


def cost(suites, folder):
    queries = pl.read_csv(suites / "josephine/queries.csv.gz", infer_schema=False)
    pl.concat([queries] * 10).write_csv(typed := folder / "typed.csv")
    listed = suites / "josephine/reference.csv.gz"
    without, with_points, with_areas = (folder / f"{name}.db" for name in ("without", "points", "areas"))
    cbr("import", listed, "--db", without, "--map", "lat=")
    cbr("import", listed, "--db", with_points)
    cbr("import", listed, "--db", with_areas)
    cbr(
        "import",
        write_areas(pl.read_csv(listed, infer_schema=False), folder / "zones.csv"),
        "--db",
        with_areas,
        "--areas",
    )
    times = {without: [], with_points: [], with_areas: []}
    for _ in range(5):
        for db, own in times.items():
            flags = ["--keep", "zone"] if db == with_areas else []
            own.append(cbr("correct", "--db", db, "--input", typed, "--output", folder / "out.csv", *flags))
    for name, db, other in (("coordinates", with_points, without), ("1,000 areas", with_areas, with_points)):
        ratio = median(own / others for own, others in zip(times[db], times[other], strict=True))
        print(f"correct on {10 * queries.height:,} rows, with {name} over without: {ratio:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for measure in (crashes, interpolation, cost):
            measure(Path(sys.argv[1]), Path(scratch))
