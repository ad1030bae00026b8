"""`cbr review`."""

from collections.abc import Collection
from pathlib import Path

import click

import cbr
from cbr.cli import options, show
from cbr.errors import unknown
from cbr.source import Source


@click.command()
@options.db
@options.input_file("The file that was corrected, or its results.")
@click.option(
    "--output",
    "-o",
    type=options.FILE,
    metavar="FILE",
    help="On leaving, write the results with the decisions applied.",
)
@options.keep_layout
@options.columns
@options.accept
@options.level
@options.learn
@click.option("--status", metavar="STATUS", help="Only the rows of this status.")
@click.option("--reason", metavar="REASON", help="Only the rows with this cbr_reason.")
@click.option("--skipped", is_flag=True, help="Only the rows that you skipped.")
def review(
    db: Path,
    source: Source | None,
    output: Path | None,
    keep_layout: bool,
    columns: dict[str, str],
    accept: float | None,
    level: str | None,
    learn: bool,
    status: str | None,
    reason: str | None,
    skipped: bool,
) -> None:
    """Decide the doubtful rows of a file, one key each.

    Every decision is stored at once. The next run goes on from there.
    With no file, decide the doubtful pairs among a table's duplicates.
    """
    from cbr.cli.review_screen import ReviewScreen
    from cbr.cycle.answers import studied
    from cbr.files.reading import opened
    from cbr.jobs.answered import AnsweredTable
    from cbr.jobs.review import ReviewQueue, Scope
    from cbr.jobs.reviewed_results import ReviewedResults

    if source is None:
        if output:
            raise click.UsageError("--output goes with --input FILE.")
        _review_duplicates(db)
        return
    if not options.is_file(source.path):
        raise click.UsageError("The keys come from standard input, so the file cannot. Name a file.")
    if keep_layout and not output:
        raise click.UsageError("--keep-layout goes with --output FILE.")
    with cbr.CaseBase.open(db) as base, opened(source, base.domain.query_reader.file_hints) as file:
        _require_known("status", status, base.domain.statuses)
        _require_known("reason", reason, base.domain.review_hints.reasons)
        results_file = ReviewedResults(base.domain, file, output, keep_layout=keep_layout) if output else None
        with show.progress() as step:
            table = file.table()
            domain = studied(base.domain, table, columns, learn=learn, crs=file.crs_of_columns)
            if results_file:
                results_file.require_rows_in(domain, table)
            step("Finding the doubtful rows")
            answered = AnsweredTable(base, table, domain.study, accept, level)
        show.notes(file.notes)
        queue = ReviewQueue(answered, f"review of {source.path.name}")
        ReviewScreen(queue, Scope(status or "", reason or "", skipped)).run()
        if results_file:
            show.notes(results_file.write(answered.domain, table, accept))
            show.say(f"Wrote {show.count(table.height, 'row')} to {output}.")
        else:
            show.say("Run the file again to apply the decisions, or add --output FILE here.")


def _review_duplicates(db: Path) -> None:
    from cbr.cli.pair_screen import review_pairs
    from cbr.jobs.pair_review import PairQueue

    with cbr.CaseBase.open(db) as base:
        if base.domain.can_correct:
            raise click.UsageError("Missing option '--input': name the file whose rows are to be reviewed.")
        review_pairs(PairQueue(base))


def _require_known(kind: str, name: str | None, known_names: Collection[str]) -> None:
    if name and name not in known_names:
        raise cbr.InputError(unknown(kind, name, known_names))
