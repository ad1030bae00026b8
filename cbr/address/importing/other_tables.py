"""Telling an official address list from a table of other cases, which may have addresses too."""

import re

import polars as pl

from cbr.address.fields import plain_header
from cbr.address.layouts.addresses import addresses_in
from cbr.address.layouts.headers import SITE
from cbr.address.layouts.profiles import Column, columns_of
from cbr.schema.kinds import are_personal_names

_PERSON_HEADER = re.compile(r"(?:first|given|last|family|sur|l)name|dob|.*birth(?:date|day)|dateofbirth")
_EMAIL = re.compile(r"\S+@\S.*")
# A tax roll names people too.
_ROLES_ON_A_ROLL = ("own", "taxpayer", "agent", "mail", "prev")
_ROLL_HEADER = re.compile(r".*(?:parcel|assess|acre|deed|zoning).*|apn|pin|bbl")


def why_no_list(table: pl.DataFrame) -> str | None:
    """Return why a table is no list of addresses, or None if it may be one."""
    columns = columns_of(table)
    addresses = addresses_in(columns)
    if not addresses:
        # A header such as `street` shows that a list was meant, and its import says what it lacks.
        names_address = any(column.standard_part in ("address", "street") for column in columns)
        return None if names_address else "No column holds street addresses"

    site = addresses[0]
    if site.role not in ("", SITE):
        return f"The addresses in {site.columns[0].name!r} are where people get their mail"
    is_roll = any(_ROLL_HEADER.fullmatch(plain_header(column.name)) for column in columns)
    if is_roll or (len(addresses) > 1 and site.scatter < addresses[1].scatter):
        return None
    people = [column for column in columns if column not in site.columns and _is_about_people(column)]
    return f"The column {people[0].name!r} shows that the rows are people" if people else None


def _is_about_people(column: Column) -> bool:
    if column.role in _ROLES_ON_A_ROLL:
        return False
    # An address point may name the clerk who edited it, who is the same in many rows.
    if column.is_sparse or column.distinct_count < min(len(column.cells), 200) / 4:
        return False
    if _PERSON_HEADER.fullmatch(plain_header(column.name)):
        return True
    return column.share(_EMAIL.fullmatch) >= 0.5 or (not column.hint and are_personal_names(column.values))
