"""Fit the agreement model to a base's own cases, with no labels."""

import hashlib

import numpy as np

from cbr.learning.model import AgreementFit, Model
from cbr.records.agreement.blocking import candidate_pairs
from cbr.records.agreement.columns import tag_fields
from cbr.records.agreement.comparison import RecordComparer, count_levels, running_number_fields
from cbr.records.agreement.odds import FEWEST_CASES, Agreement, log_odds_of_any_case
from cbr.records.saved_fits import saved_fit
from cbr.retrieval import Index

_ROUNDS = 12
_MOST_PAIRS = 400_000
# The default shares of the levels count as this many pairs, and as this part of the file's own duplicates.
_PRIOR_PAIRS = 50
_PRIOR_PART = 0.1
# Of all pairs of cases, at most this share is taken to be duplicates.
_MOST_DUPLICATE_SHARE = 0.05
# Log odds are cut off here, so that their exponential cannot overflow.
_SUREST = 50
# A fit that was made with other comparisons is made again.
_VERSION = 2


def fit_agreement(index: Index) -> AgreementFit:
    """Fit how often duplicates agree in each field, and how common they are, by expectation and maximisation."""
    comparer = RecordComparer(index, [*running_number_fields(index), *tag_fields(index)])
    left_rows, right_rows = candidate_pairs(index, comparer)
    stride = len(left_rows) // _MOST_PAIRS + 1
    pairs = comparer.compare(comparer.case_columns, left_rows[::stride], right_rows[::stride])
    all_pair_count = max(comparer.case_count * (comparer.case_count - 1) / 2, 1)

    match_shares: dict[str, list[float]] = {}
    default_shares = Agreement(comparer.fields, match_shares).match_shares
    prior_log_odds = log_odds_of_any_case(comparer.case_count)
    for _ in range(_ROUNDS):
        log_odds = Agreement(comparer.fields, match_shares).log_odds(pairs, prior_log_odds)
        # Each compared pair stands for `stride` pairs.
        expected_duplicates = stride / (1 + np.exp(-log_odds.clip(-_SUREST, _SUREST)))

        counts = count_levels(pairs.levels, expected_duplicates)
        counts += default_shares * (_PRIOR_PAIRS + _PRIOR_PART * counts.sum(axis=1, keepdims=True))
        shares = counts / counts.sum(axis=1, keepdims=True)
        match_shares = dict(zip(comparer.fields, shares.tolist(), strict=True))

        duplicate_share = (expected_duplicates.sum() + 1) / (all_pair_count + FEWEST_CASES)
        prior_log_odds = float(np.log(min(duplicate_share, _MOST_DUPLICATE_SHARE)))
    return AgreementFit(match_shares=match_shares, duplicate_log_odds=prior_log_odds, cases_digest=_digest(index))


def current_fit(index: Index, model: Model) -> AgreementFit:
    """Return the model's fit, or a new one if the model has none for these cases and this schema.

    Only the settled cases count, so that a few changes to a large base cause no new fit.
    """
    digest = index.settled.cached("agreement digest", lambda: _digest(Index([index.settled])))
    if model.agreement is not None and model.agreement.cases_digest == digest:
        return model.agreement
    return saved_fit(index, f"agreement {digest}", AgreementFit, fit_agreement)


def _digest(index: Index) -> str:
    """Return a hash of all that a fit depends on: the compared fields' names, types, measures and values."""
    types = {
        name: (field.type, field.measure, field.table, field.range)
        for name, field in index.schema.compared.items()
        if field.weight
    }
    values = index.cases.select(list(types)).write_csv()
    return hashlib.sha256(f"{_VERSION}{types}{values}".encode()).hexdigest()[:16]
