"""Which sheets of a workbook are read, and their rows as one table."""

import zipfile
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from cbr.advice import advised, preceded
from cbr.errors import InputError
from cbr.files.formats import MAX_WHOLE_BYTES
from cbr.files.grid import LOOKAHEAD
from cbr.files.header import Header, Hints, Numbered, column_kinds, find_header, is_result, kind_of
from cbr.files.table_file import TableFile, explained
from cbr.files.xlsx.cells import CellReader
from cbr.files.xlsx.package import Area, Package, is_package
from cbr.schema import ROW
from cbr.schema.headers import unspaced
from cbr.source import Source

_LONG_TABLE_ROWS = 10


@dataclass(frozen=True)
class Sheet:
    """A sheet that has been read. `width` counts the columns up to the last one that holds anything."""

    name: str
    header: Header
    table: pl.DataFrame
    width: int


class Workbook(TableFile):
    """An Excel workbook."""

    @cached_property
    def cells(self) -> "CellReader | _OldCellReader":
        """The reader of its cells."""
        if zipfile.is_zipfile(self.source.path):
            with zipfile.ZipFile(self.source.path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_WHOLE_BYTES:
                    raise InputError(f"it unpacks to more than the limit of {MAX_WHOLE_BYTES // 1024**3} GB")
        if is_package(self.source.path):
            return CellReader(Package(self.source.path), as_shown=self.hints.as_shown)
        return _OldCellReader(self.source)

    @cached_property
    def sheets(self) -> list[Sheet]:
        """The sheets that make up the table."""
        sheets = [self._sheet(name) for name in self._chosen]
        for sheet in sheets:
            self._note(*(preceded(f"{sheet.name}: ", note) if len(sheets) > 1 else note for note in sheet.header.notes))
        if self.cells.uncomputed:
            self._note(
                f"Formulas with no stored result are read as blank: {len(self.cells.uncomputed):,}. "
                "Open the workbook in a spreadsheet program, and save it."
            )
        return sheets

    @cached_property
    def sheet_column(self) -> str | None:
        """The added column that holds each row's sheet, where all sheets are read."""
        name, taken = "sheet", {unspaced(name) for sheet in self.sheets for name in sheet.header.names}
        while name in taken:
            name = f"{name}_name"
        return name if self.source.all_sheets else None

    @property
    def unread(self) -> list[str]:
        """The names of the other sheets."""
        return [name for name in self.cells.visible if name not in self._chosen]

    def columns(self) -> list[str]:
        with explained(self.source):
            return [column for name in self._chosen if (start := self._start(name)) for column in start.header.names]

    def _frames(self) -> Generator[pl.DataFrame, None, None]:
        names: dict[str, str] = {}
        tables = []
        for sheet in self.sheets:
            own = dict(zip(sheet.header.names, self._meanings(sheet.header.names), strict=True))
            columns = [sheet.table[name].alias(names.setdefault(meaning, name)) for name, meaning in own.items()]
            added = [pl.lit(sheet.name).alias(self.sheet_column)] if self.sheet_column else []
            tables.append(pl.DataFrame([*columns, sheet.table[ROW]]).with_columns(added))
        table = pl.concat(tables, how="diagonal")
        table = pl.DataFrame(sorted(table, key=lambda column: (column.name == ROW, column.name == self.sheet_column)))
        yield from (table.clear(), table)

    def _meanings(self, names: Sequence[str]) -> list[str]:
        """Return what makes each column the same as one of another sheet: its field, or else its name."""
        found: dict[str, None] = {}
        for name in names:
            found[
                next(own for own in (self.hints.field_of(name), unspaced(name), repr(name)) if own and own not in found)
            ] = None
        return list(found)

    def _sheet(self, name: str) -> Sheet:
        if not (head := self._first_rows(name)):
            raise InputError(f"the sheet {name!r} is empty")
        cells, end = pl.concat(self.cells.cells(name)), find_header(head, self.hints, self.source.header_row, 0).end
        cells = _with_merged(cells, [area for area in self.cells.merged.get(name, ()) if area.top > end])
        filled = cells.filter(pl.col("row") > end, pl.col("text").str.strip_chars() != "")
        header = find_header(head, self.hints, self.source.header_row, _widest(filled))
        rows, columns = filled["row"].unique().sort().alias(ROW), cells.partition_by("column", as_dict=True)
        table = [
            rows.replace_strict(own["row"], own["text"], default=None, return_dtype=pl.String).alias(name)
            for at, name in enumerate(header.names, 1)
            for own in [columns.get((at,), cells.clear()).unique("row", keep="last")]
        ]
        width = max(len(header.names), _widest(cells.filter(pl.col("row") >= end)), self.cells.widths.get(name, 0))
        return Sheet(name, header, pl.DataFrame([*table, rows]), width)

    def _first_rows(self, name: str) -> list[Numbered]:
        rows: dict[int, dict[int, str]] = {}
        wanted = LOOKAHEAD + (self.source.header_row or 0)
        with closing(self.cells.cells(name)) as blocks:
            while len(rows) < wanted and (block := next(blocks, None)) is not None:
                block = block.filter(pl.col("text").str.strip_chars() != "")
                for row, column, text in block.filter(pl.col("row").rank("dense") <= wanted - len(rows)).iter_rows():
                    rows.setdefault(row, {})[column] = text
        return [(row, [own.get(at, "") for at in range(1, max(own) + 1)]) for row, own in sorted(rows.items())]

    @cached_property
    def _chosen(self) -> list[str]:
        visible = self.cells.visible
        if (asked := self.source.sheet) is not None:
            if not (
                same := [asked] if asked in visible else [name for name in visible if name.lower() == asked.lower()]
            ):
                raise InputError(f"it has no sheet {asked!r}, only {', '.join(visible)}")
            return same[:1]
        starts = {name: start for name in visible if (start := self._start(name))}
        if not starts:
            raise InputError("it is empty")
        shown = {name: start for name, start in starts.items() if visible[name]} or starts
        first = max(shown, key=lambda name: shown[name].rank)
        alike = [name for name, start in shown.items() if name == first or self._is_alike(start, shown[first])]
        chosen = alike if self.source.all_sheets else [first]
        read = f"Read the sheet{'s' * (len(chosen) > 1)} {', '.join(map(repr, chosen))}."
        if others := [repr(name) + " (hidden)" * (not visible[name]) for name in starts if name not in chosen]:
            cause = "alike_sheets" if len(alike) > len(chosen) else "other_sheet"
            self._note(advised(f"{read} Not read: {', '.join(others)}.", cause))
        elif len(chosen) > 1:
            self._note(read)
        return chosen

    def _start(self, name: str) -> "_SheetStart | None":
        head = self._first_rows(name)
        try:
            header = find_header(head, self.hints, self.source.header_row, 0) if head else None
        except InputError:
            # The sheet's fault is reported if no better one is found.
            header = Header([], [], 0, is_typed=False)
        return _SheetStart(header, [row for row in head if row[0] > header.end], self.hints) if header else None

    def _is_alike(self, one: "_SheetStart", other: "_SheetStart") -> bool:
        own, others = (set(self._meanings([n for n in s.header.names if not is_result(n)])) for s in (one, other))
        shares_most = 2 * len(own & others) > min(len(own), len(others))
        return shares_most and one.holds_table


@dataclass(frozen=True)
class _SheetStart:
    """A sheet's header and first rows, by which a table is told from a cover or from notes."""

    header: Header
    rows: list[Numbered]
    hints: Hints

    @property
    def has_results(self) -> bool:
        return any(map(is_result, self.header.names))

    @property
    def has_fields(self) -> bool:
        """A label with its value, such as an office's address, is no header."""
        names = self.header.names
        return any(self.hints.field_of(name) for name in names) and not (len(names) == 2 and kind_of(names[1]))

    @property
    def holds_table(self) -> bool:
        rows, width = [cells for _, cells in self.rows], len(self.header.names)
        if not width or width <= 2 and 2 * sum("".join(row[:1]).strip().endswith(":") for row in rows) > len(rows):
            return False
        is_large = width > 2 or width > 1 and len(rows) >= _LONG_TABLE_ROWS
        return self.has_fields or bool(rows) and is_large or len(rows) > 1 and bool(column_kinds(rows, 0.8))

    @property
    def rank(self) -> tuple[bool, bool, bool, int]:
        """Order the sheets: an earlier run's results, a table of what is sought, any table, the most cells."""
        is_table = self.holds_table and bool(self.rows)
        fields = set(map(self.hints.field_of, self.header.names))
        has_lines = "line" in column_kinds([cells for _, cells in self.rows], 0.5).values()
        is_sought = not self.hints.main_fields or has_lines or not fields.isdisjoint(self.hints.main_fields)
        size = 0 if is_table else len(self.header.names) * (len(self.rows) + 100 * self.holds_table)
        return self.has_results, is_table and is_sought, is_table, size


class _OldCellReader:
    """The cells of a binary workbook. Its number formats are not read."""

    def __init__(self, source: Source) -> None:
        import fastexcel

        try:
            book = fastexcel.read_excel(source.path)
            sheets = [book.load_sheet(n, header_row=None, skip_rows=0, dtypes="string") for n in book.sheet_names]
            self._tables = {sheet.name: sheet.to_polars() for sheet in sheets}
        except fastexcel.FastExcelError:
            raise InputError("it is not an Excel workbook, or it is damaged or has a password") from None
        self.visible = {sheet.name: sheet.visible == "visible" for sheet in sheets}
        self.widths: dict[str, int] = {}
        self.merged: dict[str, list[Area]] = {}
        self.uncomputed: set[tuple[str, int, int]] = set()

    def cells(self, name: str) -> Generator[pl.DataFrame, None, None]:
        """Yield the `row`, `column` and `text` of a sheet's filled cells."""
        text = pl.col("text").str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$|^1899-12-3[01] (.*)", "$1$2")
        columns = [
            column.to_frame("text").select(row=pl.int_range(1, pl.len() + 1), column=pl.lit(at, pl.Int64), text=text)
            for at, column in enumerate(self._tables[name], 1)
        ]
        if columns:
            yield pl.concat(columns).drop_nulls()


def _widest(cells: pl.DataFrame) -> int:
    return int(cells["column"].to_numpy().max(initial=0))


def _with_merged(cells: pl.DataFrame, areas: list[Area]) -> pl.DataFrame:
    """Give every row that has other cells the value of a cell that is merged down over it."""
    if not (tall := [area for area in areas if area.bottom > area.top]):
        return cells
    spans = pl.DataFrame(tall, ["column", "row", "right", "bottom"], orient="row").join(cells, on=["row", "column"])
    below = spans.with_columns(row=pl.int_ranges(pl.col("row") + 1, pl.col("bottom") + 1)).explode(
        "row", empty_as_null=False
    )
    return pl.concat([cells, below.select(cells.columns).filter(pl.col("row").is_in(cells["row"].implode()))])
