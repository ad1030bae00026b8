"""House numbers and units: the parts that must agree exactly, in whatever way they are written."""

import re
from collections.abc import Iterator
from functools import lru_cache

from cbr.address import faults
from cbr.address.parse.vocabulary import CARDINALS, DISTINCT_UNIT_TYPES, ORDINALS, UNIT_TYPES

_LOOSE_SEPARATOR = re.compile(r"(?<!\d)[ -]+|[ -]+(?![\d -])")
_PADDING = re.compile(r"(?<![\d/-])0+(?=\d)")
_RANGE = re.compile(r"(\d+)-(\d+)")
_WITH_UNIT = re.compile(r"(\d+)(?:[-/](\w+)|([A-Z]))")
_AFTER_UNIT = re.compile(r"(\d+[A-Z]?)[-/](\d+)")
# What joins the ends of a range of numbers that have a hyphen themselves.
BLOCK_RANGE = "TO"
# A range of numbers spans a few lots at most.
_WIDEST_RANGE = 100
_DIGITS = re.compile(r"\d{1,9}")
_ORDINAL = re.compile(r"(\d+)(?:ST|ND|RD|TH)")
_PADDED = re.compile("0+[1-9]")
# What stands before the number that counts along a street, and that number.
PREFIX_AND_NUMBER = r"^([NSEW]\d+ ?[NSEW]|[A-Z]|\d+-)?([0-9]{1,9})"


@lru_cache(maxsize=100_000)
def door_key(text: str) -> str:
    """Return one spelling of a house number.

    `44-B` and `044 B` give `44B`. Between digits the gap stays: `34-17`, `530 1/2`.
    """
    if text.isdigit():
        return text.lstrip("0") or "0"
    if BLOCK_RANGE in text:
        return text
    key = _LOOSE_SEPARATOR.sub("", text)
    return _PADDING.sub("", key if key.isalnum() else re.sub(r"[ -]+(?=\d+/)", " ", re.sub(r"[ -]+", "-", key)))


@lru_cache(maxsize=100_000)
def door_value(key: str) -> int:
    """Where along the street a door lies."""
    digits = _DIGITS.search(key)
    return int(digits[0]) if digits else 0


def is_padded(text: str) -> bool:
    """Say whether a house number has a leading zero, as `0120` has."""
    return text.startswith("0") and bool(_PADDED.match(text))


def is_hyphenated(key: str) -> bool:
    """Say whether a door is written as in Queens: `34-17`."""
    return "-" in key and bool(re.fullmatch(r"\d+-\d\d", key))


def prefix_and_number(key: str) -> tuple[str, int]:
    """Split `N150`, `W180N8100` or `34-17` after `N`, `W180N` or `34-`. Only doors that begin alike lie on one line."""
    parts = re.match(PREFIX_AND_NUMBER, key)
    if not parts:
        return "", 0
    prefix = parts[1] or ""
    return prefix.replace(" ", ""), int(parts[2])


def door_readings(key: str, *, hyphenated: bool) -> Iterator[tuple[str, str, int]]:
    """Other doors that a typed one may stand for: the key, a unit that it held, and the faults."""
    if key.isdigit():
        if hyphenated and len(key) > 2:
            yield f"{key[:-2]}-{key[-2:]}", "", faults.NUMBER_RESPELLED
        return
    if ends := _RANGE.fullmatch(key):
        low, high = ends.groups()
        if hyphenated and len(high) == 2:
            yield low + high, "", faults.NUMBER_RESPELLED
        yield f"{low}-{_written_out(low, high)}", "", faults.NUMBER_RESPELLED
        for kept in range(1, len(high)):
            if len(low) == len(high) and low[:-kept] == high[:-kept]:
                yield f"{low}-{high[-kept:]}", "", faults.NUMBER_RESPELLED
        yield low, "", faults.NUMBER_IN_RANGE
        if len(high) >= len(low) and number_range(key):
            yield high, "", faults.NUMBER_IN_RANGE
    if joined := _WITH_UNIT.fullmatch(key):
        fault = faults.NUMBER_JOINS_UNIT if "/" in key else faults.NUMBER_HOLDS_UNIT
        yield joined[1], joined[2] or joined[3], fault
    if joined := _AFTER_UNIT.fullmatch(key):
        yield joined[2], joined[1], faults.NUMBER_HOLDS_UNIT


