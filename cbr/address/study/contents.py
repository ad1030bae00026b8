"""What a column of a typed file looks like, by its header and by its values."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from cbr.address.index.address_index import AddressIndex
from cbr.address.index.towns import town_key
from cbr.address.layouts import headers
from cbr.address.parse.cleaning import LONGEST, UNIT_WORD, comparable
from cbr.address.parse.column_parts import as_text
from cbr.address.parse.columns import LIST_ONLY
from cbr.address.parse.vocabulary import DIRECTIONS, STATES, UNIT_TYPES

# What the parts that only a list has are in a typed file.
_TYPED_PARTS = {"alt_city": "city", "status": "state", "room": "unit", "floor": "floor", "building": "building"}
_DESIGNATED_UNIT = re.compile(rf"(?:{UNIT_WORD}|#) (?:[A-Z]|\S*\d\S*)")
_ADDRESS = re.compile(r"(?:^| )\d\S* (?:\S+ )*[A-Z]{2}")
_HOUSE_NUMBER = re.compile(r"[NSEW]?\d{1,6}(?: ?[A-Z]| 1/2|-\d+| ?[NSEW]\d+)?")
_UNIT = re.compile(rf"(?:(?:{'|'.join(UNIT_TYPES)}) ?)?[\w-]{{1,4}}")
_SMALL_NUMBER = re.compile(r"\d\d?")
_ZIP = re.compile(r"\d{3,5}(?:[- ]?\d{4})?|[A-Z]\d[A-Z] ?\d[A-Z]\d")

# The share of a column's values that must look like a part.
_LEAST_SHARE = {
    "address": 0.4,
    "number": 0.7,
    "direction": 0.9,
    "street": 0.3,
    "street_type": 0.8,
    "unit": 0.8,
    "city": 0.5,
    "state": 0.5,
    "zip": 0.5,
}
_MOST_VALUES = 100
_MOST_STREET_WORDS = 7


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a sample, and the list that its values are checked against."""

    cells: pl.Series
    index: AddressIndex

    @property
    def name(self) -> str:
        """The column's header."""
        return self.cells.name

    @cached_property
    def values(self) -> list[str]:
        """Some of its filled cells, cleaned."""
        texts = as_text(self.cells).drop_nulls().head(_MOST_VALUES)
        return [text for text in map(comparable, texts.str.head(LONGEST)) if text]

    def share(self, test: Callable[[str], object]) -> float:
        """Return the share of its values that pass a test."""
        passed = sum(1 for value in self.values if test(value))
        return passed / max(len(self.values), 1)

    @cached_property
    def role(self) -> str:
        """A word such as `mail` where the header says that this is someone's other address. The site's has none."""
        role = headers.role_of(self.name)
        return "" if role == headers.SITE or self._is_second_line else role

    @cached_property
    def header_part(self) -> str:
        """The part that its header suggests, if any: `city` for `Mailing Town`."""
        part = headers.hinted_part(self.name)
        if self._is_second_line and part not in ("line2", "unit_type", "floor", "building"):
            return "unit"
        return _TYPED_PARTS.get(part, "" if part in LIST_ONLY else part)

    @cached_property
    def value_parts(self) -> set[str]:
        """The parts that its values could be. `direction` stands for both directionals."""
        tests: dict[str, Callable[[str], object]] = {
            "address": _ADDRESS.search,
            "number": _HOUSE_NUMBER.fullmatch,
            "direction": lambda value: value in DIRECTIONS,
            "street_type": lambda value: value in self.index.vocabulary.splitter.types,
            "unit": _UNIT.fullmatch,
            "city": self._is_town,
            "state": lambda value: value in STATES,
            "zip": _ZIP.fullmatch,
        }
        parts = {part for part, test in tests.items() if self.share(test) >= _LEAST_SHARE[part]}
        if headers.names_other_number(self.name):
            parts.discard("number")
        # Small whole numbers are units in any large building, and as often a count.
        if self.share(_SMALL_NUMBER.fullmatch) == 1:
            parts.discard("unit")
        if parts.isdisjoint(("address", "city")) and self.share(self._is_street) >= _LEAST_SHARE["street"]:
            parts.add("street")
        return parts

    @cached_property
    def _is_second_line(self) -> bool:
        """Whether its values are units that say so, as `APT 4` does. That outweighs any header but a unit's."""
        if headers.role_of(self.name) not in ("", headers.SITE, "2nd"):
            return False
        return self.share(_DESIGNATED_UNIT.fullmatch) >= _LEAST_SHARE["unit"]

    def _is_town(self, value: str) -> bool:
        """Say whether a value is one of the list's towns, with or without its state and ZIP."""
        words = tuple(value.split())
        state_positions = [position for position in range(1, len(words)) if words[position] in STATES]
        before_state = words[: state_positions[0]] if state_positions else words
        towns = self.index.vocabulary.towns.names
        return town_key(words) in towns or town_key(before_state) in towns

    def _is_street(self, value: str) -> bool:
        """Say whether a value is the name of one of the list's streets."""
        words = tuple(value.split())
        if len(words) > _MOST_STREET_WORDS or len(value) <= 2 or value.isdigit():
            return False
        readings = self.index.vocabulary.splitter.readings(words)
        return any(self.index.streets_named(reading.key) for reading in readings)
