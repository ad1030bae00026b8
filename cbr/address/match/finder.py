"""Finding the candidates of typed addresses: from readings to streets, to buildings, to units."""

from collections.abc import Callable, Iterable, Sequence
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
    integers,
    members,
    offsets,
    pair,
)
from cbr.address.fault_sets import FaultSets
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.towns import Towns, town_name
from cbr.address.match.candidates import AddressCandidates, TypedParts
from cbr.address.match.doors import at_buildings, at_units
from cbr.address.match.doubts import FileDoubts, with_file_doubts, with_own_doubts, with_rival_doubts, with_rule_doubts
from cbr.address.match.places import TypedPlaces
from cbr.address.match.readings import Place, Reader
from cbr.address.match.rules import PLACE, Rules
from cbr.address.match.streets import NO_RULE, Streets
from cbr.address.match.templates import STREET, TemplateMaker
from cbr.address.parse.cleaning import DOOR, UNIT
from cbr.address.parse.doors import door_value
from cbr.address.text_ops import FEW
from cbr.learning.chances import run_starts
from cbr.store.decisions import Rule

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
    file_doubts: FileDoubts = FileDoubts()

    @classmethod
    def of(cls, index: AddressIndex, settled: "CandidateFinder | None" = None) -> "CandidateFinder":
        """Return the search of a list, with the default costs and no rules. `settled` is as for the index."""
        reader, streets = Reader(index, index.towns), Streets(index, settled.streets if settled else None)
        return cls(
            index, reader, TemplateMaker(index, reader), streets, Rules((), index, streets), faults.DEFAULT_COSTS
        )

    def having(self, costs: np.ndarray, rules: Iterable[tuple[Rule, str]] = ()) -> "CandidateFinder":
        """Return the same search with these costs, and with these rules, each given with its source."""
        index = self.index
        finder = replace(self, costs=costs, rules=Rules(rules, index, self.streets))
        if aliases := [(town_name(rule.taught.typed), rule.town) for rule in finder.rules.of_kind(PLACE).values()]:
            reader = Reader(index, Towns(index.towns.names, aliases))
            return replace(finder, reader=reader, template_maker=TemplateMaker(index, reader))
        return finder

    def find(
        self, extracted: pl.DataFrame, typed: TypedParts, effort: Effort = Effort.THOROUGH
    ) -> tuple[AddressCandidates, np.ndarray]:
        """Return the candidates, by query and then by cost, and each query's most plausible context.

        That is -1 for a query that does not read as a number and a street.
        """
        thorough = effort is Effort.THOROUGH
        query, phrases, phrase, context = self._readings(extracted["masked"], typed, thorough)
        usual = self._most_plausible(query, context, typed, extracted.height, thorough)
        bounds, (street, found, start, stop, rule) = self._meanings(phrases, effort is not Effort.QUICK)
        owner, at = members(bounds, phrase)
        street, found, rule = street[at], found[at], rule[at]
        meaning = typed.meaning_codes(phrase[owner] + len(typed.phrases), start[at], stop[at])
        typed.readings.append([query, phrase + len(typed.phrases), context])
        typed.phrases += phrases

        contexts = list(typed.contexts)
        door = _filled(
            [s.door for s in contexts], context, extracted["door"], query, DOOR, typed.doors, self.index.door_key
        )[owner]
        unit = _filled([s.unit for s in contexts], context, extracted["unit"], query, UNIT, typed.units, str.strip)[
            owner
        ]
        query, context = query[owner], context[owner]
        none, found = np.full(len(query), -1), FaultSets([found]) | FaultSets.of([s.faults for s in contexts])[context]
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
        absent = self._absent(on_streets, street, typed, typed_places, place, zips, present)
        listed = at_units(listed, typed, self.index)
        every = self._in_scope(listed if absent is None else listed + absent)
        every = with_own_doubts(every, extracted, typed, usual, self.index)
        every = with_file_doubts(every, typed, self.file_doubts, self.index.towns)
        return with_rival_doubts(self._cheapest(with_rule_doubts(every, self.costs))), usual

    def _meanings(self, phrases: list[str], thorough: bool) -> tuple[np.ndarray, np.ndarray]:
        """Return the bounds of each phrase's meanings, and an array for each part of a `Meaning`."""
        meant = self.streets.meanings(phrases, thorough=thorough)
        if self.rules.of_streets:
            meant = [(*own, *more) for own, more in zip(meant, self.rules.meanings(phrases), strict=True)]
        flat = integers(chain.from_iterable(chain.from_iterable(meant)))
        return offsets(map(len, meant)), flat.reshape(-1, 5).T

    def _most_plausible(
        self, query: np.ndarray, context: np.ndarray, typed: TypedParts, count: int, thorough: bool
    ) -> np.ndarray:
        ranks = integers(self.reader.implausibility(own, thorough) for own in typed.contexts)[context]
        usual, starts = np.full(count, -1), run_starts(query)
        if len(starts):
            usual[query[starts]] = context[np.minimum.reduceat(pair(ranks, np.arange(len(ranks))), starts) % 2**31]
        return usual

    def _readings(
        self, masked_texts: pl.Series, typed: TypedParts, thorough: bool
    ) -> tuple[np.ndarray, list[str], np.ndarray, np.ndarray]:
        """For each reading: its query, and which of the phrases and of the batch's contexts it has."""
        if len(masked_texts) <= FEW:
            codes: Codes[str] = Codes()
            rows = [
                (at, codes[text], typed.contexts[own])
                for at, whole in enumerate(masked_texts.to_list())
                for text, own in self.reader.readings(whole, thorough)
            ]
            query, phrase, context = np.array(rows, np.int64).reshape(-1, 3).T
            return query, list(codes), phrase, context
        masked_texts, masked = encoded(masked_texts)
        templates, streets = self.template_maker.templates(masked_texts, thorough=thorough)
        shapes, shape = distinct(templates)
        read = [self.reader.readings(text, thorough) for text in shapes]
        flat = list(chain.from_iterable(read))
        owner, reading = members(offsets(map(len, read)), shape)
        halves = pl.Series([text for text, _ in flat], dtype=pl.String).str.splitn(STREET, 2).struct.unnest()[reading]
        texts = (halves["field_0"] + streets.gather(owner) + halves["field_1"]).fill_null(halves["field_0"])
        phrases, phrase = distinct(texts)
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
        listed, source, is_same_door = at_buildings(
            candidates, street, typed, self.index, lambda own: places.codes(place[own], zips[own])
        )
        place_faults, city_rule = places.judge(place[source], zips[source], listed.segment)
        listed = replace(listed, faults=listed.faults | FaultSets([place_faults]), city_rule=city_rule)
        door = self.index.buildings.door[listed.building]
        return listed, _Present(source[is_same_door], door[is_same_door], place_faults[is_same_door])

    def _absent(
        self,
        candidates: AddressCandidates,
        street: np.ndarray,
        typed: TypedParts,
        places: TypedPlaces,
        place: np.ndarray,
        zips: np.ndarray,
        present: "_Present",
    ) -> AddressCandidates | None:
        """The number may be one that the list lacks, unless the street has it in a place that fits as well."""
        fitting = np.full(len(street), np.inf)
        np.minimum.at(fitting, present.source, self._cost(present.place_faults))
        if not len(rows := np.flatnonzero(fitting > 0)):
            return None
        door = np.full(len(street), -1)
        in_other_zip = present.place_faults & ~faults.CITY_TYPO == faults.ZIP_WRONG
        door[present.source[in_other_zip]] = present.door[in_other_zip]
        street, place, zips = street[rows], place[rows], zips[rows]
        value = integers(map(door_value, typed.doors))[candidates.door[rows]]
        by_zip, by_town = places.segments_near(street, place, zips, value)
        segment, (place_faults, city_rule) = by_zip, places.judge(place, zips, by_zip)
        if (by_zip != by_town).any():
            is_by_zip = self._cost(place_faults) <= self._cost(places.judge(place, zips, by_town)[0])
            place_faults, city_rule = places.judge(place, zips, segment := np.where(is_by_zip, by_zip, by_town))
        absent, door, segments = candidates.take(rows), door[rows], self.index.segments
        is_beyond = (door >= 0) & ((door < segments.low[segment]) | (door > segments.high[segment]))
        found = (absent.faults | FaultSets([place_faults])).adding(faults.NUMBER_ABSENT)
        found = found.adding(faults.UNIT_UNVERIFIED, absent.unit > 0).adding(faults.NUMBER_BEYOND, is_beyond)
        absent = replace(absent, faults=found, segment=segment, city_rule=city_rule)
        return absent.take(np.flatnonzero((self._cost(place_faults) < fitting[rows]) & ~found.has(faults.UNIT_LETTER)))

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
        if len(candidates.query) < 2:
            return candidates
        costs = candidates.faults @ self.costs
        answer = np.where(candidates.row >= 0, candidates.row, -1 - self.index.segments.street[candidates.segment])
        by_cost = pair(candidates.query, np.rint(costs * _COST_STEPS).astype(np.int64))
        by_answer = pair(candidates.query, answer + 2**30)
        order = np.lexsort((by_cost, by_answer))
        order = order[run_starts(by_answer[order])]
        return candidates.take(order[np.argsort(by_cost[order], kind="stable")])


class _Present(NamedTuple):
    """Where a street has the typed door: the candidate that it came from, the door, and how the place fits."""

    source: np.ndarray
    door: np.ndarray
    place_faults: np.ndarray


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
    if len(values) <= FEW:
        texts, pairs = values.to_list(), zip(context.tolist(), query.tolist(), strict=True)
        return integers([codes[standard(templates[own].replace(mark, texts[at]))] for own, at in pairs])
    kinds: Codes[str] = Codes()
    template = integers(kinds[text] for text in templates)[context]
    texts, which = distinct(values)
    used, inverse = distinct_pairs(template, which[query])
    shapes = list(kinds)
    return integers([codes[standard(shapes[shape].replace(mark, texts[text]))] for shape, text in used])[inverse]
