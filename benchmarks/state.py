"""A whole state in one base: python benchmarks/state.py [COPIES]

Its list is so many copies of Milwaukee's, each in a town of its own. The default makes 10 million rows.
"""

import sys
import tempfile
from pathlib import Path

import polars as pl
from common import ADDRESSES, CBR, print_table, run

SUITE = ADDRESSES / "milwaukee"
_BEGINNINGS = "Alder Birch Cedar Dogwood Fir Ginkgo Hazel Juniper Kapok Larch".split()
TOWNS = [beginning + ending for ending in ("bury", "field", "haven", "stock") for beginning in _BEGINNINGS]
_TYPED_COPIES = 10


def write_state(folder: Path, copies: int) -> None:
    """Write `list.csv`, `typed.csv` for up to ten of its towns, and `first.csv` for one.

    Every town has the same streets and numbers, which is more collisions than any state has.
    """
    listed, typed = (pl.read_csv(SUITE / f"{name}.csv.gz", infer_schema=False) for name in ("reference", "queries"))
    queries = []
    with (folder / "list.csv").open("wb") as file:
        for number, town in enumerate(TOWNS[:copies]):
            zip_prefix = str(540 + number)
            zip_code = zip_prefix + pl.col("zip").str.slice(3)
            copy = listed.with_columns(id=f"{number}-" + pl.col("id"), city=pl.lit(town), zip=zip_code)
            copy.write_csv(file, include_header=number == 0)
            moved = pl.col("address").str.replace(r"(?i)^(.*)milwaukee", "${1}" + town)
            queries.append(typed.select(moved.str.replace(r"\b53\d(\d\d)(-\d{4})?$", zip_prefix + "${1}")))
    pl.concat(queries[:_TYPED_COPIES]).write_csv(folder / "typed.csv")
    queries[0].write_csv(folder / "first.csv")


def measure(folder: Path) -> dict[str, tuple[float, float]]:
    from distributed import LocalCluster

    db = ["--db", folder / "state.db"]
    correct_all = [*CBR, "correct", *db, "--input", folder / "typed.csv", "--output"]
    figures = {
        "import": run(*CBR, "import", folder / "list.csv", *db),
        "one address, cold": run(*CBR, "correct", *db, f"2457 n 58ht st, {TOWNS[0]}"),
        "correct the typed rows": run(*correct_all, folder / "local.csv"),
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        on_dask = run(*correct_all, folder / "dask.csv", "--scheduler", cluster.scheduler_address)
    figures["the same on two Dask workers, whose memory is not counted"] = on_dask
    assert (folder / "local.csv").read_bytes() == (folder / "dask.csv").read_bytes()
    return figures


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        write_state(Path(name), int(sys.argv[1]) if sys.argv[1:] else 33)
        rows = {work: {"seconds": seconds, "MB": round(peak)} for work, (seconds, peak) in measure(Path(name)).items()}
        print(f"The base has {Path(name, 'state.db').stat().st_size / 2**20:,.0f} MB.")
        print_table("work", rows)
