"""From all the cases of one street to what the index keeps of it."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from cbr.address.fields import DOOR_FIELDS, ID, STREET_FIELDS, UNIT_FIELDS, words_of
from cbr.address.index import entries
from cbr.address.index.buildings import ListedAddress, block_text
from cbr.address.index.case_points import PointKind, PointReader
from cbr.address.index.list_vocabulary import HYPHENATED, PADDED, Fact, Facts, town_zip
from cbr.address.index.names import ListedName
from cbr.address.index.retired import is_retired, marking_columns
from cbr.address.index.stray_points import PlacedDoor, cell_of, stray_doors
from cbr.address.index.streets import ListedPlace, StoredSegment, block_of, door_order, segment_key, street_text
from cbr.address.index.towns import town_name
from cbr.address.index.urbanizations import urbanization_column, urbanization_key
from cbr.address.index.word_tables import filed
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.doors import door_key, is_hyphenated, is_padded
from cbr.address.parse.masking import zip_key
from cbr.address.parse.phrases import StreetSplitter, local_types
from cbr.address.parse.vocabulary import STATES

Case = Mapping[str, Any]
_clean = lru_cache(maxsize=100_000)(comparable)
# Another program may have stored bytes.
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


@dataclass
class StreetEntries:
    """What one street adds to the index.

    Attributes:
        texts: the entries that are its own, by key.
        lines: its lines in entries that streets share, each after its key.
        names: the names that a slip is looked for in, each with the street's text that gave it.
        facts: its part of the vocabulary.
    """

    texts: dict[str, str] = field(default_factory=dict)
    lines: list[tuple[str, str]] = field(default_factory=list)
    names: list[tuple[str, ListedName]] = field(default_factory=list)
    facts: Facts = field(default_factory=Counter)


class _Place(NamedTuple):
    """A case's place, and its towns' names."""

    listed: ListedPlace
    town_names: tuple[str, str]


class _Row(NamedTuple):
    """One case of the street. Rows sort as the index keeps them: along the street, by place, current ones first."""

    door_order: tuple[int, str]
    segment: tuple[str, ...]
    is_retired: bool
    id_order: tuple[int, str]
    place: _Place
    address: ListedAddress
    case: Case

    @property
    def door(self) -> str:
        return self.door_order[1]


def type_spellings(street_types: Iterable[str | None]) -> set[str]:
    """Return the words among the values of a list's street types."""
    cleaned = {_clean(str(street_type or "")) for street_type in street_types}
    return {word for word in cleaned if word.isalpha()}


