"""Setting aside the parts of an address that vary most.

What is left is a masked text such as `@ N MAIN ST % , SPRINGFIELD`, with `@` for the house number and `%` for the unit.
Many addresses share one, and it is read only once.
"""

from typing import Any

import polars as pl

from cbr.address import text_ops as ops
from cbr.address.parse.cleaning import DOOR, LONGEST, UNIT, UNIT_WORD, cleaned
from cbr.address.parse.forms import in_usual_order, split_urbanization
from cbr.address.parse.vocabulary import CARDINALS, STATES
from cbr.address.text_ops import Texts, contains, extracted, not_, or_else, replace_where, replaced, when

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
_IN_DIGITS = {word: str(number) for word, number in CARDINALS.items() if number <= 20}
_COLUMNS = pl.Schema(
    dict.fromkeys(["masked", "door", "unit", "urbanization"], pl.String)
    | {"zip": pl.Int64, "boxed": pl.Boolean, "spelled": pl.Boolean, "overlong": pl.Boolean}
)


def extract_parts(texts: pl.Series, zips: pl.Series) -> pl.DataFrame:
    """Return the columns `masked`, `door`, `unit`, `zip`, `urbanization`, `boxed`, `spelled` and `overlong`.

    `zips` are the list's own, as numbers. `spelled` says that the house number was written as a word.
    """
    if (few := ops.few_plain(texts)) is None:
        overlong = texts.str.len_chars().fill_null(0) > LONGEST
        return pl.DataFrame([*_parts(texts.set(overlong, ""), zips), overlong], _COLUMNS, orient="col")
    rows = [(*_parts("", zips), True) if len(text) > LONGEST else (*_parts(text, zips), False) for text in few]
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def _parts(texts: Texts, zips: pl.Series) -> tuple[Any, ...]:
    texts = replace_where(" " + cleaned(texts) + " ", r"(?: ,)? (?:USA?|U S A|UNITED STATES(?: OF AMERICA)?) $", " ")
    texts, urbanization = split_urbanization(texts)
    texts = in_usual_order(texts)
    postal, boxed = contains(texts, _POSTAL_ONLY), contains(texts, _MAILBOX)
    as_typed = ops.change_where(texts, _MAILBOX, _without_boxes)
    texts = ops.change_where(as_typed, rf"^ (?:{'|'.join(_IN_DIGITS)}) ", _with_door_in_digits)
    spelled, unit = texts != as_typed, extracted(texts, _UNIT)
    texts, zip_code = _extract_zip(replaced(texts, _UNIT, f" {UNIT} ", only_first=True), zips)
    door = or_else(extracted(texts, _WITH_DIGIT, 0), "")
    masked = when(contains(door, r"\d(?:ST|ND|RD|TH)$"), texts, replaced(texts, _WITH_DIGIT, DOOR, only_first=True))
    masked = when(postal, "", ops.stripped(masked, " ,"))
    return masked, door, or_else(unit, ""), urbanization, zip_code, boxed, spelled


def _without_boxes(texts: Texts) -> Texts:
    # Two boxes in a row share a space, so that one pass finds only the first.
    return replaced(replaced(texts, _MAILBOX, " , BOX , "), _MAILBOX, " , BOX , ")


def _with_door_in_digits(texts: Texts) -> Texts:
    """`ONE MAIN ST`, but not `ONE STOP SHOP, 12 MAIN ST` or `SEVEN HILLS RD 12`."""

    def in_digits(text: str) -> str:
        _, word, rest = text.split(" ", 2)
        return f" {_IN_DIGITS[word]} {rest}"

    has_door = contains(replaced(texts, _UNIT, " ", only_first=True), r" \d+[A-Z]? [A-Z]")
    return when(has_door, texts, ops.mapped(texts, in_digits))


def _extract_zip(texts: Texts, zips: pl.Series) -> tuple[Texts, Any]:
    """The ZIP as a number, or -1. A spreadsheet drops leading zeros, so three or four digits may be one."""
    texts = replace_where(texts, r"([A-Z,]) (\d{5}(?:-\d{4})?) (?:, )?([A-Z]{2}) $", "$1 $3 $2 ")
    texts = replace_where(texts, r" ([A-Z]{2})(\d{5}(?:-\d{4})?) $", " $1 $2 ")
    end = or_else(extracted(texts, r" (\d{3,5}-\d{1,4} |\d{5} \d{4} |\d{8,9} |\d{3,5} )$"), "")
    digits = or_else(extracted(replace_where(end, r"^(\d{4,5})\d{4} ", "$1"), r"^\d+", 0), "")
    code, before, is_whole = ops.number_of(digits), ops.without_suffix(texts, end), contains(digits, r"\d{5}")
    short = when(is_whole | (code < 0), "", before)
    follows_state = contains(short, rf"(?:, |[A-Z] )(?:{_STATE}) (?:, )?$") & contains(short, ",")
    is_no_floor_or_court = not_(contains(short, r" (?:FL|CT) $")) | contains(short, r", (?:FL|CT) $") & (code >= 1000)
    is_zip = (is_whole | ops.is_among(code, zips) | follows_state & is_no_floor_or_court) & contains(before, "[A-Z]")
    return when(is_zip, before, texts), when(is_zip, code, -1)
