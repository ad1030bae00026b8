"""The few plausible ways to take a street phrase apart. Typed and listed streets both go through here."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA, LCSseq

from cbr.address import faults
from cbr.address.standard import (
    CARDINALS,
    COMMON_TYPES,
    DIRECTIONS,
    MODIFIERS,
    NAME_WORDS,
    ONLY_TYPES,
    ORDINALS,
    STATES,
    TITLES,
    TYPES,
)

Words = tuple[str, ...]
ROUTE = "#"
ANY_ROUTE = "ROUTE"

_FULL_WORDS = TYPES | {word: full for word, full in DIRECTIONS.items() if word != "NO"} | NAME_WORDS
_NUMBERS = CARDINALS | ORDINALS
_ORDINAL = re.compile(r"0*(\d+)(?:[STNDRH]{2,3})?")
_ROAD = r"(?:ROUTE|RTE|RT|HIGHWAY|HWY|HIWAY|ROAD|RD|TRUNK)"
_ROUTE_KINDS = {
    "US": r"US|U S|UNITED STATES",
    "INTERSTATE": r"I|IH|INTERSTATE",
    "COUNTY": r"COUNTY|CO|CNTY|CTY|CR|CTH",
    "FARM": r"FM|FARM TO MARKET|FARM",
    "RANCH": r"RM|RANCH TO MARKET|RANCH",
    "TOWN": r"TOWN|TOWNSHIP|TWP|TH|TSR",
    "FOREST": r"FOREST SERVICE|FOREST|FS|FR",
    "STATE": rf"(?:(?:{'|'.join(STATES)}) )?(?:STATE|ST)|SR|SH|STH|{'|'.join(STATES)}",
}
_KIND = "|".join(f"(?P<{kind}>{spellings})" for kind, spellings in _ROUTE_KINDS.items())
_ROUTE = re.compile(
    rf"(?:(?:{_KIND})[ -]?)?(?P<road>(?:{_ROAD} ?)*)(?:NO |# )?"
    r"0*(?P<number>\d+(?:-?[A-Z])?|(?<= )[A-Z]{1,2})(?: (?P<rest>.+))?"
)
_HAS_DIGIT_OR_ROAD = re.compile(rf"\d|{_ROAD} [A-Z]{{1,2}}\b")


class Parts(NamedTuple):
    """One reading of a phrase. `start` and `stop` say which of its words are the name."""

    before: str
    name: Words
    kind: str
    after: str
    modifier: str
    start: int
    stop: int
    faults: int = 0

    @property
    def key(self) -> str:
        return "".join(self.name)

    @property
    def trimmings(self) -> Words:
        return self.before, self.kind, self.after, self.modifier


@lru_cache(maxsize=100_000)
def name_words(words: Words) -> Words:
    """A name's words in full, and its numbers in digits."""
    full: list[str] = []
    for index, word in enumerate(words):
        previous = words[index - 1] if index else ""
        if previous in CARDINALS and previous + word in _NUMBERS:
            full[-1] = str(_NUMBERS[previous + word])
        elif word in _NUMBERS:
            full.append(str(_NUMBERS[word]))
        elif ordinal := word[0].isdigit() and _ORDINAL.fullmatch(word):
            # Two numbers in a row must not read as one.
            full.append(f"+{ordinal[1]}" if previous.isdigit() else ordinal[1])
        elif previous.isdigit() and word in ("ST", "ND", "RD", "TH"):
            continue
        elif len(word) == 1 and word != "&" and index == len(words) - 1:
            full.append(word)
        elif word in TITLES and index < len(words) - 1 and not previous[:1].isdigit():
            full.append(TITLES[word])
        else:
            full.append(_FULL_WORDS.get(word) or word.replace("-", ""))
    return tuple(full)


def local_types(spellings: Iterable[str]) -> dict[str, str]:
    """What a list's own types mean. `TR` is any common type that it abbreviates and the list spells no other way."""
    words = set(spellings)
    standard = {TYPES[word] for word in words if word in TYPES}
    meanings = {}
    for word in words - TYPES.keys() - DIRECTIONS.keys():
        fitting = [full for full in COMMON_TYPES if full[0] == word[0] and LCSseq.similarity(word, full) == len(word)]
        meanings[word] = "|".join([full for full in fitting if full not in standard] or fitting or [word])
    return meanings


