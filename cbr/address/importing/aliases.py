"""From a table of street aliases to rules."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.index.towns import town_name
from cbr.address.match.finder import CandidateFinder
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.columns import as_text, own_columns, plain_header
from cbr.errors import InputError, unknown
from cbr.schema import ROW
from cbr.store.decisions import Rule

_HEADERS = {
    "alias": "alias aliasname aliasstreet streetalias aka oldname oldstreet old formername former variant typed from",
    "street": "officialname officialstreet official newname newstreet new primaryname street streetname name meant to",
    "city": "city town municipality",
}
_MOST_NAMED = 5


def alias_rules(
    table: pl.DataFrame, given: Mapping[str, str] | None, finder: CandidateFinder
) -> tuple[list[Rule], list[str]]:
    """Return a rule for each alias in each town that has its street, and a note on the rows that give none."""
    columns, index = _columns(own_columns(table), given or {}), finder.index
    blank = pl.repeat("", table.height, eager=True)
    aliases, streets, cities = (comparable(as_text(table[columns[p]])) if p in columns else blank for p in _HEADERS)
    meant, rules, unused = dict(zip(streets, finder.streets.meanings(streets.to_list()), strict=True)), [], []
    for row, alias, street, city in zip(table[ROW], aliases, streets, cities, strict=True):
        listed = [own for own, found, *_ in meant[street] if not found & ~faults.FORMATTING]
        is_own = np.isin(index.segments.street, listed[:1])
        if city and index.towns.names:
            code = index.towns.codes.get(town_name(city).replace(" ", ""), -2)
            is_own &= (index.segments.town == code) | (index.segments.alt == code)
        towns = np.unique(index.segments.town[is_own]).tolist() if alias else []
        rules += [Rule("street", index.towns.names[town] if town >= 0 else "", alias, street) for town in towns]
        unused += [f"row {row} ({street or 'blank'}{f', {city}' * bool(city)})"] * (not towns)
    examples = f"{len(unused):,}, such as {', '.join(unused[:_MOST_NAMED])}."
    if not rules:
        raise InputError(
            f"No row has an alias and, in {columns['street']!r}, a street of the list. Nothing was stored."
        )
    return rules, [f"Rows left out, as they lack an alias or a street of the list: {examples}"] * bool(unused)


def _columns(names: list[str], given: Mapping[str, str]) -> dict[str, str]:
    for part, name in given.items():
        if part not in _HEADERS or name and name not in names:
            raise InputError(unknown("column", name, names) if part in _HEADERS else unknown("field", part, _HEADERS))
    plain = {plain_header(name): name for name in names if name not in given.values()}
    found = {part: next((plain[h] for h in headers.split() if h in plain), "") for part, headers in _HEADERS.items()}
    found = {part: name for part, name in (found | dict(given)).items() if name}
    if not {"alias", "street"} <= found.keys():
        raise InputError(
            f"A table of aliases needs the columns alias and street. It has: {', '.join(names[:60])}. "
            "Name them with --map alias=COLUMN --map street=COLUMN."
        )
    return found
