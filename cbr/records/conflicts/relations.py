"""How two values of one kind relate: given names, generations, birth dates, ids and organisations' names."""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from rapidfuzz.distance import OSA

from cbr.schema.given_names import formal_names, known_given_names
from cbr.similarity.party_names import PersonName

# A word of this length may have two slips.
_LONG_WORD = 7
_SHORTEST_BEGINNING = 3
_MOST_WORDS_JOINED = 4
# With one of these words more, a name is that of another body: a library is not its Friends.
_KINDRED_BODIES = frozenset(
    "foundation endowment trust friends auxiliary alumni booster boosters pta pto scholarship holdings".split()
)


class Relation(IntEnum):
    """`OPEN` stands for a gap or an omission. `NEAR` is a slip, an initial or a nickname."""

    OPEN = 0
    AGREES = 1
    NEAR = 2
    CONFLICT = 3


def of_given_names(left: PersonName, right: PersonName) -> Relation:
    """Relate two people's given names. One may be left out, be an initial, or stand where the family name should."""
    if not left.given or not right.given:
        return Relation.OPEN
    first = _of_given_name(left.given[0], right.given[0])
    if first is not Relation.CONFLICT:
        return Relation.CONFLICT if _have_other_middle_names(left, right) else first
    # MARY ANN and MARYANN.
    if "".join(left.given) == "".join(right.given):
        return Relation.AGREES
    is_elsewhere = _is_among(left.given[0], right.words[1:]) or _is_among(right.given[0], left.words[1:])
    return Relation.OPEN if is_elsewhere else Relation.CONFLICT


def of_family_names(left: PersonName, right: PersonName) -> Relation:
    """Relate two people's family names. One may have a second part, or stand where the given name should."""
    if not left.family or not right.family:
        return Relation.OPEN
    if "".join(left.family) == "".join(right.family):
        return Relation.AGREES
    if _is_slip("".join(left.family), "".join(right.family)):
        return Relation.NEAR
    is_in_right = any(_is_among(word, (*right.family, *right.given[:1])) for word in left.family)
    is_in_left = any(_is_among(word, (*left.family, *left.given[:1])) for word in right.family)
    return Relation.OPEN if is_in_right or is_in_left else Relation.CONFLICT


def of_generations(left: str, right: str) -> Relation:
    """Relate two of `jr`, `sr`, `iii` and the like. A Junior is the second of his name."""
    if not left or not right:
        return Relation.OPEN
    return Relation.AGREES if left == right or {left, right} == {"jr", "ii"} else Relation.CONFLICT


def of_digits(left: str, right: str) -> Relation:
    """Relate two ids, or two dates with the year first. A year alone is the beginning of a date."""
    if not left or not right:
        return Relation.OPEN
    if left == right:
        return Relation.AGREES
    if OSA.distance(left, right, score_cutoff=1) <= 1:
        return Relation.NEAR
    return Relation.OPEN if left.startswith(right) or right.startswith(left) else Relation.CONFLICT


def of_organisations(left: Sequence[str], right: Sequence[str]) -> Relation:
    """Relate the words of two names. `Ash Family Fund` conflicts with `Elm Family Fund`, and not with `Ash Fund`."""
    if not left or not right:
        return Relation.OPEN
    if sorted(left) == sorted(right) or "".join(left) == "".join(right):
        return Relation.AGREES
    only_left = _own_words(left, right)
    only_right = _own_words(right, left)
    if (only_left and only_right) or not _KINDRED_BODIES.isdisjoint(only_left + only_right):
        return Relation.CONFLICT
    return Relation.OPEN if only_left or only_right else Relation.NEAR


@lru_cache(maxsize=200_000)
def _of_given_name(left: str, right: str) -> Relation:
    if left == right:
        return Relation.AGREES
    shorter, longer = sorted((left, right), key=len)
    if len(shorter) == 1:
        return Relation.NEAR if longer.startswith(shorter) else Relation.CONFLICT
    if left in formal_names(right) or right in formal_names(left):
        return Relation.NEAR
    is_near = _is_slip(left, right) or (len(shorter) >= _SHORTEST_BEGINNING and longer.startswith(shorter))
    if not is_near:
        return Relation.CONFLICT
    # PAUL and PAULA are one slip apart, and two names. BOB and ROB are one name.
    are_both_names = left in known_given_names() and right in known_given_names()
    is_one_name = not formal_names(left).isdisjoint(formal_names(right))
    return Relation.CONFLICT if are_both_names and not is_one_name else Relation.NEAR


def _have_other_middle_names(left: PersonName, right: PersonName) -> bool:
    """Say whether each has a middle name or initial, and none of them is among the other's names."""
    left_middle = left.given[1:]
    right_middle = right.given[1:]
    if not left_middle or not right_middle:
        return False
    if not set(left_middle).isdisjoint(right.family) or not set(right_middle).isdisjoint(left.family):
        return False
    return all(_of_given_name(one, other) is Relation.CONFLICT for one in left_middle for other in right_middle)


def _is_among(name: str, others: Sequence[str]) -> bool:
    """Say whether a name is one of some others. An initial fits too many by chance."""
    whole_names = [other for other in others if len(other) > 1 and len(name) > 1]
    return any(_of_given_name(name, other) is not Relation.CONFLICT for other in whole_names)


def _is_slip(word: str, other: str) -> bool:
    most_edits = 2 if min(len(word), len(other)) >= _LONG_WORD else 1
    return OSA.distance(word, other, score_cutoff=most_edits) <= most_edits


def _own_words(words: Sequence[str], others: Sequence[str]) -> list[str]:
    """Return the words that the others lack, even as a slip, a short form, initials, or a part of a longer word."""
    joined = set()
    for start in range(len(others)):
        for stop in range(start + 2, min(start + _MOST_WORDS_JOINED, len(others)) + 1):
            joined.add("".join(others[start:stop]))
            joined.add("".join(other[0] for other in others[start:stop]))
    joined.add("".join(other[0] for other in others))
    return [word for word in words if word not in joined and not any(_is_same_word(word, other) for other in others)]


def _is_same_word(word: str, other: str) -> bool:
    if word == other:
        return True
    shorter, longer = sorted((word, other), key=len)
    if any(letter.isdigit() for letter in word + other):
        return False
    if len(shorter) > _SHORTEST_BEGINNING and _is_slip(word, other):
        return True
    # CTR is short for CENTER, and DELI for DELICATESSEN.
    letters = iter(longer)
    is_shortened = shorter[0] == longer[0] and all(letter in letters for letter in shorter)
    return is_shortened and (longer.startswith(shorter) or 2 * len(shorter) <= len(longer) + 2)
