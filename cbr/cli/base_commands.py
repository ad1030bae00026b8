"""`cbr info` and `export`."""

from pathlib import Path
from typing import Any

import click

import cbr
from cbr.cli import options, show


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
    streets = f", {show.count(about['streets'], 'centreline')}" if about["streets"] else ""
    stale = f", {about['stale_decisions']:,} stale" if about["stale_decisions"] else ""
    show.line(f"{db}: {show.count(about['cases'], 'case')}{streets}, format {about['format']}; {learned}{stale}")
    show_fields(about)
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

    `cbr import FOLDER/cases.csv` and `cbr retain --input FOLDER/decisions.csv` make an equal base of them.
    A plain table also needs --schema FOLDER/schema.toml.
    """
    from cbr.jobs.export import export as export_tables

    with cbr.CaseBase.open(db) as base:
        written = export_tables(base, folder or output or Path("export"), extension)
    if as_json:
        show.print_json({str(path): rows for path, rows in written.items()})
    else:
        show.table(["file", "rows"], written.items())


def show_fields(about: dict[str, Any]) -> None:
    """Print the fields of `facts.info`."""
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
