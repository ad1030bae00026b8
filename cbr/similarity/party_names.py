"""The words of a person's name and of an organisation's."""

import re
from functools import lru_cache
from typing import NamedTuple

from cbr.schema.kinds import LEGAL_FORMS
from cbr.schema.spelling import plain_letters

_TITLES = frozenset("mr mrs ms miss mx dr prof rev sir dame hon phd md dds dvm esq cpa rn jd mba".split())
GENERATIONS = {"jr": "jr", "junior": "jr", "jnr": "jr", "sr": "sr", "senior": "sr", "snr": "sr"}
GENERATIONS |= {"ii": "ii", "2nd": "ii", "iii": "iii", "3rd": "iii", "iv": "iv", "4th": "iv"}
_PARTICLES = frozenset("da de del della der di du la le van von".split())
_SMALL_WORDS = frozenset("the of and for de".split())
_LONGEST_NAME = 300
_WORD = re.compile(r"[^\W_]+")
_APOSTROPHE = re.compile(r"['’]")
_DOTTED_DEGREE = re.compile(r"\b(?:ph\.? ?d|m\.d|d\.d\.s|j\.d)\.?$|\bph\.d\b", re.IGNORECASE)


class PersonName(NamedTuple):
    """A name's words. `Lee, Ann Marie, Jr.` has the `given` names `ann` and `marie`, and the `generation` `jr`."""

    given: tuple[str, ...]
    family: tuple[str, ...]
    generation: str

    @property
    def words(self) -> tuple[str, ...]:
        """The given names, and then the family name."""
        return self.given + self.family


def words_of(text: str) -> list[str]:
    """Return a text's words, without case, accents or apostrophes: `O'Brien-Núñez` gives `obrien`, `nunez`."""
    return _WORD.findall(_APOSTROPHE.sub("", plain_letters(text)))


@lru_cache(maxsize=100_000)
def person_name(text: str) -> PersonName:
    """Split a whole name, and leave out its titles. A lone word is taken for the family name."""
    without_degree = _DOTTED_DEGREE.sub("", text[:_LONGEST_NAME])
    generation = ""
    parts: list[list[tuple[str, ...]]] = []
    for part in without_degree.split(","):
        tokens = [tuple(words) for words in map(words_of, part.split()) if words]
        kept: list[tuple[str, ...]] = []
        for token in tokens:
            is_first_of_name = not parts and not kept
            # Junior is a given name too.
            if token[0] in GENERATIONS and len(token) == 1 and not is_first_of_name:
                generation = GENERATIONS[token[0]]
            elif token[0] not in _TITLES or len(token) > 1:
                kept.append(token)
        if kept:
            parts.append(kept)
    if not parts:
        return PersonName((), tuple(words_of(text[:_LONGEST_NAME])), "")

    if len(parts) > 1:
        family, *after_commas = parts
        given = [token for part in after_commas for token in part]
    else:
        (tokens,) = parts
        start = len(tokens) - 1
        while start > 1 and tokens[start - 1][0] in _PARTICLES:
            start -= 1
        given, family = tokens[:start], tokens[start:]
    return PersonName(sum(given, ()), sum(family, ()), generation)


def is_title(name: PersonName) -> bool:
    """Say whether a name is no more than a title, such as `Mrs`."""
    return _TITLES.issuperset(name.words)


@lru_cache(maxsize=100_000)
def organisation_words(text: str) -> tuple[str, ...]:
    """Return the words that tell an organisation from others: no `the`, and no legal form such as `L.L.C.`."""
    with_joined_initials = re.sub(r"\b(\w)\.(?=\w\b)", r"\1", text[:_LONGEST_NAME])
    all_words = _without_spaced_form(words_of(with_joined_initials))
    words = [word for word in all_words if word not in LEGAL_FORMS and word not in _SMALL_WORDS]
    return tuple(words or all_words)


def _without_spaced_form(words: list[str]) -> list[str]:
    """Drop a legal form at the end that is written apart, as `G m b H` is."""
    for start in range(1, len(words) - 1):
        if len(words[start]) == 1 and "".join(words[start:]) in LEGAL_FORMS:
            return words[:start]
    return words
