"""A similarity is a weighted mean of terms: one measure on one field."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from cbr.errors import InputError, unknown
from cbr.schema import Queries, Schema
from cbr.schema.values import as_text

# Stands for all fields joined into one text. No field can have this name.
JOINED = "cbr_joined"


class Term(NamedTuple):
    """One measure on one field, with its weight and the similarity of a missing value."""

    field: str
    measure: str
    weight: float
    missing: float


def weighted_terms(schema: Schema, own_weights: Mapping[str, float] | None = None) -> list[Term]:
    """Return the terms of a schema, with a query's own weights applied."""
    own = dict(own_weights or {})
    for name, weight in own.items():
        if name not in schema.compared:
            raise InputError(unknown("field", name, schema.compared))
        if not (isinstance(weight, int | float) and 0 <= weight < math.inf):
            raise InputError(f"The weight of {name!r} must be a number from 0 up, not {weight!r}.")
    terms = [
        Term(name, measure, own.get(name, field.weight) * share, field.missing)
        for name, field in schema.compared.items()
        for measure, share in field.shares.items()
    ]
    # The joined text would bring back a field that the query's own weights have muted.
    is_joined = schema.joined and not own and schema.aggregate == "mean"
    return [*terms, Term(JOINED, "trigrams", schema.joined, 0)] if is_joined else terms


def joined_texts(columns: list[list[Any]], count: int) -> list[str | None]:
    """Return each row's values as one text."""
    rows = zip(*columns, strict=True) if columns else [()] * count
    return [" ".join(as_text(value) for value in row if value is not None) or None for row in rows]


def query_values(queries: Queries, field: str) -> list[Any]:
    """Return each query's value for a field."""
    if field == JOINED:
        return joined_texts(list(queries.columns.values()), queries.count)
    return queries.columns.get(field) or [None] * queries.count
