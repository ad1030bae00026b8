"""The places of a batch of answers."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from cbr.address.fields import STREET_FIELDS
from cbr.address.locate.corners import block_texts, corner_texts
from cbr.address.locate.network import StreetNetwork
from cbr.address.locate.points import ListPoints
from cbr.address.locate.street_search import without_queries_of
from cbr.address.locate.streets import StreetLocator
from cbr.address.match.finder import CandidateFinder
from cbr.address.output import formatting
from cbr.files.svg_map import Background, Bounds
from cbr.store.decisions import Rule

# What is found for a text that no case answers. `kind` is also its `cbr_located`, if it has a point.
_TEXT_COLUMNS = ("kind", "address", "message", "number", *STREET_FIELDS, "city", "state", "zip")
_UNLISTED = pl.Schema(
    {
        "query": pl.Int64,
        "lon": pl.Float64,
        "lat": pl.Float64,
        "is_repaired": pl.Boolean,
        **dict.fromkeys(_TEXT_COLUMNS, pl.String),
    }
)


class Locator:
    """Finds places by a list's points, and by centrelines where the base `has_lines`.

    `finder` searches the list. Its costs, and the `rules`, hold for the streets of `network` too.
    That is called only when a row needs it, as the network is slow to build.
    """

    def __init__(
        self,
        finder: CandidateFinder,
        rules: Sequence[tuple[Rule, str]],
        points: ListPoints,
        network: Callable[[], StreetNetwork],
        has_lines: bool,
    ) -> None:
        self.points = points
        self.has_lines = has_lines
        self._list_finder = finder
        self._rules = rules
        self._load_network = network

    @cached_property
    def _network(self) -> StreetNetwork:
        return self._load_network()

    @cached_property
    def _streets(self) -> StreetLocator:
        return StreetLocator(self._network, self._network.finder.having(self._list_finder.costs, self._rules))

    def unlisted(self, texts: pl.Series, has_door: np.ndarray) -> pl.DataFrame:
        """Return the corners, the blocks and the numbers on unlisted streets among texts that no case answers."""
        remaining = texts.fill_null("").to_frame("text")
        remaining = remaining.with_columns(has_door=has_door, query=pl.int_range(pl.len()))
        readers = [self._blocks]
        if self.has_lines:
            readers += [self._corners, self._numbers]

        results = [_UNLISTED.to_frame()]
        for read in readers:
            places = read(remaining) if remaining.height else None
            if places is None:
                continue
            places = places.with_columns(query=remaining["query"].gather(places["query"]))
            results.append(_with_all_columns(places))
            remaining = without_queries_of(remaining, places)
        return pl.concat(results).sort("query")

    def of_cases(self, rows: np.ndarray) -> np.ndarray:
        """Return the points of cases: their own, or else by the centrelines, or NaN."""
        points = self.points.of_rows(rows)
        lacks_point = (rows >= 0) & np.isnan(points[:, 0])
        if self.has_lines and lacks_point.any():
            numbers = self._list_finder.index.cases["number"].gather(rows[lacks_point])
            points[lacks_point] = self.in_ranges(rows[lacks_point], numbers)
        return points

    def in_ranges(self, rows: np.ndarray, numbers: pl.Series) -> np.ndarray:
        """Return the points of house numbers on the streets of some cases, by the centrelines, or NaN."""
        street = formatting.join(*STREET_FIELDS)
        state_and_zip = formatting.join("state", pl.col("zip").str.head(5))
        line = formatting.join(street, "city", state_and_zip, separator=", ")
        streets = self._list_finder.index.cases[rows].select(line.fill_null("")).to_series()
        return self._streets.points_on_listed_streets(streets, numbers)

    def background(self, bounds: Bounds) -> Background:
        """Return the list's points and the pieces of street within some bounds."""
        points = self.points.points[bounds.holds(self.points.points)]
        if not self.has_lines:
            return Background(points)
        lines = self._network.lines
        south_west = np.minimum(lines.ends[:, :2], lines.ends[:, 2:])
        north_east = np.maximum(lines.ends[:, :2], lines.ends[:, 2:])
        is_shown = ((north_east >= bounds[:2]) & (south_west <= bounds[2:])).all(axis=1)
        names = self._network.line_names.gather(lines.line[is_shown])
        return Background(points, lines.ends[is_shown], names.to_list())

    def _blocks(self, queries: pl.DataFrame) -> pl.DataFrame | None:
        blocks = block_texts(queries["text"])
        if blocks.is_empty():
            return None
        if self.has_lines:
            return self._streets.blocks(blocks, self._network.ranges.with_blocks)
        return self._streets.blocks(blocks, self._with_listed_blocks)

    def _with_listed_blocks(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Return candidates with the middle of the list's points in their block, or with nulls."""
        rows = self._network.case_rows(candidates["segment"].to_numpy())
        segments = self._list_finder.index.segment_of_rows(rows)
        points = self.points.of_blocks(segments, candidates["low"].to_numpy(), candidates["high"].to_numpy())
        return candidates.with_columns(
            pl.Series("lon", points[:, 0], nan_to_null=True),
            pl.Series("lat", points[:, 1], nan_to_null=True),
        )

    def _corners(self, queries: pl.DataFrame) -> pl.DataFrame | None:
        halves = corner_texts(queries["text"])
        if halves.is_empty():
            return None
        return self._streets.corners(halves)

    def _numbers(self, queries: pl.DataFrame) -> pl.DataFrame | None:
        if not queries["has_door"].any():
            return None
        return self._streets.numbers(queries["text"].set(~queries["has_door"], ""))


def _with_all_columns(places: pl.DataFrame) -> pl.DataFrame:
    """Return just the columns of `_UNLISTED`, with nulls for those that are missing."""
    blanks = [pl.lit(None).alias(name) for name in _UNLISTED if name not in places.columns]
    columns = [pl.col(name).cast(dtype) for name, dtype in _UNLISTED.items()]
    return places.with_columns(blanks).select(columns)
