"""Which listed street names a typed name could mean, and at what faults."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from cbr.address import faults
from cbr.address.index.abbreviations import Abbreviations, abbreviation_lines, is_speakable
from cbr.address.index.slip_keys import MOST_EDITS, SlipIndex, slip_keys
from cbr.address.index.word_tables import WordTable, filed
from cbr.address.parse.phrases import Words
from cbr.address.parse.vocabulary import DIRECTIONS, MODIFIERS, ORDINALS, STATES, TYPES
from cbr.store.lookups import Lookups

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
# These lettered streets are written out, so that they are not taken for a digit or for another letter.
_SPELLED_LETTERS = {"EYE": "I", "I": "EYE", "QUE": "Q", "YOU": "U"}
_DIGITS_FOR_LETTERS = str.maketrans("0158", "OLSB")
# A word shared by more names than this says too little about which is meant.
_MOST_SHARING = 400
# In a shorter name, two slips could turn one number's word into another's.
_LONG_NAME = 10
_MOST_REMEMBERED = 50_000
_SPELLING = "spelling "
_SOUND_OF = "sound "
_WORD = "word "
_FAULT_BY_EDITS = {1: faults.NAME_TYPO, 2: faults.NAME_TYPOS, 3: faults.NAME_FAR}


class ListedName(NamedTuple):
    """A street's name: its `Parts.key`, its words in full, and its words as the list writes them."""

    key: str
    words: str
    as_listed: str


class _Spelling(NamedTuple):
    """The name that a spelling stands for. `is_number` says that it is a number's short word, such as `NINTH`."""

    key: str
    marks: str
    is_number: bool


def name_lines(name: ListedName) -> Iterator[tuple[str, str]]:
    """Yield the lines under which the index finds a name by spelling, by sound and by word, each after its key."""
    yield from _spelling_lines(name.key, name.words, is_number=False)
    other_words = _IN_WORDS.get(name.key, name.as_listed)
    if other_words != name.words and other_words.replace(" ", "").isalpha():
        is_number = len(other_words) < _LONG_NAME and not name.key.isalpha()
        yield from _spelling_lines(name.key, other_words, is_number=is_number)
    words = tuple(name.words.split())
    for word in words:
        yield _word_key(word), name.words
    yield from abbreviation_lines(name.key, words)


def has_name(lookups: Lookups, key: str) -> bool:
    """Say whether the index has the lines of the name with this key."""
    return any(line.startswith(f"{key}\t") for line in WordTable(lookups, _SPELLING).lines(key))


