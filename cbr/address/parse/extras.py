"""The words around the number and the street: a unit, a remark, or a place that the list does not know."""

import re
from collections.abc import Container
from enum import Enum, auto
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from rapidfuzz.distance import OSA, LCSseq

from cbr.address import faults
from cbr.address.parse.cleaning import DOOR, UNIT
from cbr.address.parse.phrases import Words
from cbr.address.parse.vocabulary import (
    BRANCHES,
    COMMON_TYPES,
    DIRECTIONS,
    ELSEWHERE,
    LEADING_ON,
    ONLY_TYPES,
    ORDINALS,
    ROAD_TYPES,
    TYPES,
    UNIT_TYPES,
    UNITS_WITHOUT_VALUE,
)

# What follows one of these is about the neighbourhood or the recipient, whatever numbers it holds.
_REMARKS = frozenset(("AT", "&", "AND", "NEAR", "CORNER", "OFF", "C/O", "ATTN", "ATTENTION", "BOX"))
# With no comma before the house number, only words like these show that the others name a recipient.
_RECIPIENT = frozenset(
    """
    C/O ATTN ATTENTION MR MRS MS MISS REV RESIDENT RESIDENTS OCCUPANT OWNER TENANT FAMILY TRUST TRUSTEE ESTATE
    INC INCORPORATED LLC LLP LP LTD PC PLLC COMPANY CORP CORPORATION ASSOCIATION ASSN DEPT DEPARTMENT
    """.split()
)
_FILLERS = frozenset("NO NUMBER NUM AT LOCATED ADDRESS ADDR DELIVER SHIP SEND MAIL".split())
_LONG_UNIT_WORDS = ("UNIT", "SUITE", "APARTMENT", "BUILDING", "FLOOR")
_JOINING = frozenset(("&", "AND", "OR", "TO", "/", "THRU"))
_NUMBERED = re.compile(rf"[0-9{DOOR}]")
_ORDINAL = re.compile(r"\d+(?:ST|ND|RD|TH)")


class _After(Enum):
    """What the word before the present one was."""

    COMMA = auto()
    DESIGNATOR = auto()
    UNIT = auto()
    STRAY = auto()


class Extras(NamedTuple):
    """The words before or after a street, sorted into a unit and the rest."""

    unit: str
    is_bare: bool
    # Runs of words that are no unit.
    strays: tuple[Words, ...]
    ends_in_stray: bool


def could_be_unit(word: str, unit_words: Container[str]) -> bool:
    """Say whether a word could be a unit with no designator."""
    is_numbered = bool(_NUMBERED.search(word)) and not _ORDINAL.fullmatch(word)
    return is_numbered or len(word) == 1 and word.isalpha() or word in unit_words


@lru_cache(maxsize=100_000)
def misspelled_unit_word(word: str) -> str:
    """Return the designator that a word such as `SUIT`, `UNUT` or `UT` stands for, or an empty text."""
    if len(word) < 2 or not word.isalpha() or word in UNIT_TYPES or word in DIRECTIONS or word in TYPES:
        return ""
    for full in _LONG_UNIT_WORDS:
        if word[0] == full[0] and (OSA.distance(word, full) == 1 or LCSseq.similarity(word, full) == len(word)):
            return full
    return "APT" if sorted(word) == sorted("APT") else ""


@lru_cache(maxsize=100_000)
def read_extras(words: Words, unit_words: frozenset[str], *, allow_bare: bool) -> Extras:
    """Sort words into a unit and strays. `unit_words` are those of the list's own units."""
    unit: list[str] = []
    strays: list[list[str]] = []
    is_bare = False
    state = _After.COMMA
    for word, following in zip(words, (*words[1:], ","), strict=False):
        if state in (_After.COMMA, _After.UNIT) and could_be_unit(following, ()):
            word = misspelled_unit_word(word) or word
        is_ordinal = bool(_ORDINAL.fullmatch(word))
        is_value = could_be_unit(word, unit_words) or is_ordinal
        numbers_floor = UNIT_TYPES.get(following) == "FL" and (is_ordinal or word in ORDINALS)
        may_be_bare = allow_bare and state is _After.COMMA and word not in DIRECTIONS and not is_ordinal
        if word == ",":
            state = _After.COMMA
        elif word == UNIT or numbers_floor:
            unit.append(word)
            state = _After.UNIT
        elif _is_designator(word, following, state):
            unit.append(word)
            state = _After.UNIT if UNIT_TYPES[word] in UNITS_WITHOUT_VALUE else _After.DESIGNATOR
        elif state is _After.DESIGNATOR or (state is _After.UNIT and (is_value or word in _JOINING)):
            unit.append(word)
            state = _After.UNIT
        elif is_value and may_be_bare:
            is_bare = is_bare or not unit
            unit.append(word)
            state = _After.UNIT
        else:
            if state is not _After.STRAY:
                strays.append([])
            strays[-1].append(word)
            state = _After.STRAY
    return Extras(" ".join(unit), is_bare, tuple(map(tuple, strays)), ends_in_stray=state is _After.STRAY)


