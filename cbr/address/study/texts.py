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
from cbr.cycle.answer_batch import Answers
from cbr.cycle.study import Study

# So many texts are taken at random. Only they show how well the list covers the file.
_RANDOM_ROWS = 1_000
# So many more are taken for their unknown places.
_UNPLACED_ROWS = 20_000
_FINAL_ZIP = r" ([0-9]{5})(?:-?[0-9]{4})?\W*$"


def study_texts(texts: pl.Series, index: AddressIndex, answer: Callable[[pl.Series], Answers]) -> Study:
    """Return what typed addresses show of their places and of the list. `answer` answers some with no rules."""
    distinct = texts.drop_nulls().unique()
    if distinct.is_empty():
        return Study()
    # Sorted by their hashes, the texts are in a random order that does not depend on the file's.
    shuffled = distinct.to_frame("text").sort(pl.col("text").hash())["text"]
    unplaced = _unplaced(shuffled.slice(_RANDOM_ROWS), index)
    answers = answer(pl.concat([shuffled.head(_RANDOM_ROWS), unplaced]))
    search: Search = answers.verdicts.candidates.details

    places = study_places(search, index)
    is_random = np.arange(len(search.texts)) < _RANDOM_ROWS
    is_counted = is_random & (answers.status != NOT_STREET)
    unsafe, notes = unsafe_repairs(search, is_counted, places.inside)
    return Study(notes=tuple(notes), rules=tuple(places.rules), details=replace(places.doubts, unsafe=unsafe))


def _unplaced(texts: pl.Series, index: AddressIndex) -> pl.Series:
    """Leave out the texts that can teach nothing: those with a ZIP of the list, or with its only town."""
    zips = texts.str.extract(_FINAL_ZIP).cast(pl.Int64)
    is_placed = zips.is_in(index.zips.implode()).fill_null(False)
    if len(index.towns.names) <= 1:
        is_placed |= texts.str.contains_any(index.towns.names or [""], ascii_case_insensitive=True)
    return texts.filter(~is_placed).head(_UNPLACED_ROWS)
