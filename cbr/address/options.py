"""Everything that a batch of typed addresses could mean, as arrays with one entry per option.

An option is a listed building, or a listed street that lacks the typed number.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import (
    Codes,
    distinct,
    distinct_pairs,
    encoded,
    expand,
    integers,
    located,
    members,
    offsets,
    pair,
    run_starts,
    run_stops,
)
from cbr.address.cleaning import DOOR, UNIT
from cbr.address.doors import UNIT_LEVELS, door_key
from cbr.address.faults import Costs
from cbr.address.gazetteer import Gazetteer
from cbr.address.outlines import HEART, Outliner
from cbr.address.places import TypedPlaces
from cbr.address.reading import Place, Reader, Setting
from cbr.address.rules import Rules
from cbr.address.streets import NO_RULE, Streets

_MENDED = sum(map(faults.of_field, ("number", "directional", "street", "street_type"))) | faults.STRAY_DOUBT
_MENDED &= ~faults.NO_ADDRESS
_COST_STEPS = 1e6


class Effort(Enum):
    QUICK = auto()
    # The quick readings, with every street that they could be a slip of.
    ALL_STREETS = auto()
    THOROUGH = auto()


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
        # For each search: the `text` of each meaning's phrase, and the `start` and `stop` of its name.
        self.meanings: list[pl.DataFrame] = []
        self.doors: Codes[str] = Codes()
        self.units: Codes[str] = Codes({"": 0})


@dataclass(frozen=True)
class Finder:
    gazetteer: Gazetteer
    reader: Reader
    outliner: Outliner
    streets: Streets
    rules: Rules
    costs: Costs

    def find(self, peeled: pl.DataFrame, typed: Typed, effort: Effort = Effort.THOROUGH) -> tuple[Options, np.ndarray]:
        """The options, by query and then by cost; and which queries could be read as a number and a street at all."""
        thorough = effort is Effort.THOROUGH
        query, phrases, phrase, setting = self._readings(peeled["skeleton"], typed, thorough)
        is_read = np.bincount(query, minlength=peeled.height) > 0
        partings = self.streets.parter.partings(phrases)
        meant = self.streets.meanings(phrases, partings, thorough=effort is not Effort.QUICK)
        meant = self.rules.extended(meant, phrases, partings)
        bounds = np.searchsorted(meant["phrase"].to_numpy(), np.arange(len(phrases) + 1))
        owner, meaning = members(bounds, phrase)
        street, found, rule = (meant[name].to_numpy()[meaning] for name in ("street", "faults", "rule"))
        meaning += sum(earlier.height for earlier in typed.meanings)
        typed.meanings.append(meant.select("start", "stop", text=phrases.gather(meant["phrase"])))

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
        listed, present = self._buildings(on_streets, street, typed, typed_places, place, zips)
        absent = self._absent(on_streets, street, typed_places, place, zips, present)
        return self._cheapest(self._in_scope(self._with_units(listed, typed) + absent)), is_read

    def _readings(
        self, skeletons: pl.Series, typed: Typed, thorough: bool
    ) -> tuple[np.ndarray, pl.Series, np.ndarray, np.ndarray]:
        """For each reading: its query, and which of the phrases and of the batch's settings it has."""
        skeletons, skeleton = encoded(skeletons)
        outlines, hearts = self.outliner.outlines(skeletons, thorough=thorough)
        shapes, shape = distinct(outlines)
        read = [self.reader.readings(text, thorough) for text in shapes]
        flat = list(chain.from_iterable(read))
        owner, reading = members(offsets(map(len, read)), shape)
        halves = pl.Series([text for text, _ in flat], dtype=pl.String).str.splitn(HEART, 2).struct.unnest()[reading]
        texts = (halves["field_0"] + hearts.gather(owner) + halves["field_1"]).fill_null(halves["field_0"])
        phrases, phrase = encoded(texts)
        setting = integers(typed.settings[found] for _, found in flat)[reading]
        query, at = members(np.searchsorted(owner, np.arange(len(skeletons) + 1)), skeleton)
        return query, phrases, phrase[at], setting[at]

    def _buildings(
        self,
        options: Options,
        street: np.ndarray,
        typed: Typed,
        places: TypedPlaces,
        place: np.ndarray,
        zips: np.ndarray,
    ) -> tuple[Options, "_Present"]:
        gazetteer = self.gazetteer
        doors, (used, which) = list(typed.doors), distinct(pl.Series(options.door))
        readings = [gazetteer.doors_meant(doors[door]) for door in used]
        source, at = members(offsets(map(len, readings)), which)
        flat = [(door, typed.units[unit], fault) for door, unit, fault in chain.from_iterable(readings)]
        door, held_unit, door_faults = integers(chain.from_iterable(flat)).reshape(-1, 3)[at].T
        keys = pair(street[source], door)
        start = located(gazetteer.building_keys, keys)
        hits = np.flatnonzero(start >= 0)
        hits = hits[(held_unit[hits] == 0) | (options.unit[source[hits]] == 0)]
        hit, building = expand(start[hits], run_stops(gazetteer.building_keys, start[hits]))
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
        return listed, _Present(source[is_same_door], door[hit][is_same_door], place_faults[is_same_door])

    def _absent(
        self,
        options: Options,
        street: np.ndarray,
        places: TypedPlaces,
        place: np.ndarray,
        zips: np.ndarray,
        present: "_Present",
    ) -> Options:
        """The number may be one that the list lacks, unless the street has it in a place that fits as well."""
        fitting = np.full(len(street), np.inf)
        np.minimum.at(fitting, present.source, self.costs(present.place_faults))
        door = np.full(len(street), -1)
        in_other_zip = present.place_faults & ~faults.CARELESSNESS == faults.ZIP_WRONG
        door[present.source[in_other_zip]] = present.door[in_other_zip]
        rows = np.flatnonzero(fitting > 0)
        street, place, zips = street[rows], place[rows], zips[rows]
        by_zip, by_town = places.segments_near(street, place, zips)
        zip_faults, town_faults = (places.judge(place, zips, guess)[0] for guess in (by_zip, by_town))
        segment = np.where(self.costs(zip_faults) <= self.costs(town_faults), by_zip, by_town)
        place_faults, city_rule = places.judge(place, zips, segment)
        o = options.take(rows)
        found = o.faults | place_faults | faults.NUMBER_ABSENT | faults.UNIT_UNVERIFIED * (o.unit > 0)
        door, segments = door[rows], self.gazetteer.segments
        found |= faults.NUMBER_BEYOND * (
            (door >= 0) & ((door < segments.low[segment]) | (door > segments.high[segment]))
        )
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
            units, levels = gazetteer.units, chain.from_iterable(map(gazetteer.unit_levels, typed.units))
            keys = integers(levels).reshape(-1, UNIT_LEVELS)
            for level in range(UNIT_LEVELS):
                at = located(units.key, pair(building[sought], keys[options.unit[sought], level]))
                is_hit = at >= 0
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
        by_cost = pair(options.query, np.rint(costs * _COST_STEPS).astype(np.int64))
        by_answer = pair(options.query, answer + 2**30)
        order = np.lexsort((by_cost, by_answer))
        order = order[run_starts(by_answer[order])]
        return _with_outdone(options.take(order[np.argsort(by_cost[order], kind="stable")]))


class _Present(NamedTuple):
    """Where a street has the typed door: the option that it came from, the door, and how the place fits."""

    source: np.ndarray
    door: np.ndarray
    place_faults: np.ndarray


def _with_outdone(options: Options) -> Options:
    """Where the best case has the very door and street that were typed, one that needs them mended is less likely."""
    starts = run_starts(options.query)
    is_mended = options.faults & _MENDED > 0
    is_literal = ~is_mended[starts] & (options.faults[starts] & (faults.NO_ADDRESS | faults.NEVER_ACCEPTED) == 0)
    is_rule = options.street_rule != NO_RULE
    options.faults[np.repeat(is_literal, np.diff(starts, append=len(is_mended))) & is_mended & ~is_rule] |= (
        faults.OUTDONE
    )
    return options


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
    pairs, inverse = distinct_pairs(template, which[query])
    shapes = list(kinds)
    return integers([codes[standard(shapes[shape].replace(mark, texts[text]))] for shape, text in pairs])[inverse]
