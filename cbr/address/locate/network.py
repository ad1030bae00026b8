"""The streets of a list and of its centrelines together: where each has which numbers, and where two meet."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import polars as pl
import shapely

from cbr.address.fields import FIELDS, ID, STREET_FIELDS
from cbr.address.index.address_index import AddressIndex
from cbr.address.index.street_entries import StreetWriter, type_spellings
from cbr.address.index.writing import all_entries
from cbr.address.locate.geometry import Lines, metres_per_degree
from cbr.address.locate.points import Neighbours
from cbr.address.locate.ranges import AddressRanges
from cbr.address.locate.street_search import ANY_NUMBER
from cbr.address.output.column_texts import for_each_text, join
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.phrases import StreetSplitter, local_types
from cbr.earth import Point

# The name and version under which a network's search data is stored.
NAME = "streets 3"
_ENTRY_FIELDS = [*STREET_FIELDS, "city", "alt_city", "state", "zip"]
_COLUMNS = [ID, *FIELDS, "alt_city"]
# A house further from a line is not on it, and a longer way than so many times the straight one goes round a loop.
_FARTHEST_SETBACK_METRES = 100
_LONGEST_DETOUR = 3


class NetworkStreets:
    """Each street in each place once, of a list and of the `sides` of its centrelines."""

    def __init__(self, index: AddressIndex, sides: pl.DataFrame) -> None:
        listed = _listed_streets(index)
        self._side_names = _with_towns(sides.select(_ENTRY_FIELDS), listed)
        # The list's come first, so that a street is spelled as the list has it.
        streets = pl.concat([listed, self._side_names]).unique(keep="first", maintain_order=True)
        blanks = {name: pl.lit(None, pl.String) for name in FIELDS if name not in streets.columns}
        as_cases = streets.with_columns(**blanks).with_columns(number=pl.lit(ANY_NUMBER))
        self._cases = as_cases.with_columns(pl.int_range(pl.len()).cast(pl.String).alias(ID))

    def index_entries(self) -> Iterator[tuple[str, str]]:
        """Yield the entries of an address index that holds them, each as an address with `ANY_NUMBER`."""

        def rows_of(columns: Sequence[str]) -> Iterator[Sequence[str | None]]:
            return self._cases.select(columns).iter_rows()

        return all_entries(_COLUMNS, rows_of)

    def side_segments(self) -> pl.DataFrame:
        """Return the key of each side's `segment` in that index, or a blank."""
        writer = StreetWriter(_COLUMNS, type_spellings(self._cases["street_type"].unique()))
        segments = [writer.segment_key(case) for case in self._cases.iter_rows(named=True)]
        with_segments = self._cases.with_columns(segment=pl.Series(segments, dtype=pl.String))
        sides = self._side_names.join(with_segments, _ENTRY_FIELDS, "left", nulls_equal=True, maintain_order="left")
        return sides.select("segment")


class StreetNetwork:
    """A base's centrelines. `side_segments` is that of their `NetworkStreets`."""

    def __init__(self, centrelines: Mapping[str, pl.DataFrame], side_segments: pl.DataFrame) -> None:
        self._centrelines = centrelines
        self._sides = centrelines["sides"].hstack(side_segments).filter(pl.col("segment") != "")
        self._paths_by_street: dict[str, np.ndarray] = {}

    @cached_property
    def lines(self) -> Lines:
        """The centrelines."""
        return Lines(self._centrelines["pieces"])

    @cached_property
    def ranges(self) -> AddressRanges:
        """The house numbers along the centrelines."""
        return AddressRanges(self._sides, self.lines)

    @cached_property
    def line_names(self) -> pl.Series:
        """The name of each line."""
        return self._centrelines["sides"].filter("is_left").select(join(*STREET_FIELDS)).to_series()

    @cached_property
    def corners(self) -> pl.DataFrame:
        """Where a `segment` meets another: `segment_2`, `lon` and `lat`."""
        segments = self._sides.select("line", "segment").unique()
        corners = self._centrelines["meetings"].join(segments, on="line")
        corners = corners.join(segments, left_on="other", right_on="line", suffix="_2")
        return corners.select("segment", "segment_2", "lon", "lat").unique()

    def bend(self, street_key: str, neighbours: Neighbours) -> Point:
        """Return the step in degrees from a place on the straight line between two neighbours to the curved street."""
        no_step = Point(0, 0)
        if street_key not in self._lines_by_street:
            return no_step
        ends = np.array([neighbours.below, neighbours.above])
        scale = metres_per_degree(ends[:1])
        houses = shapely.points(ends * scale)
        paths = shapely.transform(self._paths_of(street_key), lambda points: points * scale)
        setbacks = shapely.distance(paths[:, None], houses).max(axis=1)
        path = paths[setbacks.argmin()]

        start, stop = shapely.line_locate_point(path, houses)
        is_detour = abs(stop - start) > _LONGEST_DETOUR * shapely.distance(*houses)
        if setbacks.min() > _FARTHEST_SETBACK_METRES or is_detour:
            return no_step
        along = [start, stop, start + neighbours.share * (stop - start)]
        first, last, on_curve = shapely.get_coordinates(shapely.line_interpolate_point(path, along))
        on_chord = first + neighbours.share * (last - first)
        return Point(*((on_curve - on_chord) / scale[0]).tolist())

    @cached_property
    def _lines_by_street(self) -> dict[str, list[int]]:
        street_key = pl.col("segment").str.split(";").list.first()
        return dict(self._sides.group_by(street_key).agg(pl.col("line").unique()).iter_rows())

    def _paths_of(self, street_key: str) -> np.ndarray:
        """Return a street's lines, joined end to end as far as they go."""
        if street_key not in self._paths_by_street:
            together = shapely.union_all(self.lines.shapes[self._lines_by_street[street_key]])
            self._paths_by_street[street_key] = shapely.get_parts(shapely.line_merge(together))
        return self._paths_by_street[street_key]


def street_codes(streets: pl.DataFrame) -> np.ndarray:
    """Return a number for each row's street, which is the same for all its spellings."""
    splitter = StreetSplitter(local_types(type_spellings(streets["street_type"].unique())))
    texts = streets.select(join(*STREET_FIELDS)).to_series()
    identities = for_each_text(texts, lambda text: splitter.identity(comparable(text)))
    return identities.rank("dense").cast(pl.Int64).to_numpy()


def _listed_streets(index: AddressIndex) -> pl.DataFrame:
    """Return each street and place of the list once, as its first address there writes them."""
    with index.lookups.held():
        segments = [segment for street in index.all_streets() for segment in street.segments]
        cases = [index.first_building(segment).address.case() for segment in segments]
    listed = pl.DataFrame(cases, dict.fromkeys(_ENTRY_FIELDS, pl.String))
    return listed.with_columns(pl.col("zip").str.head(5))


def _with_towns(sides: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """Give a side that names no town the one that the list has for its street or its ZIP."""
    if listed.is_empty() or not sides["city"].has_nulls():
        return sides
    codes = pl.Series("code", street_codes(pl.concat([listed, sides])))
    sides = sides.with_columns(codes[listed.height :])
    listed = listed.with_columns(codes[: listed.height])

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
