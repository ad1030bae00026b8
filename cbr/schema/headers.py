"""Which column of a user's table is meant by a name."""

import re
from collections.abc import Iterable

from cbr.errors import InputError


def header_key(name: str) -> str:
    """`Floor Area` and `floor_area` are one name."""
    return re.sub(r"[\s_]+", "_", name.strip()).lower()


def matching_headers(names: Iterable[str], headers: Iterable[str]) -> dict[str, str]:
    """Each name's column, where it has one: the header that is spelled the same, or else the only one like it."""
    names, headers = list(names), dict.fromkeys(headers)
    alike: dict[str, list[str]] = {}
    for header in sorted(headers.keys() - names):
        alike.setdefault(header_key(header), []).append(header)
    found = {name: [name] if name in headers else alike.get(header_key(name), []) for name in names}
    for name, fitting in found.items():
        if len(fitting) > 1:
            raise InputError(
                f"The columns {fitting[0]!r} and {fitting[1]!r} could both be {name!r}. Rename or map one."
            )
    return {name: fitting[0] for name, fitting in found.items() if fitting}


def matching_header(name: str, headers: Iterable[str]) -> str | None:
    return matching_headers([name], headers).get(name)
