"""Reading the place and the address ranges of each side of a centreline."""

import polars as pl

from cbr.address.output.column_texts import OVER_BLOCKS, door_parts
from cbr.address.parse.column_parts import as_text, parts_of
from cbr.address.parse.columns import Layout

# The ends of the range of numbers in use, and of the range of possible ones.
RANGE_ENDS = ("from", "to", "possible_from", "possible_to")
# A wider range is a fault of the file.
_WIDEST_RANGE = 100_000
_MOST_BLOCKS = 20


def read_side(table: pl.DataFrame, layout: Layout, side: str) -> pl.DataFrame:
    """Return the `left` or `right` side of each `line`: its place, and its numbers with their `prefix` and `parity`."""

    def text(part: str) -> pl.Series:
        column = layout.get(f"{side}_{part}")
        if not column:
            return pl.repeat(None, table.height, dtype=pl.String, eager=True)
        return as_text(table[column])

    ranges = pl.DataFrame({part: text(part) for part in (*RANGE_ENDS, "prefix", "parity")})
    ranges = _as_numbers(_with_whole_ends(ranges))
    ranges = _with_sound_range(ranges, "from", "to")
    ranges = _with_sound_range(ranges, "possible_from", "possible_to")
    ranges = ranges.with_columns(parity=_parity())
    line = pl.int_range(pl.len(), dtype=pl.UInt32)
    return _places(table, layout, side).hstack(ranges).with_columns(line=line, is_left=side == "left")


def _places(table: pl.DataFrame, layout: Layout, side: str) -> pl.DataFrame:
    columns = {part: layout.get(f"{side}_{part}") for part in ("city", "alt_city", "zip")}
    columns["state"] = layout.get("state")
    parts = parts_of(table, {part: name for part, name in columns.items() if name})
    zip_code = pl.col("zip").str.extract(r"^\d{5}", 0).replace("00000", None)
    return parts.select("city", "alt_city", "state", zip_code)


def _with_whole_ends(ranges: pl.DataFrame) -> pl.DataFrame:
    """Put a `prefix` that has a column of its own before each end that is a bare number."""
    prefix = pl.col("prefix").str.replace(r"^(\d+)$", "${1}-").fill_null("")
    whole_ends = []
    for end in RANGE_ENDS:
        is_bare = pl.col(end).str.contains(r"^\d+$")
        whole_ends.append(pl.when(is_bare).then(prefix + pl.col(end)).otherwise(end).alias(end))
    return ranges.with_columns(whole_ends)


def _as_numbers(ranges: pl.DataFrame) -> pl.DataFrame:
    """Split ends such as `N100` into one `prefix` and their numbers. An end with another prefix is unknown.

    A range over several blocks, as from `34-01` to `35-99`, runs from 3401 to 3599 with the prefix `OVER_BLOCKS`.
    """
    first = pl.coalesce("from", "possible_from")
    last = pl.coalesce("to", "possible_to")
    blocks_apart = (_without_hyphen(first) // 100 - _without_hyphen(last) // 100).abs()
    spans_blocks = blocks_apart.is_between(1, _MOST_BLOCKS).fill_null(False)
    range_prefix, _ = door_parts(first)
    numbers = {}
    for end in RANGE_ENDS:
        prefix, number = door_parts(pl.col(end))
        numbers[end] = (
            pl.when(spans_blocks).then(_without_hyphen(pl.col(end))).when(prefix == range_prefix).then(number)
        )
    return ranges.with_columns(
        **numbers, prefix=pl.when(spans_blocks).then(pl.lit(OVER_BLOCKS)).otherwise(range_prefix)
    )


def _without_hyphen(end: pl.Expr) -> pl.Expr:
    """Return 3417 for `34-17`, and null for an end of another form."""
    parts = end.str.extract_groups(r"^([0-9]{1,4})-([0-9]{1,2})$").struct
    return parts[0].cast(pl.Int64) * 100 + parts[1].cast(pl.Int64)


def _with_sound_range(ranges: pl.DataFrame, start: str, stop: str) -> pl.DataFrame:
    """Drop a range that is empty or too wide. Where one end is unknown, the range is just the other."""
    first = pl.col(start)
    last = pl.col(stop)
    # Files write -1 or 0 for no number.
    has_numbers = pl.max_horizontal(first, last) > 0
    is_narrow = ((first - last).abs() < _WIDEST_RANGE).fill_null(True)
    if_sound = pl.when(has_numbers & is_narrow)
    return ranges.with_columns(
        if_sound.then(first.fill_null(last)).alias(start),
        if_sound.then(last.fill_null(first)).alias(stop),
    )


def _parity() -> pl.Expr:
    """Return 1 for a side of odd numbers, 0 for even and null for both: as the file says, or else as its ends show."""
    first = pl.coalesce("from", "possible_from")
    last = pl.coalesce("to", "possible_to")
    # An end of 0 says nothing, so the other decides.
    has_zero_end = (first == 0) | (last == 0)
    by_other_end = pl.when(has_zero_end).then((first + last) % 2)
    ends_agree = first % 2 == last % 2
    by_ends = pl.when(ends_agree).then(first % 2).otherwise(by_other_end)

    letter = pl.col("parity").str.to_uppercase().str.head(1)
    return letter.replace_strict({"O": 1, "E": 0, "B": None}, default=by_ends, return_dtype=pl.Int64)
