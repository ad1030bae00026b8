"""Which of a list's addresses its own columns mark as not in use."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Any

from cbr.address.fields import plain_header
from cbr.bundled import settings

# Says of a cell whether it retires its row.
Retires = Callable[[str], object]

_RETIRED = r"^(?:RETIRE|INACTIVE|NOT (?:ACTIVE|IN USE)|HISTORIC|DELETED|DEMOLISHED|OBSOLETE|EXPIRED|REMOVED|VOID)"
_RETIRED += r"|^(?:RET|R|I|H|FORMER)$"
_is_retired_word = re.compile(_RETIRED, re.IGNORECASE).match
_is_no = re.compile(rf"^(?:N|NO|F|FALSE|0)$|{_RETIRED}", re.IGNORECASE).match
_is_yes = re.compile(rf"^(?:Y|YES|T|TRUE|1)$|{_RETIRED}", re.IGNORECASE).match
_DATES = (r"(?P<year>\d{4})[-/]?(?P<month>\d\d)[-/]?(?P<day>\d\d)", r"(?P<month>\d\d?)/(?P<day>\d\d?)/(?P<year>\d{4})")
# Programs write an earlier date, such as 1899-12-30, for none.
_EARLIEST_DAY = (1971, 1, 1)


def _day(text: str) -> tuple[int, int, int] | None:
    for pattern in _DATES:
        parts = re.match(pattern, text)
        if parts:
            day = int(parts["year"]), int(parts["month"]), int(parts["day"])
            return day if day >= _EARLIEST_DAY else None
    return None


def _is_past(text: str) -> bool:
    day = _day(text)
    return day is not None and day <= date.today().timetuple()[:3]


def _is_to_come(text: str) -> bool:
    day = _day(text)
    return day is not None and day > date.today().timetuple()[:3]


# NENA's dates from and until which a point is in use.
DATE_COLUMNS: dict[str, Retires] = {"effective": _is_to_come, "expire": _is_past}
_OTHER_COLUMNS: dict[str, Retires] = {
    **dict.fromkeys(["active", "isactive", "current", "iscurrent"], _is_no),
    **dict.fromkeys(["retired", "isretired", "inactive", "historic"], _is_yes),
    **DATE_COLUMNS,
}


def marking_columns(names: Iterable[str]) -> dict[str, Retires]:
    """Return the columns that can retire a row, each with the test of the values that do."""
    status_headers = [header for rank in settings("layouts")["status"] for header in rank]
    tests = dict.fromkeys(status_headers, _is_retired_word) | _OTHER_COLUMNS
    return {name: tests[plain_header(name)] for name in names if plain_header(name) in tests}


def is_retired(case: Mapping[str, Any], tests_by_column: Mapping[str, Retires] | None = None) -> bool:
    """Say whether a case is retired. A caller with many cases gives their `marking_columns`."""
    if tests_by_column is None:
        tests_by_column = marking_columns(case)
    return any(case[column] is not None and retires(str(case[column])) for column, retires in tests_by_column.items())
