"""Which of a table's columns hold which part of an address, by their usual headers."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain

import polars as pl

from cbr.address.fields import plain_header
from cbr.address.parse.vocabulary import STATES, TYPES
from cbr.bundled import settings
from cbr.errors import InputError, unknown
from cbr.schema import ROW

Layout = dict[str, str]
_CENSUS = ["id", "street", "city", "state", "zip"]
_ROLES = ("mailing", "mail", "site", "situs", "property", "home", "physical", "shipping", "billing", "service")
# Parts that only a list has a use for.
LIST_ONLY = ("id", "hash", "alt_city", "building", "floor", "zip4", "status", "room", "structure")


def headless_names(first_row: Sequence[str]) -> list[str] | None:
    """Return the column names for a first row that holds an address, or None if it may be a header."""
    cells = [cell.strip().upper() for cell in first_row]
    if _is_census_row(cells):
        return list(_CENSUS)
    for position, cell in enumerate(cells):
        if _is_address(cell):
            unnamed_columns = [""] * position
            return [*unnamed_columns, "address"]
    return None


def _is_census_row(cells: Sequence[str]) -> bool:
    """Say whether cells fit the Census geocoder's batch file, which has no header."""
    if len(cells) != len(_CENSUS):
        return False
    _, street, _, state, zip_code = cells
    fits_zip = re.fullmatch(r"[\d.-]*", zip_code)
    fits_state = state in STATES or not state
    fits_street = re.search(r"\d.* ", street)
    return bool(fits_zip and fits_state and fits_street)


def _is_address(text: str) -> bool:
    """Say whether a text is a post office box, or a house number and a street with a type."""
    if re.match(r"(?:P\.? ?O\.? )BOX \d", text):
        return True
    words = re.findall(r"[^\s,.]+", text[:200])
    has_type = any(word in TYPES for word in words[2:])
    return has_type and bool(re.fullmatch(r"\d+(?:-?[A-Z]|-\d+)?", words[0]))


def part_named(header: str) -> str | None:
    """Return the part that a header usually stands for."""
    return _parts_by_name().get(plain_header(header))


@cache
def _parts_by_name() -> dict[str, str]:
    parts: dict[str, str] = {}
    for part, ranks in settings("layouts").items():
        for name in chain.from_iterable(ranks):
            parts.setdefault(name, part)
    return parts


def own_columns(table: pl.DataFrame) -> list[str]:
    """Return a table's columns, less those of an earlier run."""
    return [name for name in table.columns if name != ROW and not name.startswith("cbr_")]


def columns_named_by_user(user_layout: Mapping[str, str] | None, columns: list[str]) -> Layout:
    """Return the user's choice with each column's exact name. A blank drops a part."""
    layout = {part: _named(part, name, columns) for part, name in (user_layout or {}).items()}
    if layout.get("address") and layout.get("number") and not layout.get("street"):
        # Beside a column of house numbers, the address is only the street.
        layout |= {"street": layout["address"], "address": ""}
    return layout


def named_layout(columns: list[str], user_layout: Mapping[str, str] | None, *, is_list: bool) -> Layout:
    """Return each part's column by the user's word, or else by its usual headers."""
    by_user = columns_named_by_user(user_layout, columns)
    layout = dict(by_user)
    user_chose_address = bool(layout.get("address")) and not layout.get("street")

    headers = _headers_in_role(columns, layout)
    for part in settings("layouts"):
        if part in layout or (part in LIST_ONLY and not is_list):
            continue
        free_headers = {name: header for name, header in headers.items() if name not in layout.values()}
        fitting = _best_fitting(part, free_headers)
        if fitting:
            layout[part] = fitting[0]
    if "number" not in layout and layout.get("whole_number"):
        layout |= {"number": layout.pop("whole_number"), "number_prefix": "", "number_suffix": ""}

    # A list's split columns say more than its whole address. Typed input is read as it was typed.
    is_split = bool(layout.get("street") and layout.get("number"))
    prefers_split = is_split and not user_chose_address and (is_list or "street" in by_user)
    all_parts = list(settings("layouts"))
    if layout.get("address") and not prefers_split:
        unused = all_parts[all_parts.index("number_prefix") : all_parts.index("building")]
    else:
        unused = [] if by_user.get("address") else ["address"]
    return {part: layout[part] for part in all_parts if layout.get(part) and part not in unused}


def _best_fitting(part: str, headers: Mapping[str, str]) -> list[str]:
    """Return the columns whose plain header is in the best rank of a part's usual names that has any."""
    for rank in settings("layouts")[part]:
        fitting = [name for name, header in headers.items() if header in rank]
        if fitting:
            return fitting
    return []


def _headers_in_role(columns: list[str], user_layout: Layout) -> dict[str, str]:
    """Return each column's plain header, without the role that the address column has.

    Where the address is a `Mailing Address`, its city is the `Mailing City`, and any plain `City` is another's.
    """
    headers = {name: plain_header(name) for name in columns}
    chosen_columns = [user_layout[part] for part in ("address", "street") if user_layout.get(part)]
    role = _only_role([headers[name] for name in chosen_columns or columns])
    if role is None:
        return headers
    in_role = {name: header.removeprefix(role) for name, header in headers.items() if header.startswith(role)}
    others = {name: "" if header in in_role.values() else header for name, header in headers.items()}
    return others | in_role


def _only_role(headers: list[str]) -> str | None:
    """Return the role, such as `mailing`, that the address headers have. None if they have several, or one has none."""
    address_ranks = settings("layouts")["address"]
    street_ranks = settings("layouts")["street"]
    if any(header in address_ranks[0] or header in street_ranks[0] for header in headers):
        return None
    line_names = set(chain(*address_ranks, *street_ranks))
    roles = set()
    for role in _ROLES:
        if any(header.startswith(role) and header.removeprefix(role) in line_names for header in headers):
            roles.add(role)
    return roles.pop() if len(roles) == 1 else None


def _named(part: str, name: str, columns: list[str]) -> str:
    if part not in settings("layouts"):
        raise InputError(unknown("field", part, settings("layouts")))
    if not name or name in columns:
        return name
    same = [column for column in columns if plain_header(column) == plain_header(name)]
    if len(same) != 1:
        raise InputError(unknown("column", name, columns))
    return same[0]
