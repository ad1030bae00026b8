"""From a query's neighbours to its number: each neighbour's value, adjusted for how it differs from the query."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbr.learning.model import Blend, Rates
from cbr.records.solve import influence, rates
from cbr.retrieval import Found, Index
from cbr.schema import Queries


@dataclass(frozen=True)
class Estimates:
    """A number for each query.

    Attributes:
        values: the numbers.
        weights: each neighbour's share, by query. The shares are not below 0, and sum to 1.
        adjustments: what each field's difference adds to each neighbour, by query, neighbour and field.
        scatter: how far the adjusted neighbours lie from the number, on average.
    """

    values: np.ndarray
    weights: np.ndarray
    adjustments: np.ndarray
    scatter: np.ndarray


def by_rates(index: Index, queries: Queries, found: Found, theirs: np.ndarray, learned: Rates) -> np.ndarray:
    """Return what each field's difference adds to each neighbour's value. A field that a query lacks adds nothing."""
    fields = index.schema.compared
    used, which = np.unique(found.positions.clip(0), return_inverse=True)
    cases = rates.effects(learned, fields, {n: index.series(n).gather(used).to_list() for n in fields}, len(used))
    asked = rates.effects(learned, fields, queries.columns, queries.count)
    for at, name in enumerate(fields):
        asked[[value is None for value in queries.columns.get(name, ())], at] = np.nan
    steps = np.nan_to_num(asked[:, None] - cases[which.reshape(found.positions.shape)])
    if not learned.is_relative:
        return steps
    # Factors multiply, and each field gets its share of their joint effect.
    total = steps.sum(axis=2).clip(-20, 20)
    return steps * (theirs * np.divide(np.expm1(total), total, out=np.ones_like(total), where=total != 0))[..., None]


def estimates(
    index: Index, queries: Queries, found: Found, theirs: np.ndarray, blends: Sequence[Blend], rated: np.ndarray | None
) -> Estimates:
    """Return the mean of the blends' numbers. `theirs` are the neighbours' own, and `rated` comes from `by_rates`."""
    gaps = influence.differences(index, queries, found) if any(blend.stiffness for blend in blends) else None
    values, weights = np.zeros(queries.count), np.zeros(found.positions.shape)
    adjustments = np.zeros((*weights.shape, len(index.schema.compared)))
    for blend in blends:
        share, near = blend.share / sum(own.share for own in blends), influence.closeness(found, blend.sharpness)
        steps = rated if blend.by_rates and rated is not None else np.zeros_like(adjustments)
        if blend.stiffness and gaps is not None:
            steps = steps - gaps * influence.slopes(near, gaps, theirs + steps.sum(axis=2), blend.stiffness)[:, None]
        values += share * (near * (theirs + steps.sum(axis=2))).sum(axis=1)
        weights += share * near
        adjustments += share * steps
    return with_scatter(values, weights, adjustments, theirs)


def with_scatter(values: np.ndarray, weights: np.ndarray, adjustments: np.ndarray, theirs: np.ndarray) -> Estimates:
    """Complete estimates."""
    scatter = (weights * np.abs(theirs + adjustments.sum(axis=2) - values[:, None])).sum(axis=1)
    return Estimates(values, weights, adjustments, scatter)
