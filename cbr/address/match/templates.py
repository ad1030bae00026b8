"""Masked texts with their street name set aside, as in `@ * ST , SPRINGFIELD`. Each template is read only once."""

from functools import lru_cache

import numpy as np
import polars as pl

from cbr.address.index.address_index import AddressIndex
from cbr.address.match.readings import Reader
from cbr.address.parse.cleaning import DOOR, UNIT
from cbr.address.parse.extras import could_be_unit, misspelled_unit_word
from cbr.address.parse.routes import ROUTE_WORDS
from cbr.address.parse.vocabulary import STATES, UNIT_TYPES
from cbr.address.parse.word_arrays import WordArray

STREET = "*"
_STATE_WORDS = {word for name in STATES for word in name.split()}
_IS_DOOR, _BREAKS, _CONTINUES_DOOR, _IN_PLACE, _MAY_CUT, _IS_NUMBER, _IS_FLOOR, _MAY_BE_DOOR = (
    1 << n for n in range(8)
)
_STARTS_TOWN, _ENDS_TOWN = 1 << 8, 1 << 9


class TemplateMaker:
    """Makes the templates of masked texts."""

    def __init__(self, index: AddressIndex, reader: Reader) -> None:
        self._index, self._reader = index, reader
        self._roles = lru_cache(maxsize=100_000)(self._find_roles)

    def templates(self, masked_texts: pl.Series, *, thorough: bool) -> tuple[pl.Series, pl.Series]:
        """The templates and the streets. A street holds only words that every reading has in its street."""
        word_array = WordArray(masked_texts)
        roles, begin, end = word_array.each(self._roles, np.int64), word_array.bounds[:-1], word_array.bounds[1:]
        # A stray space splits a town's name, as in SP RINGFIELD.
        halves = np.flatnonzero((roles[:-1] & _STARTS_TOWN > 0) & (roles[1:] & _ENDS_TOWN > 0))
        roles[np.append(halves, halves + 1)] |= _IN_PLACE
        start = np.minimum(word_array.first(roles & _IS_DOOR > 0, begin) + 1, end)
        limit = word_array.first(roles & _BREAKS > 0, start)
        roles = np.append(roles, 0)
        start += (start < limit) & (roles[start] & _CONTINUES_DOOR > 0)
        if thorough:
            may_cut = (roles[:-1] & (_MAY_CUT | _IN_PLACE) > 0) | (roles[1:] & _IS_FLOOR > 0)
            stop = np.minimum(word_array.first(may_cut, start + 1), limit)
            # A later number may be a route's, or another door.
            has_number = word_array.first(roles[:-1] & _IS_NUMBER > 0, start) < limit
            has_number |= word_array.first(roles[:-1] & _MAY_BE_DOOR > 0, start) < end - 1
            is_kept = has_number | (roles[start] & _IN_PLACE > 0) | (roles[start - 1] & _IS_DOOR == 0)
            # One word alone must show whether it could close a street.
            stop = np.where(is_kept | (stop - start < 2) & (roles[start] & _MAY_CUT > 0), start, stop)
        else:
            of_street = np.append(-1, np.flatnonzero(roles[:-1] & _IN_PLACE == 0))
            stop = np.maximum(of_street[np.searchsorted(of_street, limit) - 1] + 1, start)
        templates = (word_array.span(begin, start) + f" {STREET} " + word_array.span(stop, end)).str.strip_chars_end()
        return templates.zip_with(pl.Series(stop > start), masked_texts), word_array.span(start, stop)

    def _find_roles(self, word: str) -> int:
        if word in (DOOR, ",", UNIT, ""):
            return _IS_DOOR if word == DOOR else _BREAKS
        index = self._index
        is_unit = word in UNIT_TYPES or could_be_unit(word, index.unit_words) or bool(misspelled_unit_word(word))
        return (
            _CONTINUES_DOOR * self._reader.continues_door(word)
            | _IN_PLACE * (word in _STATE_WORDS or self._reader.could_be_town(word))
            | _MAY_CUT * (is_unit or index.splitter.ends_street(word))
            | _IS_NUMBER * (is_unit and not word.isalpha() or word in ROUTE_WORDS)
            | _MAY_BE_DOOR * self._reader.could_be_door(word)
            | _IS_FLOOR * (UNIT_TYPES.get(word) == "FL")
            | _STARTS_TOWN * (word in index.towns.starts)
            | _ENDS_TOWN * (word in index.towns.ends)
        )
