"""One spelling of letters and punctuation."""

import re
import unicodedata
from functools import lru_cache

from cbr.address.parse.vocabulary import BRANCHES, ELSEWHERE

LONGEST = 500
# What stands for the house number and the unit in a masked text.
DOOR = "@"
UNIT = "%"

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
# A bracket counts if it names a unit, a directional, a route's branch or another place. Any other is a remark.
_TELLING_BRACKET = (
    rf"[(\[]\s*((?:(?:{UNIT_WORD}|FL|FLOOR|BLDG)\b\.?|#)[^)\]]{{1,8}}|REAR|UPPER|LOWER"
    rf"|[A-Z]|[NS]\.?[EW]\.?|NORTH|SOUTH|EAST|WEST|\d{{1,2}}[A-Z]?|{'|'.join(BRANCHES)}"
    rf"|[^)\]]*\b(?:{'|'.join(sorted(ELSEWHERE - {'NEAR', 'BETWEEN', 'VACANT', 'DOORS'}))}|NEXT DOOR)\b[^)\]]*)[)\]]"
)
_ODDITY = re.compile(r"[^A-Z0-9 ,#.]|\.\S|\d\.")
# APT4, STAPT4 and STUNIT.
_GLUED_UNIT = re.compile(rf" (ST|AVE|RD|DR|STREET)?({UNIT_WORD}|FL|BLDG)(\d)| (ST|AVE|RD|STREET)(UNIT|APT) ")
_MAY_HAVE_GLUED_UNIT = re.compile(r"[A-Z](?:\d|UNIT |APT )")
_SIGNS = str.maketrans({",": " , ", "#": " # ", "&": " & ", "@": " AT ", "'": "", "`": ""})


@lru_cache(maxsize=1_000)
def clean(text: str) -> str:
    """Return a text in capitals without accents, with one space around every word and every comma.

    `12 Peña St., Apt.4` gives `12 PENA ST , APT 4`.
    """
    if not text.isascii():
        text = _unaccented(text)
    text = text.upper()
    if _ODDITY.search(text):
        text = _without_oddities(text)
    text = f" {text} ".replace(",", " , ").replace("#", " # ").replace(".", " ")
    if _MAY_HAVE_GLUED_UNIT.search(text):
        text = _GLUED_UNIT.sub(r" \1\4 \2\5 \3", text)
    text = " ".join(text.split())
    while ", ," in text:
        text = text.replace(", ,", ",")
    return text.strip(" ,")


def comparable(text: str) -> str:
    """Return the form in which two inputs that count as the same are equal: clean, and with no commas."""
    return clean(text).replace(" , ", " ")


def _unaccented(text: str) -> str:
    """Drop accents and invisible marks. Any other sign beyond ASCII becomes one that is later read as a space."""
    kept = []
    for character in unicodedata.normalize("NFKD", text.translate(str.maketrans(_SPELLED))):
        category = unicodedata.category(character)
        if character.isascii() or category.startswith("L"):
            kept.append(character)
        elif not category.startswith("M") and category != "Cf":
            kept.append("?")
    return "".join(kept)


def _without_oddities(text: str) -> str:
    """Rewrite what is neither a letter, a digit, a comma nor a number sign."""
    if "." in text:
        # A spreadsheet's 12.0 and 114.5.
        text = re.sub(r"(\d)\.0+\b", r"\1", text)
        text = re.sub(r"^\s*(\d+)\.5\b", r"\1 1/2", text)
    if "(" in text or "[" in text:
        text = re.sub(_TELLING_BRACKET, r" \1 ", text)
    if "." in text:
        # Initials, as in N.W. and U.S.A.
        text = re.sub(r"\b([A-Z])\.([A-Z])\b\.?(?:([A-Z])\b)?", r"\1\2\3 ", text)
    # A line break, a remark in brackets and a semicolon each divide as a comma does.
    text = re.sub(r"<BR ?/?>|[(\[][^)\]]*[)\]]|[\r\n;|]", ",", text)
    text = f" {text} ".translate(_SIGNS).replace("_", " ")
    text = " ".join(re.split(r"[^\w,#&/-]+", text))
    if "-" in text or "/" in text:
        text = _with_plain_hyphens(text)
    return text


def _with_plain_hyphens(text: str) -> str:
    """Keep a hyphen or a slash within a number, as in `34-17` and `1/2`, and make a space of one between words."""
    text = re.sub(r"(\d) ?- (\d)|(\d) -(\d)", r"\1\3-\2\4", text)
    text = re.sub(r"(\d)-(\d/\d)", r"\1 \2", text)
    text = re.sub(r"([A-Z]{2}|\d(?:ST|ND|RD|TH))[-/]|[-/]([A-Z]{2})", r"\1 \2", text)
    return re.sub(r"-+ | -+", " ", text)
