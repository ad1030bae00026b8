"""What a file's own names for places stand for, shown by where its rows' numbers and streets are found."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from cbr.address import faults
from cbr.address.index.list_vocabulary import ListVocabulary
from cbr.address.match.candidates import Search
from cbr.address.match.doubts import FileDoubts
from cbr.address.match.rules import PLACE, ZIP
from cbr.address.study.doors import typed_doors
from cbr.address.study.ties import RELATED_ODDS, Door, TypedPlace, chance_outside, grouped, tie
from cbr.address.study.townships import tie_postal_towns
from cbr.store.decisions import Rule

# The share of rows that are found as typed for a place that the list covers.
_FOUND_INSIDE = 0.75
# A city is outside the list where the odds that it is inside fall below this.
_OUTSIDE_ODDS = 0.1
_NO_TOWN = ""


@dataclass(frozen=True)
class PlaceStudy:
    """What a file shows of its places.

    Attributes:
        rules: the rules that it teaches, each with its number of doors.
        inside: its cities that stand for towns of the list.
        doubts: its cities that lie outside the list.
    """

    rules: list[tuple[Rule, int]]
    inside: set[str]
    doubts: FileDoubts


def study_places(searches: Iterable[Search], vocabulary: ListVocabulary) -> PlaceStudy:
    """Return what a sample, searched with no rules, shows of its places."""
    doors = typed_doors(searches, vocabulary)
    cities = _cities(doors, vocabulary)
    zips = _unlisted_zips(doors, vocabulary)
    tie(list(cities.values()))
    tie_postal_towns(cities, vocabulary.towns)
    tie(list(zips.values()))

    unlisted = {_key(name): city for name, city in cities.items() if not vocabulary.towns.listed_key(name)}
    doubts = _outside_cities(unlisted)
    known = [name for name, city in cities.items() if city.named_towns or city.ties or not vocabulary.towns.names]
    inside = {name for name in known if _key(name) not in doubts.outside}
    with_no_town = frozenset(key for key, city in unlisted.items() if _NO_TOWN in city.ties)
    doubts = replace(doubts, inside=with_no_town, outside_zips=_outside_zips(zips))

    if not vocabulary.zips:
        # Where the list has no ZIPs, one matters only to a row with no usable city.
        zips = {code: place for code, place in zips.items() if any(door.city not in inside for door in place.doors)}
    rules = _rules(PLACE, cities, vocabulary) + _rules(ZIP, zips, vocabulary)
    return PlaceStudy(sorted(rules, key=_by_kind_and_most_doors), inside, doubts)


def _key(city: str) -> str:
    return city.replace(" ", "")


def _cities(doors: list[Door], vocabulary: ListVocabulary) -> dict[str, TypedPlace]:
    """Group the doors by their typed city, and look up the towns that its spelling names."""
    cities = {}
    for name, city_doors in grouped((door.city, door) for door in doors if door.city).items():
        fault_by_town = vocabulary.towns.meant(tuple(name.split()), thorough=True)
        related = {town for town, fault in fault_by_town.items() if fault == faults.CITY_RELATED}
        named = fault_by_town.keys() - related
        cities[name] = TypedPlace(city_doors, named, related)
    return cities


def _unlisted_zips(doors: list[Door], vocabulary: ListVocabulary) -> dict[str, TypedPlace]:
    """Group by their ZIP the doors with one that the list lacks."""
    unlisted = [door for door in doors if door.zip and door.zip not in vocabulary.zips]
    by_zip = grouped((door.zip, door) for door in unlisted)
    return {code: TypedPlace(zip_doors, named_towns={_NO_TOWN}) for code, zip_doors in by_zip.items()}


def _rules(kind: str, places: dict[str, TypedPlace], vocabulary: ListVocabulary) -> list[tuple[Rule, int]]:
    """Return a rule for each tie, with its number of doors."""
    rules = []
    for typed, place in places.items():
        for town, door_count in place.ties.items():
            if town != _NO_TOWN:
                rules.append((Rule(kind, "", typed, vocabulary.towns.names[town]), door_count))
    return rules


def _by_kind_and_most_doors(counted_rule: tuple[Rule, int]) -> tuple[str, int, Rule]:
    rule, door_count = counted_rule
    return rule.kind, -door_count, rule


def _outside_cities(unlisted: dict[str, TypedPlace]) -> FileDoubts:
    """Return the cities that are far likelier outside the list than inside, given how many of the others are."""
    inside_count = sum(1 for city in unlisted.values() if city.ties or (city.named_towns and city.listed_count))
    foreign_count = sum(city.is_foreign for city in unlisted.values())
    usual_odds = (1 + inside_count) / (1 + foreign_count)
    # What one street that is found, or missed, adds to the log odds that its city is inside.
    found_outside = chance_outside(unlisted.values())
    per_hit = math.log(_FOUND_INSIDE / found_outside)
    per_miss = math.log((1 - _FOUND_INSIDE) / (1 - found_outside))

    outside = set()
    for name, city in unlisted.items():
        hits, misses = _streets_found_and_missed(city.doors)
        log_odds = math.log(_prior_odds(city, usual_odds)) + hits * per_hit + misses * per_miss
        if not city.ties and log_odds < math.log(_OUTSIDE_ODDS):
            outside.add(name)

    # If even one hit leaves a city outside, then so is any city that the sample lacks.
    is_outside_usual = math.log(usual_odds) + per_hit < math.log(_OUTSIDE_ODDS)
    others = frozenset(unlisted) - outside if is_outside_usual else None
    return FileDoubts(outside=frozenset(outside), others=others)


def _outside_zips(unlisted: dict[str, TypedPlace]) -> frozenset[str]:
    """Return the ZIPs most of whose doors the list lacks, if it has most of those in another."""
    foreign = frozenset(code for code, place in unlisted.items() if place.is_foreign)
    return foreign if len(foreign) < len(unlisted) else frozenset()


def _prior_odds(city: TypedPlace, usual_odds: float) -> float:
    """Return the odds that a city is inside the list, by its spelling alone."""
    if city.named_towns:
        return RELATED_ODDS**2
    if city.related_towns:
        return RELATED_ODDS
    return usual_odds


def _streets_found_and_missed(doors: list[Door]) -> tuple[int, int]:
    """Count streets, and not doors: two doors on one street are found or missed together."""
    listed_streets = {next(iter(door.as_typed.values())) for door in doors if door.as_typed}
    missed_streets = {door.street for door in doors if not door.towns}
    return len(listed_streets), len(missed_streets)
