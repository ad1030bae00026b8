"""What makes an address the same address in another edition, however that one spells or splits it."""

from collections.abc import Callable

import polars as pl

from cbr.address.fields import DOOR_FIELDS, STREET_FIELDS, UNIT_FIELDS
from cbr.address.index.towns import town_name
from cbr.address.index.urbanizations import urbanization_column
from cbr.address.output import formatting
from cbr.address.output.column_texts import for_each_text, join, lines_of
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.doors import door_key, unit_keys
from cbr.address.parse.masking import zip_key
from cbr.address.parse.phrases import StreetSplitter
from cbr.address.parse.vocabulary import STATES
from cbr.schema import KEY

# It knows no list's own street types, so that every edition is read alike.
_SPLITTER = StreetSplitter({})


def identities(cases: pl.DataFrame) -> pl.Series:
    """Return each case's door, street, unit and place as one key. The ZIP counts only where there is no city."""

    def keys(key_of: Callable[[str], str], *fields: str | None) -> pl.Series:
        """Return for each case the key of the joined text of some fields."""
        columns = [name for name in fields if name and name in cases.columns]
        if not columns:
            return pl.repeat("", cases.height, eager=True)
        texts = cases.select(join(*columns)).to_series()
        return for_each_text(texts, lambda text: key_of(comparable(text)))

    city = keys(town_name, "city")
    zip_code = keys(zip_key, "zip")
    parts = [
        keys(_door_key, *DOOR_FIELDS),
        keys(_street_key, *STREET_FIELDS),
        keys(lambda text: unit_keys(text)[1], *UNIT_FIELDS),
        city.zip_with(city != "", zip_code),
        keys(lambda text: STATES.get(text, text), "state"),
        keys(str, urbanization_column(cases.columns)),
    ]
    return pl.select(pl.concat_str(parts, separator="|")).to_series()


def _door_key(text: str) -> str:
    """A leading zero counts: a list may have both `0120` and `120`."""
    leading_zero = "0" if text.startswith("0") else ""
    return leading_zero + door_key(text)


def _street_key(text: str) -> str:
    return _SPLITTER.identity(text) or text


def ids_of_labels(cases: pl.DataFrame, labels: list[str]) -> list[list[str]]:
    """Return the ids of the cases with each label. Failing that, of the only case that differs just in its ZIP."""
    label_texts = pl.Series(labels, dtype=pl.String)
    # Only the cases with one of the labels' house numbers are written out.
    numbers = label_texts.str.extract(r"\d+", 0)
    cases = cases.filter(pl.col("number").str.extract(r"\d+", 0).is_in(numbers.implode()))
    lines = _standard_lines(lines_of(cases))

    ids_by_line: dict[str, list[str]] = {}
    ids_without_zip: dict[str, list[str]] = {}
    for case_id, line, city in zip(cases[KEY], lines, cases["city"], strict=True):
        ids_by_line.setdefault(line, []).append(case_id)
        if city is not None:
            ids_without_zip.setdefault(_without_zip(line), []).append(case_id)

    def ids_of(line: str) -> list[str]:
        if line in ids_by_line:
            return ids_by_line[line]
        in_any_zip = ids_without_zip.get(_without_zip(line), [])
        return in_any_zip if len(in_any_zip) == 1 else []

    return [ids_of(line) for line in _standard_lines(labels)]


def _standard_lines(addresses: list[str]) -> list[str]:
    """Return addresses with one spelling of each word, and single spaces."""
    return [" ".join(formatting.in_standard_words(address).split()) for address in addresses]


def _without_zip(line: str) -> str:
    return line[:-6] if line[-5:].isdigit() else line
