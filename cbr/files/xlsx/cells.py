"""A sheet's cells as text. Polars cuts up the XML, since a parser's events take ten times as long in Python."""

import codecs
import html
import re
from collections.abc import Generator, Iterator
from functools import cached_property
from typing import TypeVar

import polars as pl

from cbr.files.xlsx.number_formats import BUILT_IN, Formatter, formatter, general
from cbr.files.xlsx.package import MOST_ROWS, Area, Package, column_number

_ESCAPE = re.compile(r"_x((?![Dd][89A-Fa-f])[0-9A-Fa-f]{4})_")
_MERGED = re.compile(r"""mergeCell\s+ref=["']([^"']+)""")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
# The first block is small, as it is often all that is wanted.
_FIRST_BLOCK, _BLOCK = 128 * 1024, 8 * 1024**2
Text = TypeVar("Text", pl.Series, pl.Expr)
_PREFIX = r"(?:[A-Za-z0-9_]+:)?"


class CellReader:
    """Reads the sheets of one workbook.

    Attributes:
        uncomputed: the sheet, row and column of each formula that has no stored result.
        widths: the last column of each sheet with a formula that shows nothing, in the rows read so far.
        merged: the merged areas of each sheet that has been read to its end.
        has_types: whether a number, a date or a formula has been read.
    """

    def __init__(self, package: Package, *, as_shown: bool) -> None:
        self.package, self.visible, self._as_shown = package, package.visible, as_shown
        self.uncomputed: set[tuple[str, int, int]] = set()
        self.widths: dict[str, int] = {}
        self.merged: dict[str, list[Area]] = {}
        self.has_types = False

    def cells(self, name: str) -> Generator[pl.DataFrame, None, None]:
        """Yield the `row`, `column` and `text` of a sheet's filled cells, some whole rows at a time."""
        last, rest = 0, list[str]()
        with self.package.open(part := self.package.sheets[name]):
            for rows in self._elements(part, "row", "sheetData", rest):
                numbers = _counted(_attribute(_start_tag(rows), "r").cast(pl.Int64, strict=False), last)
                if not (numbers.is_sorted() and last < numbers[0] and (last := numbers[-1]) <= MOST_ROWS):
                    raise ValueError("the rows are out of order")
                cells = pl.DataFrame({"row": numbers, "xml": rows.str.extract_all(_element("c"))})
                yield self._read(cells.explode("xml", empty_as_null=False), name)
            self.merged[name] = list(map(Area.of, _MERGED.findall(rest[0])))

    def _read(self, cells: pl.DataFrame, sheet: str) -> pl.DataFrame:
        xml, tag, value = pl.col("xml"), pl.col("tag"), pl.col("value")
        cells = cells.with_columns(tag=_start_tag(xml)).with_columns(
            letters=_attribute(tag, "r").str.strip_chars_end("0123456789"),
            kind=_attribute(tag, "t").fill_null("n"),
            style=_attribute(tag, "s").fill_null("0"),
            value=xml.str.extract(rf"<{_PREFIX}v(?: [^>]*)?>[^<]+", 0).str.splitn(">", 2).struct[1],
        )
        known = {letters: column_number(letters) for letters in cells["letters"].drop_nulls().unique()}
        columns = cells["letters"].replace_strict(known, default=None, return_dtype=pl.Int64)
        cells = cells.with_columns(column=columns)
        if columns.has_nulls():
            cells = pl.concat(row.with_columns(_counted(row["column"], 0)) for row in cells.partition_by("row"))
        is_blank_formula = value.is_null() & xml.str.contains(rf"<{_PREFIX}f[ >]")
        used = cells.filter(is_blank_formula)["column"].to_numpy()
        self.widths[sheet] = int(used.max(initial=self.widths.get(sheet, 0)))
        is_open = is_blank_formula & (pl.col("kind") != "str")
        self.uncomputed |= {
            (sheet, row, column) for row, column in cells.filter(is_open).select("row", "column").iter_rows()
        }
        cells = cells.filter(value.is_not_null() | (pl.col("kind") == "inlineStr"))
        found = [pl.DataFrame(schema={"row": pl.Int64, "column": pl.Int64, "text": pl.String})]
        for (kind, style), own in cells.group_by("kind", "style"):
            found.append(own.select("row", "column", text=self._texts(own, kind, style)))
        return pl.concat(found).filter(pl.col("text") != "")

    def _texts(self, cells: pl.DataFrame, kind: str, style: str) -> pl.Series:
        values = cells["value"]
        if kind == "s":
            return self._strings.gather(values.cast(pl.UInt32))
        if kind == "inlineStr":
            return _strings_in(cells["xml"])
        self.has_types = True
        if kind == "b":
            return values.is_in(["1", "true"]).cast(pl.String)
        if kind == "d":
            return values.str.replace("T", " ").str.replace(r"(?: 00:00:00)?(?:\.000)?Z?$", "")
        if kind != "n":
            return _unescaped(values)
        return self._formatters.get(style, general)(values)

    def _elements(self, part: str, tag: str, within: str, rest: list[str]) -> Iterator[pl.Series]:
        """Yield the XML of the elements with one name, a block at a time. What follows them is added to `rest`."""
        end, last = (
            re.compile(rf"</{_PREFIX}{within}>|<{_PREFIX}{within}\b[^>]*/>"),
            re.compile(rf"(?s).*</{_PREFIX}{tag}>"),
        )
        with self.package.open(part) as file:
            decoder, text, size = codecs.getincrementaldecoder("utf-8")(), "", _FIRST_BLOCK
            while block := file.read(size):
                text, size = text + decoder.decode(block), _BLOCK
                is_last = end.search(text, max(text.rfind(within) - 50, 0)) if within in text else None
                cut = is_last.start() if is_last else whole.end() if (whole := last.match(text)) else 0
                done, text = text[:cut], text[cut:]
                done = _CDATA.sub(lambda own: html.escape(own[1]), done) if "<![" in done else done
                if len(elements := pl.Series([done]).str.extract_all(_element(tag)).explode(empty_as_null=False)):
                    yield elements
                if is_last:
                    rest.append(text + decoder.decode(file.read()))
                    return
            raise ValueError(f"{within} has no end")

    @cached_property
    def _strings(self) -> pl.Series:
        blocks = self._elements(part, "si", "sst", []) if (part := self.package.part("sharedStrings")) else ()
        return pl.concat([pl.Series([], dtype=pl.String), *map(_strings_in, blocks)], rechunk=True)

    @cached_property
    def _formatters(self) -> dict[str, Formatter]:
        """The function that writes a number, for each style."""
        if not (part := self.package.part("styles")):
            return {}
        styles = self.package.tree(part)
        own = {e.get("numFmtId", ""): e.get("formatCode", "") for e in styles.iterfind("{*}numFmts/{*}numFmt")}
        codes = {str(number): code for number, code in BUILT_IN.items()} | own
        return {
            str(at): formatter(codes.get(style.get("numFmtId", ""), ""), self.package.is_1904, self._as_shown)
            for at, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        }


