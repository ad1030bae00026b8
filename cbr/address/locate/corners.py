"""Reading a text as a corner or a block."""

import re

import polars as pl

from cbr.address.parse.cleaning import LONGEST, clean
from cbr.address.parse.vocabulary import COMMON_TYPES, TYPES

_JOINER = re.compile(r"\s*(?:&+|(?<!\d)/|/(?!\d\b)|\\|@|\+)\s*|\s+(?:AND|AT|X)\s+")
_MAY_BE_CORNER = r"(?i)[&/\\@+]|\s(?:AND|AT|X)\s"
_LEAD = re.compile(
    r"^(?:(?:AT |ON )?(?:THE )?(?:[NS][EW] |(?:NORTH|SOUTH) ?(?:EAST|WEST) )?"
    r"(?:CORNER|COR|CNR|INTERSECTION|JCT|JUNCTION)\.? (?:OF )?|AT |ON )"
)
_BLOCK = r"(?:BLOCK|BLK|BLCK)"
_BLOCKS = (
    rf"^(?:THE )?(?:(?<low>\d{{1,6}}|UNIT)(?:-(?<high>\d{{1,6}}))?[ -]?{_BLOCK}|{_BLOCK} (?:OF )?(?<after>\d{{1,6}})"
    rf"|(?<hundreds>\d{{1,4}})XX(?: {_BLOCK})?) (?:, )?(?:OF )?(?<street>.+)"
)
_MOST_JOINERS = 3


def may_be_corners(texts: pl.Series) -> pl.Series:
    """Say which texts join two things."""
    return texts.str.contains(_MAY_BE_CORNER) & (texts.str.len_chars() <= LONGEST)


def corner_readings(text: str) -> list[tuple[str, str]]:
    """Return each way to divide a text into two streets. The second has the place, if there is one."""
    text = _LEAD.sub("", " ".join(text.upper().split()))
    found = []
    for joiner in list(_JOINER.finditer(text))[:_MOST_JOINERS]:
        first, second = text[: joiner.start()].strip(" ,"), text[joiner.end() :]
        # In MAIN & ELM STS, the type is that of both.
        shared = re.fullmatch(r"([^,]+) ([A-Z]+)S\b\.?(.*)", second)
        if shared and shared[2] in TYPES and f"{shared[2]}S" not in TYPES.keys() - {"STS"} and first:
            found.append((f"{first} {shared[2]}", f"{shared[1]} {shared[2]}{shared[3]}"))
        if first and second and not _has_door(first) and not _has_door(second):
            found.append((first, second))
    return found


def _has_door(text: str) -> bool:
    """Say whether a text begins with a house number, and not with a numbered street such as `5 AVE`."""
    number, *rest = text.replace(",", " ").replace(".", " ").split() or [""]
    return number.isdigit() and bool(rest) and TYPES.get(rest[0]) not in COMMON_TYPES and rest[0] != "MILE"


def blocks(texts: pl.Series) -> pl.DataFrame:
    """Return the `low` and `high` number and the `street`, with its place, of each text that names a block."""
    found = clean(texts.str.head(LONGEST)).str.extract_groups(_BLOCKS).struct.unnest()
    number = pl.coalesce(pl.col("low").replace("UNIT", "0"), "after", pl.col("hundreds") + "00").cast(pl.Int64)
    # A number within a block, as in 1350 BLK, stands for all of it.
    low = pl.when(pl.col("high").is_null()).then(number // 100 * 100).otherwise(number)
    return found.select("street", low=low, high=pl.col("high").cast(pl.Int64).fill_null(low + 99))
