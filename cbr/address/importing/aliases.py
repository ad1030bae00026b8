"""From a table of street aliases to rules."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.towns import town_name
from cbr.address.match.finder import CandidateFinder
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.column_parts import as_text
from cbr.address.parse.columns import own_columns, plain_header
from cbr.errors import InputError, unknown
from cbr.schema import ROW
from cbr.store.decisions import Rule

# The headers that each part may have, the likeliest first.
_HEADERS = {
    "alias": "alias aliasname aliasstreet streetalias aka oldname oldstreet old formername former variant typed from",
    "street": "officialname officialstreet official newname newstreet new primaryname street streetname name meant to",
    "city": "city town municipality",
}
_MOST_ROWS_NAMED = 5
_MOST_COLUMNS_NAMED = 60


def alias_rules(
    table: pl.DataFrame, user_layout: Mapping[str, str] | None, finder: CandidateFinder
) -> tuple[list[Rule], list[str]]:
    """Return a rule for each alias in each town that has its street, and a note on the rows that give none."""
    layout = _find_columns(own_columns(table), user_layout or {})

    def cleaned(part: str) -> list[str]:
        if part not in layout:
            return [""] * table.height
        return comparable(as_text(table[layout[part]])).to_list()

    streets = cleaned("street")
    street_codes = _listed_streets(streets, finder)
    rules = []
    left_out = []
    for row, alias, street, city in zip(table[ROW], cleaned("alias"), streets, cleaned("city"), strict=True):
        towns = []
        if alias and street in street_codes:
            towns = _towns_with_street(street_codes[street], city, finder.index)
        rules += [Rule("street", town, alias, street) for town in towns]
        if not towns:
            place = f", {city}" if city else ""
            left_out.append(f"row {row} ({street or 'blank'}{place})")

    if not rules:
        raise InputError(f"No row has an alias and, in {layout['street']!r}, a street of the list. Nothing was stored.")
    if not left_out:
        return rules, []
    examples = ", ".join(left_out[:_MOST_ROWS_NAMED])
    return rules, [
        f"Rows left out, as they lack an alias or a street of the list: {len(left_out):,}, such as {examples}."
    ]


def _listed_streets(streets: list[str], finder: CandidateFinder) -> dict[str, int]:
    """Return the code in the index of each street that the list has, with no repair but of formatting."""
    codes = {}
    for street, meanings in zip(streets, finder.streets.meanings(streets), strict=True):
        as_typed = [code for code, street_faults, *_ in meanings if not street_faults & ~faults.FORMATTING]
        if as_typed:
            codes[street] = as_typed[0]
    return codes


def _towns_with_street(street_code: int, city: str, index: AddressIndex) -> list[str]:
    """Return the towns that have a street, within a city if one is named. A blank stands for rows with no town."""
    segments = index.segments
    is_wanted = segments.street == street_code
    if city and index.towns.names:
        city_code = index.towns.codes.get(town_name(city).replace(" ", ""))
        if city_code is None:
            return []
        is_wanted &= (segments.town == city_code) | (segments.alt == city_code)
    towns = np.unique(segments.town[is_wanted]).tolist()
    return [index.towns.names[town] if town >= 0 else "" for town in towns]


def _find_columns(names: list[str], user_layout: Mapping[str, str]) -> dict[str, str]:
    """Return each part's column. The user's word comes first, and a blank leaves a part out."""
    for part, name in user_layout.items():
        if part not in _HEADERS:
            raise InputError(unknown("field", part, _HEADERS))
        if name and name not in names:
            raise InputError(unknown("column", name, names))

    free_columns = {plain_header(name): name for name in names if name not in user_layout.values()}
    layout = {}
    for part, headers in _HEADERS.items():
        matching = (free_columns[header] for header in headers.split() if header in free_columns)
        name = user_layout.get(part, next(matching, ""))
        if name:
            layout[part] = name
    if "alias" not in layout or "street" not in layout:
        raise InputError(
            f"A table of aliases needs the columns alias and street. It has: {', '.join(names[:_MOST_COLUMNS_NAMED])}. "
            "Name them with --map alias=COLUMN --map street=COLUMN."
        )
    return layout
