"""Writing a new address as its list writes the others."""

from collections.abc import Mapping
from string import capwords

import polars as pl

from cbr.address.index.towns import town_name
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.vocabulary import DIRECTIONS, STATES, TYPES, UNIT_TYPES
from cbr.store.decisions import Case

# For the fields with a fixed vocabulary, the standard form of each spelling.
_VOCABULARIES: dict[str, Mapping[str, str]] = {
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
    case = dict(typed)
    is_upper_case_list = cases["street"].str.contains(r"\p{Ll}").sum() < cases.height / 2
    for field in ("street", "city", *_VOCABULARIES):
        text = typed[field]
        if not text:
            continue
        is_initials = field == "state" or (field.endswith("directional") and len(text) <= 2)
        in_list_case = text if is_upper_case_list or is_initials else capwords(text)
        case[field] = _commonest_spelling(cases[field], text) or in_list_case

    cases = cases.select("street", "city", "state", "zip")
    in_place = cases
    if case["city"]:
        in_place = cases.filter(pl.col("city") == case["city"])
    elif case["zip"]:
        in_place = cases.filter(pl.col("zip").str.starts_with(case["zip"][:5]))
    on_street = in_place.filter(pl.col("street") == case["street"])

    case["city"] = case["city"] or _only_value("city", in_place)
    case["state"] = case["state"] or _only_value("state", in_place, cases)
    case["zip"] = case["zip"] or _only_value("zip", on_street, in_place)
    return case


def _only_value(field: str, *groups: pl.DataFrame) -> str | None:
    """Return a field's value in the first group of cases that has just one. Of a ZIP+4, the ZIP counts."""
    for cases in groups:
        values = cases[field].str.replace(r"^(\d{5})-?\d{4}$", "$1").drop_nulls().unique()
        if len(values) == 1:
            return values[0]
    return None


def _commonest_spelling(column: pl.Series, text: str) -> str | None:
    """Return the list's commonest spelling of what a text means: `Street` for `ST`, if the list spells it out."""
    vocabulary = _VOCABULARIES.get(column.name)

    def meaning(spelling: str) -> str:
        return vocabulary.get(spelling, spelling) if vocabulary else town_name(spelling)

    wanted = meaning(text)
    spellings = column.drop_nulls().value_counts(sort=True)[column.name]
    for spelling in spellings:
        if meaning(comparable(spelling)) == wanted:
            return spelling
    return None
