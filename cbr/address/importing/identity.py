"""What makes an address the same address in another edition, however that one spells or splits it."""

from collections.abc import Callable

import polars as pl

from cbr.address.fields import DOOR_FIELDS, STREET_FIELDS, UNIT_FIELDS
from cbr.address.index.tables import distinct_texts
from cbr.address.index.towns import town_name
from cbr.address.index.urbanizations import urbanization_column
from cbr.address.output import formatting
from cbr.address.parse.doors import door_key, unit_keys
from cbr.address.parse.phrases import StreetSplitter
from cbr.address.parse.vocabulary import STATES
from cbr.schema import KEY

_SPLITTER = StreetSplitter({})


def identities(cases: pl.DataFrame) -> pl.Series:
    """Return each case's door, street, unit and place. The ZIP counts only where there is no city."""

    def part(standard: Callable[[str], str], *fields: str | None) -> pl.Series:
        if not (names := [name for name in fields if name and name in cases.columns]):
            return pl.repeat("", cases.height, eager=True)
        texts, which = distinct_texts(cases, *names)
        return pl.Series(list(map(standard, texts)), dtype=pl.String).gather(which)

    city = part(town_name, "city")
    parts = [
        part(lambda text: "0" * text.startswith("0") + door_key(text), *DOOR_FIELDS),
        part(_street, *STREET_FIELDS),
        part(lambda text: unit_keys(text)[1], *UNIT_FIELDS),
        city.zip_with(city != "", part(lambda text: text[:5], "zip")),
        part(lambda text: STATES.get(text, text), "state"),
        part(str, urbanization_column(cases.columns)),
    ]
    return pl.select(pl.concat_str(parts, separator="|")).to_series()


def ids_of_labels(cases: pl.DataFrame, labels: list[str]) -> list[list[str]]:
    """Return the ids of the cases with each label: with its ZIP, or else the only one with another."""
    numbers = pl.Series(labels, dtype=pl.String).str.extract(r"\d+", 0)
    near = cases.filter(pl.col("number").str.extract(r"\d+", 0).is_in(numbers.implode()))
    listed = formatting.in_standard_words(near.select(formatting.address()).to_series())
    with_zip: dict[str, list[str]] = {}
    without: dict[str, list[str]] = {}
    for key, line, has_city in zip(near[KEY], map(_spaced, listed), near["city"].is_not_null(), strict=True):
        with_zip.setdefault(line, []).append(key)
        if has_city:
            without.setdefault(_less_zip(line), []).append(key)
    wanted = map(_spaced, formatting.in_standard_words(pl.Series(labels, dtype=pl.String)))
    return [with_zip.get(line) or (own if len(own := without.get(_less_zip(line), [])) == 1 else []) for line in wanted]


def _street(text: str) -> str:
    readings = _SPLITTER.readings(tuple(text.split())) if text else []
    return ",".join([readings[0].key, *readings[0].affixes]) if readings else text


def _spaced(line: str) -> str:
    return " ".join(line.split())


def _less_zip(line: str) -> str:
    return line[:-6] if line[-5:].isdigit() else line
