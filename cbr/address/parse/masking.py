"""Setting aside the parts of an address that vary most, for whole columns.

What is left is a masked text such as `@ N MAIN ST % , SPRINGFIELD`, with `@` for the house number and `%` for the unit.
Many addresses share one, and it is read only once.
"""

import polars as pl

from cbr.address.parse.cleaning import DOOR, LONGEST, UNIT, UNIT_WORD, clean, replace_where
from cbr.address.parse.forms import in_usual_order, split_urbanization
from cbr.address.parse.vocabulary import CARDINALS, STATES

_UNIT = rf" ((?:(?:{UNIT_WORD}) (?:NO |# )?|# )(?:[A-Z]{{0,3}}-?\d[A-Z\d/-]*|[A-Z])) "
_WITH_DIGIT = r"[^ 0-9]*[0-9][^ ]*"
_STATE = "|".join(STATES)
_POST_OFFICE = r"(?:P ?O|POST OFFICE|POSTAL) ?"
PO_BOX = (
    rf" (?:(?:{_POST_OFFICE}(?:BOX|BX|B|DRAWER)|(?:LOCK ?|CALLER )?BOX|APARTADO|PMB|(?:FIRM )?CALLER|BIN|DRAWER)"
    rf"(?: ?#| NO)? ?\d+[A-Z]?|(?:{_POST_OFFICE}BOX|(?:{_POST_OFFICE})?DRAWER|CALLER) [A-Z]) "
)
RURAL_ROUTE = r" (?:RR|R R|RFD|RURAL (?:ROUTE|RTE|RT)|HCR?)(?: ?#| NO)? ?\d+[A-Z]? "
MILITARY_BOX = r" (?:PSC|CMR)(?: ?#| NO)? ?\d+[A-Z]? "
MILITARY_POST = r" (?:APO|FPO|DPO)(?: ,)? A[AEP] "
GENERAL_DELIVERY = " GENERAL DELIVERY "
_MAILBOX = "|".join([PO_BOX, RURAL_ROUTE, MILITARY_BOX])
_POSTAL_ONLY = "|".join([GENERAL_DELIVERY, MILITARY_POST])


def extract_parts(texts: pl.Series, zips: pl.Series) -> pl.DataFrame:
    """Return the columns `masked`, `door`, `unit`, `zip`, `urbanization`, `boxed`, `spelled` and `overlong`.

    `zips` are the list's own, as numbers. `spelled` says that the house number was written as a word.
    """
    overlong = texts.str.len_chars().fill_null(0) > LONGEST
    texts = " " + clean(texts.set(overlong, "") if overlong.any() else texts) + " "
    texts = replace_where(texts, r"(?: ,)? (?:USA?|U S A|UNITED STATES(?: OF AMERICA)?) $", " ")
    texts, urbanization = split_urbanization(texts)
    texts = in_usual_order(texts)
    postal = texts.str.contains(_POSTAL_ONLY)
    boxed = texts.str.contains(_MAILBOX)
    if boxed.any():
        texts = replace_where(replace_where(texts, _MAILBOX, " , BOX , "), _MAILBOX, " , BOX , ")
    texts, as_typed = _spell_door_in_digits(texts), texts
    spelled = texts != as_typed
    unit = texts.str.extract(_UNIT)
    texts, zip_code = _extract_zip(texts.str.replace(_UNIT, f" {UNIT} "), zips)
    door = texts.str.extract(_WITH_DIGIT, 0)
    is_door = ~door.str.contains(r"\d(?:ST|ND|RD|TH)$").fill_null(True)
    masked = texts.str.replace(_WITH_DIGIT, DOOR).zip_with(is_door, texts).str.strip_chars(" ,")
    masked = masked.set(postal, "") if postal.any() else masked
    columns = {"masked": masked, "door": door, "unit": unit, "zip": zip_code, "boxed": boxed, "overlong": overlong}
    columns |= {"urbanization": urbanization, "spelled": spelled}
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
    texts = replace_where(texts, r"([A-Z,]) (\d{5}(?:-\d{4})?) (?:, )?([A-Z]{2}) $", "$1 $3 $2 ")
    texts = replace_where(texts, r" ([A-Z]{2})(\d{5}(?:-\d{4})?) $", " $1 $2 ")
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
