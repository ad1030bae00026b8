"""Placing a house number, a block or a corner by the names of its streets."""

from collections.abc import Callable, Sequence

import polars as pl

from cbr.address import faults
from cbr.address.fields import STREET_FIELDS
from cbr.address.locate.points import LEAST_MARGIN_METRES, MARGIN_SHARE
from cbr.address.locate.ranges import AddressRanges
from cbr.address.locate.street_choice import sure_choices
from cbr.address.locate.street_search import StreetSearch, without_queries_of
from cbr.address.match.finder import CandidateFinder
from cbr.address.output.column_texts import join

# How many metres apart the places may lie that count as one.
_DOOR_SPREAD = 150
_CORNER_SPREAD = 120
_BLOCK_SPREAD = 500
# A divided road meets another twice, at most this many metres apart.
ROAD_WIDTH = 60
# The cost of naming a corner that is none: above that of another type, or of a directional more.
_NEVER_MEET_COST = 7.5
_ROUNDING = 1e-9


class StreetLocator:
    """Places texts on the streets that `finder` searches, in a `StreetIndex`.

    A table that it returns has a row for each `query` that was read: the `kind` of place, its `lon` and `lat` or nulls,
    the `margin` in metres by which those may be off, its `address` and fields, and a `message`.
    """

    def __init__(self, finder: CandidateFinder) -> None:
        self._search = StreetSearch(finder)
        self._finder = finder

    def points_on_listed_streets(self, streets: pl.Series, numbers: pl.Series, ranges: AddressRanges) -> pl.DataFrame:
        """Return the `lon`, `lat` and `margin` of each number on a street that is written as listed, or nulls."""
        distinct_streets = streets.unique().sort()
        street_text = streets.cast(pl.Enum(distinct_streets)).to_physical().cast(pl.UInt32)
        doors = pl.DataFrame({"street_text": street_text}).with_columns(door=numbers)

        candidates = self._search.candidates(distinct_streets).rename({"query": "street_text"}).drop("door")
        # The list vouches for the street, so no other may stand in for it.
        candidates = candidates.filter(~pl.col("is_repaired"), ~pl.col("is_vetoed"))
        candidates = doors.unique().with_row_index("query").join(candidates, on="street_text")
        best = self._sure(ranges.with_numbers(candidates), _DOOR_SPREAD)
        placed = doors.join(best, on=["street_text", "door"], how="left", maintain_order="left")
        return placed.select("lon", "lat", "margin")

    def numbers(self, texts: Sequence[str], ranges: AddressRanges) -> pl.DataFrame:
        """Place addresses such as `12 Elm St` by the ranges of their streets."""
        candidates = self._search.candidates(texts, numbered=True)
        best = self._sure(ranges.with_numbers(candidates), _DOOR_SPREAD)
        by_range = pl.format("No listed address confirms it. It is placed by the range {}.", "range")
        message = (
            pl.when(pl.col("lon").is_not_null())
            .then(by_range)
            .when("is_split")
            .then(pl.lit("The street has this number in several places."))
            .otherwise(pl.lit("No range of the street holds this number."))
        )
        best = self._with_fields(best).with_columns(kind=pl.lit("range"), number="door", message=message)
        best = best.with_columns(address=_with_place(join("number", *STREET_FIELDS)))
        return _with_unsure(best, candidates, "range", "Several streets fit, or none is in the typed place.")

    def blocks(self, blocks: pl.DataFrame, with_points: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
        """Place each `Block`, by its `position`. `with_points` adds the `lon` and `lat` of each candidate's block."""
        candidates = self._search.candidates(blocks["street"])
        candidates = candidates.hstack(blocks.select("low", "high")[candidates["query"]])
        best = self._sure(with_points(candidates), _BLOCK_SPREAD)
        best = self._with_fields(best).with_columns(lon="middle_lon", lat="middle_lat")
        # The door that is meant may be at either end of the block.
        best = best.with_columns(margin=pl.col("margin") / MARGIN_SHARE / 2 + pl.col("spread") / 2)
        not_found = pl.lit("This is a block, which is not found in one place.")
        return best.with_columns(
            query=blocks["position"].gather(best["query"]),
            kind=pl.lit("block"),
            address=_with_place(join(pl.format("{} BLK", "low"), *STREET_FIELDS)),
            message=pl.when(pl.col("lon").is_null()).then(not_found),
        )

    def corners(self, halves: pl.DataFrame, meetings: pl.DataFrame) -> pl.DataFrame:
        """Place each `Corner`, by its `position`. `meetings` are the `StreetNetwork.corners`."""
        pairs = self._street_pairs(halves)
        best = sure_choices(
            pairs.join(meetings, on=["segment", "segment_2"], how="left"),
            self._finder.costs,
            most_spread=_CORNER_SPREAD,
            no_point_cost=_NEVER_MEET_COST,
            same_place=ROAD_WIDTH,
        )
        is_one_junction = pl.col("spread") <= ROAD_WIDTH
        best = best.with_columns(
            lon=pl.when(is_one_junction).then("middle_lon").otherwise("lon"),
            lat=pl.when(is_one_junction).then("middle_lat").otherwise("lat"),
            margin=LEAST_MARGIN_METRES + pl.col("spread"),
        )
        second_fields = self._fields_of(best["segment_2"])
        best = self._with_fields(best).hstack(second_fields.select(second_street=join(*STREET_FIELDS)))

        both_streets = join(join(*STREET_FIELDS), "second_street", separator=" & ")
        address = pl.when("is_named").then(_with_place(both_streets))
        message = (
            pl.when("is_split")
            .then(pl.lit("This is a corner of two streets that meet in several places."))
            .when(pl.col("lon").is_null())
            .then(pl.lit("This is a corner of two streets that do not meet."))
        )
        best = best.with_columns(kind=pl.lit("corner"), address=address, message=message).drop(STREET_FIELDS)
        unsure = "This is a corner, but several pairs of streets fit, or none is in the typed place."
        return _with_unsure(best, pairs, "corner", unsure)

    def _street_pairs(self, halves: pl.DataFrame) -> pl.DataFrame:
        """Return each pair of streets that a corner could mean as one candidate, whose second is on `segment_2`."""
        second = self._search.candidates(halves["second"], paired=True)
        # The place is typed once, and holds for both streets.
        halves = halves.with_row_index("query")
        halves = halves.join(_typed_places(second), on="query", how="left", maintain_order="left")
        first_texts = halves.select(join("first", "place", separator=", ")).to_series()
        first = self._search.candidates(first_texts, paired=True)

        pairs = _likeliest(first).join(_likeliest(second), on="query", suffix="_2")
        pairs = pairs.filter(pl.col("street") != pl.col("street_2"))
        return pairs.with_columns(
            # On a town's border, one of the streets is enough to be in the typed place.
            cost=pl.col("cost") + pl.col("cost_2") - pl.max_horizontal("place_cost", "place_cost_2"),
            place_cost=pl.min_horizontal("place_cost", "place_cost_2"),
            is_elsewhere=pl.col("is_elsewhere") & pl.col("is_elsewhere_2"),
            habits=pl.col("habits") + pl.col("habits_2"),
            is_vetoed=pl.col("is_vetoed") | pl.col("is_vetoed_2"),
            is_repaired=pl.col("is_repaired") | pl.col("is_repaired_2"),
            street=pl.concat_str("street", "street_2", separator=" & "),
            query=halves["position"].gather(pairs["query"]),
        )

    def _sure(self, choices: pl.DataFrame, most_spread: float) -> pl.DataFrame:
        """Return the `sure_choices` of numbers or blocks, where a street with no point lacks the number."""
        costs = self._finder.costs
        no_point_cost = costs[faults.NUMBER_ABSENT]
        return sure_choices(choices, costs, most_spread=most_spread, no_point_cost=no_point_cost)

    def _fields_of(self, segments: pl.Series) -> pl.DataFrame:
        """Return each segment's street and place, as its first address writes them."""
        index = self._finder.index
        cases_by_segment = {key: index.first_building(index.segment(key)).address.case() for key in segments.unique()}
        schema = dict.fromkeys([*STREET_FIELDS, "city", "state", "zip"], pl.String)
        fields = pl.DataFrame([cases_by_segment[key] for key in segments], schema)
        return fields.with_columns(pl.col("zip").str.head(5))

    def _with_fields(self, choices: pl.DataFrame) -> pl.DataFrame:
        """Add the fields of each row's street and place."""
        fields = self._fields_of(choices["segment"])
        # With no point, nothing but the typed place says which part of the street is meant.
        is_placed = choices["lon"].is_not_null()
        is_town_known = is_placed | (choices["place"] != "")
        is_zip_known = is_placed | (choices["zip"] != "")
        fields = fields.with_columns(
            pl.when(is_town_known).then(pl.col("city", "state")).name.keep(),
            pl.when(is_zip_known).then("zip"),
        )
        return choices.drop(fields.columns, strict=False).hstack(fields)


def _typed_places(candidates: pl.DataFrame) -> pl.DataFrame:
    """Return each query's typed city, state and ZIP as one text, `place`, as its best candidate reads them."""
    place = join(pl.col("place").replace("", None), pl.col("zip").replace("", None))
    return candidates.unique("query", keep="first").select("query", place=place)


def _likeliest(candidates: pl.DataFrame) -> pl.DataFrame:
    """Drop the streets that cost so much more than the best that meeting the other street cannot make up for it."""
    least_cost = pl.col("cost").min().over("query")
    return candidates.filter(pl.col("cost") < least_cost + faults.DEFAULT_COSTS[faults.UNLISTED])


def _with_unsure(best: pl.DataFrame, candidates: pl.DataFrame, kind: str, message: str) -> pl.DataFrame:
    """Add the texts whose streets exist as they were typed, but are not sure."""
    street_cost = pl.col("cost") - pl.col("place_cost")
    as_typed = candidates.filter(~pl.col("is_vetoed"), street_cost <= pl.col("habits") + _ROUNDING)
    unsure = without_queries_of(as_typed, best).select("query").unique()
    unsure = unsure.with_columns(kind=pl.lit(kind), message=pl.lit(message), is_repaired=False)
    return pl.concat([best, unsure], how="diagonal")


def _with_place(line: pl.Expr) -> pl.Expr:
    """Write a street line with its city, state and ZIP."""
    return join(line, "city", join("state", "zip"), separator=", ")
