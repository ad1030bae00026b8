"""Reading a Parquet file. Its columns keep their types."""

import json
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

import polars as pl

from cbr.files.formats import require_narrow
from cbr.files.table_file import CHUNK_ROWS, TableFile
from cbr.schema import ROW


class ParquetFile(TableFile):
    """A Parquet file."""

    def _frames(self) -> Generator[pl.DataFrame, None, None]:
        table = pl.scan_parquet(self.source.path, glob=False)
        names = table.collect_schema().names()
        require_narrow(len(names))
        index_columns = _range_index(self.source.path, names)

        def rows_from(start: int, count: int) -> pl.DataFrame:
            chunk = table.slice(start, count).collect()
            numbers = pl.int_range(start + 1, start + 1 + chunk.height, eager=True).alias(ROW)
            return chunk.with_columns(numbers).select(*index_columns, pl.all())

        yield rows_from(0, 0)
        row_count = table.select(pl.len()).collect().item()
        for start in range(0, row_count, CHUNK_ROWS):
            yield rows_from(start, CHUNK_ROWS)


def _range_index(path: Path, column_names: list[str]) -> list[pl.Expr]:
    """Return the column of a named pandas index such as 101, 102, 103, which pandas stores only in the metadata."""
    metadata = pl.read_parquet_metadata(path)
    with suppress(json.JSONDecodeError):
        match json.loads(metadata.get("pandas", "null")):
            case {"index_columns": [{"kind": "range", "name": str(name), "start": int(start), "step": int(step)}]}:
                if name not in column_names:
                    position = pl.col(ROW) - 1
                    return [(start + step * position).alias(name)]
    return []
