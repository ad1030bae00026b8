"""`cbr correct`."""

import shlex
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

import cbr
from cbr.cli import options, show, signals
from cbr.cli.answer_display import explain, summarise
from cbr.source import STANDARD_STREAM, Source

if TYPE_CHECKING:
    from cbr.jobs.tally import Tally


@click.command()
@click.argument("address", nargs=-1)
@options.db
@options.input_file("A file of typed addresses, a folder of such files, or - for standard input.")
@options.output
@options.columns
@options.keep
@options.keep_layout
@options.accept
@options.level
@options.learn
@click.option("--keep-learned", is_flag=True, help="Keep the places that the file taught as rules.")
@click.option("--report", type=options.FILE, metavar="FILE.html", help="Also write one page about the results.")
@click.option(
    "--workers", type=click.IntRange(1, 64), metavar="N", help="Processes to use.  [default: up to 8, for a long file]"
)
@click.option(
    "--chunk-rows",
    type=click.IntRange(1),
    default=10_000,
    metavar="N",
    help="Rows to work on at a time.  [default: 10000]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
@click.option("--worker-db", metavar="FILE", help="Where Dask's workers find the case base.  [default: as --db]")
@options.as_json
def correct(
    address: tuple[str, ...],
    db: Path,
    source: Source | None,
    output: Path | None,
    columns: dict[str, str],
    keep: tuple[str, ...],
    keep_layout: bool,
    accept: float | None,
    level: str | None,
    learn: bool,
    keep_learned: bool,
    report: Path | None,
    workers: int | None,
    chunk_rows: int,
    scheduler: str | None,
    worker_db: str | None,
    as_json: bool,
) -> None:
    """Correct one address, or a file of them.

    A file's columns are found by their headers, and by what the list confirms.
    """
    file_options = {
        "--output": output,
        "--keep": keep,
        "--map": columns,
        "--scheduler": scheduler,
        "--report": report,
        "--keep-learned": keep_learned,
        "--keep-layout": keep_layout,
    }
    options.require_query_or_file(address, source, "an address", file_options)
    if keep_learned and not learn:
        raise click.UsageError("--keep-learned and --no-learn exclude each other.")
    if source is None:
        _correct_one(db, address, accept, level, as_json)
        return
    from cbr.cli.worker_processes import helper_pools

    with helper_pools(source.path, 1 if scheduler else workers) as helpers, show.progress() as step:
        # Imported only here, so that the helpers load at the same time as this process.
        from cbr.jobs import correct_file

        tally = correct_file(
            db,
            source,
            output or STANDARD_STREAM,
            columns=columns,
            keep=keep,
            accept=accept,
            level=level,
            learn=learn,
            keep_learned=keep_learned,
            keep_layout=keep_layout,
            report=report,
            chunk_rows=chunk_rows,
            helpers=helpers,
            scheduler=scheduler,
            worker_db=worker_db,
            progress=lambda so_far: step(f"Corrected {show.count(so_far.rows, 'row')}"),
        )
    summarise(tally, output, as_json)
    if report:
        show.say(f"Wrote the report to {report}.")
    if keep_learned:
        show.say(show.kept_rules(tally.kept))
    if options.is_file(output) and _has_rows_to_review(tally):
        same_options = _review_options(columns, level, learn=learn, all_sheets=source.all_sheets and keep_layout)
        command = shlex.join(["cbr", "review", "--db", str(db), "--input", str(output), *same_options])
        show.say(f"To go through the doubtful rows: {command}")


def _correct_one(db: Path, words: tuple[str, ...], accept: float | None, level: str | None, as_json: bool) -> None:
    from cbr.cycle.domain_lookup import domain_of, holds_no_list
    from cbr.cycle.lines import answer_lines, line_of
    from cbr.cycle.view import View
    from cbr.store import Database

    with closing(Database.open(db)) as database:
        domain = domain_of(View.load(database, {}, None))
        if not domain.can_correct:
            raise holds_no_list(domain)
        domain = domain.at_level(level)
        if domain.line_matcher:
            (line_answer,) = answer_lines(domain, [line_of(" ".join(words))], accept)
            answer = line_answer.explained()
        else:
            signals.take_interrupts()
            query = " ".join(words) if domain.text_field else options.pairs(words, "FIELD=VALUE")
            answer = cbr.CaseBase(database).answer(query, accept=accept, level=level)
    if as_json:
        show.print_json(domain.result(answer))
    else:
        explain(answer, domain.statuses)


def _has_rows_to_review(tally: "Tally") -> bool:
    doubtful_rows = sum(tally.statuses[name] for name, status in tally.meanings.items() if status.is_doubt)
    return tally.has_cases and doubtful_rows > tally.reasons["out_of_area"]


def _review_options(columns: dict[str, str], level: str | None, *, learn: bool, all_sheets: bool) -> list[str]:
    """Return the options with which `cbr review` reads the results as this run has read its input."""
    words = []
    for field, column in columns.items():
        words += ["--map", f"{field}={column}"]
    if level:
        words += ["--level", level]
    if not learn:
        words.append("--no-learn")
    if all_sheets:
        words.append("--all-sheets")
    return words