def _spelling_lines(key: str, words: str, *, is_number: bool) -> Iterator[tuple[str, str]]:
    spelling = words.replace(" ", "")
    marks = _marks(words)
    yield filed(_SPELLING, spelling, f"{key}\t{marks}\t{int(is_number)}")
    # A slip leaves most of the listed name as it is.
    most_edits = min(MOST_EDITS, (len(spelling) - 1) // 2)
    for slip_key in slip_keys(spelling, most_edits):
        yield slip_key, spelling
    if not is_number:
        yield filed(_SOUND_OF, _sound_key(spelling, marks), f"{key}\t{spelling}")


class Names:
    """The list's street names, searchable by spelling, by sound and by word."""

    def __init__(self, lookups: Lookups) -> None:
        self._lookups = lookups
        self._spellings = WordTable(lookups, _SPELLING)
        self._sounds = WordTable(lookups, _SOUND_OF)
        self._slip_index = SlipIndex(lookups)
        self._abbreviations = Abbreviations(lookups)
        self.slips = lru_cache(maxsize=_MOST_REMEMBERED)(self._find_slips)
        self.related = lru_cache(maxsize=_MOST_REMEMBERED)(self._find_related)
        self._spelled = lru_cache(maxsize=_MOST_REMEMBERED)(self._read_spelling)
        self._sharing = lru_cache(maxsize=_MOST_REMEMBERED)(self._read_word)

    def _find_slips(self, words: Words, as_typed: str, thorough: bool) -> list[tuple[str, int]]:
        """Return the keys that a name could be a slip of, with the faults. `as_typed` has its letters, not in full."""
        name = " ".join(words)
        in_full = "".join(words)
        if in_full in _SPELLED_LETTERS:
            return [(_SPELLED_LETTERS[in_full], faults.NAME_ABBREVIATED)]
        if len(in_full) <= 2 or not _HAS_WORD.search(name):
            return []
        marks = _marks(name)
        spelling = in_full if marks else in_full.translate(_DIGITS_FOR_LETTERS)
        slips = self._sounding_like(spelling, marks)
        slips += self._near(spelling, marks, _most_edits(spelling, thorough))
        if as_typed and as_typed != in_full and not any(map(str.isdigit, as_typed)):
            slips += self._near(as_typed, marks, 1)
        return slips

    def _sounding_like(self, spelling: str, marks: str) -> list[tuple[str, int]]:
        found = faults.NAME_SOUND | faults.NAME_SHORT if len(spelling) < 5 else faults.NAME_SOUND
        alike = [line.split("\t") for line in self._sounds.lines(_sound_key(spelling, marks))]
        return [(key, found) for key, listed in alike if listed != spelling]

    def _near(self, typed: str, marks: str, most_edits: int) -> list[tuple[str, int]]:
        spellings = self._slip_index.spellings_near(typed, most_edits)
        near = []
        for listed, edits, _ in extract(typed, spellings, scorer=OSA.distance, score_cutoff=most_edits, limit=None):
            if len(listed) <= 2 * edits:
                continue
            for name in self._spelled(listed):
                if name.marks == marks and (edits < 2 or not name.is_number):
                    near.append((name.key, _slip(typed, listed, int(edits), name.is_number)))
        return near

    def _find_related(self, words: Words) -> list[tuple[str, int]]:
        """Return the keys of the names that share words with this one, with the faults."""
        telling_words = [word for word in words if word not in TYPES and word not in DIRECTIONS] or words
        sharing = {listed for word in telling_words for listed in self._sharing(_word_key(word))}
        related = []
        for listed in sharing - {words}:
            found = _word_faults(words, listed)
            if found:
                related.append(("".join(listed), found))
        return [*related, *self._abbreviations.meant(words)]

    def _read_spelling(self, spelling: str) -> list[_Spelling]:
        parts = [line.split("\t") for line in self._spellings.lines(spelling)]
        return [_Spelling(key, marks, is_number == "1") for key, marks, is_number in parts]

    def _read_word(self, key: str) -> list[Words]:
        lines = self._lookups.lines(key)
        if len(lines) > _MOST_SHARING:
            return []
        return [tuple(line.split()) for line in lines]


def _most_edits(spelling: str, thorough: bool) -> int:
    if len(spelling) < 4:
        return 1
    return MOST_EDITS if thorough and len(spelling) > 7 else 2


def _marks(name: str) -> str:
    """Return a name's numbers and outer lone letters. One that differs in these is another street."""
    if len(name) > 1 and name.isalpha():
        return ""
    return "".join(_MARK.findall(f" {name.replace(' ', '  ')} "))


def _sound_key(spelling: str, marks: str) -> str:
    """Return the key of the names that are said alike, as `PHILLIPS` and `FILIPS` are."""
    heard = _SOUND.sub(lambda letters: _SOUNDS[letters[0]], spelling)
    undoubled = _DOUBLED.sub(lambda letters: letters[1], heard)
    return undoubled.removesuffix("E") + marks


def _word_key(word: str) -> str:
    """Return the key of the names with a word that begins as this one does."""
    return _WORD + word[:4]


def _slip(typed: str, listed: str, edits: int, is_number: bool) -> int:
    if not edits:
        return faults.NAME_SPACING
    if edits == 1 and len(listed) > 4 and typed.replace("S", "") == listed.replace("S", ""):
        return faults.NAME_PLURAL
    found = _FAULT_BY_EDITS[edits]
    if len(listed) <= 3 * edits or is_number:
        found |= faults.NAME_SHORT
    if typed[0] != listed[0]:
        found |= faults.NAME_INITIAL
    return found


def _word_faults(typed: Words, listed: Words) -> int:
    """Return the fault of two names that differ by whole words, or 0 if they are not related."""
    if _numbers_in(typed) != _numbers_in(listed):
        return 0
    if len(typed) == len(listed) and all(map(_shortens, typed, listed)):
        could_be_names = any(map(_could_be_own_name, typed, listed))
        return faults.NAME_SHORTENED | faults.NAME_OF_ITS_OWN if could_be_names else faults.NAME_SHORTENED
    stems = set(map(_stem, typed))
    listed_stems = set(map(_stem, listed))
    shared_stems = stems & listed_stems
    if not shared_stems:
        shorter, longer = sorted(("".join(typed), "".join(listed)), key=len)
        return faults.NAME_SHARES_WORD if longer.startswith(shorter) else 0
    differing = [word for word in (*typed, *listed) if _stem(word) not in shared_stems]
    are_common = all(word in TYPES and word not in MODIFIERS for word in differing)
    if _stem(typed[0]) == _stem(listed[0]) and len(differing) <= 2 and are_common:
        return faults.NAME_COMMON_WORD
    if shared_stems in (stems, listed_stems):
        return faults.NAME_OTHER_WORD
    return faults.NAME_SHARES_WORD


def _numbers_in(words: Words) -> list[str]:
    return [word for word in words if not word[0].isalpha()]


def _stem(word: str) -> str:
    return word.removesuffix("S") or word


def _could_be_own_name(one: str, other: str) -> bool:
    """`MARSH` could be a name beside `MARSHALL`. `RESERV` could not, nor `MASS`, which is the usual short form."""
    short, full = sorted((one, other), key=len)
    is_usual = short in STATES and STATES[short] == STATES.get(full)
    return short != full and is_speakable(short) and not is_usual


def _shortens(one: str, other: str) -> bool:
    """`MASS` for `MASSACHUSETTS`. A whole word that begins another, as `LAKE` does `LAKEVIEW`, is no abbreviation."""
    if one == other:
        return True
    short, full = (one, other) if len(one) < len(other) else (other, one)
    return full.startswith(short) and 3 <= len(short) < len(full) - 2 and short not in TYPES
