"""The test that ties a typed city or ZIP to a town.

Its doors must be found there on several streets, far more often than other places' doors are. A neighbouring city
shares some addresses too, so most of its doors must then be accounted for.
"""

import math
import statistics
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

# A name like a listed town's is this much more likely to be that town, or a part of it.
RELATED_ODDS = 10
_FEWEST_STREETS = 2
_MOST = 2 / 3
# How often a street of another place has the same door in a town, before the file says: as if 10 had been seen.
_CHANCE, _CHANCE_WEIGHT = 0.15, 10
# A tie must be this unlikely by chance, and a town that explains few streets must have ten times its share by chance.
_UNLIKELY, _FAR_MORE = 0.005, 10


@dataclass
class Door:
    """A typed door, with the towns where it is `found`, and its listed street in those that have it `as_typed`."""

    city: str
    zip: int
    street: str
    found: set[int] = field(default_factory=set)
    as_typed: dict[int, int] = field(default_factory=dict)
    # The chance that a town has this door by accident, as many towns have its street.
    commonness: float = 0


@dataclass
class Group:
    """The doors with one city or ZIP. Its spelling names its `own` towns, and `ties` has the doors of each other."""

    doors: list[Door]
    own: set[int] = field(default_factory=set)
    related: set[int] = field(default_factory=set)
    ties: dict[int, int] = field(default_factory=dict)

    def found(self, *towns: int) -> int:
        """Count the doors that are found in these towns, or with none given in any."""
        return sum(bool(door.found.intersection(towns) if towns else door.found) for door in self.doors)

    def lies_in(self, *towns: int) -> bool:
        """Say whether these towns have most of the doors."""
        return self.found(*towns) >= _MOST * len(self.doors)

    @property
    def elsewhere(self) -> list[Door]:
        """The doors that its own towns lack."""
        return [door for door in self.doors if self.own.isdisjoint(door.as_typed)]

    @property
    def is_foreign(self) -> bool:
        """Whether most of the doors are in no town of the list."""
        return 2 * self.found() < len(self.doors)


def grouped(pairs: Iterable[tuple[str, Door]]) -> list[tuple[str, list[Door]]]:
    """Return the doors of each key, in the order of the keys."""
    groups: dict[str, list[Door]] = {}
    for key, door in pairs:
        groups.setdefault(key, []).append(door)
    return sorted(groups.items())


def chance_outside(groups: Iterable[Group]) -> float:
    """Return how often a door from outside the list is found in it."""
    foreign = [group for group in groups if group.is_foreign]
    return _rate(sum(group.found() for group in foreign), sum(len(group.doors) for group in foreign))


def tie(groups: list[Group]) -> None:
    """Fill in each group's `ties`."""
    counts = [_streets_found(group.doors) for group in groups]
    homes = [
        {*g.own, *(town for town in found if g.lies_in(town))} for g, (_, found) in zip(groups, counts, strict=True)
    ]
    # Chance is measured on the places that do not lie in the town, less the doors that are being tested.
    by_chance, at_home = Counter[int](), Counter[int]()
    for home, (streets, found) in zip(homes, counts, strict=True):
        at_home.update(dict.fromkeys(home, streets))
        by_chance.update({town: count for town, count in found.items() if town not in home})
    total, tried = sum(streets for streets, _ in counts), 1 + sum(group.is_foreign for group in groups)
    for group, home in zip(groups, homes, strict=True):
        chances, (streets, found) = {}, _streets_found(group.elsewhere)
        for town in {town for door in group.doors for town in door.as_typed} - group.own:
            own_hits, own_streets = (0, 0) if town in home else (found[town], streets)
            chances[town] = _rate(by_chance[town] - own_hits, total - at_home[town] - own_streets)
        _tie_one(group, chances, _UNLIKELY / tried)


def _tie_one(group: Group, chances: dict[int, float], unlikely: float) -> None:
    """Take the town that explains the most streets, then the next for the streets that are left."""
    left = group.elsewhere
    while left:
        streets, found = _streets_found(left)
        for town, hits in found.most_common():
            # Every village has a 10 Main St, so such a street shows little.
            own = {door.as_typed[town]: max(door.commonness, chances[town]) for door in left if town in door.as_typed}
            is_unlikely = _tail(hits, streets, statistics.geometric_mean(own.values())) < unlikely * (
                RELATED_ODDS if town in group.related else 1
            )
            least_share = min(_FAR_MORE * chances[town], _MOST if len(left) < len(group.doors) else 0.5)
            if is_unlikely and hits >= max(_FEWEST_STREETS, least_share * streets):
                group.ties[town] = sum(town in door.found for door in left)
                left = [door for door in left if town not in door.found]
                break
        else:
            break
    if not group.lies_in(*group.own, *group.ties):
        group.ties.clear()


def _streets_found(doors: list[Door]) -> tuple[int, Counter[int]]:
    """Count the typed streets, and for each town those that have most of their doors there as typed."""
    streets, listed = grouped((door.street, door) for door in doors), set()
    for _, own in streets:
        counts = Counter(pair for door in own for pair in door.as_typed.items())
        listed |= {pair for pair, count in counts.items() if 2 * count >= len(own)}
    return len(streets), Counter(town for town, _ in sorted(listed))


def _rate(hits: int, tries: int) -> float:
    return (min(max(hits, 0), tries) + _CHANCE * _CHANCE_WEIGHT) / (tries + _CHANCE_WEIGHT)


def _tail(hits: int, tries: int, chance: float) -> float:
    """Return Chernoff's bound on the chance of that many hits or more."""
    share = min(hits / tries, 1)
    if share <= chance:
        return 1
    rest = (1 - share) * math.log((1 - share) / (1 - chance)) if share < 1 else 0
    return math.exp(-tries * (share * math.log(share / chance) + rest))
