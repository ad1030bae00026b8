"""Writing a copy of a workbook with result columns beside its rows."""

import shutil
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import IO
from xml.etree.ElementTree import Comment

import polars as pl

from cbr.advice import advised, preceded
from cbr.errors import InputError
from cbr.files.header import Header, is_result, plain_name
from cbr.files.xlsx.areas import Area
from cbr.files.xlsx.editing import Parts, add_choices, area_of, set_widths
from cbr.files.xlsx.limits import MOST_COLUMNS
from cbr.files.xlsx.markup import children, element_names, ensure_child, prefix_of, to_xml
from cbr.files.xlsx.new_cells import new_rows
from cbr.files.xlsx.package import Package, damage_reported
from cbr.files.xlsx.row_edits import Row, RowParser, merge_rows, style_of_cell
from cbr.schema import ROW
from cbr.schema.headers import DECISION

_WIDEST_COLUMN = 45
_ROWS_FOR_WIDTH = 1_000
_TAG_BYTES_PER_CELL = 100
# What names a cell by its place, and would point at another after a row is inserted.
_REFERS_TO_CELLS = {"f", "mergeCell", "conditionalFormatting", "dataValidation", "hyperlink", "autoFilter"}


@dataclass(frozen=True)
class SheetResults:
    """The result columns for one sheet, with `cbr_row`. `width` counts the columns that the sheet uses."""

    name: str
    header: Header
    width: int
    results: pl.DataFrame


def has_room_for_header(package: Package, name: str, header: Header) -> bool:
    """Say whether a sheet has a header, an empty row for one, or nothing that inserting a row would break."""
    if not _needs_new_row(header):
        return True
    part = package.sheets[name]
    if package.related(part).keys() - package.related(part, "printerSettings").keys():
        return False
    if children(package.tree(package.main), "definedNames", "definedName"):
        return False
    tabs = package.related(package.main, "worksheet") | package.related(package.main, "chartsheet")
    for tab in tabs.values():
        if package.related(tab, "drawing") or package.related(tab, "pivotTable"):
            return False
        breakable = _REFERS_TO_CELLS if tab == part else {"f"}
        with package.open(tab) as file:
            if breakable & element_names(file):
                return False
    return True


def write_with_results(
    package: Package, sheets: Sequence[SheetResults], choices: Sequence[str], file: IO[bytes], *, macros: bool
) -> list[str]:
    """Write the workbook with the results added, and return notes on what could not be kept or added."""
    parts = Parts(package)
    notes = []
    sheet_xml = {}
    try:
        with damage_reported():
            if parts.set_kind(macros=macros):
                notes.append(
                    "The macros are not kept, since an .xlsx file holds none. Name an .xlsm output to keep them."
                )
            for sheet in sheets:
                editor = _SheetEditor(parts, sheet, choices)
                notes += editor.edit()
                sheet_xml[package.sheets[sheet.name]] = editor.xml_pieces()
    except InputError as error:
        raise InputError(preceded("Cannot keep the workbook's layout: ", error)) from None
    _write_zip(parts, sheet_xml, file, has_huge_sheet=any(map(_is_huge, sheets)))
    return notes


def _write_zip(parts: Parts, sheet_xml: Mapping[str, Iterator[str]], file: IO[bytes], *, has_huge_sheet: bool) -> None:
    """Write the new sheets and the edited parts, and copy the others."""
    with (
        zipfile.ZipFile(parts.package.path) as original,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as copy,
    ):
        for name in dict.fromkeys(original.namelist()):
            if name in parts.removed:
                continue
            was_huge = original.getinfo(name).file_size > zipfile.ZIP64_LIMIT // 8
            becomes_huge = has_huge_sheet and name in sheet_xml
            with copy.open(name, "w", force_zip64=was_huge or becomes_huge) as target:
                if name in sheet_xml:
                    target.writelines(piece.encode() for piece in sheet_xml[name])
                elif name in parts.edited:
                    target.write(to_xml(parts.edited[name]).encode())
                else:
                    with original.open(name) as source:
                        shutil.copyfileobj(source, target)


