"""Operations on text that take one value or a whole Polars column alike.

Each call to Polars has a fixed cost, which is nearly all of the time for one address. A rule that is written with
these functions runs on a column for a file, and on plain values for a few texts. Patterns are in Polars' syntax.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import polars as pl

# A text or None, or a series or an expression of such; and a truth value, or a series or an expression of those.
Texts = Any
Truths = Any
# Up to this many values, Python is the quicker.
FEW = 100
_COLUMNS = (pl.Series, pl.Expr)
_PLAIN = frozenset([str, type(None)])


def few_plain(texts: pl.Series) -> list[str] | None:
    """Return the texts if they are few and of printable ASCII, on which Python's patterns agree with Polars'."""
    if len(texts) > FEW:
        return None
    values = texts.to_list()
    return values if all(own is not None and own.isascii() and own.isprintable() for own in values) else None


def for_each(rule: Callable[[Texts], Texts], texts: pl.Series, dtype: Any = pl.String) -> pl.Series:
    """Apply a rule to a series, in the quicker way."""
    few = few_plain(texts)
    return rule(texts) if few is None else pl.Series(texts.name, list(map(rule, few)), dtype)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # In these patterns a letter's class stands only within brackets, and a dollar sign only for the end.
    return re.compile(pattern.replace(r"\p{L}", "A-Za-z").replace("$", r"\Z"))


@cache
def _template(replacement: str) -> str:
    return re.sub(r"\$\{?(\d)\}?", r"\\g<\1>", replacement)


def contains(texts: Texts, pattern: str) -> Truths:
    """Say whether a text has a pattern. A missing one has none."""
    if isinstance(texts, _COLUMNS):
        return texts.str.contains(pattern).fill_null(False)
    return texts is not None and _compiled(pattern).search(texts) is not None


def each_contains(texts: Sequence[str], pattern: str) -> list[bool]:
    """Return `contains` for each of some clean texts, in the quicker way."""
    if len(texts) > FEW:
        return contains(pl.Series(texts, dtype=pl.String), pattern).to_list()
    return [contains(text, pattern) for text in texts]


def extracted(texts: Texts, pattern: str, group: int = 1) -> Texts:
    """Return a group of the first match, or None."""
    if isinstance(texts, _COLUMNS):
        return texts.str.extract(pattern, group)
    return found[group] if texts is not None and (found := _compiled(pattern).search(texts)) else None


def replaced(texts: Texts, pattern: str, replacement: str, *, only_first: bool = False) -> Texts:
    """Replace a pattern."""
    if isinstance(texts, _COLUMNS):
        return (texts.str.replace if only_first else texts.str.replace_all)(pattern, replacement)
    return texts if texts is None else _compiled(pattern).sub(_template(replacement), texts, int(only_first))


def replaced_many(texts: Texts, replacements: Mapping[str, str]) -> Texts:
    """Replace single characters."""
    if isinstance(texts, _COLUMNS):
        return texts.str.replace_many(dict(replacements))
    return texts.translate(str.maketrans(dict(replacements)))


def change_where(texts: Texts, pattern: str, change: Callable[[Texts], Texts]) -> Texts:
    """Change only the texts that have a pattern, since finding one is far quicker than replacing it."""
    if not isinstance(texts, pl.Series):
        return change(texts) if _compiled(pattern).search(texts) else texts
    rows = texts.str.contains(pattern).arg_true()
    return texts.clone().scatter(rows, change(texts.gather(rows))) if len(rows) else texts


def replace_where(texts: Texts, pattern: str, replacement: str) -> Texts:
    """Replace a pattern that few texts have."""
    return change_where(texts, pattern, lambda chosen: replaced(chosen, pattern, replacement))


def mapped(texts: Texts, change: Callable[[str], str]) -> Texts:
    """Change each text with a plain function."""
    return pl.Series(list(map(change, texts)), dtype=pl.String) if isinstance(texts, pl.Series) else change(texts)


def looked_up(texts: Texts, table: Mapping[str, str]) -> Texts:
    """Return a text's entry in a table, or None."""
    return texts.replace_strict(table, default=None) if isinstance(texts, _COLUMNS) else table.get(texts)


def upper(texts: Texts) -> Texts:
    """Return a text in capitals."""
    return texts.str.to_uppercase() if isinstance(texts, _COLUMNS) else texts.upper()


def stripped(texts: Texts, characters: str | None = None) -> Texts:
    """Return a text without these characters at its ends, by default without white space."""
    return texts.str.strip_chars(characters) if isinstance(texts, _COLUMNS) else texts and texts.strip(characters)


def without_suffix(texts: Texts, suffixes: Texts) -> Texts:
    """Return a text without its own suffix."""
    if isinstance(texts, pl.Series):
        return pl.select(pl.lit(texts).str.strip_suffix(pl.lit(suffixes))).to_series()
    return texts.removesuffix(suffixes)


def starts_with(texts: Texts, starts: Texts) -> Truths:
    """Say whether a text begins with another. It is true where either is missing."""
    if isinstance(texts, pl.Expr):
        return texts.str.starts_with(starts).fill_null(True)
    return texts is None or starts is None or texts.startswith(starts)


def number_of(texts: Texts) -> Any:
    """Return digits as a number, and -1 for a blank text."""
    return texts.cast(pl.Int64, strict=False).fill_null(-1) if isinstance(texts, _COLUMNS) else int(texts or -1)


def is_among(values: Any, known: pl.Series) -> Truths:
    """Say whether a number is one of a series."""
    return values.is_in(known.implode()) if isinstance(values, _COLUMNS) else values in known.to_numpy()


def is_given(texts: Texts) -> Truths:
    """Say whether a text is not missing."""
    return texts.is_not_null() if isinstance(texts, _COLUMNS) else texts is not None


def is_same(texts: Texts, text: str) -> Truths:
    """Say whether a text is this one. A missing one is not."""
    return texts.eq_missing(text) if isinstance(texts, _COLUMNS) else texts == text


def not_(truths: Truths) -> Truths:
    """Return the opposite."""
    return ~truths if isinstance(truths, _COLUMNS) else not truths


def or_else(texts: Texts, other: Texts) -> Texts:
    """Return a text, or the other where it is missing."""
    return texts.fill_null(other) if isinstance(texts, _COLUMNS) else other if texts is None else texts


def when(truths: Truths, then: Any, otherwise: Any = None) -> Any:
    """Return one value where a condition holds, and the other elsewhere."""
    if not isinstance(truths, _COLUMNS):
        return then if truths else otherwise
    chosen = pl.when(_expression(truths)).then(_expression(then)).otherwise(_expression(otherwise))
    return chosen if isinstance(truths, pl.Expr) else pl.select(chosen).to_series()


def concatenated(*parts: Texts) -> Texts:
    """Return the parts in a row, or None if any is missing."""
    if _has_expression(parts):
        return pl.concat_str(map(_expression, parts))
    return None if None in parts else "".join(parts)


def joined(*parts: Texts, separator: str = " ") -> Texts:
    """Join parts, leaving out the missing ones. The result is None where all are."""
    if _has_expression(parts):
        return pl.concat_str(map(_expression, parts), separator=separator, ignore_nulls=True).replace("", None)
    return separator.join([part for part in parts if part is not None]) or None


def _expression(value: Any) -> pl.Expr:
    return value if isinstance(value, pl.Expr) else pl.lit(value)


def _has_expression(parts: tuple[Any, ...]) -> bool:
    return not _PLAIN.issuperset(map(type, parts))
