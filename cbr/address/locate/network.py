"""A base's streets, searchable by name: where each has which numbers, and where two meet."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import polars as pl

from cbr.address.fields import FIELDS, STREET_FIELDS
from cbr.address.index import tables
from cbr.address.index.address_index import AddressIndex
from cbr.address.locate.geometry import Lines
from cbr.address.locate.street_choice import ANY_NUMBER
from cbr.address.match.finder import CandidateFinder
from cbr.address.output.formatting import door_parts, join

NAME = "streets 1"
PLACE_FIELDS = ("city", "alt_city", "state", "zip")
# A door stands about this far from the middle of its street.
_SETBACK_METRES = 8
# Numbers in use leave gaps between a street's ranges. One this near to a range's end is placed there.
_NEAR_NUMBERS = 10


def derive(cases: pl.DataFrame, sides: pl.DataFrame | None) -> dict[str, pl.DataFrame]:
    """Return the tables of an index with one entry for each street in each place, of the list and of the centrelines.

    `streets` has the entries, and `sides` the entry of each side of a line.
    """
    names = [*STREET_FIELDS, *PLACE_FIELDS]
    rows = cases.select(*names[:-1], pl.col("zip").str.head(5), "number", row=pl.int_range(pl.len()))
    rows = rows.drop_nulls(["street", "number"]).drop("number").unique(names, keep="first", maintain_order=True)
    listed = rows.drop("row")
    own = _with_towns(listed, sides.select(names)) if sides is not None else listed.clear()
    streets = pl.concat([rows, own], how="diagonal").unique(names, keep="first", maintain_order=True)
    entries = own.join(streets.with_row_index("entry"), on=names, how="left", nulls_equal=True, maintain_order="left")
    streets = _as_cases(streets)
    return tables.derive(streets) | {"streets": streets, "sides": entries.select("entry")}


def _as_cases(streets: pl.DataFrame) -> pl.DataFrame:
    blank = {name: pl.lit(None, pl.String) for name in FIELDS if name not in streets.columns}
    return streets.with_columns(**blank | {"number": pl.lit(ANY_NUMBER)})


def _with_towns(listed: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
    """Give a side that names no town the one that the list has for its street or its ZIP."""
    if listed.is_empty() or not own["city"].has_nulls():
        return own
    code = pl.Series("code", tables.street_codes(pl.concat([listed, own])))
    listed, own = listed.with_columns(code[: listed.height]), own.with_columns(code[listed.height :])
    is_in_area = pl.col("zip").is_null() | pl.col("zip").is_in(listed["zip"].implode()) | (listed["zip"].count() == 0)
    for keys in (["code", "zip"], ["code"], ["zip"]):
        towns = (
            listed.drop_nulls([*keys, "city"])
            .group_by(keys)
            .agg(pl.col("city", "state").first(), n=pl.col("city").n_unique())
        )
        own = own.join(towns.filter(n=1), on=keys, how="left", suffix="_listed", maintain_order="left")
        filled = (pl.col(name).fill_null(pl.when(is_in_area).then(f"{name}_listed")) for name in ("city", "state"))
        own = own.with_columns(filled).drop("city_listed", "state_listed", "n")
    return own.drop("code")


class StreetNetwork:
    """The streets of a list and of its centrelines, if it has any."""

    def __init__(self, parts: Mapping[str, pl.DataFrame], centrelines: Mapping[str, pl.DataFrame] | None) -> None:
        self.streets, self._centrelines, self._entries = parts["streets"], centrelines or {}, parts["sides"]["entry"]
        self.finder = CandidateFinder.of(AddressIndex(self.streets, parts))

    @cached_property
    def lines(self) -> Lines:
        """The centrelines."""
        return Lines(self._centrelines["pieces"])

    @cached_property
    def sides(self) -> pl.DataFrame:
        """Each side of each line, with its numbers, and its `segment` in the index."""
        segment = self.finder.index.segment_of_rows(self._entries.to_numpy())
        return self._centrelines["sides"].with_columns(segment=segment).filter(pl.col("segment") >= 0)

    @cached_property
    def line_names(self) -> pl.Series:
        """The name of each line."""
        return self._centrelines["sides"].filter("is_left").select(join(*STREET_FIELDS)).to_series()

    def fields_of(self, segment: np.ndarray) -> pl.DataFrame:
        """Return each segment's street and place, as the list spells them if it has them."""
        return self.streets.select(*STREET_FIELDS, "city", "state", "zip")[self._first_entries[segment]]

    def case_rows(self, segment: np.ndarray) -> np.ndarray:
        """Return a row of the list on each segment, or -1."""
        return self.streets["row"].fill_null(-1).to_numpy()[self._first_entries[segment]]

    @cached_property
    def _first_entries(self) -> np.ndarray:
        buildings = self.finder.index.buildings
        return buildings.first[np.argsort(buildings.segment)]

    def with_numbers(self, found: pl.DataFrame) -> pl.DataFrame:
        """Return candidates with the point of their `door`, once for each range that holds it, or with nulls."""
        number, start, stop = pl.col("number"), pl.col("start"), pl.col("stop")
        prefix, value = door_parts(pl.col("door"))
        # On a street whose own numbers have no hyphens, 20-22 is 20.
        hyphenated = self.sides.filter(pl.col("prefix").str.ends_with("-"))["segment"]
        is_pair = prefix.str.ends_with("-") & ~pl.col("segment").is_in(hyphenated.implode())
        found = found.with_columns(
            prefix=pl.when(is_pair).then(pl.lit("")).otherwise(prefix),
            number=pl.when(is_pair).then(prefix.str.strip_suffix("-").cast(pl.Int64, strict=False)).otherwise(value),
        )
        asked = found.select(keys := ["segment", "prefix", "number"]).unique()
        beyond = pl.max_horizontal(pl.min_horizontal(start, stop) - number, number - pl.max_horizontal(start, stop), 0)
        is_own_side = pl.col("parity").is_null() | (pl.col("parity") == number % 2)
        # First a range in use, then one that is only possible, then the end of a near one.
        rank = pl.when(beyond == 0).then(pl.col("is_possible").cast(pl.Int64)).otherwise(1 + beyond)
        near = asked.with_columns(hundred=number // 100).join(self._ranges, on=["segment", "prefix", "hundred"])
        near = near.filter(is_own_side, beyond <= _NEAR_NUMBERS * (number > 0)).with_columns(rank=rank)
        # Each number has its own stretch of the frontage, so the first does not stand on the corner.
        step = pl.when(pl.col("parity").is_null()).then(1).otherwise(2) * pl.when(stop >= start).then(1).otherwise(-1)
        near = near.with_columns(share=((number - start + step / 2) / (stop - start + step)).clip(0, 1))
        setback = np.where(near["is_left"], _SETBACK_METRES, -_SETBACK_METRES)
        points = self.lines.along(near["line"].to_numpy(), near["share"].to_numpy(), setback)
        near = near.select(*keys, "rank", "start", "stop", lon=points[:, 0], lat=points[:, 1])
        found = found.join(near, on=keys, how="left")
        is_best = pl.col("rank") == pl.col("rank").min().over("query", "street", "cost")
        return found.filter(is_best | pl.col("rank").is_null()).drop("rank")

    def with_blocks(self, found: pl.DataFrame) -> pl.DataFrame:
        """Return candidates with the middle of each line's part in their block from `low` to `high`, or with nulls."""
        low, high, start, stop = pl.col("low"), pl.col("high"), pl.col("start"), pl.col("stop")
        first, last = (
            pl.max_horizontal(low, pl.min_horizontal(start, stop)),
            pl.min_horizontal(high, pl.max_horizontal(start, stop)),
        )
        asked = found.select("segment", "low", "high").unique().with_columns(hundred=low // 100)
        near = asked.join(self._ranges.filter(prefix=""), on=["segment", "hundred"]).filter(first <= last)
        near = near.with_columns(share=(((first + last) / 2 - start) / (stop - start)).fill_nan(0.5))
        points = self.lines.along(near["line"].to_numpy(), near["share"].to_numpy())
        near = near.select("segment", "low", "high", lon=points[:, 0], lat=points[:, 1])
        return found.join(near, on=["segment", "low", "high"], how="left")

    @cached_property
    def corners(self) -> pl.DataFrame:
        """Where a `segment` meets another: `segment_2`, `lon` and `lat`."""
        segments = self.sides.select("line", "segment").unique()
        found = self._centrelines["meetings"].join(segments, on="line")
        found = found.join(segments, left_on="other", right_on="line", suffix="_2")
        return found.select("segment", "segment_2", "lon", "lat").unique()

    @cached_property
    def _ranges(self) -> pl.DataFrame:
        """Each range once for every `hundred` of numbers that it is near, so that a join finds few."""
        ranges = pl.concat(
            self.sides.select(
                "segment",
                "line",
                "is_left",
                "prefix",
                "parity",
                start=f"{kind}from",
                stop=f"{kind}to",
                is_possible=bool(kind),
            )
            for kind in ("", "possible_")
        ).drop_nulls(["start", "stop"])
        low, high = (
            pl.min_horizontal("start", "stop") - _NEAR_NUMBERS,
            pl.max_horizontal("start", "stop") + _NEAR_NUMBERS,
        )
        return ranges.with_columns(hundred=pl.int_ranges(low // 100, high // 100 + 1)).explode(
            "hundred", empty_as_null=False
        )
