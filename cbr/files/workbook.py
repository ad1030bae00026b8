"""Which sheets of a workbook are read, and their rows as one table."""

from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from cbr.advice import advised, preceded
from cbr.errors import InputError
from cbr.files.formats import MAX_WHOLE_BYTES
from cbr.files.grid import LOOKAHEAD
from cbr.files.header import Header, Numbered, find_header
from cbr.files.table_file import TableFile, explained
from cbr.files.xlsx.areas import Area
from cbr.files.xlsx.binary_cells import BinaryCellReader
from cbr.files.xlsx.cells import CellReader
from cbr.files.xlsx.limits import TextBudget, require_few_cells
from cbr.files.xlsx.package import Package, is_package, unpacked_size
from cbr.files.xlsx.sheet_choice import SheetStart, column_keys
from cbr.schema import ROW
from cbr.schema.headers import unspaced

# The memory that a cell takes beside its text: its row, its column and a pointer.
_BYTES_PER_CELL = 32
_IS_FILLED = pl.col("text").str.contains(r"\S")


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
    def cells(self) -> CellReader | BinaryCellReader:
        """The reader of its cells."""
        if self._unpacked_bytes > MAX_WHOLE_BYTES:
            raise InputError(f"it unpacks to more than the limit of {MAX_WHOLE_BYTES // 1024**3} GB")
        if is_package(self.source.path):
            return CellReader(Package(self.source.path), as_shown=self.hints.as_shown)
        return BinaryCellReader(self.source.path)

    @cached_property
    def sheets(self) -> list[Sheet]:
        """The sheets that make up the table."""
        budget = TextBudget(self._unpacked_bytes)
        sheets: list[Sheet] = []
        cell_count = 0
        for name in self._chosen_names:
            sheet = self._read_sheet(name, budget, cell_count)
            cell_count += sheet.table.height * len(sheet.header.names)
            sheets.append(sheet)
        for sheet in sheets:
            for note in sheet.header.notes:
                self._note(preceded(f"{sheet.name}: ", note) if len(sheets) > 1 else note)
        if self.cells.uncomputed:
            self._note(
                f"Formulas with no stored result are read as blank: {len(self.cells.uncomputed):,}. "
                "Open the workbook in a spreadsheet program, and save it."
            )
        return sheets

    @cached_property
    def sheet_column(self) -> str | None:
        """The added column that holds each row's sheet, where all sheets are read."""
        taken = {unspaced(name) for sheet in self.sheets for name in sheet.header.names}
        name = "sheet"
        while name in taken:
            name = f"{name}_name"
        return name if self.source.all_sheets else None

    @property
    def unread(self) -> list[str]:
        """The names of the other sheets."""
        return [name for name in self.cells.visible if name not in self._chosen_names]

    def columns(self) -> list[str]:
        with explained(self.source):
            starts = [self._sheet_start(name) for name in self._chosen_names]
        return [column for start in starts if start for column in start.header.names]

    def _frames(self) -> Generator[pl.DataFrame, None, None]:
        # A column is called as on the first sheet that has it.
        name_by_key: dict[str, str] = {}
        tables = []
        for sheet in self.sheets:
            columns = []
            for name, key in zip(sheet.header.names, column_keys(sheet.header.names, self.hints), strict=True):
                name_by_key.setdefault(key, name)
                columns.append(sheet.table[name].alias(name_by_key[key]))
            table = pl.DataFrame([*columns, sheet.table[ROW]])
            if self.sheet_column:
                table = table.with_columns(pl.lit(sheet.name).alias(self.sheet_column))
            tables.append(table)
        table = pl.concat(tables, how="diagonal")
        table = pl.DataFrame(sorted(table, key=lambda column: (column.name == ROW, column.name == self.sheet_column)))
        yield table.clear()
        yield table

    @cached_property
    def _unpacked_bytes(self) -> int:
        return unpacked_size(self.source.path)

    def _read_sheet(self, name: str, budget: TextBudget, earlier_cell_count: int) -> Sheet:
        first_rows = self._first_rows(name)
        if not first_rows:
            raise InputError(f"the sheet {name!r} is empty")
        cells = pl.concat(self.cells.cells(name, budget))
        header_end = find_header(first_rows, self.hints, self.source.header_row, 0).end
        merged_below_header = [area for area in self.cells.merged.get(name, ()) if area.top > header_end]
        cells = _fill_merged_down(cells, merged_below_header, budget)
        data_cells = cells.filter(pl.col("row") > header_end, _IS_FILLED)
        header = find_header(first_rows, self.hints, self.source.header_row, _last_column(data_cells))
        row_numbers = data_cells["row"].unique().sort().alias(ROW)
        require_few_cells(earlier_cell_count + len(row_numbers) * len(header.names))
        last_filled_column = _last_column(cells.filter(pl.col("row") >= header_end))
        width = max(len(header.names), last_filled_column, self.cells.widths.get(name, 0))
        return Sheet(name, header, _as_table(cells, header.names, row_numbers), width)

    def _first_rows(self, name: str) -> list[Numbered]:
        """Return enough filled rows to find the header in, or to see the rows under a given one."""
        wanted = LOOKAHEAD + (self.source.header_row or 0)
        rows: dict[int, dict[int, str]] = {}
        with closing(self.cells.cells(name, TextBudget(self._unpacked_bytes))) as blocks:
            for block in blocks:
                is_wanted = pl.col("row").rank("dense") <= wanted - len(rows)
                for row, column, text in block.filter(_IS_FILLED).filter(is_wanted).iter_rows():
                    rows.setdefault(row, {})[column] = text
                if len(rows) >= wanted:
                    break
        return [(number, _with_blanks(rows[number])) for number in sorted(rows)]

    @cached_property
    def _chosen_names(self) -> list[str]:
        """The names of the sheets to read."""
        if self.source.sheet is not None:
            return [self._sheet_called(self.source.sheet)]
        starts = {}
        for name in self.cells.visible:
            if start := self._sheet_start(name):
                starts[name] = start
        if not starts:
            raise InputError("it is empty")
        candidates = {name: start for name, start in starts.items() if self.cells.visible[name]} or starts
        best = max(candidates, key=lambda name: candidates[name].rank)
        alike = [name for name, start in candidates.items() if name == best or start.is_table_like(candidates[best])]
        chosen = alike if self.source.all_sheets else [best]
        skipped = [name for name in starts if name not in chosen]
        self._note_choice(chosen, skipped, skips_alike=len(alike) > len(chosen))
        return chosen

    def _sheet_called(self, asked: str) -> str:
        """Return the sheet with this name, or else the first whose name differs only in case."""
        names = self.cells.visible
        if asked in names:
            return asked
        for name in names:
            if name.lower() == asked.lower():
                return name
        raise InputError(f"it has no sheet {asked!r}, only {', '.join(names)}")

    def _note_choice(self, chosen: list[str], skipped: list[str], *, skips_alike: bool) -> None:
        noun = "sheets" if len(chosen) > 1 else "sheet"
        note = f"Read the {noun} {', '.join(map(repr, chosen))}."
        if skipped:
            labels = [repr(name) if self.cells.visible[name] else f"{name!r} (hidden)" for name in skipped]
            cause = "alike_sheets" if skips_alike else "other_sheet"
            self._note(advised(f"{note} Not read: {', '.join(labels)}.", cause))
        elif len(chosen) > 1:
            self._note(note)

    def _sheet_start(self, name: str) -> SheetStart | None:
        """Return a sheet's header and first rows, or None if it is empty."""
        first_rows = self._first_rows(name)
        if not first_rows:
            return None
        try:
            header = find_header(first_rows, self.hints, self.source.header_row, 0)
        except InputError:
            # The sheet's fault is reported if no better one is found.
            header = Header([], [], 0, is_typed=False)
        return SheetStart(header, [cells for number, cells in first_rows if number > header.end], self.hints)


