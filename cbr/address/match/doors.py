"""From a candidate's street to the buildings with its house number, and from a building to its unit."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from cbr.address import faults
from cbr.address.arrays import distinct_codes, expand, integers, located, members, offsets, pair, run_stops
from cbr.address.fault_sets import FaultSets
from cbr.address.index.address_index import AddressIndex
from cbr.address.match.candidates import AddressCandidates, TypedParts
from cbr.address.parse.doors import UNIT_LEVELS, number_range

# From candidates to their typed places: for each part of a place, which candidates name one, and its codes.
Sought = Callable[[np.ndarray], Iterable[tuple[str, np.ndarray, np.ndarray]]]
_CROWDED, _FEW_OTHERS = 64, 16
_SAME_DOOR = faults.FORMATTING | faults.NUMBER_RANGE_END


def at_buildings(
    candidates: AddressCandidates, street: np.ndarray, typed: TypedParts, index: AddressIndex, places: Sought
) -> tuple[AddressCandidates, np.ndarray, np.ndarray]:
    """Return a candidate for each building that fits, the one that it came from, and whether it has the very door."""
    doors, (used, which) = list(typed.doors), distinct_codes(candidates.door)
    readings = [index.doors_meant(doors[door]) for door in used]
    source, at = members(offsets(map(len, readings)), which)
    flat = list(chain.from_iterable(readings))
    door, held_unit = integers(x for door, unit, _ in flat for x in (door, typed.units[unit])).reshape(-1, 2)[at].T
    start = located(index.building_keys, pair(street[source], door))
    is_hit = (start >= 0) & ((held_unit == 0) | (candidates.unit[source] == 0))
    if len(index.padded_streets):
        has_zero = np.array([doors[own].startswith("0") for own in used], dtype=bool)[which[source]]
        is_hit &= ~(has_zero & np.isin(street[source], index.padded_streets)) | index.is_padded[door]
    hits = np.flatnonzero(is_hit)
    hit, building = _buildings_to_weigh(start[hits], source[hits], places, index)
    hit = hits[hit]
    listed, found = candidates.take(source[hit]), FaultSets.of(fault for *_, fault in flat)[at[hit]]
    ends = np.flatnonzero(found.has(faults.NUMBER_IN_RANGE))
    if sole := [end for end in ends if _is_alone(building[end], number_range(doors[listed.door[end]]), index)]:
        is_sole = np.isin(np.arange(len(found)), sole)
        found = found.without(faults.NUMBER_IN_RANGE, is_sole).adding(faults.NUMBER_RANGE_END, is_sole)
    listed = replace(
        listed,
        faults=listed.faults | found,
        unit=listed.unit + held_unit[hit],
        segment=index.buildings.segment[building],
        building=building,
    )
    return listed, source[hit], ~found.has(~_SAME_DOOR)


def _buildings_to_weigh(
    start: np.ndarray, source: np.ndarray, places: Sought, index: AddressIndex
) -> tuple[np.ndarray, np.ndarray]:
    """Return `expand` for the runs of buildings that begin there.

    Of a door that very many towns have, only those in the typed place count, beside a few others.
    """
    stop = run_stops(index.building_keys, start)
    crowded = np.flatnonzero(stop - start > _CROWDED)
    stop[crowded] = start[crowded] + _FEW_OTHERS
    found = [expand(start, stop)]
    for part, owner, code in places(source[crowded]) if len(crowded) else ():
        (keys, buildings), hit = index.buildings_by(part), crowded[owner]
        low, high = (np.searchsorted(keys, pair(start[hit], code), side) for side in ("left", "right"))
        own, at = expand(low, np.minimum(high, low + _FEW_OTHERS))
        found.append((hit[own], buildings[at]))
    hits, buildings = map(np.concatenate, zip(*found, strict=True))
    return np.divmod(np.unique(pair(hits, buildings)), 2**31) if len(crowded) else (hits, buildings)


def _is_alone(building: int, numbers: range, index: AddressIndex) -> bool:
    """Say whether a building is the only one of its street and town within a range of numbers.

    On a street whose own numbers have hyphens, a typed one is no range.
    """
    buildings, towns = index.buildings, index.segments.town
    street = slice(*np.searchsorted(buildings.street, buildings.street[building] + np.arange(2, dtype=np.int32)))
    if index.has_hyphen[buildings.door[street]].any():
        return False
    doors = np.searchsorted(index.door_values, [numbers.start, numbers.stop])
    within = slice(*np.searchsorted(index.building_keys, pair(buildings.street[[building] * 2], doors)))
    is_there = towns[buildings.segment[within]] == towns[buildings.segment[building]]
    return sum(value in numbers for value in index.door_values[buildings.door[within][is_there]].tolist()) == 1


def at_units(candidates: AddressCandidates, typed: TypedParts, index: AddressIndex) -> AddressCandidates:
    """Return the candidates, each with the row of its typed unit or else of its building."""
    building = candidates.building
    own, has_units = index.buildings.own[building], index.buildings.units[building] > 0
    row, is_typed = index.row_of(building), candidates.unit > 0
    level, is_several = np.full(len(row), -1), np.zeros(len(row), dtype=bool)
    if len(sought := np.flatnonzero(is_typed & has_units)):
        keys = integers(chain.from_iterable(map(index.unit_levels, typed.units))).reshape(-1, UNIT_LEVELS + 1)
        for tried in range(UNIT_LEVELS + 1):
            at = located(index.units.key, pair(building[sought], keys[candidates.unit[sought], tried]))
            hits, at, sought = sought[at >= 0], at[at >= 0], sought[at < 0]
            row[hits], level[hits], is_several[hits] = index.units.row[at], tried, index.units.several[at]
    found = (
        candidates.faults.adding(faults.UNIT_MISSING, ~is_typed & (own < 0))
        .adding(faults.UNIT_UNVERIFIED, is_typed & ~has_units)
        .adding(faults.UNIT_UNKNOWN, is_typed & has_units & (level < 0))
        .adding(faults.UNIT_RESPELLED, level > 0)
        .adding(faults.UNIT_SEVERAL, is_several)
        .adding(faults.RETIRED, index.is_retired[row])
    )
    # 48A is another door than 48, unless 48 has a unit A. Likewise a last E is a unit only where one is listed.
    is_other_door = found.has(faults.NUMBER_HOLDS_UNIT | faults.NUMBER_JOINS_UNIT | faults.UNIT_LETTER) & (level < 0)
    placed = replace(candidates, row=row, faults=found)
    return placed.take(np.flatnonzero(~is_other_door)) if is_other_door.any() else placed
