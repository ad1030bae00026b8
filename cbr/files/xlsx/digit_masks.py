"""Writing numbers by one section of a format, such as `$#,##0.00` or `00000-0000`."""

from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from cbr.files.xlsx.format_codes import Section, printed_text

# Excel works to this many digits.
EXCEL_DIGITS = 15
_DIGIT_PLACEHOLDERS = ("0", "#", "?")
_EXPONENT_OR_FRACTION = {"E", "e", "/"}
_CURRENCY_SIGNS = "$€£¥"
_PADDING = "\0"


@dataclass(frozen=True)
class DigitMask:
    """The places for a number's digits, and the text around them.

    Attributes:
        separators: the text between each two places of whole digits, as in a phone number. Empty if there is none.
        least_digits: the whole digits are padded with zeros to this many.
        scale: 100 for a percentage, or else 1.
        is_grouped: whether commas part the thousands.
        is_amount: whether it is money or a percentage, which alone may be rounded.
    """

    prefix: str
    separators: tuple[str, ...]
    suffix: str
    least_digits: int
    least_decimals: int
    most_decimals: int
    scale: int
    is_grouped: bool
    is_amount: bool

    @classmethod
    def of(cls, section: Section, as_shown: bool) -> "DigitMask | None":
        """Return None for a format that is not followed, such as a fraction."""
        places = [position for position, token in enumerate(section) if token in _DIGIT_PLACEHOLDERS]
        if not 0 < len(places) <= EXCEL_DIGITS or _EXPONENT_OR_FRACTION.intersection(section):
            return None
        end = places[-1] + 1
        counts_in_thousands = section[end : end + 1] == [","]
        if counts_in_thousands:
            return None
        point = section.index(".") if "." in section else end
        whole_places = [place for place in places if place < point]
        decimal_places = [place for place in places if place > point]
        texts = ["" if token in (*_DIGIT_PLACEHOLDERS, ".", ",") else printed_text(token) for token in section]
        is_amount = "%" in section or any(sign in "".join(texts) for sign in _CURRENCY_SIGNS)
        is_grouped = "," in section
        # A code, such as a ZIP or a phone number, is always followed.
        is_code = len(whole_places) > 1 and not (is_amount or is_grouped or decimal_places)
        if not (as_shown or is_code):
            return None
        separators = tuple("".join(texts[start:stop]) for start, stop in pairwise(whole_places))
        return cls(
            prefix="".join(texts[: places[0]]),
            separators=separators if any(separators) else (),
            suffix="".join(texts[end:]),
            least_digits=sum(section[place] == "0" for place in whole_places),
            least_decimals=sum(section[place] == "0" for place in decimal_places),
            most_decimals=len(decimal_places),
            scale=100 if "%" in section else 1,
            is_grouped=is_grouped,
            is_amount=is_amount,
        )

    def text(self, value: pl.Expr) -> pl.Expr:
        """Write numbers that have no sign. The text is null where that would round what is no amount."""
        # These count in units of the last decimal, such as cents.
        exact_units = (value * self.scale * 10.0**self.most_decimals).round_sig_figs(EXCEL_DIGITS)
        in_range = pl.when(exact_units < 10.0**EXCEL_DIGITS).then(exact_units)
        units = in_range.round(mode="half_away_from_zero").cast(pl.Int64, strict=False)
        units_in_one = 10**self.most_decimals
        number = self._whole_text(units // units_in_one) + "." + self._decimals_text(units % units_in_one)
        text = self.prefix + number.str.strip_suffix(".") + self.suffix
        return pl.when((units == exact_units) | self.is_amount).then(text.str.strip_chars())

    def _whole_text(self, whole: pl.Expr) -> pl.Expr:
        digits = whole.cast(pl.String).str.strip_prefix("0").str.zfill(self.least_digits)
        if self.is_grouped:
            return digits.str.reverse().str.replace_all(r"\d{3}", "$0,").str.strip_suffix(",").str.reverse()
        if not self.separators:
            return digits
        # Digits fill their places from the right, and the first place takes all that are left.
        count = len(self.separators)
        padded = digits.str.pad_start(count, _PADDING)
        pieces = [padded.str.head(-count)]
        for position, separator in enumerate(self.separators, -count):
            pieces.append(pl.lit(separator) + padded.str.slice(position, 1))
        return pl.concat_str(pieces).str.replace_all(_PADDING, "")

    def _decimals_text(self, decimals: pl.Expr) -> pl.Expr:
        significant = decimals.cast(pl.String).str.zfill(self.most_decimals).str.strip_chars_end("0")
        return significant.str.pad_end(self.least_decimals, "0")
