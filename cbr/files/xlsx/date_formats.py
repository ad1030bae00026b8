"""From a cell's count of days to a date, a time or a duration."""

import re
from datetime import datetime, timedelta

from cbr.files.xlsx.format_codes import Section, printed_text

_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}
_SECONDS_IN_DAY = 86_400
_DAYS_IN_LEAP_YEAR = 366
# Excel counts a 29 February 1900, which never was.
_FALSE_LEAP_DAY = 60
_HALF_DAY_MARKS = ("am/pm", "a/p")
_TIME_UNIT = re.compile(r"\[?(h+|m+|s+)\]?", re.IGNORECASE)
_ELAPSED_UNIT = re.compile(r"\[(h+|m+|s+)\]", re.IGNORECASE)
# A bare `m` or `mm` may be a month.
_SURE_TIME_UNIT = re.compile(r"\[?(h+|s+)\]?|\[m+\]", re.IGNORECASE)


def shows_date(section: Section) -> bool:
    """Say whether a format has a year, a day or a month's name."""
    tokens = (token.lower() for token in section)
    return any(token in ("y", "d") or token.startswith("mmm") for token in tokens)


def shows_time(section: Section) -> bool:
    """Say whether a format has hours, seconds or elapsed minutes."""
    return any(_SURE_TIME_UNIT.fullmatch(token) for token in section)


def date_text(days: float, is_1904: bool) -> str:
    """Write a date year first, with its time unless that is midnight. Less than a day is a time alone."""
    moment = _day_zero(days, is_1904) + timedelta(milliseconds=round(days * _SECONDS_IN_DAY * 1000))
    if 0 < days < 1:
        return moment.time().isoformat("seconds")
    return moment.isoformat(" ", "milliseconds").removesuffix(".000").removesuffix(" 00:00:00")


def _day_zero(days: float, is_1904: bool) -> datetime:
    if is_1904:
        return datetime(1904, 1, 1)
    return datetime(1899, 12, 30) if days >= _FALSE_LEAP_DAY else datetime(1899, 12, 31)


def time_text(days: float, section: Section, is_1904: bool) -> str:
    """Write a time or a duration as its format shows it, such as `2:30 PM` or `36:30:00`."""
    is_duration = any(_ELAPSED_UNIT.fullmatch(token) for token in section)
    if days >= _DAYS_IN_LEAP_YEAR and not is_duration:
        # A whole date, of which the format shows only the time.
        return date_text(days, is_1904)
    decimals = section.count("0")
    seconds, fraction = divmod(round(abs(days) * _SECONDS_IN_DAY * 10**decimals), 10**decimals)
    is_afternoon = seconds % _SECONDS_IN_DAY >= _SECONDS_IN_DAY // 2
    has_twelve_hours = any(token.lower() in _HALF_DAY_MARKS for token in section)

    pieces = ["-" if days < 0 else ""]
    last_unit_position = 0
    for token in section:
        if _TIME_UNIT.fullmatch(token):
            letters = token.lower().strip("[]")
            count, seconds = divmod(seconds, _SECONDS_IN[letters[0]])
            if has_twelve_hours and letters[0] == "h":
                count = count % 12 or 12
            last_unit_position = len(pieces)
            pieces.append(str(count).zfill(len(letters)))
        elif token.lower() in _HALF_DAY_MARKS:
            morning, afternoon = token.upper().split("/")
            pieces.append(afternoon if is_afternoon else morning)
        elif token == "." and decimals:
            pieces.append(f".{fraction:0{decimals}}")
        elif token != "0":
            pieces.append(printed_text(token))
    if 0 < seconds < _SECONDS_IN["m"]:
        # Seconds that the format hides are kept.
        pieces[last_unit_position] += f":{seconds:02}"
    return "".join(pieces).strip()
