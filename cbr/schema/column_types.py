"""Telling a column's field type from its values."""

from collections.abc import Mapping, Sequence

import polars as pl

from cbr.schema import spelling
from cbr.schema.fields import Settings
from cbr.schema.thousands import MOSTLY, NUMERIC
from cbr.schema.values import without_gaps

MOST_SYMBOLS = 50
# Mean lengths, in characters.
_SHORT_CODE_LENGTH = 2
_CODE_LENGTH = 4
_SYMBOL_LENGTH = 60
_TITLE_LENGTH = 100
_DATES_TRIED_FIRST = 200
_LEAST_MEMBERS_PER_SET = 1.3
# A column is prose if this share of its values read like sentences.
_PROSE_SHARE = 0.25
# At least eight numbers.
_VECTOR = r"^\[?(?:-?[\d.]+(?:e-?\d+)?[;,] ?){7,}-?[\d.]+(?:e-?\d+)?\]?$"
_POINT = r"^\(?-?\d{1,2}\.\d+, ?-?\d{1,3}\.\d+\)?$"
_SIGNS_OF_PROSE = [
    # Five words with no semicolon between them.
    r"(?:[^\s;]+ +){4}[^\s;]",
    # The end of a sentence. Shorter words, such as `Inc.`, may be abbreviations.
    r"\p{Ll}{4}\.(?:\s|$)|[!?](?:\s|$)",
    # Words that labels do without.
    r"\b(?:the|an?|is|are|was|were|has|have|had|not|but|then|it|we|they|he|she|to|after|again|when) \w",
    # An HTML entity, whose semicolon separates nothing.
    r"&(?:amp|quot|apos|nbsp|lt|gt|#\d+);",
]
SHORT_TEXT_MEASURES = {
    "trigrams": 4,
    "words": 1,
    "covered": 1,
    "code_words": 0.2,
    "code_trigrams": 0.5,
    "indel": 0.1,
    "digits": 0.2,
    "covered_digits": 0.2,
}
_LONG_TEXT_MEASURES = {"trigrams": 2, "words": 1, "covered": 0.2, "code_words": 0.5, "code_trigrams": 0.5}


def infer_field(column: pl.Series, user_spelling: Mapping[str, str], table_mark: str | None) -> Settings:
    """Return the settings of a field that holds these texts.

    `user_spelling` may hold `decimal` and `date_format`. `table_mark` is the decimal mark that other columns show.
    """
    texts = without_gaps(column)
    if texts.is_empty():
        return {"type": "symbol"}
    if texts.str.to_lowercase().is_in(["true", "false"]).all():
        return {"type": "boolean"}
    if texts.str.contains(_POINT).all():
        return {"type": "point"}
    number = _as_number(texts, user_spelling.get("decimal"), table_mark)
    if number:
        return number
    date_format = user_spelling.get("date_format")
    if date_format and all(spelling.read_moment(text, [date_format]) for text in texts.unique()):
        return {"type": "date", "date_format": date_format}
    if texts.str.contains(r"\d").all() and _are_dates(column.name, texts.unique(maintain_order=True).to_list()):
        return {"type": "date"}
    if _are_vectors(texts):
        return {"type": "vector"}
    if _are_sets(texts):
        return {"type": "set"}
    return text_or_symbol(texts)


def text_or_symbol(texts: pl.Series) -> Settings:
    """Return the settings of a symbol if the texts are few and short, and else those of a text field."""
    distinct = texts.n_unique()
    mean_length = texts.str.len_chars().sum() / max(len(texts), 1)
    are_labels = distinct <= len(texts) / 2 or mean_length < _CODE_LENGTH
    if are_labels and distinct <= MOST_SYMBOLS and mean_length < _SYMBOL_LENGTH:
        # Among codes of a letter or two, case may be all that tells two apart.
        return {"type": "symbol", "ignore_case": True if mean_length > _SHORT_CODE_LENGTH else None}
    measures = _LONG_TEXT_MEASURES if mean_length > _TITLE_LENGTH else SHORT_TEXT_MEASURES
    return {"type": "text", "measure": measures, "ignore_case": True}


def _as_number(texts: pl.Series, user_mark: str | None, table_mark: str | None) -> Settings | None:
    if _has_codes(texts):
        return None
    field = {"type": "number", "decimal": user_mark}
    is_plain_number = texts.cast(pl.Float64, strict=False).is_finite().fill_null(False)
    if is_plain_number.all() and user_mark != ",":
        return field
    numeric = texts.filter(texts.str.contains(NUMERIC))
    if len(numeric) < MOSTLY * len(texts):
        return None
    distinct = numeric.unique(maintain_order=True).to_list()
    mark = user_mark or table_mark or spelling.decimal_mark(texts.name, distinct)
    readable = [text for text in distinct if spelling.read_number(text, mark) is not None]
    count = numeric.is_in(readable).sum()
    if count < MOSTLY * len(texts):
        return None
    return field | {"lenient": count < len(texts)}


def _has_codes(texts: pl.Series) -> bool:
    """Say whether a number would lose part of some value: the zero of a ZIP, the plus of a phone, or late digits."""
    if texts.str.contains(r"^0\d+$|^\+\d{10,}$").any():
        return True
    long_digits = texts.filter(texts.str.contains(r"^-?(?:\d[ ,]?){16,}$"))
    return any(spelling.is_too_long(text, ".") for text in long_digits)


def _are_dates(name: str, texts: Sequence[str]) -> bool:
    if not all(spelling.read_date(text, spelling.DATE_FORMATS) for text in texts[:_DATES_TRIED_FIRST]):
        return False
    formats = spelling.date_formats(name, texts)
    return all(spelling.read_moment(text, formats) for text in texts)


def _are_vectors(texts: pl.Series) -> bool:
    if not texts.str.contains(_VECTOR).all():
        return False
    has_fractions = texts.str.contains(".", literal=True).any()
    return has_fractions and texts.str.count_matches("[;,]").n_unique() == 1


def _are_sets(texts: pl.Series) -> bool:
    """Say whether the texts are lists of labels that recur, such as `red;blue`, and not prose with semicolons."""
    members = texts.str.split(";").explode().str.strip_chars()
    if len(members) <= _LEAST_MEMBERS_PER_SET * len(texts) or members.n_unique() >= len(members) / 2:
        return False
    sentences = texts.str.contains("|".join(_SIGNS_OF_PROSE)).sum()
    return sentences < _PROSE_SHARE * len(texts)
