"""Setting aside the parts of an address that vary most.

What is left is a masked text such as `@ N MAIN ST % , SPRINGFIELD`, with `@` for the house number and `%` for the unit.
Many addresses share one, and it is read only once.
"""

import re
from collections.abc import Container
from typing import NamedTuple

from cbr.address.parse.cleaning import DOOR, LONGEST, UNIT, UNIT_WORD, clean
from cbr.address.parse.forms import in_usual_order, split_urbanization
from cbr.address.parse.vocabulary import CARDINALS, STATES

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
# Each of those holds one of these, which are far quicker to look for.
_MAY_BE_POSTAL = re.compile(
    r" (?:P ?O|R ?R|RFD|RURAL|HC|PSC|CMR|[AFD]PO|GENERAL|LOCK|CALLER|BOX|APARTADO|PMB|BIN|DRAWER)"
)
_COUNTRY = r"(?: ,)? (?:USA?|U S A|UNITED STATES(?: OF AMERICA)?|CANADA) $"
_COUNTRY_ENDINGS = (" US ", " USA ", " U S A ", " STATES ", " AMERICA ", " CANADA ")
_UNIT = re.compile(rf" ((?:(?:{UNIT_WORD}) (?:NO |# )?|# )(?:[A-Z]{{0,3}}-?\d[A-Z\d/-]*|[A-Z])) ")
_WORD_WITH_DIGIT = re.compile(r"(?<= )[^ 0-9]*[0-9][^ ]*")
_ORDINAL_ENDINGS = ("ST", "ND", "RD", "TH")
_ZIP = re.compile(r" (\d{3,5}-\d{1,4}|\d{5} \d{4}|\d{8,9}|\d{3,5}) $")
_POSTAL_CODE = re.compile(r" ([A-Z]\d[A-Z])[ -]?(\d[A-Z]\d) $")
_LETTER = re.compile("[A-Z]")
_IN_DIGITS = {word: str(number) for word, number in CARDINALS.items() if number <= 20}


class MaskedText(NamedTuple):
    """A typed address, with its house number, unit and ZIP set aside. A part that is missing is blank.

    Attributes:
        masked: the rest of it. That is blank for a text that can be no street address.
        zip: five digits, or a Canadian postal code with no space.
        has_box: whether it names a post office box or the like.
        is_spelled: whether the house number was written as a word.
    """

    masked: str = ""
    door: str = ""
    unit: str = ""
    zip: str = ""
    urbanization: str = ""
    has_box: bool = False
    is_spelled: bool = False
    is_overlong: bool = False

    def unmasked(self, words: str) -> str:
        """Return some words of the masked text with the house number and the unit put back."""
        return words.replace(DOOR, self.door).replace(UNIT, self.unit)


def mask(text: str, listed_zips: Container[str] = ()) -> MaskedText:
    """Set a text's house number, unit and ZIP aside. The list's own ZIPs are known even with no leading zeros."""
    if len(text) > LONGEST:
        return MaskedText(is_overlong=True)
    text = f" {clean(text)} "
    if text.endswith(_COUNTRY_ENDINGS):
        text = re.sub(_COUNTRY, " ", text)
    text, urbanization = split_urbanization(text)
    text = in_usual_order(text)

    is_postal_only = has_box = False
    if _MAY_BE_POSTAL.search(text):
        is_postal_only = bool(re.search(_POSTAL_ONLY, text))
        has_box = bool(re.search(_MAILBOX, text))
    if has_box:
        text = _without_boxes(text)
    in_digits = _with_door_in_digits(text)
    is_spelled = in_digits != text

    text, unit = _split_unit(in_digits)
    text, zip_code = _split_zip(text, listed_zips)
    text, door = _split_door(text)
    masked = "" if is_postal_only else text.strip(" ,")
    return MaskedText(masked, door, unit, zip_code, urbanization, has_box, is_spelled)


def whole_zip(text: str, typed: MaskedText) -> str:
    """Return the ZIP of a text that has been masked, with its last four digits if it has them: `06010-1234`."""
    if not typed.zip:
        return ""
    if not typed.zip.isdigit():
        return f"{typed.zip[:3]} {typed.zip[3:]}"
    long_zip = re.search(r"\b(\d{5})[- ]?(\d{4})\b[A-Z ,]*$", clean(text))
    return f"{typed.zip}-{long_zip[2]}" if long_zip and long_zip[1] == typed.zip else typed.zip


