"""Which of a list's addresses its own status column marks as no longer in use."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from cbr.address.fields import plain_header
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


def is_retired(case: Mapping[str, Any], patterns_by_column: Mapping[str, str] | None = None) -> bool:
    """Say whether a case is retired. A caller with many cases gives their `marking_columns`."""
    if patterns_by_column is None:
        patterns_by_column = marking_columns(case)
    for column, pattern in patterns_by_column.items():
        if case[column] is not None and re.match(pattern, str(case[column]), re.IGNORECASE):
            return True
    return False
