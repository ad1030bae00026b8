"""Street names that differ by initials, shortened words or a title: `MLK JR`, `RESV`, `DR MARTIN LUTHER KING`."""

import re
from collections.abc import Iterable, Iterator

from rapidfuzz.distance import LCSseq
from rapidfuzz.process import extract

from cbr.address import faults
from cbr.address.parse.phrases import Words
from cbr.address.parse.vocabulary import DIRECTIONS, HONORIFICS, TYPES

# The way in which an English word can begin and end. `HART` may be a name, and `RESV` can only be short for one.
_SPEAKABLE = re.compile(
    r"^(?:[^AEIOUY]{0,2}|S[CPT][HLR]|[CPST]HR)(?=[AEIOUY]).*[AEIOUY]"
    r"(?:[LRNMW]?(?:T?CH|[SPT]H|CK|[SFCP]T|S[KP]|GHT?|NG|TZ|(.)\1?))?S?$"
)
# Names have their words in full, which also turned the initials of `M L` or `ML KING` into `MILL`.
_AS_INITIALS = {full: short for short, full in (TYPES | DIRECTIONS).items() if len(short) < 3 and short[1:] != "O"}
_FEWEST_LETTERS = 3


class Abbreviations:
    """The list's names, searchable for those of which a typed name is a shorter or a longer form."""

    def __init__(self, names: Iterable[tuple[str, Words]]) -> None:
        # By first letter. Of two names, one must have a title or a short word, so those are also grouped apart.
        self._groups: dict[tuple[str, bool], tuple[list[str], list[tuple[str, Words, Words]]]] = {}
        for key, words in names:
            for form in _forms(words):
                for is_marked in {False, _is_marked(form, words)}:
                    texts, own = self._groups.setdefault((form[0][0], is_marked), ([], []))
                    texts.append("".join(form))
                    own.append((key, form, words))

    def meant(self, typed: Words) -> Iterator[tuple[str, int]]:
        """Yield the key and the faults of each such name."""
        for form in _forms(typed):
            texts, own = self._groups.get((form[0][0], not _is_marked(form, typed)), ([], []))
            text = "".join(form)
            for other, shared, at in extract(text, texts, scorer=LCSseq.similarity, score_cutoff=2, limit=None):
                if shared == len(text) or shared == len(other):
                    key, other_form, words = own[at]
                    if words != typed and (found := _faults(form, other_form, typed, words)):
                        yield key, found


def _is_marked(form: Words, words: Words) -> bool:
    return form != words or any(len(word) == 1 or not _SPEAKABLE.search(word) for word in words)


def _forms(words: Words) -> set[Words]:
    """Return a name without its titles: as it is, with initials restored, and without its middle initials."""
    plain = tuple(word for word in words if word not in HONORIFICS)
    if not plain or not all(word.isalpha() for word in plain):
        return set()
    # A first word that is a direction, or a last word, is never an initial.
    is_initial = [at < len(plain) - 1 and (at > 0 or word not in DIRECTIONS) for at, word in enumerate(plain)]
    short = tuple(_AS_INITIALS.get(word, word) if may else word for word, may in zip(plain, is_initial, strict=True))
    return {plain, short, tuple(word for at, word in enumerate(short) if len(word) > 1 or at in (0, len(short) - 1))}


def _faults(form: Words, other: Words, typed: Words, listed: Words) -> int:
    if form == other:
        # Two different titles or initials make two people.
        return faults.NAME_TITLE * (set(typed) < set(listed) or set(listed) < set(typed))
    titles, listed_titles = HONORIFICS.intersection(typed), HONORIFICS.intersection(listed)
    short, full = sorted((form, other), key=lambda words: len("".join(words)))
    is_telling = len("".join(short)) >= _FEWEST_LETTERS and (len(short[-1]) > 1 or all(len(w) == 1 for w in short))
    if not (is_telling and _abbreviates(short, full) and (titles <= listed_titles or listed_titles <= titles)):
        return 0
    return faults.NAME_ABBREVIATED | faults.NAME_TITLE * (titles != listed_titles)


def _abbreviates(short: Words, full: Words) -> bool:
    if not short or not full:
        return short == full
    word, is_short = short[0], not _SPEAKABLE.search(short[0])
    is_part = is_short and _FEWEST_LETTERS <= len(word) == LCSseq.similarity(word, full[0]) < len(full[0]) - 1
    if (word in (full[0], full[0][0]) or is_part and word[0] == full[0][0]) and _abbreviates(short[1:], full[1:]):
        return True
    are_initials = is_short and word == "".join(own[0] for own in full[: len(word)])
    return are_initials and _abbreviates(short[1:], full[len(word) :])
