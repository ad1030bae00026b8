"""The last check of an answer: each typed number, directional and type is in the case, or is a named repair.

The search is clever, and so can be wrong. This check is plain, and shares only the vocabulary with it.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from cbr.address.fields import DOOR_FIELDS, STREET_FIELDS, UNIT_FIELDS, words_of
from cbr.address.parse.vocabulary import CARDINALS, DIRECTIONS, ORDINALS, ROAD_TYPES, TYPES

_NUMBER = "number"
_DIRECTIONAL = "directional"
_TYPE = "type"

_OTHER_FIELDS = (*DOOR_FIELDS, *UNIT_FIELDS, "city", "alt_city", "state")
_WORD = re.compile(r"(\d+)(?:(?:ST|ND|RD|TH)\b)?|([A-Z]+)|,")
_NUMBER_WORDS = CARDINALS | ORDINALS
# NO may stand for NUMBER.
_DIRECTIONS = {word: full for word, full in DIRECTIONS.items() if word != "NO"}
_QUADRANTS = ("NORTHEAST", "NORTHWEST", "SOUTHEAST", "SOUTHWEST")
_TYPES = {word: TYPES[word] for word in ROAD_TYPES} | {"SAINT": "STREET", "DOCTOR": "DRIVE"}
# A route has many names: `CR 12`, `COUNTY ROAD 12`, `ST HWY 12`.
_ROUTE_TYPES = ("ROAD", "ROUTE", "HIGHWAY", "STREET", "LOOP")
_ROUTE = re.compile(r"[A-Z]\W*\d+\b|[A-Z]\w* [A-Z]{1,2}$")

# A word's kind, and its standard form.
Word = tuple[str, str]


class Repairs(NamedTuple):
    """The typed words that an answer accounts for.

    Attributes:
        changed: those of the parts for which it names a change, such as `street: MIAN -> MAIN`.
        passed_over: those that it takes for a remark, for another name of the place, or for a rule's.
    """

    changed: str = ""
    passed_over: str = ""


def lost_word(text: str, case: Mapping[str, Any], repairs: Repairs) -> str | None:
    """Return a typed word that went nowhere, if one did. The text is in capitals, and has no ZIP."""
    typed = _words(text)
    street = words_of(case, STREET_FIELDS).upper()
    street_words = _words(street)
    unexplained = typed - street_words - _words(", ".join(filter(None, map(case.get, _OTHER_FIELDS))).upper())
    if not unexplained:
        return None

    passed_over = _words(repairs.passed_over)
    untyped_kinds = {kind for kind, _ in street_words - typed if kind != _NUMBER}
    for kind, word in sorted(unexplained - _words(repairs.changed)):
        if kind == _TYPE and _has_type(street, word):
            continue
        # In `45 OAK AVE, NW`, the NW is no city if the case is `45 OAK AVE NE`.
        if (kind, word) not in passed_over or kind in untyped_kinds:
            return word
    return None


def _words(text: str) -> set[Word]:
    """Return a text's numbers, directionals and types."""
    words: list[Word] = []
    previous = ""
    for digits, letters in _WORD.findall(text):
        if digits:
            words.append((_NUMBER, digits.lstrip("0")))
        elif _DIRECTIONS.get(previous, "?") + _DIRECTIONS.get(letters, "?") in _QUADRANTS:
            # N W.
            words[-1] = (_DIRECTIONAL, _DIRECTIONS[previous] + _DIRECTIONS[letters])
        elif letters in _DIRECTIONS:
            words.append((_DIRECTIONAL, _DIRECTIONS[letters]))
        elif letters in _TYPES:
            words.append((_TYPE, _TYPES[letters]))
        elif previous in CARDINALS and previous + letters in _NUMBER_WORDS and letters:
            # TWENTY FIRST.
            words[-1] = (_NUMBER, str(_NUMBER_WORDS[previous + letters]))
        elif letters in _NUMBER_WORDS:
            words.append((_NUMBER, str(_NUMBER_WORDS[letters])))
        previous = letters
    return set(words)


def _has_type(street: str, full_type: str) -> bool:
    """Say whether a listed street has a type in a spelling of the list's own, as `BL` is of `BOULEVARD`."""
    if full_type in _ROUTE_TYPES and _ROUTE.search(street):
        return True
    short_words = [word for word in street.split()[1:] if 1 < len(word) <= 4 and word.isalpha() and word not in TYPES]
    return any(re.match(".*".join(word), full_type) for word in short_words)
