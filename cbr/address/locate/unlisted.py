"""The places that no listed point gives: corners, blocks, and numbers in the ranges of centrelines."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from cbr.address.fields import STREET_FIELDS, words_of
from cbr.address.locate.network import StreetNetwork
from cbr.address.locate.points import Neighbours, middle_of_block, rounded
from cbr.address.locate.streets import ROAD_WIDTH, StreetLocator
from cbr.address.match.finder import CandidateFinder
from cbr.address.output.outcome import Case, Location, Unlisted
from cbr.address.parse.corners import Corner, corner_readings, junction_pairs, read_block

_FIELDS = ("number", *STREET_FIELDS, "city", "state", "zip")
_BLOCKS = pl.Schema({"position": pl.UInt32, "low": pl.Int64, "high": pl.Int64, "street": pl.String})
_CORNERS = pl.Schema({"position": pl.UInt32, "first": pl.String, "second": pl.String})
# What some texts name and where that is, by their positions.
Places = dict[int, tuple[Unlisted, Location | None]]


class UnlistedPlaces:
    """Places texts on the streets that `finder` searches: those of a `network`, or with none the list's own."""

    def __init__(self, finder: CandidateFinder, network: StreetNetwork | None) -> None:
        self._index = finder.index
        self._network = network
        self._streets = StreetLocator(finder)

    def find(self, texts: Sequence[str], has_door: Sequence[bool]) -> Places:
        """Return what each text names and where that is, by its position. Only one that `has_door` may be a number."""
        places = _by_position(self._blocks(texts))
        if self._network is None:
            return places
        other_texts = ["" if position in places else text for position, text in enumerate(texts)]
        places |= _by_position(self._corners(list(map(corner_readings, other_texts)), self._network))
        places |= self._junctions(other_texts, self._network)
        with_doors = [
            text if has_door[position] and position not in places else "" for position, text in enumerate(texts)
        ]
        if any(with_doors):
            places |= _by_position(self._streets.numbers(with_doors, self._network.ranges))
        return places

    def in_ranges(self, cases: Sequence[Case], numbers: Sequence[str | None]) -> list[Location | None]:
        """Return the place of each house number on the street of a case, by the centrelines."""
        assert self._network is not None
        streets = pl.Series([_street_and_place(case) for case in cases], dtype=pl.String)
        doors = pl.Series(numbers, dtype=pl.String)
        points = self._streets.points_on_listed_streets(streets, doors, self._network.ranges)
        return [_location(row, "range") for row in points.iter_rows(named=True)]

    def along_street(self, street_key: str, neighbours: Neighbours) -> Location:
        """Return a number's place between its neighbours, following the street's curve."""
        assert self._network is not None
        return neighbours.location(self._network.bend(street_key, neighbours))

    def _blocks(self, texts: Sequence[str]) -> pl.DataFrame | None:
        blocks = [(position, *block) for position, block in enumerate(map(read_block, texts)) if block]
        if not blocks:
            return None
        with_points = self._network.ranges.with_blocks if self._network else self._with_listed_blocks
        return self._streets.blocks(pl.DataFrame(blocks, _BLOCKS, orient="row"), with_points)

    def _with_listed_blocks(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Return candidates with the middle of the list's points in their block, or with nulls."""
        points = []
        for segment, low, high in candidates.select("segment", "low", "high").iter_rows():
            middle = middle_of_block(self._index, self._index.segment(segment), low, high)
            points.append((*middle.point, middle.margin) if middle else (None, None, None))
        return candidates.hstack(pl.DataFrame(points, dict.fromkeys(["lon", "lat", "margin"], float), orient="row"))

    def _corners(self, readings_by_text: Sequence[Sequence[Corner]], network: StreetNetwork) -> pl.DataFrame | None:
        halves = [(position, *corner) for position, readings in enumerate(readings_by_text) for corner in readings]
        if not halves:
            return None
        return self._streets.corners(pl.DataFrame(halves, _CORNERS, orient="row"), network.corners)

    def _junctions(self, texts: Sequence[str], network: StreetNetwork) -> Places:
        """Place the texts that name three streets, where the middle one meets both others in one spot."""
        pairs_by_position = {position: pairs for position, pairs in enumerate(map(junction_pairs, texts)) if pairs}
        readings = [[corner] for pairs in pairs_by_position.values() for corner in pairs]
        corners = _by_position(self._corners(readings, network))
        places: Places = {}
        for number, position in enumerate(pairs_by_position):
            first, first_location = corners.get(2 * number, (None, None))
            second, second_location = corners.get(2 * number + 1, (None, None))
            if not (first and second and first_location and second_location):
                continue
            if first_location.point.metres_to(second_location.point) > ROAD_WIDTH:
                continue
            address = None
            if first.address and second.address:
                first_street, _, _ = first.address.partition(" & ")
                address = f"{first_street} & {second.address}"
            is_repaired = first.is_repaired or second.is_repaired
            places[position] = second._replace(address=address, is_repaired=is_repaired), second_location
        return places


def _by_position(places: pl.DataFrame | None) -> Places:
    """Read a table of `StreetLocator`."""
    by_position = {}
    for row in places.iter_rows(named=True) if places is not None else ():
        fields = {field: row.get(field) for field in _FIELDS}
        unlisted = Unlisted(row["kind"], row["address"], fields, row["message"], row["is_repaired"])
        by_position[row["query"]] = (unlisted, _location(row, row["kind"]))
    return by_position


def _location(row: Mapping[str, Any], kind: str) -> Location | None:
    if row["lon"] is None:
        return None
    return Location(rounded(row["lon"], row["lat"]), kind, row["margin"])


def _street_and_place(case: Case) -> str:
    zip_code = (case["zip"] or "")[:5]
    state_and_zip = f"{case['state'] or ''} {zip_code}".strip()
    return ", ".join(filter(None, (words_of(case, STREET_FIELDS), case["city"], state_and_zip)))
