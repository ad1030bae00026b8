"""Choosing the typed addresses that a study answers, and putting its parts together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from cbr.address.index.list_vocabulary import ListVocabulary
from cbr.address.match.candidates import Search
from cbr.address.match.statuses import NOT_STREET
from cbr.address.output.outcome import Outcome
from cbr.address.study.coverage import unsafe_repairs
from cbr.address.study.place_names import study_places
from cbr.address.study.short_forms import confirmed_short_forms
from cbr.cycle.study import Study

# So many texts are taken at random. Only they show how well the list covers the file.
_RANDOM_ROWS = 1_000
# So many more are taken for their unknown places.
_UNPLACED_ROWS = 20_000
# An answer holds on to its streets, so only so many are held at a time.
_ROWS_HELD = 500
_FINAL_ZIP = r" ([0-9]{5})(?:-?[0-9]{4})?\W*$"


def study_texts(
    texts: pl.Series, vocabulary: ListVocabulary, answer: Callable[[list[str]], Sequence[Outcome]]
) -> Study:
    """Return what typed addresses show of their places and of the list. `answer` answers some with no rules."""
    distinct = texts.drop_nulls().unique()
    if distinct.is_empty():
        return Study()
    # Sorted by their hashes, the texts are in a random order that does not depend on the file's.
    shuffled = distinct.to_frame("text").sort(pl.col("text").hash())["text"]
    unplaced = _unplaced(shuffled.slice(_RANDOM_ROWS), vocabulary)
    random_outcomes = answer(shuffled.head(_RANDOM_ROWS).to_list())

    def searches() -> Iterator[Search]:
        yield from (outcome.search for outcome in random_outcomes)
        for start in range(0, len(unplaced), _ROWS_HELD):
            yield from (outcome.search for outcome in answer(unplaced.slice(start, _ROWS_HELD).to_list()))

    places = study_places(searches(), vocabulary)
    random_searches = [outcome.search for outcome in random_outcomes if outcome.status != NOT_STREET]
    unsafe, notes = unsafe_repairs(random_searches, places.inside, places.doubts.outside_zips)
    shown = replace(places.doubts, unsafe=unsafe, short_forms=confirmed_short_forms(random_searches))
    return Study(notes=tuple(notes), rules=tuple(places.rules), details=shown)


def _unplaced(texts: pl.Series, vocabulary: ListVocabulary) -> pl.Series:
    """Leave out the texts that can teach nothing: those with a ZIP of the list, or with its only town."""
    is_placed = texts.str.extract(_FINAL_ZIP).is_in(list(vocabulary.zips)).fill_null(False)
    town_names = list(vocabulary.towns.names.values())
    if len(town_names) == 1:
        is_placed |= texts.str.contains_any(town_names, ascii_case_insensitive=True)
    return texts.filter(~is_placed).head(_UNPLACED_ROWS)
