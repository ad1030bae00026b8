"""From a query's neighbours to its number: each neighbour's value, adjusted for how it differs from the query."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbr.learning.model import Blend, Rates
from cbr.records.solve import influence, rates
from cbr.records.solve.solved_cases import solved_cases
from cbr.retrieval import Found, Index
from cbr.schema import Queries

# A solution shows this many cases, unless the caller says.
SHOWN_CASES = 5
# Shares are rounded to this many digits before they are ranked, so that a tie does not go by rounding errors.
TIE_DIGITS = 12
# Keeps the exponential of a sum of logarithms finite.
_LARGEST_LOG_FACTOR = 20


@dataclass(frozen=True)
class Estimates:
    """A number for each query.

    Attributes:
        values: the numbers.
        weights: each neighbour's share, by query. The shares are not below 0, and sum to 1.
        solutions: each neighbour's number, as it counted.
        adjustments: what each field's difference adds to each neighbour, by query, neighbour and field.
        scatter: how far the adjusted neighbours lie from the number, on average.
    """

    values: np.ndarray
    weights: np.ndarray
    solutions: np.ndarray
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
            tame_solutions = (solutions + steps.sum(axis=2)).clip(*solved_cases(index).scale.tame)
            slopes = influence.slopes(closeness, gaps, tame_solutions, blend.stiffness)
            steps = steps - gaps * slopes[:, None]
        adjusted = solutions + steps.sum(axis=2)
        share = blend.share / total_share
        values += share * (closeness * adjusted).sum(axis=1)
        weights += share * closeness
        adjustments += share * steps
    values = _among_shown_cases(values, weights, solutions + adjustments.sum(axis=2))
    return with_scatter(values, weights, adjustments, solutions)


def most_influential(weights: np.ndarray, count: int = SHOWN_CASES) -> np.ndarray:
    """Return for each query the ranks of the neighbours that count most."""
    return np.argsort(-weights.round(TIE_DIGITS), axis=1, kind="stable")[:, :count]


def _among_shown_cases(values: np.ndarray, weights: np.ndarray, adjusted: np.ndarray) -> np.ndarray:
    """Keep each number among the adjusted values of the cases that are shown, so that those explain it."""
    ranks = most_influential(weights)
    shown = np.take_along_axis(adjusted, ranks, axis=1)
    # A place that holds no case repeats the first.
    shown = np.where(np.take_along_axis(weights, ranks, axis=1) > 0, shown, shown[:, :1])
    return values.clip(shown.min(axis=1), shown.max(axis=1))


def with_scatter(values: np.ndarray, weights: np.ndarray, adjustments: np.ndarray, solutions: np.ndarray) -> Estimates:
    """Return estimates with the weighted mean distance of the adjusted neighbours from each value."""
    adjusted = solutions + adjustments.sum(axis=2)
    scatter = (weights * np.abs(adjusted - values[:, None])).sum(axis=1)
    return Estimates(values, weights, solutions, adjustments, scatter)
