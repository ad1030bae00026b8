"""What a file's own names for places stand for, shown by where its rows' numbers and streets are found."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import pair
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.towns import town_name
from cbr.address.match.doubts import FileDoubts
from cbr.address.match.passes import Search
from cbr.address.match.rules import PLACE, ZIP
from cbr.address.study.ties import RELATED_ODDS, Door, Group, chance_outside, grouped, tie
from cbr.store.decisions import Rule

# The share of rows that are found as typed for a place that the list covers.
_FOUND_INSIDE = 0.75
_OUTSIDE_ODDS = 0.1
_COMMONEST = 0.6
_NO_TOWN = -1
_REPAIRS = faults.NAME_SLIPS | faults.OTHER_AFFIXES | faults.DIRECTION_MISSING | faults.DIRECTION_MOVED
_NOT_FOUND = faults.VETOES & ~(faults.OTHER_CITY | faults.ZIP_FOREIGN | faults.RETIRED) | faults.NAME_FAR


@dataclass(frozen=True)
class Places:
    """The rules that a file teaches, each with its number of doors, and its cities inside and outside the list."""

    rules: list[tuple[Rule, int]]
    inside: set[str]
    doubts: FileDoubts


def study_places(search: Search, index: AddressIndex) -> Places:
    """Return what a sample, searched with no rules, shows of its places."""
    doors, listed_zips = _doors(search, index), set(index.zips)
    cities = {name: Group(own) for name, own in grouped((door.city, door) for door in doors if door.city)}
    for name, group in cities.items():
        meant = index.towns.meant(tuple(name.split()), thorough=True)
        group.own = {town for town, fault in meant.items() if fault != faults.CITY_RELATED}
        group.related = meant.keys() - group.own
        # Where the list gives no town, any name may be right.
        group.own |= {_NO_TOWN} if group.found(_NO_TOWN) else set()
    with_zip = ((f"{door.zip:05}", door) for door in doors if door.zip >= 0 and door.zip not in listed_zips)
    zips = {code: Group(own, {_NO_TOWN}) for code, own in grouped(with_zip)}
    tie(list(cities.values()))
    tie(list(zips.values()))
    unlisted = {name.replace(" ", ""): group for name, group in cities.items() if index.towns.code(name) < 0}
    doubts = _outside(unlisted) if index.towns.names else FileDoubts()
    inside = {name for name, group in cities.items() if group.own or group.ties or not index.towns.names}
    inside = {name for name in inside if name.replace(" ", "") not in doubts.outside}
    # Where the list has no ZIPs, one matters only to a row with no usable city.
    zips = {code: own for code, own in zips.items() if listed_zips or any(d.city not in inside for d in own.doors)}
    rules = [
        (Rule(kind, "", typed, index.towns.names[town]), count)
        for kind, groups in ((PLACE, cities), (ZIP, zips))
        for typed, group in groups.items()
        for town, count in group.ties.items()
    ]
    return Places(sorted(rules, key=lambda own: (own[0].kind, -own[1], own[0])), inside, doubts)


def _doors(search: Search, index: AddressIndex) -> list[Door]:
    """Return the sample's distinct doors, each with the towns that have it."""
    (places, which), found, extracted = search.places, search.found, search.extracted
    cities = [town_name(" ".join(place.city)) for place in places]
    streets = extracted["masked"].str.replace_all(r" [,%]", "").str.replace(r"^[^@]*", "")
    doors: dict[tuple[str, int, str, str], Door] = {}
    typed = zip(map(cities.__getitem__, which), extracted["zip"], streets, extracted["door"], strict=True)
    of_query = [
        doors.setdefault(key, Door(*key[:3])) if is_street else None
        for key, is_street in zip(typed, search.is_street, strict=True)
    ]
    # A ZIP of the list that is not the case's own speaks against it.
    has_listed_zip = extracted["zip"].is_in(index.zips.implode()).to_numpy()[found.query]
    is_hit = (found.row >= 0) & ~found.faults.has(_NOT_FOUND) & ~(found.faults.has(faults.ZIP_WRONG) & has_listed_zip)
    hits, contexts, segments = found.take(np.flatnonzero(is_hit)), list(search.typed.contexts), index.segments
    columns = [segments.street[hits.segment], segments.town[hits.segment], segments.alt[hits.segment]]
    table = pl.DataFrame([hits.query, hits.context, ~hits.faults.has(_REPAIRS), *columns], orient="col")
    towns = np.bincount(np.unique(pair(segments.street, segments.town + 1)) >> 31)
    commonness = np.minimum(2 * (towns - 1) / (len(index.towns.names) + 1), _COMMONEST).tolist()
    for query, context, is_as_typed, street, town, alt in table.iter_rows():
        if (door := of_query[query]) and contexts[context].place.city == places[which[query]].city:
            town = alt if index.towns.code(door.city) == alt >= 0 else town
            door.found.add(town)
            if is_as_typed:
                door.as_typed[town], door.commonness = street, commonness[street]
    return list(doors.values())


def _outside(unlisted: dict[str, Group]) -> FileDoubts:
    """Return the cities that are far likelier outside the list than inside, given how many of the others are."""
    chance = chance_outside(unlisted.values())
    inside = sum(bool(group.ties or group.own and group.found()) for group in unlisted.values())
    usual_odds = (1 + inside) / (1 + sum(group.is_foreign for group in unlisted.values()))
    for_hit, for_miss = math.log(_FOUND_INSIDE / chance), math.log((1 - _FOUND_INSIDE) / (1 - chance))

    def is_outside(group: Group) -> bool:
        odds = RELATED_ODDS**2 if group.own else RELATED_ODDS if group.related else usual_odds
        # Two doors on one street are found or missed together, so they count once.
        hits = len({street for door in group.doors for street in list(door.as_typed.values())[:1]})
        misses = len({door.street for door in group.doors if not door.found})
        return not group.ties and math.log(odds) + hits * for_hit + misses * for_miss < math.log(_OUTSIDE_ODDS)

    outside = frozenset(name for name, group in unlisted.items() if is_outside(group))
    is_usual = math.log(usual_odds) + for_hit < math.log(_OUTSIDE_ODDS)
    return FileDoubts(outside=outside, others=frozenset(unlisted) - outside if is_usual else None)
