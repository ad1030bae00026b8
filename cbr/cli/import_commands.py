"""`cbr import` and `schema`."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

import cbr
from cbr.cli import options, show
from cbr.cli.base_commands import show_fields
from cbr.source import Source, files_of

if TYPE_CHECKING:
    from cbr.editions.merge import Changes
    from cbr.editions.table_import import Imported
    from cbr.schema import ImportOptions


@click.command("import")
@click.argument("source", metavar="FILE", type=options.FILE)
@options.db
@click.option(
    "--schema",
    "schema_name",
    metavar="DOMAIN|auto|FILE.toml",
    help="What the cases are.  [default: address for an address list, else auto]",
)
@click.option(
    "--target", "targets", multiple=True, metavar="COLUMN", help="The column to predict. Give it again for more."
)
@click.option("--embed", multiple=True, metavar="FIELD", help="Also compare this text by its meaning.")
@click.option("--model", metavar="NAME|FOLDER", help="The sentence model for --embed.  [default: all-MiniLM-L6-v2]")
@options.columns
@click.option("--city", metavar="NAME", help="The town of the list's rows that name none.")
@click.option("--state", metavar="XX", help="The state of the list's rows that name none.")
@click.option("--replace", is_flag=True, help="Make this the base's new edition, and keep your work.")
@click.option("--dry-run", is_flag=True, help="With --replace, show what would change, and store nothing.")
@click.option("--fresh", is_flag=True, help="With --replace, drop the cases that you added or edited.")
@click.option(
    "--streets", is_flag=True, help="The file holds street centrelines, to keep beside a list or in its place."
)
@click.option("--areas", is_flag=True, help="The file holds areas, such as wards, whose fields --keep can then name.")
@click.option("--aliases", is_flag=True, help="The file holds other names of the base's streets. Keep them as rules.")
@click.option("--write-schema", type=options.FILE, metavar="FILE.toml", help="Also write the schema, to edit.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where the file leaves it open.")
@click.option("--date-format", metavar="FORMAT", help="Such as %d/%m/%Y, where the file leaves it open.")
@options.reads_file
@options.as_json
def import_(
    source: Source,
    db: Path,
    schema_name: str | None,
    targets: tuple[str, ...],
    embed: tuple[str, ...],
    model: str | None,
    columns: dict[str, str],
    city: str | None,
    state: str | None,
    replace: bool,
    dry_run: bool,
    fresh: bool,
    streets: bool,
    areas: bool,
    aliases: bool,
    write_schema: Path | None,
    decimal: str | None,
    date_format: str | None,
    as_json: bool,
) -> None:
    """Make a case base from an address list or any table."""
    from cbr.schema.listing import ImportOptions, place_of

    if model and not embed:
        raise click.UsageError("--model goes with --embed FIELD.")
    if model and Path(model).is_dir():
        model = str(Path(model).resolve())
    has_list_options = any((schema_name, targets, write_schema, dry_run, city, state))
    if areas:
        if has_list_options or streets or aliases or fresh or columns:
            raise click.UsageError("--areas goes with --replace, --layer and --crs, and with no option for a list.")
        _import_areas(source, db, replace=replace, as_json=as_json)
        return
    if streets:
        if has_list_options or aliases or fresh:
            raise click.UsageError(
                "--streets goes with --map and --replace, but not with --dry-run or a schema's options."
            )
        _import_streets(source, db, ImportOptions(columns=columns, replace=replace), as_json)
        return
    if aliases:
        if has_list_options or replace:
            raise click.UsageError("--aliases adds rules to a base, and goes with no option for its cases or schema.")
        _import_aliases(source, db, columns, as_json)
        return
    if (dry_run or fresh) and not (replace and db.exists()):
        raise click.UsageError("--dry-run and --fresh go with --replace, on a case base that exists.")
    spelling = {"decimal": decimal, "date_format": date_format}
    import_options = ImportOptions(
        schema=schema_name,
        target=targets[0] if targets else None,
        other_targets=targets[1:],
        columns=columns,
        spelling={name: value for name, value in spelling.items() if value},
        replace=replace,
        fresh=fresh,
        embed=embed,
        model=model,
        place=place_of(city, state),
    )
    _import_list(source, db, import_options, write_schema, dry_run=dry_run, as_json=as_json)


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


def _import_list(
    source: Source,
    db: Path,
    import_options: "ImportOptions",
    write_schema: Path | None,
    *,
    dry_run: bool,
    as_json: bool,
) -> None:
    from cbr.files.guard import OutputGuard
    from cbr.files.outputs import replacing

    inputs = [*files_of(source), *files_of(import_options.schema)]
    with OutputGuard(inputs, db).writing(write_schema):
        imported = _import_with_progress(source, db, import_options, dry_run=dry_run, as_json=as_json)
        show.mapping(imported.listing.columns)
        show.notes(imported.listing.notes)
        if write_schema and not dry_run:
            with replacing(write_schema) as file:
                file.write(imported.listing.schema.to_toml().encode())
    if as_json:
        show.print_json(_plain_summary(imported))
    elif dry_run:
        show.line("Nothing was changed. Leave out --dry-run to store this edition.")
    else:
        _show_imported(imported, db)


def _import_with_progress(
    source: Source, db: Path, import_options: "ImportOptions", *, dry_run: bool, as_json: bool
) -> "Imported":
    """Import a list. A new edition's changes are shown first, and a terminal asks before suspicious ones."""
    from cbr.editions.table_import import Watcher
    from cbr.jobs.import_file import import_file

    with ExitStack() as progress_display:
        step = progress_display.enter_context(show.progress())

        def approve(changes: "Changes") -> bool:
            progress_display.close()
            if not as_json:
                _show_changes(changes)
            if changes.warning:
                show.say(changes.warning)
                if sys.stdin.isatty() and not dry_run:
                    click.confirm("Replace the cases all the same?", abort=True, err=True)
            return not dry_run

        return import_file(source, db, import_options, Watcher(step, approve))


