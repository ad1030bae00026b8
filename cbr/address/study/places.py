"""What a file's own names for places stand for, shown by where its rows' numbers and streets are found.

A city or a ZIP is tied to a town when its rows are found there on several streets, far more often than other rows are,
and when most of its rows are then accounted for.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.towns import town_name
from cbr.address.match.finder import CandidateFinder
from cbr.address.match.passes import Search
from cbr.address.match.rules import PLACE, ZIP
from cbr.store.decisions import Rule

K = TypeVar("K", str, int)
_FEWEST_STREETS = 2
_MOST_ROWS = 2 / 3
# How often a street of another place has the same door in a town, before the file says: as if 10 had been seen.
_CHANCE, _CHANCE_WEIGHT = 0.15, 10
# A tie must be this unlikely by chance, and a town that explains few rows must have ten times its share by chance.
_UNLIKELY, _FAR_MORE = 0.005, 10
# The share of rows that are found for a place that the list covers.
_FOUND_INSIDE = 0.75
# A name like a listed town's is this much more likely to be that town, or a part of it.
_RELATED_ODDS = 10
_OUTSIDE_ODDS = 0.1
_REPAIRS = faults.NAME_SLIPS | faults.OTHER_AFFIXES | faults.DIRECTION_MISSING | faults.DIRECTION_MOVED
_NOT_FOUND = faults.VETOES & ~(faults.OTHER_CITY | faults.ZIP_FOREIGN | faults.RETIRED) | faults.NAME_FAR


@dataclass
class _Row:
    """One typed door: its street as typed, and for each town that has it, the street there and if it is as typed."""

    city: str
    zip: int
    street: str
    found: dict[int, tuple[int, bool]] = field(default_factory=dict)


@dataclass
class _Group:
    """The rows with one city or ZIP. `own` are the towns that its spelling names, and `ties` those that it got."""

    rows: list[_Row]
    own: set[int] = field(default_factory=set)
    related: set[int] = field(default_factory=set)
    ties: dict[int, int] = field(default_factory=dict)

    def found(self, towns: Iterable[int] | None = None) -> int:
        """Count the rows that are found in these towns, or in any."""
        wanted = None if towns is None else set(towns)
        return sum(bool(row.found if wanted is None else wanted & row.found.keys()) for row in self.rows)


@dataclass(frozen=True)
class Places:
    """The rules that a file teaches, each with its number of rows, and its cities inside and outside the list."""

    rules: list[tuple[Rule, int]]
    inside: set[str]
    outside: frozenset[str]


def study_places(search: Search, finder: CandidateFinder) -> Places:
    """Return what a sample, searched with no rules, shows of its places."""
    index, rows = finder.index, _rows(search, finder.index)
    cities = {name: _Group(own) for name, own in _grouped((row.city, row) for row in rows if row.city)}
    for name, group in cities.items():
        meant = index.towns.meant(tuple(name.split()), thorough=True)
        group.own = {town for town, fault in meant.items() if fault != faults.CITY_RELATED}
        group.related = meant.keys() - group.own
    chance = _tie(list(cities.values()))
    listed_zips = set(index.zips)
    zips = {z: _Group(own) for z, own in _grouped((r.zip, r) for r in rows if r.zip >= 0 and r.zip not in listed_zips)}
    _tie(list(zips.values()))
    inside = {name for name, group in cities.items() if group.own or group.ties}
    rules = [
        (Rule(kind, "", typed, index.towns.names[town]), count)
        for kind, typed, group in (
            *((PLACE, name, group) for name, group in cities.items()),
            # Where the list has no ZIPs, one matters only to a row with no usable city.
            *((ZIP, f"{z:05}", g) for z, g in zips.items() if listed_zips or any(r.city not in inside for r in g.rows)),
        )
        for town, count in group.ties.items()
    ]
    outside = _outside({name: group for name, group in cities.items() if index.towns.code(name) < 0}, chance)
    return Places(
        sorted(rules, key=lambda own: (own[0].kind, -own[1], own[0])),
        inside - set(outside),
        frozenset(name.replace(" ", "") for name in outside),
    )


def _grouped(pairs: Iterable[tuple[K, _Row]]) -> list[tuple[K, list[_Row]]]:
    groups: dict[K, list[_Row]] = {}
    for key, row in pairs:
        groups.setdefault(key, []).append(row)
    return sorted(groups.items())


def _rows(search: Search, index: AddressIndex) -> list[_Row]:
    (places, which), found, extracted = search.places, search.found, search.extracted
    cities = [town_name(" ".join(place.city)) for place in places]
    streets = extracted["masked"].str.replace_all(r" [,%]", "").str.replace(r"^[^@]*", "")
    doors: dict[tuple[str, int, str, str], _Row] = {}
    rows = [
        doors.setdefault((cities[place], code, street, door), _Row(cities[place], code, street)) if is_street else None
        for place, code, street, door, is_street in zip(
            which, extracted["zip"], streets, extracted["door"], search.is_street, strict=True
        )
    ]
    contexts = list(search.typed.contexts)
    is_found = (found.row >= 0) & ~found.faults.has(_NOT_FOUND)
    # A ZIP of the list that is not the case's own speaks against it.
    is_found &= (
        ~found.faults.has(faults.ZIP_WRONG) | ~extracted["zip"].is_in(index.zips.implode()).to_numpy()[found.query]
    )
    hits = found.take(np.flatnonzero(is_found))
    table = pl.DataFrame([hits.query, hits.context, hits.segment, ~hits.faults.has(_REPAIRS)], orient="col")
    for query, context, segment, is_as_typed in table.iter_rows():
        town = int(index.segments.town[segment])
        if (row := rows[query]) and town >= 0 and contexts[context].place.city == places[which[query]].city:
            for own in (town, int(index.segments.alt[segment]))[
                : 1 + (index.towns.code(row.city) == index.segments.alt[segment] >= 0)
            ]:
                if is_as_typed or own not in row.found:
                    row.found[own] = int(index.segments.street[segment]), is_as_typed
    return list(doors.values())


def _streets_found(rows: list[_Row]) -> tuple[int, Counter[int]]:
    """Count the typed streets, and for each town those that have most of their doors there as typed."""
    streets = _grouped((row.street, row) for row in rows)
    listed: set[tuple[int, int]] = set()
    for _, own in streets:
        counts = Counter(
            (town, street) for row in own for town, (street, is_as_typed) in row.found.items() if is_as_typed
        )
        listed |= {pair for pair, count in counts.items() if 2 * count >= len(own)}
    return len(streets), Counter(town for town, _ in sorted(listed))


def _tie(groups: list[_Group]) -> float:
    """Fill in each group's ties, and return how often a row from outside is found."""
    counts = [_streets_found(group.rows) for group in groups]
    by_chance, seen = Counter[int](), Counter[int]()
    for group, (streets, found) in zip(groups, counts, strict=True):
        for town in {*group.own, *found}:
            if town in group.own or group.found([town]) >= _MOST_ROWS * len(group.rows):
                seen[town] -= streets
            else:
                by_chance[town] += found[town]
    total, foreign = sum(streets for streets, _ in counts), [g for g in groups if 2 * g.found() < len(g.rows)]
    for group, (own_streets, own_found) in zip(groups, counts, strict=True):
        left = [row for row in group.rows if not any(row.found.get(town, (0, False))[1] for town in group.own)]
        while left:
            streets, found = _streets_found(left)
            passing = []
            for town, count in found.most_common():
                is_counted = group.found([town]) < _MOST_ROWS * len(group.rows) and town not in group.own
                others = by_chance[town] - own_found[town] * is_counted, total + seen[town] - own_streets * is_counted
                chance = (others[0] + _CHANCE * _CHANCE_WEIGHT) / (others[1] + _CHANCE_WEIGHT)
                odds = (
                    _tail(count, streets, chance) * (1 + len(foreign)) / (_RELATED_ODDS if town in group.related else 1)
                )
                is_far_more = count >= min(_FAR_MORE * chance, _MOST_ROWS) * streets
                is_first = not (group.own or group.ties) and count >= streets / 2
                if count >= _FEWEST_STREETS and odds < _UNLIKELY and (is_far_more or is_first):
                    passing.append(town)
            if not passing:
                break
            town = passing[0]
            group.ties[town] = sum(town in row.found for row in left)
            left = [row for row in left if town not in row.found]
        if group.found([*group.own, *group.ties]) < _MOST_ROWS * len(group.rows):
            group.ties.clear()
    hits, rows = sum(group.found() for group in foreign), sum(len(group.rows) for group in foreign)
    return (hits + _CHANCE * _CHANCE_WEIGHT) / (rows + _CHANCE_WEIGHT)


