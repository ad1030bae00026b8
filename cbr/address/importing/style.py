"""Writing a new address as its list writes the others."""

from collections.abc import Mapping
from string import capwords

import polars as pl

from cbr.address.index.towns import town_name
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.vocabulary import DIRECTIONS, STATES, TYPES, UNIT_TYPES
from cbr.store.decisions import Case

_MEANINGS: dict[str, Mapping[str, str]] = {
    "predirectional": DIRECTIONS,
    "postdirectional": DIRECTIONS,
    "street_type": TYPES,
    "unit_type": UNIT_TYPES,
    "state": STATES,
}


def in_style_of(cases: pl.DataFrame, typed: Case) -> Case:
    """Return a case's fields in the list's usual spellings. A town, state or ZIP that was not typed is filled in.

    That is done only where the typed place, or the street in it, has just one.
    """
    is_upper, case = 2 * cases["street"].str.contains(r"\p{Ll}").sum() < cases.height, dict(typed)
    for name in ("street", "city", *_MEANINGS):
        if text := typed[name]:
            is_as_typed = is_upper or name == "state" or len(text) < 3 and name.endswith("directional")
            case[name] = _usual(cases[name], text) or (text if is_as_typed else capwords(text))
    cases = cases.select("street", "city", "state", "zip")
    in_zip = cases.filter(pl.col("zip").str.starts_with(case["zip"][:5])) if case["zip"] else cases
    in_town = cases.filter(pl.col("city") == case["city"]) if case["city"] else in_zip
    places = [in_town.filter(pl.col("street") == case["street"]), in_town]
    for name, parts in (("city", places[1:]), ("state", [in_town, cases]), ("zip", places)):
        values = (own[name].str.replace(r"^(\d{5})-?\d{4}$", "$1").drop_nulls().unique() for own in parts)
        case[name] = case[name] or next((own[0] for own in values if len(own) == 1), None)
    return case


def _usual(column: pl.Series, text: str) -> str | None:
    """Return the list's commonest spelling of what a text means."""

    def meaning(own: str) -> str:
        return known.get(own, own) if (known := _MEANINGS.get(column.name)) else town_name(own)

    spellings = column.drop_nulls().value_counts(sort=True)[column.name]
    pairs = zip(spellings, comparable(spellings), strict=True)
    return next((own for own, plain in pairs if meaning(plain) == meaning(text)), None)
