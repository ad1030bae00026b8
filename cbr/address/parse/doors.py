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
# A range of numbers spans a few lots at most.
_WIDEST_RANGE = 100
_DIGITS = re.compile(r"\d{1,9}")
_ORDINAL = re.compile(r"(\d+)(?:ST|ND|RD|TH)")
UNIT_LEVELS = 3


@lru_cache(maxsize=100_000)
def door_key(text: str) -> str:
    """Return one spelling of a house number.

    `44-B` and `044 B` give `44B`. Between digits the gap stays: `34-17`, `530 1/2`.
    """
    if text.isdigit():
        return text.lstrip("0") or "0"
    key = _LOOSE_SEPARATOR.sub("", text)
    return _PADDING.sub("", key if key.isalnum() else re.sub(r"[ -]+(?=\d+/)", " ", re.sub(r"[ -]+", "-", key)))


@lru_cache(maxsize=100_000)
def door_value(key: str) -> int:
    """Where along the street a door lies."""
    digits = _DIGITS.search(key)
    return int(digits[0]) if digits else 0


def door_readings(key: str, *, hyphenated: bool) -> Iterator[tuple[str, str, int]]:
    """Other doors that a typed one may stand for: the key, a unit that it held, and the faults."""
    if key.isdigit():
        if hyphenated and len(key) > 2:
            yield f"{key[:-2]}-{key[-2:]}", "", faults.NUMBER_RESPELLED
        return
    if ends := _RANGE.fullmatch(key):
        low, high = ends.groups()
        yield f"{low}-{low[: max(0, len(low) - len(high))]}{high}", "", faults.NUMBER_RESPELLED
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
    if not (ends := _RANGE.fullmatch(key)) or len(key) > 19:
        return range(0)
    low, high = int(ends[1]), int(ends[1][: max(0, len(ends[1]) - len(ends[2]))] + ends[2])
    return range(low, high + 1, 1 if (high - low) % 2 else 2) if low < high <= low + _WIDEST_RANGE else range(0)


def unit_parts(text: str) -> list[tuple[str, str]]:
    """Each designator with its value: `BLDG 2 APT 4 B` gives `BLDG 2` and `APT 4B`."""
    words = text.split()
    parts: list[tuple[str, str]] = []
    is_floor = any(UNIT_TYPES.get(word) == "FL" for word in words)
    for index, word in enumerate(words):
        ordinal = _ORDINAL.fullmatch(word)
        value = ordinal[1] if ordinal and is_floor else str(ORDINALS.get(word) or CARDINALS.get(word) or word)
        is_open = bool(parts) and not parts[-1][1]
        if (
            UNIT_TYPES.get(word) == "FL"
            and index
            and words[index - 1] != parts[-1][1]
            and _is_ordinal(words[index - 1])
        ):
            parts[-1] = ("FL", parts[-1][1])
        elif is_open and word in ("#", "NO", "NUMBER") and index < len(words) - 1:
            continue
        elif word in UNIT_TYPES:
            if is_open and parts[-1][0] not in DISTINCT_UNIT_TYPES:
                parts.pop()
            parts.append((UNIT_TYPES[word], ""))
        elif parts and (is_open or not _is_ordinal(word)):
            parts[-1] = (parts[-1][0], f"{parts[-1][1]} {value}".strip())
        else:
            parts.append(("", value))
    return parts


def _is_ordinal(word: str) -> bool:
    return word in ORDINALS or bool(_ORDINAL.fullmatch(word))


def unit_keys(text: str) -> tuple[str, str, str]:
    """From strict to loose: with the designator, without it, and without leading zeros too."""
    parts = [(kind, _LOOSE_SEPARATOR.sub("", value).replace(" ", "-")) for kind, value in unit_parts(text)]
    # The same unit said twice, as in `STE 100 # 100`, counts once.
    plain = {(kind if kind in DISTINCT_UNIT_TYPES or not value else "") + value: kind for kind, value in parts}
    values = " ".join(sorted(plain))
    return f"{' '.join(sorted(plain.values()))}:{values}", values, _PADDING.sub("", values)


def without_floor(text: str) -> str:
    """Return a unit with its floor left out, or an empty text if it has no floor or nothing else."""
    if "FL" not in text:
        return ""
    others = [part for part in unit_parts(text) if part[0] != "FL"]
    return " ".join(f"{kind or '#'} {value}" for kind, value in others) if others != unit_parts(text) else ""
