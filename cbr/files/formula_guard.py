"""Keeping a CSV cell from running as a formula in a spreadsheet: `=SUM(A1)` is written as `'=SUM(A1)`.

A cell that already has apostrophes before a formula gets one more, so reading can always take exactly one off.
"""

from collections.abc import Sequence

import polars as pl

_GUARD = "'"
# Some spreadsheets trim a cell before they look at it, and some know the full-width signs.
_FORMULA_START = r"^'*(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_NUMBER = r"[+-][$€£]?[0-9.,][0-9.,: ]*(?:[eE][+-]?[0-9]+)? ?[%€]?"
_PHONE_NUMBER = r"\+[0-9 ()./-]+(?:(?:x|ext\.?) ?[0-9]+)?"
_BARE_SIGNS = r"-+|\+"
_HARMLESS = rf"^'* *(?:{_NUMBER}|{_PHONE_NUMBER}|{_BARE_SIGNS}) *$"


def guarded(column: pl.Series) -> pl.Series:
    """Return a column with an apostrophe before each formula. Numbers and phone numbers stay as they are."""
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return column
    texts = column.cast(pl.String)
    is_formula = _is_formula(texts)
    if not is_formula.any():
        return column
    return (_GUARD + texts).zip_with(is_formula, texts).alias(column.name)


def unguarded(column: pl.Series) -> pl.Series:
    """Return a column of text as it was before `guarded`."""
    has_apostrophe = column.str.starts_with(_GUARD)
    if not has_apostrophe.any():
        return column
    return column.str.strip_prefix(_GUARD).zip_with(_is_formula(column), column)


def guarded_row(cells: Sequence[str]) -> list[str]:
    """Return a header or a title row with an apostrophe before each formula."""
    return guarded(pl.Series(cells, dtype=pl.String)).to_list()


def unguarded_row(cells: Sequence[str]) -> list[str]:
    """Return a row as it was before `guarded_row`."""
    return unguarded(pl.Series(cells, dtype=pl.String)).to_list()


def _is_formula(texts: pl.Series) -> pl.Series:
    """Say which cells are formulas, after any apostrophes that they begin with."""
    starts_like_formula = texts.str.contains(_FORMULA_START).fill_null(False)
    if not starts_like_formula.any():
        return starts_like_formula
    return starts_like_formula & ~texts.str.contains(_HARMLESS)
