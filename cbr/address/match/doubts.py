"""Faults that lie not between a text and one case, but in what else the list or the file holds."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import distinct, expand, integers, located, pair
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.towns import Towns, town_key
from cbr.address.match.candidates import AddressCandidates, TypedParts
from cbr.address.match.streets import NO_RULE
from cbr.address.parse.cleaning import DOOR
from cbr.address.parse.phrases import Words, name_word
from cbr.learning.chances import run_starts

_REPAIRS = faults.of_field("number", "directional", "street", "street_type") & ~faults.NO_ADDRESS | faults.STRAY_DOUBT
_SLIGHT = faults.TYPE_TYPO | faults.CITY_LEARNED
_ONE_SLIP = faults.NAME_TYPO | faults.NAME_PLURAL | faults.NAME_SOUND
_ELSEWHERE = faults.CITY_OTHER | faults.CITY_UNKNOWN | faults.ZIP_WRONG
_VOUCHED = faults.CITY_BY_ZIP | faults.CITY_RULE | faults.CITY_LEARNED
# A door whose repairs cost less than this would be accepted if it had no rival.
_LIKELY_COST = 8
_STREET = faults.of_field("directional", "street", "street_type")
_BESIDE_RULE = {
    faults.STREET_RULE: faults.of_field("number", "city", "zip") & ~faults.CITY_TYPO,
    faults.CITY_RULE: faults.of_field("number", "zip") | _STREET,
}


@dataclass(frozen=True)
class FileDoubts:
    """What a file has shown: the repairs that its unlisted streets make `unsafe`, and the cities `outside` the list.

    Where nearly all its unknown cities are outside, so is any that is not among the `others` of the sample.
    """

    unsafe: int = 0
    outside: frozenset[str] = frozenset()
    others: frozenset[str] | None = None

    def is_outside(self, city: Words, towns: Towns) -> bool:
        """Say whether a typed city lies outside the list."""
        if not city or (key := town_key(city)) in self.outside:
            return bool(city)
        return self.others is not None and key not in self.others and not towns.meant(city, thorough=True)


def with_own_doubts(
    found: AddressCandidates, extracted: pl.DataFrame, typed: TypedParts, usual: np.ndarray, index: AddressIndex
) -> AddressCandidates:
    """Add the doubts that each text raises against the list. `usual` is each text's most plausible context."""
    has, query = found.faults.has, found.query
    doubts = found.faults.adding(faults.STRAY_DOUBT, _number_is_name(found, extracted, index))
    # In `OLD FORGE GRTH`, the word that was ignored may be the type of another street.
    doubts = doubts.adding(faults.STRAY_DOUBT, has(faults.TYPE_MISSING) & has(faults.STRAY_AFTER))
    doubts = doubts.adding(faults.NAME_OTHER_WORD, has(faults.DIRECTION_EXTRA) & has(faults.TYPE_WRONG))
    doubts = doubts.adding(faults.CITY_OTHER, _overrules_place(found, extracted, typed, usual, index))
    if index.urbanizations.names and extracted["urbanization"].count():
        own = index.urbanizations.codes(extracted["urbanization"])[query]
        listed = index.segments.urbanization[found.segment]
        doubts = doubts.adding(faults.URBANIZATION_OTHER, (own != -1) & (listed >= 0) & (own != listed))
    if (is_titled := has(faults.NAME_TITLE)).any():
        # Where the town has both streets, the title is what tells them apart.
        is_as_typed = ~has(faults.NAME_SLIPS | faults.TYPE_WRONG | faults.VETOES | _ELSEWHERE)
        doubts = doubts.adding(faults.NAME_OTHER_WORD, is_titled & _any(is_as_typed, query))
    return replace(found, faults=doubts)


def with_file_doubts(found: AddressCandidates, typed: TypedParts, shown: FileDoubts, towns: Towns) -> AddressCandidates:
    """Add the doubts that the file's other rows raise."""
    doubts = found.faults
    if shown.unsafe:
        doubts = doubts.adding(faults.STREET_UNLISTED, doubts.has(shown.unsafe) & (found.street_rule == NO_RULE))
    if shown.outside:
        cities = {city: shown.is_outside(city, towns) for city in {context.place.city for context in typed.contexts}}
        is_outside = np.array([cities[context.place.city] for context in typed.contexts], dtype=bool)
        doubts = doubts.adding(
            faults.CITY_OUTSIDE, is_outside[found.context] & doubts.has(faults.OTHER_CITY | faults.CITY_TYPO)
        )
    return replace(found, faults=doubts)


