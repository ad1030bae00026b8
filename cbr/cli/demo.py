"""`cbr demo`."""

import click

from cbr.cli import show
from cbr.cli.correct_command import explain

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
    from pathlib import Path
    from tempfile import TemporaryDirectory

    from cbr.address import Corrector
    from cbr.bundled import CASES
    from cbr.files import Source, read_table
    from cbr.jobs.import_file import import_streets
    from cbr.schema import ImportOptions

    town = read_table(CASES / "town.csv").join(read_table(CASES / "points.csv").drop("cbr_row"), on="id")
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        Corrector.create(db := Path(folder, "town.db"), town) as corrector,
    ):
        show.line(f"1. Typed addresses against a list of {len(corrector.base)}", bold=True)
        answers = corrector.correct_many(read_table(CASES / "typed.csv")["address"])
        show.table(["typed", "status", "best case"], [(a.text, a.status, a.address) for a in answers])

        repaired = max((a for a in answers if a.accepted), key=lambda answer: len(answer.changes))
        show.line()
        show.line(f"2. Why: {repaired.text}", bold=True)
        explain(corrector.base.answer(repaired.text), corrector.base.domain.statuses)

        first, second = [a.text for a in answers if a.status == "no_match"][:2]
        meant = corrector.search(first)[0]
        corrector.retain(first, meant.id)
        learned = corrector.correct(second)
        show.line()
        show.line("3. Fix a mistake once", bold=True)
        show.line(f"A reviewer says that {first} is now {meant.address}.")
        show.line(f"Then {second} is {learned.status} to {learned.address},")
        show.line(f"by the {learned.decided_by}.")

        import_streets(Source(CASES / "streets.csv"), db, ImportOptions())
        places = corrector.correct_many(["Juniper & Mian St, Larkmoor", "107 Juniper Ave"])
        show.line()
        show.line("4. A place, where no listed address is the answer", bold=True)
        rows = [(p.text, p.address, p.located, f"{p.lat:.5f}, {p.lon:.5f}") for p in places]
        show.table(["typed", "means", "located", "at"], rows)
        show.line(places[-1].message)
    click.echo(_OWN_FILES)
