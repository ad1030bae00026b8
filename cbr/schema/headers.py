"""Which column of a user's table is meant by a name."""

import re
from collections.abc import Iterable, Mapping, Sequence

from cbr.errors import InputError, unknown

DECISION = "cbr_decision"
# A user's own choice of the column for each field. A blank name drops the field.
Columns = Mapping[str, str] | None


def matching_headers(names: Iterable[str], headers: Iterable[str]) -> dict[str, str]:
    """Return each name's column, where it has one: spelled the same, or else in another case, or spaced otherwise."""
    names = list(names)
    all_headers = set(headers)
    matches: dict[str, str] = {}
    for key in (str, str.lower, unspaced):
        unused: dict[str, list[str]] = {}
        for header in sorted(all_headers - set(matches.values())):
            unused.setdefault(key(header), []).append(header)
        for name in names:
            if name in matches or key(name) not in unused:
                continue
            header, *rivals = unused.pop(key(name))
            if rivals:
                raise InputError(f"The columns {header!r} and {rivals[0]!r} could both be {name!r}. Rename one.")
            matches[name] = header
    return {name: matches[name] for name in names if name in matches}


def matching_header(name: str, headers: Iterable[str]) -> str | None:
    """Return the column of one name, or None."""
    return matching_headers([name], headers).get(name)


def mapped_columns(fields: Sequence[str], headers: Sequence[str], chosen: Columns) -> dict[str, str]:
    """Return the column of each field that has one: the one that the user chose, or else the one of its name."""
    chosen = dict(chosen or {})
    for field, header in chosen.items():
        if field not in fields:
            raise InputError(unknown("field", field, fields))
        if header and header not in headers:
            users_headers = [name for name in headers if not name.startswith("cbr_")]
            raise InputError(unknown("column", header, users_headers))
    unchosen = [field for field in fields if field not in chosen]
    columns = matching_headers(unchosen, headers) | chosen
    return {field: columns[field] for field in fields if columns.get(field)}


def unspaced(name: str) -> str:
    """Return a header in the form in which `Floor Area` and `floor_area` are one name."""
    return re.sub(r"[\s_]+", "_", name.strip()).lower()
