"""The evidence that field similarities give for a case, and the fit of its costs.

The evidence has these columns. An option's log odds fall by each amount times its cost.

| column | for a case | for "none of these" | its cost in `Calibration` |
|---|---|---|---|
| 0 | how far its similarity falls short | 0 | `sharpness` |
| 1 | 0 | -1 | `none` |
| one for each field | 0 | -1 if the query names the field | `none_by_field` |
"""

import numpy as np
import polars as pl

from cbr.learning import choice
from cbr.learning.chances import Candidates
from cbr.learning.model import Calibration, Model
from cbr.records.agreement.comparison import RecordComparer
from cbr.records.agreement.fitting import current_fit
from cbr.records.agreement.odds import Agreement, log_odds_of_any_case
from cbr.records.weights import named
from cbr.retrieval import Found, Index
from cbr.schema import Queries, Schema

# The softmax runs over this many cases, whatever k the caller asks for.
RIVALS = 10
# Before anything is learned, "none" is as likely as a case of this similarity.
_NONE_SIMILARITY = 0.7
_SHORTFALL, _NONE, _FIRST_FIELD = range(3)
_DEFAULT = Calibration()
# How firmly the fit holds each cost to its default.
_SHARPNESS_STIFFNESS = 0.003
_NONE_STIFFNESS = 0.03
_FIELD_STIFFNESS = 0.3
_LEAST_SHARPNESS = 1


def candidates(index: Index, schema: Schema, queries: Queries, nearest: Found, model: Model) -> Candidates:
    """Return the nearest cases as candidates, with their similarities as details.

    Args:
        schema: the index's schema with the model's weights applied.
    """
    query_rows, ranks = np.nonzero(nearest.positions >= 0)
    case_rows = nearest.positions[query_rows, ranks]
    similarities = nearest.similarities[query_rows, ranks]
    is_named = np.array([named(queries, name) for name in schema.compared]).T
    column_count = _FIRST_FIELD + len(schema.compared)

    evidence = np.zeros((len(query_rows), column_count))
    if schema.identifies and len(query_rows):
        # At the default sharpness, the cost of this amount gives the agreement's log odds back.
        log_odds = _agreement_log_odds(index, model, queries, query_rows, case_rows)
        evidence[:, _SHORTFALL] = -log_odds / _DEFAULT.sharpness
    else:
        # A query that names few fields says little, for a case or against it.
        evidence[:, _SHORTFALL] = (_NONE_SIMILARITY - similarities) * _named_share(schema, is_named)[query_rows]

    none = np.zeros((queries.count, column_count))
    none[:, _NONE] = -1
    none[:, _FIRST_FIELD:] = np.where(is_named, -1, 0)
    return Candidates(
        query=query_rows, row=case_rows, evidence=evidence, none=none, is_rival=ranks < RIVALS, details=similarities
    )


def _named_share(schema: Schema, is_named: np.ndarray) -> np.ndarray:
    """Return, for each query, the share of the schema's weight that lies in the fields that it names."""
    weights = [field.weight for field in schema.compared.values()]
    named_weight = is_named @ weights + schema.joined
    total_weight = sum(weights) + schema.joined
    return named_weight / (total_weight or 1)


def _agreement_log_odds(
    index: Index, model: Model, queries: Queries, query_rows: np.ndarray, case_rows: np.ndarray
) -> np.ndarray:
    """Return the log odds against "none" that each query is the same person or organisation as its case."""
    comparer = index.cached("record comparer", lambda: RecordComparer(index))
    columns = []
    for name in comparer.fields:
        values = queries.columns.get(name) or [None] * queries.count
        columns.append(pl.Series(values, dtype=index.series(name).dtype))
    pairs = comparer.compare(comparer.encode_queries(columns), query_rows, case_rows)
    agreement = Agreement(comparer.fields, current_fit(index, model).match_shares)
    return agreement.log_odds(pairs, log_odds_of_any_case(comparer.case_count))


def costs(schema: Schema, calibration: Calibration) -> np.ndarray:
    """Return the costs that go with the evidence of `candidates`."""
    by_field = [calibration.none_by_field.get(name, 0) for name in schema.compared]
    return np.array([calibration.sharpness, calibration.none, *by_field])


def calibrate(index: Index, model: Model, queries: Queries, nearest: Found, is_right: np.ndarray) -> Calibration:
    """Fit the costs, then the correction of the best case's chance. `is_right` marks the right cases in `nearest`."""
    schema = model.applied(index.schema)
    offered = candidates(index, schema, queries, nearest, model)
    is_case = nearest.positions >= 0
    has_right_case = np.asarray(is_right.any(axis=1))
    examples = offered.examples(is_right[is_case], ~has_right_case)
    fitted_costs = _fit_costs(examples, costs(schema, _DEFAULT))
    return Calibration(
        sharpness=fitted_costs[_SHORTFALL],
        none=fitted_costs[_NONE],
        none_by_field=dict(zip(schema.compared, fitted_costs[_FIRST_FIELD:], strict=True)),
        best=_fit_correction(offered.log_odds(fitted_costs), has_case=is_case[:, 0], is_best_right=is_right[:, 0]),
    )


def _fit_costs(examples: choice.Choices, default_costs: np.ndarray) -> np.ndarray:
    stiffness = np.full(len(default_costs), _FIELD_STIFFNESS)
    stiffness[_SHORTFALL] = _SHARPNESS_STIFFNESS
    stiffness[_NONE] = _NONE_STIFFNESS
    lowest = np.full(len(default_costs), -np.inf)
    lowest[_SHORTFALL] = _LEAST_SHARPNESS
    return choice.fit(examples, default_costs, stiffness, lowest)


def _fit_correction(
    log_odds: np.ndarray, has_case: np.ndarray, is_best_right: np.ndarray
) -> tuple[float, float, float]:
    """Fit `Calibration.best`, by a logistic regression of whether each query's best case is right.

    Args:
        log_odds: a row for each query, from `Candidates.log_odds`.
    """
    query_rows = np.flatnonzero(has_case)
    best_cases = Candidates(
        query=query_rows, row=query_rows, evidence=-log_odds[query_rows], none=np.zeros_like(log_odds)
    )
    examples = best_cases.examples(is_best_right[query_rows], ~is_best_right)
    start = np.array(_DEFAULT.best, dtype=float)
    against_all, against_none, bias = choice.fit(examples, start, stiffness=1, lowest=np.array([0, 0, -np.inf]))
    return against_all, against_none, bias
