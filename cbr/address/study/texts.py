"""Choosing the typed addresses that a study answers, and putting its parts together."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from cbr.address.index.address_index import AddressIndex
from cbr.address.match.passes import Search
from cbr.address.match.statuses import NOT_STREET
from cbr.address.study.coverage import unsafe_repairs
from cbr.address.study.place_names import study_places
from cbr.cycle.answers import Answers
from cbr.cycle.study import Study

_ANY_ROWS, _UNPLACED_ROWS = 1_000, 20_000


def study_texts(texts: pl.Series, index: AddressIndex, answered: Callable[[pl.Series], Answers]) -> Study:
    """Return what typed addresses show of their places and of the list. `answered` answers some with no rules."""
    texts = texts.drop_nulls().unique().to_frame("text").sort(pl.col("text").hash())["text"]
    if texts.is_empty():
        return Study()
    answers = answered(pl.concat([texts.head(_ANY_ROWS), _unplaced(texts.slice(_ANY_ROWS), index)]))
    search: Search = answers.verdicts.candidates.details
    is_counted = (answers.status != NOT_STREET) & (np.arange(len(search.texts)) < _ANY_ROWS)
    places = study_places(search, index)
    unsafe, notes = unsafe_repairs(search, is_counted, places.inside)
    return Study(notes=tuple(notes), rules=tuple(places.rules), details=replace(places.doubts, unsafe=unsafe))


def _unplaced(texts: pl.Series, index: AddressIndex) -> pl.Series:
    """Leave out the texts that can teach nothing: those with a ZIP of the list, or with its only town."""
    is_placed = texts.str.extract(r" ([0-9]{5})(?:-?[0-9]{4})?\W*$").cast(pl.Int64).is_in(index.zips.implode())
    is_placed = is_placed.fill_null(False)
    if len(index.towns.names) <= 1:
        is_placed |= texts.str.contains_any(index.towns.names or [""], ascii_case_insensitive=True)
    return texts.filter(~is_placed).head(_UNPLACED_ROWS)
