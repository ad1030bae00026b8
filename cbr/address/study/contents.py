"""What a column of a typed file looks like, by its header and by its values."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from cbr.address.index.address_index import AddressIndex
from cbr.address.index.tables import STATE_NUMBERS
from cbr.address.index.towns import town_key
from cbr.address.parse.cleaning import LONGEST, UNIT_WORD, comparable
from cbr.address.parse.columns import LIST_ONLY, as_text, part_named, plain_header
from cbr.address.parse.vocabulary import DIRECTIONS, UNIT_TYPES

_NO = "(?:no|nbr|num|number)"
# Headers that suggest a part, beyond the names in config/layouts.toml.
_HEADERS = {
    "unit": rf"(?:(?:apt|apartment|suite|ste|unit|room|rm|flat|condo|trailer|secondary|subaddress)(?:or)?)+"
    rf"(?:{_NO}|id|value)?",
    "city": r"(?:(?:city|town|township|twp|municipality|muni|village|borough|postoffice)(?:or)?)+(?:name|nm)?"
    r"|csz|lastline|cityst(?:ate)?(?:zip(?:code)?)?",
    "state": r"st|prov|state(?:or)?(?:province|prov|abbr|abbrev|abbreviation|cd|code|name)?",
    "zip": r".*zip.*|postal(?:cd|code)?|postcd",
    "number": rf"(?:house|hse|hs|street|st|bldg|building)?{_NO}|house|hn",
    "number_suffix": rf"(?:house|hse|street|st)?(?:{_NO}(?:sfx|suf|suffix)|frac|fraction|half)",
    "floor": rf"(?:floor|flr|fl){_NO}?",
    "building": rf"(?:building|bldg){_NO}",
}
_OF_PLACE = r"^(?:site|situs|property|prop|location|loc|physical|residence|residential|res|home|service|address|addr)"
_OF_PERSON = re.compile(r"mail|owner|bill|^ship|employer|birth|agent|contact|prev|former|(?:2nd|3rd)$")
_OTHER_NUMBER = re.compile(r"block|blk|mile|marker|^m[mp]$|^lot")
_DESIGNATED = re.compile(rf"(?:{UNIT_WORD}|#) (?:[A-Z]|\S*\d\S*)")
_MOST_VALUES = 100


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a sample."""

    cells: pl.Series
    index: AddressIndex

    @property
    def name(self) -> str:
        """Its header."""
        return self.cells.name

    @cached_property
    def whose(self) -> str:
        """A word such as `mail` where the header says that this is someone's other address, and not the site's."""
        found = _OF_PERSON.search(plain_header(self.name))
        return found[0] if found and not self.is_second_line else ""

    @cached_property
    def is_second_line(self) -> bool:
        """Whether its values are units that say so, as `APT 4` does. That outweighs any header but a unit's."""
        is_owned = _OF_PERSON.search(plain_header(self.name).removesuffix("2nd"))
        return not is_owned and self.share(_DESIGNATED.fullmatch) >= 0.8

    @cached_property
    def named(self) -> str:
        """The part that its header suggests, if any."""
        plain = plain_header(self.name)
        if self.is_second_line and part_named(plain) not in ("line2", "unit_type", "floor", "building"):
            return "unit"
        bare = re.sub(rf"{_OF_PLACE}|^(?:{_OF_PERSON.pattern})(?:ing|ping|s)?|(?:2nd|3rd)$", "", plain)
        usual = (part for text in (plain, bare) if (part := part_named(text)) not in LIST_ONLY or part in _HEADERS)
        matching = (part for part, pattern in _HEADERS.items() for text in (plain, bare) if re.fullmatch(pattern, text))
        return next(filter(None, usual), "") or next(matching, "")

    @cached_property
    def values(self) -> list[str]:
        """Some of its filled cells, cleaned."""
        return [
            text for text in comparable(as_text(self.cells).drop_nulls().head(_MOST_VALUES).str.head(LONGEST)) if text
        ]

    def share(self, test: Callable[[str], object]) -> float:
        """Return the share of its values that pass a test."""
        return sum(bool(test(value)) for value in self.values) / max(len(self.values), 1)

    def is_town(self, value: str) -> bool:
        """Say whether a value is one of the list's towns, with or without its state and ZIP."""
        words = tuple(value.split())
        state = next((at for at in range(1, len(words)) if words[at] in STATE_NUMBERS), len(words))
        return any(town_key(own) in self.index.towns.codes for own in (words, words[:state]))

    @cached_property
    def holds(self) -> set[str]:
        """The parts that its values could be."""
        index, share = self.index, self.share
        if not self.values:
            return set()
        found = {
            "address": share(re.compile(r"(?:^| )\d\S* (?:\S+ )*[A-Z]{2}").search) >= 0.4,
            "number": share(re.compile(r"[NSEW]?\d{1,6}(?: ?[A-Z]| 1/2|-\d+| ?[NSEW]\d+)?").fullmatch) >= 0.7,
            "direction": share(DIRECTIONS.__contains__) >= 0.9,
            "street_type": share(index.splitter.types.__contains__) >= 0.8,
            "unit": share(re.compile(rf"(?:(?:{'|'.join(UNIT_TYPES)}) ?)?[\w-]{{1,4}}").fullmatch) >= 0.8,
            "city": share(self.is_town) >= 0.5,
            "state": share(STATE_NUMBERS.__contains__) >= 0.5,
            "zip": share(re.compile(r"\d{3,5}(?:[- ]?\d{4})?").fullmatch) >= 0.5,
        }
        found["number"] &= not _OTHER_NUMBER.search(plain_header(self.name))
        # Small whole numbers are units in any large building, and as often a count.
        found["unit"] &= share(re.compile(r"\d\d?").fullmatch) < 1
        found["street"] = not found["address"] and share(self._is_street) >= 0.3
        return {part for part, holds in found.items() if holds}

    def _is_street(self, value: str) -> bool:
        words = tuple(value.split())
        return (
            len(words) < 8
            and len(value) > 2
            and not value.isdigit()
            and any(own.key in self.index.street_keys for own in self.index.splitter.readings(words))
        )