def _plain_summary(imported: "Imported") -> dict[str, object]:
    from cbr.jobs import facts

    listing = imported.listing
    changes = imported.changes
    summary: dict[str, object] = {
        "cases": listing.case_count,
        "columns": listing.columns,
        "notes": listing.notes,
        "stale": facts.stale_decisions(changes.stale) if changes else [],
    }
    if changes:
        summary["changes"] = changes.counts
        summary["own"] = changes.own
        summary["warning"] = changes.warning
        summary["action"] = imported.entry.id if imported.entry else None
    summary["schema"] = listing.schema.model_dump(mode="json", exclude_defaults=True)
    return summary


def _show_imported(imported: "Imported", db: Path) -> None:
    from cbr.jobs import facts

    with cbr.CaseBase.open(db) as base:
        if not base.domain.schema:
            show_fields(facts.info(base))
    undo_hint = f" This is action {imported.entry.id}. `cbr undo` takes it back." if imported.entry else ""
    show.line(f"Imported {show.count(imported.listing.case_count, 'case')} into {db}.{undo_hint}")


def _import_streets(source: Source, db: Path, import_options: "ImportOptions", as_json: bool) -> None:
    from cbr.jobs.import_layers import import_streets

    streets, entry = import_streets(source, db, import_options)
    show.mapping(streets.columns)
    show.notes(streets.notes)
    if as_json:
        show.print_json(
            {"streets": streets.lines, "columns": streets.columns, "notes": streets.notes, "action": entry.id}
        )
    else:
        lines = show.count(streets.lines, "centreline")
        show.line(f"Imported {lines} into {db} as action {entry.id}. `cbr undo` takes it back.")


def _import_areas(source: Source, db: Path, *, replace: bool, as_json: bool) -> None:
    from cbr.jobs.import_layers import import_areas

    layer, notes, entry = import_areas(source, db, replace=replace)
    show.notes(notes)
    area_count = layer.table.height
    if as_json:
        summary = {"areas": area_count, "layer": layer.name, "fields": layer.fields}
        show.print_json(summary | {"notes": notes, "action": entry.id})
        return
    show.line(f"Imported {show.count(area_count, 'area')} into {db} as the layer {layer.name}, in action {entry.id}.")
    show.line(f"`cbr correct --keep FIELD` adds any of their fields: {', '.join(layer.fields)}")


def _import_aliases(source: Source, db: Path, columns: dict[str, str], as_json: bool) -> None:
    from cbr.jobs.import_file import import_aliases

    entry, notes = import_aliases(source, db, columns)
    show.notes(notes)
    if as_json:
        show.print_json({"entry": entry, "notes": notes})
    else:
        show.line(show.kept_rules(entry))


def _show_changes(changes: "Changes") -> None:
    counts = ", ".join(f"{count:,} {kind}" for kind, count in changes.counts.items())
    show.line(f"From {show.count(changes.before, 'case')} to {changes.after:,}: {counts}.")
    examples = [(kind, *case) for kind, cases in changes.examples.items() for case in cases]
    if examples:
        show.table(["", "id", "such as"], examples)
    if changes.dropped:
        show.line(f"The new list has no values in these columns, which had some: {', '.join(changes.dropped)}.")
    kept_changes = [f"{count:,} {kind}" for kind, count in changes.own.items() if count and kind != "listed"]
    if kept_changes:
        show.line(f"Your own changes to the cases stay: {', '.join(kept_changes)}.")
    if changes.own["listed"]:
        show.line(f"Cases of your own that the list now has: {changes.own['listed']:,}.")
    if changes.stale:
        _show_stale_decisions(changes)


def _show_stale_decisions(changes: "Changes") -> None:
    from cbr.jobs import facts

    rows = [
        (stale["decision"], stale["input"], stale["case_id"] or "none", stale["why"])
        for stale in facts.stale_decisions(changes.stale)
    ]
    show.line("These decisions no longer apply. Their rows are answered afresh, or come up in the review:")
    show.table(["decision", "input", "id", "why"], rows)
