"""A table's layout, from its values, its headers and the user's word."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

from cbr.address.layouts import affixes, places, units, whole_lines
from cbr.address.layouts.addresses import Address, addresses_in, split_address
from cbr.address.layouts.profiles import FEW_VALUES, NEARLY_ALL, Column, columns_of
from cbr.address.layouts.site import Site
from cbr.address.parse.columns import LIST_ONLY, Layout, columns_named_by_user, named_layout, own_columns
from cbr.advice import advised
from cbr.bundled import settings
from cbr.errors import InputError

_MAIN_PARTS = ("address", "number", "street")
_PLACE_PARTS = ("city", "alt_city", "state", "zip")
# The values of these show little, so they go by their usual headers. They need a split address.
_SMALL_STREET_PARTS = ("number_prefix", "whole_number", "premodifier", "preseparator", "postmodifier")
_MOST_COLUMNS_NAMED = 60


class Guess(NamedTuple):
    """Each part's column.

    Attributes:
        spare: the unused columns that look like a part of this address, each with that part.
        other_addresses: for each other address that the rows have, a column of it.
        after_others: the columns that stand just after such an address, as its second line and its city do.
    """

    layout: Layout
    spare: dict[str, str]
    other_addresses: list[str]
    after_others: list[str]


def guess_layout(table: pl.DataFrame, user_layout: Mapping[str, str] | None, *, is_list: bool) -> Guess:
    """Find the site's address in a table. The `user_layout` stands, and there a blank drops a part."""
    columns = columns_of(table)
    by_name = {column.name: column for column in columns}
    by_user = columns_named_by_user(user_layout, list(by_name))
    by_headers = named_layout(list(by_name), by_user, is_list=is_list)

    reserved = [name for part, name in by_user.items() if part not in _MAIN_PARTS]
    usable = [column for column in columns if column.name not in reserved]
    found = addresses_in(usable)
    address = _address_to_read(found, usable, by_user, by_headers)
    if address is None:
        names = ", ".join(own_columns(table)[:_MOST_COLUMNS_NAMED])
        problem = f"No column holds the street or the address. The columns are: {names}."
        raise InputError(advised(problem, "no_address_in_list" if is_list else "no_address"))

    others = [other for other in found if not set(other.columns) & set(address.columns) and not other.is_guess]
    site = Site(address, others, columns)
    site.chosen = {part: by_name[name] for part, name in by_user.items() if name and part not in _MAIN_PARTS}
    if address.streets:
        affixes.choose_affixes(site)
    _choose_by_headers(site, {part: by_name[name] for part, name in by_headers.items()})
    places.choose_places(site)
    units.choose_unit(site)

    spare = affixes.spare_affixes(site) if address.streets else {}
    spare |= {column.name: "building" if "unit" in site.chosen else "unit" for column in units.spare_units(site)}
    main_columns = dict(zip(_MAIN_PARTS, (address.lines, address.numbers, address.streets), strict=True))
    layout = {part: column.name for part, column in (main_columns | site.chosen).items() if column} | by_user
    parts = [part for part in settings("layouts") if layout.get(part) and (is_list or part not in LIST_ONLY)]
    other_addresses = [other.columns[0].name for other in others]
    after_others = [column.name for column in columns if site.follows_other_address(column)]
    return Guess({part: layout[part] for part in parts}, spare, other_addresses, after_others)


def typed_layout(table: pl.DataFrame, user_layout: Mapping[str, str] | None) -> Layout:
    """Return the columns of a typed file by their headers, or by their values where no header names a street."""
    layout = named_layout(own_columns(table), user_layout, is_list=False)
    if "address" in layout or "street" in layout:
        return layout
    return guess_layout(table, user_layout, is_list=False).layout


def _address_to_read(
    found: Sequence[Address], columns: Sequence[Column], by_user: Layout, by_headers: Layout
) -> Address | None:
    """Return the address that the user named, or else the likeliest site, or else what the headers name."""
    by_name = {column.name: column for column in columns}
    is_named = by_user.get("address") or by_user.get("street")
    if found and not is_named:
        return _as_user_allows(found[0], by_user, by_name)

    lines, numbers, streets = (by_name.get((by_headers | by_user).get(part, "")) for part in _MAIN_PARTS)
    if streets and not numbers and not streets.holds_lines and "number" not in by_user:
        split = split_address(streets, [column for column in columns if column is not streets], columns)
        numbers = split.numbers if split else None
    if not (streets and numbers):
        lines = lines or streets
        return _with_repeats(Address(lines=lines), found) if lines else None
    if "address" not in by_user:
        confirming = (column for column in columns if column.holds_lines and _confirms(column, numbers, streets))
        lines = next(confirming, None)
    return Address(lines, numbers, streets)


def _with_repeats(address: Address, found: Sequence[Address]) -> Address:
    """Return a column of whole addresses with the other columns that hold the same, which are then no rivals."""
    same = [column for other in found if address.lines in other.columns for column in other.columns]
    return Address(lines=address.lines, repeats=[column for column in same if column is not address.lines])


def _confirms(lines: Column, numbers: Column, streets: Column) -> bool:
    return whole_lines.has_numbers_of(lines, numbers) and whole_lines.has_streets_of(lines, streets)


def _as_user_allows(address: Address, by_user: Layout, by_name: Mapping[str, Column]) -> Address | None:
    """Return an address without the columns that the user has dropped, and with the number that she has named."""
    lines = None if "address" in by_user else address.lines
    numbers = by_name.get(by_user["number"]) if "number" in by_user else address.numbers
    streets = None if "street" in by_user else address.streets
    if numbers and streets:
        return Address(lines, numbers, streets, address.repeats)
    return Address(lines=lines, repeats=address.repeats) if lines else None


def _choose_by_headers(site: Site, columns_by_part: Mapping[str, Column]) -> None:
    """Take the parts whose values show little, such as a floor or a status, by their usual headers."""
    for part, column in columns_by_part.items():
        is_found_by_values = part in (*_MAIN_PARTS, *_PLACE_PARTS, *affixes.AFFIX_PARTS)
        if is_found_by_values or part in site.chosen or column not in site.free_columns():
            continue
        numbers = site.address.numbers
        if part in _SMALL_STREET_PARTS and not numbers:
            continue
        if part == "number_prefix" and numbers and numbers.standard_part == "whole_number":
            continue
        is_of_other_address = part in ("line2", "unit", "zip4") and site.follows_other_address(column)
        if not is_of_other_address and not (part == "building" and _holds_kinds_of_building(column)):
            site.chosen[part] = column


def _holds_kinds_of_building(column: Column) -> bool:
    """Say whether a column says what each building is, such as `house`, and not which one it is."""
    is_always_filled = column.cells.count() >= max(NEARLY_ALL * len(column.cells), FEW_VALUES)
    return is_always_filled and column.share(lambda value: value.isalpha() and len(value) > 2) >= NEARLY_ALL