def zip_key(listed: str | None) -> str:
    """Return a list's ZIP or postal code as `MaskedText.zip` has it, or a blank if it is none."""
    code = re.match(r"\d{5}|[A-Z]\d[A-Z]\d[A-Z]\d", (listed or "").upper().replace(" ", ""))
    return code[0] if code and code[0] != "00000" else ""


def without_plus_four(listed: str) -> str:
    """Return a ZIP's first five digits. A postal code stays whole."""
    return listed[:5] if listed[:5].isdigit() else listed


def _without_boxes(text: str) -> str:
    # Two boxes in a row share a space, so that one pass finds only the first.
    for _ in range(2):
        text = re.sub(_MAILBOX, " , BOX , ", text)
    return text


def _with_door_in_digits(text: str) -> str:
    """`ONE MAIN ST`, but not `ONE STOP SHOP, 12 MAIN ST` or `SEVEN HILLS RD 12`."""
    first_word, _, rest = text[1:].partition(" ")
    if first_word not in _IN_DIGITS:
        return text
    without_unit = _UNIT.sub(" ", text, count=1)
    has_other_door = re.search(r" \d+[A-Z]? [A-Z]", without_unit)
    return text if has_other_door else f" {_IN_DIGITS[first_word]} {rest}"


def _split_unit(text: str) -> tuple[str, str]:
    """Mask the first unit that has a designator, such as `APT 4` or `# B`."""
    unit = _UNIT.search(text)
    if not unit:
        return text, ""
    return f"{text[: unit.start()]} {UNIT} {text[unit.end() :]}", unit[1]


def _split_door(text: str) -> tuple[str, str]:
    """Mask the first word with a digit, unless it is an ordinal such as `5TH`."""
    word = _WORD_WITH_DIGIT.search(text)
    if not word:
        return text, ""
    door = word[0]
    is_ordinal = door.endswith(_ORDINAL_ENDINGS) and door[-3].isdigit()
    if is_ordinal:
        return text, door
    return f"{text[: word.start()]}{DOOR}{text[word.end() :]}", door


def _split_zip(text: str, listed_zips: Container[str]) -> tuple[str, str]:
    """Take the ZIP off a text's end. A spreadsheet drops leading zeros, so three or four digits may be one."""
    postal_code = _POSTAL_CODE.search(text, max(len(text) - len(" A1A 1A1 "), 0))
    if postal_code and postal_code.start():
        return text[: postal_code.start() + 1], postal_code[1] + postal_code[2]
    text = _with_zip_last(text)
    longest_zip = len(" 12345 6789 ")
    ending = _ZIP.search(text, max(len(text) - longest_zip, 0))
    if not ending:
        return text, ""
    before = text[: ending.start() + 1]
    digits = ending[1].replace("-", " ").partition(" ")[0]
    if len(digits) > 5:
        digits = digits[:-4]
    zip_code = digits.zfill(5)
    is_zip = len(digits) == 5 or zip_code in listed_zips or _follows_state(before, int(digits))
    if is_zip and _LETTER.search(before):
        return before, zip_code
    return text, ""


def _with_zip_last(text: str) -> str:
    """`ASHBY 06010 CT` and `ASHBY CT06010` are both `ASHBY CT 06010`."""
    start, _, last_word = text[:-1].rpartition(" ")
    if len(last_word) == 2 and start[-3:].rstrip(" ,").isdigit():
        return re.sub(r"([A-Z,]) (\d{5}(?:-\d{4})?) (?:, )?([A-Z]{2}) $", r"\1 \3 \2 ", text)
    if last_word[:2].isalpha() and last_word[-1].isdigit():
        return re.sub(r" ([A-Z]{2})(\d{5}(?:-\d{4})?) $", r" \1 \2 ", text)
    return text


def _follows_state(before: str, number: int) -> bool:
    """Say whether a short number follows a state. In `ELM CT 120` and `ELM ST , FL 120` it follows none."""
    ends_in_state = "," in before and re.search(rf"(?:, |[A-Z] )(?:{'|'.join(STATES)}) (?:, )?$", before)
    if not ends_in_state:
        return False
    if before.endswith((" FL ", " CT ")):
        return before.endswith((", FL ", ", CT ")) and number >= 1000
    return True
