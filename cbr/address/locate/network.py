"""A base's streets, searchable by name: where each has which numbers, and where two meet."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import polars as pl

from cbr.address.fields import FIELDS, STREET_FIELDS
from cbr.address.index import tables
from cbr.address.index.address_index import AddressIndex
from cbr.address.locate.geometry import Lines
from cbr.address.locate.ranges import AddressRanges
from cbr.address.locate.street_search import ANY_NUMBER
from cbr.address.match.finder import CandidateFinder
from cbr.address.output.formatting import join

# The name and version under which the tables of `derive` are stored.
NAME = "streets 1"
_ENTRY_FIELDS = [*STREET_FIELDS, "city", "alt_city", "state", "zip"]


def derive(cases: pl.DataFrame, sides: pl.DataFrame | None) -> dict[str, pl.DataFrame]:
    """Return the tables of an index with one entry for each street in each place, of the list and of the centrelines.

    `streets` has the entries, and `sides` the entry of each side of a line.
    """
    listed = _listed_streets(cases)
    listed_names = listed.drop("row")
    side_names = listed_names.clear() if sides is None else _with_towns(sides.select(_ENTRY_FIELDS), listed_names)

    streets = pl.concat([listed, side_names], how="diagonal")
    streets = streets.unique(_ENTRY_FIELDS, keep="first", maintain_order=True)
    side_entries = side_names.join(
        streets.with_row_index("entry"), on=_ENTRY_FIELDS, how="left", nulls_equal=True, maintain_order="left"
    )
    streets = _as_cases(streets)
    return tables.derive(streets) | {"streets": streets, "sides": side_entries.select("entry")}


def _listed_streets(cases: pl.DataFrame) -> pl.DataFrame:
    """Return each street and place of the list once, with the first `row` that has it."""
    doors = cases.select(*_ENTRY_FIELDS, "number", row=pl.int_range(pl.len()))
    doors = doors.drop_nulls(["street", "number"]).with_columns(pl.col("zip").str.head(5))
    return doors.drop("number").unique(_ENTRY_FIELDS, keep="first", maintain_order=True)


def _as_cases(streets: pl.DataFrame) -> pl.DataFrame:
    """Give streets all fields of an address, so that the address index can hold them."""
    blanks = {name: pl.lit(None, pl.String) for name in FIELDS if name not in streets.columns}
    return streets.with_columns(**blanks).with_columns(number=pl.lit(ANY_NUMBER))


def _with_towns(sides: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """Give a side that names no town the one that the list has for its street or its ZIP."""
    if listed.is_empty() or not sides["city"].has_nulls():
        return sides
    street_codes = pl.Series("code", tables.street_codes(pl.concat([listed, sides])))
    sides = sides.with_columns(street_codes[listed.height :])
    listed = listed.with_columns(street_codes[: listed.height])

    list_has_no_zips = listed["zip"].count() == 0
    has_listed_zip = pl.col("zip").is_in(listed["zip"].implode())
    is_in_area = pl.col("zip").is_null() | has_listed_zip | list_has_no_zips
    for keys in (["code", "zip"], ["code"], ["zip"]):
        sides = sides.join(_only_towns(listed, keys), on=keys, how="left", suffix="_listed", maintain_order="left")
        sides = sides.with_columns(
            pl.col("city").fill_null(pl.when(is_in_area).then("city_listed")),
            pl.col("state").fill_null(pl.when(is_in_area).then("state_listed")),
        )
        sides = sides.drop("city_listed", "state_listed")
    return sides.drop("code")


def _only_towns(listed: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Return the city and state for each value of the keys that the list has in just one city."""
    groups = listed.drop_nulls([*keys, "city"]).group_by(keys)
    towns = groups.agg(pl.col("city", "state").first(), city_count=pl.col("city").n_unique())
    return towns.filter(city_count=1).drop("city_count")


class StreetNetwork:
    """The streets of a list and of its centrelines, if it has any. `parts` are the tables of `derive`."""

    def __init__(self, parts: Mapping[str, pl.DataFrame], centrelines: Mapping[str, pl.DataFrame] | None) -> None:
        self.streets = parts["streets"]
        self.finder = CandidateFinder.of(AddressIndex(self.streets, parts))
        self._centrelines = centrelines or {}
        self._entry_of_side = parts["sides"]["entry"]

    @cached_property
    def lines(self) -> Lines:
        """The centrelines."""
        return Lines(self._centrelines["pieces"])

    @cached_property
    def sides(self) -> pl.DataFrame:
        """Each side of each line, with its numbers, and its `segment` in the index."""
        segment = self.finder.index.segment_of_rows(self._entry_of_side.to_numpy())
        return self._centrelines["sides"].with_columns(segment=segment).filter(pl.col("segment") >= 0)

    @cached_property
    def ranges(self) -> AddressRanges:
        """The house numbers along the centrelines."""
        return AddressRanges(self.sides, self.lines)

    @cached_property
    def line_names(self) -> pl.Series:
        """The name of each line."""
        return self._centrelines["sides"].filter("is_left").select(join(*STREET_FIELDS)).to_series()

    @cached_property
    def corners(self) -> pl.DataFrame:
        """Where a `segment` meets another: `segment_2`, `lon` and `lat`."""
        segments = self.sides.select("line", "segment").unique()
        corners = self._centrelines["meetings"].join(segments, on="line")
        corners = corners.join(segments, left_on="other", right_on="line", suffix="_2")
        return corners.select("segment", "segment_2", "lon", "lat").unique()

    def fields_of(self, segment: np.ndarray) -> pl.DataFrame:
        """Return each segment's street and place, as the list spells them if it has them."""
        return self.streets.select(*STREET_FIELDS, "city", "state", "zip")[self._first_entries[segment]]

    def case_rows(self, segment: np.ndarray) -> np.ndarray:
        """Return a row of the list on each segment, or -1."""
        return self.streets["row"].fill_null(-1).to_numpy()[self._first_entries[segment]]

    @cached_property
    def _first_entries(self) -> np.ndarray:
        """The first row in `streets` of each segment."""
        buildings = self.finder.index.buildings
        return buildings.first[np.argsort(buildings.segment)]
