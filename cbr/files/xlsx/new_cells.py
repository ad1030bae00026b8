"""The XML of the cells that are added to a sheet."""

import re
from collections.abc import Iterator, Mapping

import polars as pl

from cbr.files.xlsx.areas import column_letters
from cbr.files.xlsx.limits import LONGEST_CELL
from cbr.files.xlsx.row_edits import Row

# What Excel escapes in its own way: a character that XML cannot hold, or text that looks like such an escape.
_NEEDS_ESCAPE = r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}_"
_ROWS_AT_ONCE = 5_000


def new_rows(
    values: pl.DataFrame, row_numbers: pl.Series, columns: Mapping[str, int], styles: Mapping[str, str], prefix: str
) -> Iterator[Row]:
    """Yield a table's values as rows of a sheet.

    Args:
        row_numbers: the sheet's row for each row of values.
        columns: the sheet's column for each column of values, by its name.
        styles: the style of some columns, by their names.
        prefix: the sheet's namespace prefix, such as `x:`.
    """
    column_numbers = [columns[name] for name in values.columns]
    for start in range(0, values.height, _ROWS_AT_ONCE):
        numbers = row_numbers.slice(start, _ROWS_AT_ONCE)
        xml_columns = [
            _column_xml(column, numbers, columns[column.name], styles.get(column.name), prefix).to_list()
            for column in values.slice(start, _ROWS_AT_ONCE)
        ]
        for number, *cells in zip(numbers, *xml_columns, strict=True):
            yield Row(f"{prefix}row", number, dict(zip(column_numbers, cells, strict=True)))


def _column_xml(values: pl.Series, row_numbers: pl.Series, column: int, style: str | None, prefix: str) -> pl.Series:
    """Return each value's cell. A missing value has none, unless there is a style to show."""
    style_attribute = f' s="{style}"' if style else ""
    tag_start = f'<{prefix}c r="{column_letters(column)}' + row_numbers.cast(pl.String) + f'"{style_attribute}'
    if values.dtype.is_numeric():
        finite = pl.select(pl.when(values.cast(pl.Float64).is_finite()).then(values)).to_series()
        cells = tag_start + f"><{prefix}v>" + finite.cast(pl.String) + f"</{prefix}v></{prefix}c>"
    else:
        # An inline string is never taken for a formula.
        opening = f' t="inlineStr"><{prefix}is><{prefix}t xml:space="preserve">'
        cells = tag_start + opening + _escaped(values.cast(pl.String)) + f"</{prefix}t></{prefix}is></{prefix}c>"
    return cells.fill_null(tag_start + "/>" if style else "")


def _escaped(texts: pl.Series) -> pl.Series:
    """Cut texts to what a cell holds, and escape them for Excel and for XML."""
    texts = texts.str.head(LONGEST_CELL)
    positions = texts.str.contains(_NEEDS_ESCAPE).arg_true()
    if not positions.is_empty():
        escaped = [re.sub(_NEEDS_ESCAPE, _escape_first_character, text) for text in texts[positions]]
        texts = texts.clone().scatter(positions, escaped)
    return texts.str.replace_many(["&", "<", ">"], ["&amp;", "&lt;", "&gt;"])


def _escape_first_character(match: re.Match[str]) -> str:
    text = match[0]
    return f"_x{ord(text[0]):04X}_{text[1:]}"
