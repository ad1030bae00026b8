"""The evidence that field similarities give for a case, and the fit of its costs.

The evidence has these columns. An option's log odds fall by each amount times its cost.

| column | for a case | for "none of these" | its cost in `Calibration` |
|---|---|---|---|
| 0 | how far its similarity falls short | 0 | `sharpness` |
| 1 | 0 | -1 | `none` |
| one for each field | 0 | -1 if the query names the field | `none_by_field` |

`Calibration.best` then weighs the first case's lead, and its `Signs`.
"""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from cbr.learning import choice
from cbr.learning.chances import Candidates
from cbr.learning.model import Calibration, Model
from cbr.records.agreement.comparison import RecordComparer
from cbr.records.agreement.fitting import current_fit
from cbr.records.agreement.odds import Agreement, log_odds_of_any_case
from cbr.records.conflicts.marks import CODE, marks_of
from cbr.records.match.signs import DEFAULT_WEIGHTS, Signs, field_of_sentences, signs_in_sentences, signs_in_words
from cbr.records.match.vetoes import conflict_between
from cbr.records.weights import named
from cbr.registry import PLAIN_DOMAIN
from cbr.retrieval import Found, Index
from cbr.schema import Queries, Schema

# The softmax runs over this many cases, whatever k the caller asks for.
RIVALS = 10
# Before anything is learned, "none" is as likely as a case of this similarity.
_NONE_SIMILARITY = 0.7
# From this similarity on, a case equals its query.
EQUAL = 1 - 1e-6
# Below this similarity, a case has next to nothing in common with its query.
FAR = 0.2
# A rival that is half as likely as the first case may be accepted too.
_COST_OF_HALF = np.log(2)
_SHORTFALL, _NONE, _FIRST_FIELD = range(3)
_DEFAULT = Calibration()
# How firmly the fit holds each cost to its default.
_SHARPNESS_STIFFNESS = 0.003
_NONE_STIFFNESS = 0.03
_FIELD_STIFFNESS = 0.3
_LEAST_SHARPNESS = 1


def candidates(index: Index, schema: Schema, queries: Queries, nearest: Found, model: Model) -> Candidates:
    """Return the nearest cases as candidates. Their details say what conflict each has with its query, if any.

    Args:
        schema: the index's schema with the model's weights applied.
    """
    query_rows, ranks = np.nonzero(nearest.positions >= 0)
    case_rows = nearest.positions[query_rows, ranks]
    similarities = nearest.similarities[query_rows, ranks]
    is_named = np.array([named(queries, name) for name in schema.compared]).T
    column_count = _FIRST_FIELD + len(schema.compared)

    named_shares = _named_share(schema, is_named)

    evidence = np.zeros((len(query_rows), column_count))
    if schema.identifies and len(query_rows):
        # At the default sharpness, the cost of this amount gives the agreement's log odds back.
        log_odds = _agreement_log_odds(index, model, queries, query_rows, case_rows)
        evidence[:, _SHORTFALL] = -log_odds / _DEFAULT.sharpness
    else:
        # A query that names few fields says little, for a case or against it.
        evidence[:, _SHORTFALL] = (_NONE_SIMILARITY - similarities) * named_shares[query_rows]

    none = np.zeros((queries.count, column_count))
    none[:, _NONE] = -1
    none[:, _FIRST_FIELD:] = np.where(is_named, -1, 0)
    offered = Candidates(query=query_rows, row=case_rows, evidence=evidence, none=none, is_rival=ranks < RIVALS)
    if has_host(schema):
        return replace(offered, details=[None] * len(query_rows))

    conflicts = _conflicts(index, queries, offered, min(model.calibration.sharpness, _DEFAULT.sharpness))
    is_vetoed = np.array([conflict is not None for conflict in conflicts], dtype=bool)
    signs = _signs(index, queries, nearest, np.append(is_vetoed, False)[offered.first], named_shares)
    return replace(offered, signs=signs, given_vetoes=is_vetoed, details=conflicts)


def has_host(schema: Schema) -> bool:
    """Say whether the cases are another domain's, which has vetoes of its own."""
    return schema.domain not in (None, PLAIN_DOMAIN)


