"""Which column of a user's table is meant by a name."""

import re
from collections.abc import Iterable, Mapping, Sequence

from cbr.errors import InputError, unknown

DECISION = "cbr_decision"
# A user's own choice of the column for each field. A blank name drops the field.
Columns = Mapping[str, str] | None


def matching_headers(names: Iterable[str], headers: Iterable[str]) -> dict[str, str]:
    """Each name's column, where it has one: spelled the same, or else in another case, or else spaced otherwise."""
    names, headers = list(names), list(headers)
    found: dict[str, str] = {}
    for key in (str, str.lower, unspaced):
        free: dict[str, list[str]] = {}
        for header in sorted(set(headers) - set(found.values())):
            free.setdefault(key(header), []).append(header)
        for name in names:
            if name not in found and (fitting := free.pop(key(name), None)):
                if len(fitting) > 1:
                    raise InputError(
                        f"The columns {fitting[0]!r} and {fitting[1]!r} could both be {name!r}. Rename one."
                    )
                found[name] = fitting[0]
    return {name: found[name] for name in names if name in found}


def matching_header(name: str, headers: Iterable[str]) -> str | None:
    """Return the column of one name, or None."""
    return matching_headers([name], headers).get(name)


def mapped_columns(fields: Sequence[str], headers: Sequence[str], given: Columns) -> dict[str, str]:
    """Return the column of each field that has one: the one given, or else the one of its name."""
    for field, name in (given := dict(given or {})).items():
        if field not in fields:
            raise InputError(unknown("field", field, fields))
        if name and name not in headers:
            raise InputError(unknown("column", name, [header for header in headers if not header.startswith("cbr_")]))
    found = matching_headers((field for field in fields if field not in given), headers) | given
    return {field: found[field] for field in fields if found.get(field)}


def unspaced(name: str) -> str:
    """Return a header in the form in which `Floor Area` and `floor_area` are one name."""
    return re.sub(r"[\s_]+", "_", name.strip()).lower()
