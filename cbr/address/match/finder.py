"""Finding the candidates of typed addresses: from readings to streets, to buildings, to units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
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
    run_stops,
)
from cbr.address.fault_sets import FaultSets
from cbr.address.index.address_index import AddressIndex
from cbr.address.match.candidates import AddressCandidates, TypedParts
from cbr.address.match.places import TypedPlaces
from cbr.address.match.readings import Place, Reader
from cbr.address.match.rules import Rules
from cbr.address.match.streets import NO_RULE, Streets
from cbr.address.match.templates import STREET, TemplateMaker
from cbr.address.parse.cleaning import DOOR, UNIT
from cbr.address.parse.doors import UNIT_LEVELS, door_key
from cbr.learning.chances import run_starts
from cbr.store.decisions import Decision

_REPAIRS = faults.of_field("number", "directional", "street", "street_type") & ~faults.NO_ADDRESS | faults.STRAY_DOUBT
_COST_STEPS = 1e6


class Effort(Enum):
    """How widely a text is searched."""

    QUICK = auto()
    # The quick readings, with every street that they could be a slip of.
    ALL_STREETS = auto()
    THOROUGH = auto()


@dataclass(frozen=True)
class CandidateFinder:
    """Finds the listed addresses that typed ones could mean, each with its faults."""

    index: AddressIndex
    reader: Reader
    template_maker: TemplateMaker
    streets: Streets
    rules: Rules
    costs: np.ndarray

    @classmethod
    def of(cls, index: AddressIndex) -> "CandidateFinder":
        """Return the search of a list, with the default costs and no rules."""
        reader, streets = Reader(index), Streets(index)
        return cls(
            index, reader, TemplateMaker(index, reader), streets, Rules((), index, streets), faults.DEFAULT_COSTS
        )

    def having(self, costs: np.ndarray, decisions: Sequence[Decision]) -> "CandidateFinder":
        """Return the same search with these costs, and with the rules of these decisions."""
        return replace(self, costs=costs, rules=Rules(decisions, self.index, self.streets))

    def find(
        self, extracted: pl.DataFrame, typed: TypedParts, effort: Effort = Effort.THOROUGH
    ) -> tuple[AddressCandidates, np.ndarray]:
        """Return the candidates, by query and then by cost, and which queries read as a number and a street."""
        thorough = effort is Effort.THOROUGH
        query, phrases, phrase, context = self._readings(extracted["masked"], typed, thorough)
        is_read = np.bincount(query, minlength=extracted.height) > 0
        splits = self.streets.batch_splitter.splits(phrases)
        meant = self.streets.meanings(phrases, splits, thorough=effort is not Effort.QUICK)
        meant = self.rules.extended(meant, phrases, splits)
        bounds = np.searchsorted(meant["phrase"].to_numpy(), np.arange(len(phrases) + 1))
        owner, meaning = members(bounds, phrase)
        street, found, rule = (meant[name].to_numpy()[meaning] for name in ("street", "faults", "rule"))
        meaning += sum(earlier.height for earlier in typed.meanings)
        typed.meanings.append(meant.select("start", "stop", text=phrases.gather(meant["phrase"])))

        contexts = list(typed.contexts)
        door = _filled([s.door for s in contexts], context, extracted["door"], query, DOOR, typed.doors, door_key)[
            owner
        ]
        unit = _filled([s.unit for s in contexts], context, extracted["unit"], query, UNIT, typed.units, str.strip)[
            owner
        ]
        query, context = query[owner], context[owner]
        none, found = np.full(len(query), -1), FaultSets([found]) | FaultSets.of(s.faults for s in contexts)[context]
        unplaced = dict.fromkeys(["segment", "building", "row", "city_rule"], none)
        on_streets = AddressCandidates(
            query=query,
            faults=found,
            context=context,
            meaning=meaning,
            door=door,
            unit=unit,
            street_rule=rule,
            **unplaced,
        )

        places: Codes[Place] = Codes()
        place = integers(places[s.place] for s in contexts)[context]
        typed_places = TypedPlaces(list(places), self.index, self.reader, self.rules, thorough)
        zips = extracted["zip"].to_numpy()[query]
        listed, present = self._buildings(on_streets, street, typed, typed_places, place, zips)
        absent = self._absent(on_streets, street, typed_places, place, zips, present)
        return self._cheapest(self._in_scope(self._with_units(listed, typed) + absent)), is_read

    def _readings(
        self, masked_texts: pl.Series, typed: TypedParts, thorough: bool
    ) -> tuple[np.ndarray, pl.Series, np.ndarray, np.ndarray]:
        """For each reading: its query, and which of the phrases and of the batch's contexts it has."""
        masked_texts, masked = encoded(masked_texts)
        templates, streets = self.template_maker.templates(masked_texts, thorough=thorough)
        shapes, shape = distinct(templates)
        read = [self.reader.readings(text, thorough) for text in shapes]
        flat = list(chain.from_iterable(read))
        owner, reading = members(offsets(map(len, read)), shape)
        halves = pl.Series([text for text, _ in flat], dtype=pl.String).str.splitn(STREET, 2).struct.unnest()[reading]
        texts = (halves["field_0"] + streets.gather(owner) + halves["field_1"]).fill_null(halves["field_0"])
        phrases, phrase = encoded(texts)
        context = integers(typed.contexts[found] for _, found in flat)[reading]
        query, at = members(np.searchsorted(owner, np.arange(len(masked_texts) + 1)), masked)
        return query, phrases, phrase[at], context[at]

    def _buildings(
        self,
        candidates: AddressCandidates,
        street: np.ndarray,
        typed: TypedParts,
        places: TypedPlaces,
        place: np.ndarray,
        zips: np.ndarray,
    ) -> tuple[AddressCandidates, "_Present"]:
        index = self.index
        doors, (used, which) = list(typed.doors), distinct(pl.Series(candidates.door))
        readings = [index.doors_meant(doors[door]) for door in used]
        source, at = members(offsets(map(len, readings)), which)
        flat = list(chain.from_iterable(readings))
        door, held_unit = integers(x for door, unit, _ in flat for x in (door, typed.units[unit])).reshape(-1, 2)[at].T
        keys = pair(street[source], door)
        start = located(index.building_keys, keys)
        hits = np.flatnonzero(start >= 0)
        hits = hits[(held_unit[hits] == 0) | (candidates.unit[source[hits]] == 0)]
        hit, building = expand(start[hits], run_stops(index.building_keys, start[hits]))
        hit = hits[hit]
        source, segment = source[hit], index.buildings.segment[building]
        place_faults, city_rule = places.judge(place[source], zips[source], segment)
        listed, door_faults = candidates.take(source), FaultSets.of(fault for *_, fault in flat)[at[hit]]
        found, unit = listed.faults | FaultSets([place_faults]) | door_faults, listed.unit + held_unit[hit]
        listed = replace(listed, faults=found, unit=unit, segment=segment, building=building, city_rule=city_rule)
        is_same_door = ~door_faults.has(~faults.FORMATTING)
        return listed, _Present(source[is_same_door], door[hit][is_same_door], place_faults[is_same_door])

    def _absent(
        self,
        candidates: AddressCandidates,
        street: np.ndarray,
        places: TypedPlaces,
        place: np.ndarray,
        zips: np.ndarray,
        present: "_Present",
    ) -> AddressCandidates:
        """The number may be one that the list lacks, unless the street has it in a place that fits as well."""
        fitting = np.full(len(street), np.inf)
        np.minimum.at(fitting, present.source, self._cost(present.place_faults))
        door = np.full(len(street), -1)
        in_other_zip = present.place_faults & ~faults.CITY_TYPO == faults.ZIP_WRONG
        door[present.source[in_other_zip]] = present.door[in_other_zip]
        rows = np.flatnonzero(fitting > 0)
        street, place, zips = street[rows], place[rows], zips[rows]
        by_zip, by_town = places.segments_near(street, place, zips)
        zip_faults, town_faults = (places.judge(place, zips, guess)[0] for guess in (by_zip, by_town))
        segment = np.where(self._cost(zip_faults) <= self._cost(town_faults), by_zip, by_town)
        place_faults, city_rule = places.judge(place, zips, segment)
        absent, door, segments = candidates.take(rows), door[rows], self.index.segments
        is_beyond = (door >= 0) & ((door < segments.low[segment]) | (door > segments.high[segment]))
        found = (absent.faults | FaultSets([place_faults])).adding(faults.NUMBER_ABSENT)
        found = found.adding(faults.UNIT_UNVERIFIED, absent.unit > 0).adding(faults.NUMBER_BEYOND, is_beyond)
        absent = replace(absent, faults=found, segment=segment, city_rule=city_rule)
        return absent.take(np.flatnonzero(self._cost(place_faults) < fitting[rows]))

    def _with_units(self, candidates: AddressCandidates, typed: TypedParts) -> AddressCandidates:
        index, building = self.index, candidates.building
        own, has_units = index.buildings.own[building], index.buildings.units[building] > 0
        row, is_typed = index.row_of(building), candidates.unit > 0
        level, is_several = np.full(len(row), -1), np.zeros(len(row), dtype=bool)
        if len(sought := np.flatnonzero(is_typed & has_units)):
            keys = integers(chain.from_iterable(map(index.unit_levels, typed.units))).reshape(-1, UNIT_LEVELS)
            for tried in range(UNIT_LEVELS):
                at = located(index.units.key, pair(building[sought], keys[candidates.unit[sought], tried]))
                hits, at, sought = sought[at >= 0], at[at >= 0], sought[at < 0]
                row[hits], level[hits], is_several[hits] = index.units.row[at], tried, index.units.several[at]
        found = (
            candidates.faults.adding(faults.UNIT_MISSING, ~is_typed & (own < 0))
            .adding(faults.UNIT_UNVERIFIED, is_typed & ~has_units)
            .adding(faults.UNIT_UNKNOWN, is_typed & has_units & (level < 0))
            .adding(faults.UNIT_RESPELLED, level > 0)
            .adding(faults.UNIT_SEVERAL, is_several)
        )
        # 48A is another door than 48, unless 48 has a unit A.
        is_other_door = found.has(faults.NUMBER_HOLDS_UNIT) & (level < 0)
        return replace(candidates, row=row, faults=found).take(np.flatnonzero(~is_other_door))

    def _cost(self, place_faults: np.ndarray) -> np.ndarray:
        return FaultSets([place_faults]) @ self.costs

    def _in_scope(self, candidates: AddressCandidates) -> AddressCandidates:
        if not self.rules.all:
            return candidates
        segments = self.index.segments
        scope = integers(rule.town for rule in self.rules.all)[candidates.street_rule]
        is_there = (scope == segments.town[candidates.segment]) | (scope == segments.alt[candidates.segment]) & (
            scope >= 0
        )
        return candidates.take(np.flatnonzero((candidates.street_rule == NO_RULE) | is_there))

    def _cheapest(self, candidates: AddressCandidates) -> AddressCandidates:
        """Several readings may lead to one answer, which counts once."""
        costs = candidates.faults @ self.costs
        answer = np.where(candidates.row >= 0, candidates.row, -1 - self.index.segments.street[candidates.segment])
        by_cost = pair(candidates.query, np.rint(costs * _COST_STEPS).astype(np.int64))
        by_answer = pair(candidates.query, answer + 2**30)
        order = np.lexsort((by_cost, by_answer))
        order = order[run_starts(by_answer[order])]
        return _with_outdone(candidates.take(order[np.argsort(by_cost[order], kind="stable")]))