def _element(tag: str) -> str:
    return rf"(?s)<{_PREFIX}{tag}(?:[ \t\r\n][^>]*)?/>|<{_PREFIX}{tag}[ \t\r\n>].*?</{_PREFIX}{tag}>"


def _start_tag(elements: Text) -> Text:
    return elements.str.splitn(">", 2).struct[0].str.replace_many(["'", "\t", "\r", "\n"], ['"', " ", " ", " "])


def _attribute(tags: Text, name: str) -> Text:
    return tags.str.splitn(f' {name}="', 2).struct[1].str.splitn('"', 2).struct[0]


def _counted(numbers: pl.Series, last: int) -> pl.Series:
    """Number the rows or cells that give no number, each after the one before."""
    return pl.Series(numbers.name, [last := own or last + 1 for own in numbers]) if numbers.has_nulls() else numbers


def _strings_in(items: pl.Series) -> pl.Series:
    """Return each item's text, which may be in runs of different fonts, without any guide to its pronunciation."""
    runs = items.str.replace_all(_element("rPh"), "").str.extract_all(rf"<{_PREFIX}t(?: [^>]*)?>[^<]*")
    return _unescaped(runs.list.join("").str.replace_all("<[^>]*>", ""))


def _unescaped(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace_all("\r\n?", "\n")
    odd = texts.str.contains("&|_x").arg_true()
    plain = [_ESCAPE.sub(lambda found: chr(int(found[1], 16)), html.unescape(text)) for text in texts[odd]]
    return texts.scatter(odd, plain) if plain else texts
