"""Placing house numbers and blocks by the address ranges of centrelines."""

import numpy as np
import polars as pl
import shapely

from cbr.address.fields import STREET_FIELDS
from cbr.address.locate.geometry import Lines
from cbr.address.locate.points import LEAST_MARGIN_METRES, MARGIN_SHARE
from cbr.address.output.column_texts import OVER_BLOCKS, door_parts, join, written_number

# A door stands about this far from the middle of its street.
_SETBACK_METRES = 8
# Numbers in use leave gaps between a street's ranges. One this near to a range's end is placed there.
_NEAR_NUMBERS = 10
# A range is filed under each hundred of numbers that it is near, so that a join finds few. One that spans more than
# `_MOST_HUNDREDS` is filed in wide buckets, of so many hundreds each, so that no range takes more than a dozen rows.
_MOST_HUNDREDS = 10
_WIDE_BUCKET = 100

_NUMBER = pl.col("number")
_START = pl.col("start")
_STOP = pl.col("stop")
_LOWEST = pl.min_horizontal(_START, _STOP)
_HIGHEST = pl.max_horizontal(_START, _STOP)
_FIRST_HUNDRED = (_LOWEST - _NEAR_NUMBERS) // 100
_LAST_HUNDRED = (_HIGHEST + _NEAR_NUMBERS) // 100


