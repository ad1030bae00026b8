"""Joining and splitting whole columns of an address's parts."""

from collections.abc import Callable

import polars as pl

from cbr.address.fields import FIELDS, UNIT_FIELDS
from cbr.address.output import formatting
from cbr.address.parse.doors import PREFIX_AND_NUMBER

STREET_PARTS = ("pretype", "preseparator", "street")
# The prefix of a range whose ends begin differently, as `34-01` and `35-99` do.
OVER_BLOCKS = "-"


def join(*parts: str | pl.Expr, separator: str = " ") -> pl.Expr:
    """Join parts, leaving out the missing ones. The result is null where all are."""
    return pl.concat_str(parts, separator=separator, ignore_nulls=True).replace("", None)


def marked(unit: pl.Expr) -> pl.Expr:
    """Give a unit with no designator a number sign, as Publication 28 has it."""
    return pl.when(unit.str.contains(formatting.DESIGNATED_UNIT)).then(unit).otherwise("#" + unit)


def for_each_text(texts: pl.Series, change: Callable[[str], str]) -> pl.Series:
    """Apply a function to a column, once for each distinct text. A missing text counts as a blank one."""
    texts = texts.fill_null("")
    distinct = texts.unique()
    changed = pl.Series([change(text) for text in distinct], dtype=pl.String)
    return texts.replace_strict(distinct, changed, return_dtype=pl.String)


def lines_of(cases: pl.DataFrame) -> list[str]:
    """Write each case as one line."""
    return [formatting.address(case) for case in cases.select(FIELDS).iter_rows(named=True)]


def door_parts(doors: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Return the `prefix_and_number` of each door, with a null for a door that has no number."""
    plain = doors.str.normalize("NFKC").str.to_uppercase()
    parts = plain.str.extract_groups(PREFIX_AND_NUMBER).struct
    return parts[0].str.replace_all(" ", "").fill_null(""), parts[1].cast(pl.Int64)


def written_number(number: pl.Expr) -> pl.Expr:
    """Write a number after the column `prefix`, as the reverse of `door_parts`."""
    digits = number.cast(pl.String)
    prefix = pl.col("prefix")
    after_prefix = pl.when(prefix.str.ends_with("-")).then(digits.str.zfill(2)).otherwise(digits)
    with_own_block = digits.str.zfill(3).str.replace(r"(\d\d)$", "-${1}")
    return pl.when(prefix == OVER_BLOCKS).then(with_own_block).otherwise(prefix + after_prefix)


def typed_texts(parts: pl.DataFrame) -> pl.Series:
    """Join typed parts into one line. A city, state or ZIP that the address already ends with is not said twice."""
    if not any(column.count() for column in parts.drop("address")):
        return parts["address"]
    number = join("number", "number_suffix")
    street_has_number = pl.col("street").str.starts_with(number + " ").fill_null(False)
    street_parts = ["premodifier", "predirectional", *STREET_PARTS, "street_type", "postdirectional", "postmodifier"]
    split_line = join(pl.when(~street_has_number).then(number), *street_parts)
    # Where a row has both, it is read by the one that says more.
    split_says_more = split_line.str.count_matches(r"\S+") > pl.col("address").str.count_matches(r"\S+")
    line = pl.when(split_says_more).then(split_line).otherwise(pl.col("address").fill_null(split_line))
    is_bare_unit = pl.col("line2").str.contains(r"^\S{1,5}$")
    second_line = pl.when(is_bare_unit).then(marked(pl.col("line2"))).otherwise("line2")

    said = line.str.to_uppercase()
    city = pl.col("city").str.to_uppercase()
    state = pl.col("state").str.to_uppercase()
    has_zip = said.str.contains(r"[A-Z,] \d{5}(?:-\d{4})?$") & said.str.contains(",", literal=True)
    has_state = has_zip | (said.str.ends_with(" " + state) & said.str.contains(city.fill_null(","), literal=True))
    has_city = has_state | said.str.ends_with(", " + city)
    state_and_zip = join(_unless(has_state, "state"), _unless(has_zip, "zip"))

    urbanization = "URB " + pl.col("urbanization").str.replace(r"(?i)^URB\w*\.? +", "")
    unit = marked(join(*UNIT_FIELDS))
    whole = join(urbanization, line, second_line, unit, _unless(has_city, "city"), state_and_zip, separator=", ")
    return parts.select(address=whole).to_series()


def _unless(is_said: pl.Expr, part: str) -> pl.Expr:
    return pl.when(~is_said.fill_null(False)).then(part)