def with_rule_doubts(found: AddressCandidates, costs: np.ndarray) -> AddressCandidates:
    """Let a rule only suggest a door where, without that rule, another listed one fits as well or better."""
    has, query, doubts = found.faults.has, found.query, found.faults
    if not has(faults.STREET_RULE | faults.CITY_RULE).any():
        return found
    cost = (found.faults & ~faults.HABITS) @ costs
    is_sound = (found.row >= 0) & ~has(faults.VETOES) & (cost < _LIKELY_COST)
    for rule, other_parts in _BESIDE_RULE.items():
        ruled, plain = np.flatnonzero(has(rule) & (found.row >= 0)), np.flatnonzero(is_sound & ~has(rule))
        plain = plain[np.argsort(query[plain], kind="stable")]
        owner, at = expand(*(np.searchsorted(query[plain], query[ruled], side) for side in ("left", "right")))
        # A door that fits worse in a part that the rule is not about, such as the ZIP, is no rival.
        own, other = (found.faults[rows] for rows in (ruled[owner], plain[at]))
        is_worse = (other & other_parts) @ costs > (own & other_parts) @ costs
        owner, at = owner[~is_worse], at[~is_worse]
        # The least cost of another building, and that of the rule's own.
        least = np.full((2, len(query)), np.inf)
        is_own = found.building[plain[at]] == found.building[ruled[owner]]
        np.minimum.at(least, (is_own.astype(int), ruled[owner]), cost[plain[at]])
        doubts = doubts.adding(faults.RULE_RIVALLED, (least[0] <= least[1]) & (least[0] < np.inf))
    return replace(found, faults=doubts)


def with_rival_doubts(found: AddressCandidates) -> AddressCandidates:
    """Add the doubts that a text's candidates raise against each other. They must be in order, and each there once."""
    has, starts = found.faults.has, run_starts(found.query)
    if len(starts) == len(found.query):
        return found
    first, sizes = found.faults[starts], np.diff(starts, append=len(found.query))
    # Where the best case has the very door, street and town that were typed, one that needs them mended is less likely.
    is_literal = ~first.has(_REPAIRS & ~_SLIGHT | faults.NO_ADDRESS | faults.VETOES & ~faults.RETIRED)
    is_worse = has(_REPAIRS & ~_SLIGHT) | has(_SLIGHT) & np.repeat(~first.has(_SLIGHT), sizes)
    is_outdone = np.repeat(is_literal, sizes) & is_worse
    doubts = found.faults.adding(faults.OUTDONE, is_outdone & (found.street_rule == NO_RULE))
    return replace(found, faults=doubts.adding(faults.STREET_RIVALLED, _is_rivalled(found)))


def _any(holds: np.ndarray, query: np.ndarray) -> np.ndarray:
    """Say for each candidate whether something holds for any candidate of its query."""
    return np.bincount(query, holds)[query] > 0


def _is_rivalled(found: AddressCandidates) -> np.ndarray:
    """Another type is no safe repair where the typed one exists in another town, or on a street one slip away."""
    has, query = found.faults.has, found.query
    if not (has_other_type := has(faults.TYPE_WRONG)).any():
        return has_other_type
    is_door = (found.row >= 0) & (found.street_rule == NO_RULE)
    is_door &= ~has(faults.VETOES & ~faults.OTHER_CITY | faults.DIRECTION_EXTRA | faults.UNIT_UNKNOWN)
    is_retyped = is_door & has_other_type
    keeps_type = is_door & ~has(faults.OTHER_AFFIXES | faults.TYPE_MISSING)
    is_as_typed = keeps_type & ~has(faults.NAME_SLIPS)
    is_in_doubt = _any(is_as_typed & ~has(faults.ZIP_WRONG), query) | _any(is_as_typed, query) & has(faults.ZIP_WRONG)
    by_name = is_retyped & ~has(faults.NAME_SLIPS | _ELSEWHERE)
    by_type = keeps_type & has(_ONE_SLIP) & ~has(_ELSEWHERE)
    return is_retyped & is_in_doubt | by_name & _any(by_type, query) | by_type & _any(by_name, query)


def _number_is_name(found: AddressCandidates, extracted: pl.DataFrame, index: AddressIndex) -> np.ndarray:
    """`SIX MILE RD` is no door 6 on a Mile Street."""
    spelled, is_name = extracted["spelled"].to_numpy(), np.zeros(extracted.height, dtype=bool)
    if names := index.numbered_names:
        numbers, (doors, which) = index.name_numbers, distinct(extracted["door"])
        for row in np.flatnonzero(np.array([door in numbers for door in doors], dtype=bool)[which]).tolist():
            word = (extracted["masked"][row].partition(f"{DOOR} ")[2].split() or ["-"])[0]
            is_name[row] = f"{doors[which[row]]} {name_word(word, '', '-')}" in names
    if not (spelled | is_name).any():
        return is_name[found.query]
    is_loose = found.faults.has(faults.TYPE_WRONG | faults.TYPE_EXTRA | faults.NAME_PLURAL | faults.STRAY_AFTER)
    return (spelled & is_name)[found.query] | (spelled | is_name)[found.query] & is_loose


def _overrules_place(
    found: AddressCandidates, extracted: pl.DataFrame, typed: TypedParts, usual: np.ndarray, index: AddressIndex
) -> np.ndarray:
    """`EAST HARTFORD` with its own ZIP is no `HARTFORD` after a street that ends in `EAST`."""
    is_overruled = found.faults.has(faults.ZIP_WRONG) & ~found.faults.has(_VOUCHED)
    if not is_overruled.any():
        return is_overruled
    query, segment = found.query[rows := np.flatnonzero(is_overruled)], found.segment[rows]
    contexts, (used, which) = list(typed.contexts), np.unique(usual[query], return_inverse=True)
    town = integers(index.towns.codes.get(town_key(contexts[own].place.city), -2) for own in used)[which]
    agrees = located(index.town_zips, pair(town, extracted["zip"].to_numpy()[query])) >= 0
    is_overruled[rows] = agrees & (town != index.segments.town[segment]) & (town != index.segments.alt[segment])
    return is_overruled
