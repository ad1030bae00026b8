"""Rarer ways to write an address, rewritten into the usual one. Texts are clean, with a space at each end."""

from cbr.address.parse.cleaning import UNIT_WORD
from cbr.address.parse.vocabulary import DIRECTIONS, TYPES
from cbr.address.text_ops import Texts, change_where, extracted, mapped, replace_where

_SPANISH_TYPE = "CALLE|CLL|AVENIDA|CAMINO|CAMINITO|CERRADA|PASEO|VEREDA"
_URBANIZATION = rf"(^|,) (?:URB|URBANIZACION|URBANIZATION) ([A-Z ]+?) (?:, |(# |\d|[A-Z]-?\d|(?:{_SPANISH_TYPE}) ))"
_REWRITES = [
    # The number after a Spanish street.
    (rf"^ ((?:{_SPANISH_TYPE}|AVE) [^,#]+) (?:#|NUM|NO) (\d+[A-Z]?) ", " $2 $1 "),
    (rf"^ ((?:{_SPANISH_TYPE}) [^,#\d]+) (\d+[A-Z]?) (,|$)", " $2 $1 $3"),
    # There, O is Oeste.
    (rf" ((?:{_SPANISH_TYPE}) [^,]+ [NS]?)O (,|$)", " ${1}W $2"),
    # 105JUNIPER AVE and 12NW OAK ST, but not 12AB OAK ST or 21ST CENTURY INC.
    (r"^ (\d+)([A-Z]{3,}|[NS][EW]|MT|FT|DR) ", " $1 $2 "),
    # 730ST JOHN AVE. Only a number that ends in 1 has an ordinal in ST, and few streets are numbered past 999.
    (r"^ (\d*[02-9]|\d*11|\d{4,})ST ([A-Z]{3})", " $1 ST $2"),
    # N 64 W 23760 is one number of a grid, and 1210 TO 1214 a range.
    (r"^ ([NS]) (\d+) ([EW]) (\d+) ([A-Z]{3}\S* [A-Z])", " $1$2$3$4 $5"),
    (r"^ (\d+) (?:TO|THRU) (\d+) ", " $1-$2 "),
    # SUITE 110-3405 ELM RD.
    (rf"^ ({UNIT_WORD}|#) ([A-Z]?\d+[A-Z]?|[A-Z])-(\d+[A-Z]?) ([A-Z]|\d+(?:ST|ND|RD|TH) )", " $1 $2 , $3 $4"),
    # After a house number, RR is a ranch road and no rural route.
    (r"^ (\d+[A-Z]?(?: [NSEW]| NORTH| SOUTH| EAST| WEST)?) RR ?(\d+) (,|$|[^B]|B[^OX])", " $1 RR-$2 $3"),
]
_ANY_REWRITE = "|".join(pattern for pattern, _ in _REWRITES)
_TWO_NUMBERS = r"^ \d\S* (?:.* )?\d\S* \S"


def split_urbanization(texts: Texts) -> tuple[Texts, Texts]:
    """Return the texts without their Puerto Rican urbanization, and its name or None."""
    return replace_where(texts, _URBANIZATION, "$1 $3"), extracted(texts, _URBANIZATION, 2)


def in_usual_order(texts: Texts) -> Texts:
    """Return the texts with the number first and apart, and with each line only once."""
    texts = change_where(texts, _ANY_REWRITE, _rewritten)
    return change_where(texts, _TWO_NUMBERS, lambda chosen: mapped(chosen, _said_once))


def _rewritten(texts: Texts) -> Texts:
    for pattern, replacement in _REWRITES:
        texts = replace_where(texts, pattern, replacement)
    return texts


def _said_once(text: str) -> str:
    """Drop a repetition of the number and the street."""
    if text[: text.index(" ", 1) + 2] not in text[1:]:
        return text
    words = text.split()
    plain = [TYPES.get(word) or DIRECTIONS.get(word, word) for word in words]
    again = words.index(words[0], 1)
    first, second = plain[: again - (words[again - 1] == ",")], plain[again:]
    same = next((at for at, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1]), None)
    same = min(len(first), len(second)) if same is None else same
    if same == len(first) > 1:
        words = words[again:]
    elif same > 2 and first[same - 1] in TYPES:
        words = words[: again - (words[again - 1] == ",")] + words[again + same :]
    return f" {' '.join(words)} "
