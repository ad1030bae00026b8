"""`cbr dedupe`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

import cbr
from cbr.cli import options, show
from cbr.source import STANDARD_STREAM

if TYPE_CHECKING:
    from cbr.cycle.duplicate_rule import Level


@click.command()
@options.db
@options.output
@click.option("--merged", type=options.FILE, metavar="FILE", help="Also write one row for each entity.")
@click.option(
    "--ask", type=click.IntRange(1), metavar="N", help="Write the N pairs most worth an answer, in place of the groups."
)
@options.accept
@options.agree
@options.entity_level
@options.as_json
def dedupe(
    db: Path,
    output: Path | None,
    merged: Path | None,
    ask: int | None,
    accept: float | None,
    agree: tuple[str, ...],
    level: "Level | None",
    as_json: bool,
) -> None:
    """Find the cases that are the same person, organisation or thing.

    Nothing is deleted. With --ask, fill cbr_decision with same or different, and keep that with `cbr retain`.
    """
    from cbr.files import table_writer, write_table
    from cbr.files.formats import format_of
    from cbr.jobs.checking import sample_of_groups
    from cbr.jobs.output_guards import output_guard
    from cbr.jobs.pair_review import summary

    output = output or Path(STANDARD_STREAM)
    if merged and (ask or merged.resolve() == output.resolve()):
        raise click.UsageError("--merged needs a file of its own, and does not go with --ask.")
    outputs = [output, merged] if merged else [output]
    with cbr.CaseBase.open(db) as base, output_guard(base.domain).writing(*outputs), show.progress() as step:
        for path in outputs:
            format_of(path)
        step("Comparing the cases")
        duplicates = base.dedupe(accept=accept, agree=agree, level=level)
        table = duplicates.questions(ask) if ask else duplicates.groups()
        with table_writer(output, choices=("same", "different") if ask else ()) as write:
            write(table)
        if merged:
            write_table(merged, duplicates.merged())
        checked = None if ask else sample_of_groups(table, base).sentence
    show.notes([*duplicates.notes, checked] if checked else duplicates.notes)
    counts = {"pairs": table.height} if ask else summary(table)
    if as_json and options.is_file(output):
        show.print_json({**counts, "output": str(output), "notes": duplicates.notes, "checked": checked})
    elif ask:
        show.say(_pairs_message(table.height, db, output))
    else:
        entities = f"{counts['entities']:,} entities, {counts['with_duplicates']:,} of them with duplicates"
        show.say(f"{show.count(counts['cases'], 'case')} are {entities}.")
        if counts["held"]:
            command = shlex.join(["cbr", "review", "--db", str(db)])
            show.say(f"{counts['held']:,} look like others, and are held apart for you to check: {command}")


def _pairs_message(pairs: int, db: Path, output: Path) -> str:
    if not pairs:
        return "No pair is in doubt."
    command = shlex.join(["cbr", "retain", "--db", str(db), "--input", str(output)])
    return f"Wrote {show.count(pairs, 'pair')}. Fill cbr_decision with same or different, then run: {command}"
