"""`cbr import` and `schema`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import cbr
from cbr.cli import options, show
from cbr.cli.base_commands import show_fields
from cbr.source import Source, files_of

if TYPE_CHECKING:
    from cbr.editions.merge import Changes
    from cbr.schema import ImportOptions


@click.command("import")
@click.argument("source", metavar="FILE", type=options.FILE)
@options.db
@click.option(
    "--schema", metavar="DOMAIN|auto|FILE.toml", help="What the cases are.  [default: address; with --target, auto]"
)
@click.option("--target", multiple=True, metavar="COLUMN", help="The column to predict. Give it again for more.")
@click.option("--embed", multiple=True, metavar="FIELD", help="Also compare this text by its meaning.")
@click.option("--model", metavar="NAME|FOLDER", help="The sentence model for --embed.  [default: all-MiniLM-L6-v2]")
@options.columns
@click.option("--replace", is_flag=True, help="Make this the base's new edition, and keep your work.")
@click.option("--dry-run", is_flag=True, help="With --replace, show what would change, and store nothing.")
@click.option("--fresh", is_flag=True, help="With --replace, drop the cases that you added or edited.")
@click.option(
    "--streets", is_flag=True, help="The file holds street centrelines, to keep beside a list or in its place."
)
@click.option("--aliases", is_flag=True, help="The file holds other names of the base's streets. Keep them as rules.")
@click.option("--write-schema", type=options.FILE, metavar="FILE.toml", help="Also write the schema, to edit.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where the file leaves it open.")
@click.option("--date-format", metavar="FORMAT", help="Such as %d/%m/%Y, where the file leaves it open.")
@options.reads_file
@options.as_json
def import_(source: Source, db: Path, write_schema: Path | None, dry_run: bool, as_json: bool, **given: Any) -> None:
    """Make a case base from an address list or any table."""
    from cbr.editions.table_import import Watcher
    from cbr.files.guard import OutputGuard
    from cbr.files.outputs import replacing
    from cbr.jobs import facts
    from cbr.jobs.import_file import import_file
    from cbr.schema import ImportOptions

    given["target"], *given["other_targets"] = given["target"] or [None]
    if given["model"] and not given["embed"]:
        raise click.UsageError("--model goes with --embed FIELD.")
    if given["model"] and Path(given["model"]).is_dir():
        given["model"] = str(Path(given["model"]).resolve())
    if given.pop("streets"):
        if any(given[name] for name in ("aliases", "schema", "target", "fresh")) or write_schema or dry_run:
            raise click.UsageError(
                "--streets goes with --map and --replace, but not with --dry-run or a schema's options."
            )
        _import_streets(source, db, ImportOptions(columns=given["columns"], replace=given["replace"]), as_json)
        return
    if given.pop("aliases"):
        if given["replace"] or given["schema"] or given["target"] or write_schema or dry_run:
            raise click.UsageError("--aliases adds rules to a base, and goes with no option for its cases or schema.")
        _import_aliases(source, db, given["columns"], as_json)
        return
    if (dry_run or given["fresh"]) and not (given["replace"] and db.exists()):
        raise click.UsageError("--dry-run and --fresh go with --replace, on a case base that exists.")
    guard = OutputGuard([*files_of(source), *files_of(given["schema"])], db)
    if write_schema:
        guard.check(write_schema)
    spelling = {name: value for name in ("decimal", "date_format") if (value := given.pop(name))}
    with ExitStack() as stack:
        step = stack.enter_context(show.progress())

        def approve(changes: "Changes") -> bool:
            stack.close()
            if not as_json:
                _show_changes(changes)
            if changes.warning:
                show.say(changes.warning)
                if sys.stdin.isatty() and not dry_run:
                    click.confirm("Replace the cases all the same?", abort=True, err=True)
            return not dry_run

        imported = import_file(source, db, ImportOptions(spelling=spelling, **given), Watcher(step, approve))
    listing, changes, entry = imported.listing, imported.changes, imported.entry
    show.mapping(listing.columns)
    for note in listing.notes:
        show.say(note)
    if write_schema and not dry_run:
        with guard.writing(), replacing(write_schema) as file:
            file.write(listing.schema.to_toml().encode())
    if as_json:
        about = {"cases": listing.cases.height, "columns": listing.columns, "notes": listing.notes}
        about["stale"] = facts.stale_decisions(changes.stale if changes else [])
        if changes:
            about |= {
                "changes": changes.counts,
                "own": changes.own,
                "warning": changes.warning,
                "action": entry and entry.id,
            }
        show.print_json(about | {"schema": listing.schema.model_dump(mode="json", exclude_defaults=True)})
        return
    if dry_run:
        show.line("Nothing was changed. Leave out --dry-run to store this edition.")
        return
    with cbr.CaseBase.open(db) as base:
        if not base.domain.schema:
            show_fields(facts.info(base))
    undo = f" This is action {entry.id}. `cbr undo` takes it back." if entry else ""
    show.line(f"Imported {show.count(listing.cases.height, 'case')} into {db}.{undo}")


@click.command()
@click.argument("file", type=options.FILE, metavar="FILE.toml")
@options.db
@options.as_json
def schema(file: Path, db: Path, as_json: bool) -> None:
    """Change a case base's schema, and keep its cases and history.

    `cbr info --toml` prints the present one, to edit.
    """
    from cbr.jobs import facts

    with cbr.CaseBase.open(db) as base:
        entry = base.change_schema(file, source=file.name)
        if as_json:
            show.print_json(entry)
            return
        show_fields(facts.info(base))
    show.line(f"Changed the schema as action {entry.id}. `cbr undo` takes it back, and `cbr learn` refits the weights.")


def _import_streets(source: Source, db: Path, given: "ImportOptions", as_json: bool) -> None:
    from cbr.jobs.import_file import import_streets

    streets, entry = import_streets(source, db, given)
    lines = show.count(streets.lines, "centreline")
    show.mapping(streets.columns)
    for note in streets.notes:
        show.say(note)
    if as_json:
        show.print_json(
            {"streets": streets.lines, "columns": streets.columns, "notes": streets.notes, "action": entry.id}
        )
    else:
        show.line(f"Imported {lines} into {db} as action {entry.id}. `cbr undo` takes it back.")


def _import_aliases(source: Source, db: Path, columns: dict[str, str], as_json: bool) -> None:
    from cbr.jobs.import_file import import_aliases

    entry, notes = import_aliases(source, db, columns)
    for note in notes:
        show.say(note)
    show.print_json({"entry": entry, "notes": notes}) if as_json else show.line(show.kept_rules(entry))


def _show_changes(changes: "Changes") -> None:
    from cbr.jobs import facts

    counts = ", ".join(f"{count:,} {kind}" for kind, count in changes.counts.items())
    show.line(f"From {show.count(changes.before, 'case')} to {changes.after:,}: {counts}.")
    if examples := [(kind, *case) for kind, own in changes.examples.items() for case in own]:
        show.table(["", "id", "such as"], examples)
    if changes.dropped:
        show.line(f"The new list has no values in these columns, which had some: {', '.join(changes.dropped)}.")
    if kept := [f"{count:,} {kind}" for kind, count in changes.own.items() if count and kind != "listed"]:
        show.line(f"Your own changes to the cases stay: {', '.join(kept)}.")
    if changes.own["listed"]:
        show.line(f"Cases of your own that the list now has: {changes.own['listed']:,}.")
    if stale := facts.stale_decisions(changes.stale):
        show.line("These decisions no longer apply. Their rows are answered afresh, or come up in the review:")
        show.table(
            ["decision", "input", "id", "why"],
            [(d["decision"], d["input"], d["case_id"] or "none", d["why"]) for d in stale],
        )
