"""From levels of agreement to the log odds that two records are one entity, after Fellegi and Sunter.

A field's weight is the log of how much likelier its level is for two records of one entity than for any two.
Agreeing on a rare value is rarer by chance, so it weighs more.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from cbr.records.agreement.comparison import LEVELS, ComparedPairs
from cbr.schema import Field

# How often two records of one entity are at each level, before a file has shown otherwise.
_DEFAULT_SHARES_OF_NAMES = (0.66, 0.17, 0.1, 0.04, 0.03)
_DEFAULT_SHARES = (0.7, 0.08, 0.07, 0.04, 0.11)
_PLACE_HEADER = re.compile(
    r"addr|street|city|town|suburb|state|zip|post|county|country|place|region|phone|fax|locality", re.IGNORECASE
)
# Neighbours share all fields of a place at once, so beside the weightiest, each counts for only this part.
_LESSER_PLACE_FACTOR = 0.3
# A smaller base is taken to have this many cases, so that its prior odds are not too kind.
FEWEST_CASES = 20


class Agreement:
    """Weighs the agreement of pairs in some fields.

    Args:
        fields: the fields, in the order of the compared pairs' columns.
        match_shares: by field, the share of one entity's pairs at each level (Fellegi and Sunter's m).
            A field that is not named has the default shares.
    """

    def __init__(self, fields: Mapping[str, Field], match_shares: Mapping[str, Sequence[float]]) -> None:
        rows = [match_shares.get(name) or _default_shares(field) for name, field in fields.items()]
        self.match_shares = np.array(rows).reshape(len(fields), len(LEVELS))
        # One more column is for a missing value, which weighs nothing.
        self._log_shares = np.column_stack([np.log(self.match_shares), np.zeros(len(fields))]).astype(np.float32)
        self._is_place = np.array([is_place(name, field) for name, field in fields.items()], dtype=bool)

    def weights(self, pairs: ComparedPairs) -> np.ndarray:
        """Return each field's evidence that a pair is one entity, in natural logarithms of odds."""
        field_positions = np.arange(pairs.levels.shape[1])
        weights = self._log_shares[field_positions, pairs.levels] - pairs.log_chances
        if self._is_place.sum() > 1:
            weights[:, self._is_place] = _discount_lesser_places(weights[:, self._is_place])
        return weights

    def log_odds(self, pairs: ComparedPairs, prior_log_odds: float) -> np.ndarray:
        """Return the log odds that each pair is one entity, given those of a pair of which nothing is known."""
        return self.weights(pairs).sum(axis=1) + prior_log_odds


def log_odds_of_any_case(case_count: int) -> float:
    """Return the prior log odds that a record is one certain case, if "none" is as likely as all cases together."""
    return -np.log(max(case_count, FEWEST_CASES))


def _default_shares(field: Field) -> Sequence[float]:
    return _DEFAULT_SHARES_OF_NAMES if field.type in ("name", "organisation") else _DEFAULT_SHARES


def is_place(name: str, field: Field) -> bool:
    """Say whether neighbours share a field."""
    return field.type in ("address", "phone") or _PLACE_HEADER.search(name) is not None


def _discount_lesser_places(weights: np.ndarray) -> np.ndarray:
    """Keep each pair's greatest weight and its negative ones, and reduce the others."""
    is_greatest = np.arange(weights.shape[1]) == weights.argmax(axis=1)[:, None]
    is_lesser = (weights > 0) & ~is_greatest
    return weights * np.where(is_lesser, _LESSER_PLACE_FACTOR, 1)
