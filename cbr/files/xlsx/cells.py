"""A sheet's cells as text."""

import re
from collections.abc import Generator
from functools import cached_property
from string import digits

import polars as pl

from cbr.files.xlsx.areas import Area, column_number
from cbr.files.xlsx.cell_parsers import SharedStringParser, SheetParser
from cbr.files.xlsx.format_codes import BUILT_IN
from cbr.files.xlsx.limits import TextBudget
from cbr.files.xlsx.markup import children
from cbr.files.xlsx.number_formats import Formatter, formatter, general
from cbr.files.xlsx.package import Package

# Excel writes a character that XML cannot hold as `_x0001_`. Half of a surrogate pair is no character.
_ESCAPED_CHARACTER = re.compile(r"_x((?![Dd][89A-Fa-f])[0-9A-Fa-f]{4})_")
_NO_CELLS = pl.DataFrame(schema={"row": pl.Int64, "column": pl.Int64, "text": pl.String})


class CellReader:
    """Reads the sheets of one workbook.

    Attributes:
        uncomputed: the sheet, row and column of each formula that has no stored result.
        widths: the last column of each sheet with a formula that shows nothing, in the rows read so far.
        merged: the merged areas of each sheet that has been read to its end.
        has_types: whether a number, a date or a formula has been read.
    """

    def __init__(self, package: Package, *, as_shown: bool) -> None:
        self.package = package
        self.visible = package.visible
        self.uncomputed: set[tuple[str, int, int]] = set()
        self.widths: dict[str, int] = {}
        self.merged: dict[str, list[Area]] = {}
        self.has_types = False
        self._as_shown = as_shown

    def cells(self, name: str, budget: TextBudget) -> Generator[pl.DataFrame, None, None]:
        """Yield the `row`, `column` and `text` of a sheet's filled cells, some whole rows at a time."""
        parser = SheetParser()
        with self.package.open(self.package.sheets[name]) as file:
            for stored in parser.read(file):
                stored = stored.with_columns(column=_column_numbers(stored))
                self._note_blank_formulas(stored, name)
                yield self._filled_cells(stored, budget)
        self.merged[name] = parser.merged

    def _note_blank_formulas(self, stored: pl.DataFrame, sheet: str) -> None:
        blank = stored.filter(pl.col("has_formula"), pl.col("value") == "")
        self.widths[sheet] = int(blank["column"].to_numpy().max(initial=self.widths.get(sheet, 0)))
        # A formula of the kind `str` has been computed, and its result is an empty text.
        uncomputed = blank.filter(pl.col("kind") != "str").select("row", "column")
        self.uncomputed.update((sheet, row, column) for row, column in uncomputed.iter_rows())

    def _filled_cells(self, stored: pl.DataFrame, budget: TextBudget) -> pl.DataFrame:
        groups = [_NO_CELLS]
        for (kind, style), group in stored.filter(pl.col("value") != "").group_by("kind", "style"):
            texts = self._texts(group["value"], kind, style)
            budget.spend(int(texts.str.len_bytes().cast(pl.Int64).sum()))
            groups.append(group.select("row", "column", text=texts))
        return pl.concat(groups).filter(pl.col("text") != "")

    def _texts(self, values: pl.Series, kind: str, style: str) -> pl.Series:
        """Turn the stored values of cells with one kind and style into text."""
        if kind == "s":
            return self._shared_strings.gather(values.str.strip_chars().cast(pl.UInt32))
        if kind == "inlineStr":
            return _unescaped(values)
        self.has_types = True
        if kind not in ("n", "b", "d"):
            return _unescaped(values)
        values = values.str.strip_chars()
        if kind == "b":
            return values.is_in(["1", "true"]).cast(pl.String)
        if kind == "d":
            return values.str.replace("T", " ").str.replace(r"(?: 00:00:00)?(?:\.000)?Z?$", "")
        return self._formatters.get(style, general)(values)

    @cached_property
    def _shared_strings(self) -> pl.Series:
        part = self.package.part("sharedStrings")
        if part is None:
            return pl.Series(dtype=pl.String)
        with self.package.open(part) as file:
            return _unescaped(SharedStringParser().read(file))

    @cached_property
    def _formatters(self) -> dict[str, Formatter]:
        """The function that writes a number, for each style."""
        part = self.package.part("styles")
        if part is None:
            return {}
        styles = self.package.tree(part)
        codes = {str(format_id): code for format_id, code in BUILT_IN.items()}
        for custom in children(styles, "numFmts", "numFmt"):
            codes[custom.get("numFmtId", "")] = custom.get("formatCode", "")
        formatters = {}
        for position, style in enumerate(children(styles, "cellXfs", "xf")):
            code = codes.get(style.get("numFmtId", ""), "")
            formatters[str(position)] = formatter(code, self.package.is_1904, self._as_shown)
        return formatters


def _column_numbers(stored: pl.DataFrame) -> pl.Series:
    """Return 2 for the cell named `B7`. A cell with no name follows the one before it in its row."""
    letters = stored["name"].str.strip_chars_end(digits)
    numbers = {column: column_number(column) for column in letters.drop_nulls().unique()}
    columns = letters.replace_strict(numbers, default=None, return_dtype=pl.Int64)
    if not columns.has_nulls():
        return columns
    position = pl.int_range(1, pl.len() + 1)
    skipped = (pl.col("column") - position).forward_fill().fill_null(0)
    return stored.with_columns(column=columns).select((position + skipped).over("row")).to_series()


def _unescaped(texts: pl.Series) -> pl.Series:
    """Turn `_x000D_` and the like into the characters that they stand for."""
    positions = texts.str.contains("_x", literal=True).arg_true()
    if positions.is_empty():
        return texts
    plain = [_ESCAPED_CHARACTER.sub(lambda match: chr(int(match[1], 16)), text) for text in texts[positions]]
    return texts.scatter(positions, plain)
