"""The few plausible ways to take a street phrase apart. Typed and listed streets both go through here."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA, LCSseq
from rapidfuzz.process import extract

from cbr.address import faults
from cbr.address.parse.routes import ANY_ROUTE, Route, read_route
from cbr.address.parse.vocabulary import (
    CARDINALS,
    COMMON_TYPES,
    DIRECTIONS,
    MODIFIERS,
    NAME_WORDS,
    ONLY_TYPES,
    ORDINALS,
    TITLES,
    TYPES,
)

Words = tuple[str, ...]
ROUTE = "#"

_FULL_WORDS = TYPES | {word: full for word, full in DIRECTIONS.items() if word != "NO"} | NAME_WORDS
_NUMBERS = CARDINALS | ORDINALS
_ORDINAL = re.compile(r"0*(\d+)(?:[STNDRH]{2,3})?")
_ORDINAL_ENDINGS = ("ST", "ND", "RD", "TH")
# The words, and the endings of numbers' words, whose form depends on their neighbours.
_BY_COMPANY = {*TITLES, *_ORDINAL_ENDINGS, *(word[at:] for word in _NUMBERS for at in range(len(word)))}
# Too long to be read as the letter of a route.
_PLAIN_WORD = "XXX"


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
        """The name without its spaces."""
        return "".join(self.name)

    @property
    def is_route(self) -> bool:
        """Whether the name is a route's number or letter."""
        return self.key.startswith(ROUTE) and len(self.name[0]) > 1

    @property
    def affixes(self) -> Words:
        """All but the name."""
        return self.before, self.kind, self.after, self.modifier

    @property
    def identity(self) -> str:
        """What is equal for all spellings of one street: `MAIN,NORTH,STREET,,` for `N MAIN ST`."""
        return ",".join([self.key, *self.affixes])


@lru_cache(maxsize=100_000)
def name_words(words: Words) -> Words:
    """A name's words in full, and its numbers in digits."""
    return tuple(filter(None, map(name_word, words, ("", *words), (*words[1:], ""))))


def name_word(word: str, previous: str, following: str) -> str:
    """Empty for a word that the one before it has taken in."""
    if word not in _BY_COMPANY and len(word) > 1 and word.isalpha():
        return _FULL_WORDS.get(word, word)
    if previous in CARDINALS and previous + word in _NUMBERS or previous.isdigit() and word in _ORDINAL_ENDINGS:
        return ""
    if word in _NUMBERS:
        return str(_NUMBERS.get(word + following if word in CARDINALS else "") or _NUMBERS[word])
    if ordinal := word[0].isdigit() and _ORDINAL.fullmatch(word):
        # Two numbers in a row must not read as one.
        return f"+{ordinal[1]}" if previous.isdigit() else ordinal[1]
    if len(word) == 1 and word != "&" and not following:
        return word
    if word in TITLES and following and not previous[:1].isdigit():
        return TITLES[word]
    return _FULL_WORDS.get(word) or word.replace("-", "")


def local_types(spellings: Iterable[str]) -> dict[str, str]:
    """Return what a list's own types mean. `TR` is any common type that it fits and the list spells no other way."""
    words = set(spellings)
    standard = {TYPES[word] for word in words if word in TYPES}
    meanings = {}
    for word in words - TYPES.keys() - DIRECTIONS.keys():
        fitting = types_abbreviated_as(word)
        meanings[word] = "|".join([full for full in fitting if full not in standard] or fitting or [word])
    return meanings


def types_abbreviated_as(word: str) -> list[str]:
    """Return the types that have a word's letters in order. A rare one counts only for a word such as `WK`."""
    common = _abbreviated(word)
    return common if common or _VOWEL.search(word[1:]) else _abbreviated(word, _RARE_TYPES)


def _abbreviated(word: str, among: Sequence[str] = COMMON_TYPES) -> list[str]:
    return [full for full in among if full[0] == word[0] and LCSseq.similarity(word, full) == len(word)]


class StreetSplitter:
    """Splits a street phrase into directionals, name, type and modifier."""

    def __init__(self, own_types: Mapping[str, str]) -> None:
        self.types = TYPES | dict(own_types)

    def ends_street(self, word: str) -> bool:
        """Say whether a word is a type or a directional."""
        return word in self.types or word in DIRECTIONS

    def agree(self, typed: Parts, listed: Parts) -> bool:
        """Say whether two readings name the same street."""
        if typed.key != listed.key:
            return False
        return not compare_affixes(",".join(typed.affixes), ",".join(listed.affixes), typed.is_route)

    def identity(self, phrase: str) -> str:
        """Return the `Parts.identity` of a clean phrase's likeliest reading, or a blank if it has none."""
        readings = self.readings(tuple(phrase.split())) if phrase else []
        return readings[0].identity if readings else ""

    def placeholder(self, word: str) -> str:
        """Return a word that splits a phrase in the same way as this one, unless the phrase is a route."""
        if word in self.types or word in DIRECTIONS:
            return TYPES.get(word) or DIRECTIONS.get(word, word)
        if word in MODIFIERS or _misspelled_type(word) or _misspelled(word, _FULL_DIRECTIONS):
            return word
        return _PLAIN_WORD

    def readings(self, words: Words, *, typos: bool = False) -> list[Parts]:
        """Return the ways to split a phrase, the one with the most parts first."""
        streets: list[Parts] = []
        routes: list[Parts] = []
        for before, start, direction_fault in _leading_directions(words, typos):
            route = read_route(words[start:], typos=typos)
            if route:
                routes += self._routes(route, before, start, len(words), direction_fault)
                if route.is_sure and not direction_fault:
                    return routes
            for after, modifier, end in _endings(words, start):
                for kind, stop, fault in self._kinds(words, start, end, typos):
                    name = name_words(words[start:stop])
                    if not kind and (modifier or _is_only_a_type(words, start, stop)):
                        continue
                    # Read whole, `S ST` is `SOUTH ST`, but a town may have both.
                    if typos and not kind and len(name) == 2 and words[start] in DIRECTIONS and name[1] in ONLY_TYPES:
                        fault |= faults.NAME_ABBREVIATED
                    streets.append(Parts(before, name, kind, after, modifier, start, stop, direction_fault | fault))
        streets.sort(key=lambda parts: (not parts.kind, parts.stop - parts.start))
        return routes + streets

    def _kinds(self, words: Words, start: int, end: int, typos: bool) -> Iterator[tuple[str, int, int]]:
        if end - start > 1:
            last = words[end - 1]
            if last in self.types:
                if self.types[last] not in MODIFIERS or end - start == 2 or words[end - 2] not in self.types:
                    yield self.types[last], end - 1, 0
            elif typos and (meant := _misspelled_type(last)):
                yield meant, end - 1, faults.TYPE_TYPO
        yield "", end, 0

    def _routes(self, route: Route, before: str, start: int, length: int, fault: int) -> Iterator[Parts]:
        whole = (ROUTE + route.number, *route.rest)
        for after, _, end in _endings(whole, 0):
            stop = length - len(whole) + end
            ends_in_type = end > 1 and whole[end - 1] in self.types
            name_stop = end - 1 if ends_in_type else end
            name = (whole[0], *name_words(whole[1:name_stop]))
            yield Parts(before, name, route.kind, after, route.branch, start, stop, fault | route.faults)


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


