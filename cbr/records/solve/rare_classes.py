"""Classes that few cases have. A vote alone always says "healthy" where one patient in twenty is not."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cbr.errors import InputError, unknown
from cbr.schema import Field, cell_text
from cbr.schema.spelling import loose_key

_BALANCED = "balanced"
# A class is rare beside one that has most of the cases, and this many times its own.
_TIMES_AS_COMMON = 4
# A query is at risk where its chance of a rare class is this many times that class's share.
_TIMES_THE_SHARE = 1.25
# Below this chance, a risk is too slight to hold an answer back.
_LEAST_RISK = 0.01


def rare_among(shares: np.ndarray) -> np.ndarray:
    """Mark the rare classes, given each class's share of the cases."""
    commonest = shares.max(initial=0)
    return (commonest > 0.5) & (shares > 0) & (shares * _TIMES_AS_COMMON <= commonest)


def class_at_risk(chances: np.ndarray, shares: np.ndarray) -> int | None:
    """Return a rare class that is well likelier for a query than for any case, if there is one."""
    is_raised = rare_among(shares) & (chances >= np.maximum(_TIMES_THE_SHARE * shares, _LEAST_RISK))
    return int(np.where(is_raised, chances, 0).argmax()) if is_raised.any() else None


def weights_of_classes(
    asked: Mapping[Any, float] | str | None, target: Field, classes: Sequence[object], shares: np.ndarray
) -> np.ndarray:
    """Return what a vote for each class counts for. A class that is not named has the weight 1."""
    asked = target.class_weights if asked is None else asked
    weights = np.ones(len(shares))
    if asked is None:
        return weights
    if asked == _BALANCED:
        return np.divide(1, shares, out=weights, where=shares > 0)
    if not isinstance(asked, Mapping):
        raise InputError(f'Class weights are "{_BALANCED}", or a mapping such as {{"stroke": 10}}, and not {asked!r}.')

    columns = {_key(name): column for column, name in enumerate(classes)}
    for name, weight in asked.items():
        if _key(name) not in columns:
            raise InputError(unknown("class", str(name), [str(known) for known in classes]))
        if not (isinstance(weight, int | float) and 0 < weight < math.inf):
            raise InputError(f"The weight of the class {name!r} must be a number above 0, not {weight!r}.")
        weights[columns[_key(name)]] = weight
    return weights


def _key(name: object) -> str:
    return loose_key(cell_text(name) or "")
