"""`cbr retain`, `learn`, `history`, `undo` and `prune`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

import cbr
from cbr.cli import options, show
from cbr.source import Source

if TYPE_CHECKING:
    from cbr.store.history import Entry

# What an undo has done, for the kinds of action that hold no decision, rule or case.
_EFFECT_OF_UNDO = {
    "replace": "the earlier edition is back",
    "schema": "the earlier schema is back",
    "streets": "the centrelines are as they were before it",
    "areas": "the areas are as they were before it",
}
_HISTORY_COLUMNS = {
    "actions": ["action", "kind", "at", "source", "decisions", "rules", "cases", "state"],
    "decisions": ["decision", "action", "input", "means", "state"],
    "rules": ["decision", "kind", "typed", "meant", "scope"],
}
_IDS_SHOWN = 5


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
        table = show.read(replace(source, all_sheets=not source.sheet), base.domain.query_reader.file_hints)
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
        old_fields = base.schema.compared
        labelled = show.read(source, base.domain.query_reader.file_hints) if source else None
        learning = refit.learn(base.domain, labelled, columns, weights)
    if as_json:
        show.print_json(learning)
        return
    rows = [(name, float(old_fields[name].weight), float(weight)) for name, weight in learning.weights.items()]
    show.table(["field", "weight before", "weight now"], rows)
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
        action["action"] = action["id"]
        action["cases"] = len(action["cases"])
        action["state"] = "undone" if action["undone"] else "stands"
    for decision in lists["decisions"]:
        decision["means"] = decision["case_id"] or "none"
    for name, rows in lists.items():
        if rows:
            _show_history_list(name, rows, last)


@click.command()
@click.argument("action", required=False)
@options.db
@options.as_json
def undo(action: str | None, db: Path, as_json: bool) -> None:
    """Take back the last action, with the rules that rested on it.

    ACTION is a number from `cbr history`, or the name of a retained file.
    """
    with cbr.CaseBase.open(db) as base:
        entry = base.undo(None if action is None else _action_number(base, action))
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
    ids_by_kind = {"duplicate": pruning.duplicates, "noisy": pruning.noisy, "redundant": pruning.redundant}
    rows = [(kind, len(ids), ", ".join(ids[:_IDS_SHOWN])) for kind, ids in ids_by_kind.items()]
    show.table(["kind", "cases", "such as"], rows)
    show.line(f"Size: {pruning.size_before:,} before, {pruning.size_after:,} after.")
    if pruning.score:
        show.line(f"Held-out {pruning.score}: {pruning.before:.4f} before, {pruning.after:.4f} after.")
    if pruning.action:
        show.line(f"Removed as action {pruning.action}. `cbr undo` brings them back.")
    elif pruning.ids:
        show.line("Nothing was changed. Add --apply to remove them.")
    else:
        show.line("Nothing was changed.")


def _show_history_list(name: str, rows: Sequence[Mapping[str, object]], last: int) -> None:
    header = _HISTORY_COLUMNS[name]
    title = name.capitalize()
    if len(rows) > last:
        title += f" (the last {last} of {len(rows):,})"
    show.line(title, bold=True)
    show.table(header, [[row[column] for column in header] for row in rows[-last:]])
    show.line()


def _action_number(base: "cbr.CaseBase", action: str) -> int:
    """Return the number that `action` is, or that of the last standing action from the file that it names."""
    if action.isdecimal():
        return int(action)
    numbers = [entry.id for entry in base.history() if entry.source == Path(action).name and not entry.undone]
    if not numbers:
        raise cbr.InputError(f"No action that still stands came from {action!r}. See `cbr history`.")
    return numbers[-1]


def _contents(entry: "Entry") -> str:
    """Return what an action holds, such as `3 decisions, 1 rule`."""
    counts = {"decision": entry.decisions, "rule": entry.rules, "case": len(entry.cases)}
    parts = [show.count(number, noun) for noun, number in counts.items() if number]
    return ", ".join(parts) or _EFFECT_OF_UNDO.get(entry.kind, "nothing")
