"""`cbr dedupe` and `standardize`, and the review of pairs."""

import shlex
from pathlib import Path

import click

import cbr
from cbr.cli import options, show
from cbr.source import STANDARD_STREAM, Source

_KEYS = "y same   n different   s skip   u undo   q quit"
_ANSWERS = {"y": (True, "Retained as the same."), "n": (False, "Retained as different."), "s": (None, "Skipped.")}


@click.command()
@options.db
@options.output
@click.option("--merged", type=options.FILE, metavar="FILE", help="Also write one row for each entity.")
@click.option(
    "--ask", type=click.IntRange(1), metavar="N", help="Write the N pairs most worth an answer, in place of the groups."
)
@options.as_json
def dedupe(db: Path, output: Path | None, merged: Path | None, ask: int | None, as_json: bool) -> None:
    """Find the cases that are the same person, organisation or thing.

    Nothing is deleted. With --ask, fill cbr_decision with same or different, and keep that with `cbr retain`.
    """
    from cbr.files import table_writer, write_table
    from cbr.files.formats import format_of
    from cbr.jobs.output_guards import output_guard
    from cbr.jobs.pair_review import summary

    output = output or Path(STANDARD_STREAM)
    if ask and merged or merged and merged.resolve() == output.resolve():
        raise click.UsageError("--merged needs a file of its own, and does not go with --ask.")
    with cbr.CaseBase.open(db) as base, output_guard(base.domain).writing(output, merged), show.progress() as step:
        for path in filter(None, (output, merged)):
            format_of(path)
        step("Comparing the cases")
        found = base.dedupe()
        table = found.questions(ask) if ask else found.groups()
        with table_writer(output, choices=("same", "different") if ask else ()) as write:
            write(table)
        if merged:
            write_table(merged, found.merged())
    for note in found.notes:
        show.say(note)
    counts = {"pairs": table.height} if ask else summary(table)
    if as_json and str(output) != STANDARD_STREAM:
        show.print_json(counts | {"output": str(output), "notes": found.notes})
    elif not ask:
        entities = f"{counts['entities']:,} entities, {counts['with_duplicates']:,} of them with duplicates"
        show.say(f"{show.count(counts['cases'], 'case')} are {entities}.")
    elif table.height:
        command = shlex.join(["cbr", "retain", "--db", str(db), "--input", str(output)])
        show.say(
            f"Wrote {show.count(table.height, 'pair')}. Fill cbr_decision with same or different, then run: {command}"
        )
    else:
        show.say("No pair is in doubt.")


def review_pairs(db: Path) -> None:
    """Show each doubtful pair and act on a key, until none is left or the user quits."""
    from cbr.cli.review_screen import read_key
    from cbr.jobs.pair_review import PairQueue

    with cbr.CaseBase.open(db) as base:
        if base.domain.can_correct:
            raise click.UsageError("Missing option '--input': name the file whose rows are to be reviewed.")
        queue, news = PairQueue(base), ""
        while pair := queue.next():
            click.clear()
            show.line(news, fg="green")
            show.line(f"Are these the same? The chance is {pair.confidence:.0%}.", bold=True)
            show.table(["", f"case {pair.id}", f"case {pair.other_id}"], pair.values)
            show.line(pair.reason, dim=True)
            show.line(_KEYS)
            try:
                if (key := read_key()) == "q":
                    return
                if key in _ANSWERS:
                    same, news = _ANSWERS[key]
                    queue.answer(pair.id, pair.other_id, same)
                elif key == "u":
                    queue.undo()
                    news = "Took back the last step."
                else:
                    news = "That key does nothing here."
            except cbr.InputError as error:
                news = str(error)
        show.line(f"{news} No other pair is in doubt.".strip())


@click.command()
@click.argument("address", nargs=-1)
@options.input_file("A file of addresses, or - for standard input.")
@options.output
@options.columns
@options.keep_layout
@options.as_json
def standardize(
    address: tuple[str, ...],
    source: Source | None,
    output: Path | None,
    columns: dict[str, str],
    keep_layout: bool,
    as_json: bool,
) -> None:
    """Split addresses and write them in the postal standard form, with no list.

    Nothing is verified: an address that does not exist is written just as well.
    """
    from cbr.address import standardizing
    from cbr.address.domain import Addresses
    from cbr.files.reading import opened

    options.require_one(
        address or None, source, "an address", output=output, map=columns, **{"keep-layout": keep_layout}
    )
    if source is None:
        found = standardizing.standardize(" ".join(address))
        if as_json:
            show.print_json(found)
            return
        show.line(found.address or "", bold=True)
        show.table(["", ""], [pair for pair in found.fields.items() if pair[1]])
        show.line(f"{found.status}: {found.message}")
        return
    with opened(source, Addresses.hints(None)) as file:
        counts, used, notes = standardizing.standardize_file(
            file, output or Path(STANDARD_STREAM), columns, keep_layout=keep_layout
        )
    show.mapping(used)
    for note in notes:
        show.say(note)
    by_status = "".join(f", {rows:,} {status}" for status, rows in counts.most_common())
    show.say(f"Wrote {show.count(counts.total(), 'row')}{by_status}.")
    show.say("Nothing was verified: that needs `cbr correct` and a list.")
    if as_json and output and str(output) != STANDARD_STREAM:
        show.print_json(
            {"rows": counts.total(), "statuses": counts, "columns": used, "output": str(output), "notes": notes}
        )
