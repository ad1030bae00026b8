"""`cbr standardize`."""

from pathlib import Path

import click

from cbr.cli import options, show
from cbr.source import STANDARD_STREAM, Source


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
    file_options = {"--output": output, "--map": columns, "--keep-layout": keep_layout}
    options.require_query_or_file(address, source, "an address", file_options)
    if source is None:
        _standardize_text(" ".join(address), as_json)
    else:
        _standardize_file(source, output or Path(STANDARD_STREAM), columns, keep_layout, as_json)


def _standardize_text(text: str, as_json: bool) -> None:
    from cbr.address import standardizing

    result = standardizing.standardize(text)
    if as_json:
        show.print_json(result)
        return
    show.line(result.address or "", bold=True)
    show.table(["", ""], [(name, value) for name, value in result.fields.items() if value])
    show.line(f"{result.status}: {result.message}")


def _standardize_file(source: Source, output: Path, columns: dict[str, str], keep_layout: bool, as_json: bool) -> None:
    from cbr.address import standardizing
    from cbr.address.domain import Addresses
    from cbr.files.reading import opened

    with opened(source, Addresses.list_reader().hints(None)) as file:
        statuses, used_columns, notes = standardizing.standardize_file(file, output, columns, keep_layout=keep_layout)
    show.mapping(used_columns)
    show.notes(notes)
    by_status = "".join(f", {rows:,} {status}" for status, rows in statuses.most_common())
    show.say(f"Wrote {show.count(statuses.total(), 'row')}{by_status}.")
    show.say("Nothing was verified: that needs `cbr correct` and a list.")
    if as_json and options.is_file(output):
        counts = {"rows": statuses.total(), "statuses": statuses}
        show.print_json(counts | {"columns": used_columns, "output": str(output), "notes": notes})
