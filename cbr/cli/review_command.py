"""`cbr review`."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, cast

import click

import cbr
from cbr.cli import options, show
from cbr.errors import unknown
from cbr.source import Source

if TYPE_CHECKING:
    from cbr.cycle.duplicate_rule import Level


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
@click.option(
    "--level",
    type=click.Choice(["unit", "building", "person", "household"]),
    help="As for `cbr correct`, or with no file as for `cbr dedupe`.",
)
@options.agree
@options.learn
@click.option("--status", metavar="STATUS", help="Only the rows of this status.")
@click.option("--reason", metavar="REASON", help="Only the rows with this cbr_reason.")
@click.option("--skipped", is_flag=True, help="Only the rows or pairs that you skipped.")
@click.option(
    "--sample", type=click.IntRange(1), metavar="N", help="Check N random accepted rows, to learn how many are right."
)
def review(
    db: Path,
    source: Source | None,
    output: Path | None,
    keep_layout: bool,
    columns: dict[str, str],
    accept: float | None,
    level: str | None,
    agree: tuple[str, ...],
    learn: bool,
    status: str | None,
    reason: str | None,
    skipped: bool,
    sample: int | None,
) -> None:
    """Decide the doubtful rows of a file, one key each.

    Every decision is stored at once. The next run goes on from there.
    With no file, decide the doubtful pairs among a table's duplicates, or with --sample check the merged ones.
    """
    from cbr.cli.review_screen import CheckScreen, ReviewScreen
    from cbr.cycle.answers import studied
    from cbr.files.reading import opened
    from cbr.jobs.answered import AnsweredTable
    from cbr.jobs.checking import RowCheck
    from cbr.jobs.review import ReviewQueue, Scope
    from cbr.jobs.reviewed_results import ReviewedResults

    if sample and (status or reason or skipped):
        raise click.UsageError(
            "--sample draws from all accepted rows, so it goes with no --status, --reason or --skipped."
        )
    if source is None:
        if output or status or reason:
            raise click.UsageError("--output, --status and --reason go with --input FILE.")
        _review_duplicates(db, accept, agree, level, skipped=skipped, sample=sample)
        return
    if agree:
        raise click.UsageError("--agree is about duplicates, and goes with no --input.")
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
        if sample:
            CheckScreen(RowCheck(queue), sample).run()
        else:
            ReviewScreen(queue, Scope(status or "", reason or "", skipped)).run()
        if results_file:
            show.notes(results_file.write(answered.domain, table, accept))
            show.say(f"Wrote {show.count(table.height, 'row')} to {output}.")
        else:
            show.say("Run the file again to apply the decisions, or add --output FILE here.")


def _review_duplicates(
    db: Path, accept: float | None, agree: tuple[str, ...], level: str | None, *, skipped: bool, sample: int | None
) -> None:
    from cbr.cli.pair_screen import PairCheckScreen, PairScreen
    from cbr.cycle.duplicate_rule import EVEN_CHANCE, DuplicateRule
    from cbr.jobs.checking import PairCheck
    from cbr.jobs.pair_review import PairQueue

    with cbr.CaseBase.open(db) as base:
        if base.domain.can_correct:
            raise click.UsageError("Missing option '--input': name the file whose rows are to be reviewed.")
        rule = DuplicateRule(accept or EVEN_CHANCE, agree, cast("Level", level or "person"))
        review = PairQueue(base, rule)
        if sample:
            PairCheckScreen(PairCheck(review), sample).run()
        else:
            PairScreen(review, skipped=skipped).run()


def _require_known(kind: str, name: str | None, known_names: Collection[str]) -> None:
    if name and name not in known_names:
        raise cbr.InputError(unknown(kind, name, known_names))
