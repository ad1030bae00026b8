"""The other addresses that an answer shows beside its own."""

from typing import NamedTuple

from cbr.address import faults
from cbr.address.index.buildings import ListedAddress
from cbr.address.match import statuses
from cbr.address.match.candidates import Candidate
from cbr.address.match.statuses import Status

CONFIDENCE_DIGITS = 4
NEIGHBOURS_SHOWN = 4
# The least chance at which a rival is shown beside an accepted answer, and beside any other.
RIVAL_OF_ACCEPTED = 0.01
RIVAL_OF_DOUBTED = 0.0005
# How often a person who types a unit that the building lacks means the case that is shown.
_UNKNOWN_UNIT_IS_SHOWN = 0.1
_MOST_RIVALS = 5
# Only this many of a building's units are listed, so that the cell fits in a spreadsheet.
_MOST_UNITS = 200
_MOST_BY_STATUS = {
    statuses.AMBIGUOUS: _MOST_UNITS,
    statuses.UNKNOWN_UNIT: _MOST_UNITS,
    statuses.UNKNOWN_NUMBER: _MOST_RIVALS + NEIGHBOURS_SHOWN,
}


class Rival(NamedTuple):
    """An address that a text could mean too, and the chance that it does."""

    address: ListedAddress
    chance: float


def share_of_unit(candidate: Candidate) -> float:
    """Return the chance that a candidate's case is right, given that its building is."""
    if candidate.faults & faults.UNIT_MISSING and candidate.building:
        return 1 / len(candidate.building.units())
    if candidate.faults & faults.UNIT_SEVERAL:
        return 0.5
    if candidate.faults & faults.UNIT_UNKNOWN:
        return _UNKNOWN_UNIT_IS_SHOWN
    return 1.0


def likely_rivals(candidates: list[Candidate], chances: list[float], status: Status, by_building: bool) -> list[Rival]:
    """Return the candidates that are worth showing, and the units of those whose unit is in doubt."""
    least_chance = RIVAL_OF_ACCEPTED if status in statuses.ACCEPTED else RIVAL_OF_DOUBTED
    rivals = []
    units = []
    for candidate, chance in zip(candidates, chances, strict=True):
        if chance < least_chance or not candidate.address or not candidate.building:
            continue
        share = 1 if by_building else share_of_unit(candidate)
        shown_chance = round(chance * share, CONFIDENCE_DIGITS)
        rivals.append(Rival(candidate.address, shown_chance))
        if candidate.faults & faults.UNIT_OPEN and chance >= RIVAL_OF_ACCEPTED:
            units += [Rival(address, shown_chance) for address in candidate.building.units()[: _MOST_UNITS + 1]]
    return rivals + units


def in_order_shown(rivals: list[Rival], status: Status, own: ListedAddress | None) -> list[Rival]:
    """Return each rival once, the likeliest first. An answer's `own` case is among them only if it is one of many."""
    by_case: dict[str, Rival] = {}
    for rival in rivals:
        by_case.setdefault(rival.address.stored, rival)
    if own and status not in (statuses.AMBIGUOUS, statuses.UNKNOWN_NUMBER):
        by_case.pop(own.stored, None)
    likeliest_first = sorted(by_case.values(), key=lambda rival: -rival.chance)
    return likeliest_first[: _MOST_BY_STATUS.get(status, _MOST_RIVALS)]