def _is_designator(word: str, following: str, state: _After) -> bool:
    """Say whether a word such as `APT` or `REAR` names a unit here."""
    if word not in UNIT_TYPES:
        return False
    if state is _After.STRAY and following == ",":
        # One that closes a remark, as in `C/O THE OFFICE`, belongs to the remark.
        return False
    stands_alone = following in (",", UNIT) or following in UNIT_TYPES or bool(_NUMBERED.search(following))
    takes_any_value = state is not _After.STRAY and UNIT_TYPES[word] not in UNITS_WITHOUT_VALUE
    return stands_alone or takes_any_value


def faults_before(extras: Extras) -> int:
    """Return the faults of the words before the house number."""
    found = faults.STRAY_BEFORE if extras.strays else 0
    points_elsewhere = any(map(_points_elsewhere, chain(extras.unit.split(), *extras.strays)))
    if points_elsewhere or (extras.strays and _could_change_door(extras.strays[-1], extras.ends_in_stray)):
        found |= faults.STRAY_DOUBT
    return found


def _could_change_door(words: Words, touches_door: bool) -> bool:
    """Say whether the last stray words before a house number could make it another door, or no door at all."""
    numbers = [position for position, word in enumerate(words) if _NUMBERED.search(word)]
    if numbers:
        # A lone number, a number just before the door's, or a whole other address.
        after_number = words[numbers[-1] + 1 :]
        if set(after_number) <= _JOINING or any(TYPES.get(word) in COMMON_TYPES for word in after_number):
            return True
    if touches_door and TYPES.get(words[-1]) in ("ROUTE", "HIGHWAY"):
        return True
    if words[0] in _FILLERS and _FILLERS.issuperset(word for word in words if word != "TO"):
        return False
    has_title_or_company = len(words) > 1 and (words[0] == "DR" or words[-1] == "CO")
    is_recipient = has_title_or_company or not _RECIPIENT.isdisjoint(words)
    return words[-1] in LEADING_ON or words[-1] in _JOINING or (touches_door and not is_recipient)


def faults_after(strays: tuple[Words, ...]) -> int:
    """Return the faults of the stray words after the street."""
    is_doubtful = any(words[0] not in _REMARKS and _could_go_on(words) for words in strays)
    is_doubtful |= any(map(says_elsewhere, strays))
    return (faults.STRAY_AFTER if strays else 0) | (faults.STRAY_DOUBT if is_doubtful else 0)


def says_elsewhere(words: Words) -> bool:
    """Say whether words after a street name another place, as `NEXT DOOR` does and `NEAR THE PARK` does not."""
    if words[0] in _REMARKS:
        return words[-1] in ELSEWHERE
    is_street = len(words) > 1 and TYPES.get(words[-1]) in ONLY_TYPES
    return is_street or words[-2:] == ("NEXT", "DOOR") or not ELSEWHERE.isdisjoint(words)


def _points_elsewhere(word: str) -> bool:
    if word in ELSEWHERE:
        return True
    return len(word) > 4 and any(len(known) > 5 and OSA.distance(word, known) == 1 for known in ELSEWHERE)


def _could_go_on(words: Words) -> bool:
    """Whether these words could be the rest of the street, or of the door."""
    is_street = words[0] in TYPES or words[0] in DIRECTIONS or words[0] in BRANCHES
    is_street |= TYPES.get(words[-1]) in COMMON_TYPES
    return is_street or any(map(_NUMBERED.search, words))


def names_no_place(words: Words) -> bool:
    """Say whether words are only directionals and types, as `ST NW` is, and so no town."""
    return all(word in DIRECTIONS or word in ROAD_TYPES or word == "SAINT" for word in words)


def is_remark(words: Words) -> bool:
    """Say whether stray words are a remark, and so no city."""
    return words[0] in _REMARKS or any(map(_NUMBERED.search, words))
