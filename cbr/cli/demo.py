"""`cbr demo`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from cbr.cli import show
from cbr.cli.answer_display import explain

if TYPE_CHECKING:
    from cbr.address import Correction, Corrector

_OWN_FILES = """
With your own files:

  cbr import official_list.csv --db county.db
  cbr correct --db county.db --input typed.xlsx --output results.xlsx
  cbr review --db county.db --input results.xlsx

Or all of it in a browser:

  cbr serve --db county.db"""


@click.command()
def demo() -> None:
    """See it work on a small invented town. No file is left behind."""
    from tempfile import TemporaryDirectory

    from cbr.address import Corrector
    from cbr.bundled import CASES
    from cbr.files import read_table

    points = read_table(CASES / "points.csv").drop("cbr_row")
    town = read_table(CASES / "town.csv").join(points, on="id")
    typed = read_table(CASES / "typed.csv")["address"]
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        Corrector.create(Path(folder, "town.db"), town) as corrector,
    ):
        answers = corrector.correct_many(typed)
        show.line(f"1. Typed addresses against a list of {len(corrector.base)}", bold=True)
        show.table(["typed", "status", "best case"], [(row.text, row.status, row.address) for row in answers])
        _show_reasons(corrector, answers)
        _show_learning(corrector, answers)
        _show_locating(corrector, CASES / "streets.csv", CASES / "wards.geojson")
    click.echo(_OWN_FILES)


def _show_reasons(corrector: "Corrector", answers: "list[Correction]") -> None:
    accepted = [answer for answer in answers if answer.accepted]
    most_changed = max(accepted, key=lambda answer: len(answer.changes))
    show.line()
    show.line(f"2. Why: {most_changed.text}", bold=True)
    explain(corrector.base.answer(most_changed.text), corrector.base.domain.statuses)


def _show_learning(corrector: "Corrector", answers: "list[Correction]") -> None:
    first, second = [answer.text for answer in answers if answer.status == "no_match"][:2]
    meant = corrector.search(first)[0]
    corrector.retain(first, meant.id)
    learned = corrector.correct(second)
    show.line()
    show.line("3. Fix a mistake once", bold=True)
    show.line(f"A reviewer says that {first} is now {meant.address}.")
    show.line(f"Then {second} is {learned.status} to {learned.address},")
    show.line(f"by the {learned.decided_by}.")


def _show_locating(corrector: "Corrector", centrelines: Path, wards: Path) -> None:
    import polars as pl

    from cbr.files import Source
    from cbr.jobs.import_layers import import_areas, import_streets
    from cbr.schema import ImportOptions

    import_streets(Source(centrelines), corrector.base.path, ImportOptions())
    import_areas(Source(wards), corrector.base.path, replace=False)
    typed = pl.DataFrame({"address": ["208 West Third Street", "Juniper & Mian St, Larkmoor", "107 Juniper Ave"]})
    places = corrector.correct_table(typed, keep=["ward"])
    at = pl.format("{}, {}", pl.col("cbr_lat").round(5), pl.col("cbr_lon").round(5))
    show.line()
    show.line("4. A place and its ward, also where no listed address is the answer", bold=True)
    show.table(
        ["typed", "located", "at", "ward"], places.select("address", "cbr_located", at.alias("at"), "cbr_ward").rows()
    )
    show.line(places["cbr_message"][-1])