class StreetWriter:
    """Works out the entries of a list's streets, given its columns and its `type_spellings`."""

    def __init__(self, columns: Sequence[str], street_types: Iterable[str]) -> None:
        self._columns = columns
        self._splitter = StreetSplitter(local_types(street_types))
        self._identity = lru_cache(maxsize=100_000)(self._splitter.identity)
        self._status_tests = marking_columns(columns)
        self._urbanization_column = urbanization_column(columns) or ""
        self._points = PointReader.of(columns)

    def stored(self, case: Case) -> str:
        """Return a case as the index keeps it. Its values are in the order of the columns."""
        return _encode(list(case.values()))

    def street_key(self, case: Case) -> str:
        """Return the key of a case's street, or a blank for a case that lacks a street or a house number."""
        has_door = door_key(_clean(words_of(case, DOOR_FIELDS)))
        return self._identity(_clean(words_of(case, STREET_FIELDS))) if has_door else ""

    def segment_key(self, case: Case) -> str:
        """Return the `Segment.key` of a case, or a blank."""
        street_key = self.street_key(case)
        return segment_key(street_key, self._place_of(case).listed) if street_key else ""

    def entries(self, street_key: str, stored_cases: Iterable[str]) -> StreetEntries:
        """Return what a street with these cases adds to the index. With none, that is nothing."""
        street = StreetEntries()
        addresses = [ListedAddress(self._columns, stored) for stored in stored_cases]
        if not addresses:
            return street
        cases = [address.case() for address in addresses]
        doors, has_padded_doors = _door_keys(cases)
        rows = sorted(map(self._row, doors, addresses, cases))
        spellings = sorted({words_of(case, STREET_FIELDS) for case in cases})
        has_hyphens = any(map(is_hyphenated, set(doors)))

        segments = _segments(rows)
        buildings = dict.fromkeys((row.door, row.segment) for row in rows)
        count_by_block = Counter(block_of(door) for door, _ in buildings)
        street.texts[entries.STREET + street_key] = street_text(
            spellings[0], has_padded_doors, has_hyphens, list(segments.values()), count_by_block
        )
        _add_blocks(street, street_key, rows, list(segments))
        self._add_names(street, street_key, spellings)
        self._add_points(street, street_key, rows)
        street.lines += [(entries.DOOR + door, street_key) for door in set(doors)]
        for case in cases:
            key, line_start = entries.id_entry(case[ID])
            street.lines.append((key, line_start + street_key))

        street.facts.update(_place_facts({row.place for row in rows}))
        street.facts.update(_word_facts(rows))
        if has_padded_doors:
            street.facts[Fact.DOOR_STYLE, PADDED] += 1
        if has_hyphens:
            street.facts[Fact.DOOR_STYLE, HYPHENATED] += 1
        return street

    def _row(self, door: str, address: ListedAddress, case: Case) -> _Row:
        address.unit = _clean(words_of(case, UNIT_FIELDS))
        address.is_retired = is_retired(case, self._status_tests)
        place = self._place_of(case)
        # The second name of the town does not divide a segment.
        segment = place.listed[:-1]
        id_order = len(case[ID].encode()), case[ID]
        return _Row(door_order(door), segment, address.is_retired, id_order, place, address, case)

    def _place_of(self, case: Case) -> _Place:
        zip_code = zip_key(case["zip"])
        return _read_place(case["city"], case["alt_city"], case["state"], zip_code, case.get(self._urbanization_column))

    def _add_names(self, street: StreetEntries, street_key: str, spellings: list[str]) -> None:
        """File the street under the name of each way to read it."""
        lines = set()
        for spelling in spellings:
            words = tuple(_clean(spelling).split())
            readings = self._splitter.readings(words)
            likeliest = readings[0]
            for parts in readings:
                if parts.key == likeliest.key and likeliest.kind and not parts.kind:
                    # The ST of a listed `221 ST` is its type, and no ordinal's ending.
                    continue
                name = " ".join(parts.name)
                lines.add(filed(entries.NAME, parts.key, f"{name}\t{','.join(parts.affixes)}\t{street_key}"))
                numbered_name = re.match(r"\d+ [A-Z]+", name)
                if numbered_name:
                    street.facts[Fact.NUMBERED_NAME, numbered_name[0]] = 1
                # A slip is looked for in the name alone. With its directional, NORTH MAIN is near to SOUTH MAIN.
                has_same_directions = (parts.before, parts.after) == (likeliest.before, likeliest.after)
                if has_same_directions and (parts is likeliest or parts.kind):
                    as_listed = name if parts.is_route else " ".join(words[parts.start : parts.stop])
                    street.names.append((spelling, ListedName(parts.key, name, as_listed)))
        street.lines += lines

    def _add_points(self, street: StreetEntries, street_key: str, rows: list[_Row]) -> None:
        if not self._points:
            return
        ids_by_town: dict[tuple[str, str], dict[PlacedDoor, list[str]]] = {}
        for row in rows:
            point, kind = self._points.judged(row.case)
            if kind:
                street.facts[Fact.POINT, kind] += 1
            if point and kind == PointKind.SOUND:
                place = row.place.listed
                ids_by_door = ids_by_town.setdefault((place.town or place.zip, place.state), {})
                ids_by_door.setdefault(PlacedDoor(row.door_order[0], point), []).append(row.case[ID])

        points = set()
        for ids_by_door in ids_by_town.values():
            strays = set(stray_doors(list(ids_by_door)))
            street.facts.update((Fact.STRAY, case_id) for door in strays for case_id in ids_by_door[door])
            points |= {door.point for door in ids_by_door if door not in strays}
        street.facts.update((Fact.CELL, cell_of(point)) for point in points)
        written = sorted(f"{point.lon:.6f} {point.lat:.6f}" for point in points)
        if written:
            street.texts[entries.POINTS + street_key] = " ".join(written)


