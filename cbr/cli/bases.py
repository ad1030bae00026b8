"""`cbr import`, `info` and `export`."""

from pathlib import Path
from typing import Any

import click

import cbr
from cbr.cli import options, show
from cbr.source import Source


@click.command("import")
@click.argument("source", metavar="FILE", type=options.FILE)
@options.db
@click.option(
    "--schema", metavar="DOMAIN|auto|FILE.toml", help="What the cases are.  [default: address; with --target, auto]"
)
@click.option("--target", metavar="COLUMN", help="The column to predict.")
@options.columns
@click.option("--replace", is_flag=True, help="Swap the cases of an existing base, and keep its decisions.")
@click.option("--aliases", is_flag=True, help="The file holds other names of the base's streets. Keep them as rules.")
@click.option("--write-schema", type=options.FILE, metavar="FILE.toml", help="Also write the schema, to edit.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where the file leaves it open.")
@click.option("--date-format", metavar="FORMAT", help="Such as %d/%m/%Y, where the file leaves it open.")
@options.reads_file
@options.as_json
def import_(
    source: Source,
    db: Path,
    write_schema: Path | None,
    decimal: str | None,
    date_format: str | None,
    aliases: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Make a case base from an address list or any table."""
    from cbr.files import replacing, require_distinct
    from cbr.jobs import facts
    from cbr.jobs.importing import import_aliases, import_file
    from cbr.schema import ImportOptions

    if aliases:
        if given["replace"] or given["schema"] or given["target"] or write_schema:
            raise click.UsageError("--aliases adds rules to a base, and goes with no option for its cases or schema.")
        entry, notes = import_aliases(source, db, given["columns"])
        for note in notes:
            show.say(note)
        show.print_json({"entry": entry, "notes": notes}) if as_json else show.line(show.kept_rules(entry))
        return
    if write_schema:
        require_distinct(write_schema, source.path, db)
    spelling = {name: value for name, value in (("decimal", decimal), ("date_format", date_format)) if value}
    with show.progress() as step:
        imported = import_file(source, db, ImportOptions(spelling=spelling, **given), step)
    show.mapping(imported.columns)
    for note in imported.notes:
        show.say(note)
    if write_schema:
        with replacing(write_schema) as file:
            file.write(imported.schema.to_toml().encode())
    with cbr.CaseBase.open(db) as base:
        stale, count = facts.stale_decisions(base), imported.cases.height
        fields = None if base.domain.schema else facts.info(base)
    if as_json:
        about = {"cases": count, "columns": imported.columns, "notes": imported.notes, "stale": stale}
        show.print_json(about | {"schema": imported.schema.model_dump(mode="json", exclude_defaults=True)})
        return
    if fields:
        _show_fields(fields)
    if stale:
        show.line("These decisions no longer apply:")
        show.table(
            ["decision", "input", "id", "why"],
            [(d["decision"], d["input"], d["case_id"], d["why"]) for d in stale],
        )
    show.line(f"Imported {show.count(count, 'case')} into {db}.")


@click.command()
@options.db
@click.option("--check", is_flag=True, help="Verify the file.")
@click.option("--costs", is_flag=True, help="List the cost of each kind of evidence.")
@click.option("--toml", is_flag=True, help="Print only the schema, with the learned weights.")
@options.as_json
def info(db: Path, check: bool, costs: bool, toml: bool, as_json: bool) -> None:
    """Show what a case base holds, and its learned weights."""
    from cbr.jobs import facts

    with cbr.CaseBase.open(db) as base:
        if check and (faults := facts.check(base)):
            raise cbr.StoreError(f"{db} is damaged: {'; '.join(faults[:5])}.")
        if toml:
            click.echo(base.schema.to_toml())
            return
        about = facts.info(base)
    if as_json:
        show.print_json(about | ({"check": "ok"} if check else {}))
        return
    learned = f"{show.count(about['decisions'], 'decision')} in force, {show.count(about['rules'], 'rule')}"
    stale = f", {about['stale_decisions']:,} stale" if about["stale_decisions"] else ""
    show.line(f"{db}: {show.count(about['cases'], 'case')}, format {about['format']}; {learned}{stale}")
    _show_fields(about)
    if costs:
        show.line()
        show.table(["field", "fault", "cost"], [row.values() for row in about["costs"]])
    if check:
        show.line("The check found no fault.")


@click.command()
@click.argument("folder", required=False, type=options.FILE)
@options.db
@click.option("--output", "-o", type=options.FILE, metavar="FOLDER", help="The same as FOLDER.  [default: export]")
@click.option(
    "--format",
    "extension",
    type=click.Choice(["csv", "tsv", "xlsx", "parquet", "jsonl"]),
    default="csv",
    show_default=True,
    help="The format of the tables.",
)
@options.as_json
def export(folder: Path | None, db: Path, output: Path | None, extension: str, as_json: bool) -> None:
    """Write the cases, decisions and rules as three tables.

    Another base can take the decisions with `cbr retain --input FOLDER/decisions.csv`.
    """
    from cbr.jobs import facts

    with cbr.CaseBase.open(db) as base:
        written = facts.export(base, folder or output or Path("export"), extension)
    if as_json:
        show.print_json({str(path): rows for path, rows in written.items()})
    else:
        show.table(["file", "rows"], written.items())


def _show_fields(about: dict[str, Any]) -> None:
    if about["costs"]:
        show.table(["field", "weight"], [(name, float(field["weight"])) for name, field in about["fields"].items()])
    else:
        rows = [
            (
                name,
                field["type"],
                float(field["weight"]),
                ", ".join(m for m, share in field["measures"].items() if share >= 0.005),
            )
            for name, field in about["fields"].items()
        ]
        show.table(["field", "type", "weight", "measures"], rows)
    if about["target"]:
        show.line(f"Target: {about['target']}")
    if about["carried"]:
        show.line(f"Carried along: {', '.join(about['carried'])}")
    show.line(f"Weights from {about['weights_from']}.")
