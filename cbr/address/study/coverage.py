"""How many of a file's streets the list lacks, and whether a repair can then be trusted.

About one address in 100 on an unlisted street has a listed twin: the same number on a similar street.
In a file with many unlisted streets and few slips, such twins are much of what looks like a repair.
"""

import numpy as np

from cbr.address import faults
from cbr.address.index.towns import town_name
from cbr.address.match.candidates import AddressCandidates
from cbr.address.match.passes import Search
from cbr.learning.chances import run_starts

_TWIN_SHARE = 0.01
# A kind of repair is unsafe where twins are expected to be this share of it.
_MOST_WRONG = 0.05
_FEWEST_STREETS = 5
_REPAIRS = {
    "a similar name": faults.NAME_SLIPS,
    "another type": faults.OTHER_AFFIXES,
    "a directional or a type more": faults.DIRECTION_MISSING | faults.TYPE_MISSING,
}
_OTHER_STREET = faults.NAME_SLIPS | faults.OTHER_AFFIXES | (faults.VETOES & faults.of_field("street", "directional"))


def unsafe_repairs(search: Search, is_counted: np.ndarray, usable_cities: set[str]) -> tuple[int, list[str]]:
    """Return the faults whose repair the counted texts show to be unsafe, and a note if there are any.

    A text that names a city counts only if that is one of the `usable_cities`.
    """
    places, place_of_text = search.places
    is_usable = [not place.city or town_name(" ".join(place.city)) in usable_cities for place in places]
    is_counted = is_counted & np.array(is_usable)[place_of_text]

    matches = _best_matches(search.found, is_counted)
    is_missing = is_counted & ~_has_listed_street(search)
    is_missing[matches.query] = False
    if search.extracted["masked"].filter(is_missing).n_unique() < _FEWEST_STREETS:
        return 0, []

    missing_count = int(is_missing.sum())
    expected_twins = _TWIN_SHARE * missing_count
    unsafe_faults = 0
    descriptions = []
    for description, repair_faults in _REPAIRS.items():
        repair_count = max(matches.faults.has(repair_faults).sum(), 1)
        if expected_twins >= _MOST_WRONG * repair_count:
            unsafe_faults |= repair_faults
            descriptions.append(description)
    if not descriptions:
        return 0, []
    note = (
        f"The list lacks the streets of {missing_count / is_counted.sum():.0%} of the rows, "
        f"so the typed street is not replaced by one with {', or '.join(descriptions)}."
    )
    return unsafe_faults, [note]


def _best_matches(candidates: AddressCandidates, is_counted: np.ndarray) -> AddressCandidates:
    """Return each counted text's best candidate, if that is a listed case with no veto but another city."""
    best = candidates.take(run_starts(candidates.query))
    is_vetoed = best.faults.has(faults.VETOES & ~faults.OTHER_CITY)
    return best.take((best.row >= 0) & ~is_vetoed & is_counted[best.query])


def _has_listed_street(search: Search) -> np.ndarray:
    """Say for each text whether the list has its street as typed: in its city, or elsewhere with its number."""
    candidates = search.found
    is_same_street = ~candidates.faults.has(_OTHER_STREET)
    is_in_city = ~candidates.faults.has(faults.CITY_OTHER)
    shows_street = is_same_street & (is_in_city | (candidates.row >= 0))
    return np.bincount(candidates.query, shows_street, len(search.texts)) > 0
