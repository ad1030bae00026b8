"""Reading queries from a table, in the light of the cases."""

from collections.abc import Mapping

import polars as pl

from cbr.errors import InputError
from cbr.retrieval.index import Index
from cbr.schema import thousands
from cbr.schema.given_rows import GivenColumn, GivenRows
from cbr.schema.rows import Queries, typed_queries


def queries_among(index: Index, given: GivenRows) -> Queries:
    """Return the queries in rows whose columns have their fields' names."""
    if not given.columns:
        raise InputError(f"No column is a field of the cases. The fields are: {', '.join(index.schema.compared)}.")
    require_clear_numbers(index, given.columns)
    return typed_queries(index.schema, given)


def require_clear_numbers(index: Index, columns: Mapping[str, GivenColumn]) -> None:
    """Refuse a column of text in which a point could group thousands."""
    for name, column in columns.items():
        field = index.schema.fields[name]
        if field.type == "number" and not field.decimal and isinstance(column, pl.Series) and column.dtype == pl.String:
            thousands.require_clear_queries(column, index.series(name))
