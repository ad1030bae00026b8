"""Learning the costs with no labels: mistype the list's own rows, at times hide the true one, and make it win."""

import random

import numpy as np
import polars as pl

from cbr.address.fields import FIELDS
from cbr.address.match.candidates import TypedParts
from cbr.address.match.finder import CandidateFinder
from cbr.address.parse.masking import extract_parts
from cbr.address.training.typist import Typist
from cbr.learning.choice import Choices

_MOST_EXAMPLES = 6_000
_MOST_EXAMPLES_PER_BUILDING = 10
# The shares of examples whose number is changed to another, and whose street is hidden from the search.
_SHIFTED_NUMBERS = 0.05
_HIDDEN_STREETS = 0.02
_SEED = 0


def examples(finder: CandidateFinder) -> Choices:
    """Return mistyped rows of the list with their candidates, as the learner takes them."""
    index = finder.index
    rng = random.Random(_SEED)
    building_count = len(index.buildings.first)
    count = min(_MOST_EXAMPLES, _MOST_EXAMPLES_PER_BUILDING * building_count)
    true_building = np.array(rng.choices(range(building_count), k=count))
    cases = index.cases[index.row_of(true_building)].select(FIELDS).to_dicts()
    draws = np.array([rng.random() for _ in cases])
    is_shifted = draws < _SHIFTED_NUMBERS
    is_hidden = draws > 1 - _HIDDEN_STREETS

    typist = Typist(rng, zips=[case["zip"] for case in cases])
    texts = [typist.mistype(case, shift_number=shift) for case, shift in zip(cases, is_shifted, strict=True)]
    candidates, _ = finder.find(extract_parts(pl.Series(texts), index.zips), TypedParts())
    query = candidates.query

    true_street = index.buildings.street[true_building]
    is_on_true_street = index.segments.street[candidates.segment] == true_street[query]
    # A shifted number that the street does have is simply that other address, and its example has no right answer.
    street_has_number = np.bincount(query, is_on_true_street & (candidates.row >= 0), count) > 0
    is_right_if_shifted = is_on_true_street & ~street_has_number[query]
    is_true_building = candidates.building == true_building[query]
    is_right = np.where(is_shifted[query], is_right_if_shifted, is_true_building)

    shown = np.flatnonzero(~(is_on_true_street & is_hidden[query]))
    offered = candidates.take(shown).for_cycle(count)
    none_is_right = is_hidden & (offered.first >= 0)
    return offered.examples(is_right[shown], none_is_right)
