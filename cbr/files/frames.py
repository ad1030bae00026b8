"""Data frames in and out: a caller's own columns come back as they were."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import polars as pl

from cbr.errors import InputError, unknown
from cbr.schema import ROW, Rows, text_frame
from cbr.schema.headers import DECISION


def as_table(rows: Rows) -> pl.DataFrame:
    """Return any rows as a Polars frame."""
    return rows if isinstance(rows, pl.DataFrame) else text_frame(rows)


def renamed(table: pl.DataFrame, columns: Mapping[str, str] | None) -> pl.DataFrame:
    """Return the table with each mapped column under its field's name too."""
    for name in (columns or {}).values():
        if name not in table.columns:
            raise InputError(unknown("column", name, table.drop(ROW, strict=False).columns))
    return table.with_columns(table[name].alias(field) for field, name in (columns or {}).items())


def with_results(rows: Any, results: pl.DataFrame) -> Any:
    """The rows with the results after them, in place of those of an earlier run. A pandas frame stays one."""
    if hasattr(rows, "iloc"):
        own = rows.drop(columns=list(filter(_is_result, rows.columns)))
        return own.assign(**results.to_dict(as_series=False))
    return (table := as_table(rows)).drop(filter(_is_result, table.columns)).hstack(results)


def duration_text(column: pl.Series) -> pl.Series:
    """Return durations as a spreadsheet shows them, such as `36:30:00`."""

    def text(span: timedelta) -> str:
        hours, rest = divmod(abs(span), timedelta(hours=1))
        return f"{'-' * (span.days < 0)}{hours}:{str(rest).partition(':')[2]}"

    return pl.Series(column.name, [span if span is None else text(span) for span in column], pl.String)


def _is_result(name: object) -> bool:
    return str(name).startswith("cbr_") and name != DECISION