def _is_only_a_type(words: Words, start: int, stop: int) -> bool:
    """Say whether these words of a longer phrase are a type and no name. In `E ST NW`, the E is the name."""
    if len(words) == 1:
        return False
    name = name_words(words[start:stop])
    if len(name) == 1 and name[0] in ONLY_TYPES:
        return True
    return TYPES.get(words[start]) == "STREET" and all(word in DIRECTIONS for word in words[start + 1 : stop])


def _compound(first: str, second: str) -> str:
    both = DIRECTIONS.get(first, "?") + DIRECTIONS.get(second, "?")
    return both if both in DIRECTIONS else ""


_FULL_DIRECTIONS = tuple(dict.fromkeys(DIRECTIONS.values()))
_VOWEL = re.compile("[AEIOU]")
_RARE_TYPES = tuple(sorted(set(TYPES.values()) - set(COMMON_TYPES)))
_LONG_TYPES = tuple(full for full in COMMON_TYPES if len(full) > 3)


def _misspelled(word: str, among: tuple[str, ...]) -> str:
    """Return the one word that is a slip away, or a blank."""
    if len(word) <= 2:
        return ""
    near = extract(word, among, scorer=OSA.distance, score_cutoff=1)
    return near[0][0] if len(near) == 1 else ""


@lru_cache(maxsize=100_000)
def _misspelled_type(word: str) -> str:
    """Return the types that a slip, or an abbreviation of the typist's own, could stand for, joined by `|`."""
    slip = _misspelled(word, _LONG_TYPES)
    if slip or len(word) >= 7:
        return slip
    is_skeleton = not _VOWEL.search(word[1:-1]) and (word[-1] not in "AEIOU" or len(word) > 4)
    fitting = []
    if 1 < len(word) < 5 or (len(word) == 5 and is_skeleton):
        fitting = _abbreviated(word)
    if not fitting and len(word) > 3 and is_skeleton:
        fitting = _abbreviated(word, _RARE_TYPES)
    return "|".join(fitting)


@lru_cache(maxsize=100_000)
def compare_affixes(typed: str, listed: str, is_route: bool) -> int:
    """Return the faults in everything around the name. Each side is its `Parts.affixes`, joined by commas."""
    before, kind, after, modifier = typed.split(",")
    listed_before, listed_kind, listed_after, listed_modifier = listed.split(",")
    found = _compare_directions(before, after, listed_before, listed_after)
    if modifier != listed_modifier:
        found |= faults.ROUTE_BRANCH if is_route else faults.MODIFIER
    if kind != listed_kind:
        found |= _compare_routes(kind, listed_kind) if is_route else _compare_types(kind, listed_kind)
    return found


def _compare_routes(typed: str, listed: str) -> int:
    if ANY_ROUTE in (typed, listed):
        return faults.ROUTE_UNSAID
    # A state numbers its routes around the US ones, so people mix the two up harmlessly.
    return faults.ROUTE_SYSTEM if {typed, listed} == {"US", "STATE"} else faults.ROUTE_WRONG


def _compare_types(typed: str, listed: str) -> int:
    if not typed:
        return faults.TYPE_MISSING
    if not listed:
        return faults.TYPE_EXTRA
    has_shared_meaning = not set(typed.split("|")).isdisjoint(listed.split("|"))
    return 0 if has_shared_meaning else faults.TYPE_WRONG


def _compare_directions(before: str, after: str, listed_before: str, listed_after: str) -> int:
    each_has_one = bool(before) != bool(after) and bool(listed_before) != bool(listed_after)
    if each_has_one and bool(before) != bool(listed_before):
        is_same_direction = before + after == listed_before + listed_after
        return faults.DIRECTION_MOVED if is_same_direction else faults.DIRECTION_WRONG
    found = 0
    for typed, listed in ((before, listed_before), (after, listed_after)):
        if typed == listed:
            continue
        if not typed:
            found |= faults.DIRECTION_MISSING
        elif not listed:
            found |= faults.DIRECTION_EXTRA
        else:
            found |= faults.DIRECTION_WRONG
    return found