def _conflicts(index: Index, queries: Queries, offered: Candidates, sharpness: float) -> list[str | None]:
    """Return the conflict of each candidate that could be accepted."""
    all_marks = marks_of(index)
    conflicts: list[str | None] = [None] * len(offered.query)
    if not all_marks:
        return conflicts
    own_costs = offered.evidence[:, _SHORTFALL] * sharpness
    is_likely = own_costs <= own_costs[offered.first[offered.query]] + _COST_OF_HALF
    likely = np.flatnonzero(is_likely)
    cases = _cases_at(index, offered.row[likely])
    for candidate, case in zip(likely.tolist(), cases, strict=True):
        conflicts[candidate] = conflict_between(all_marks, queries.row(offered.query[candidate]), case)
    return conflicts


def _signs(
    index: Index, queries: Queries, nearest: Found, has_conflict: np.ndarray, named_shares: np.ndarray
) -> np.ndarray:
    """Return a row of `Signs` for each query's first case."""
    is_equal = (nearest.similarities >= EQUAL) & (nearest.positions >= 0)
    is_only_equal = is_equal[:, 0] & (is_equal.sum(axis=1) == 1)
    code_mark = next((mark for mark in marks_of(index) if mark.kind == CODE), None)
    sentences = index.settled.cached("sentences", lambda: field_of_sentences(index))
    rivals = nearest.positions[:, :RIVALS]
    cases = iter(_cases_at(index, rivals[rivals >= 0]) if code_mark else ())

    farness = (1 - nearest.similarities[:, 0] / FAR).clip(0, 1)

    rows = []
    for query, case_count in enumerate((rivals >= 0).sum(axis=1).tolist()):
        signs = Signs()
        if code_mark and case_count:
            typed = queries.row(query)
            own_cases = list(islice(cases, case_count))
            if sentences:
                signs = signs_in_sentences(typed.get(sentences), own_cases[0][sentences])
            else:
                signs = signs_in_words(code_mark, typed, own_cases)
        # To be equal in a few of the fields says little.
        equal = is_only_equal[query] * named_shares[query] ** 2
        rows.append(signs._replace(conflict=has_conflict[query], equal=equal, far=farness[query]))
    return np.array(rows, dtype=float).reshape(queries.count, len(Signs()))


def _cases_at(index: Index, positions: np.ndarray) -> list[dict[str, Any]]:
    """Return the fields that the marks are read from."""
    columns = {name: index.cases[name] for mark in marks_of(index) for name in mark.fields}
    # Cell by cell, as Polars' `gather` has a fixed cost that would dominate a single query.
    return [{name: column[position] for name, column in columns.items()} for position in positions.tolist()]


def with_none_at(schema: Schema, similarity: float) -> Calibration:
    """Return the default calibration, in which "none" is as likely as a case of this similarity."""
    total_weight = sum(field.weight for field in schema.compared.values()) + schema.joined
    per_weight = _DEFAULT.sharpness * (similarity - _NONE_SIMILARITY) / (total_weight or 1)
    by_field = {name: per_weight * field.weight for name, field in schema.compared.items()}
    return Calibration(none=per_weight * schema.joined, none_by_field=by_field)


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


def _fit_correction(log_odds: np.ndarray, has_case: np.ndarray, is_best_right: np.ndarray) -> tuple[float, ...]:
    """Fit `Calibration.best`, by a logistic regression of whether each query's best case is right.

    Args:
        log_odds: a row for each query, from `Candidates.log_odds`.
    """
    query_rows = np.flatnonzero(has_case)
    best_cases = Candidates(
        query=query_rows, row=query_rows, evidence=-log_odds[query_rows], none=np.zeros_like(log_odds)
    )
    examples = best_cases.examples(is_best_right[query_rows], ~is_best_right)
    start = np.array([*_DEFAULT.best, *DEFAULT_WEIGHTS], dtype=float)[: log_odds.shape[1]]
    # A greater lead never makes a case less likely.
    lowest = np.where(np.arange(len(start)) < 2, 0, -np.inf)
    return tuple(choice.fit(examples, start, stiffness=1, lowest=lowest).tolist())
