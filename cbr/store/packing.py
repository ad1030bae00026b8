"""Tables as the bytes of one SQLite value."""

import io

import polars as pl


def packed(table: pl.DataFrame) -> bytes:
    """Return a table as Parquet, which `pl.read_parquet` reads back."""
    buffer = io.BytesIO()
    table.write_parquet(buffer)
    return buffer.getvalue()
