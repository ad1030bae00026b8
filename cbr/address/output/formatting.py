"""From an address's parts to one line of text."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from cbr.address.fields import ID, STREET_FIELDS, UNIT_FIELDS, words_of
from cbr.address.index.buildings import ListedAddress
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.vocabulary import DIRECTIONS, STATE_NAMES, TYPES, UNIT_TYPES, UNITS_WITHOUT_VALUE

DESIGNATED_UNIT = rf"(?i)^(?:#|\d+(?:ST|ND|RD|TH) FL|(?:{'|'.join(UNIT_TYPES)})(?:[\s.#\d]|$))"
_DESIGNATORS = {word: "" for word, kind in UNIT_TYPES.items() if kind not in UNITS_WITHOUT_VALUE}
_STANDARD_WORDS = STATE_NAMES | TYPES | DIRECTIONS | _DESIGNATORS


def door(case: Mapping[str, Any]) -> str:
    """Write a case's house number with its suffix: `12A`, but `12 1/2`."""
    number = case.get("number")
    suffix = case.get("number_suffix")
    if not (number and suffix):
        return number or suffix or ""
    is_letter = len(suffix) == 1 and suffix.isalpha()
    return number + suffix if is_letter else f"{number} {suffix}"


def address(case: Mapping[str, Any]) -> str:
    """Write a case as one line."""
    unit = words_of(case, UNIT_FIELDS)
    street_line = (door(case), words_of(case, STREET_FIELDS), unit and _marked(unit))
    zip_code = case.get("zip")
    if zip_code and len(zip_code) == 9 and zip_code.isdigit():
        zip_code = f"{zip_code[:5]}-{zip_code[5:]}"
    state = case.get("state")
    state_and_zip = f"{state} {zip_code}" if state and zip_code else state or zip_code
    return ", ".join(filter(None, (" ".join(filter(None, street_line)), case.get("city"), state_and_zip)))


def label(listed: ListedAddress) -> tuple[str, str]:
    """Return a listed address's id and line. A large building's units recur in many answers, and are written once."""
    if listed.label is None:
        case = listed.case()
        listed.label = (case[ID], address(case))
    return listed.label


def in_standard_words(text: str) -> str:
    """Return an address with one spelling of each word, as a baseline's author would prepare it."""
    with_short_zip = re.sub(r"(\d{5})-\d{4}$", r"\1", comparable(text))
    return " ".join(_STANDARD_WORDS.get(word, word) for word in with_short_zip.split(" "))


@lru_cache(maxsize=10_000)
def _marked(unit: str) -> str:
    """Give a unit with no designator a number sign, as Publication 28 has it."""
    return unit if re.match(DESIGNATED_UNIT, unit) else f"#{unit}"