def _tail(hits: int, tries: int, chance: float) -> float:
    """Return Chernoff's bound on the chance of that many hits or more."""
    share = min(hits / tries, 1)
    if share <= chance:
        return 1
    rest = (1 - share) * math.log((1 - share) / (1 - chance)) if share < 1 else 0
    return math.exp(-tries * (share * math.log(share / chance) + rest))


def _outside(unlisted: dict[str, _Group], chance: float) -> list[str]:
    """Return the cities that are far likelier outside the list than inside, given how many of the others are."""
    open_groups = {name: group for name, group in unlisted.items() if not group.ties}
    missed = sum(2 * group.found() < len(group.rows) for group in open_groups.values())
    inside = sum(bool(group.ties or group.own and group.found()) for group in unlisted.values())
    for_hit, for_miss = math.log(_FOUND_INSIDE / chance), math.log((1 - _FOUND_INSIDE) / (1 - chance))

    def log_odds(group: _Group) -> float:
        prior = _RELATED_ODDS**2 if group.own else _RELATED_ODDS if group.related else (1 + inside) / (1 + missed)
        return math.log(prior) + group.found() * for_hit + (len(group.rows) - group.found()) * for_miss

    return [name for name, group in open_groups.items() if log_odds(group) < math.log(_OUTSIDE_ODDS)]
