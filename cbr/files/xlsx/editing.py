"""Edits to the small parts of a workbook. They use minidom, which keeps the namespace prefixes that Excel needs."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from xml.dom.minidom import Document, Element, parseString

from cbr.files.xlsx.package import Area, Package, relations_of

# Excel refuses a part whose elements are out of order.
_ORDER = """
    fileVersion fileSharing workbookPr workbookProtection bookViews sheets functionGroups externalReferences
    definedNames calcPr sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection
    protectedRanges scenarios autoFilter sortState dataConsolidate customSheetViews mergeCells phoneticPr
    conditionalFormatting dataValidations
""".split()
_CONTENT_TYPES, _FILTER_NAME = "[Content_Types].xml", "_xlnm._FilterDatabase"
_PLAIN_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
_MACRO_WORKBOOK = "application/vnd.ms-excel.sheet.macroEnabled.main+xml"
_TEXT_FORMAT = "49"


class Parts:
    """The parts of a workbook that have been edited or removed."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self.edited: dict[str, Document] = {}
        self.removed: set[str] = set()

    def root(self, part: str) -> Element:
        """Return a part's root, to edit."""
        if part not in self.edited:
            self.edited[part] = parseString(self.package.read(part))
        return root_of(self.edited[part])

    def remove(self, kind: str) -> bool:
        """Remove the workbook's part of a kind, and say whether it had one."""
        links = self.package.related(self.package.main, kind)
        for link in children(self.root(relations_of(self.package.main)), "Relationship") if links else ():
            if part := links.get(link.getAttribute("Id")):
                _remove(link)
                self.removed |= {part, relations_of(part)}
                for entry in children(self.root(_CONTENT_TYPES), "Override"):
                    if entry.getAttribute("PartName") == posixpath.join("/", part):
                        _remove(entry)
        return bool(links)

    def set_kind(self, *, macros: bool) -> bool:
        """Make the workbook an .xlsm or an .xlsx, and say whether that has removed macros."""
        for entry in children(self.root(_CONTENT_TYPES)):
            if entry.getAttribute("ContentType").endswith(".main+xml"):
                entry.setAttribute("ContentType", _MACRO_WORKBOOK if macros else _PLAIN_WORKBOOK)
        return not macros and self.remove("vbaProject")

    def recalculate(self) -> None:
        """Have the formulas worked out on opening, since cells that they use may have changed."""
        self.remove("calcChain")
        only(self.root(self.package.main), "calcPr").setAttribute("fullCalcOnLoad", "1")

    def input_style(self) -> str | None:
        """Return a style for cells to type in: text, so that an id keeps its zeros, and open on a protected sheet."""
        part = self.package.part("styles")
        if not part or not (lists := children(self.root(part), "cellXfs")):
            return None
        for at, style in enumerate(children(styles := lists[0], "xf")):
            is_open = any(own.getAttribute("locked") in ("0", "false") for own in children(style, "protection"))
            if is_open and style.getAttribute("numFmtId") == _TEXT_FORMAT:
                return str(at)
        plain = dict.fromkeys(("fontId", "fillId", "borderId"), 0)
        new = add(styles, "xf", numFmtId=_TEXT_FORMAT, applyNumberFormat=1, applyProtection=1, **plain)
        add(new, "protection", locked=0)
        return str(_recount(styles, "xf") - 1)

    def add_filter(self, name: str, sheet: Element, area: Area, headers: Mapping[int, str]) -> bool:
        """Put a filter on an area, or widen the Excel table that is there. Say whether that was possible."""
        tables = [self.root(part) for part in self.package.related(self.package.sheets[name], "table").values()]
        if tables := [table for table in tables if Area.of(table.getAttribute("ref")).overlaps(area)]:
            return len(tables) == 1 and _widen_table(tables[0], area, headers)
        own = only(sheet, "autoFilter")
        if own.getAttribute("ref"):
            old = Area.of(own.getAttribute("ref"))
            # A filter on other cells stays. Widened, it would sort the results away from their rows.
            if old.top != area.top or old.left > area.left:
                return False
            # Its conditions count their columns from its first one, and it may end above a row of totals.
            area = old._replace(right=max(area.right, old.right))
        own.setAttribute("ref", str(area))
        names, position = only(self.root(self.package.main), "definedNames"), str(self.package.positions[name])
        for entry in children(names, "definedName"):
            if (entry.getAttribute("name"), entry.getAttribute("localSheetId")) == (_FILTER_NAME, position):
                _remove(entry)
        place = "'{}'!{}".format(name.replace("'", "''"), re.sub(r"([A-Z]+)(\d+)", r"$\1$\2", str(area)))
        add(names, "definedName", place, name=_FILTER_NAME, localSheetId=position, hidden=1)
        return True


