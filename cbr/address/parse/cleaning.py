"""One spelling of letters and punctuation."""

import polars as pl

from cbr.address.parse.vocabulary import BRANCHES, ELSEWHERE
from cbr.address.text_ops import (
    Texts,
    change_where,
    for_each,
    or_else,
    replace_where,
    replaced,
    replaced_many,
    stripped,
    upper,
)

LONGEST = 500
# What stands for the house number and the unit in a masked text.
DOOR, UNIT = "@", "%"

_SPELLED = {
    "½": " 1/2",
    "¼": " 1/4",
    "¾": " 3/4",
    "⁄": "/",
    "º": "",
    "°": "",
    "ß": "SS",
    "Ø": "O",
    "–": "-",
    "—": "-",
    "‑": "-",
    "−": "-",
    "’": "",
    "‘": "",
    "ʻ": "",
    "´": "",
}
UNIT_WORD = r"APT|APARTMENT|APTO|UNIT|STE|SUITE|SPC|SPACE|TRLR|TRAILER|RM|ROOM|LOT"
# A bracket counts if it names a unit, a route's branch or another place. Any other is a remark.
_TELLING_BRACKET = (
    rf"[(\[]\s*((?:(?:{UNIT_WORD}|FL|FLOOR|BLDG)\b\.?|#)[^)\]]{{1,8}}|REAR|UPPER|LOWER"
    rf"|[A-Z]|\d{{1,2}}[A-Z]?|{'|'.join(BRANCHES)}"
    rf"|[^)\]]*\b(?:{'|'.join(sorted(ELSEWHERE - {'NEAR', 'BETWEEN', 'VACANT', 'DOORS'}))}|NEXT DOOR)\b[^)\]]*)[)\]]"
)


def _unaccented(texts: pl.Series) -> pl.Series:
    return texts.str.replace_many(_SPELLED).str.normalize("NFKD").str.replace_all(r"[\p{M}\p{Cf}]", "")


def clean(texts: pl.Series) -> pl.Series:
    """Return texts in capitals without accents, with one space around every word and every comma."""
    return for_each(cleaned, texts)


def cleaned(texts: Texts) -> Texts:
    """Return `clean` for a series, or for one text of plain ASCII."""
    texts = upper(change_where(or_else(texts, ""), r"[^\x00-\x7f]", _unaccented))
    texts = change_where(texts, r"[^A-Z0-9 ,#.]|\.\S|\d\.", _without_oddities)
    texts = replaced_many(" " + texts + " ", {",": " , ", "#": " # ", ".": " "})
    texts = replace_where(
        texts, rf" (ST|AVE|RD|DR|STREET)?({UNIT_WORD}|FL|BLDG)(\d)| (ST|AVE|RD|STREET)(UNIT|APT) ", " $1$4 $2$5 $3"
    )
    return stripped(replace_where(replaced(texts, r"  +", " "), r"(?:, ){2,}", ", "), " ,")


def _without_oddities(texts: Texts) -> Texts:
    texts = replace_where(texts, r"(\d)\.0+\b", "$1")
    texts = replace_where(texts, r"^\s*(\d+)\.5\b", "$1 1/2")
    texts = replace_where(texts, _TELLING_BRACKET, " $1 ")
    texts = replace_where(texts, r"\b([A-Z])\.([A-Z])\b\.?(?:([A-Z])\b)?", "$1$2$3 ")
    texts = replaced(texts, r"<BR ?/?>|[(\[][^)\]]*[)\]]|[\r\n;|]", ",")
    texts = replaced_many(texts, {",": " , ", "#": " # ", "&": " & ", "@": " AT ", "'": "", "`": ""})
    texts = replaced(" " + texts + " ", r"[^\p{L}0-9,#&/-]{2,}|[^\p{L}0-9,#&/ -]", " ")
    texts = replace_where(texts, r"(\d) ?- (\d)|(\d) -(\d)", "$1$3-$2$4")
    texts = replace_where(texts, r"(\d)-(\d/\d)", "$1 $2")
    texts = replace_where(texts, r"([A-Z]{2}|\d(?:ST|ND|RD|TH))[-/]|[-/]([A-Z]{2})", "$1 $2")
    return replace_where(texts, r"-+ | -+", " ")


def comparable(texts: pl.Series) -> pl.Series:
    """Return the form in which two inputs that count as the same are equal."""
    return for_each(lambda own: replaced(cleaned(own), " , ", " "), texts)
