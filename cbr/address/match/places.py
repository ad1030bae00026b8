"""How well the typed city, state and ZIP fit a street's segment."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from cbr.address import faults
from cbr.address.arrays import expand, integers, located, look_up, pair
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.tables import STATE_NUMBERS
from cbr.address.match.readings import Place, Reader
from cbr.address.match.rules import PLACE, ZIP, Rules
from cbr.address.match.streets import NO_RULE

_MOST_TOWNS = 4


class TypedPlaces:
    """The distinct places of a batch, each with the list's towns that it could mean."""

    def __init__(
        self, places: Sequence[Place], index: AddressIndex, reader: Reader, rules: Rules, thorough: bool
    ) -> None:
        self._index = index
        links, likeliest, otherwise = [], [], []
        for at, place in enumerate(places):
            towns = reader.towns(place.city, thorough) if place.city else {}
            meant = {town: (fault, NO_RULE) for town, fault in towns.items()}
            for number in rules.for_city(place.city):
                rule = rules.all[number]
                is_own = rule.taught.kind == PLACE and towns.get(rule.town) in (0, faults.CITY_TYPO)
                if rule.town not in meant or not (rule.only_suggests or is_own):
                    meant[rule.town] = rule.faults, number
            links += [(at, town, *meant[town]) for town in sorted(meant)]
            first = min(meant, key=lambda town: (meant[town][0] != faults.CITY_RULE, *_order(meant[town])), default=-2)
            likeliest.append([first, *(town for town in meant if meant[town][0] == faults.CITY_LEARNED)])
            is_listed = any(fault != faults.CITY_RELATED for fault in towns.values())
            otherwise.append(0 if not place.city else faults.CITY_OTHER if is_listed else faults.CITY_UNKNOWN)
        owner, town, self._faults, self._rules = np.array([*links, (len(places), 0, 0, NO_RULE)], dtype=np.int64).T
        self._keys = pair(owner, town)
        self._likeliest = [integers(towns) for towns in zip_longest(*likeliest, fillvalue=-2)] or [integers(())]
        self._otherwise, self._is_linked = integers(otherwise), np.bincount(owner)[:-1] > 0
        tied = sorted((int(rule.taught.typed), rule.town, at) for at, rule in rules.of_kind(ZIP).items())
        self._tied_zips, towns_of_zips, self._zip_rules = np.array(tied, dtype=np.int64).reshape(-1, 3).T
        self._zip_keys = pair(self._tied_zips, towns_of_zips)
        self._states = integers(STATE_NUMBERS.get(place.state, -1) for place in places)

    def judge(self, place: np.ndarray, zips: np.ndarray, segment: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the faults of typed places against segments, and the city rule used for each."""
        segments = self._index.segments
        town, alt = segments.town[segment], segments.alt[segment]
        link = located(self._keys, pair(place, town))
        if len(rows := np.flatnonzero(alt >= 0)):
            other = located(self._keys, pair(place[rows], alt[rows]))
            is_better = (other >= 0) & ((link[rows] < 0) | (self._faults[other] < self._faults[link[rows]]))
            link[rows[is_better]] = other[is_better]
        listed_zip, state, listed_state = segments.zip[segment], self._states[place], segments.state[segment]
        zip_agrees = (zips >= 0) & (zips == listed_zip)
        zip_differs = (zips >= 0) & (listed_zip >= 0) & ~zip_agrees
        rule, is_tied = self._rules[link], False
        if len(self._zip_keys):
            # A learned ZIP stands in for a city that is missing or unknown, and never overrules a known one.
            tie, is_free = look_up(self._zip_keys, self._zip_rules, pair(zips, town)), ~self._is_linked[place]
            is_tied = (tie >= 0) & (is_free | zip_differs & (link >= 0))
            zip_differs = (zip_differs | is_free & np.isin(zips, self._tied_zips)) & ~is_tied
            zip_agrees, rule = zip_agrees | is_tied, np.where(is_tied & (rule == NO_RULE), tie, rule)
        unlinked = np.where(town >= 0, self._otherwise[place], 0)
        found = np.where(
            link >= 0, self._faults[link], np.where(zip_agrees & (unlinked > 0), faults.CITY_BY_ZIP, unlinked)
        )
        found |= faults.STATE_WRONG * ((state >= 0) & (listed_state >= 0) & (state != listed_state))
        found |= faults.ZIP_WRONG * zip_differs | faults.ZIP_LEARNED * is_tied
        if len(rows := np.flatnonzero(zip_differs & (link < 0))):
            found[rows[located(self._index.sorted_zips, zips[rows]) < 0]] |= faults.ZIP_FOREIGN
        return found, rule

    def codes(self, place: np.ndarray, zips: np.ndarray) -> list[tuple[str, np.ndarray, np.ndarray]]:
        """Return for each part of a segment's place the entries that name one, and the codes that they name."""
        owner, link = expand(*(np.searchsorted(self._keys, pair(own, 0)) for own in (place, place + 1)))
        of_zip, tie = expand(*(np.searchsorted(self._tied_zips, zips, side) for side in ("left", "right")))
        owner, towns = np.concatenate([owner, of_zip]), np.concatenate([self._keys[link], self._zip_keys[tie]]) % 2**31
        named = [
            (part, np.flatnonzero(own >= 0), own[own >= 0])
            for part, own in (("zip", zips), ("state", self._states[place]))
        ]
        return [("town", owner, towns), ("alt", owner, towns), *named]

    def segments_near(
        self, street: np.ndarray, place: np.ndarray, zips: np.ndarray, value: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Two guesses at where on a street the typed address lies: by its ZIP, and by its city, or else its number."""
        by_zip = look_up(*self._index.segments_by_zip, pair(street, zips))
        by_town, towns = np.full(len(street), -1), [own[place] for own in self._likeliest]
        if len(self._zip_keys):
            first, last = (np.searchsorted(self._tied_zips, zips, side) for side in ("left", "right"))
            of_zips = self._zip_keys - pair(self._tied_zips, 0)
            towns += [np.where(first + n < last, of_zips.take(first + n, mode="clip"), -2) for n in range(_MOST_TOWNS)]
        for town in towns:
            by_town = np.where(by_town >= 0, by_town, look_up(*self._index.segments_by_town, pair(street, town)))
        by_town = np.where(by_town >= 0, by_town, by_zip)
        if len(lost := np.flatnonzero(by_town < 0)):
            by_town[lost] = self._index.segment_with_nearest(street[lost], value[lost])
        return np.where(by_zip >= 0, by_zip, by_town), by_town


def _order(link: tuple[int, int]) -> tuple[float, int]:
    return faults.cost_of(link[0]), link[1]
