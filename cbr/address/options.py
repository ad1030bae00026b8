"""Everything that a batch of typed addresses could mean, as arrays with one entry per option.

An option is a listed building, or a listed street that lacks the typed number.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from operator import attrgetter

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import Codes, expand, integers, members, offsets, pair
from cbr.address.cleaning import DOOR, UNIT
from cbr.address.doors import UNIT_LEVELS, door_key, door_readings, unit_keys
from cbr.address.faults import Costs
from cbr.address.gazetteer import Gazetteer
from cbr.address.places import TypedPlaces
from cbr.address.reading import Place, Reader, Setting
from cbr.address.rules import Rules
from cbr.address.streets import NO_RULE, Meaning, Streets


@dataclass(frozen=True)
class Options:
    query: np.ndarray
    # Positions in the batch's `Typed` tables.
    setting: np.ndarray
    meaning: np.ndarray
    door: np.ndarray
    unit: np.ndarray
    segment: np.ndarray
    # Both are -1 where the street lacks the number.
    building: np.ndarray
    row: np.ndarray
    faults: np.ndarray
    street_rule: np.ndarray
    city_rule: np.ndarray

    def take(self, chosen: np.ndarray) -> "Options":
        return Options(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def __add__(self, other: "Options") -> "Options":
        return Options(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))


class Typed:
    """The distinct things that a batch's texts were read as."""

    def __init__(self) -> None:
        self.settings: Codes[Setting] = Codes()
        self.meanings: list[Meaning] = []
        self.phrases: list[str] = []
        self.doors: Codes[str] = Codes()
        self.units: Codes[str] = Codes({"": 0})


def distinct(texts: pl.Series) -> tuple[list[str], np.ndarray]:
    values = texts.unique(maintain_order=True)
    return values.to_list(), texts.cast(pl.Enum(values)).to_physical().to_numpy().astype(np.int64)