def _widen_table(table: Element, area: Area, headers: Mapping[int, str]) -> bool:
    old, columns = Area.of(table.getAttribute("ref")), only(table, "tableColumns")
    added = range(old.right + 1, area.right + 1)
    if old.top != area.top or table.getAttribute("tableType") not in ("", "worksheet") or set(added) - headers.keys():
        return False
    last = max(int(column.getAttribute("id")) for column in children(columns, "tableColumn"))
    for count, at in enumerate(added, 1):
        add(columns, "tableColumn", id=last + count, name=headers[at])
    _recount(columns, "tableColumn")
    if not children(table, "autoFilter"):
        rows = old._replace(bottom=old.bottom - int(table.getAttribute("totalsRowCount") or 0))
        table.insertBefore(add(table, "autoFilter", ref=rows), table.firstChild)
    for element in (table, *children(table, "autoFilter")):
        element.setAttribute(
            "ref", str(Area.of(element.getAttribute("ref"))._replace(right=max(area.right, old.right)))
        )
    return True


def set_widths(sheet: Element, widths: Mapping[int, int]) -> None:
    """Give new columns their widths. They lie side by side, and leave any span of columns that covered them."""
    first, last, columns = min(widths), max(widths), only(sheet, "cols")
    spans = []
    for span in children(columns, "col"):
        low, high = int(span.getAttribute("min")), int(span.getAttribute("max"))
        settings = dict(span.attributes.items())
        spans += [
            settings | {"min": a, "max": b}
            for a, b in ((low, min(high, first - 1)), (max(low, last + 1), high))
            if a <= b
        ]
        _remove(span)
    spans += [{"min": at, "max": at, "width": width, "customWidth": 1} for at, width in widths.items()]
    for own in sorted(spans, key=lambda own: own["min"]):
        add(columns, "col", **own)


def add_choices(sheet: Element, area: Area, choices: Sequence[str]) -> None:
    """Give cells a drop-down list that allows any other text too, unless they have one."""
    rules = only(sheet, "dataValidations")
    taken = [Area.of(own) for rule in children(rules, "dataValidation") for own in rule.getAttribute("sqref").split()]
    if not any(area.overlaps(own) for own in taken):
        rule = add(rules, "dataValidation", type="list", allowBlank=1, showErrorMessage=0, sqref=area)
        add(rule, "formula1", f'"{",".join(choices)}"')
        _recount(rules, "dataValidation")


def root_of(document: Document) -> Element:
    """Return a document's root."""
    assert document.documentElement
    return document.documentElement


def children(parent: Element, tag: str = "") -> list[Element]:
    """Return the elements right under another: all, or those with one name."""
    return [node for node in parent.childNodes if isinstance(node, Element) and tag in ("", node.localName)]


def only(parent: Element, tag: str) -> Element:
    """Return the one child of a name. Where there is none, it is added in its place."""
    if found := children(parent, tag):
        return found[0]
    before = [node for node in children(parent) if node.localName in _ORDER[: _ORDER.index(tag)]]
    following = children(parent)[children(parent).index(before[-1]) + 1 if before else 0 :]
    new = add(parent, tag)
    if following:
        parent.insertBefore(new, following[0])
    return new


def add(parent: Element, tag: str, text: str = "", /, **attributes: object) -> Element:
    """Append a child in its parent's namespace."""
    document = parent.ownerDocument
    assert document
    new = document.createElementNS(parent.namespaceURI, f"{parent.prefix}:{tag}" if parent.prefix else tag)
    for name, value in attributes.items():
        new.setAttribute(name, str(value))
    if text:
        new.appendChild(document.createTextNode(text))
    parent.appendChild(new)
    return new


def _remove(element: Element) -> None:
    assert element.parentNode
    element.parentNode.removeChild(element)


def _recount(parent: Element, tag: str) -> int:
    parent.setAttribute("count", str(count := len(children(parent, tag))))
    return count
