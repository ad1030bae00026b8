"""Which listed street names a typed name could mean, and at what faults."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import Matcher

from cbr.address import faults
from cbr.address.index.abbreviations import Abbreviations
from cbr.address.parse.phrases import Words
from cbr.address.parse.vocabulary import DIRECTIONS, MODIFIERS, ORDINALS, TYPES

# A name's words in full, and its letters as they were typed, or nothing.
Sought = tuple[Words, str]
_SOUNDS = {
    **{"PH": "F", "QU": "KW", "CK": "K", "SCH": "SH", "WR": "R", "KN": "N", "WH": "W", "GH": "", "X": "KS", "Z": "S"},
    **{"CE": "SE", "CI": "SI", "CY": "SI", "CH": "CH", "C": "K", "Y": "I", "EE": "I", "EA": "I", "IE": "I", "EI": "I"},
    **{"EY": "I", "OO": "U", "OU": "O", "OW": "O", "OA": "O", "AI": "A", "AY": "A", "AU": "AW", "UR": "ER", "IR": "ER"},
}
_SOUND = re.compile("|".join(sorted(_SOUNDS, key=len, reverse=True)))
_DOUBLED = re.compile(r"([A-Z])\1")
_MARK = re.compile(r" (?![^\W\d_])[^ ]\S*|^ \S | \S $")
_HAS_WORD = re.compile(r"(?:^| )[^\W\d_]\S")
_IN_WORDS = {str(number): word for word, number in ORDINALS.items() if number <= 20}
_DIGITS_FOR_LETTERS = str.maketrans("0158", "OLSB")
# A word shared by more names than this says too little about which is meant.
_MOST_SHARING = 400
# In a shorter name, two slips could turn one number's word into another's.
_LONG_NAME = 10


def name_table(names: Mapping[str, tuple[str, str]]) -> pl.DataFrame:
    """The spellings to look for, from each key's standard words and the list's own."""
    rows = [(key, words, words, False) for key, (words, _) in names.items()]
    for key, (words, own) in names.items():
        own = _IN_WORDS.get(key, own)
        if own != words and own.replace(" ", "").isalpha():
            rows.append((key, words, own, len(own) < _LONG_NAME and not key.isalpha()))
    table = [
        (key, words, is_number, spelling, _marks(name), None if is_number else _sound(spelling))
        for key, words, name, is_number in rows
        for spelling in [name.replace(" ", "")]
    ]
    columns = dict.fromkeys(["key", "words", "is_number", "spelling", "marks", "sound"], pl.String)
    return pl.DataFrame(table, columns | {"is_number": pl.Boolean}, orient="row")


def _marks(name: str) -> str:
    """The marks are a name's numbers and outer lone letters. One that differs in these is another street."""
    if len(name) > 1 and name.isalpha():
        return ""
    return "".join(_MARK.findall(f" {name.replace(' ', '  ')} "))


def _sound(spelling: str) -> str:
    heard = _SOUND.sub(lambda found: _SOUNDS[found[0]], spelling)
    return _DOUBLED.sub(lambda found: found[1], heard).removesuffix("E")


class Names:
    """The list's street names, searchable by spelling, by sound and by word."""

    def __init__(self, table: pl.DataFrame) -> None:
        self._table = table
        self.related = lru_cache(maxsize=50_000)(self._find_related)

    def slips(self, names: Sequence[Sought], *, thorough: bool) -> list[list[tuple[str, int]]]:
        """Return for each name the keys that it could be a slip of, with the faults."""
        found: list[list[tuple[str, int]]] = [[] for _ in names]
        tried: list[tuple[int, str, str, int]] = []
        for at, (words, typed) in enumerate(names if self._table.height else ()):
            name, spelling = " ".join(words), "".join(words)
            if len(spelling) <= 2 or not _HAS_WORD.search(name):
                continue
            is_other = typed and typed != spelling and not any(map(str.isdigit, typed))
            spelling = spelling if (marks := _marks(name)) else spelling.translate(_DIGITS_FOR_LETTERS)
            tried.append((at, spelling, marks, 1 if len(spelling) < 4 else 2 + (thorough and len(spelling) > 7)))
            tried += [(at, typed, marks, 1)] if is_other else []
            for key, other in self._by_sound.get((_sound(spelling), marks), ()):
                found[at] += [(key, faults.NAME_SOUND | faults.NAME_SHORT * (len(spelling) < 5))] * (other != spelling)
        for at, key, slip in self._near(tried) if tried else ():
            found[at].append((key, slip))
        return found

    def _near(self, tried: list[tuple[int, str, str, int]]) -> Iterator[tuple[int, str, int]]:
        """Take each name's position, spelling, marks and most edits, and yield the position, a key and its faults."""
        most = np.array([own[3] for own in tried])
        bounds, indices, edits = self._matcher.within([own[1] for own in tried], score_cutoff=int(most.max()))
        owners = np.arange(len(tried)).repeat(bounds[1:] - bounds[:-1])
        is_near = edits <= most[owners]
        for owner, row, count in zip(*(own[is_near].tolist() for own in (owners, indices, edits)), strict=True):
            (at, typed, marks, _), (key, is_number, listed, listed_marks) = tried[owner], self._rows[row]
            if marks == listed_marks and len(listed) > 2 * count and (count < 2 or not is_number):
                yield at, key, _slip(typed, listed, int(count), is_number)

    def _find_related(self, words: Words) -> list[tuple[str, int]]:
        """Return the keys of the names that share words with this one, with the faults."""
        telling = [word for word in words if word not in TYPES and word not in DIRECTIONS] or words
        groups = [self._by_start.get(word[:4], ()) for word in telling]
        listed = {pair for group in groups if len(group) <= _MOST_SHARING for pair in group}
        found = [(key, fault) for key, other in listed if other != words and (fault := _word_faults(words, other))]
        return [*found, *self._abbreviations.meant(words)]

    @cached_property
    def _abbreviations(self) -> Abbreviations:
        return Abbreviations((key, tuple(name.split())) for key, name in self._table.select("key", "words").iter_rows())

    @cached_property
    def _rows(self) -> list[tuple[str, bool, str, str]]:
        return self._table.select("key", "is_number", "spelling", "marks").rows()

    @cached_property
    def _by_sound(self) -> dict[tuple[str, str], list[tuple[str, str]]]:
        groups: dict[tuple[str, str], list[tuple[str, str]]] = {}
        for sound, marks, key, spelling in self._table.select("sound", "marks", "key", "spelling").iter_rows():
            groups.setdefault((sound, marks), []).append((key, spelling))
        return groups

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self._table["spelling"].to_list(), scorer=OSA.distance)

    @cached_property
    def _by_start(self) -> dict[str, list[tuple[str, Words]]]:
        groups: dict[str, list[tuple[str, Words]]] = {}
        for key, name in self._table.select("key", "words").unique().iter_rows():
            for word in (words := tuple(name.split())):
                groups.setdefault(word[:4], []).append((key, words))
        return groups


def _slip(typed: str, listed: str, edits: int, is_number: bool) -> int:
    if not edits:
        return faults.NAME_SPACING
    if edits == 1 and len(listed) > 4 and typed.replace("S", "") == listed.replace("S", ""):
        return faults.NAME_PLURAL
    return (
        (faults.NAME_TYPO, faults.NAME_TYPOS, faults.NAME_FAR)[edits - 1]
        | faults.NAME_SHORT * (len(listed) <= 3 * edits or is_number)
        | faults.NAME_INITIAL * (typed[0] != listed[0])
    )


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
