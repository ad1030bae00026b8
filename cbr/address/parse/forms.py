"""Rarer ways to write an address, rewritten into the usual one. A text is clean, with a space at each end."""

import re

from cbr.address.parse.cleaning import UNIT_WORD
from cbr.address.parse.doors import BLOCK_RANGE
from cbr.address.parse.vocabulary import DIRECTIONS, TYPES

_SPANISH_TYPE = "CALLE|CLL|AVENIDA|CAMINO|CAMINITO|CERRADA|PASEO|VEREDA"
_URBANIZATION = rf"(^|,) (?:URB|URBANIZACION|URBANIZATION) ([A-Z ]+?) (?:, |(# |\d|[A-Z]-?\d|(?:{_SPANISH_TYPE}) ))"
_REWRITES = [
    # The number after a Spanish street.
    (rf"^ ((?:{_SPANISH_TYPE}|AVE) [^,#]+) (?:#|NUM|NO) (\d+[A-Z]?) ", r" \2 \1 "),
    (rf"^ ((?:{_SPANISH_TYPE}) [^,#\d]+) (\d+[A-Z]?) (,|$)", r" \2 \1 \3"),
    # There, O is Oeste.
    (rf" ((?:{_SPANISH_TYPE}) [^,]+ [NS]?)O (,|$)", r" \1W \2"),
    # 105JUNIPER AVE and 12NW OAK ST, but not 12AB OAK ST or 21ST CENTURY INC.
    (r"^ (\d+)([A-Z]{3,}|[NS][EW]|MT|FT|DR) ", r" \1 \2 "),
    # 730ST JOHN AVE. Only a number that ends in 1 has an ordinal in ST, and few streets are numbered past 999.
    (r"^ (\d*[02-9]|\d*11|\d{4,})ST ([A-Z]{3})", r" \1 ST \2"),
    # N 64 W 23760 is one number of a grid, and 1210 TO 1214 a range.
    (r"^ ([NS]) (\d+) ([EW]) (\d+) ([A-Z]{3}\S* [A-Z])", r" \1\2\3\4 \5"),
    (r"^ (\d+) (?:TO|THRU) (\d+) ", r" \1-\2 "),
    # 33-15 TO 33-35 is one range too, in Queens.
    (r"^ (\d+)-(\d\d) (?:TO|THRU) \1-(\d\d) ", rf" \1-\2{BLOCK_RANGE}\3 "),
    # SUITE 110-3405 ELM RD.
    (rf"^ ({UNIT_WORD}|#) ([A-Z]?\d+[A-Z]?|[A-Z])-(\d+[A-Z]?) ([A-Z]|\d+(?:ST|ND|RD|TH) )", r" \1 \2 , \3 \4"),
    # After a house number, RR is a ranch road and no rural route.
    (r"^ (\d+[A-Z]?(?: [NSEW]| NORTH| SOUTH| EAST| WEST)?) RR ?(\d+) (,|$|[^B]|B[^OX])", r" \1 RR-\2 \3"),
]
# A text needs a rewrite only if it begins with one of these, or has one of the words below.
_UNUSUAL_START = re.compile(rf" (?:\d+[A-Z]{{2}}|(?:[NS]|AVE|{UNIT_WORD}|#) )")
_CALLS_FOR_REWRITE = re.compile(rf" (?:RR|(?:TO|THRU|{_SPANISH_TYPE}) )")


def split_urbanization(text: str) -> tuple[str, str]:
    """Return a text without its Puerto Rican urbanization, and that one's name or a blank."""
    urbanization = " URB" in text and re.search(_URBANIZATION, text)
    if not urbanization:
        return text, ""
    return re.sub(_URBANIZATION, r"\1 \3", text), urbanization[2]


def in_usual_order(text: str) -> str:
    """Return a text with the number first and apart, and with each line only once."""
    if _CALLS_FOR_REWRITE.search(text) or _UNUSUAL_START.match(text):
        for pattern, replacement in _REWRITES:
            text = re.sub(pattern, replacement, text)
    number = text[1 : text.find(" ", 1)]
    is_repeated = number[:1].isdigit() and f" {number} " in text[1:-1]
    return _said_once(text) if is_repeated else text


def _said_once(text: str) -> str:
    """Drop a repetition of the number and the street: `12 MAIN ST , 12 MAIN STREET APT 4` keeps its second line."""
    words = text.split()
    second_start = words.index(words[0], 1)
    first_stop = second_start - 1 if words[second_start - 1] == "," else second_start
    in_full = [TYPES.get(word) or DIRECTIONS.get(word, word) for word in words]
    first_line = in_full[:first_stop]

    shared_count = 0
    for word, repeated_word in zip(first_line, in_full[second_start:], strict=False):
        if word != repeated_word:
            break
        shared_count += 1
    if shared_count == len(first_line) > 1:
        words = words[second_start:]
    elif shared_count > 2 and first_line[shared_count - 1] in TYPES:
        words = words[:first_stop] + words[second_start + shared_count :]
    return f" {' '.join(words)} "
