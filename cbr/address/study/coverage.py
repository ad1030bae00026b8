"""How many of a file's streets the list lacks, and whether a repair can then be trusted.

About one address in 100 on an unlisted street has a listed twin: the same number on a similar street.
In a file with many unlisted streets and few slips, such twins are much of what looks like a repair.
"""

import numpy as np

from cbr.address import faults
from cbr.address.index.towns import town_name
from cbr.address.match.passes import Search
from cbr.learning.chances import run_starts

_TWINS = 0.01
_MOST_WRONG = 0.05
_FEWEST_STREETS = 5
_REPAIRS = {
    "a similar name": faults.NAME_SLIPS,
    "another type": faults.OTHER_AFFIXES,
    "a directional or a type more": faults.DIRECTION_MISSING | faults.TYPE_MISSING,
}
_OTHER_STREET = faults.NAME_SLIPS | faults.OTHER_AFFIXES | faults.VETOES & faults.of_field("street", "directional")


def unsafe_repairs(search: Search, is_counted: np.ndarray, inside: set[str]) -> tuple[int, list[str]]:
    """Return the repairs that the counted texts show to be unsafe, and a note. `inside` are the usable cities."""
    (places, which), found, total = search.places, search.found, len(search.texts)
    is_usable = np.array([not place.city or town_name(" ".join(place.city)) in inside for place in places])[which]
    is_counted = is_counted & is_usable
    is_listed = np.bincount(found.query, ~found.faults.has(_OTHER_STREET | faults.CITY_OTHER), total) > 0
    is_listed |= np.bincount(found.query, ~found.faults.has(_OTHER_STREET) & (found.row >= 0), total) > 0
    first = found.take(run_starts(found.query))
    first = first.take(
        (first.row >= 0) & ~first.faults.has(faults.VETOES & ~faults.OTHER_CITY) & is_counted[first.query]
    )
    is_missing = is_counted & ~is_listed & ~np.isin(np.arange(total), first.query)
    missing, streets = int(is_missing.sum()), search.extracted["masked"].filter(is_missing).n_unique()
    unsafe = {
        name: mask
        for name, mask in _REPAIRS.items()
        if streets >= _FEWEST_STREETS and _TWINS * missing >= _MOST_WRONG * max(first.faults.has(mask).sum(), 1)
    }
    kinds = ", or ".join(unsafe)
    note = (
        f"The list lacks the streets of {missing / max(is_counted.sum(), 1):.0%} of the rows, "
        f"so the typed street is not replaced by one with {kinds}."
    )
    return sum(unsafe.values()), [note] * bool(unsafe)
