"""Words, numbers and dates as people write them. A column is read in one way throughout, and never by a guess."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime

from cbr.advice import advised
from cbr.errors import InputError

DECORATION = re.compile(r"[\s$€£¥%'’]")
_GROUPED = {
    ".": re.compile(r"[-+]?((\d{1,3}(,\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?((\d{1,3}(\.\d{3})+|\d+)(,\d*)?|,\d+)([eE][-+]?\d+)?"),
}
_LEADING_ZERO_GROUP = re.compile(r"[-+]?0\d*[.,]\d{3}")
_TIME_OF_DAY = re.compile(r"[T ]\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([AP]M|Z|[-+]\d\d:?\d\d)?$", re.IGNORECASE)
_NUMERIC_DATES = [
    pattern.replace("/", mark)
    for mark in "-/."
    for pattern in ("%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y")
    if not (mark == "." and pattern.startswith("%m"))
]
_NAMED_DATES = ["%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y", "%d-%b-%y"]
DATE_FORMATS = [*_NUMERIC_DATES, *_NAMED_DATES, "%Y%m%d"]


def folded(text: str) -> str:
    """What `ignore_case` compares: one case, and one form of accents, spaces and wide letters."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def read_number(text: str, decimal: str) -> float | None:
    """Read a number as people write it."""
    bare = DECORATION.sub("", text).replace("\N{MINUS SIGN}", "-")
    if bare.startswith("(") and bare.endswith(")"):
        bare = "-" + bare[1:-1]
    elif bare.endswith("-"):
        bare = "-" + bare[:-1]
    grouping = "," if decimal == "." else "."
    if not _GROUPED[decimal].fullmatch(bare) or (grouping in bare and _LEADING_ZERO_GROUP.match(bare)):
        return None
    return float(bare.replace(grouping, "").replace(",", "."))


def decimal_mark(column: str, texts: Iterable[str]) -> str:
    """The mark that the column's own values prove."""
    marked = [text for text in texts if "," in text or "." in text]
    if not any("," in text for text in marked):
        return "."
    readings = [(text, read_number(text, "."), read_number(text, ",")) for text in marked]
    only_point = sum(point is not None and comma is None for _, point, comma in readings)
    only_comma = sum(comma is not None and point is None for _, point, comma in readings)
    if only_point != only_comma:
        return "." if only_point > only_comma else ","
    for text, point, comma in readings:
        if "," in text and point is not None and comma is not None:
            raise InputError(advised(f"In column {column!r}, {text!r} could be {point:g} or {comma:g}.", "decimal"))
    return "."


def read_date(text: str, formats: Iterable[str]) -> date | None:
    """Read a date in the first of these formats that fits."""
    bare = _TIME_OF_DAY.sub("", text)
    for pattern in formats:
        try:
            return datetime.strptime(bare, pattern).date()
        except ValueError:
            continue
    return None


def date_formats(column: str, texts: Iterable[str]) -> list[str]:
    """The formats to try, without the order of day and month that the column's own values rule out."""
    day_first = [pattern for pattern in DATE_FORMATS if not pattern.startswith("%m")]
    month_first = [pattern for pattern in DATE_FORMATS if not re.match("%d.%m", pattern)]
    ambiguous = None
    for text in texts:
        if not re.match(r"\d\d?[-/]\d\d?[-/]", text):
            continue
        by_day, by_month = read_date(text, day_first), read_date(text, month_first)
        if (by_day is None) != (by_month is None):
            return day_first if by_day else month_first
        if by_day != by_month:
            ambiguous = f"{text!r} could be {by_day} or {by_month}"
    if ambiguous:
        raise InputError(advised(f"In column {column!r}, {ambiguous}.", "date_format"))
    return day_first
