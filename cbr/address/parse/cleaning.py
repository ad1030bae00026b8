"""The first step, on whole columns: one spelling of punctuation, and the parts that vary most set aside.

What is left is a masked text such as `@ N MAIN ST % , SPRINGFIELD`, with `@` for the house number and `%` for the unit.
Many addresses share one, and it is read only once.
"""

from collections.abc import Callable

import polars as pl

from cbr.address.parse.vocabulary import CARDINALS, STATES

LONGEST = 500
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
_UNIT_WORD = r"APT|APARTMENT|APTO|UNIT|STE|SUITE|SPC|SPACE|TRLR|TRAILER|RM|ROOM|LOT"
_UNIT = rf" ((?:(?:{_UNIT_WORD}) (?:NO |# )?|# )(?:[A-Z]{{0,3}}-?\d[A-Z\d/-]*|[A-Z])) "
_WITH_DIGIT = r"[^ 0-9]*[0-9][^ ]*"
_STATE = "|".join(STATES)
_MAILBOX = (
    r" (?:(?:P ?O|POST OFFICE|POSTAL) ?(?:BOX|BX|B|DRAWER)|BOX|APARTADO|PMB"
    r"|RR|R R|RFD|RURAL (?:ROUTE|RTE|RT)|HCR?|PSC|CMR)(?: ?#| NO)? ?\d+[A-Z]? "
)
_POSTAL_ONLY = r" (?:GENERAL DELIVERY|(?:APO|FPO|DPO)(?: ,)? A[AEP]) "


