"""How many of a file's streets the list lacks, and whether a repair can then be trusted.

About one address in 100 on an unlisted street has a listed twin: the same number on a similar street.
In a file with many unlisted streets and few slips, such twins are much of what looks like a repair.
"""

from collections.abc import Container, Sequence

from cbr.address import faults
from cbr.address.index.towns import town_name
from cbr.address.match.candidates import Search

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


def unsafe_repairs(
    searches: Sequence[Search], usable_cities: set[str], outside_zips: Container[str]
) -> tuple[int, list[str]]:
    """Return the faults whose repair some texts show to be unsafe, and a note if there are any.

    Only those in the list's area count: with no city or one of the `usable_cities`, and none of the `outside_zips`.
    """
    counted = [search for search in searches if _has_usable_city(search, usable_cities)]
    counted = [search for search in counted if search.typed.zip not in outside_zips]
    matches = [search.candidates[0] for search in counted if _is_matched(search)]
    missing = [search for search in counted if not _is_matched(search) and not _has_listed_street(search)]
    if len({search.typed.masked for search in missing}) < _FEWEST_STREETS:
        return 0, []

    expected_twins = _TWIN_SHARE * len(missing)
    unsafe_faults = 0
    descriptions = []
    for description, repair_faults in _REPAIRS.items():
        repair_count = sum(1 for match in matches if match.faults & repair_faults)
        if expected_twins >= _MOST_WRONG * max(repair_count, 1):
            unsafe_faults |= repair_faults
            descriptions.append(description)
    if not descriptions:
        return 0, []
    note = (
        f"The list lacks the streets of {len(missing) / len(counted):.0%} of the rows, "
        f"so the typed street is not replaced by one with {', or '.join(descriptions)}."
    )
    return unsafe_faults, [note]


def _has_usable_city(search: Search, usable_cities: set[str]) -> bool:
    city = search.place().city
    return not city or town_name(" ".join(city)) in usable_cities


def _is_matched(search: Search) -> bool:
    """Say whether a text's best candidate is a listed case with no veto but another city."""
    if not search.candidates:
        return False
    best = search.candidates[0]
    return best.is_stored and not best.faults & faults.VETOES & ~(faults.OTHER_CITY | faults.NAME_OF_ITS_OWN)


def _has_listed_street(search: Search) -> bool:
    """Say whether the list has a text's street as typed: in its city, or elsewhere with its number."""
    on_same_street = [candidate for candidate in search.candidates if not candidate.faults & _OTHER_STREET]
    return any(candidate.is_stored or not candidate.faults & faults.CITY_OTHER for candidate in on_same_street)
