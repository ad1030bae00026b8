"""Every text is searched quickly, and more widely only where that leaves a doubt."""

import re

from cbr.address import faults
from cbr.address.match import statuses
from cbr.address.match.candidates import Effort, Search
from cbr.address.match.finder import CandidateFinder
from cbr.address.parse.cleaning import DOOR
from cbr.cycle.acceptance import Verdict

# A quick answer that needed repairs costing this much may have a rival that only a thorough search finds.
_QUICK_DOUBT = 8
_UNCLEAR_WORDS = faults.NAME_TYPOS | faults.TYPE_EXTRA | faults.UNIT_BARE | faults.STRAY_BEFORE | faults.UNIT_UNKNOWN
# A directional that does not fit may be a unit.
_MAY_BE_UNIT = faults.DIRECTION_EXTRA | faults.DIRECTION_MOVED
_BAD_DIRECTION = faults.NO_ADDRESS | faults.of_field("directional")


def wider_search(finder: CandidateFinder, quick: Search, verdict: Verdict) -> Search | None:
    """Return a closer look at a text, or None if the quick search has settled it."""
    status = statuses.status_of(quick, verdict)
    best_faults = quick.candidates[0].faults if quick.candidates else 0
    # A similar street may have the typed type.
    may_have_rival = best_faults & (faults.TYPE_WRONG | _MAY_BE_UNIT)
    if status in statuses.ACCEPTED and not may_have_rival and finder.costs[best_faults & ~faults.HABITS] < _QUICK_DOUBT:
        return None

    # With every word accounted for, only the street can be in doubt.
    has_candidate = bool(quick.candidates) and status != statuses.NO_MATCH
    are_words_clear = has_candidate and not best_faults & (faults.VETOES | _UNCLEAR_WORDS | _MAY_BE_UNIT)
    effort = Effort.ALL_STREETS if are_words_clear else Effort.THOROUGH
    search = finder.find(quick.text, effort, quick.typed)
    return _with_direction_apart(finder, search) or search


def _with_direction_apart(finder: CandidateFinder, search: Search) -> Search | None:
    """`12N MAIN ST` is `12 N MAIN ST` where the list has just that, and no door 12N on any Main Street."""
    typed = search.typed
    if not re.fullmatch(r"\d+[NSEW]", typed.door) or any(candidate.address for candidate in search.candidates):
        return None
    masked = typed.masked.replace(DOOR, f"{DOOR} {typed.door[-1]}", 1)
    apart = finder.find(search.text, Effort.QUICK, typed._replace(masked=masked, door=typed.door[:-1]))
    if apart.candidates and not apart.candidates[0].faults & _BAD_DIRECTION:
        return apart
    return None