def _door_keys(cases: Sequence[Case]) -> tuple[list[str], bool]:
    """Return each case's door, and whether leading zeros count. They do where a street has both `0120` and `120`."""
    texts = [_clean(words_of(case, DOOR_FIELDS)) for case in cases]
    padded_texts = set(filter(is_padded, texts))
    plain_keys = {door_key(text) for text in set(texts) - padded_texts}
    if plain_keys.isdisjoint(map(door_key, padded_texts)):
        return list(map(door_key, texts)), False
    return [f"0{door_key(text)}" if text in padded_texts else door_key(text) for text in texts], True


@lru_cache(maxsize=100_000)
def _read_place(
    city: str | None, alt_city: str | None, state: str | None, zip_code: str, urbanization: str | None
) -> _Place:
    town = town_name(_clean(city or ""))
    alt_town = town_name(_clean(alt_city or ""))
    listed = ListedPlace(
        town=town.replace(" ", ""),
        state=STATES.get(_clean(state or ""), ""),
        zip=zip_code,
        urbanization=urbanization_key(urbanization or ""),
        alt_town=alt_town.replace(" ", ""),
    )
    return _Place(listed, (town, alt_town))


def _segments(rows: list[_Row]) -> dict[tuple[str, ...], StoredSegment]:
    """Return the street's segments in order, each by its `_Row.segment`."""
    rows_by_segment: dict[tuple[str, ...], list[_Row]] = {}
    for row in rows:
        rows_by_segment.setdefault(row.segment, []).append(row)
    segments = {}
    for segment, segment_rows in sorted(rows_by_segment.items()):
        first = segment_rows[0]
        alt_town = max(row.place.listed.alt_town for row in segment_rows)
        blocks = sorted(set(map(block_of, {row.door for row in segment_rows})))
        line = _clean(f"{words_of(first.case, (*STREET_FIELDS, 'city', 'state'))} {first.place.listed.zip}")
        segments[segment] = StoredSegment([*segment, alt_town], first.door, segment_rows[-1].door, blocks, line)
    return segments


def _add_blocks(street: StreetEntries, street_key: str, rows: list[_Row], segments: list[tuple[str, ...]]) -> None:
    segment_numbers = {segment: number for number, segment in enumerate(segments)}
    addresses = [(row.door, segment_numbers[row.segment], row.address) for row in rows]
    for block, block_addresses in groupby(addresses, key=lambda address: block_of(address[0])):
        street.texts[f"{entries.BLOCK}{street_key} {block}"] = block_text(block_addresses)


def _place_facts(places: set[_Place]) -> set[tuple[str, str]]:
    facts: set[tuple[str, str]] = set()
    for listed, town_names in places:
        facts.add((Fact.STATE, listed.state))
        facts.update((Fact.TOWN, name) for name in town_names if name)
        if listed.urbanization:
            facts.add((Fact.URBANIZATION, listed.urbanization))
        if listed.zip:
            facts.add((Fact.ZIP, listed.zip))
            facts.update((Fact.TOWN_ZIP, town_zip(town, listed.zip)) for town in (listed.town, listed.alt_town) if town)
    return facts


def _word_facts(rows: list[_Row]) -> set[tuple[str, str]]:
    """Return the street's own types, suffixes of numbers, and words in units."""
    street_types = type_spellings({row.case["street_type"] for row in rows})
    suffixes = {_clean(suffix) for suffix in {row.case["number_suffix"] for row in rows} if suffix}
    unit_words = {word for unit in {row.address.unit for row in rows} for word in unit.split()}
    facts: set[tuple[str, str]] = {(Fact.TYPE, word) for word in street_types}
    facts.update((Fact.SUFFIX, suffix) for suffix in suffixes if suffix)
    facts.update((Fact.UNIT_WORD, word) for word in unit_words if word.isalpha() and len(word) > 1)
    return facts