def _only(texts: pl.Series, pattern: str, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Finding a pattern is far quicker than replacing it, so only the rows that need a change get it."""
    rows = texts.str.contains(pattern).arg_true()
    return texts.clone().scatter(rows, change(texts.gather(rows))) if len(rows) else texts


def _where(texts: pl.Series, pattern: str, replacement: str) -> pl.Series:
    return _only(texts, pattern, lambda chosen: chosen.str.replace_all(pattern, replacement))


def _unaccented(texts: pl.Series) -> pl.Series:
    return texts.str.replace_many(_SPELLED).str.normalize("NFKD").str.replace_all(r"[\p{M}\p{Cf}]", "")


def clean(texts: pl.Series) -> pl.Series:
    """Capitals without accents, with one space around every word and every comma."""
    texts = _only(texts.fill_null(""), r"[^\x00-\x7f]", _unaccented).str.to_uppercase()
    texts = _only(texts, r"[^A-Z0-9 ,#.]|\.\S|\d\.", _without_oddities)
    texts = (" " + texts + " ").str.replace_many({",": " , ", "#": " # ", ".": " "})
    texts = _where(
        texts, rf" (ST|AVE|RD|DR|STREET)?({_UNIT_WORD}|FL|BLDG)(\d)| (ST|AVE|RD|STREET)(UNIT|APT) ", " $1$4 $2$5 $3"
    )
    return _where(texts.str.replace_all(r"  +", " "), r"(?:, ){2,}", ", ").str.strip_chars(" ,")


def _without_oddities(texts: pl.Series) -> pl.Series:
    texts = _where(texts, r"(\d)\.0+\b", "$1")
    texts = _where(texts, r"^\s*(\d+)\.5\b", "$1 1/2")
    # A bracket that names a unit counts; any other is a remark.
    texts = _where(
        texts, rf"[(\[]\s*((?:(?:{_UNIT_WORD}|FL|FLOOR|BLDG)\b\.?|#)[^)\]]{{1,8}}|REAR|UPPER|LOWER)[)\]]", " $1 "
    )
    texts = _where(texts, r"\b([A-Z])\.([A-Z])\b\.?(?:([A-Z])\b)?", "$1$2$3 ")
    texts = texts.str.replace_all(r"<BR ?/?>|[(\[][^)\]]*[)\]]|[\r\n;|]", ",")
    texts = texts.str.replace_many({",": " , ", "#": " # ", "&": " & ", "@": " AT ", "'": "", "`": ""})
    texts = (" " + texts + " ").str.replace_all(r"[^\p{L}0-9,#&/-]{2,}|[^\p{L}0-9,#&/ -]", " ")
    texts = _where(texts, r"(\d) ?- (\d)|(\d) -(\d)", "$1$3-$2$4")
    texts = _where(texts, r"(\d)-(\d/\d)", "$1 $2")
    texts = _where(texts, r"([A-Z]{2}|\d(?:ST|ND|RD|TH))[-/]|[-/]([A-Z]{2})", "$1 $2")
    return _where(texts, r"-+ | -+", " ")


def comparable(texts: pl.Series) -> pl.Series:
    """Return the form in which two inputs that count as the same are equal."""
    return clean(texts).str.replace_all(" , ", " ", literal=True)


def extract_parts(texts: pl.Series, zips: pl.Series) -> pl.DataFrame:
    """The columns `masked`, `door`, `unit`, `zip`, `boxed` and `overlong`. `zips` are the list's own, as numbers."""
    overlong = texts.str.len_chars().fill_null(0) > LONGEST
    texts = " " + clean(texts.set(overlong, "") if overlong.any() else texts) + " "
    texts = _where(texts, r"(?: ,)? (?:USA?|U S A|UNITED STATES(?: OF AMERICA)?) $", " ")
    texts = _where(texts, r"^ ((?:CALLE|AVENIDA|AVE|CAMINO|PASEO) [^,#]+) (?:#|NUM|NO) (\d+[A-Z]?) ", " $2 $1 ")
    texts = _where(texts, r"^ ((?:CALLE|AVENIDA|CAMINO|PASEO) [^,#\d]+) (\d+[A-Z]?) (,|$)", " $2 $1 $3")
    # 105JUNIPER AVE and 12NW OAK ST, but not 12AB OAK ST or 21ST CENTURY INC.
    texts = _where(texts, r"^ (\d+)([A-Z]{3,}|[NS][EW]) ", " $1 $2 ")
    postal = texts.str.contains(_POSTAL_ONLY)
    boxed = texts.str.contains(_MAILBOX)
    if boxed.any():
        texts = _where(_where(texts, _MAILBOX, " , BOX , "), _MAILBOX, " , BOX , ")
    texts = _spell_door_in_digits(texts)
    unit = texts.str.extract(_UNIT)
    texts, zip_code = _extract_zip(texts.str.replace(_UNIT, f" {UNIT} "), zips)
    door = texts.str.extract(_WITH_DIGIT, 0)
    is_door = ~door.str.contains(r"\d(?:ST|ND|RD|TH)$").fill_null(True)
    masked = texts.str.replace(_WITH_DIGIT, DOOR).zip_with(is_door, texts).str.strip_chars(" ,")
    masked = masked.set(postal, "") if postal.any() else masked
    columns = {"masked": masked, "door": door, "unit": unit, "zip": zip_code, "boxed": boxed, "overlong": overlong}
    return pl.DataFrame(columns).with_columns(pl.col("door", "unit").fill_null(""))


def _spell_door_in_digits(texts: pl.Series) -> pl.Series:
    """`ONE MAIN ST`, but not `ONE STOP SHOP, 12 MAIN ST` or `SEVEN HILLS RD 12`."""
    words = [word for word, number in CARDINALS.items() if number <= 20]
    spelled = texts.str.contains(rf"^ (?:{'|'.join(words)}) ")
    if not spelled.any():
        return texts
    rows = (spelled & ~texts.str.replace(_UNIT, " ").str.contains(r" \d+[A-Z]? [A-Z]")).arg_true()
    parts = texts.gather(rows).str.slice(1).str.splitn(" ", 2).struct.unnest()
    digits = parts["field_0"].replace_strict({word: str(CARDINALS[word]) for word in words}, return_dtype=pl.String)
    return texts.clone().scatter(rows, " " + digits + " " + parts["field_1"]) if len(rows) else texts


def _extract_zip(texts: pl.Series, zips: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The ZIP as a number, or -1. A spreadsheet drops leading zeros, so three or four digits may be one."""
    texts = _where(texts, r"([A-Z,]) (\d{5}(?:-\d{4})?) (?:, )?([A-Z]{2}) $", "$1 $3 $2 ")
    texts = _where(texts, r" ([A-Z]{2})(\d{5}(?:-\d{4})?) $", " $1 $2 ")
    frame = pl.DataFrame({"text": texts}).with_columns(
        end=pl.col("text").str.extract(r" (\d{3,5}-\d{1,4} |\d{5} \d{4} |\d{8,9} |\d{3,5} )$")
    )
    text, end = pl.col("text"), pl.col("end")
    digits = end.str.extract(r"^\d+", 0)
    digits = pl.when(digits.str.len_bytes() > 5).then(digits.str.head(-4)).otherwise(digits)
    code, before, is_whole = pl.col("digits").cast(pl.Int64), pl.col("before"), pl.col("digits").str.len_bytes() == 5
    frame = frame.with_columns(before=text.str.strip_suffix(end), digits=digits)
    frame = frame.with_columns(before_short=pl.when(~is_whole).then(before))
    has = pl.col("before_short").str.contains
    follows_state = has(rf"(?:, |[A-Z] )(?:{_STATE}) (?:, )?$") & has(",", literal=True)
    is_no_floor_or_court = ~has(r" (?:FL|CT) $") | has(r", (?:FL|CT) $") & (code >= 1000)
    is_zip = (is_whole | code.is_in(zips.implode()) | follows_state & is_no_floor_or_court) & before.str.contains(
        "[A-Z]"
    )
    extracted = frame.select(
        text=pl.when(is_zip).then(before).otherwise(text), zip=pl.when(is_zip).then(code).otherwise(-1)
    )
    return extracted["text"], extracted["zip"]
