"""Putting cells into the rows of a sheet's XML, and leaving every other cell as it is."""

import re
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from cbr.errors import InputError
from cbr.files.xlsx.package import LONGEST_CELL, column_letters, column_number

# Text with one of these is escaped in Excel's own way, since XML cannot hold it.
_UNWRITABLE = r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}_"
_NUMBER, _SPANS = re.compile(r"""\sr=["'](\d+)["']"""), re.compile(r"""\s(?:r|spans)=["'][^"']*["']""")
_PLACE = re.compile(r"""(\sr=["'])([A-Za-z]+)\d+""")
_STYLE = re.compile(r"""\ss=["'](\d+)""")
_AT_ONCE = 5_000


class SheetRows:
    """A sheet's XML, cut into its rows and what surrounds them. `frame` is the sheet with no rows."""

    def __init__(self, xml: str) -> None:
        data = re.search(r"<(\w+:)?sheetData\b[^>]*>", xml)
        if data is None:
            raise InputError("a sheet is damaged")
        self.prefix = p = data[1] or ""
        self._xml, self._start, self._end = xml, data.end(), xml.rindex(f"</{p}sheetData")
        self.frame = xml[: self._start] + xml[self._end :]
        self._row = re.compile(rf"<{p}row\b([^>]*?)(?:/>|>(.*?)</{p}row>)", re.DOTALL)
        self._cell = re.compile(rf"<{p}c\b([^>]*?)(?:/>|>.*?</{p}c>)", re.DOTALL)

    def style_at(self, row: int, column: int) -> str | None:
        """Return the style of one cell."""
        body = next((body for number, _, body in self._rows() if number == row), "")
        found = _STYLE.search(self._cells(body).get(column, "").partition(">")[0])
        return found and found[1]

    def with_cells(
        self, added: Iterator[tuple[int, str]], top: int, owned: Sequence[int], new_row: int | None
    ) -> Iterator[str]:
        """Yield the rows with the `added` cells, which come by row number in order.

        Below the header's row `top`, they take the place of what the columns `owned` held. `new_row` is inserted first.
        """
        p, first, waiting = self.prefix, min(owned), next(added, None)
        for number, attributes, body in self._rows():
            if new_row and number >= new_row:
                number += 1
                cells = self._cells(body).items()
                body = "".join(_placed(cell, column, number) for column, cell in cells)
            while waiting and waiting[0] < number:
                yield f'<{p}row r="{waiting[0]}">{waiting[1]}</{p}row>'
                waiting = next(added, None)
            if waiting and waiting[0] == number:
                start = max(body.rfind(f"<{p}c "), 0)
                last = _PLACE.search(body, start, body.find(">", start))
                if number > top and last and column_number(last[2]) < first and f"<{p}c>" not in body:
                    body += waiting[1]
                else:
                    kept = {
                        column: cell
                        for column, cell in self._cells(body).items()
                        if column not in owned or number == top
                    }
                    cells = sorted((kept | self._cells(waiting[1])).items())  # type: ignore[assignment]
                    body = "".join(_placed(cell, column, number) for column, cell in cells)
                waiting = next(added, None)
            yield f'<{p}row r="{number}"{_SPANS.sub("", attributes)}>{body}</{p}row>'

    def _rows(self) -> Iterator[tuple[int, str, str]]:
        number = 0
        for row in self._row.finditer(self._xml, self._start, self._end):
            number = int(own[1]) if (own := _NUMBER.search(row[1])) else number + 1
            yield number, row[1], row[2] or ""

    def _cells(self, body: str) -> dict[int, str]:
        found, column = {}, 0
        for cell in self._cell.finditer(body):
            column = column_number(place[2]) if (place := _PLACE.search(cell[1])) else column + 1
            found[column] = cell[0]
        return found


def _placed(cell: str, column: int, row: int) -> str:
    """Return a cell with its place spelled out."""
    start, mark, rest = cell.partition(">")
    start = re.sub(r"""\sr=["'][^"']*["']""", "", start)
    return re.sub(r"^<[\w:]+", rf'\g<0> r="{column_letters(column)}{row}"', start) + mark + rest


def cells_xml(
    values: pl.DataFrame, rows: pl.Series, columns: Mapping[str, int], styles: Mapping[str, str], prefix: str
) -> Iterator[tuple[int, str]]:
    """Yield each row's number with the XML of its cells. `columns` and `styles` are by the name of a column."""
    for start in range(0, values.height, _AT_ONCE):
        some, numbers = values.slice(start, _AT_ONCE), rows.slice(start, _AT_ONCE)
        cells = [
            _column_xml(some[name], numbers.cast(pl.String), columns[name], styles.get(name), prefix)
            for name in sorted(values.columns, key=columns.__getitem__)
        ]
        yield from zip(numbers, pl.select(pl.concat_str(cells, ignore_nulls=True)).to_series(), strict=True)


def _column_xml(values: pl.Series, rows: pl.Series, column: int, style: str | None, p: str) -> pl.Series:
    start = f'<{p}c r="{column_letters(column)}' + rows + (f'" s="{style}"' if style else '"')
    if values.dtype.is_numeric():
        finite = pl.select(pl.when(values.cast(pl.Float64).is_finite()).then(values)).to_series()
        cells = start + f"><{p}v>" + finite.cast(pl.String) + f"</{p}v></{p}c>"
    else:
        # An inline string is never taken for a formula.
        opening = f' t="inlineStr"><{p}is><{p}t xml:space="preserve">'
        cells = start + opening + _escaped(values.cast(pl.String)) + f"</{p}t></{p}is></{p}c>"
    return cells.fill_null(start + "/>") if style else cells


def _escaped(texts: pl.Series) -> pl.Series:
    texts = texts.str.head(LONGEST_CELL)
    if len(odd := texts.str.contains(_UNWRITABLE).arg_true()):
        written = [re.sub(_UNWRITABLE, lambda m: f"_x{ord(m[0][0]):04X}_{m[0][1:]}", text) for text in texts[odd]]
        texts = texts.clone().scatter(odd, written)
    return texts.str.replace_many(["&", "<", ">"], ["&amp;", "&lt;", "&gt;"])
