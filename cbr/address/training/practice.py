"""Learning the costs with no labels: mistype the list's own rows, at times hide the true one, and make it win."""

import random
from bisect import bisect_right
from itertools import accumulate, compress

import numpy as np

from cbr.address.index.address_index import AddressIndex
from cbr.address.index.buildings import Building
from cbr.address.match.candidates import Candidate
from cbr.address.match.finder import CandidateFinder
from cbr.address.training.examples import for_learner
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
    rng = random.Random(_SEED)
    candidates_by_query = []
    is_right = []
    none_is_right = []
    with finder.index.lookups.held():
        buildings = _random_buildings(finder.index, rng)
        cases = [building.address.case() for building in buildings]
        draws = [rng.random() for _ in cases]
        typist = Typist(rng, zips=[case["zip"] for case in cases])
        for building, case, draw in zip(buildings, cases, draws, strict=True):
            is_shifted = draw < _SHIFTED_NUMBERS
            is_hidden = draw > 1 - _HIDDEN_STREETS
            candidates = finder.find(typist.mistype(case, shift_number=is_shifted)).candidates
            if is_hidden:
                candidates = [candidate for candidate in candidates if not _is_on_street_of(candidate, building)]
            candidates_by_query.append(candidates)
            is_right += _right_if_shifted(candidates, building) if is_shifted else _right(candidates, building)
            none_is_right.append(is_hidden and bool(candidates))
    offered = for_learner(candidates_by_query)
    return offered.examples(np.array(is_right, dtype=bool), np.array(none_is_right, dtype=bool))


def _random_buildings(index: AddressIndex, rng: random.Random) -> list[Building]:
    """Draw buildings, each of the list's as likely as any other."""
    streets = sorted((street.text, street.key, street.building_count) for street in index.all_streets())
    first_positions = [0, *accumulate(building_count for _, _, building_count in streets)]
    building_count = first_positions[-1]
    count = min(_MOST_EXAMPLES, _MOST_EXAMPLES_PER_BUILDING * building_count)
    buildings = []
    for position in rng.choices(range(building_count), k=count):
        street_number = bisect_right(first_positions, position) - 1
        _, street_key, _ = streets[street_number]
        buildings.append(index.nth_building(index.street(street_key), position - first_positions[street_number]))
    return buildings


def _is_on_street_of(candidate: Candidate, building: Building) -> bool:
    return candidate.segment.street.key == building.segment.street.key


def _right(candidates: list[Candidate], true_building: Building) -> list[bool]:
    return [candidate.building is not None and candidate.building.is_same(true_building) for candidate in candidates]


def _right_if_shifted(candidates: list[Candidate], true_building: Building) -> list[bool]:
    """A shifted number that the street does have is simply that other address, and its example has no right answer."""
    is_on_street = [_is_on_street_of(candidate, true_building) for candidate in candidates]
    has_number = any(candidate.address for candidate in compress(candidates, is_on_street))
    return [False] * len(candidates) if has_number else is_on_street
