"""The evidence that field similarities give for a case, and the fit of its costs."""

import numpy as np
import polars as pl

from cbr.learning import choice
from cbr.learning.chances import Candidates
from cbr.learning.model import Calibration
from cbr.records.agreement import Agreement
from cbr.records.weights import named
from cbr.retrieval import Found, Index
from cbr.schema import Queries, Schema

# The softmax runs over this many cases, whatever k the caller asks for.
RIVALS = 10
# Before anything is learned, "none" is as likely as a case of this similarity.
_NONE_SIMILARITY = 0.7


def candidates(index: Index, schema: Schema, queries: Queries, found: Found) -> Candidates:
    """Return the cases found, with their similarities as details. "None" gains from each field that a query names."""
    given = np.array([named(queries, name) for name in schema.compared]).T
    weights = [field.weight for field in schema.compared.values()]
    named_share = (given @ weights + schema.joined) / ((sum(weights) + schema.joined) or 1)
    query, rank = at = np.nonzero(found.positions >= 0)
    evidence, none = np.zeros((len(query), 2 + len(weights))), np.zeros((queries.count, 2 + len(weights)))
    evidence[:, 0] = (_NONE_SIMILARITY - found.similarities[at]) * named_share[query]
    if schema.identifies and len(query):
        evidence[:, 0] = -_log_odds(index, queries, query, found.positions[at]) / Calibration().sharpness
    none[:, 1], none[:, 2:] = -1, -1.0 * given
    row, details = found.positions[at], found.similarities[at]
    return Candidates(query=query, row=row, evidence=evidence, none=none, is_rival=rank < RIVALS, details=details)


def _log_odds(index: Index, queries: Queries, query: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Return the odds of people and organisations against "none", which is as likely as all the cases together."""
    agreement = index.cached("agreement", lambda: Agreement(index))
    types = {name: index.series(name).dtype for name in agreement.names}
    asked = agreement.values_of(
        [pl.Series(queries.columns.get(n) or [None] * queries.count, dtype=own) for n, own in types.items()]
    )
    levels = agreement.levels(asked, query, position)
    weights = agreement.weights(levels, agreement.chances(asked, query, position, levels))
    return weights.sum(axis=1) - np.log(max(agreement.size, 20))


def costs(schema: Schema, calibration: Calibration) -> np.ndarray:
    """Return the costs that go with the evidence of `candidates`."""
    by_field = [calibration.none_by_field.get(name, 0) for name in schema.compared]
    return np.array([calibration.sharpness, calibration.none, *by_field])


def calibrate(index: Index, schema: Schema, queries: Queries, found: Found, right: np.ndarray) -> Calibration:
    """Fit the costs, and then the correction of the best case's chance. `right` marks the right cases in `found`."""
    offered, is_shown = candidates(index, schema, queries, found), found.positions >= 0
    prior = costs(schema, Calibration())
    stiffness, lowest = np.full(len(prior), 0.3), np.full(len(prior), -np.inf)
    stiffness[:2], lowest[0] = (0.003, 0.03), 1
    fitted = choice.fit(offered.examples(right[is_shown], right.sum(axis=1) == 0), prior, stiffness, lowest)
    log_odds, query = offered.log_odds(fitted), np.flatnonzero(is_shown[:, 0])
    firsts = Candidates(query=query, row=query, evidence=-log_odds[query], none=np.zeros_like(log_odds))
    examples, start = firsts.examples(right[query, 0], ~right[:, 0]), np.array(Calibration().best, dtype=float)
    best = tuple(choice.fit(examples, start, 1, np.array([0, 0, -np.inf])))
    by_field = dict(zip(schema.compared, fitted[2:], strict=True))
    return Calibration(sharpness=fitted[0], none=fitted[1], none_by_field=by_field, best=best)
