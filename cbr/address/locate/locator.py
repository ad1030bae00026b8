"""The places of a batch of answers."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.fields import STREET_FIELDS
from cbr.address.locate import corners
from cbr.address.locate.network import StreetNetwork
from cbr.address.locate.points import ListPoints
from cbr.address.locate.street_choice import street_candidates, sure_choices
from cbr.address.match.finder import CandidateFinder
from cbr.address.output import formatting
from cbr.files.svg_map import Background, Bounds
from cbr.store.decisions import Rule

# What is found for a text that no case answers. `kind` is also its `cbr_located`, if it has a point.
_TEXTS = ("kind", "address", "message", "number", *STREET_FIELDS, "city", "state", "zip")
FOUND = pl.Schema(
    {
        "query": pl.Int64,
        "lon": pl.Float64,
        "lat": pl.Float64,
        "is_repaired": pl.Boolean,
        **dict.fromkeys(_TEXTS, pl.String),
    }
)
# How many metres apart the places may lie that count as one.
_ONE_DOOR, _ONE_CORNER, _ONE_BLOCK = 150, 120, 500
# A divided road meets another twice, at most this far apart.
_ONE_ROAD = 60
# The cost of naming a corner that is none: above that of another type, or of a directional more.
_NEVER_MEET = 7.5


class Locator:
    """Finds places by a list's points, and by centrelines where the base `has_lines`.

    `finder` searches the list. Its costs, and the `rules`, hold for the streets of `network` too.
    """

    def __init__(
        self,
        finder: CandidateFinder,
        rules: Sequence[tuple[Rule, str]],
        points: ListPoints,
        network: Callable[[], StreetNetwork],
        has_lines: bool,
    ) -> None:
        self._list, self.points, self._load, self.has_lines = finder, points, network, has_lines
        self._rules = rules

    @cached_property
    def _network(self) -> StreetNetwork:
        return self._load()

    @cached_property
    def _finder(self) -> CandidateFinder:
        return self._network.finder.having(self._list.costs, self._rules)

    def unlisted(self, texts: pl.Series, has_door: np.ndarray) -> pl.DataFrame:
        """Return the corners, the blocks and the numbers on unlisted streets among texts that no case answers."""
        found = [FOUND.to_frame()]
        asked = texts.fill_null("").to_frame("text").with_columns(has_door=has_door, at=pl.int_range(pl.len()))
        ways = [self._blocks, self._corners, self._numbers] if self.has_lines else [self._blocks]
        for way in ways:
            if asked.height and (own := way(asked)) is not None:
                found.append(_complete(own.with_columns(query=asked["at"].gather(own["query"]))))
                asked = asked.filter(~pl.col("at").is_in(found[-1]["query"].implode()))
        return pl.concat(found).sort("query")

    def of_cases(self, rows: np.ndarray) -> np.ndarray:
        """Return the points of cases: their own, or else by the centrelines, or NaN."""
        points = self.points.of_rows(rows)
        if self.has_lines and len(lacking := np.flatnonzero((rows >= 0) & np.isnan(points[:, 0]))):
            points[lacking] = self.in_ranges(rows[lacking], self._list.index.cases["number"].gather(rows[lacking]))
        return points

    def background(self, bounds: Bounds) -> Background:
        """Return the list's points and the pieces of street within some bounds."""
        points = self.points.points[bounds.holds(self.points.points)]
        if not self.has_lines:
            return Background(points)
        ends, line = self._network.lines.ends, self._network.lines.line
        low, high = np.minimum(ends[:, :2], ends[:, 2:]), np.maximum(ends[:, :2], ends[:, 2:])
        is_shown = ((high >= bounds[:2]) & (low <= bounds[2:])).all(axis=1)
        return Background(points, ends[is_shown], self._network.line_names.gather(line[is_shown]).to_list())

    def in_ranges(self, rows: np.ndarray, numbers: pl.Series) -> np.ndarray:
        """Return the points of house numbers on the streets of some cases, by the centrelines, or NaN."""
        cases = self._list.index.cases[rows]
        street = formatting.join(*STREET_FIELDS)
        place = formatting.join("state", pl.col("zip").str.head(5))
        texts = cases.select(formatting.join(street, "city", place, separator=", ").fill_null("")).to_series()
        distinct = texts.unique().sort()
        asked = pl.DataFrame({"street_text": texts.cast(pl.Enum(distinct)).to_physical().cast(pl.UInt32)})
        asked = asked.with_columns(door=numbers)
        once = asked.unique().with_row_index("query")
        streets = street_candidates(self._finder, distinct).rename({"query": "street_text"})
        # The list vouches for the street, so no other may stand in for it.
        found = once.join(streets.filter(~pl.col("is_repaired"), ~pl.col("is_vetoed")).drop("door"), on="street_text")
        best = self._sure(self._network.with_numbers(found), _ONE_DOOR)
        placed = asked.join(best, on=["street_text", "door"], how="left", maintain_order="left")
        return placed.select("lon", "lat").to_numpy()

    def _sure(self, choices: pl.DataFrame, within: float, absent: float | None = None, same: float = 0) -> pl.DataFrame:
        costs = self._list.costs
        return sure_choices(choices, costs, within, absent or faults.cost_of(faults.NUMBER_ABSENT, costs), same)

    def _numbers(self, asked: pl.DataFrame) -> pl.DataFrame | None:
        if not asked["has_door"].any():
            return None
        texts = asked["text"].set(~asked["has_door"], "")
        found = street_candidates(self._finder, texts, numbered=True)
        best = self._described(self._sure(self._network.with_numbers(found), _ONE_DOOR))
        ends = (formatting.written_number(pl.col(end)) for end in ("start", "stop"))
        message = (
            pl.when(pl.col("lon").is_not_null())
            .then(pl.format("No listed address confirms it. It is placed by the range {} to {}.", *ends))
            .when("is_split")
            .then(pl.lit("The street has this number in several places."))
            .otherwise(pl.lit("No range of the street holds this number."))
        )
        best = best.with_columns(kind=pl.lit("range"), number="door", message=message)
        best = best.with_columns(address=_label(formatting.join("number", *STREET_FIELDS)))
        return _with_unsure(best, found, "range", "Several streets fit, or none is in the typed place.")

    def _blocks(self, asked: pl.DataFrame) -> pl.DataFrame | None:
        blocks = corners.blocks(asked["text"]).with_row_index("at").drop_nulls()
        if blocks.is_empty():
            return None
        found = street_candidates(self._finder, blocks["street"])
        found = found.hstack(blocks.select("low", "high")[found["query"]])
        if self.has_lines:
            found = self._network.with_blocks(found)
        else:
            segments = self._list.index.segment_of_rows(self._network.case_rows(found["segment"].to_numpy()))
            points = self.points.of_blocks(segments, found["low"].to_numpy(), found["high"].to_numpy())
            found = found.with_columns(
                pl.Series(n, own, nan_to_null=True) for n, own in zip(("lon", "lat"), points.T, strict=True)
            )
        best = self._described(self._sure(found, _ONE_BLOCK)).with_columns(lon="middle_lon", lat="middle_lat")
        lacks = pl.when(pl.col("lon").is_null()).then(pl.lit("This is a block, which is not found in one place."))
        line = formatting.join(pl.format("{} BLK", "low"), *STREET_FIELDS)
        return best.with_columns(
            query=blocks["at"].gather(best["query"]), kind=pl.lit("block"), address=_label(line), message=lacks
        )

    def _corners(self, asked: pl.DataFrame) -> pl.DataFrame | None:
        rows = corners.may_be_corners(asked["text"]).arg_true()
        readings = [
            (row, *own)
            for row, text in zip(rows, asked["text"][rows], strict=True)
            for own in corners.corner_readings(text)
        ]
        if not readings:
            return None
        halves = pl.DataFrame(readings, {"at": pl.UInt32, "first": pl.String, "second": pl.String}, orient="row")
        second = street_candidates(self._finder, halves["second"], paired=True)
        # The place is typed once, and holds for both streets.
        zip_code = pl.when(pl.col("zip") >= 0).then(pl.col("zip").cast(pl.String).str.zfill(5))
        places = second.unique("query", keep="first").select(
            "query", place=formatting.join(pl.col("place").replace("", None), zip_code)
        )
        halves = halves.with_row_index("query").join(places, on="query", how="left", maintain_order="left")
        first = street_candidates(
            self._finder, halves.select(formatting.join("first", "place", separator=", ")).to_series(), paired=True
        )
        pairs = (
            _likeliest(first)
            .join(_likeliest(second), on="query", suffix="_2")
            .filter(pl.col("street") != pl.col("street_2"))
        )
        pairs = pairs.with_columns(
            # On a town's border, one of the streets is enough to be in the typed place.
            (pl.col("cost") + pl.col("cost_2") - pl.max_horizontal("place_cost", "place_cost_2")),
            pl.min_horizontal("place_cost", "place_cost_2").alias("place_cost"),
            pl.col("habits") + pl.col("habits_2"),
            pl.col("is_elsewhere") & pl.col("is_elsewhere_2"),
            *(pl.col(name) | pl.col(f"{name}_2") for name in ("is_vetoed", "is_repaired")),
            street=pl.col("street").cast(pl.Int64) * 2**31 + pl.col("street_2"),
            query=halves["at"].gather(pairs["query"]),
        )
        best = self._sure(
            pairs.join(self._network.corners, on=["segment", "segment_2"], how="left"),
            _ONE_CORNER,
            _NEVER_MEET,
            _ONE_ROAD,
        )
        middle = (
            pl.when(pl.col("spread") <= _ONE_ROAD).then(f"middle_{n}").otherwise(n).alias(n) for n in ("lon", "lat")
        )
        best = best.with_columns(middle)
        other = self._described(best.with_columns(segment="segment_2")).select(other=formatting.join(*STREET_FIELDS))
        best = self._described(best).hstack(other)
        message = (
            pl.when("is_split")
            .then(pl.lit("This is a corner of two streets that meet in several places."))
            .when(pl.col("lon").is_null())
            .then(pl.lit("This is a corner of two streets that do not meet."))
        )
        line = formatting.join(formatting.join(*STREET_FIELDS), "other", separator=" & ")
        best = best.with_columns(kind=pl.lit("corner"), address=pl.when("is_named").then(_label(line)), message=message)
        return _with_unsure(
            best.drop(STREET_FIELDS),
            pairs,
            "corner",
            "This is a corner, but several pairs of streets fit, or none is in the typed place.",
        )

    def _described(self, found: pl.DataFrame) -> pl.DataFrame:
        """Add the fields of each row's street and place."""
        fields = self._network.fields_of(found["segment"].to_numpy())
        # With no point, nothing but the typed place says which part of the street is meant.
        is_placed = found["lon"].is_not_null()
        fields = fields.with_columns(
            pl.when(is_placed | (found["place"] != "")).then(pl.col("city", "state")).name.keep(),
            pl.when(is_placed | (found["zip"] >= 0)).then("zip"),
        )
        return found.drop(fields.columns, strict=False).hstack(fields)


def _with_unsure(best: pl.DataFrame, found: pl.DataFrame, kind: str, message: str) -> pl.DataFrame:
    """Add the texts whose streets exist as they were typed, but are not sure."""
    is_as_typed = ~pl.col("is_vetoed") & (pl.col("cost") - pl.col("place_cost") <= pl.col("habits") + 1e-9)
    others = found.filter(is_as_typed, ~pl.col("query").is_in(best["query"].implode())).select("query").unique()
    return pl.concat(
        [best, others.with_columns(kind=pl.lit(kind), message=pl.lit(message), is_repaired=False)], how="diagonal"
    )


def _likeliest(found: pl.DataFrame) -> pl.DataFrame:
    """Keep the streets that meeting the other one could make the best."""
    return found.filter(pl.col("cost") < pl.col("cost").min().over("query") + faults.cost_of(faults.UNLISTED))


def _label(line: pl.Expr) -> pl.Expr:
    return formatting.join(line, "city", formatting.join("state", "zip"), separator=", ")


def _complete(found: pl.DataFrame) -> pl.DataFrame:
    return found.select(
        (pl.col(name) if name in found.columns else pl.lit(None)).cast(kind).alias(name) for name, kind in FOUND.items()
    )
