"""`cbr review`, `retain`, `learn`, `history`, `undo` and `prune`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

import cbr
from cbr.cli import options, show
from cbr.cli.dedupe_commands import review_pairs
from cbr.errors import unknown
from cbr.source import Source, files_of

if TYPE_CHECKING:
    from cbr.store.history import Entry

_BY_KIND = {
    "replace": "the earlier edition is back",
    "schema": "the earlier schema is back",
    "streets": "the centrelines are as they were before it",
}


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
    from cbr.cli.review_screen import go_through
    from cbr.cycle.answers import results, studied
    from cbr.files.keep_layout import ResultsWriter
    from cbr.files.reading import opened
    from cbr.jobs.answered import AnsweredTable
    from cbr.jobs.output_guards import results_guard
    from cbr.jobs.review import ReviewQueue, Scope
    from cbr.jobs.typed_decisions import Carrier

    if source is None:
        if output:
            raise click.UsageError("--output goes with --input FILE.")
        review_pairs(db)
        return
    if str(source.path) == "-":
        raise click.UsageError("The keys come from standard input, so the file cannot. Name a file.")
    if keep_layout and not output:
        raise click.UsageError("--keep-layout goes with --output FILE.")
    with cbr.CaseBase.open(db) as base, opened(source, base.domain.file_hints) as file:
        for kind, name, known in (("status", status, base.domain.statuses), ("reason", reason, base.domain.reasons)):
            if name and name not in known:
                raise cbr.InputError(unknown(kind, name, known))
        guard = results_guard(base.domain, files_of(source))
        if output:
            guard.check(output)
        writer = output and ResultsWriter(file, output, keep_layout=keep_layout, choices=base.domain.decision_words)
        with show.progress() as step:
            table = file.table()
            domain = studied(base.domain, table, columns, learn=learn)
            if output:
                Carrier(domain, output).require_rows_in([table])
            step("Finding the doubtful rows")
            doubtful = AnsweredTable(base, table, domain.study, accept, level)
        for note in file.notes:
            show.say(note)
        go_through(ReviewQueue(doubtful, f"review of {source.path.name}"), Scope(status or "", reason or "", skipped))
        if output and writer:
            carrier = Carrier(doubtful.domain, output, [source.path])
            answered = carrier.joined(table, results(doubtful.domain, table, accept=accept))
            carrier.require_all_placed()
            with guard.writing(), writer.writing() as write:
                write(table, answered)
            for note in [*carrier.notes, *writer.notes]:
                show.say(note)
            show.say(f"Wrote {show.count(table.height, 'row')} to {output}.")
        else:
            show.say("Run the file again to apply the decisions, or add --output FILE here.")


@click.command()
@options.db
@options.input_file("A file with a column cbr_decision.", required=True)
@options.columns
@options.as_json
def retain(db: Path, source: Source, columns: dict[str, str], as_json: bool) -> None:
    """Keep the decisions in a reviewed file.

    cbr_decision holds a case id, ok (the suggestion is right), none (no case is), or new (add this as a case).
    In the results of `cbr solve` it holds ok or the right solution. Blank rows are skipped.
    """
    from cbr.cycle.revise import retain_table
    from cbr.store.replacing import is_older_than_edition

    with cbr.CaseBase.open(db) as base:
        # Results that were added to several sheets are retained together.
        table = show.read(replace(source, all_sheets=not source.sheet), base.domain.file_hints)
        with base.locked() as domain:
            is_old = is_older_than_edition(domain.view.database, source.path)
            retained = retain_table(domain, table, columns, source.path.name, is_old=is_old)
    if as_json:
        show.print_json(retained)
    elif retained.entry:
        show.line(f"Retained {_contents(retained.entry)} as action {retained.entry.id}. `cbr undo` takes it back.")
    elif retained.decisions:
        show.line(f"Nothing changed: {show.count(retained.decisions, 'decision')} already in force.")
    else:
        show.line("Nothing changed: cbr_decision is blank in every row.")


@click.command()
@options.db
@options.input_file("Labelled queries, with a column truth.  [default: the target, or the decisions]")
@click.option(
    "--weights",
    type=click.Choice(["learned", "stretched", "equal"]),
    default="learned",
    show_default=True,
    help="How to learn from a target.",
)
@options.columns
@options.as_json
def learn(db: Path, source: Source | None, weights: str, columns: dict[str, str], as_json: bool) -> None:
    """Learn the weights anew, and keep them if they score better."""
    from cbr.cycle import refit

    with cbr.CaseBase.open(db) as base, show.progress() as step:
        step("Learning")
        old = base.schema.compared
        learning = refit.learn(
            base.domain, show.read(source, base.domain.file_hints) if source else None, columns, weights
        )
    if as_json:
        show.print_json(learning)
        return
    show.table(
        ["field", "weight before", "weight now"],
        [(n, float(old[n].weight), float(w)) for n, w in learning.weights.items()],
    )
    show.line(f"Held-out {learning.score}: {learning.before:.4f} before, {learning.after:.4f} after.")
    show.line(
        "The new weights are kept." if learning.kept else "The new weights score no better, so the old ones stay."
    )


@click.command()
@options.db
@click.option(
    "--last",
    type=click.IntRange(1),
    default=50,
    metavar="N",
    help="Rows to show of each list; --json has all.  [default: 50]",
)
@options.as_json
def history(db: Path, last: int, as_json: bool) -> None:
    """List the actions, decisions and rules, with when and whence."""
    from cbr.jobs import facts

    with cbr.CaseBase.open(db) as base:
        lists = facts.history(base)
    if as_json:
        show.print_json(lists)
        return
    if not lists["actions"]:
        show.line("Nothing has been retained yet.")
    for action in lists["actions"]:
        action |= {
            "action": action["id"],
            "cases": len(action["cases"]),
            "state": "undone" if action["undone"] else "stands",
        }
    for decision in lists["decisions"]:
        decision["means"] = decision["case_id"] or "none"
    headers = {
        "actions": ["action", "kind", "at", "source", "decisions", "rules", "cases", "state"],
        "decisions": ["decision", "action", "input", "means", "state"],
        "rules": ["decision", "kind", "typed", "meant", "scope"],
    }
    for name, header in headers.items():
        if rows := lists[name]:
            show.line(
                name.capitalize() + (f" (the last {last} of {len(rows):,})" if len(rows) > last else ""), bold=True
            )
            show.table(header, [[row[column] for column in header] for row in rows[-last:]])
            show.line()


@click.command()
@click.argument("action", required=False)
@options.db
@options.as_json
def undo(action: str | None, db: Path, as_json: bool) -> None:
    """Take back the last action, with the rules that rested on it.

    ACTION is a number from `cbr history`, or the name of a retained file.
    """

    with cbr.CaseBase.open(db) as base:
        if action is None or action.isdecimal():
            entry = base.undo(action if action is None else int(action))
        elif named := [e.id for e in base.history() if e.source == Path(action).name and not e.undone]:
            entry = base.undo(named[-1])
        else:
            raise cbr.InputError(f"No action that still stands came from {action!r}. See `cbr history`.")
    if as_json:
        show.print_json(entry)
    else:
        show.line(f"Took back action {entry.id} ({entry.kind} from {entry.source}): {_contents(entry)}.")


@click.command()
@options.db
@click.option("--apply", is_flag=True, help="Remove the cases. Without this, nothing changes.")
@options.as_json
def prune(db: Path, apply: bool, as_json: bool) -> None:
    """Find duplicate, noisy and redundant cases."""

    with cbr.CaseBase.open(db) as base, show.progress() as step:
        step("Trying the base without them")
        pruning = base.prune(apply=apply)
    if as_json:
        show.print_json(pruning)
        return
    found = {"duplicate": pruning.duplicates, "noisy": pruning.noisy, "redundant": pruning.redundant}
    show.table(["kind", "cases", "such as"], [(kind, len(ids), ", ".join(ids[:5])) for kind, ids in found.items()])
    show.line(f"Size: {pruning.size_before:,} before, {pruning.size_after:,} after.")
    if pruning.score:
        show.line(f"Held-out {pruning.score}: {pruning.before:.4f} before, {pruning.after:.4f} after.")
    if pruning.action:
        show.line(f"Removed as action {pruning.action}. `cbr undo` brings them back.")
    else:
        show.line("Nothing was changed." + (" Add --apply to remove them." if pruning.ids else ""))


def _contents(entry: "Entry") -> str:
    counts = {"decision": entry.decisions, "rule": entry.rules, "case": len(entry.cases)}
    return ", ".join(show.count(number, noun) for noun, number in counts.items() if number) or _BY_KIND.get(
        entry.kind, "nothing"
    )