@dataclass(frozen=True)
class Finder:
    gazetteer: Gazetteer
    reader: Reader
    streets: Streets
    rules: Rules
    costs: Costs

    def find(self, peeled: pl.DataFrame, typed: Typed, *, thorough: bool) -> tuple[Options, np.ndarray]:
        """The options, by query and then by cost; and which queries could be read as a number and a street at all."""
        skeletons, which = distinct(peeled["skeleton"])
        read = [self.reader.readings(skeleton, thorough) for skeleton in skeletons]
        phrases: Codes[str] = Codes()
        query, reading = members(offsets(map(len, read)), which)
        phrase = integers(phrases[text] for text, _ in chain.from_iterable(read))[reading]
        setting = integers(typed.settings[found] for _, found in chain.from_iterable(read))[reading]
        is_read = np.bincount(query, minlength=peeled.height) > 0

        meant = [self.streets.meanings(text, thorough) + self.rules.for_phrase(text) for text in phrases]
        owner, meaning = members(offsets(map(len, meant)), phrase)
        flat = list(chain.from_iterable(meant))
        street, found, rule = (integers(map(attrgetter(n), flat))[meaning] for n in ("street", "faults", "rule"))
        meaning += len(typed.meanings)
        typed.meanings += flat
        typed.phrases += [text for text, several in zip(phrases, meant, strict=True) for _ in several]

        settings = list(typed.settings)
        door = _filled([s.door for s in settings], setting, peeled["door"], query, DOOR, typed.doors, door_key)[owner]
        unit = _filled([s.unit for s in settings], setting, peeled["unit"], query, UNIT, typed.units, str.strip)[owner]
        query, setting = query[owner], setting[owner]
        found |= integers(s.faults for s in settings)[setting]
        none = np.full(len(query), -1)
        on_streets = Options(query, setting, meaning, door, unit, none, none, none, found, rule, none)

        places: Codes[Place] = Codes()
        place = integers(places[s.place] for s in settings)[setting]
        typed_places = TypedPlaces(list(places), self.gazetteer, self.reader, self.rules, thorough)
        zips = peeled["zip"].to_numpy()[query]
        listed, source, place_faults = self._buildings(on_streets, street, typed, typed_places, place, zips)
        absent = self._absent(on_streets, street, typed_places, place, zips, (source, place_faults))
        return self._cheapest(self._in_scope(self._with_units(listed, typed) + absent)), is_read

    def _buildings(
        self,
        options: Options,
        street: np.ndarray,
        typed: Typed,
        places: TypedPlaces,
        place: np.ndarray,
        zips: np.ndarray,
    ) -> tuple[Options, np.ndarray, np.ndarray]:
        gazetteer = self.gazetteer
        codes = gazetteer.door_codes
        readings = [
            [
                (codes[key], typed.units[unit], fault)
                for key, unit, fault in ((door, "", 0), *door_readings(door, hyphenated=gazetteer.is_hyphenated))
                if key in codes
            ]
            for door in typed.doors
        ]
        source, at = members(offsets(map(len, readings)), options.door)
        door, held_unit, door_faults = np.array(list(chain(*readings)), dtype=np.int64).reshape(-1, 3)[at].T
        keys = pair(street[source], door)
        start = np.searchsorted(gazetteer.building_keys, keys)
        hits = np.flatnonzero(gazetteer.building_keys[np.minimum(start, len(gazetteer.building_keys) - 1)] == keys)
        hits = hits[(held_unit[hits] == 0) | (options.unit[source[hits]] == 0)]
        hit, building = expand(start[hits], np.searchsorted(gazetteer.building_keys, keys[hits], side="right"))
        hit = hits[hit]
        source, segment = source[hit], gazetteer.buildings.segment[building]
        place_faults, city_rule = places.judge(place[source], zips[source], segment)
        o = options.take(source)
        found = o.faults | place_faults | door_faults[hit]
        unit = o.unit + held_unit[hit]
        listed = Options(
            o.query, o.setting, o.meaning, o.door, unit, segment, building, o.row, found, o.street_rule, city_rule
        )
        is_same_door = door_faults[hit] & ~faults.FORMATTING == 0
        return listed, source[is_same_door], place_faults[is_same_door]

    def _absent(
        self,
        options: Options,
        street: np.ndarray,
        places: TypedPlaces,
        place: np.ndarray,
        zips: np.ndarray,
        present: tuple[np.ndarray, np.ndarray],
    ) -> Options:
        """The number may be one that the list lacks, unless the street has it in a place that fits as well."""
        fitting = np.full(len(street), np.inf)
        np.minimum.at(fitting, present[0], self.costs(present[1]))
        rows = np.flatnonzero(fitting > 0)
        street, place, zips = street[rows], place[rows], zips[rows]
        by_zip, by_town = places.segments_near(street, place, zips)
        zip_faults, town_faults = (places.judge(place, zips, guess)[0] for guess in (by_zip, by_town))
        segment = np.where(self.costs(zip_faults) <= self.costs(town_faults), by_zip, by_town)
        place_faults, city_rule = places.judge(place, zips, segment)
        o = options.take(rows)
        found = o.faults | place_faults | faults.NUMBER_ABSENT | faults.UNIT_UNVERIFIED * (o.unit > 0)
        absent = Options(
            o.query, o.setting, o.meaning, o.door, o.unit, segment, o.building, o.row, found, o.street_rule, city_rule
        )
        return absent.take(np.flatnonzero(self.costs(place_faults) < fitting[rows]))

    def _with_units(self, options: Options, typed: Typed) -> Options:
        gazetteer, building = self.gazetteer, options.building
        own, has_units = gazetteer.buildings.own[building], gazetteer.buildings.units[building] > 0
        row = gazetteer.row_of(building)
        otherwise = np.where(has_units, faults.UNIT_UNKNOWN, faults.UNIT_UNVERIFIED)
        found = np.where(options.unit > 0, otherwise, faults.UNIT_MISSING * (own < 0))
        sought = np.flatnonzero((options.unit > 0) & has_units)
        if len(sought):
            codes, units = gazetteer.unit_codes, gazetteer.units
            keys = np.array(
                [[codes.get(f"{n}{key}", -1) for n, key in enumerate(unit_keys(text))] for text in typed.units]
            )
            for level in range(UNIT_LEVELS):
                wanted = pair(building[sought], keys[options.unit[sought], level])
                at = np.minimum(np.searchsorted(units.key, wanted), len(units.key) - 1)
                is_hit = units.key[at] == wanted
                hits, at, sought = sought[is_hit], at[is_hit], sought[~is_hit]
                row[hits] = units.row[at]
                found[hits] = faults.UNIT_RESPELLED * (level > 0) | faults.UNIT_SEVERAL * units.several[at]
        found |= options.faults
        # 48A is another door than 48, unless 48 has a unit A.
        is_other_door = (found & faults.NUMBER_HOLDS_UNIT > 0) & (
            found & (faults.UNIT_UNKNOWN | faults.UNIT_UNVERIFIED) > 0
        )
        values = {field.name: getattr(options, field.name) for field in fields(options)} | {"row": row, "faults": found}
        return Options(**values).take(np.flatnonzero(~is_other_door))

    def _in_scope(self, options: Options) -> Options:
        if not self.rules.all:
            return options
        segments = self.gazetteer.segments
        scope = integers(rule.town for rule in self.rules.all)[options.street_rule]
        is_there = (scope == segments.town[options.segment]) | (scope == segments.alt[options.segment]) & (scope >= 0)
        return options.take(np.flatnonzero((options.street_rule == NO_RULE) | is_there))

    def _cheapest(self, options: Options) -> Options:
        """Several readings may lead to one answer, which counts once."""
        costs = self.costs(options.faults)
        answer = np.where(options.row >= 0, options.row, -1 - self.gazetteer.segments.street[options.segment])
        table = pl.DataFrame({"query": options.query, "cost": costs, "answer": answer}).with_row_index("at")
        table = table.sort("query", "cost", "answer", "at").unique(
            ["query", "answer"], keep="first", maintain_order=True
        )
        return options.take(table["at"].to_numpy())


def _filled(
    templates: Sequence[str],
    setting: np.ndarray,
    values: pl.Series,
    query: np.ndarray,
    mark: str,
    codes: Codes[str],
    standard: Callable[[str], str],
) -> np.ndarray:
    """The code of each reading's door or unit, with the peeled value put back in place of its mark."""
    kinds: Codes[str] = Codes()
    template = integers(kinds[text] for text in templates)[setting]
    texts, which = distinct(values)
    keys, inverse = np.unique(pair(template, which[query]), return_inverse=True)
    shapes = list(kinds)
    filled = (shapes[key >> 31].replace(mark, texts[key & (2**31 - 1)]) for key in keys.tolist())
    return integers(codes[standard(text)] for text in filled)[inverse]
