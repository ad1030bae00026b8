"""Finding a column's values within the whole addresses of another, which shows what the column is."""

from typing import NamedTuple

from cbr.address.layouts.profiles import Column, paired, share_of
from cbr.address.parse.phrases import Words, name_word
from cbr.address.parse.vocabulary import DIRECTIONS, TYPES

# An owner's address is often the site's too, but not this often.
SAME_ADDRESS = 0.97
_MOSTLY = 0.8
_MOST_WORDS_BEFORE_NAME = 3


class _Around(NamedTuple):
    """The words of a whole address before and after its street's name. The house number is the first."""

    before: Words
    after: Words


def has_numbers_of(lines: Column, numbers: Column) -> bool:
    """Say whether the whole addresses begin with a column's numbers."""
    rows = [(line, number) for line, number in paired(lines, numbers) if number != "0"]
    return share_of([_digits(line) == _digits(number) for line, number in rows]) >= SAME_ADDRESS


def has_streets_of(lines: Column, streets: Column) -> bool:
    """Say whether a column's values are the streets of the whole addresses."""
    return share_of([bool(_around(line, street)) for line, street in paired(lines, streets)]) >= _MOSTLY


def are_one_address(lines: Column, other_lines: Column) -> bool:
    """Say whether two columns of whole addresses have the same number and first word after it."""
    agreements = [_in_full(line)[:2] == _in_full(other)[:2] for line, other in paired(lines, other_lines)]
    return share_of(agreements) >= SAME_ADDRESS


def stands_after_street(lines: Column, streets: Column, column: Column) -> bool | None:
    """Say on which side of the street's name the whole addresses have a column's values, if they have them."""
    before = []
    after = []
    for line, street, value in paired(lines, streets, column):
        around = _around(line, street) or _Around((), ())
        word = _in_full(value)[0]
        before.append(word in around.before[1:] or any(door.endswith(value) for door in around.before[:1]))
        after.append(word in around.after)
    if max(share_of(before), share_of(after)) < _MOSTLY:
        return None
    return share_of(after) > share_of(before)


def ends_with_values_of(lines: Column, column: Column) -> bool:
    """Say whether the whole addresses have a column's values after their first two words, as a unit or a town is."""
    rows = paired(lines, column)
    tails = [" ".join(line.replace("#", " ").split()[2:]) for line, _ in rows]
    return share_of([f" {value} " in f" {tail} " for tail, (_, value) in zip(tails, rows, strict=True)]) >= _MOSTLY


def _around(line: str, street: str) -> _Around | None:
    """Find a street in a whole address, where it follows the number and perhaps a suffix, a directional or a type."""
    words = _in_full(line)
    name = _in_full(street)
    for start in range(min(_MOST_WORDS_BEFORE_NAME + 1, len(words)) + 1):
        if words[start : start + len(name)] == name and (start or not line[0].isdigit()):
            is_name_first = all(map(_may_precede_name, words[1:start]))
            return _Around(words[:start], words[start + len(name) :]) if is_name_first else None
    return None


def _may_precede_name(word: str) -> bool:
    return len(word) == 1 or not word.isalpha() or word in DIRECTIONS or word in TYPES or word in ("OLD", "REAR")


def _in_full(text: str) -> Words:
    return tuple(DIRECTIONS.get(word) or TYPES.get(word) or name_word(word, "", "") for word in text.split())


def _digits(text: str) -> str:
    """Return the digits of a text's first word, as far as they run on: `12` for `012B ELM ST`."""
    first_word = text.split()[0].lstrip("NSEW0")
    return first_word[: len(first_word) - len(first_word.lstrip("0123456789"))]
