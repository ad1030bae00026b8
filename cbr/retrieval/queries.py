"""Reading queries from a table, checked against the sizes of the cases' numbers."""

from collections.abc import Mapping
from dataclasses import replace

from cbr.errors import InputError
from cbr.retrieval.index import Index
from cbr.schema import Rows, Schema, thousands
from cbr.schema.given_rows import GivenColumn, GivenRows
from cbr.schema.rows import Queries, typed_queries, unsettled_numbers
from cbr.schema.values import is_blank


def queries_among(index: Index, rows: GivenRows, *, is_batch: bool) -> Queries:
    """Return the queries in rows whose columns have their fields' names."""
    if not rows.columns:
        raise InputError(f"No column is a field of the cases. The fields are: {', '.join(index.schema.compared)}.")
    require_clear_numbers(index, rows.columns)
    return typed_queries(index.schema, rows, is_batch=is_batch)


def require_clear_numbers(index: Index, columns: Mapping[str, GivenColumn]) -> None:
    """Refuse a column of text in which a point could group thousands, such as `1.978` for a year."""
    for column in unsettled_numbers(index.schema, columns):
        thousands.require_clear_queries(column, index.series(column.name))


def noting_targets(schema: Schema, rows: Rows, queries: Queries) -> Queries:
    """Return the queries that were read from some rows, with a note on each that names a target."""
    columns = GivenRows(rows).columns
    notes = {}
    for target in schema.targets:
        for position, value in enumerate(columns.get(target, ())):
            if not is_blank(value):
                notes[position] = note_on_target(target)
    return replace(queries, notes=notes | dict(queries.notes))


def note_on_target(target: str) -> str:
    """Return what a user is told whose query names a target."""
    return f"The target {target!r} does not count in the similarity. A filter can require it."
