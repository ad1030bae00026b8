"""The places that no listed point gives: corners, blocks, and numbers in the ranges of centrelines."""

from collections.abc import Sequence

import polars as pl

from cbr.address.fields import STREET_FIELDS, words_of
from cbr.address.index.case_points import Point
from cbr.address.locate.network import StreetNetwork
from cbr.address.locate.points import middle_of_block, rounded
from cbr.address.locate.streets import StreetLocator
from cbr.address.match.finder import CandidateFinder
from cbr.address.output.outcome import Case, Unlisted
from cbr.address.parse.corners import corner_readings, read_block

_FIELDS = ("number", *STREET_FIELDS, "city", "state", "zip")
_BLOCKS = pl.Schema({"position": pl.UInt32, "low": pl.Int64, "high": pl.Int64, "street": pl.String})
_CORNERS = pl.Schema({"position": pl.UInt32, "first": pl.String, "second": pl.String})


class UnlistedPlaces:
    """Places texts on the streets that `finder` searches: those of a `network`, or with none the list's own."""

    def __init__(self, finder: CandidateFinder, network: StreetNetwork | None) -> None:
        self._index = finder.index
        self._network = network
        self._streets = StreetLocator(finder)

    def find(self, texts: Sequence[str], has_door: Sequence[bool]) -> dict[int, tuple[Unlisted, Point | None]]:
        """Return what each text names and where that is, by its position. Only one that `has_door` may be a number."""
        places = _by_position(self._blocks(texts))
        if self._network is None:
            return places
        other_texts = ["" if position in places else text for position, text in enumerate(texts)]
        places |= _by_position(self._corners(other_texts, self._network))
        with_doors = [
            text if has_door[position] and position not in places else "" for position, text in enumerate(texts)
        ]
        if any(with_doors):
            places |= _by_position(self._streets.numbers(with_doors, self._network.ranges))
        return places

    def in_ranges(self, cases: Sequence[Case], numbers: Sequence[str | None]) -> list[Point | None]:
        """Return the point of each house number on the street of a case, by the centrelines."""
        assert self._network is not None
        streets = pl.Series([_street_and_place(case) for case in cases], dtype=pl.String)
        doors = pl.Series(numbers, dtype=pl.String)
        points = self._streets.points_on_listed_streets(streets, doors, self._network.ranges)
        return [None if lon is None else rounded(lon, lat) for lon, lat in points.iter_rows()]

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
            points.append(tuple(middle or (None, None)))
        return candidates.hstack(pl.DataFrame(points, {"lon": pl.Float64, "lat": pl.Float64}, orient="row"))

    def _corners(self, texts: Sequence[str], network: StreetNetwork) -> pl.DataFrame | None:
        halves = [(position, *corner) for position, text in enumerate(texts) for corner in corner_readings(text)]
        if not halves:
            return None
        return self._streets.corners(pl.DataFrame(halves, _CORNERS, orient="row"), network.corners)


def _by_position(places: pl.DataFrame | None) -> dict[int, tuple[Unlisted, Point | None]]:
    """Read a table of `StreetLocator`."""
    by_position = {}
    for row in places.iter_rows(named=True) if places is not None else ():
        fields = {field: row.get(field) for field in _FIELDS}
        unlisted = Unlisted(row["kind"], row["address"], fields, row["message"], row["is_repaired"])
        point = None if row["lon"] is None else rounded(row["lon"], row["lat"])
        by_position[row["query"]] = (unlisted, point)
    return by_position


def _street_and_place(case: Case) -> str:
    zip_code = (case["zip"] or "")[:5]
    state_and_zip = f"{case['state'] or ''} {zip_code}".strip()
    return ", ".join(filter(None, (words_of(case, STREET_FIELDS), case["city"], state_and_zip)))
