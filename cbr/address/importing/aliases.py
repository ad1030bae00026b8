"""From a table of street aliases to rules."""

from collections.abc import Mapping

import polars as pl

from cbr.address.index.streets import Street
from cbr.address.index.towns import Towns, town_name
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
        return [comparable(text or "") for text in as_text(table[layout[part]])]

    rules = []
    left_out = []
    for row, alias, street, city in zip(table[ROW], cleaned("alias"), cleaned("street"), cleaned("city"), strict=True):
        listed_street = finder.streets.as_typed(street) if alias else None
        towns = _towns_with_street(listed_street, city, finder.vocabulary.towns) if listed_street else []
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


def _towns_with_street(street: Street, city: str, towns: Towns) -> list[str]:
    """Return the towns that have a street, within a city if one is named. A blank stands for rows with no town."""
    places = [segment.place for segment in street.segments]
    if city and towns.names:
        city_key = towns.listed_key(town_name(city))
        places = [place for place in places if city_key and place.is_in(city_key)]
    return [towns.names.get(town, "") for town in sorted({place.town for place in places})]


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
