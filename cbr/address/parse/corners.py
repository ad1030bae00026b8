"""Reading a text as a corner or a block."""

import re
from typing import NamedTuple

from cbr.address.parse.cleaning import LONGEST, clean
from cbr.address.parse.vocabulary import COMMON_TYPES, DIRECTIONS, ROAD_TYPES, TYPES

_JOINER = r"\s*(?:&+|(?<!\d)/|/(?!\d\b)|\\|@|\+)\s*|\s+(?:AND|AT|X)\s+"
_JOINING_SIGN = r"(?i)[&/\\@+]|\s(?:AND|AT|X)\s"
# Words before the first street, as in AT THE NW CORNER OF.
_LEAD = (
    r"^(?:(?:AT |ON )?(?:THE )?(?:[NS][EW] |(?:NORTH|SOUTH) ?(?:EAST|WEST) )?"
    r"(?:CORNER|COR|CNR|INTERSECTION|JCT|JUNCTION)\.? (?:OF )?|AT |ON )"
)
_PLURAL_TYPE = r"([^,]+) ([A-Z]+)S\b\.?(.*)"
_BLOCK_WORD = r"(?:BLOCK|BLK|BLCK)"
# 1300 BLK, 1300-1399 BLK, UNIT BLOCK, BLOCK OF 1300 or 13XX, and then the street.
_BLOCK = (
    rf"(?:THE )?(?:(?P<low>\d{{1,6}}|UNIT)(?:-(?P<high>\d{{1,6}}))?[ -]?{_BLOCK_WORD}"
    rf"|{_BLOCK_WORD} (?:OF )?(?P<after>\d{{1,6}})"
    rf"|(?P<hundreds>\d{{1,4}})XX(?: {_BLOCK_WORD})?) (?:, )?(?:OF )?(?P<street>.+)"
)
_MOST_JOINERS = 3


class Corner(NamedTuple):
    """Two streets as they were typed. The second has the place, if there is one."""

    first: str
    second: str


class Block(NamedTuple):
    """The numbers from `low` to `high` on a `street`, which is typed with its place."""

    low: int
    high: int
    street: str


def corner_readings(text: str) -> list[Corner]:
    """Return each way to read a text as two streets, neither of which has a house number."""
    readings = []
    for first, second in _halves(text):
        with_type = _with_shared_type(first, second)
        if with_type:
            readings.append(with_type)
        if not _has_door(first) and not _has_door(second):
            readings.append(Corner(first, second))
    return readings


def junction_pairs(text: str) -> tuple[Corner, Corner] | None:
    """Read `A & B & C, TOWN` as the corners `A & B, TOWN` and `B & C, TOWN`, if a text names three streets."""
    for first, rest in _halves(text)[:1]:
        for second, third in _halves(rest)[:1]:
            if not any(map(_has_door, (first, second, third))):
                _, comma, place = third.partition(",")
                return Corner(first, f"{second}{comma}{place}"), Corner(second, third)
    return None


def is_corner(text: str, *, may_be_address: bool) -> bool:
    """Say by its words alone whether a text names a corner.

    `ELM ST & MAIN` does. `ELM & MAIN ST` does unless it `may_be_address`, as `SMITH & SONS , 12 MAIN ST` is.
    """
    if re.match(r"\D*CORNER OF ", clean(text[:LONGEST])):
        return True
    for corner in (*corner_readings(text), *_halves(text)):
        first = clean(corner.first).split()
        if len(first) > 1 and "," not in first and not first[0].isdigit() and _ends_street(first[-1]):
            return True
    if may_be_address:
        return False
    return any(not ROAD_TYPES.isdisjoint(clean(corner.second).split()[1:]) for corner in corner_readings(text))


def read_block(text: str) -> Block | None:
    """Return the block that a text names, if it does."""
    cleaned = clean(text[:LONGEST])
    block = ("BL" in cleaned or "XX" in cleaned) and re.fullmatch(_BLOCK, cleaned)
    if not block:
        return None
    digits = block["low"] or block["after"] or f"{block['hundreds']}00"
    number = 0 if digits == "UNIT" else int(digits)
    if block["high"]:
        return Block(number, int(block["high"]), block["street"])
    # A number within a block, as in 1350 BLK, stands for all of it.
    whole_hundred = number // 100 * 100
    return Block(whole_hundred, whole_hundred + 99, block["street"])


def is_block(text: str) -> bool:
    """Say whether a text names a block, perhaps after a remark and a comma."""
    parts = text[:LONGEST].split(",")
    return any(read_block(",".join(parts[start:])) for start in range(min(len(parts), _MOST_JOINERS)))


def _halves(text: str) -> list[Corner]:
    """Return the text before and after each joining sign or word."""
    if len(text) > LONGEST or not re.search(_JOINING_SIGN, text):
        return []
    text = " ".join(text.upper().split())
    text = re.sub(_LEAD, "", text)
    halves = []
    for joiner in list(re.finditer(_JOINER, text))[:_MOST_JOINERS]:
        first = text[: joiner.start()].strip(" ,")
        second = text[joiner.end() :]
        if first and second:
            halves.append(Corner(first, second))
    return halves


def _ends_street(word: str) -> bool:
    return word in ROAD_TYPES or word in DIRECTIONS or word.isdigit()


def _with_shared_type(first: str, second: str) -> Corner | None:
    """Read `MAIN` and `ELM STS` as `MAIN ST` and `ELM ST`, if the second street has such a plural."""
    plural = re.fullmatch(_PLURAL_TYPE, second)
    if not plural:
        return None
    name, street_type, place = plural.groups()
    plural_is_a_type = street_type != "ST" and f"{street_type}S" in TYPES
    if street_type not in TYPES or plural_is_a_type:
        return None
    return Corner(f"{first} {street_type}", f"{name} {street_type}{place}")


def _has_door(text: str) -> bool:
    """Say whether a text begins with a house number, and not with a numbered street such as `5 AVE`."""
    words = text.replace(",", " ").replace(".", " ").split()
    if len(words) < 2 or not words[0].isdigit():
        return False
    return TYPES.get(words[1]) not in COMMON_TYPES and words[1] != "MILE"