class _Present(NamedTuple):
    """Where a street has the typed door: the candidate that it came from, the door, and how the place fits."""

    source: np.ndarray
    door: np.ndarray
    place_faults: np.ndarray


def _with_outdone(candidates: AddressCandidates) -> AddressCandidates:
    """Where the best case has the very door and street that were typed, one that needs them mended is less likely."""
    starts = run_starts(candidates.query)
    is_repaired = candidates.faults.has(_REPAIRS)
    is_literal = ~candidates.faults[starts].has(_REPAIRS | faults.NO_ADDRESS | faults.VETOES)
    is_outdone = np.repeat(is_literal, np.diff(starts, append=len(is_repaired))) & is_repaired
    found = candidates.faults.adding(faults.OUTDONE, is_outdone & (candidates.street_rule == NO_RULE))
    return replace(candidates, faults=found)


def _filled(
    templates: Sequence[str],
    context: np.ndarray,
    values: pl.Series,
    query: np.ndarray,
    mark: str,
    codes: Codes[str],
    standard: Callable[[str], str],
) -> np.ndarray:
    """The code of each reading's door or unit, with the extracted value put back in place of its mark."""
    kinds: Codes[str] = Codes()
    template = integers(kinds[text] for text in templates)[context]
    texts, which = distinct(values)
    pairs, inverse = distinct_pairs(template, which[query])
    shapes = list(kinds)
    return integers([codes[standard(shapes[shape].replace(mark, texts[text]))] for shape, text in pairs])[inverse]
