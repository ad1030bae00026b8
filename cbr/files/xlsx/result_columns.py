"""Writing a copy of a workbook with result columns beside its rows."""

import re
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import IO
from xml.dom.minidom import parseString

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError
from cbr.files.header import Header, is_result, plain_name
from cbr.files.xlsx.editing import Parts, add_choices, children, only, root_of, set_widths
from cbr.files.xlsx.package import MOST_COLUMNS, Area, Package
from cbr.files.xlsx.row_edits import SheetRows, cells_xml
from cbr.schema import ROW
from cbr.schema.headers import DECISION

_WIDEST = 45
# What names a cell by its place, and would point at another after a row is inserted.
_BY_PLACE = re.compile(rb"<(?:\w+:)?(?:f|mergeCell|conditionalFormatting|dataValidation|hyperlink|autoFilter)[ >]")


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
    others = {
        *package.related(package.main, "worksheet").values(),
        *package.related(package.main, "chartsheet").values(),
    }
    is_named = package.tree(package.main).find("{*}definedNames/*") is not None
    is_used = any(package.related(other, kind) for other in others for kind in ("drawing", "pivotTable"))
    has_formulas = any(re.search(rb"<(?:\w+:)?f[ >]", package.read(other)) for other in others)
    return not (is_named or is_used or has_formulas or _BY_PLACE.search(package.read(part)))


def write_with_results(
    package: Package, sheets: Sequence[SheetResults], choices: Sequence[str], file: IO[bytes], *, macros: bool
) -> list[str]:
    """Write the workbook with the results added, and return notes on what could not be kept or added."""
    parts, notes = Parts(package), list[str]()
    if parts.set_kind(macros=macros):
        notes.append("The macros are not kept, since an .xlsx file holds none. Name an .xlsm output to keep them.")
    texts = {package.sheets[sheet.name]: _sheet_xml(parts, sheet, choices, notes) for sheet in sheets}
    with zipfile.ZipFile(package.path) as old, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as new:
        for name in (name for name in dict.fromkeys(old.namelist()) if name not in parts.removed):
            is_huge = old.getinfo(name).file_size > zipfile.ZIP64_LIMIT // 8
            with new.open(name, "w", force_zip64=is_huge or name in texts and _is_long(sheets)) as part:
                if name in texts:
                    for text in texts[name]:
                        part.write(text.encode())
                elif name in parts.edited:
                    part.write(parts.edited[name].toxml("UTF-8", standalone=True))
                else:
                    with old.open(name) as original:
                        shutil.copyfileobj(original, part)
    return notes


def _is_long(sheets: Sequence[SheetResults]) -> bool:
    """Say whether a sheet's XML may pass the 2 GB of a plain zip file. A cell's tags take about 100 bytes."""
    sizes = (s.results.estimated_size() + 100 * s.results.height * s.results.width for s in sheets)
    return max(sizes) > zipfile.ZIP64_LIMIT // 2


def _needs_new_row(header: Header) -> bool:
    return not header.is_typed and header.end == (header.above[-1][0] if header.above else 0)


def _sheet_xml(parts: Parts, sheet: SheetResults, choices: Sequence[str], notes: list[str]) -> Iterator[str]:
    """Edit all that surrounds a sheet's rows, and return its XML in pieces, to be made as they are written."""
    rows = SheetRows(parts.package.read(parts.package.sheets[sheet.name]).decode("utf-8-sig"))
    document, header, values = parseString(rows.frame), sheet.header, sheet.results.drop(ROW)
    root, new_row = root_of(document), header.end + 1 if _needs_new_row(header) else None
    top, numbers = new_row or header.end, sheet.results[ROW] + bool(new_row)
    area = Area(1, top, sheet.width, numbers[-1] if len(numbers) else top + 1)
    merged = (Area.of(own.getAttribute("ref")) for group in children(root, "mergeCells") for own in children(group))
    width = max([sheet.width, *(own.right for own in merged if own.overlaps(area._replace(right=MOST_COLUMNS)))])

    earlier = {
        plain_name(name): at
        for at, name in enumerate(header.names, 1)
        if is_result(name) or plain_name(name) in values.columns
    }
    new = dict(zip((n for n in values.columns if n not in earlier), range(width + 1, MOST_COLUMNS + 1), strict=False))
    if len(places := earlier | new) < values.width:
        raise InputError(advised(f"The sheet {sheet.name!r} has no room for the result columns.", "no_room"))
    area = area._replace(right=max(width, *places.values()))
    if earlier:
        parts.recalculate()
    if new:
        longest = {name: values[name].head(1000).cast(pl.String).str.len_chars().quantile(0.9) or 0 for name in new}
        set_widths(root, {at: min(int(max(len(name) + 4, longest[name] + 2)), _WIDEST) for name, at in new.items()})
    for dimension in children(root, "dimension"):
        old = Area.of(dimension.getAttribute("ref"))
        grown = Area(1, 1, max(old.right, area.right), max(old.bottom + bool(new_row), area.bottom))
        only(root, "dimension").setAttribute("ref", str(grown))
    first_used = (
        next((at for at, cell in enumerate(header.above[-1][1], 1) if cell.strip()), 1) if header.is_typed else 1
    )
    left = 1 if len(header.above) > 1 and header.above[-2][0] == top - 1 else first_used
    if not parts.add_filter(sheet.name, root, area._replace(left=left), {at: name for name, at in places.items()}):
        notes.append(f"On the sheet {sheet.name!r}, the filter or table could not be extended over the result columns.")
    if choices:
        add_choices(root, Area(places[DECISION], top + 1, places[DECISION], area.bottom), choices)

    named = new if header.is_typed else {name: at for at, name in enumerate(header.names, 1)} | new
    style = header.is_typed and rows.style_at(top, max(at for at, cell in enumerate(header.above[-1][1], 1) if cell))
    titles = pl.DataFrame([pl.Series(name, [name]) for name in named])
    decision_style = {DECISION: own} if choices and (own := parts.input_style()) else {}
    added = chain(
        cells_xml(titles, pl.Series([top]), named, dict.fromkeys(named, style) if style else {}, rows.prefix),
        cells_xml(values, numbers, places, decision_style, rows.prefix),
    )
    only(root, "sheetData").appendChild(document.createComment("rows"))
    before, _, after = document.toxml("UTF-8", standalone=True).decode().partition("<!--rows-->")
    return chain([before], rows.with_cells(added, top, sorted(places.values()), new_row), [after])
