"""`cbr correct`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cbr.cli import options, show, stopping

if TYPE_CHECKING:
    from cbr.address import Correction
    from cbr.files import Source
    from cbr.jobs.batch import Tally

_MOST_SHOWN = 10


@click.command()
@click.argument("address", nargs=-1)
@options.db
@options.input_file("A file of typed addresses, a folder of such files, or - for standard input.")
@options.output
@options.columns
@options.keep
@options.accept
@click.option(
    "--workers", type=click.IntRange(1, 64), metavar="N", help="Processes to use.  [default: up to 4, for a long file]"
)
@click.option(
    "--chunk-rows",
    type=click.IntRange(1),
    default=50_000,
    metavar="N",
    help="Rows to work on at a time.  [default: 50000]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
@click.option("--worker-db", metavar="FILE", help="Where Dask's workers find the case base.  [default: as --db]")
@options.as_json
def correct(
    address: tuple[str, ...], db: Path, source: "Source | None", output: Path | None, as_json: bool, **job: Any
) -> None:
    """Correct one address, or a file of them.

    A file needs a column named address, or split columns such as number, street, city and zip.
    """
    options.require_one(
        address or None,
        source,
        "an address",
        output=output,
        keep=job["keep"],
        map=job["columns"],
        scheduler=job["scheduler"],
    )
    if source is None:
        stopping.take_interrupts()
        from cbr.address import Corrector

        with Corrector.open(db, accept=job["accept"]) as corrector:
            answer = corrector.correct(" ".join(address))
        (show.print_json if as_json else explain)(answer)
        return
    from cbr.cli.helpers import helpers

    workers = job.pop("workers")
    with helpers(source.path, 1 if job["scheduler"] else workers) as pools, show.progress() as step:
        from cbr.jobs import correct_file

        tally = correct_file(
            db,
            source,
            output or "-",
            helpers=pools,
            progress=lambda so_far: step(f"Corrected {so_far.rows:,} rows"),
            **job,
        )
    summarise(tally, output, as_json)
    if (
        output
        and str(output) != "-"
        and tally.rows > sum(tally.statuses[s] for s in ("exact", "corrected", "not_street"))
    ):
        show.say(f"To go through the doubtful rows: cbr review --db {db} --input {output}")


def explain(answer: "Correction") -> None:
    verdict = "accepted" if answer.accepted else "not accepted"
    show.line(f"{answer.status}: {show.MEANINGS[answer.status]} ({verdict})", bold=True)
    if answer.address:
        link = "nearest listed id" if answer.status == "unknown_number" else "id"
        show.line(answer.address)
        show.line(f"{link} {answer.id}, confidence {answer.confidence:.3f}")
    if answer.decided_by:
        show.line(f"by {answer.decided_by}")
    if answer.reasons:
        show.line()
        show.table(
            ["field", "typed", "listed", "why", "cost"],
            [(r.field, r.typed, r.listed, r.note, r.cost or None) for r in answer.reasons],
        )
    else:
        for change in answer.changes:
            show.line(change)
    if answer.alternatives:
        show.line()
        show.table(
            ["id", "alternative", "confidence"],
            [(c.id, c.address, c.confidence) for c in answer.alternatives[:_MOST_SHOWN]],
        )
        if (more := len(answer.alternatives) - _MOST_SHOWN) > 0:
            show.line(f"and {more} more; --json lists them")


def summarise(tally: "Tally", output: Path | None, as_json: bool) -> None:
    is_file = output is not None and str(output) != "-"
    counts = {status: tally.statuses[status] for status in show.MEANINGS} if tally.statuses else {}
    show.mapping(tally.columns)
    if counts:
        rows = [
            (status, number, f"{number / tally.rows:6.1%}", show.MEANINGS[status]) for status, number in counts.items()
        ]
        show.table(["status", "rows", " share", "meaning"], rows, err=True)
    show.say(f"Wrote {show.count(tally.rows, 'row')} to {output if is_file else 'standard output'}.")
    if as_json and is_file:
        show.print_json({"rows": tally.rows, "statuses": counts, "columns": tally.columns, "output": str(output)})
