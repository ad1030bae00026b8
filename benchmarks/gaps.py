"""Wrong accepts where the list is incomplete: python benchmarks/gaps.py [SEED]

Baltimore's list loses a tenth of its streets, and Vermont's half of its towns or a tenth of its rows. The rows that
were taken out are then typed as they stood.
"""

import sys
import tempfile
from pathlib import Path

import polars as pl
from common import ADDRESSES, print_table

from cbr.address import Corrector

SEED = int(sys.argv[1]) if sys.argv[1:] else 0


def read(path: str) -> pl.DataFrame:
    return pl.read_csv(ADDRESSES / path, infer_schema=False)


def is_drawn(table: pl.DataFrame, names: list[str], share: float) -> pl.Series:
    drawn = table.select(names).unique().sort(names).sample(fraction=share, seed=SEED).with_columns(drawn=True)
    return table.join(drawn, on=names, how="left", nulls_equal=True, maintain_order="left")["drawn"].is_not_null()


def wrong(listed: pl.DataFrame, files: dict[str, pl.DataFrame]) -> dict[str, dict]:
    """Each file has a column `gone`, which says that the row's own case is not listed."""
    rows = {}
    with tempfile.TemporaryDirectory() as folder, Corrector.create(Path(folder, "list.db"), listed) as corrector:
        for name, typed in files.items():
            rows[name] = {"rows": typed.height, "taken out": typed["gone"].sum()}
            for label, learn in (("accepted, --no-learn", False), ("accepted", True)):
                status = corrector.correct_table(typed.drop("gone"), learn=learn)["cbr_status"]
                rows[name][label] = (status.is_in(["exact", "corrected"]) & typed["gone"]).sum()
    return rows


if __name__ == "__main__":
    county = read("baltimore/as_published.csv.gz")
    gone = is_drawn(county, ["ST_PREFIXD", "ST_NAME", "ST_TYPE", "ST_SUFFIXD"], 0.1)
    typed = county.select(address="ADDRLABEL", city="CITY_POSTA", state="STATE", zip="ZIP", gone=gone)
    rows = wrong(county.filter(~gone), {"Baltimore, those streets": typed.filter(gone), "the whole county": typed})
    state, typed = read("vermont/reference.csv.gz"), read("published/nonprofits.csv")
    for name, names, share in (
        ("half of the towns", ["city"], 0.5),
        ("a tenth of the rows", ["number", "street", "city"], 0.1),
    ):
        listed = state.filter(~is_drawn(state, names, share))
        is_left = typed["truth"].str.split(";").list.eval(pl.element().is_in(listed["id"].implode())).list.any()
        own = typed.select("address", "city", "state", "zip", gone=~is_left.fill_null(False))
        rows |= wrong(listed, {f"nonprofits, Vermont less {name}": own})
    print_table("file", rows)
