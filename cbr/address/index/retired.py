"""Which of a list's addresses its own status column marks as no longer in use."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from cbr.address.parse.columns import plain_header
from cbr.bundled import settings

_RETIRED = r"^(?:RETIRE|INACTIVE|NOT (?:ACTIVE|IN USE)|HISTORIC|DELETED|DEMOLISHED|OBSOLETE|EXPIRED|REMOVED|VOID)"
_RETIRED += r"|^(?:RET|R|I|H|FORMER)$"
# By a column's name, the values that retire a row. In a status column it is one of the words above.
_FLAGS = {
    **dict.fromkeys(["active", "isactive", "current", "iscurrent"], r"^(?:N|NO|F|FALSE|0)$"),
    **dict.fromkeys(["retired", "isretired", "inactive", "historic"], r"^(?:Y|YES|T|TRUE|1)$"),
}


def marking_columns(names: Iterable[str]) -> dict[str, str]:
    """Return the columns that can retire a row, each with the pattern of the values that do."""
    statuses = dict.fromkeys((name for rank in settings("layouts")["status"] for name in rank), _RETIRED)
    patterns = statuses | {name: f"{flag}|{_RETIRED}" for name, flag in _FLAGS.items()}
    return {name: patterns[plain] for name in names if (plain := plain_header(name)) in patterns}


def retired_rows(cases: pl.DataFrame) -> np.ndarray:
    """Say whether each case is retired."""
    is_retired = np.zeros(cases.height, dtype=bool)
    for name, pattern in marking_columns(cases.columns).items():
        is_retired |= cases[name].cast(pl.String).str.contains(f"(?i){pattern}").fill_null(False).to_numpy()
    return is_retired


def is_retired(case: Mapping[str, Any]) -> bool:
    """Say whether one case is retired."""
    return any(re.match(pattern, str(case[name]), re.I) for name, pattern in marking_columns(case).items())
