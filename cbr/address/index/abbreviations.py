"""Street names that differ by initials, shortened words or a title: `MLK JR`, `RESV`, `DR MARTIN LUTHER KING`."""

import re
from collections.abc import Iterator
from functools import lru_cache

from rapidfuzz.distance import LCSseq
from rapidfuzz.process import extract

from cbr.address import faults
from cbr.address.parse.phrases import Words
from cbr.address.parse.vocabulary import DIRECTIONS, HONORIFICS, TYPES
from cbr.store.lookups import Lookups

# The way in which an English word can begin and end. `HART` may be a name, and `RESV` can only be short for one.
_SPEAKABLE = re.compile(
    r"^(?:[^AEIOUY]{0,2}|S[CPT][HLR]|[CPST]HR)(?=[AEIOUY]).*[AEIOUY]"
    r"(?:[LRNMW]?(?:T?CH|[SPT]H|CK|[SFCP]T|S[KP]|GHT?|NG|TZ|(.)\1?))?S?$"
)
# Names have their words in full, which also turned the initials of `M L` or `ML KING` into `MILL`.
_AS_INITIALS = {full: short for short, full in (TYPES | DIRECTIONS).items() if len(short) < 3 and short[1:] != "O"}
_FEWEST_LETTERS = 3


def abbreviation_lines(key: str, words: Words) -> Iterator[tuple[str, str]]:
    """Yield the lines under which the index finds a listed name by its forms, each after its key."""
    for form in _forms(words):
        line = f"{' '.join(form)}\t{' '.join(words)}\t{key}"
        yield _group_key(form, only_marked=False), line
        if _is_marked(form, words):
            yield _group_key(form, only_marked=True), line


class Abbreviations:
    """The list's names, searchable for those of which a typed name is a shorter or a longer form."""

    def __init__(self, lookups: Lookups) -> None:
        self._lookups = lookups
        self._group = lru_cache(maxsize=64)(self._read_group)

    def meant(self, typed: Words) -> Iterator[tuple[str, int]]:
        """Yield the key and the faults of each such name."""
        for form in _forms(typed):
            # Of two such names, one must have a title or a short word.
            lines, spellings = self._group(_group_key(form, only_marked=not _is_marked(form, typed)))
            spelling = "".join(form)
            alike = extract(spelling, spellings, scorer=LCSseq.similarity, score_cutoff=2, limit=None)
            for listed_spelling, shared_letters, position in alike:
                if shared_letters != len(spelling) and shared_letters != len(listed_spelling):
                    continue
                listed_form, name, key = lines[position].split("\t")
                listed = tuple(name.split())
                found = _faults(form, tuple(listed_form.split()), typed, listed)
                if found and listed != typed:
                    yield key, found

    def _read_group(self, key: str) -> tuple[list[str], list[str]]:
        """Return a group's lines, and each one's form with no spaces."""
        lines = self._lookups.lines(key)
        return lines, [line.partition("\t")[0].replace(" ", "") for line in lines]


def is_speakable(word: str) -> bool:
    """Say whether a word begins and ends as an English one can."""
    return bool(_SPEAKABLE.search(word))


def _group_key(form: Words, *, only_marked: bool) -> str:
    """Forms are grouped by their first letter, which an abbreviation keeps."""
    group = "marked forms" if only_marked else "forms"
    return f"{group} {form[0][0]}"


def _is_marked(form: Words, words: Words) -> bool:
    """Say whether a name has a title, an initial, or a word that can only be short for one."""
    return form != words or any(len(word) == 1 or not is_speakable(word) for word in words)


def _forms(words: Words) -> list[Words]:
    """Return a name without its titles: as it is, with initials restored, and without its middle initials."""
    plain = tuple(word for word in words if word not in HONORIFICS)
    if not plain or not all(word.isalpha() for word in plain):
        return []
    with_initials = list(plain)
    # A first word that is a direction, or a last word, is never an initial.
    first = 1 if plain[0] in DIRECTIONS else 0
    for position in range(first, len(plain) - 1):
        with_initials[position] = _AS_INITIALS.get(plain[position], plain[position])
    ends = (0, len(plain) - 1)
    without_middle = [word for position, word in enumerate(with_initials) if len(word) > 1 or position in ends]
    return list(dict.fromkeys([plain, tuple(with_initials), tuple(without_middle)]))


def _faults(form: Words, listed_form: Words, typed: Words, listed: Words) -> int:
    if form == listed_form:
        # Two different titles or initials make two people.
        one_has_more = set(typed) < set(listed) or set(listed) < set(typed)
        return faults.NAME_TITLE if one_has_more else 0
    titles = HONORIFICS.intersection(typed)
    listed_titles = HONORIFICS.intersection(listed)
    if not (titles <= listed_titles or listed_titles <= titles):
        return 0
    short, full = sorted((form, listed_form), key=lambda words: len("".join(words)))
    ends_in_lone_initial = len(short[-1]) == 1 and any(len(word) > 1 for word in short)
    if len("".join(short)) < _FEWEST_LETTERS or ends_in_lone_initial or not _abbreviates(short, full):
        return 0
    if titles == listed_titles:
        return faults.NAME_ABBREVIATED
    return faults.NAME_ABBREVIATED | faults.NAME_TITLE


def _abbreviates(short: Words, full: Words) -> bool:
    """Say whether each short word is the next full word, its initial, some of its letters, or several initials."""
    if not short or not full:
        return short == full
    word = short[0]
    full_word = full[0]
    is_unspeakable = not is_speakable(word)
    has_only_its_letters = word[0] == full_word[0] and LCSseq.similarity(word, full_word) == len(word)
    is_contraction = is_unspeakable and has_only_its_letters and _FEWEST_LETTERS <= len(word) < len(full_word) - 1
    if (word in (full_word, full_word[0]) or is_contraction) and _abbreviates(short[1:], full[1:]):
        return True
    initials = "".join(next_word[0] for next_word in full[: len(word)])
    return is_unspeakable and word == initials and _abbreviates(short[1:], full[len(word) :])
