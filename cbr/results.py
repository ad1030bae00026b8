"""Lists of matches and solutions that can also be frames, and tables in a notebook."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import polars as pl

from cbr.files.pages import Table, html_table
from cbr.schema import cell_text

T = TypeVar("T")
_SHOWN_ROWS = 30


class Results(list[T]):
    """A list of matches, of solutions or of answers, or of such lists with one for each query."""

    def to_frame(self) -> pl.DataFrame:
        """Return a Polars frame with a row for each item. In a batch, `cbr_query` numbers the queries from 0."""
        return frame_of(list(_rows(self)))

    def _repr_html_(self) -> str:
        return frame_html(self.to_frame(), "")


def _rows(items: Sequence[Any]) -> Iterator[dict[str, Any]]:
    for at, item in enumerate(items):
        yield from ({"cbr_query": at} | row for row in _rows(item)) if isinstance(item, list) else [item.as_row()]


def frame_of(rows: list[dict[str, Any]]) -> pl.DataFrame:
    """Return rows as a frame. A column whose values have no one type is text."""
    columns = []
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name) for row in rows]
        if len(kinds := set(map(type, values)) - {type(None)}) > 1 and kinds != {int, float}:
            values = list(map(cell_text, values))
        columns.append(pl.Series(name, values, strict=False))
    return pl.DataFrame(columns)


def frame_html(frame: pl.DataFrame, title: str) -> str:
    """Return a frame's first rows as HTML."""
    rows = [
        [round(own, 4) if isinstance(own, float) else own for own in row] for row in frame.head(_SHOWN_ROWS).iter_rows()
    ]
    more = f"<p>and {frame.height - _SHOWN_ROWS:,} more</p>" * (frame.height > _SHOWN_ROWS)
    return html_table(Table(title, frame.columns, rows)) + more
