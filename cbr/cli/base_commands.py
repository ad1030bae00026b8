"""`cbr info` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

import cbr
from cbr.cli import options, show

if TYPE_CHECKING:
    from cbr.jobs.facts import BaseInfo, FieldInfo

_FAULTS_SHOWN = 5
# A measure with less of a field's weight than this is not named.
_LEAST_SHARE_SHOWN = 0.005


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
        faults = facts.check(base) if check else []
        if faults:
            raise cbr.StoreError(f"{db} is damaged: {'; '.join(faults[:_FAULTS_SHOWN])}.")
        if toml:
            click.echo(base.schema.to_toml())
            return
        base_info = facts.info(base)
    if as_json:
        show.print_json({**base_info, "check": "ok"} if check else base_info)
        return
    show.line(f"{db}: {_headline(base_info)}")
    show_fields(base_info)
    for name, layer in base_info["areas"].items():
        show.line(f"The layer {name} has {show.count(layer['count'], 'area')}, with: {', '.join(layer['fields'])}")
    if costs:
        show.line()
        show.table(["field", "fault", "cost"], [list(row.values()) for row in base_info["costs"]])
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
        rows_by_file = export_tables(base, folder or output or Path("export"), extension)
    if as_json:
        show.print_json({str(path): rows for path, rows in rows_by_file.items()})
    else:
        show.table(["file", "rows"], rows_by_file.items())


def show_fields(base_info: "BaseInfo") -> None:
    """Print a base's fields with their weights, its target, and the columns that it carries along."""
    fields = base_info["fields"].items()
    if base_info["costs"]:
        show.table(["field", "weight"], [(name, float(field["weight"])) for name, field in fields])
    else:
        rows = [(name, field["type"], float(field["weight"]), _measure_names(field)) for name, field in fields]
        show.table(["field", "type", "weight", "measures"], rows)
    if base_info["target"]:
        show.line(f"Target: {base_info['target']}")
    if base_info["carried"]:
        show.line(f"Carried along: {', '.join(base_info['carried'])}")
    show.line(f"Weights from {base_info['weights_from']}.")


def _headline(base_info: "BaseInfo") -> str:
    """Return a line such as `74 cases, format 3; 2 decisions in force, 1 rule`."""
    contents = [show.count(base_info["cases"], "case")]
    if base_info["streets"]:
        contents.append(show.count(base_info["streets"], "centreline"))
    contents.append(f"format {base_info['format']}")
    learned = [f"{show.count(base_info['decisions'], 'decision')} in force", show.count(base_info["rules"], "rule")]
    if base_info["stale_decisions"]:
        learned.append(f"{base_info['stale_decisions']:,} stale")
    return f"{', '.join(contents)}; {', '.join(learned)}"


def _measure_names(field: "FieldInfo") -> str:
    return ", ".join(measure for measure, share in field["measures"].items() if share >= _LEAST_SHARE_SHOWN)