class AddressRanges:
    """The numbers from `start` to `stop` on each side of each line: those in use, and those that are only possible."""

    def __init__(self, sides: pl.DataFrame, lines: Lines) -> None:
        self._lines = lines
        self._hyphenated_segments = sides.filter(pl.col("prefix").str.ends_with("-"))["segment"]
        sides = sides.with_columns(edge=_edge_numbers(lines)[sides["line"].to_numpy()], street=join(*STREET_FIELDS))
        columns = ["segment", "line", "edge", "street", "is_left", "prefix", "parity"]
        in_use = sides.select(*columns, start="from", stop="to", is_possible=False)
        possible = sides.select(*columns, start="possible_from", stop="possible_to", is_possible=True)
        ranges = pl.concat([in_use, possible]).drop_nulls(["start", "stop"])
        ranges = ranges.with_columns(range=pl.format("{} to {}", written_number(_START), written_number(_STOP)))
        ranges = _with_stretches(ranges).drop("edge", "street")
        self._ranges = _in_buckets(_for_each_block(ranges))

    def with_numbers(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Return candidates with the point of their `door`, once for each range that holds it, or with nulls."""
        candidates = self._with_prefix_and_number(candidates)
        keys = ["segment", "prefix", "number"]
        doors = candidates.select(keys).unique()
        candidates = candidates.join(self._place_doors(doors), on=keys, how="left")
        rank = pl.col("rank")
        is_best = rank == rank.min().over("query", "street", "cost")
        return candidates.filter(is_best | rank.is_null()).drop("rank")

    def with_blocks(self, candidates: pl.DataFrame) -> pl.DataFrame:
        """Return candidates with the middle of each line's part in their block from `low` to `high`, or with nulls."""
        keys = ["segment", "low", "high"]
        blocks = candidates.select(keys).unique().with_columns(prefix=pl.lit(""))
        first = pl.max_horizontal("low", _LOWEST)
        last = pl.min_horizontal("high", _HIGHEST)
        matches = self._with_near_ranges(blocks, pl.col("low")).filter(first <= last)

        middle = (first + last) / 2
        share = (middle - _START) / (_STOP - _START)
        placed = self._placed(matches, share.fill_nan(0.5), to_left=0)
        return candidates.join(placed.select(*keys, "lon", "lat", "margin"), on=keys, how="left")

    def _with_prefix_and_number(self, candidates: pl.DataFrame) -> pl.DataFrame:
        prefix, number = door_parts(pl.col("door"))
        # On a street whose own numbers have no hyphens, 20-22 is 20.
        street_has_hyphens = pl.col("segment").is_in(self._hyphenated_segments.implode())
        is_two_numbers = prefix.str.ends_with("-") & ~street_has_hyphens
        first_number = prefix.str.strip_suffix("-").cast(pl.Int64, strict=False)
        return candidates.with_columns(
            prefix=pl.when(is_two_numbers).then(pl.lit("")).otherwise(prefix),
            number=pl.when(is_two_numbers).then(first_number).otherwise(number),
        )

    def _place_doors(self, doors: pl.DataFrame) -> pl.DataFrame:
        """Return each door's point in each range that holds it or nearly does, with a `rank` that is best at 0."""
        beyond_range = pl.max_horizontal(_LOWEST - _NUMBER, _NUMBER - _HIGHEST, 0)
        allowed_beyond = pl.when(_NUMBER > 0).then(_NEAR_NUMBERS).otherwise(0)
        has_both_parities = pl.col("parity").is_null()
        is_on_side = has_both_parities | (pl.col("parity") == _NUMBER % 2)
        matches = self._with_near_ranges(doors, _NUMBER).filter(is_on_side, beyond_range <= allowed_beyond)

        # First a range in use, then one that is only possible, then the end of a near one.
        rank_within = pl.col("is_possible").cast(pl.Int64)
        rank = pl.when(beyond_range == 0).then(rank_within).otherwise(1 + beyond_range)
        # Each number has its own stretch of the frontage, so the first does not stand on the corner.
        spacing = pl.when(has_both_parities).then(1).otherwise(2)
        step = pl.when(_STOP >= _START).then(spacing).otherwise(-spacing)
        share = (_NUMBER - _START + step / 2) / (_STOP - _START + step)
        to_left = np.where(matches["is_left"], _SETBACK_METRES, -_SETBACK_METRES)
        placed = self._placed(matches.with_columns(rank=rank), share.clip(0, 1), to_left)
        return placed.select(*doors.columns, "rank", "range", "lon", "lat", "margin")

    def _placed(self, matches: pl.DataFrame, share: pl.Expr, to_left: np.ndarray | float) -> pl.DataFrame:
        """Add the `lon` and `lat` at a share of each row's range, and the `margin` in metres by which it may be off."""
        line = matches["line"].to_numpy()
        share_of_line = matches.select(pl.col("stretch_start") + share * pl.col("stretch")).to_series()
        points = self._lines.along(line, share_of_line.to_numpy(), to_left)
        metres = self._lines.length[line] * matches["stretch"].to_numpy()
        margin = np.maximum(MARGIN_SHARE * metres, LEAST_MARGIN_METRES)
        return matches.with_columns(lon=points[:, 0], lat=points[:, 1], margin=margin)

    def _with_near_ranges(self, table: pl.DataFrame, number: pl.Expr) -> pl.DataFrame:
        """Join each row to the ranges of its `segment` and `prefix` that come near to a number's hundred."""
        hundred = number // 100
        narrow = table.with_columns(is_wide=False, bucket=hundred)
        wide = table.with_columns(is_wide=True, bucket=hundred // _WIDE_BUCKET)
        matches = pl.concat([narrow, wide]).join(self._ranges, on=["segment", "prefix", "is_wide", "bucket"])
        return matches.filter(hundred.is_between(_FIRST_HUNDRED, _LAST_HUNDRED))


def _edge_numbers(lines: Lines) -> np.ndarray:
    """Return a number for each line, which lines of the very same shape share."""
    _, numbers = np.unique(shapely.to_wkb(lines.shapes), return_inverse=True)
    return numbers


def _with_stretches(ranges: pl.DataFrame) -> pl.DataFrame:
    """Add the share of its line that each range covers, as `stretch`, and the share before it, as `stretch_start`.

    TIGER repeats an edge for each of its ranges. Those of one side follow each other, each as long as it has numbers.
    """
    side = ["edge", "street", "is_left", "prefix", "parity", "is_possible"]
    distinct = ranges.select(*side, "start", "stop").unique().sort(_LOWEST, _HIGHEST)
    size = _HIGHEST - _LOWEST + 2
    overlaps = (_HIGHEST.shift() >= _LOWEST).any()
    descends = (_STOP - _START).sum() < 0
    size_before = pl.when(descends).then(size.sum() - size.cum_sum()).otherwise(size.cum_sum() - size)
    distinct = distinct.with_columns(
        stretch=pl.when(overlaps).then(1.0).otherwise(size / size.sum()).over(side),
        stretch_start=pl.when(overlaps).then(0.0).otherwise(size_before / size.sum()).over(side),
    )
    return ranges.join(distinct, on=[*side, "start", "stop"], nulls_equal=True)


def _for_each_block(ranges: pl.DataFrame) -> pl.DataFrame:
    """Repeat a range over several blocks for each. From `35-`, that from `34-01` to `35-99` runs from -99 to 99."""
    spans_blocks = pl.col("prefix") == OVER_BLOCKS
    spanning = ranges.filter(spans_blocks).with_columns(block=pl.int_ranges(_LOWEST // 100, _HIGHEST // 100 + 1))
    block = pl.col("block")
    by_block = spanning.explode("block", empty_as_null=False).with_columns(
        prefix=pl.format("{}-", block), start=_START - 100 * block, stop=_STOP - 100 * block
    )
    return pl.concat([ranges.filter(~spans_blocks), by_block.drop("block")])


def _in_buckets(ranges: pl.DataFrame) -> pl.DataFrame:
    """Return each range once for every `bucket` of numbers that it is near."""
    is_wide = _LAST_HUNDRED - _FIRST_HUNDRED > _MOST_HUNDREDS
    hundreds_per_bucket = pl.when(is_wide).then(_WIDE_BUCKET).otherwise(1)
    buckets = pl.int_ranges(_FIRST_HUNDRED // hundreds_per_bucket, _LAST_HUNDRED // hundreds_per_bucket + 1)
    return ranges.with_columns(is_wide=is_wide, bucket=buckets).explode("bucket", empty_as_null=False)
