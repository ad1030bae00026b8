"""Edits to all of a workbook but its cells: filters, tables, widths, drop-down lists and styles."""

import posixpath
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

from cbr.files.xlsx.areas import Area
from cbr.files.xlsx.markup import append_child, children, ensure_child, insert_child, update_count
from cbr.files.xlsx.package import Package, relations_of

_CONTENT_TYPES = "[Content_Types].xml"
_FILTER_NAME = "_xlnm._FilterDatabase"
_PLAIN_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
_MACRO_WORKBOOK = "application/vnd.ms-excel.sheet.macroEnabled.main+xml"
_TEXT_FORMAT = "49"


class Parts:
    """The parts of a workbook that have been edited or removed."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self.edited: dict[str, Element] = {}
        self.removed: set[str] = set()

    def root(self, part: str) -> Element:
        """Return a part's root, to edit."""
        if part not in self.edited:
            self.edited[part] = self.package.tree(part)
        return self.edited[part]

    def remove(self, kind: str) -> bool:
        """Remove the workbook's part of a kind, and say whether it had one."""
        links = self.package.related(self.package.main, kind)
        for link_id, part in links.items():
            self.removed |= {part, relations_of(part)}
            _remove_children(self.root(relations_of(self.package.main)), Id=link_id)
            _remove_children(self.root(_CONTENT_TYPES), PartName=posixpath.join("/", part))
        return bool(links)

    def set_kind(self, *, macros: bool) -> bool:
        """Make the workbook an .xlsm or an .xlsx, and say whether that has removed macros."""
        for entry in self.root(_CONTENT_TYPES):
            if entry.get("ContentType", "").endswith(".main+xml"):
                entry.set("ContentType", _MACRO_WORKBOOK if macros else _PLAIN_WORKBOOK)
        if macros:
            return False
        return self.remove("vbaProject")

    def recalculate(self) -> None:
        """Have the formulas worked out on opening, since cells that they use may have changed."""
        self.remove("calcChain")
        ensure_child(self.root(self.package.main), "calcPr").set("fullCalcOnLoad", "1")

    def input_style(self) -> str | None:
        """Return a style for cells to type in: text, so that an id keeps its zeros, and open on a protected sheet."""
        part = self.package.part("styles")
        style_lists = children(self.root(part), "cellXfs") if part else []
        if not style_lists:
            return None
        styles = style_lists[0]
        for position, style in enumerate(children(styles, "xf")):
            is_unlocked = any(lock.get("locked") in ("0", "false") for lock in children(style, "protection"))
            if is_unlocked and style.get("numFmtId") == _TEXT_FORMAT:
                return str(position)
        style = append_child(
            styles, "xf", numFmtId=_TEXT_FORMAT, applyNumberFormat=1, applyProtection=1, fontId=0, fillId=0, borderId=0
        )
        append_child(style, "protection", locked=0)
        return str(update_count(styles, "xf") - 1)

    def add_filter(self, name: str, sheet: Element, area: Area, headers: Mapping[int, str]) -> bool:
        """Put a filter on an area, or widen the Excel table that is there. Say whether that was possible."""
        table_parts = self.package.related(self.package.sheets[name], "table").values()
        tables = [table for table in map(self.root, table_parts) if area_of(table).overlaps(area)]
        if tables:
            return len(tables) == 1 and _widen_table(tables[0], area, headers)
        auto_filter = ensure_child(sheet, "autoFilter")
        if auto_filter.get("ref"):
            filtered = area_of(auto_filter)
            # A filter on other cells stays. Widened, it would sort the results away from their rows.
            if filtered.top != area.top or filtered.left > area.left:
                return False
            # Its conditions count their columns from its first one, and it may end above a row of totals.
            area = filtered._replace(right=max(area.right, filtered.right))
        auto_filter.set("ref", str(area))
        self._name_filter(name, area)
        return True

    def _name_filter(self, sheet_name: str, area: Area) -> None:
        """Define the hidden name by which Excel finds a sheet's filter."""
        names = ensure_child(self.root(self.package.main), "definedNames")
        position = str(self.package.positions[sheet_name])
        _remove_children(names, name=_FILTER_NAME, localSheetId=position)
        definition = append_child(names, "definedName", name=_FILTER_NAME, localSheetId=position, hidden=1)
        quoted_name = sheet_name.replace("'", "''")
        definition.text = f"'{quoted_name}'!{area.absolute()}"


def area_of(element: Element) -> Area:
    """Return the cells that a table, a filter or the like covers."""
    return Area.of(element.get("ref", ""))


def _widen_table(table: Element, area: Area, headers: Mapping[int, str]) -> bool:
    """Extend an Excel table to the right edge of an area, and say whether that was possible."""
    old_area = area_of(table)
    added_columns = range(old_area.right + 1, area.right + 1)
    is_plain_table = table.get("tableType", "") in ("", "worksheet")
    has_all_headers = all(column in headers for column in added_columns)
    if old_area.top != area.top or not is_plain_table or not has_all_headers:
        return False
    columns = ensure_child(table, "tableColumns")
    last_id = max(int(column.attrib["id"]) for column in children(columns, "tableColumn"))
    for column_id, column in enumerate(added_columns, last_id + 1):
        append_child(columns, "tableColumn", id=column_id, name=headers[column])
    update_count(columns, "tableColumn")
    if not children(table, "autoFilter"):
        last_data_row = old_area.bottom - int(table.get("totalsRowCount") or 0)
        insert_child(table, 0, "autoFilter").set("ref", str(old_area._replace(bottom=last_data_row)))
    right = max(area.right, old_area.right)
    for element in (table, *children(table, "autoFilter")):
        element.set("ref", str(area_of(element)._replace(right=right)))
    return True


def set_widths(sheet: Element, widths: Mapping[int, int]) -> None:
    """Give new columns their widths. They lie side by side, and leave any span of columns that covered them."""
    first_new = min(widths)
    last_new = max(widths)
    columns = ensure_child(sheet, "cols")
    old_spans = children(columns, "col")
    del columns[:]
    for span in old_spans:
        first = int(span.attrib["min"])
        last = int(span.attrib["max"])
        if first < first_new:
            append_child(columns, "col", **span.attrib).set("max", str(min(last, first_new - 1)))
        if last > last_new:
            append_child(columns, "col", **span.attrib).set("min", str(max(first, last_new + 1)))
    for column, width in widths.items():
        append_child(columns, "col", min=column, max=column, width=width, customWidth=1)
    columns[:] = sorted(columns, key=lambda span: int(span.attrib["min"]))


def add_choices(sheet: Element, area: Area, choices: Sequence[str]) -> None:
    """Give cells a drop-down list that allows any other text too, unless they have one."""
    rules = ensure_child(sheet, "dataValidations")
    for rule in children(rules, "dataValidation"):
        if any(area.overlaps(Area.of(cells)) for cells in rule.get("sqref", "").split()):
            return
    rule = append_child(rules, "dataValidation", type="list", allowBlank=1, showErrorMessage=0, sqref=area)
    append_child(rule, "formula1").text = f'"{",".join(choices)}"'
    update_count(rules, "dataValidation")


def _remove_children(parent: Element, /, **attributes: str) -> None:
    """Remove the children that have all these attributes."""
    parent[:] = [child for child in parent if not attributes.items() <= child.attrib.items()]
