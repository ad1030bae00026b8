"""Finding the columns of a file of street centrelines."""

from collections.abc import Mapping

import polars as pl

from cbr.address.fields import STREET_FIELDS
from cbr.address.parse.column_parts import as_text
from cbr.address.parse.columns import Layout, named_layout, plain_header
from cbr.bundled import settings
from cbr.errors import InputError, unknown
from cbr.schema import ROW

# A file has a street's whole `name` in one column, or else these parts of it.
NAME_PARTS = ("premodifier", "pretype", "preseparator", "postmodifier", *STREET_FIELDS)


def find_columns(table: pl.DataFrame, user_layout: Mapping[str, str]) -> Layout:
    """Return the column of each part that the table has. The user's word comes first, and a blank leaves one out."""
    # Of columns with the same plain header, the first is kept.
    columns = {plain_header(name): name for name in reversed(table.columns) if name != ROW}
    by_user = _checked(user_layout, columns, table)
    by_headers = {}
    for part, headers in settings("streets").items():
        by_headers[part] = next((columns[header] for header in headers if header in columns), "")
    for part in ("city", "zip"):
        # One named column serves both sides.
        left = by_user.get(f"left_{part}")
        right = by_user.get(f"right_{part}", by_headers[f"right_{part}"])
        if left and not right:
            by_user[f"right_{part}"] = left

    name_parts = _name_parts(list(columns.values()), by_user)
    whole_name = by_user.get("name") or (by_headers["name"] if "street" not in by_user else "")
    if not whole_name:
        return _without_blanks(by_headers | {"name": ""} | name_parts | by_user)

    layout = _without_blanks(by_headers | by_user)
    layout = {part: name for part, name in layout.items() if part not in NAME_PARTS}
    # A column called Street, beside one for the type, may hold the name with its type or without.
    may_be_bare = "name" not in by_user and whole_name == name_parts.get("street") and len(name_parts) > 1
    if may_be_bare and not _has_mostly_several_words(table[whole_name]):
        del layout["name"]
        return layout | name_parts
    return layout


def visible_columns(table: pl.DataFrame) -> list[str]:
    """Return the columns that the user's file has, without those that reading it has added."""
    return [name for name in table.columns if not name.startswith("cbr_")]


def _checked(user_layout: Mapping[str, str], columns: Mapping[str, str], table: pl.DataFrame) -> Layout:
    """Return the user's layout with each column as the table spells it. Refuse an unknown part or column."""
    known_parts = [*settings("streets"), *NAME_PARTS]
    layout = {}
    for part, name in user_layout.items():
        if part not in known_parts:
            raise InputError(unknown("field", part, known_parts))
        if name and plain_header(name) not in columns:
            raise InputError(unknown("column", name, visible_columns(table)))
        layout[part] = columns[plain_header(name)] if name else ""
    return layout


def _name_parts(names: list[str], by_user: Layout) -> Layout:
    """Return the columns of a street name's parts, found as in a list of addresses."""
    fixed = {part: by_user[part] for part in NAME_PARTS if part in by_user}
    layout = named_layout(names, {"address": ""} | fixed, is_list=True)
    return {part: layout[part] for part in NAME_PARTS if part in layout}


def _without_blanks(layout: Layout) -> Layout:
    return {part: name for part, name in layout.items() if name}


def _has_mostly_several_words(cells: pl.Series) -> bool:
    has_space = as_text(cells).str.contains(" ")
    return has_space.sum() > has_space.count() / 2
