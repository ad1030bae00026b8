"""Words, numbers and dates as people write them. A column is read in one way throughout, and never by a guess."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, time
from decimal import Decimal

from cbr.advice import advised
from cbr.errors import InputError
from cbr.minus import with_plain_sign

# Signs that may stand in a number and say nothing of its size.
DECORATION = re.compile(r"[\s$€£¥%'’]")
# Up to here, a float holds every whole number.
EXACT_WHOLE_NUMBERS = 2**53
_NUMBER_BY_DECIMAL_MARK = {
    ".": re.compile(r"[-+]?((\d{1,3}(,\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?((\d{1,3}(\.\d{3})+|\d+)(,\d*)?|,\d+)([eE][-+]?\d+)?"),
}
THOUSANDS_MARKS = {".": ",", ",": "."}
# `0,125` cannot be a hundred and twenty-five.
_LEADING_ZERO_GROUP = re.compile(r"[-+]?0\d*[.,]\d{3}")
_TIME_OF_DAY = re.compile(
    r"[T ](?P<hour>\d{1,2})(?P<rest>:\d\d(:\d\d(\.\d+)?)?) ?((?P<half>[AP]M)|(?P<zone>Z|[-+]\d\d:?\d\d))?$",
    re.IGNORECASE,
)
_NUMERIC_DATES = [
    *("%Y-%m-%d", "%m-%d-%Y", "%d-%m-%Y", "%m-%d-%y", "%d-%m-%y"),
    *("%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y"),
    # Nobody who writes points puts the month first.
    *("%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y"),
]
_NAMED_DATES = ["%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y", "%d-%b-%y"]
# Latin letters with accents and strokes, accents by themselves, and wide letters.
_LATIN_BEYOND_ASCII = re.compile(r"[\u00c0-\u024f\u0300-\u036f\u1e00-\u1eff\ufb00-\ufb06\uff01-\uff5e]+")
DATE_FORMATS = [*_NUMERIC_DATES, *_NAMED_DATES, "%Y%m%d"]


def folded(text: str) -> str:
    """Return what `ignore_case` compares: one case, and one form of accents, spaces and wide letters."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold()


def loose_key(text: str) -> str:
    """Return a text `folded` and with single spaces, so that `Old  Town` and `old town` are equal."""
    return folded(" ".join(text.split()))


def read_number(text: str, decimal: str) -> float | None:
    """Read a number such as `$1,234.50` or `(12)` with this decimal mark, or return None."""
    literal = _number_literal(text, decimal)
    return None if literal is None else float(literal)


def is_too_long(text: str, decimal: str) -> bool:
    """Say whether a text is a number that a float would round before its decimal mark, such as a 20-digit code."""
    literal = _number_literal(text, decimal)
    if literal is None or "e" in literal.lower():
        return False
    number = float(literal)
    return abs(number) >= EXACT_WHOLE_NUMBERS and Decimal(literal) != Decimal(repr(number))


def _number_literal(text: str, decimal: str) -> str | None:
    """Return a number as Python writes it: `(1.234,5)` is `-1234.5`."""
    bare = with_plain_sign(DECORATION.sub("", text))
    if not _NUMBER_BY_DECIMAL_MARK[decimal].fullmatch(bare):
        return None
    thousands_mark = THOUSANDS_MARKS[decimal]
    if thousands_mark in bare and _LEADING_ZERO_GROUP.match(bare):
        return None
    return bare.replace(thousands_mark, "").replace(",", ".")


def only_possible_mark(text: str) -> str | None:
    """Return the decimal mark of a number that reads one way only: `,` for `99,95`, and None for `1,840`."""
    reads_with_point = _number_literal(text, ".") is not None
    reads_with_comma = _number_literal(text, ",") is not None
    if reads_with_point == reads_with_comma:
        return None
    return "." if reads_with_point else ","


def proven_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark that more of these numbers need, or None if neither leads."""
    marks = [only_possible_mark(text) for text in texts]
    if marks.count(".") == marks.count(","):
        return None
    return max(".,", key=marks.count)


def decimal_mark(column: str, texts: Iterable[str]) -> str:
    """Return the mark that a column's own values prove. Raise InputError if a comma could be either mark."""
    marked = [text for text in texts if "," in text or "." in text]
    with_comma = [text for text in marked if "," in text]
    if not with_comma:
        return "."
    mark = proven_mark(marked)
    if mark:
        return mark
    for text in with_comma:
        by_point = read_number(text, ".")
        by_comma = read_number(text, ",")
        if by_point is not None and by_comma is not None:
            problem = f"In column {column!r}, {text!r} could be {by_point:g} or {by_comma:g}."
            raise InputError(advised(problem, "decimal"))
    return "."


def read_date(text: str, formats: Iterable[str]) -> date | None:
    """Read a day in the first of these formats that fits. A time of day after it is ignored."""
    bare = _TIME_OF_DAY.sub("", text)
    for pattern in formats:
        try:
            return datetime.strptime(bare, pattern).date()
        except ValueError:
            continue
    return None


def read_moment(text: str, formats: Iterable[str]) -> date | None:
    """Read a day, or a `datetime` if a time follows it. Midnight with no zone is a day, as spreadsheets mean it."""
    day = read_date(text, formats)
    clock = _TIME_OF_DAY.search(text)
    if day is None or clock is None:
        return day
    hour = int(clock["hour"])
    if clock["half"]:
        hour %= 12
        if clock["half"].upper() == "PM":
            hour += 12
    zone = (clock["zone"] or "").upper()
    try:
        time_of_day = time.fromisoformat(f"{hour:02}{clock['rest']}{zone}")
    except ValueError:
        return None
    return day if time_of_day == time() else datetime.combine(day, time_of_day)


def date_formats(column: str, texts: Iterable[str]) -> list[str]:
    """Return the formats to try, without the order of day and month that the column's own values rule out."""
    day_first = [pattern for pattern in DATE_FORMATS if not pattern.startswith("%m")]
    month_first = [pattern for pattern in DATE_FORMATS if not re.match("%d.%m", pattern)]
    ambiguity = None
    for text in texts:
        if not re.match(r"\d\d?[-/]\d\d?[-/]", text):
            continue
        by_day = read_date(text, day_first)
        by_month = read_date(text, month_first)
        if (by_day is None) != (by_month is None):
            return day_first if by_day else month_first
        if by_day != by_month:
            ambiguity = f"{text!r} could be {by_day} or {by_month}"
    if ambiguity:
        raise InputError(advised(f"In column {column!r}, {ambiguity}.", "date_format"))
    return day_first


def plain_letters(text: str) -> str:
    """Return a text in lower case, with Latin letters bare: `Paweł Bjørn` gives `pawel bjorn`. Other scripts stay."""
    if text.isascii():
        return text.lower()
    from anyascii import anyascii

    composed = unicodedata.normalize("NFC", text)
    return _LATIN_BEYOND_ASCII.sub(lambda letters: anyascii(letters[0]), composed).casefold()
