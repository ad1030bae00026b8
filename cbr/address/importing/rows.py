"""From some rows of a list to the fields of their cases."""

from collections.abc import Mapping, Sequence

import polars as pl

from cbr.address.importing.parts import address_fields, fields_and_levels
from cbr.address.importing.whole_addresses import completed_by_address, with_split_address
from cbr.address.parse.column_parts import parts_of
from cbr.address.parse.columns import Layout
from cbr.schema import ROW

# The unit 0 is a filler where more rows have it than this many, and than this share.
_MOST_REAL_ZEROS = 4
_GREATEST_SHARE_OF_REAL_ZEROS = 0.1
_IS_BARE_ZERO = pl.col("unit").str.contains(r"^0+$") & pl.col("unit_type").is_null()


def read_rows(table: pl.DataFrame, layout: Layout, place: Mapping[str, str], *, zero_is_filler: bool) -> pl.DataFrame:
    """Return the `fields_and_levels` of some rows, and beside them their number, status and urbanization.

    `place` has the user's `city` and `state` for the rows that name none.
    """
    parts = parts_of(table, layout)
    if zero_is_filler:
        parts = parts.with_columns(unit=pl.when(_IS_BARE_ZERO).then(None).otherwise("unit"))
    if "street" not in layout:
        parts = with_split_address(parts)
    elif "number" not in layout:
        parts = with_split_address(parts.with_columns(address="street"))
    elif "address" in layout:
        parts = completed_by_address(parts)
    parts = parts.with_columns(pl.col(field).fill_null(pl.lit(name)) for field, name in place.items())
    return fields_and_levels(parts).hstack(parts.select("status", "urbanization", row_numbers(table)))


def has_filler_units(table: pl.DataFrame, layout: Layout) -> bool:
    """Say whether a list gives the unit `0` or `0000` to every address with no unit, as tax rolls do."""
    unit_layout: Layout = {part: layout[part] for part in ("unit", "unit_type") if part in layout}
    if "unit" not in unit_layout:
        return False
    zero_count = parts_of(table, unit_layout).filter(_IS_BARE_ZERO).height
    return zero_count > max(_MOST_REAL_ZEROS, _GREATEST_SHARE_OF_REAL_ZEROS * table.height)


def row_numbers(table: pl.DataFrame) -> pl.Series:
    """Return each row's number in its file, or else its position from 1."""
    return table[ROW] if ROW in table.columns else pl.int_range(1, table.height + 1, eager=True).alias(ROW)


def split_fields(texts: Sequence[str]) -> pl.DataFrame:
    """Return whole addresses as fields, with no list to guide the reading."""
    parts = parts_of(pl.DataFrame({"text": texts}, {"text": pl.String}), {"address": "text"})
    return address_fields(with_split_address(parts))
