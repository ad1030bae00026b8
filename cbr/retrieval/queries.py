"""Reading queries from a table, checked against the sizes of the cases' numbers."""

from collections.abc import Mapping

from cbr.errors import InputError
from cbr.retrieval.index import Index
from cbr.schema import thousands
from cbr.schema.given_rows import GivenColumn, GivenRows
from cbr.schema.rows import Queries, typed_queries, unsettled_numbers


def queries_among(index: Index, rows: GivenRows) -> Queries:
    """Return the queries in rows whose columns have their fields' names."""
    if not rows.columns:
        raise InputError(f"No column is a field of the cases. The fields are: {', '.join(index.schema.compared)}.")
    require_clear_numbers(index, rows.columns)
    return typed_queries(index.schema, rows)


def require_clear_numbers(index: Index, columns: Mapping[str, GivenColumn]) -> None:
    """Refuse a column of text in which a point could group thousands, such as `1.978` for a year."""
    for column in unsettled_numbers(index.schema, columns):
        thousands.require_clear_queries(column, index.series(column.name))
