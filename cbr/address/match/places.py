"""How well the typed city, state and ZIP fit a street's segment."""

from collections.abc import Sequence

import numpy as np

from cbr.address import faults
from cbr.address.arrays import integers, look_up, pair
from cbr.address.index.address_index import STATE_NUMBERS, AddressIndex
from cbr.address.match.readings import Place, Reader
from cbr.address.match.rules import Rules
from cbr.address.match.streets import NO_RULE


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
                if rule.town not in meant or not rule.only_suggests:
                    meant[rule.town] = rule.faults, number
            links += [(at, town, *meant[town]) for town in sorted(meant)]
            likeliest.append(min(meant, key=lambda town: (meant[town][0] != faults.CITY_RULE, meant[town]), default=-2))
            is_listed = any(fault != faults.CITY_RELATED for fault in towns.values())
            otherwise.append(0 if not place.city else faults.CITY_OTHER if is_listed else faults.CITY_UNKNOWN)
        owner, town, self._faults, self._rules = np.array([*links, (len(places), 0, 0, NO_RULE)], dtype=np.int64).T
        self._keys = pair(owner, town)
        self._likeliest, self._otherwise = integers(likeliest), integers(otherwise)
        self._states = integers(STATE_NUMBERS.get(place.state, -1) for place in places)

    def judge(self, place: np.ndarray, zips: np.ndarray, segment: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the faults of typed places against segments, and the city rule used for each."""
        segments, positions = self._index.segments, np.arange(len(self._keys))
        town, alt = segments.town[segment], segments.alt[segment]
        link = look_up(self._keys, positions, pair(place, town))
        if len(rows := np.flatnonzero(alt >= 0)):
            other = look_up(self._keys, positions, pair(place[rows], alt[rows]))
            is_better = (other >= 0) & ((link[rows] < 0) | (self._faults[other] < self._faults[link[rows]]))
            link[rows[is_better]] = other[is_better]
        listed_zip, state, listed_state = segments.zip[segment], self._states[place], segments.state[segment]
        zip_agrees = (zips >= 0) & (zips == listed_zip)
        zip_differs = (zips >= 0) & (listed_zip >= 0) & ~zip_agrees
        unlinked = np.where(town >= 0, self._otherwise[place], 0)
        found = np.where(
            link >= 0, self._faults[link], np.where(zip_agrees & (unlinked > 0), faults.CITY_BY_ZIP, unlinked)
        )
        found |= faults.STATE_WRONG * ((state >= 0) & (listed_state >= 0) & (state != listed_state))
        found |= faults.ZIP_WRONG * zip_differs
        rows = np.flatnonzero(zip_differs & (link < 0))
        found[rows[~np.isin(zips[rows], self._index.zips.to_numpy())]] |= faults.ZIP_FOREIGN
        return found, self._rules[link]

    def segments_near(self, street: np.ndarray, place: np.ndarray, zips: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two guesses at where on a street the typed address lies: by its ZIP, and by its city."""
        by_zip = look_up(*self._index.segments_by_zip, pair(street, zips))
        by_town = look_up(*self._index.segments_by_town, pair(street, self._likeliest[place]))
        anywhere = np.searchsorted(self._index.segments.street, street.astype(np.int32))
        by_town = np.where(by_town >= 0, by_town, np.where(by_zip >= 0, by_zip, anywhere))
        return np.where(by_zip >= 0, by_zip, by_town), by_town
