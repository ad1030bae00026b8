"""Reading a text as a corner or a block."""

import re

import polars as pl

from cbr.address.parse.cleaning import LONGEST, clean
from cbr.address.parse.vocabulary import COMMON_TYPES, TYPES

_JOINER = re.compile(r"\s*(?:&+|(?<!\d)/|/(?!\d\b)|\\|@|\+)\s*|\s+(?:AND|AT|X)\s+")
_MAY_BE_CORNER = r"(?i)[&/\\@+]|\s(?:AND|AT|X)\s"
# Words before the first street, as in AT THE NW CORNER OF.
_LEAD = re.compile(
    r"^(?:(?:AT |ON )?(?:THE )?(?:[NS][EW] |(?:NORTH|SOUTH) ?(?:EAST|WEST) )?"
    r"(?:CORNER|COR|CNR|INTERSECTION|JCT|JUNCTION)\.? (?:OF )?|AT |ON )"
)
_PLURAL_TYPE = re.compile(r"([^,]+) ([A-Z]+)S\b\.?(.*)")
_BLOCK_WORD = r"(?:BLOCK|BLK|BLCK)"
# 1300 BLK, 1300-1399 BLK, UNIT BLOCK, BLOCK OF 1300 or 13XX, and then the street.
_BLOCK = (
    rf"^(?:THE )?(?:(?<low>\d{{1,6}}|UNIT)(?:-(?<high>\d{{1,6}}))?[ -]?{_BLOCK_WORD}"
    rf"|{_BLOCK_WORD} (?:OF )?(?<after>\d{{1,6}})"
    rf"|(?<hundreds>\d{{1,4}})XX(?: {_BLOCK_WORD})?) (?:, )?(?:OF )?(?<street>.+)"
)
_MOST_JOINERS = 3


def corner_texts(texts: pl.Series) -> pl.DataFrame:
    """Return a row for each reading of a text as a corner: the text's `position`, its `first` and `second` street."""
    may_be_corner = texts.str.contains(_MAY_BE_CORNER) & (texts.str.len_chars() <= LONGEST)
    positions = may_be_corner.arg_true()
    rows = []
    for position, text in zip(positions, texts[positions], strict=True):
        rows += [(position, first, second) for first, second in _corner_readings(text)]
    return pl.DataFrame(rows, {"position": pl.UInt32, "first": pl.String, "second": pl.String}, orient="row")


def _corner_readings(text: str) -> list[tuple[str, str]]:
    """Return each way to divide a text into two streets. The second has the place, if there is one."""
    text = " ".join(text.upper().split())
    text = _LEAD.sub("", text)
    readings = []
    for joiner in list(_JOINER.finditer(text))[:_MOST_JOINERS]:
        first = text[: joiner.start()].strip(" ,")
        second = text[joiner.end() :]
        if not first or not second:
            continue
        with_type = _with_shared_type(first, second)
        if with_type:
            readings.append(with_type)
        if not _has_door(first) and not _has_door(second):
            readings.append((first, second))
    return readings


def _with_shared_type(first: str, second: str) -> tuple[str, str] | None:
    """Read `MAIN` and `ELM STS` as `MAIN ST` and `ELM ST`, if the second street has such a plural."""
    plural = _PLURAL_TYPE.fullmatch(second)
    if not plural:
        return None
    name, street_type, place = plural.groups()
    plural_is_a_type = street_type != "ST" and f"{street_type}S" in TYPES
    if street_type not in TYPES or plural_is_a_type:
        return None
    return f"{first} {street_type}", f"{name} {street_type}{place}"


def _has_door(text: str) -> bool:
    """Say whether a text begins with a house number, and not with a numbered street such as `5 AVE`."""
    words = text.replace(",", " ").replace(".", " ").split()
    if len(words) < 2 or not words[0].isdigit():
        return False
    return TYPES.get(words[1]) not in COMMON_TYPES and words[1] != "MILE"


def block_texts(texts: pl.Series) -> pl.DataFrame:
    """Return for each text that names a block its `position`, `low` and `high` number, and `street` with its place."""
    cleaned = clean(texts.str.head(LONGEST))
    groups = cleaned.str.extract_groups(_BLOCK).struct.unnest()
    digits = pl.coalesce(pl.col("low").replace("UNIT", "0"), "after", pl.col("hundreds") + "00")
    number = digits.cast(pl.Int64)
    # A number within a block, as in 1350 BLK, stands for all of it.
    whole_hundred = number // 100 * 100
    low = pl.when(pl.col("high").is_null()).then(whole_hundred).otherwise(number)
    high = pl.col("high").cast(pl.Int64).fill_null(low + 99)
    blocks = groups.select("street", low=low, high=high)
    return blocks.with_row_index("position").drop_nulls()
