"""Reading a table's address columns as text, with one column for each part of an address."""

import json

import polars as pl

from cbr.address.parse.columns import Layout
from cbr.bundled import settings
from cbr.files.frames import duration_text
from cbr.schema import cell_text

_NO_TOWN = r"(?i)^(?:unincorporated|not stated|n/a|#n/a)$"


def parts_of(table: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Return a text column for every part, blank where the table lacks it, and with a spreadsheet's harm undone."""
    blank = pl.repeat(None, table.height, dtype=pl.String, eager=True)
    columns = {part: as_text(table[layout[part]]) if part in layout else blank for part in settings("layouts")}
    parts = pl.DataFrame(columns)
    parts = parts.with_columns(pl.col("building").fill_null(pl.col("structure")))
    parts = _with_numbers_restored(parts)
    if "address_levels" in layout:
        parts = _with_overture_levels(parts)
    if layout.keys() & {"number_prefix", "whole_number"}:
        parts = _with_whole_number(parts)
    if layout.keys() & {"whole_unit", "subaddress"}:
        parts = _with_whole_unit(parts)
    return _with_real_towns(parts)


def as_text(column: pl.Series) -> pl.Series:
    """Return any column as trimmed text."""
    if column.dtype.is_nested():
        texts = [None if value is None else json.dumps(value, default=str) for value in column.to_list()]
        column = pl.Series(texts, dtype=pl.String)
    elif column.dtype == pl.Duration:
        column = duration_text(column)
    elif column.dtype == pl.Binary:
        column = column.bin.encode("hex")
    elif column.dtype.is_float() or column.dtype == pl.Object:
        column = pl.Series([cell_text(value) for value in column], dtype=pl.String)
    return column.cast(pl.String).str.strip_chars().replace("", None)


def _with_numbers_restored(parts: pl.DataFrame) -> pl.DataFrame:
    """Undo a spreadsheet's formats: the number `1,204.0` is `1204`, and the ZIP `2139` is `02139`."""
    parts = parts.with_columns(pl.col("number", "unit", "floor", "zip", "zip4").str.replace(r"\.0+$", ""))
    number = pl.col("number").str.replace(r"^(\d{1,3})[,\u00a0\u202f](\d{3})$", "$1$2")
    zip_code = pl.col("zip")
    padded_zip = (
        pl.when(zip_code.str.contains(r"^\d{3,4}$"))
        .then(zip_code.str.zfill(5))
        .when(zip_code.str.contains(r"^\d{7,8}$"))
        .then(zip_code.str.zfill(9))
        .otherwise(zip_code)
    )
    return parts.with_columns(number=number, zip=padded_zip)


def _with_overture_levels(parts: pl.DataFrame) -> pl.DataFrame:
    """Use Overture's list of the state and then the municipality."""
    levels = pl.col("address_levels")
    state = levels.str.json_path_match("$[0].value")
    municipality = levels.str.json_path_match("$[1].value")
    return parts.with_columns(pl.col("state").fill_null(state), pl.col("alt_city").fill_null(municipality))


def _with_whole_number(parts: pl.DataFrame) -> pl.DataFrame:
    """Put a number's prefix into `number`, as the National Address Database and NENA give it apart or in one piece."""
    prefix = pl.col("number_prefix")
    number = pl.col("number")
    whole = pl.col("whole_number")
    # Only the whole number shows the hyphen and the zero of 194-03.
    from_whole = whole.str.strip_suffix(pl.col("number_suffix").fill_null("")).str.strip_chars(" -")
    says_more = prefix.is_not_null() | number.is_null() | from_whole.str.contains(r"\d-\d")
    hyphenated_prefix = prefix.str.replace(r"^\d+$", "$0-")
    from_parts = pl.concat_str(hyphenated_prefix, number, ignore_nulls=True).replace("", None)
    best_number = pl.when(whole.is_not_null() & says_more).then(from_whole).otherwise(from_parts)
    return parts.with_columns(number=best_number, number_prefix=pl.lit(None, pl.String))


def _with_whole_unit(parts: pl.DataFrame) -> pl.DataFrame:
    """Fill a blank `unit` from a column that gives it in one piece, such as `Apt 4B`."""
    has_other_parts = pl.any_horizontal(pl.col("building", "floor", "room").is_not_null())
    whole = pl.coalesce("whole_unit", pl.when(~has_other_parts).then("subaddress"))
    brings_own_type = pl.col("unit").is_null() & whole.str.contains(r"\s")
    unit_type = pl.when(~brings_own_type.fill_null(False)).then("unit_type")
    return parts.with_columns(unit=pl.coalesce("unit", whole), unit_type=unit_type)


def _with_real_towns(parts: pl.DataFrame) -> pl.DataFrame:
    """Blank a town such as `Unincorporated`, and keep `alt_city` only where it is a second name."""
    for name in ("city", "alt_city"):
        is_town = ~pl.col(name).str.contains(_NO_TOWN)
        parts = parts.with_columns(pl.when(is_town).then(name))
    city = pl.col("city")
    alt_city = pl.col("alt_city")
    is_second_name = city.str.to_uppercase() != alt_city.str.to_uppercase()
    return parts.with_columns(city=city.fill_null(alt_city), alt_city=pl.when(is_second_name).then(alt_city))
