"""Reading a list's column of whole addresses, by itself or beside the columns of its parts."""

import re

import polars as pl

from cbr.address.fields import DOOR_FIELDS
from cbr.address.importing.splitting import split_addresses
from cbr.address.output.column_texts import STREET_PARTS, join
from cbr.address.parse.cleaning import clean, comparable
from cbr.address.parse.vocabulary import DIRECTIONS, MODIFIERS, TYPES, UNIT_TYPES

_AFFIXES = (
    "premodifier",
    "predirectional",
    "pretype",
    "preseparator",
    "street_type",
    "postdirectional",
    "postmodifier",
)
_STREET_LINE = (*DOOR_FIELDS, "premodifier", "predirectional", *STREET_PARTS, *_AFFIXES[-3:])
_PLACE = ("city", "state", "zip")
# A number after one of these is read with it.
_BEFORE_VALUE = rf"(?i)(?:\b(?:{'|'.join(UNIT_TYPES)}|HWY|HIGHWAY|ROUTE)|#)$"
_FROM_LINE = ("number", "number_suffix", "street")


def with_split_address(parts: pl.DataFrame) -> pl.DataFrame:
    """Take the number and the street from the whole addresses, and also whatever else is blank."""
    split = split_addresses(_without_own_ending(parts), has_places=not parts["city"].count())
    filled = [parts[name].fill_null(split[name]) for name in ("unit", *_PLACE, "urbanization")]
    return parts.with_columns(*split.select(_FROM_LINE), *filled)


def completed_by_address(parts: pl.DataFrame) -> pl.DataFrame:
    """Add to a split address what only its whole address has, such as a unit.

    Where the two disagree in a row, the one that says more is taken.
    """
    own_lines = parts.select(join(*_STREET_LINE)).to_series().fill_null("")
    whole_lines = _without_own_ending(parts).fill_null("")
    has_door = parts["number"].is_not_null() & parts["street"].is_not_null()

    texts = []
    takes_whole = []
    for whole, own, unit, is_complete in zip(whole_lines, own_lines, parts["unit"], has_door, strict=True):
        rest = _rest_after(whole, own) if is_complete else None
        says_more = rest is None and (not is_complete or _says_more(whole, own, unit or ""))
        takes_whole.append(says_more)
        texts.append(whole if says_more else rest and f"{own} , {rest}")
    split = split_addresses(pl.Series(texts, dtype=pl.String), has_places=not parts["city"].count())

    is_replaced = pl.Series(takes_whole, dtype=pl.Boolean) & split["number"].is_not_null()
    replaced = [split[name].zip_with(is_replaced, parts[name]).alias(name) for name in _FROM_LINE]
    emptied = [parts[name].set(is_replaced, None) for name in _AFFIXES]
    # The whole address has a floor or a building as part of its unit.
    has_levels = parts.select(pl.any_horizontal(pl.col("building", "floor", "room").is_not_null())).to_series()
    split = split.with_columns(split["unit"].set(has_levels & parts["unit"].is_null(), None))
    filled = [parts[name].fill_null(split[name]) for name in ("unit", *_PLACE, "urbanization")]
    return parts.with_columns(*replaced, *emptied, *filled)


def _without_own_ending(parts: pl.DataFrame) -> pl.Series:
    """Return the whole addresses without the ZIP, state, town and unit that their rows have in other columns."""
    lines = parts["address"]
    for name in ("zip", "state", "city", "unit"):
        if not parts[name].count():
            continue
        ending = " " + parts[name].str.to_uppercase()
        if name == "zip":
            ending = ending.str.head(len(" 12345"))
            lines = lines.str.replace(r"( \d{5})-\d{4}$", "$1")
        is_repeated = lines.str.to_uppercase().str.tail(ending.str.len_chars()) == ending
        # Where few rows end so, it is by chance, as `12 OAK CT` does in Connecticut.
        if is_repeated.sum() <= is_repeated.count() / 2:
            continue
        shorter = lines.str.head(-ending.str.len_chars().cast(pl.Int64)).str.strip_chars(" ,")
        if name == "unit":
            is_repeated &= ~shorter.str.contains(_BEFORE_VALUE)
        if name == "state":
            is_repeated &= shorter.str.contains(r",|\S+ \S+ \S+ \S")
        lines = shorter.zip_with(is_repeated.fill_null(False), lines)
    return lines


def _rest_after(whole: str, own: str) -> str | None:
    """Return what a whole address has after a row's own number and street, or None if it has another street."""
    if not whole or whole == own:
        return ""
    own_letters = "".join(map(_in_full, comparable(own).split()))
    words = clean(whole).split()
    letters = ""
    for position, word in enumerate(words):
        letters += "" if word == "," else _in_full(word)
        if letters == own_letters:
            rest = words[position + 1 :]
            next_word = rest[0] if rest else ""
            goes_on = next_word in DIRECTIONS or next_word in MODIFIERS or next_word in TYPES
            # A town may begin with such a word, as LAKE FOREST does.
            return None if goes_on and (len(rest) == 1 or len(next_word) <= 3) else " ".join(rest).strip(" ,")
    return None


def _says_more(whole: str, own: str, unit: str) -> bool:
    """Say whether a whole address has a word that a row's own parts lack, or whether those say a word twice."""
    own_words = [_in_full(word) for word in comparable(own).split()]
    known_words = {*own_words, *map(_in_full, comparable(unit).split())}
    has_new_word = not known_words.issuperset(map(_in_full, comparable(whole).split()))
    return has_new_word or len(set(own_words)) < len(own_words)


def _in_full(word: str) -> str:
    return TYPES.get(word) or DIRECTIONS.get(word) or re.sub(r"(?<=\d)(?:ST|ND|RD|TH)$|-", "", word)
