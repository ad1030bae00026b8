"""The short forms of streets that a file's rows confirm, as many doors do `COMM AVE` for `COMMONWEALTH AVE`."""

from collections import defaultdict
from collections.abc import Iterable

from cbr.address import faults
from cbr.address.match.candidates import Search

_FEWEST_DOORS = 3
# Another street that happens to begin alike shares few of the numbers.
_LEAST_SHARE = 0.75


def confirmed_short_forms(searches: Iterable[Search]) -> frozenset[tuple[str, str]]:
    """Return each `Candidate.short_form` whose typed numbers are nearly all on the listed street."""
    typed_doors = defaultdict(set)
    listed_doors = defaultdict(set)
    for search in searches:
        for candidate in search.candidates:
            if not candidate.faults & faults.NAME_SHORTENED or candidate.faults & faults.NAME_LISTED:
                continue
            typed_doors[candidate.short_form].add(candidate.door)
            if candidate.address and not candidate.faults & faults.VETOES & ~faults.NAME_OF_ITS_OWN:
                listed_doors[candidate.short_form].add(candidate.door)
    return frozenset(
        form
        for form, doors in listed_doors.items()
        if len(doors) >= max(_FEWEST_DOORS, _LEAST_SHARE * len(typed_doors[form]))
    )
