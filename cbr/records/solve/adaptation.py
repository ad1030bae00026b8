"""From a query's neighbours to its number: each neighbour's value, adjusted for how it differs from the query."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbr.learning.model import Blend, Rates
from cbr.records.solve import influence, rates
from cbr.retrieval import Found, Index
from cbr.schema import Queries

# Keeps the exponential of a sum of logarithms finite.
_LARGEST_LOG_FACTOR = 20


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


def by_rates(index: Index, queries: Queries, neighbours: Found, solutions: np.ndarray, learned: Rates) -> np.ndarray:
    """Return what each field's difference adds to each neighbour's solution, by query, neighbour and field.

    A field that a query lacks adds nothing.
    """
    fields = index.schema.compared
    positions, places = np.unique(neighbours.positions.clip(0), return_inverse=True)
    case_columns = {name: index.series(name).gather(positions).to_list() for name in fields}
    case_effects = rates.effects(learned, fields, case_columns, len(positions))
    query_effects = rates.effects(learned, fields, queries.columns, queries.count)
    for field_number, name in enumerate(fields):
        lacks_value = [value is None for value in queries.columns.get(name, ())]
        query_effects[lacks_value, field_number] = np.nan
    neighbour_effects = case_effects[places.reshape(neighbours.positions.shape)]
    differences = np.nan_to_num(query_effects[:, None] - neighbour_effects)
    if not learned.is_relative:
        return differences
    # Factors multiply, and each field gets its share of their joint effect.
    log_factor = differences.sum(axis=2).clip(-_LARGEST_LOG_FACTOR, _LARGEST_LOG_FACTOR)
    growth_per_log = np.divide(np.expm1(log_factor), log_factor, out=np.ones_like(log_factor), where=log_factor != 0)
    return differences * (solutions * growth_per_log)[..., None]


def estimates(
    index: Index,
    queries: Queries,
    neighbours: Found,
    solutions: np.ndarray,
    blends: Sequence[Blend],
    rate_adjustments: np.ndarray | None,
) -> Estimates:
    """Return the mean of the blends' numbers. `solutions` are the neighbours', and `by_rates` gives the adjustments."""
    gaps = influence.differences_for(blends, index, queries, neighbours)
    total_share = sum(blend.share for blend in blends)
    values = np.zeros(queries.count)
    weights = np.zeros(neighbours.positions.shape)
    adjustments = np.zeros((*weights.shape, len(index.schema.compared)))
    for blend in blends:
        closeness = influence.closeness(neighbours, blend.sharpness)
        steps = rate_adjustments if blend.by_rates and rate_adjustments is not None else np.zeros_like(adjustments)
        if blend.stiffness and gaps is not None:
            slopes = influence.slopes(closeness, gaps, solutions + steps.sum(axis=2), blend.stiffness)
            steps = steps - gaps * slopes[:, None]
        adjusted = solutions + steps.sum(axis=2)
        share = blend.share / total_share
        values += share * (closeness * adjusted).sum(axis=1)
        weights += share * closeness
        adjustments += share * steps
    return with_scatter(values, weights, adjustments, solutions)


def with_scatter(values: np.ndarray, weights: np.ndarray, adjustments: np.ndarray, solutions: np.ndarray) -> Estimates:
    """Return estimates with the weighted mean distance of the adjusted neighbours from each value."""
    adjusted = solutions + adjustments.sum(axis=2)
    scatter = (weights * np.abs(adjusted - values[:, None])).sum(axis=1)
    return Estimates(values, weights, adjustments, scatter)
