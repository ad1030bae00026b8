"""From a cell's number and its format to text.

A date is always written year first, since `1/2/24` would read two ways. A number is never rounded, unless it is an
amount of money or a percentage that was asked for as it is shown.
"""

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache, partial
from itertools import pairwise

import polars as pl

# The formats that a workbook names by number alone. Those of dates differ by country, and all mean the same here.
BUILT_IN = {
    **dict(enumerate(["0", "0.00", "#,##0", "#,##0.00"], 1)),
    **dict.fromkeys([5, 6, 42], "$#,##0;($#,##0)"),
    **dict.fromkeys([7, 8, 44], "$#,##0.00;($#,##0.00)"),
    **{9: "0%", 10: "0.00%", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss"},
    **dict.fromkeys([*range(14, 18), 22, *range(27, 32), 34, 35, 36, *range(50, 59)], "yyyy-mm-dd"),
    **dict.fromkeys([*range(71, 75), 77, 81], "yyyy-mm-dd"),
    **{32: "h:mm", 33: "h:mm:ss", 75: "h:mm", 76: "h:mm:ss", 78: "mm:ss", 79: "[h]:mm:ss", 80: "mm:ss.0"},
    **dict.fromkeys([37, 38, 41], "#,##0;(#,##0)"),
    **dict.fromkeys([39, 40, 43], "#,##0.00;(#,##0.00)"),
    **{45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0"},
}
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|AM/PM|A/P|General|h+|m+|s+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_TESTS = {"<=": operator.le, ">=": operator.ge, "<>": operator.ne, "<": operator.lt, ">": operator.gt, "=": operator.eq}
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_PLACES = ("0", "#", "?")
_DAY = 86_400
# From numbers as a sheet stores them to their texts.
Formatter = Callable[[pl.Series], pl.Series]


@cache
def formatter(code: str, is_1904: bool, as_shown: bool) -> Formatter:
    """Return the function that writes the numbers of one format. `as_shown` adds currency, percent and commas."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        sections.append([]) if token == ";" else sections[-1].append(token)
    first = [token.lower() for token in sections[0]]
    if not first or "general" in first or "@" in first:
        return general
    is_date = "y" in first or "d" in first or any(token.startswith("mmm") for token in first)
    is_time = any(re.fullmatch(r"\[?(h+|s+)\]?|\[m+\]", token) for token in first)

    if is_date or is_time:
        write = partial(_moment, is_1904=is_1904) if is_date else partial(_time, tokens=sections[0], is_1904=is_1904)
        return partial(_each, lambda stored: write(float(stored)))
    return partial(_numbers, sections, as_shown)


def general(stored: pl.Series) -> pl.Series:
    """Write numbers in full, with no exponent."""
    text = stored.cast(pl.Float64, strict=False).cast(pl.String).str.strip_suffix(".0")
    odd = text.str.contains(r"e|\d{16}|0{5}\d\d?$|9{5}\d\d?$").fill_null(True).arg_true()
    return text.scatter(odd, _each(_in_full, stored[odd])) if len(odd) else text


def _in_full(stored: str) -> str:
    # Excel works to 15 digits, and so hides the error of a sum such as 0.1 + 0.2.
    short = f"{(value := float(stored)):.15g}"
    text = stored if abs(value) >= 1e15 else short if len(short.lstrip("-0.")) < 12 else repr(value)
    return f"{Decimal(text).normalize():f}" if 1e-20 < abs(value) < 1e21 else stored


def _each(write: Callable[[str], str], stored: pl.Series) -> pl.Series:
    """Write each distinct number. One that is out of range stays as it is stored."""
    texts = {}
    for number in stored.unique().to_list():
        with suppress(ArithmeticError, ValueError):
            texts[number] = write(number)
    return stored.replace(texts)


def _moment(days: float, is_1904: bool) -> str:
    # Excel counts a 29 February 1900, which never was.
    start = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30 if days >= 60 else 31)
    moment = start + timedelta(milliseconds=round(days * _DAY * 1000))
    if 0 < days < 1:
        return moment.time().isoformat("seconds")
    return moment.isoformat(" ", "milliseconds").removesuffix(".000").removesuffix(" 00:00:00")


def _time(days: float, tokens: list[str], is_1904: bool) -> str:
    plain = [token.lower() for token in tokens]
    is_elapsed = any(re.fullmatch(r"\[(h+|m+|s+)\]", token) for token in plain)
    if days >= 366 and not is_elapsed:
        # A whole date, of which the format shows only the time.
        return _moment(days, is_1904)
    decimals, is_twelve = plain.count("0"), "am/pm" in plain or "a/p" in plain
    left, fraction = divmod(round(abs(days) * _DAY * 10**decimals), 10**decimals)
    is_afternoon, parts, last = left % _DAY >= _DAY // 2, ["-" * (days < 0)], 0
    for token, own in zip(tokens, plain, strict=True):
        if re.fullmatch(r"\[?(h+|m+|s+)\]?", own):
            count, left = divmod(left, _SECONDS[(own := own.strip("[]"))[0]])
            parts.append(str((count - 1) % 12 + 1 if is_twelve and own[0] == "h" else count).zfill(len(own)))
            last = len(parts) - 1
        elif own in ("am/pm", "a/p"):
            parts.append(token.upper().split("/")[is_afternoon])
        elif own != "0":
            parts.append(f".{fraction:0{decimals}}" if own == "." and decimals else _literal(token))
    # Seconds that the format hides are kept.
    parts[last] += f":{left:02}" if 0 < left < 60 else ""
    return "".join(parts).strip()


def _numbers(sections: list[list[str]], as_shown: bool, stored: pl.Series) -> pl.Series:
    """Write each number by the first section of its format that applies to it."""
    value = pl.col("value")
    tests = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections]
    if any(tests):
        rules = [
            (_TESTS[t[1]](value, float(t[2])) if t else True, own, "-") for t, own in zip(tests, sections, strict=True)
        ]
    else:
        shows_sign = len(sections) > 1 and not {"(", "-"}.isdisjoint(map(_literal, sections[1]))
        rules = [(value < 0, sections[1], "")] if shows_sign else []
        rules.append((True, sections[0], "-"))
    text = pl.lit(None, pl.String)
    for applies, tokens, sign in reversed(rules):
        mask = _Mask.of(tokens, as_shown)
        signed = pl.when(value < 0).then(pl.lit(sign if as_shown else None, pl.String)).otherwise(pl.lit(""))
        text = (
            pl.when(applies).then(signed + mask.text(value.abs()) if mask else pl.lit(None, pl.String)).otherwise(text)
        )
    table = stored.cast(pl.Float64, strict=False).to_frame("value").with_columns(text=text)
    plain = table["text"].is_null().arg_true()
    return table["text"].scatter(plain, general(stored[plain])) if len(plain) else table["text"]


@dataclass(frozen=True)
class _Mask:
    """One section of a number's format: the text around the places of its whole digits, and its decimals."""

    before: str
    between: tuple[str, ...]
    after: str
    least_digits: int
    least_decimals: int
    decimals: int
    scale: int
    is_grouped: bool
    is_amount: bool

    @classmethod
    def of(cls, tokens: list[str], as_shown: bool) -> "_Mask | None":
        """Return None for a format that is not followed, such as a fraction."""
        places = [at for at, token in enumerate(tokens) if token in _PLACES]
        if not 0 < len(places) < 16 or {"E", "e", "/"} & set(tokens) or tokens[places[-1] + 1 :][:1] == [","]:
            return None
        point = tokens.index(".") if "." in tokens else places[-1] + 1
        whole, decimals = [at for at in places if at < point], [at for at in places if at > point]
        texts = ["" if token in (*_PLACES, ".", ",") else _literal(token) for token in tokens]
        is_amount = "%" in tokens or any(sign in "".join(texts) for sign in "$€£¥")
        # A code, such as a ZIP or a phone number, is always followed.
        if not as_shown and (is_amount or "," in tokens or decimals or len(whole) < 2):
            return None
        between = tuple("".join(texts[a:b]) for a, b in pairwise(whole))
        least = [sum(tokens[at] == "0" for at in own) for own in (whole, decimals)]
        around = "".join(texts[: places[0]]), between * any(between), "".join(texts[places[-1] :])
        return cls(*around, least[0], least[1], len(decimals), 100 if "%" in tokens else 1, "," in tokens, is_amount)

    def text(self, value: pl.Expr) -> pl.Expr:
        """Write numbers that have no sign. The text is null where that would round what is no amount."""
        exact, unit = (value * self.scale * 10.0**self.decimals).round_sig_figs(15), 10**self.decimals
        units = pl.when(exact < 1e15).then(exact).round(mode="half_away_from_zero").cast(pl.Int64, strict=False)
        digits = (units // unit).cast(pl.String).str.strip_prefix("0").str.zfill(self.least_digits)
        if self.is_grouped:
            digits = digits.str.reverse().str.replace_all(r"\d{3}", "$0,").str.strip_suffix(",").str.reverse()
        elif self.between:
            # Digits fill their places from the right, and the first place takes all that are left.
            count, padded = len(self.between), digits.str.pad_start(len(self.between), "\0")
            places = [pl.lit(text) + padded.str.slice(at - count, 1) for at, text in enumerate(self.between)]
            digits = pl.concat_str(padded.str.head(-count), *places).str.replace_all("\0", "")
        fraction = (units % unit).cast(pl.String).str.zfill(self.decimals).str.strip_chars_end("0")
        number = (digits + "." + fraction.str.pad_end(self.least_decimals, "0")).str.strip_suffix(".")
        text = (self.before + number + self.after).str.strip_chars()
        return pl.when((units == exact) | self.is_amount).then(text)


def _literal(token: str) -> str:
    """Return what a token prints. A colour or padding prints nothing, and `[$€-407]` its currency."""
    if token.startswith("["):
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return "" if token[0] in "_*" else token[1:] if token[0] == "\\" else token.strip('"')
