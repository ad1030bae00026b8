"""Sizes, model codes and versions in a text: `Card 128GB` is not `Card 64GB`, but `Card` may be either."""

import re
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from rapidfuzz.distance import Indel

from cbr.schema.spelling import plain_letters

_LONGEST_TEXT = 600
_PIECE = re.compile(r"(?:[^\W_]|(?<=\d)\.(?=\d))+")
_THOUSANDS_MARK = re.compile(r"(?<=\d),(?=\d{3}\b)")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d\d?(?!\d))")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_AMOUNT = re.compile(r"v?(\d{1,15}(?:\.\d+)?)([a-z]*)")
_ORDINAL = re.compile(r"^(\d+)(?:st|nd|rd|th)$")
_ROMAN_NUMERALS = {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8"}
# For each quantity, its units' spellings by their size.
_QUANTITIES: dict[str, dict[float, str]] = {
    "bytes": {1: "kb", 1e3: "mb mo", 1e6: "gb go gig", 1e9: "tb to"},
    "volume": {1: "ml", 10: "cl", 1000: "l lt ltr liter liters litre litres", 3785: "gal gallon gallons"},
    "mass": {0.001: "mcg", 1: "mg", 1e3: "g gram grams", 1e6: "kg", 28_350: "oz ounce ounces", 453_600: "lb lbs"},
    "length": {1: "mm", 10: "cm", 1000: "m meter meters metre metres"},
    "inches": {1: "in inch inches", 12: "ft foot feet"},
    "frequency": {1: "hz", 1e3: "khz", 1e6: "mhz", 1e9: "ghz"},
    "power": {1: "w watt watts", 1e3: "kw"},
    "voltage": {1: "v volt volts"},
    "pixels": {1: "mp megapixel megapixels"},
    "count": {1: "pack pk ct count pcs"},
    "time": {1: "month months", 12: "yr yrs year years"},
}
_UNITS = {
    unit: (quantity, size)
    for quantity, spellings_by_size in _QUANTITIES.items()
    for size, spellings in spellings_by_size.items()
    for unit in spellings.split()
}
# After a space, these are more often ordinary words than units.
_ALSO_WORDS = ("to", "in", "go", "v")
# Amounts this close are one, as 1024 MB and 1 GB are.
_ROUNDING_BETWEEN_UNITS = 0.025
# Two codes with this share of their characters in common belong to one range of models.
_LIKE_CODES = 0.6
_SHORTEST_MODEL_CODE = 4
# A shorter code, such as `ddr3`, is shared by many products.
_SHORTEST_TELLING_CODE = 6
_BARE_NUMBER = "#"


class Code(NamedTuple):
    """A word with a digit.

    Attributes:
        text: the word, such as `128gb`.
        shape: what it shares with its rivals: a quantity such as `bytes`, or else its letters, as in `lx#h`.
        amount: the size of a quantity or of a bare number.
        before: the word before it.
        after: the word after it.
    """

    text: str
    shape: str
    amount: float | None
    before: str
    after: str

    @property
    def is_model_code(self) -> bool:
        """Whether it could name one product, as `lx350h` and `631671` could, and a size or a year could not."""
        if self.shape == _BARE_NUMBER:
            return len(self.text) > _SHORTEST_MODEL_CODE and self.text.isdigit()
        return self.amount is None and len(self.text) >= _SHORTEST_MODEL_CODE


class CodedText(NamedTuple):
    """A text's `words`, the `codes` among them, all of the words `joined`, and every `number` within them."""

    words: tuple[str, ...]
    codes: tuple[Code, ...]
    joined: str
    numbers: frozenset[float]

    def has(self, code: Code) -> bool:
        """Say whether a code stands in this text, however it is spaced, and in whatever unit."""
        if code.shape == _BARE_NUMBER and code.amount in self.numbers:
            return True
        if any(_is_same_amount(code, own) for own in self.codes):
            return True
        if code.text.replace(".", "") not in self.joined.replace(" ", "").replace(".", ""):
            return False
        if code.is_model_code and any(own.text.replace(".", "") == code.text.replace(".", "") for own in self.codes):
            return True
        # 64GB is not within 164GB, nor within 6.4GB.
        spaced = " ?".join(map(re.escape, code.text))
        start = r"(?<![\d.])" if code.text[0].isdigit() else ""
        end = r"(?![\d.])" if code.text[-1].isdigit() else ""
        return re.search(start + spaced + end, self.joined) is not None


@lru_cache(maxsize=20_000)
def coded(text: str) -> CodedText:
    """Find the codes in a text."""
    words = _words(text)
    codes = []
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if _NUMBER.search(word):
            shape, amount = _shape_and_amount(word)
            codes.append(Code(word, shape, amount, before, after))
    joined = " ".join(words)
    numbers = frozenset(float(number) for number in _NUMBER.findall(joined))
    return CodedText(tuple(words), tuple(codes), joined, numbers)


def own_codes(text: CodedText, other: CodedText) -> list[Code]:
    """Return the codes of a text that another lacks."""
    return [code for code in text.codes if not other.has(code)]


def conflicting_codes(text: str, other: str, *, with_bare_numbers: bool = True) -> tuple[str, str] | None:
    """Return a code of each text that stands in the place of the other's, if there is such a pair."""
    left = coded(text)
    right = coded(other)
    if not left.codes or not right.codes:
        return None
    right_codes = own_codes(right, left)
    if not with_bare_numbers:
        right_codes = [code for code in right_codes if code.shape != _BARE_NUMBER]
    for left_code in own_codes(left, right) if right_codes else ():
        for right_code in right_codes:
            if _are_rivals(left_code, right_code) and not _is_outweighed(left_code, right_code, left, right):
                return left_code.text, right_code.text
    return None


def has_longer_code(text: str, other: str) -> bool:
    """Say whether one text has a model code of the other's with letters added, as `4670K` is `4670`."""
    left_codes = {code.text for code in coded(text).codes}
    right_codes = {code.text for code in coded(other).codes}
    for left, right in product(left_codes - right_codes, right_codes - left_codes):
        shorter, longer = sorted((left, right), key=len)
        ending = longer.removeprefix(shorter)
        if len(shorter) >= _SHORTEST_MODEL_CODE and ending.isalpha() and ending not in _UNITS:
            return True
    return False


def _words(text: str) -> list[str]:
    """Split a text, and join each number to its unit: `Card, 128 GB` gives `card` and `128gb`."""
    plain = plain_letters(text[:_LONGEST_TEXT])
    plain = _DECIMAL_COMMA.sub(".", _THOUSANDS_MARK.sub("", plain))
    words: list[str] = []
    for piece in _PIECE.findall(plain):
        if words and piece in _UNITS and piece not in _ALSO_WORDS and _NUMBER.fullmatch(words[-1]):
            words[-1] += piece
        else:
            words.append(_ROMAN_NUMERALS.get(piece) or _ORDINAL.sub(r"\1", piece))
    return words


def _shape_and_amount(word: str) -> tuple[str, float | None]:
    parts = _AMOUNT.fullmatch(word)
    if parts:
        number, unit = parts.groups()
        if not unit:
            return _BARE_NUMBER, float(number)
        if unit in _UNITS:
            quantity, size = _UNITS[unit]
            return quantity, float(number) * size
    return _NUMBER.sub(_BARE_NUMBER, word), None


def _is_same_amount(code: Code, other: Code) -> bool:
    if code.shape != other.shape or code.amount is None or other.amount is None:
        return False
    has_same_unit = _NUMBER.sub("", code.text) == _NUMBER.sub("", other.text)
    rounding = 0 if has_same_unit or code.shape == _BARE_NUMBER else _ROUNDING_BETWEEN_UNITS
    return abs(code.amount - other.amount) <= rounding * code.amount


def _are_rivals(code: Code, other: Code) -> bool:
    """Say whether two different codes stand in the same place: by their shape, their likeness or their neighbours."""
    if _are_of_one_range(code, other):
        return True
    if code.shape != other.shape or _is_rounded(code, other) or _is_rounded(other, code):
        return False
    if code.shape != _BARE_NUMBER:
        return True
    has_same_before = code.before == other.before != ""
    has_same_after = code.after == other.after != ""
    is_alone = not (code.before or code.after or other.before or other.after)
    return has_same_before or has_same_after or is_alone


def _is_outweighed(code: Code, other: Code, text: CodedText, other_text: CodedText) -> bool:
    """Say whether a shared model code explains two rivals: bare numbers, or two endings of that very code."""
    shared = [own.text for own in text.codes if own.is_model_code and other_text.has(own)]
    shared += [own.text for own in other_text.codes if own.is_model_code and text.has(own)]
    if code.shape == _BARE_NUMBER and not code.is_model_code:
        return any(len(model) >= _SHORTEST_TELLING_CODE for model in shared)
    has_same_digits = _NUMBER.findall(code.text) == _NUMBER.findall(other.text)
    return has_same_digits and any(model in code.text and model in other.text for model in shared)


def _are_of_one_range(code: Code, other: Code) -> bool:
    """Say whether two model codes are alike, with other digits or with a letter exchanged."""
    if not (code.is_model_code and other.is_model_code):
        return False
    if Indel.normalized_similarity(code.text, other.text) < _LIKE_CODES:
        return False
    digits, other_digits = (re.sub(r"\D", "", text) for text in (code.text, other.text))
    has_other_digits = digits not in other_digits and other_digits not in digits
    return has_other_digits or len(code.text) == len(other.text)


def _is_rounded(code: Code, exact: Code) -> bool:
    """Say whether a number only leaves out the decimals of another, as version `7` does of `7.2`."""
    if code.amount is None or exact.amount is None or code.shape not in (_BARE_NUMBER, "pixels", "inches"):
        return False
    return "." not in code.text and int(exact.amount) == code.amount
