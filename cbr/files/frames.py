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
    """Return the table with each mapped column under its field's name too. `columns` maps fields to columns."""
    copies = []
    for field, name in (columns or {}).items():
        if name not in table.columns:
            raise InputError(unknown("column", name, table.drop(ROW, strict=False).columns))
        copies.append(table[name].alias(field))
    return table.with_columns(copies)


def with_results(rows: Any, results: pl.DataFrame) -> Any:
    """Return the rows with the results after them, in place of those of an earlier run. A pandas frame stays one."""
    is_pandas = hasattr(rows, "iloc")
    if is_pandas:
        without_results = rows.drop(columns=list(filter(_is_result, rows.columns)))
        return without_results.assign(**results.to_dict(as_series=False))
    table = as_table(rows)
    return table.drop(filter(_is_result, table.columns)).hstack(results)


def duration_text(column: pl.Series) -> pl.Series:
    """Return durations as a spreadsheet shows them, such as `36:30:00`."""
    texts = [None if duration is None else _as_hours(duration) for duration in column]
    return pl.Series(column.name, texts, pl.String)


def _as_hours(duration: timedelta) -> str:
    sign = "-" if duration < timedelta(0) else ""
    hours, rest = divmod(abs(duration), timedelta(hours=1))
    minutes_and_seconds = str(rest).partition(":")[2]
    return f"{sign}{hours}:{minutes_and_seconds}"


def _is_result(name: object) -> bool:
    """Say whether a run wrote this column. A reviewer's decisions are hers, and stay."""
    return str(name).startswith("cbr_") and name != DECISION