class Splitter:
    def __init__(self, own_types: Mapping[str, str]) -> None:
        self.types = TYPES | dict(own_types)

    def ends_street(self, word: str) -> bool:
        return word in self.types or word in DIRECTIONS

    def agree(self, typed: Parts, listed: Parts) -> bool:
        is_route = typed.key.startswith(ROUTE)
        return typed.key == listed.key and not compare_trimmings(typed.trimmings, ",".join(listed.trimmings), is_route)

    def readings(self, words: Words, *, typos: bool = False) -> list[Parts]:
        """The reading with the most parts comes first."""
        found: list[Parts] = []
        routes: list[Parts] = []
        for before, start, first_fault in _leading_directions(words, typos):
            routes += self._routes(words, before, start)
            for after, modifier, end in _endings(words, start):
                for kind, stop, fault in self._kinds(words, start, end, typos):
                    name = name_words(words[start:stop])
                    is_only_a_type = len(name) == 1 and name[0] in ONLY_TYPES and not kind and len(words) > 1
                    if not is_only_a_type and (kind or not modifier):
                        found.append(Parts(before, name, kind, after, modifier, start, stop, first_fault | fault))
        found.sort(key=lambda parts: (not parts.kind, parts.stop - parts.start))
        return routes + found

    def _kinds(self, words: Words, start: int, end: int, typos: bool) -> Iterator[tuple[str, int, int]]:
        if end - start > 1:
            last = words[end - 1]
            if last in self.types:
                if self.types[last] not in MODIFIERS or end - start == 2 or words[end - 2] not in self.types:
                    yield self.types[last], end - 1, 0
            elif typos and (meant := _misspelled(last, COMMON_TYPES)):
                yield meant, end - 1, faults.TYPE_TYPO
        yield "", end, 0

    def _routes(self, words: Words, before: str, start: int) -> list[Parts]:
        text = " ".join(words[start:])
        route = _HAS_DIGIT_OR_ROAD.search(text) and _ROUTE.fullmatch(text)
        if not route:
            return []
        kind = next((kind for kind in _ROUTE_KINDS if route[kind]), ANY_ROUTE)
        number, rest = route["number"].replace("-", ""), tuple((route["rest"] or "").split())
        is_lettered = number.isalpha()
        if not route["road"] and (kind == ANY_ROUTE or is_lettered) or is_lettered and number in self.types:
            return []
        whole = (ROUTE + number, *rest)
        found = []
        for after, modifier, end in _endings(whole, 0):
            stop = len(words) - len(whole) + end
            end -= end > 1 and whole[end - 1] in self.types
            found.append(Parts(before, (whole[0], *name_words(whole[1:end])), kind, after, modifier, start, stop))
        return found


def _leading_directions(words: Words, typos: bool) -> Iterator[tuple[str, int, int]]:
    if len(words) > 2 and (both := _compound(words[0], words[1])):
        yield both, 2, 0
    if len(words) > 1:
        if words[0] in DIRECTIONS:
            yield DIRECTIONS[words[0]], 1, 0
        elif typos and (meant := _misspelled(words[0], _FULL_DIRECTIONS)):
            yield meant, 1, faults.DIRECTION_TYPO
    yield "", 0, 0


def _endings(words: Words, start: int) -> Iterator[tuple[str, str, int]]:
    """A directional and a modifier may each close a phrase, in either order."""

    def directions(end: int) -> Iterator[tuple[str, int]]:
        if end - start > 2 and (both := _compound(words[end - 2], words[end - 1])):
            yield both, end - 2
        if end - start > 1 and words[end - 1] in DIRECTIONS:
            yield DIRECTIONS[words[end - 1]], end - 1

    def modifier(end: int) -> str:
        word = TYPES.get(words[end - 1], words[end - 1])
        return word if end - start > 1 and word in MODIFIERS else ""

    end = len(words)
    for direction, stop in directions(end):
        if modifier(stop):
            yield direction, modifier(stop), stop - 1
        yield direction, "", stop
    if modifier(end):
        for direction, stop in directions(end - 1):
            yield direction, modifier(end), stop
        yield "", modifier(end), end - 1
    yield "", "", end


def _compound(first: str, second: str) -> str:
    both = DIRECTIONS.get(first, "?") + DIRECTIONS.get(second, "?")
    return both if both in DIRECTIONS else ""


_FULL_DIRECTIONS = tuple(dict.fromkeys(DIRECTIONS.values()))


@lru_cache(maxsize=50_000)
def _misspelled(word: str, among: Sequence[str]) -> str:
    near = [full for full in among if len(full) > 3 and len(word) > 2 and OSA.distance(word, full, score_cutoff=1) == 1]
    return near[0] if len(near) == 1 else ""


@lru_cache(maxsize=100_000)
def compare_trimmings(typed: Words, listed: str, is_route: bool) -> int:
    """The faults in everything around the name."""
    (before, kind, after, modifier), (listed_before, listed_kind, listed_after, listed_modifier) = (
        typed,
        listed.split(","),
    )
    found = faults.MODIFIER if modifier != listed_modifier else 0
    if is_route and kind != listed_kind:
        found |= faults.ROUTE_UNSAID if ANY_ROUTE in (kind, listed_kind) else faults.ROUTE_WRONG
    elif not kind or not listed_kind:
        found |= faults.TYPE_EXTRA if kind else faults.TYPE_MISSING if listed_kind else 0
    elif set(kind.split("|")).isdisjoint(listed_kind.split("|")):
        found |= faults.TYPE_WRONG
    if (
        bool(before) != bool(after)
        and bool(listed_before) != bool(listed_after)
        and bool(before) != bool(listed_before)
    ):
        return found | (
            faults.DIRECTION_MOVED if before + after == listed_before + listed_after else faults.DIRECTION_WRONG
        )
    for said, meant in ((before, listed_before), (after, listed_after)):
        if said != meant:
            found |= (
                faults.DIRECTION_WRONG
                if said and meant
                else faults.DIRECTION_EXTRA
                if said
                else faults.DIRECTION_MISSING
            )
    return found