def number_range(key: str) -> range:
    """Return the numbers that `1210-18` or `1210-1218` covers on its side of the street, or none."""
    ends = re.fullmatch(r"(\d{1,9})-(\d{1,9})", key)
    if not ends:
        return range(0)
    low = int(ends[1])
    high = int(_written_out(ends[1], ends[2]))
    if not low < high <= low + _WIDEST_RANGE:
        return range(0)
    is_one_side = (high - low) % 2 == 0
    return range(low, high + 1, 2 if is_one_side else 1)


def block_range(key: str) -> tuple[str, range]:
    """Return the block and the numbers on its side of the street of `33-15TO35`, or no numbers."""
    ends = re.fullmatch(rf"(\d+)-(\d\d){BLOCK_RANGE}(\d\d)", key)
    if not ends:
        return "", range(0)
    low, high = int(ends[2]), int(ends[3])
    is_one_side = (high - low) % 2 == 0
    return ends[1], range(low, high + 1, 2 if is_one_side else 1)


def _written_out(low: str, high: str) -> str:
    """Return a range's high end in full: the `18` of `1210-18` is `1218`."""
    left_out = max(0, len(low) - len(high))
    return low[:left_out] + high


def unit_parts(text: str) -> list[tuple[str, str]]:
    """Return each designator with its value: `BLDG 2 APT 4 B` gives `BLDG 2` and `APT 4B`."""
    words = text.split()
    has_floor = any(UNIT_TYPES.get(word) == "FL" for word in words)
    parts: list[tuple[str, str]] = []
    for position, word in enumerate(words):
        last_kind, last_value = parts[-1] if parts else ("", "")
        awaits_value = bool(parts) and not last_value
        previous = words[position - 1] if position else ""
        is_floor_after_ordinal = UNIT_TYPES.get(word) == "FL" and _is_ordinal(previous) and previous != last_value
        if is_floor_after_ordinal:
            parts[-1] = ("FL", last_value)
        elif awaits_value and word in ("#", "NO", "NUMBER") and position < len(words) - 1:
            continue
        elif word in UNIT_TYPES:
            # Of two designators in a row, as in APT UNIT 4, the second counts.
            if awaits_value and last_kind not in DISTINCT_UNIT_TYPES:
                parts.pop()
            parts.append((UNIT_TYPES[word], ""))
        elif awaits_value or (parts and not _is_ordinal(word)):
            parts[-1] = (last_kind, f"{last_value} {_in_digits(word, has_floor)}".strip())
        else:
            parts.append(("", _in_digits(word, has_floor)))
    return parts


def _in_digits(word: str, has_floor: bool) -> str:
    """`TWO` and `SECOND` are `2`. So is `2ND`, where it numbers a floor."""
    ordinal = _ORDINAL.fullmatch(word)
    if ordinal and has_floor:
        return ordinal[1]
    return str(ORDINALS.get(word) or CARDINALS.get(word) or word)


def _is_ordinal(word: str) -> bool:
    return word in ORDINALS or bool(_ORDINAL.fullmatch(word))


@lru_cache(maxsize=100_000)
def unit_keys(text: str) -> tuple[str, str, str]:
    """Return a unit's keys from strict to loose: with the designator, without it, and without leading zeros too."""
    # The same unit said twice, as in `STE 100 # 100`, counts once.
    kind_by_value = {}
    for kind, value in unit_parts(text):
        plain_value = _LOOSE_SEPARATOR.sub("", value).replace(" ", "-")
        if kind in DISTINCT_UNIT_TYPES or not plain_value:
            plain_value = kind + plain_value
        kind_by_value[plain_value] = kind
    kinds = " ".join(sorted(kind_by_value.values()))
    values = " ".join(sorted(kind_by_value))
    return f"{kinds}:{values}", values, _PADDING.sub("", values)


def without_floor(text: str) -> str:
    """Return a unit with its floor left out, or an empty text if it has no floor or nothing else."""
    if "FL" not in text:
        return ""
    others = [part for part in unit_parts(text) if part[0] != "FL"]
    return " ".join(f"{kind or '#'} {value}" for kind, value in others) if others != unit_parts(text) else ""
