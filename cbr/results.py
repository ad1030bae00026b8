"""Lists of matches and solutions that can also be frames, and tables in a notebook."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

import polars as pl

from cbr.files.pages import Table, html_table
from cbr.schema import cell_text

T = TypeVar("T")
_SHOWN_ROWS = 30
_SHOWN_DECIMALS = 4


class Results(list[T]):
    """A list of matches, of solutions or of answers, or of such lists with one for each query.

    Attributes:
        notes: for one query of `retrieve_many`, why it has no matches, if a cell of it could not be read.
    """

    notes: tuple[str, ...] = ()

    def to_frame(self) -> pl.DataFrame:
        """Return a Polars frame with a row for each item. In a batch, `cbr_query` numbers the queries from 0."""
        return frame_of(list(_rows(self)))

    def _repr_html_(self) -> str:
        return frame_html(self.to_frame(), "")


def _rows(items: Sequence[Any]) -> Iterator[dict[str, object]]:
    """Yield each item's `as_row()`. An item that is a list holds the results of one query."""
    for position, item in enumerate(items):
        if isinstance(item, list):
            for row in _rows(item):
                yield {"cbr_query": position} | row
        else:
            yield item.as_row()


def frame_of(rows: Sequence[Mapping[str, object]]) -> pl.DataFrame:
    """Return rows as a frame. A column whose values have no one type is text."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = []
    for name in names:
        values = [row.get(name) for row in rows]
        types = {type(value) for value in values if value is not None}
        if len(types) > 1 and types != {int, float}:
            values = [cell_text(value) for value in values]
        columns.append(pl.Series(name, values, strict=False))
    return pl.DataFrame(columns)


def frame_html(frame: pl.DataFrame, title: str) -> str:
    """Return a frame's first rows as HTML."""
    rows = [list(map(_rounded, row)) for row in frame.head(_SHOWN_ROWS).iter_rows()]
    html = html_table(Table(title, frame.columns, rows))
    if frame.height > _SHOWN_ROWS:
        html += f"<p>and {frame.height - _SHOWN_ROWS:,} more</p>"
    return html


def _rounded(value: object) -> object:
    return round(value, _SHOWN_DECIMALS) if isinstance(value, float) else value
