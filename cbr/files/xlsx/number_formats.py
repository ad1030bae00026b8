"""From a cell's number and its format to text.

A date is always written year first, since `1/2/24` would read two ways. A number is never rounded, unless it is an
amount of money or a percentage that was asked for as it is shown.
"""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import cache, partial
from typing import NamedTuple

import polars as pl

from cbr.files.xlsx.date_formats import date_text, shows_date, shows_time, time_text
from cbr.files.xlsx.digit_masks import EXCEL_DIGITS, DigitMask
from cbr.files.xlsx.format_codes import Section, printed_text, split_sections

# From numbers as a sheet stores them to their texts.
Formatter = Callable[[pl.Series], pl.Series]

_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
# An exponent, too many digits, or the end of a rounding error such as 0.30000000000000004.
_NEEDS_REWRITING = r"e|\d{16}|0{5}\d\d?$|9{5}\d\d?$"
# A number that gets shorter than this at Excel's precision had a rounding error.
_ROUND_NUMBER_LENGTH = 12
# Outside these bounds, a number keeps its exponent.
_SMALLEST_IN_FULL = 1e-20
_LARGEST_IN_FULL = 1e21
_VALUE = pl.col("value")
_NO_TEXT = pl.lit(None, pl.String)


class _Rule(NamedTuple):
    """A section of a format, the numbers that it is for, and what to put before a negative one."""

    applies: pl.Expr | bool
    section: Section
    minus_sign: str


@cache
def formatter(code: str, is_1904: bool, as_shown: bool) -> Formatter:
    """Return the function that writes the numbers of one format. `as_shown` adds currency, percent and commas."""
    sections = split_sections(code)
    first = sections[0]
    if not first or any(token.lower() in ("general", "@") for token in first):
        return general
    if shows_date(first):
        return partial(_write_distinct, lambda stored: date_text(float(stored), is_1904))
    if shows_time(first):
        return partial(_write_distinct, lambda stored: time_text(float(stored), first, is_1904))
    return partial(_write_by_sections, sections, as_shown)


def general(stored: pl.Series) -> pl.Series:
    """Write numbers in full, with no exponent."""
    texts = stored.cast(pl.Float64, strict=False).cast(pl.String).str.strip_suffix(".0")
    positions = texts.str.contains(_NEEDS_REWRITING).fill_null(True).arg_true()
    if positions.is_empty():
        return texts
    return texts.scatter(positions, _write_distinct(_in_full, stored[positions]))


def _in_full(stored: str) -> str:
    """Write `1E-5` as `0.00001`, and hide the error of a sum such as 0.1 + 0.2, as Excel does."""
    value = float(stored)
    if not _SMALLEST_IN_FULL < abs(value) < _LARGEST_IN_FULL:
        return stored
    rounded = f"{value:.{EXCEL_DIGITS}g}"
    if abs(value) >= 10**EXCEL_DIGITS:
        # A long id has more digits than a float.
        text = stored
    elif len(rounded.lstrip("-0.")) < _ROUND_NUMBER_LENGTH:
        text = rounded
    else:
        text = repr(value)
    return f"{Decimal(text).normalize():f}"


def _write_distinct(write: Callable[[str], str], stored: pl.Series) -> pl.Series:
    """Write each distinct number once. One that is out of range stays as it is stored."""
    texts = {}
    for number in stored.unique().to_list():
        with suppress(ArithmeticError, ValueError):
            texts[number] = write(number)
    return stored.replace(texts)


def _write_by_sections(sections: list[Section], as_shown: bool, stored: pl.Series) -> pl.Series:
    """Write each number by the first section of its format that applies to it, or else in full."""
    text = _NO_TEXT
    for rule in reversed(_rules(sections)):
        text = pl.when(rule.applies).then(_signed_text(rule, as_shown)).otherwise(text)
    values = stored.cast(pl.Float64, strict=False).to_frame("value")
    texts = values.with_columns(text=text)["text"]
    unwritten = texts.is_null().arg_true()
    if unwritten.is_empty():
        return texts
    return texts.scatter(unwritten, general(stored[unwritten]))


def _rules(sections: list[Section]) -> list[_Rule]:
    """Say which numbers each section is for: by its condition, or else the second for negatives if it marks them."""
    conditions = [_condition(section) for section in sections]
    if any(condition is not None for condition in conditions):
        return [
            _Rule(True if condition is None else condition, section, "-")
            for condition, section in zip(conditions, sections, strict=True)
        ]
    usual = _Rule(True, sections[0], "-")
    if len(sections) > 1 and any(printed_text(token) in ("(", "-") for token in sections[1]):
        return [_Rule(_VALUE < 0, sections[1], ""), usual]
    return [usual]


def _condition(section: Section) -> pl.Expr | None:
    """Return the test of a section that has one, such as `[<=9999999]`."""
    for token in section:
        if match := _CONDITION.fullmatch(token):
            compare = _COMPARISONS[match[1]]
            return compare(_VALUE, float(match[2]))
    return None


def _signed_text(rule: _Rule, as_shown: bool) -> pl.Expr:
    """Write numbers by one rule. The text is null where the format is not followed."""
    mask = DigitMask.of(rule.section, as_shown)
    if mask is None:
        return _NO_TEXT
    # Unless numbers are read as shown, only codes are followed, and no code is negative.
    minus_sign = pl.lit(rule.minus_sign) if as_shown else _NO_TEXT
    sign = pl.when(_VALUE < 0).then(minus_sign).otherwise(pl.lit(""))
    return sign + mask.text(_VALUE.abs())
