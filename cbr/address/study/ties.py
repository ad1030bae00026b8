"""The test that ties a typed city or ZIP to a town of the list.

Its doors must be found there on several streets, far more often than other places' doors are. A neighbouring city
shares some addresses too, so most of its doors must then be accounted for.
"""

import math
import statistics
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

# A name like a listed town's is this much more likely to be that town, or a part of it.
RELATED_ODDS = 10
_FEWEST_STREETS = 2
_MOST = 2 / 3
# How often a street of another place has the same door in a town, before the file says: as if 10 had been seen.
_PRIOR_RATE = 0.15
_PRIOR_WEIGHT = 10
# A tie must be this unlikely by chance.
_SIGNIFICANCE = 0.005
# A town that explains few streets must have this many times its share by chance.
_FAR_MORE = 10


@dataclass
class Door:
    """A typed address with no unit, and where the list has it. Towns and listed streets are given by their keys.

    Attributes:
        towns: the towns that have it, with or without a repair.
        as_typed: for each town that has it with no repair, its listed street there.
        listed_street: the listed street with just its name, whether that has its number or not.
        commonness: the chance that a town has it by accident, as many towns have its street.
    """

    city: str
    zip: str
    street: str
    towns: set[str] = field(default_factory=set)
    as_typed: dict[str, str] = field(default_factory=dict)
    listed_street: str = ""
    commonness: float = 0


@dataclass
class TypedPlace:
    """The doors with one typed city or ZIP.

    Attributes:
        named_towns: the towns that its spelling names.
        related_towns: those with a like name, as `Ashby` is to `North Ashby`.
        ties: the other towns that it is shown to stand for, each with its number of doors.
    """

    doors: list[Door]
    named_towns: set[str] = field(default_factory=set)
    related_towns: set[str] = field(default_factory=set)
    ties: dict[str, int] = field(default_factory=dict)

    @property
    def listed_count(self) -> int:
        """The number of its doors that some town has."""
        return sum(1 for door in self.doors if door.towns)

    @property
    def is_foreign(self) -> bool:
        """Whether most of the doors are in no town of the list."""
        return self.listed_count < len(self.doors) / 2

    @property
    def unexplained_doors(self) -> list[Door]:
        """The doors that its named towns lack."""
        return [door for door in self.doors if self.named_towns.isdisjoint(door.as_typed)]

    def lies_in(self, towns: set[str]) -> bool:
        """Say whether these towns have most of the doors."""
        count = sum(1 for door in self.doors if door.towns & towns)
        return count >= _MOST * len(self.doors)


class _StreetCounts(NamedTuple):
    """The number of typed streets, and for each town that of those which have most of their doors there as typed."""

    typed: int
    by_town: Counter[str]


def grouped(pairs: Iterable[tuple[str, Door]]) -> dict[str, list[Door]]:
    """Return the doors of each key, in the order of the keys."""
    groups: dict[str, list[Door]] = {}
    for key, door in pairs:
        groups.setdefault(key, []).append(door)
    return dict(sorted(groups.items()))


def chance_outside(places: Iterable[TypedPlace]) -> float:
    """Return how often a door from outside the list is found in it."""
    foreign = [place for place in places if place.is_foreign]
    hits = sum(place.listed_count for place in foreign)
    tries = sum(len(place.doors) for place in foreign)
    return _smoothed_rate(hits, tries)


def tie(places: list[TypedPlace]) -> None:
    """Fill in each place's `ties`."""
    # How often a town has a street by chance is measured on the places that do not lie in it.
    all_streets = 0
    streets_at_home = Counter[str]()
    chance_hits = Counter[str]()
    homes = []
    for place in places:
        counts = _count_streets(place.doors)
        home_towns = place.named_towns | {town for town in counts.by_town if place.lies_in({town})}
        homes.append(home_towns)
        all_streets += counts.typed
        streets_at_home.update(dict.fromkeys(home_towns, counts.typed))
        chance_hits.update({town: hits for town, hits in counts.by_town.items() if town not in home_towns})

    # Bonferroni's correction, as each foreign place is one more opportunity for a false tie.
    significance = _SIGNIFICANCE / (1 + sum(place.is_foreign for place in places))
    for place, home_towns in zip(places, homes, strict=True):
        tested = _count_streets(place.unexplained_doors)
        towns = {town for door in place.doors for town in door.as_typed}
        rates = {}
        for town in towns - place.named_towns:
            hits = chance_hits[town]
            tries = all_streets - streets_at_home[town]
            if town not in home_towns:
                # The doors that are being tested are no measure of chance.
                hits -= tested.by_town[town]
                tries -= tested.typed
            rates[town] = _smoothed_rate(hits, tries)
        place.ties = _ties_of(place, rates, significance)


def _ties_of(place: TypedPlace, rates: dict[str, float], significance: float) -> dict[str, int]:
    """Take the town that explains the most streets, then the next for the streets that are left.

    `rates` says how often each town has a street by chance.
    """
    ties = {}
    doors = place.unexplained_doors
    while doors:
        town = _next_town(place, doors, rates, significance)
        if town is None:
            break
        ties[town] = sum(town in door.towns for door in doors)
        doors = [door for door in doors if town not in door.towns]
    return ties if place.lies_in(place.named_towns | ties.keys()) else {}


def _next_town(place: TypedPlace, doors: list[Door], rates: dict[str, float], significance: float) -> str | None:
    """Return the town with the most streets of some doors, among the towns that have too many for chance."""
    counts = _count_streets(doors)
    # Where other towns explain some of the doors, this one needs more of the rest.
    enough_share = _MOST if len(doors) < len(place.doors) else 0.5
    for town, hits in counts.by_town.most_common():
        # Every village has a 10 Main St, so such a street shows little.
        doors_there = [door for door in doors if town in door.as_typed]
        street_rates = {door.as_typed[town]: max(door.commonness, rates[town]) for door in doors_there}
        p_value = _binomial_tail(hits, counts.typed, statistics.geometric_mean(street_rates.values()))
        prior_odds = RELATED_ODDS if town in place.related_towns else 1
        least_share = min(_FAR_MORE * rates[town], enough_share)
        least_hits = max(_FEWEST_STREETS, least_share * counts.typed)
        if p_value < significance * prior_odds and hits >= least_hits:
            return town
    return None


def _count_streets(doors: list[Door]) -> _StreetCounts:
    by_street = grouped((door.street, door) for door in doors)
    listed_streets: set[tuple[str, str]] = set()
    for street_doors in by_street.values():
        door_counts = Counter(town_and_street for door in street_doors for town_and_street in door.as_typed.items())
        for town_and_street, count in door_counts.items():
            if count >= len(street_doors) / 2:
                listed_streets.add(town_and_street)
    by_town = Counter(town for town, _ in sorted(listed_streets))
    return _StreetCounts(len(by_street), by_town)


def _smoothed_rate(hits: int, tries: int) -> float:
    """Return the rate of hits, drawn towards the prior where the tries are few."""
    hits = min(max(hits, 0), tries)
    return (hits + _PRIOR_RATE * _PRIOR_WEIGHT) / (tries + _PRIOR_WEIGHT)


def _binomial_tail(hits: int, tries: int, rate: float) -> float:
    """Return Chernoff's bound on the chance of that many hits or more."""
    share = min(hits / tries, 1)
    if share <= rate:
        return 1
    divergence = share * math.log(share / rate)
    if share < 1:
        divergence += (1 - share) * math.log((1 - share) / (1 - rate))
    return math.exp(-tries * divergence)
