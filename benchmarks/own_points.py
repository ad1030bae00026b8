"""What a typed file's own coordinates gain: python benchmarks/own_points.py

Real addresses get generated damage, and the list loses a tenth of its streets, so that there are wrong doors to take.
Baltimore's points are the list's own, moved by about 25 m, and one in twenty is another row's. Cambridge's are the
police's for its crashes, and its list is placed by centrelines.
"""

import random
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import ADDRESSES, CBR, print_table, run

from cbr.address import Corrector
from cbr.address.training.typist import Typist

STREET = ["predirectional", "street", "street_type", "postdirectional"]


def baltimore(corrector):
    cases = corrector.base.domain.cases.drop_nulls(["number", "street", "LATITUDE"]).sample(20_000, seed=0)
    chance = np.random.default_rng(0)
    points = cases.select("LATITUDE", "LONGITUDE").cast(pl.Float64).to_numpy()
    points = points + chance.normal(0, 20 / 111_200, points.shape)
    is_others = chance.random(len(points)) < 0.05
    points[is_others] = chance.permutation(points[is_others])
    return cases.with_columns(lat=points[:, 0], lon=points[:, 1])


def cambridge(corrector):
    crashes = pl.read_csv(ADDRESSES / "published/crashes.csv").filter(kind="number")
    exact = (
        corrector.correct_table(crashes.select("address"))
        .hstack(crashes.select("lat", "lon"))
        .filter(cbr_status="exact")
    )
    cases = exact.select("lat", "lon", id="cbr_id").join(corrector.base.domain.cases, on="id", maintain_order="left")
    return pl.concat([cases] * 10)


def measure(listed, rows_of, centrelines=None):
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "list.db")
        with Corrector.create(db, listed) as corrector:
            cases = corrector.base.domain.cases
            rows = rows_of(corrector)
        streets = cases.select(STREET).unique().sort(STREET).sample(fraction=0.9, seed=0)
        rest = cases.join(streets, on=STREET, how="semi", nulls_equal=True)
        db.unlink()
        Corrector.create(db, rest).close()
        if centrelines:
            run(*CBR, "import", centrelines, "--streets", "--db", db)

        typist = Typist(random.Random(0), cases["zip"].unique().sort().to_list())
        texts = [typist.mistype(case, shift_number=False) for case in rows.iter_rows(named=True)]
        typed = rows.select("lat", "lon", address=pl.Series(texts))
        is_listed = rows["id"].is_in(rest["id"].implode())
        figures = {}
        with Corrector.open(db) as corrector:
            for name, table in (("without", typed.select("address")), ("with", typed)):
                results = corrector.correct_table(table)
                is_accepted = results["cbr_id"].is_not_null()
                is_same_door = [results[f"cbr_{field}"].eq_missing(rows[field]) for field in ("number", *STREET)]
                is_right = pl.select(pl.all_horizontal(is_accepted, is_listed, *is_same_door)).to_series()
                resolved = 100 * is_right.sum() / is_listed.sum()
                figures[name] = {"rows": rows.height, "resolved %": resolved, "wrong": (is_accepted & ~is_right).sum()}
    return figures


if __name__ == "__main__":
    by_place = {
        "Baltimore": measure(ADDRESSES / "baltimore/as_published.csv.gz", baltimore),
        "Cambridge": measure(
            ADDRESSES / "cambridge/reference.csv.gz", cambridge, ADDRESSES / "cambridge/centerlines.geojson.gz"
        ),
    }
    print_table("file", {f"{place}, {name}": row for place, rows in by_place.items() for name, row in rows.items()})
