"""Results on standard output; progress and messages on standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from cbr import interrupts
from cbr.advice import count
from cbr.answers_json import json_text
from cbr.cli.options import printable

if TYPE_CHECKING:
    import polars as pl

    from cbr.files.header import Hints
    from cbr.source import Source
    from cbr.store.history import Entry

# Output that goes to a file or a pipe is not folded.
_PIPE_WIDTH = 400


def line(text: object = "", *, bold: bool = False, dim: bool = False, colour: str | None = None) -> None:
    """Print a line of a result."""
    # Click would write a code that switches a style off for False, and none for None.
    click.secho(printable(text), bold=bold or None, dim=dim or None, fg=colour)


def say(text: object = "") -> None:
    """Print a message on standard error."""
    click.echo(printable(text), err=True)


def notes(messages: Iterable[str]) -> None:
    """Print each message on standard error."""
    for message in messages:
        say(message)


def read(source: "Source", hints: "Hints | None" = None) -> "pl.DataFrame":
    """Read a user's table, and say how it was read."""
    from cbr.files.reading import NO_HINTS, opened

    with opened(source, hints or NO_HINTS) as file:
        table = file.table()
    notes(file.notes)
    return table


def print_json(value: object) -> None:
    """Print a result as JSON."""
    click.echo(json_text(value, indent=2))


def kept_rules(entry: "Entry | None") -> str:
    """Say which action has stored rules, if one has."""
    if entry is None:
        return "There is no new rule to keep."
    return f"Kept {count(entry.rules, 'rule')} as action {entry.id}. `cbr undo` takes it back."


def table(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    err: bool = False,
    numbers: tuple[type, ...] = (int, float),
) -> None:
    """Print a table. Columns that hold `numbers` are set flush right."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    body = [list(row) for row in rows]
    grid = Table(box=None, pad_edge=False, show_header=any(header))
    for position, name in enumerate(header):
        has_numbers = any(_is_number(row[position], numbers) for row in body)
        grid.add_column(Text(printable(name)), justify="right" if has_numbers else "left", overflow="fold")
    for row in body:
        cells = [printable(_cell_text(value)) for value in row]
        grid.add_row(*map(Text, cells))
    stream = sys.stderr if err else sys.stdout
    console = Console(stderr=err, width=None if stream.isatty() else _PIPE_WIDTH)
    with console.capture() as captured:
        console.print(grid)
    lines = [text.rstrip() for text in captured.get().splitlines()]
    click.echo("\n".join(lines), err=err)


def mapping(columns: Mapping[str, str]) -> None:
    """Say which column was used for each field."""
    if columns:
        names = [field if field == column else f"{field}={column}" for field, column in columns.items()]
        say(f"Columns: {', '.join(names)}")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yield a function that shows a step: on one moving line in a terminal, and on a line each in a log."""
    with _step_display() as show_step:

        def step(text: str) -> None:
            interrupts.raise_if_stopped()
            show_step(text)

        yield step


@contextmanager
def _step_display() -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield lambda step: say(f"{step}...")
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Starting") as status:
        yield lambda step: status.update(Text(printable(step)))


def _is_number(value: object, number_types: tuple[type, ...]) -> bool:
    return isinstance(value, number_types) and not isinstance(value, bool)


def _cell_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:,.2f}"
    if isinstance(value, list | tuple):
        return ";".join(map(str, value))
    return f"{value:,}" if type(value) is int else str(value)