def _with_blanks(text_by_column: Mapping[int, str]) -> list[str]:
    return [text_by_column.get(column, "") for column in range(1, max(text_by_column) + 1)]


def _last_column(cells: pl.DataFrame) -> int:
    return int(cells["column"].to_numpy().max(initial=0))


def _as_table(cells: pl.DataFrame, names: list[str], row_numbers: pl.Series) -> pl.DataFrame:
    """Arrange cells in named columns. Of two cells in one place, the later counts."""
    cells_by_column = cells.partition_by("column", as_dict=True)
    columns = []
    for number, name in enumerate(names, 1):
        column = cells_by_column.get((number,), cells.clear()).unique("row", keep="last")
        texts = row_numbers.replace_strict(column["row"], column["text"], default=None, return_dtype=pl.String)
        columns.append(texts.alias(name))
    return pl.DataFrame([*columns, row_numbers])


def _fill_merged_down(cells: pl.DataFrame, areas: list[Area], budget: TextBudget) -> pl.DataFrame:
    """Give every row that has other cells the value of a cell that is merged down over it."""
    tall_areas = [area for area in areas if area.bottom > area.top]
    if not tall_areas:
        return cells
    corners = pl.DataFrame(tall_areas, ["column", "row", "right", "bottom"], orient="row")
    merged = corners.join(cells, on=["row", "column"])
    # An area may reach the sheet's last row, so only the rows in use are listed.
    used_rows = cells["row"].unique().sort()
    merged = merged.with_columns(
        start=used_rows.search_sorted(merged["row"], side="right").cast(pl.Int64),
        stop=used_rows.search_sorted(merged["bottom"], side="right").cast(pl.Int64),
    )
    bytes_per_copy = merged["text"].str.len_bytes().cast(pl.Int64) + _BYTES_PER_CELL
    budget.spend(int(((merged["stop"] - merged["start"]) * bytes_per_copy).sum()))
    copies = merged.select("column", "text", position=pl.int_ranges("start", "stop"))
    copies = copies.explode("position", empty_as_null=False)
    copies = copies.with_columns(row=used_rows.gather(copies["position"]))
    return pl.concat([cells, copies.select(cells.columns)])
