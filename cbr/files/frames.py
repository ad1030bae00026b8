"""Data frames in and out: a caller's own columns come back as they were."""

from typing import Any

import polars as pl

from cbr.schema.rows import ROW, Rows, text_frame


def as_table(rows: Rows) -> pl.DataFrame:
    return rows if isinstance(rows, pl.DataFrame) else text_frame(rows)


def beside(rows: Any, results: pl.DataFrame) -> Any:
    """The rows with the results after them, in place of those of an earlier run. A pandas frame stays one."""
    if hasattr(rows, "iloc"):
        own = rows.drop(columns=[name for name in results.columns if name in rows.columns])
        return own.assign(**results.to_dict(as_series=False))
    return as_table(rows).drop(ROW, *results.columns, strict=False).hstack(results)
