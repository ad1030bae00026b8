"""Rarer ways to write an address, rewritten into the usual one. Texts are clean, with a space at each end."""

import polars as pl

from cbr.address.parse.cleaning import UNIT_WORD, replace_where
from cbr.address.parse.vocabulary import DIRECTIONS, TYPES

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


def split_urbanization(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return the texts without their Puerto Rican urbanization, and its name or null."""
    return replace_where(texts, _URBANIZATION, "$1 $3"), texts.str.extract(_URBANIZATION, 2)


def in_usual_order(texts: pl.Series) -> pl.Series:
    """Return the texts with the number first and apart, and with each line only once."""
    if len(rows := texts.str.contains(_ANY_REWRITE).arg_true()):
        chosen = texts.gather(rows)
        for pattern, replacement in _REWRITES:
            chosen = replace_where(chosen, pattern, replacement)
        texts = texts.clone().scatter(rows, chosen)
    start = pl.col("text").str.extract(r"^ \d\S* \S", 0)
    rows = texts.to_frame("text").select(pl.col("text").str.slice(1).str.contains(start, literal=True)).to_series()
    rows = rows.arg_true()
    return texts.clone().scatter(rows, list(map(_said_once, texts.gather(rows)))) if len(rows) else texts


def _said_once(text: str) -> str:
    """Drop a repetition of the number and the street."""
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
