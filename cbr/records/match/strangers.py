"""The confidence of a match with no labels. The base holds its own strangers.

A case that is asked with itself and its copies left out gets a real wrong neighbour. Those show what lead over its
rivals a wrong case reaches, and a match is accepted only with a better one.
"""

import math

import numpy as np

from cbr.learning.model import Calibration, Model
from cbr.records.match import evidence
from cbr.records.match.signs import DEFAULT_WEIGHTS
from cbr.records.weights import as_held_out
from cbr.retrieval import Found, Index, weighted_terms
from cbr.schema import Schema

# Fewer cases cannot show what nine in ten strangers reach.
FEWEST_CASES = 20
_CASES_ASKED = 400
_MOST_COPIES = 10
_SHARE_OF_STRANGERS = 0.9
# That share of the strangers stays below this confidence, which is the default threshold.
_CONFIDENCE_OF_BAR = 0.9
# The bar is never lower, in log odds, since real queries come nearer than the cases come to each other.
_LOWEST_BAR = 2.3
# A lead of 0.1 in similarity adds 1 to the log odds.
_WEIGHT_OF_LEAD = 0.5


def calibrate_on_strangers(index: Index, model: Model) -> Calibration:
    """Return the calibration under which nine in ten strangers that have no conflict are not accepted."""
    schema = model.applied(index.schema)
    lowest = _calibration(schema, _LOWEST_BAR, index.cases.height)
    if index.cases.is_empty():
        return lowest

    # The choice goes by the cases' values, so that their order and their copies do not count.
    hashes = index.cases.select(list(schema.compared)).hash_rows().to_numpy()
    _, distinct_positions = np.unique(hashes, return_index=True)
    positions = distinct_positions[:_CASES_ASKED]
    queries = as_held_out(index, positions)
    is_distinct = np.isin(np.arange(len(hashes)), distinct_positions)
    hits = index.search(queries, weighted_terms(schema), evidence.RIVALS + _MOST_COPIES, is_distinct)
    strangers = _without(hits, (hits.positions == positions[:, None]) | (hits.similarities >= evidence.EQUAL))

    offered = evidence.candidates(index, schema, queries, strangers, model)
    columns = offered.log_odds(evidence.costs(schema, lowest))
    is_unvetoed = np.array([first >= 0 and offered.details[first] is None for first in offered.first])
    if len(positions) < FEWEST_CASES or not is_unvetoed.any():
        return lowest
    over_lowest_bar = np.quantile(columns[is_unvetoed] @ lowest.best, _SHARE_OF_STRANGERS) - _logit(_CONFIDENCE_OF_BAR)
    return _calibration(schema, _LOWEST_BAR + max(float(over_lowest_bar), 0), index.cases.height)


def _calibration(schema: Schema, bar: float, case_count: int) -> Calibration:
    """Return the calibration that gives the default threshold to a lead and signs which add up to `bar`."""
    bias = _logit(_CONFIDENCE_OF_BAR) - bar
    # No stranger equals its query, so no bar holds an equal case back.
    weights = DEFAULT_WEIGHTS._replace(equal=DEFAULT_WEIGHTS.equal - bias)
    calibration = evidence.with_none_at(schema, evidence.FAR)
    return calibration.model_copy(update={"best": (_WEIGHT_OF_LEAD, 0, bias, *weights), "case_count": case_count})


def _without(hits: Found, is_left_out: np.ndarray) -> Found:
    """Return each query's nearest cases that are not left out."""
    kept = np.argsort(is_left_out, axis=1, kind="stable")[:, : evidence.RIVALS]
    positions = np.take_along_axis(np.where(is_left_out, -1, hits.positions), kept, 1)
    return Found(positions, np.take_along_axis(hits.similarities, kept, 1))


def _logit(chance: float) -> float:
    return math.log(chance / (1 - chance))