def _is_huge(sheet: SheetResults) -> bool:
    """Say whether a sheet's XML may pass the 2 GB of a plain zip file."""
    results = sheet.results
    size = results.estimated_size() + _TAG_BYTES_PER_CELL * results.height * results.width
    return size > zipfile.ZIP64_LIMIT // 2


def _needs_new_row(header: Header) -> bool:
    """Say whether a sheet has no header, and no empty row above its data to write one in."""
    last_title_row = header.above[-1][0] if header.above else 0
    return not header.is_typed and header.end == last_title_row


def _pivot_areas(package: Package, sheet_part: str) -> list[Area]:
    """Return the cells of a sheet's pivot tables, which may be blank until Excel refreshes them."""
    areas = []
    for part in package.related(sheet_part, "pivotTable").values():
        for location in children(package.tree(part), "location"):
            body = area_of(location)
            areas.append(body)
            filter_rows = int(location.get("rowPageCount", 0))
            if filter_rows:
                # Report filters stand above a blank row. Each has a label and a value, with a gap before the next.
                filter_width = 3 * int(location.get("colPageCount", 1)) - 1
                areas.append(Area(body.left, body.top - filter_rows - 1, body.left + filter_width - 1, body.top - 1))
    return areas


class _SheetEditor:
    """Places the result columns on one sheet, and writes its XML."""

    def __init__(self, parts: Parts, sheet: SheetResults, choices: Sequence[str]) -> None:
        self._parts = parts
        self._package = parts.package
        self._part = parts.package.sheets[sheet.name]
        self._name = sheet.name
        self._header = sheet.header
        self._choices = choices
        self._values = sheet.results.drop(ROW)
        self._root = self._package.tree(self._part)
        self._pivots = _pivot_areas(self._package, self._part)

        self._inserted_row = sheet.header.end + 1 if _needs_new_row(sheet.header) else None
        self._row_shift = 1 if self._inserted_row else 0
        self._row_numbers = sheet.results[ROW] + self._row_shift
        self._top = sheet.header.end + self._row_shift
        self._bottom = self._row_numbers[-1] if len(self._row_numbers) else self._top + 1

        last_used = max(sheet.width, self._last_reserved_column())
        self._earlier_columns = self._columns_of_earlier_results()
        new_names = [name for name in self._values.columns if name not in self._earlier_columns]
        self._new_columns = {name: column for column, name in enumerate(new_names, last_used + 1)}
        self._columns = self._earlier_columns | self._new_columns
        self._right = max(last_used, *self._columns.values())

    def _last_reserved_column(self) -> int:
        """Return the last column of any pivot table, or of any merged cells in the table's rows."""
        table_rows = Area(1, self._top, MOST_COLUMNS, self._bottom)
        merged = map(area_of, children(self._root, "mergeCells", "mergeCell"))
        reserved = [area for area in merged if area.overlaps(table_rows)] + self._pivots
        return max((area.right for area in reserved), default=0)

    def _columns_of_earlier_results(self) -> dict[str, int]:
        return {
            plain_name(name): column
            for column, name in enumerate(self._header.names, 1)
            if is_result(name) or plain_name(name) in self._values.columns
        }

    def edit(self) -> list[str]:
        """Edit all that surrounds the rows, and return notes on what could not be added."""
        self._require_room()
        if self._earlier_columns:
            self._parts.recalculate()
        if self._new_columns:
            widths = {column: _width_for(self._values[name]) for name, column in self._new_columns.items()}
            set_widths(self._root, widths)
        self._grow_dimension()
        if self._choices:
            column = self._columns[DECISION]
            add_choices(self._root, Area(column, self._top + 1, column, self._bottom), self._choices)
        if self._add_filter():
            return []
        return [f"On the sheet {self._name!r}, the filter or table could not be extended over the result columns."]

    def _require_room(self) -> None:
        if self._right > MOST_COLUMNS:
            raise InputError(advised(f"the sheet {self._name!r} has no room for the result columns.", "no_room"))
        written = [Area(column, self._top, column, self._bottom) for column in self._earlier_columns.values()]
        if not self._header.is_typed:
            written.append(Area(1, self._top, len(self._header.names), self._top))
        for pivot in self._pivots:
            if any(map(pivot.overlaps, written)):
                problem = f"the results would be written over the pivot table at {pivot} on the sheet {self._name!r}"
                raise InputError(f"{problem}. Move it to another sheet")

    def _grow_dimension(self) -> None:
        """Update the sheet's record of the cells in use."""
        for dimension in children(self._root, "dimension"):
            used = area_of(dimension)
            bottom = max(used.bottom + self._row_shift, self._bottom)
            dimension.set("ref", str(Area(1, 1, max(used.right, self._right), bottom)))

    def _add_filter(self) -> bool:
        area = Area(self._first_filtered_column(), self._top, self._right, self._bottom)
        # Excel cannot sort a range that holds a part of a pivot table.
        if any(map(area.overlaps, self._pivots)):
            return False
        headers = {column: name for name, column in self._columns.items()}
        return self._parts.add_filter(self._name, self._root, area, headers)

    def _first_filtered_column(self) -> int:
        above = self._header.above
        has_row_right_above = len(above) > 1 and above[-2][0] == self._top - 1
        if has_row_right_above or not self._header.is_typed:
            return 1
        _, header_cells = above[-1]
        return next((column for column, cell in enumerate(header_cells, 1) if cell.strip()), 1)

    def xml_pieces(self) -> Iterator[str]:
        """Return the sheet's XML in pieces. The rows are made only as they are written."""
        sheet_data = ensure_child(self._root, "sheetData")
        prefix = prefix_of(sheet_data.tag)
        input_style = self._parts.input_style() if self._choices else None
        styles = {DECISION: input_style} if input_style else {}
        result_rows = new_rows(self._values, self._row_numbers, self._columns, styles, prefix)
        added_rows = chain(self._header_rows(prefix), result_rows)
        sheet_data.append(Comment("rows"))
        before_rows, _, after_rows = to_xml(self._root).partition("<!--rows-->")
        return chain([before_rows], self._rows_xml(added_rows), [after_rows])

    def _header_rows(self, prefix: str) -> Iterator[Row]:
        """Return the one row of names to add, if any: those of the new columns, or all where there is no header."""
        if self._header.is_typed:
            columns = self._new_columns
            style = self._header_style()
        else:
            columns = {name: column for column, name in enumerate(self._header.names, 1)} | self._new_columns
            style = None
        names = pl.DataFrame({name: [name] for name in columns})
        styles = dict.fromkeys(columns, style) if style else {}
        return new_rows(names, pl.Series([self._top]), columns, styles, prefix)

    def _header_style(self) -> str | None:
        """Return the style of the header's last cell."""
        _, header_cells = self._header.above[-1]
        last_column = max(column for column, cell in enumerate(header_cells, 1) if cell)
        with self._package.open(self._part) as file:
            return style_of_cell(file, self._top, last_column)

    def _rows_xml(self, added_rows: Iterator[Row]) -> Iterator[str]:
        with self._package.open(self._part) as file:
            old_rows = RowParser(self._inserted_row).read(file)
            for row in merge_rows(old_rows, added_rows, self._top, set(self._columns.values())):
                yield row.to_xml()


def _width_for(values: pl.Series) -> int:
    """Return a column's width in characters: enough for its name with a filter's button, and nine values in ten."""
    usual_length = values.head(_ROWS_FOR_WIDTH).cast(pl.String).str.len_chars().quantile(0.9) or 0
    width = max(len(values.name) + 4, usual_length + 2)
    return min(int(width), _WIDEST_COLUMN)
