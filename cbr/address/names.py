"""Which listed street names a typed name could mean, and at what faults."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from rapidfuzz.distance import OSA
from rapidfuzz.process import Matcher, extract

from cbr.address import faults
from cbr.address.phrases import Words
from cbr.address.standard import DIRECTIONS, MODIFIERS, ORDINALS, TYPES

_SOUNDS = {
    **{"PH": "F", "QU": "KW", "CK": "K", "SCH": "SH", "WR": "R", "KN": "N", "WH": "W", "GH": "", "X": "KS", "Z": "S"},
    **{"CE": "SE", "CI": "SI", "CY": "SI", "CH": "CH", "C": "K", "Y": "I", "EE": "I", "EA": "I", "IE": "I", "EI": "I"},
    **{"EY": "I", "OO": "U", "OU": "O", "OW": "O", "OA": "O", "AI": "A", "AY": "A", "AU": "AW", "UR": "ER", "IR": "ER"},
}
_SOUND = re.compile("|".join(sorted(_SOUNDS, key=len, reverse=True)))
_ORDINALS = [word for word, number in ORDINALS.items() if number <= 20]
_DOUBLED = re.compile(r"(.)\1+")
_DIGITS_FOR_LETTERS = str.maketrans("0158", "OLSB")
# A word shared by more names than this says too little about which is meant.
_MOST_SHARING = 400


def sound(key: str) -> str:
    return _DOUBLED.sub(r"\1", _SOUND.sub(lambda found: _SOUNDS[found[0]], key)).removesuffix("E")


def _marks(words: Words) -> Words:
    """The numbers and lone letters of a name. One that differs in these is another street, however close."""
    return tuple(word for word in words if len(word) == 1 or not word[0].isalpha())


class Names:
    def __init__(self, keys: list[str], spaced: list[str], sounds: list[str]) -> None:
        self._keys, self._spaced, self._sounds = keys, spaced, sounds

    def similar(self, words: Words, *, thorough: bool) -> dict[str, int]:
        key, marks = "".join(words), _marks(words)
        found = dict(self._related(words)) if thorough else {}
        if not key.isalpha():
            key = "".join(word.translate(_DIGITS_FOR_LETTERS) if word[0].isalpha() else word for word in words)
        if len(key) < 3 or len(marks) == len(words):
            return found
        close = {index: _edit_faults(key, self._keys[index], edits) for index, edits in self._near(key, thorough)}
        for index in self._by_sound.get(sound(key), ()):
            if close.get(index, 0) & (faults.NAME_TYPO | faults.NAME_PLURAL) == 0:
                close[index] = faults.NAME_SOUND | (faults.NAME_SHORT if len(key) < 5 else 0)
        for index, fault in close.items():
            is_better = not fault & (faults.NAME_FAR | faults.NAME_SHORT) or self._keys[index] not in found
            if fault and is_better and _marks(tuple(self._spaced[index].split())) == marks:
                found[self._keys[index]] = fault
        if not marks and len(ordinals := extract(key, _ORDINALS, scorer=OSA.distance, score_cutoff=1)) == 1:
            found[str(ORDINALS[ordinals[0][0]])] = faults.NAME_TYPO | faults.NAME_SHORT
        return found

    def _near(self, key: str, thorough: bool) -> Iterator[tuple[int, int]]:
        most = 1 if len(key) < 4 else 3 if thorough and len(key) > 7 else 2
        _, indices, edits = self._matcher.within([key], score_cutoff=most)
        return zip(indices.tolist(), edits.tolist(), strict=True)

    def _related(self, words: Words) -> Iterator[tuple[str, int]]:
        telling = [word for word in words if word not in TYPES and word not in DIRECTIONS] or words
        groups = [self._by_start.get(word[:4], ()) for word in telling]
        for index in sorted({index for group in groups if len(group) <= _MOST_SHARING for index in group}):
            if fault := _word_faults(words, tuple(self._spaced[index].split())):
                yield self._keys[index], fault

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self._keys, scorer=OSA.distance)

    @cached_property
    def _by_sound(self) -> dict[str, list[int]]:
        return _grouped((heard, index) for index, heard in enumerate(self._sounds))

    @cached_property
    def _by_start(self) -> dict[str, list[int]]:
        return _grouped((word[:4], index) for index, name in enumerate(self._spaced) for word in name.split())


def _grouped(pairs: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for key, index in pairs:
        groups.setdefault(key, []).append(index)
    return groups


def _edit_faults(typed: str, listed: str, edits: int) -> int:
    if edits == 1 and typed.replace("S", "") == listed.replace("S", "") and len(listed) > 4:
        return faults.NAME_PLURAL
    if len(listed) < 2 * edits + 1:
        return 0
    fault = (faults.NAME_TYPO, faults.NAME_TYPO, faults.NAME_TYPOS, faults.NAME_FAR)[edits]
    is_short = len(listed) < 3 * edits + 1
    return fault | (faults.NAME_SHORT if is_short else 0) | (faults.NAME_INITIAL if typed[0] != listed[0] else 0)


def _word_faults(typed: Words, listed: Words) -> int:
    if [word for word in typed if not word[0].isalpha()] != [word for word in listed if not word[0].isalpha()]:
        return 0
    if len(typed) == len(listed) and all(_shortens(*pair) for pair in zip(typed, listed, strict=True)):
        return faults.NAME_SHORTENED
    stems, listed_stems = ({word.removesuffix("S") or word for word in words} for words in (typed, listed))
    if stems.isdisjoint(listed_stems):
        joined, listed_joined = "".join(typed), "".join(listed)
        return faults.NAME_SHARES_WORD if joined.startswith(listed_joined) or listed_joined.startswith(joined) else 0
    differing = [word for word in (*typed, *listed) if (word.removesuffix("S") or word) not in stems & listed_stems]
    same_start = typed[0].removesuffix("S") == listed[0].removesuffix("S")
    if same_start and len(differing) <= 2 and all(word in TYPES and word not in MODIFIERS for word in differing):
        return faults.NAME_COMMON_WORD
    return faults.NAME_OTHER_WORD if stems <= listed_stems or listed_stems <= stems else faults.NAME_SHARES_WORD


def _shortens(one: str, other: str) -> bool:
    """`MASS` for `MASSACHUSETTS`. A whole word that begins another, as `LAKE` does `LAKEVIEW`, is no abbreviation."""
    short, full = sorted((one, other), key=len)
    return (
        short == full
        or len(short) >= 3
        and short not in TYPES
        and len(full) > len(short) + 2
        and full.startswith(short)
    )
