"""Comparing a field by the measure that the user has given it, in place of the one for its type."""

import numpy as np
import polars as pl

from cbr.learning.chances import run_starts
from cbr.retrieval import Index, Term
from cbr.schema import Field, Queries
from cbr.schema.fields import BUILT_IN, IDENTIFYING


def has_own_measure(field: Field) -> bool:
    """Say whether a field has a function, a table, a range or a measure that no inferred schema gives it."""
    if field.table or field.range or not BUILT_IN.issuperset(field.measure):
        return True
    if field.type in IDENTIFYING:
        return list(field.shares) != [field.type]
    return field.type == "text" and len(field.measure) == 1


def own_similarities(
    index: Index, name: str, values: pl.Series, value_rows: np.ndarray, case_rows: np.ndarray
) -> np.ndarray:
    """Return for each pair the similarity of one of the `values` to a case."""
    shares = index.schema.fields[name].shares
    terms = [Term(name, measure, share, 0) for measure, share in shares.items()]
    similarities = np.zeros(len(value_rows))
    by_value = np.argsort(value_rows, kind="stable")
    for pairs in np.split(by_value, run_starts(value_rows[by_value]))[1:]:
        query = Queries({name: [values[int(value_rows[pairs[0]])]]}, 1)
        (scores,) = index.term_scores(query, terms, case_rows[pairs][None])
        similarities[pairs] = scores @ list(shares.values())
    return similarities
