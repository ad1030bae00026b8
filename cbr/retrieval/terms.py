"""A similarity is a weighted mean of terms: one measure on one field."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cbr.errors import InputError, unknown
from cbr.schema import Queries, Schema
from cbr.schema.values import Stored, as_text

# Stands for all fields joined into one text. No field can have this name.
JOINED = "cbr_joined"


class Term(NamedTuple):
    """One measure on one field, with its weight and the similarity of a missing value."""

    field: str
    measure: str
    weight: float
    missing: float


# Each term with one query's value for its field.
QueryTerms = Sequence[tuple[Term, Stored]]
# Each term with the values of a block of queries, all of which name its field.
BlockTerms = Sequence[tuple[Term, list[Stored]]]


def weighted_terms(schema: Schema, query_weights: Mapping[str, float] | None = None) -> list[Term]:
    """Return the terms of a schema. `query_weights` replace the weights of the fields that they name."""
    overrides = dict(query_weights or {})
    for name, weight in overrides.items():
        if name not in schema.compared:
            raise InputError(unknown("field", name, schema.compared))
        if not (isinstance(weight, int | float) and 0 <= weight < math.inf):
            raise InputError(f"The weight of {name!r} must be a number from 0 up, not {weight!r}.")
    terms = []
    for name, field in schema.compared.items():
        weight = overrides.get(name, field.weight)
        terms += [Term(name, measure, weight * share, field.missing) for measure, share in field.shares.items()]
    # The joined text would bring back a field that the query's own weights have muted.
    if schema.joined and not overrides and schema.aggregate == "mean":
        measures = ("trigrams", "stems") if schema.has_text_target else ("trigrams",)
        terms += [Term(JOINED, measure, schema.joined / len(measures), 0) for measure in measures]
    return terms


def joined_texts(columns: list[list[Stored]], count: int) -> list[Stored]:
    """Return the values of each of `count` rows as one text, or None for a row with no values."""
    if not columns:
        return [None] * count
    return [_joined_text(row) for row in zip(*columns, strict=True)]


def _joined_text(row: Sequence[Stored]) -> str | None:
    return " ".join(as_text(value) for value in row if value is not None) or None


def query_values(queries: Queries, field: str) -> list[Stored]:
    """Return each query's value for a field."""
    if field == JOINED:
        return joined_texts(list(queries.columns.values()), queries.count)
    return queries.columns.get(field) or [None] * queries.count
