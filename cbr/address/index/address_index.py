"""An address list as streets, places, buildings and units, arranged for look-up."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl

from cbr.address.arrays import expand, pair
from cbr.address.index.retired import retired_rows
from cbr.address.index.tables import PADDED
from cbr.address.index.towns import Towns
from cbr.address.index.urbanizations import Urbanizations
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.doors import UNIT_LEVELS, door_key, door_readings, unit_keys, without_floor
from cbr.address.parse.phrases import StreetSplitter

_NEARBY = 4
_HYPHENATED = r"^\d+-\d\d$"


class Columns:
    """A frame's columns as NumPy arrays, by attribute."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame

    def __getattr__(self, name: str) -> np.ndarray:
        values = self._frame[name].to_numpy()
        setattr(
            self, name, values := values if values.dtype in (np.int64, bool) else values.astype(np.int32, copy=False)
        )
        return values


class AddressIndex:
    """A list's streets, towns, buildings and units, as sorted arrays for look-up.

    `settled` is the index of the same list without a few added addresses. What these leave as it was is shared with it.
    """

    def __init__(
        self, cases: pl.DataFrame, parts: Mapping[str, pl.DataFrame], settled: "AddressIndex | None" = None
    ) -> None:
        self.cases, self.parts, self._settled = cases, parts, settled
        self.buildings, self.segments = Columns(parts["buildings"]), Columns(parts["segments"])
        self.units, self.members = Columns(parts["units"]), Columns(parts["members"])
        self.door_values = parts["doors"]["value"].to_numpy()
        self.door_codes: dict[str, int] = (
            settled.door_codes if settled and self._shares("doors") else _positions(parts["doors"]["key"])
        )
        keys = parts["doors"]["key"]
        self.is_hyphenated = bool(keys.filter(keys.str.contains("-", literal=True)).str.contains(_HYPHENATED).any())
        self.padded_streets = parts["padded"]["street"].to_numpy()
        self.is_retired: np.ndarray = (
            np.append(settled.is_retired, retired_rows(cases[settled.cases.height :]))
            if settled
            else retired_rows(cases)
        )
        self.urbanizations = Urbanizations(parts["urbanizations"]["name"].to_list())
        self.towns: Towns = settled.towns if settled else Towns(parts["towns"]["name"].to_list())
        self.zips = parts["segments"]["zip"].filter(parts["segments"]["zip"] >= 0).unique().cast(pl.Int64)
        self.sorted_zips = np.sort(self.zips.to_numpy())
        words = parts["words"].rows()
        self.splitter = StreetSplitter({word: means for use, word, means in words if use == "type"})
        self.suffixes = {word for use, word, _ in words if use == "suffix"}
        self.unit_words = {word for use, word, _ in words if use == "unit"}
        self.building_keys = pair(self.buildings.street, self.buildings.door)
        self.doors_meant = lru_cache(maxsize=100_000)(self._doors_meant)
        # Each added address reads the streets of the earlier ones again.
        self.first_case_of = lru_cache(maxsize=10_000)(self._first_case_of)
        self.street_identity = lru_cache(maxsize=10_000)(self._street_identity)
        self.buildings_by = lru_cache(self._buildings_by)
        self.unit_levels = lru_cache(maxsize=100_000)(self._unit_levels)

    def door_key(self, text: str) -> str:
        """Return one spelling of a typed house number. It keeps a leading zero if that counts anywhere in the list."""
        return "0" * bool(len(self.padded_streets) and PADDED.match(text)) + door_key(text)

    def _doors_meant(self, typed: str) -> list[tuple[int, str, int]]:
        """The listed doors that a typed one may stand for, each with a unit that it held and the faults."""
        if PADDED.match(typed):
            as_typed = [(self.door_codes[typed], "", 0)] if typed in self.door_codes else []
            return as_typed + self._doors_meant(typed.lstrip("0"))
        if typed.isdigit() and not self.is_hyphenated:
            return [(self.door_codes[typed], "", 0)] if typed in self.door_codes else []
        readings = ((typed, "", 0), *door_readings(typed, hyphenated=self.is_hyphenated))
        return [(self.door_codes[key], unit, fault) for key, unit, fault in readings if key in self.door_codes]

    def _buildings_by(self, part: str) -> tuple[np.ndarray, np.ndarray]:
        """The sorted pairs of a door's first building and one part of a place, and the building of each."""
        first, codes = np.searchsorted(self.building_keys, self.building_keys), getattr(self.segments, part)
        return _sorted(pair(first, codes[self.buildings.segment]), np.arange(len(first)))

    def _unit_levels(self, typed: str) -> list[int]:
        """The code of a typed unit at each level of strictness, and last without its floor, or -1."""
        keys = [*enumerate(unit_keys(typed)), (UNIT_LEVELS - 1, unit_keys(without_floor(typed))[-1])]
        return [self.unit_codes.get(f"{level}{key}", -1) for level, key in keys]

    def _first_case_of(self, street: int) -> dict[str, Any]:
        """The case of a street's first building, which is empty if it has none."""
        if street not in self.segments.street:
            return {}
        return self.cases.row(int(self.buildings.first[self.building_keys.searchsorted(street << 31)]), named=True)

    def _street_identity(self, text: str) -> Any:
        """The key and the affixes of a listed street's text, or None."""
        return next(((own.key, own.affixes) for own in self.splitter.readings(tuple(text.split()))), None)

    def _shares(self, name: str) -> bool:
        return self._settled is not None and self._settled.parts[name] is self.parts[name]

    @cached_property
    def has_hyphen(self) -> np.ndarray:
        """Whether each door is written as `34-17`."""
        return self.parts["doors"]["key"].str.contains(_HYPHENATED).to_numpy()

    @cached_property
    def is_padded(self) -> np.ndarray:
        """Whether each door has a leading zero."""
        return self.parts["doors"]["key"].str.starts_with("0").to_numpy()

    @cached_property
    def unit_codes(self) -> dict[str, int]:
        """The code of each unit's key, which begins with its level."""
        is_shared = self._shares("unit_keys")
        return self._settled.unit_codes if self._settled and is_shared else _positions(self.parts["unit_keys"]["key"])

    @cached_property
    def street_count(self) -> int:
        """The number of street codes."""
        return int(self.parts["readings"]["street"].to_numpy().max(initial=-1)) + 1

    @cached_property
    def name_keys(self) -> set[str]:
        """The keys of the names that slips are looked for in."""
        return set(self.parts["names"]["key"].to_list())

    @cached_property
    def type_spellings(self) -> set[str]:
        """The ways in which the list writes its street types, a blank one included."""
        return {"", *comparable(self.cases["street_type"].unique()).to_list()}

    @cached_property
    def street_keys(self) -> set[str]:
        """The key of every street name."""
        return set(self.parts["readings"]["key"])

    @cached_property
    def numbered_names(self) -> set[str]:
        """The first two words of the names that begin with a number, as `6 MILE`."""
        if self._settled and self._shares("readings"):
            return self._settled.numbered_names
        return set(self.parts["readings"]["name"].str.extract(r"^\d+ [A-Z]+", 0).drop_nulls())

    @cached_property
    def name_numbers(self) -> set[str]:
        """The numbers with which the `numbered_names` begin."""
        return {name.split()[0] for name in self.numbered_names}

    @cached_property
    def states(self) -> set[int]:
        """The number of every state, and -1 if an address has none."""
        return set(self.parts["segments"]["state"].unique().to_list())

    @cached_property
    def town_zips(self) -> np.ndarray:
        """The sorted pairs of a town and one of its ZIPs."""
        segments = self.segments
        return np.unique([pair(segments.town, segments.zip), pair(segments.alt, segments.zip)])

    @cached_property
    def segments_by_zip(self) -> tuple[np.ndarray, np.ndarray]:
        """The sorted pairs of street and ZIP, and the segment of each."""
        return _sorted(pair(self.segments.street, self.segments.zip), np.arange(len(self.segments.zip)))

    @cached_property
    def segments_by_town(self) -> tuple[np.ndarray, np.ndarray]:
        """The sorted pairs of street and town, and the segment of each."""
        segments = self.segments
        keys = np.concatenate([pair(segments.street, segments.town), pair(segments.street, segments.alt)])
        return _sorted(keys, np.tile(np.arange(len(segments.town)), 2))

    def has_street(self, street: int, town: int) -> bool:
        """Say whether a town has a street."""
        keys, key = self.segments_by_town[0], pair(np.array([street]), town)
        return bool(np.searchsorted(keys, key, side="right") > np.searchsorted(keys, key))

    def row_of(self, building: Any) -> np.ndarray:
        """A building's own row, or else that of its first unit."""
        own = self.buildings.own[building]
        return np.where(own >= 0, own, self.buildings.first[building]).astype(np.int64)

    def segment_of_rows(self, rows: np.ndarray) -> np.ndarray:
        """Return the segment of each case, or -1 for one with no street or number."""
        return self.parts["rows"]["segment"].to_numpy()[rows].astype(np.int64)

    def is_in_one_town(self, segment: np.ndarray) -> np.ndarray:
        """Say whether each segment's street is in no other town."""
        streets = self.segments.street
        first, stop = (np.searchsorted(streets, streets[segment], side) for side in ("left", "right"))
        return self.stretches[first] == self.stretches[stop - 1]

    def segment_with_nearest(self, street: np.ndarray, value: np.ndarray) -> np.ndarray:
        """Return the segment of each street that has the nearest number."""
        at = np.searchsorted(self.building_keys, pair(street, np.searchsorted(self.door_values, value)))
        near = (at[:, None] + np.array([-1, 0])).clip(0, len(self.building_keys) - 1)
        apart = np.abs(self.door_values[self.buildings.door[near]] - value[:, None])
        apart += (self.buildings.street[near] != street[:, None]) * 2**40
        return self.buildings.segment[near[np.arange(len(near)), apart.argmin(axis=1)]]

    def neighbours(self, segment: np.ndarray, value: np.ndarray, count: int = 1) -> np.ndarray:
        """Return `count` columns of the rows of that street and place with the nearest numbers, or -1.

        Those on the same side come first where they are as near.
        """
        stretches, (keys, buildings) = self.stretches, self._along_streets(self.segments.street[segment])
        at = np.searchsorted(keys, pair(stretches[segment], value))[:, None] + np.arange(-_NEARBY, _NEARBY)
        near = buildings[at.clip(0, len(keys) - 1)]
        theirs = self.buildings.segment[near]
        apart = np.abs(self.door_values[self.buildings.door[near]] - value[:, None])
        elsewhere = (stretches[theirs] != stretches[segment, None]) | (at < 0) | (at >= len(keys))
        distance = 2 * apart + 3 * (apart & 1) + (theirs != segment[:, None]) + elsewhere * 2**40
        nearest = np.arange(len(near))[:, None], distance.argsort(axis=1, kind="stable")[:, :count]
        return np.where(elsewhere[nearest], -1, self.row_of(near[nearest]))

    @cached_property
    def stretches(self) -> np.ndarray:
        """Each segment's stretch, which is its street in its town."""
        parts = (self.segments.street, self.segments.town, self.segments.state)
        return np.logical_or.reduce([np.diff(own, prepend=own[:1]) != 0 for own in parts]).cumsum()

    def _along_streets(self, streets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the buildings of some streets, by stretch and number."""
        streets = np.unique(streets)
        _, buildings = expand(*(self.building_keys.searchsorted(pair(own, 0)) for own in (streets, streets + 1)))
        stretch, door = self.stretches[self.buildings.segment[buildings]], self.buildings.door[buildings]
        return _sorted(pair(stretch, self.door_values[door]), buildings)


def _positions(keys: pl.Series) -> dict[str, int]:
    return dict(zip(keys.to_list(), range(len(keys)), strict=True))


def _sorted(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(keys, kind="stable")
    return keys[order], values[order]
