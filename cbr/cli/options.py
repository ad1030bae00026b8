"""The options that several commands share, and the reading of `NAME=VALUE` arguments."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path

import click

from cbr.source import STANDARD_STREAM, Source

# Imports and batches make millions of objects and few cycles; collecting as often as usual doubles the time.
OBJECTS_PER_COLLECTION = 2_000_000
Command = Callable[..., None]
FILE = click.Path(path_type=Path, readable=False, allow_dash=True)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

db = click.option(
    "--db",
    type=FILE,
    envvar="CBR_DB",
    default="cases.db",
    metavar="FILE",
    help="The case base.  [default: $CBR_DB, then cases.db]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
output = click.option(
    "--output",
    "-o",
    type=FILE,
    metavar="FILE",
    help="The results file; its extension gives the format.  [default: standard output]",
)
keep = click.option(
    "--keep",
    multiple=True,
    metavar="COLUMN|all",
    help="Add this column of the matched case, or this field of the row's area, to the results.",
)
keep_layout = click.option(
    "--keep-layout", is_flag=True, help="Write the same workbook or CSV file, with the result columns added."
)
accept = click.option(
    "--accept", type=click.FloatRange(0.5, 1), metavar="P", help="The least confidence at which an answer is accepted."
)
level = click.option(
    "--level",
    type=click.Choice(["unit", "building"]),
    help="With building, accept the building when only the unit is in doubt.  [default: unit]",
)
agree = click.option("--agree", multiple=True, metavar="COLUMN", help="A column in which duplicates must agree.")
entity_level = click.option(
    "--level",
    type=click.Choice(["person", "household"]),
    help="With household, join the people of one family name at one address.  [default: person]",
)
learn = click.option(
    "--no-learn",
    "learn",
    flag_value=False,
    default=True,
    help="Do not let the file show what its places stand for, or how complete the list is.",
)
columns = click.option(
    "--map",
    "columns",
    multiple=True,
    metavar="FIELD=COLUMN",
    callback=lambda _context, _option, texts: pairs(texts, "FIELD=COLUMN"),
    help="Name the column that holds a field.",
)


def pairs(texts: Sequence[str], form: str) -> dict[str, str]:
    """Read `NAME=VALUE` arguments. `form` shows the user what is expected."""
    values: dict[str, str] = {}
    for text in texts:
        name, sign, value = text.partition("=")
        name = name.strip()
        if not sign or not name:
            raise click.UsageError(f"Expected {form}, not {text!r}.")
        if name in values:
            raise click.UsageError(f"{name!r} is given twice.")
        values[name] = value
    return values


def reads_file(command: Command) -> Command:
    """Add the options for reading a file, and hand the command's `source` over as a `Source`."""

    @click.option("--encoding", metavar="NAME", help="The file's encoding, if not UTF-8, UTF-16 or Windows-1252.")
    @click.option(
        "--sheet", "--layer", "sheet", metavar="NAME", help="The sheet of a workbook, or the layer of a GIS file."
    )
    @click.option("--all-sheets", is_flag=True, help="Read every visible sheet that has the same columns.")
    @click.option("--header-row", type=click.IntRange(0), metavar="N", help="The header's row, or 0 if there is none.")
    @click.option("--crs", metavar="CODE", help="The coordinate system, such as EPSG:2249, if the file names none.")
    @wraps(command)
    def with_source(
        source: Path | None,
        encoding: str | None,
        sheet: str | None,
        all_sheets: bool,
        header_row: int | None,
        crs: str | None,
        **other_options: object,
    ) -> None:
        if sheet and all_sheets:
            raise click.UsageError("--sheet and --all-sheets exclude each other.")
        if source is None:
            command(source=None, **other_options)
            return
        file = Source(source, encoding=encoding, sheet=sheet, header_row=header_row, all_sheets=all_sheets, crs=crs)
        command(source=file, **other_options)

    return with_source


def input_file(help_text: str, *, required: bool = False) -> Callable[[Command], Command]:
    """Add `--input`, and the options for reading it."""
    option = click.option("--input", "-i", "source", type=FILE, required=required, metavar="FILE", help=help_text)
    return lambda command: option(reads_file(command))


def require_query_or_file(
    query: Sequence[str], source: Source | None, query_form: str, file_options: Mapping[str, object]
) -> None:
    """Require either a single query or a file, and refuse the `file_options` that are set with no file."""
    if bool(query) == (source is not None):
        raise click.UsageError(f"Give either {query_form} or --input FILE.")
    for option, value in file_options.items():
        if value and source is None:
            raise click.UsageError(f"{option} goes with --input FILE.")


def is_file(path: Path | None) -> bool:
    """Say whether an option names a file, and not the standard stream."""
    return path is not None and str(path) != STANDARD_STREAM


def printable(text: object) -> str:
    """Spell out control characters, so that no value can steer the terminal."""
    return _CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], str(text))
