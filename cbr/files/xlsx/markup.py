"""Parsing the XML of a workbook's parts with expat, and editing it as a tree.

Names keep their prefixes, as in `x:row`, and are compared without them. Excel refuses a part whose prefixes have been
renamed, as ElementTree's own parser would have them.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import IO
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, tostring
from xml.parsers import expat

from cbr.files.xlsx.limits import require_short_tag, require_small_tree

Attributes = dict[str, str]

# The first block is small, as it is often all that is wanted.
_FIRST_BLOCK_BYTES = 128 * 1024
_BLOCK_BYTES = 1024**2
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>'
# The children of a workbook and of a sheet. Excel refuses a part that has them in another order.
_CHILD_ORDER = """
    fileVersion fileSharing workbookPr workbookProtection bookViews sheets functionGroups externalReferences
    definedNames calcPr sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection
    protectedRanges scenarios autoFilter sortState dataConsolidate customSheetViews mergeCells phoneticPr
    conditionalFormatting dataValidations
""".split()


def new_parser() -> expat.XMLParserType:
    """Return a parser for one part, with no handlers for its content."""
    # A part is UTF-8 or UTF-16. expat knows the latter by its first bytes, whatever the part declares.
    parser = expat.ParserCreate("UTF-8")
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_doctype
    return parser


def _refuse_doctype(*_: object) -> None:
    raise ValueError("the format allows no DTD, whose entities could expand without bound")


def parse_in_blocks(parser: expat.XMLParserType, file: IO[bytes]) -> Iterator[None]:
    """Parse a file, and pause after each block so that the caller can take what its handlers have collected."""
    bytes_read = 0
    bytes_parsed = 0
    block = file.read(_FIRST_BLOCK_BYTES)
    while block:
        parser.Parse(block, False)
        bytes_read += len(block)
        bytes_parsed = max(bytes_parsed, parser.CurrentByteIndex)
        require_short_tag(bytes_read - bytes_parsed)
        yield
        block = file.read(_BLOCK_BYTES)
    parser.Parse(b"", True)
    yield


@lru_cache(maxsize=1024)
def local_name(name: str) -> str:
    """Return `row` for `x:row`."""
    return name.rpartition(":")[2]


def prefix_of(name: str) -> str:
    """Return `x:` for `x:row`, and nothing for `row`."""
    return name.removesuffix(local_name(name))


class TreeReader:
    """Reads a part as a tree. A sheet comes without its rows, which may be too many to hold."""

    def __init__(self) -> None:
        self._builder = TreeBuilder()
        self._element_count = 0
        self._parser = new_parser()
        self._start_building()

    def read(self, file: IO[bytes]) -> Element:
        """Return the root."""
        for _ in parse_in_blocks(self._parser, file):
            require_small_tree(self._element_count)
        return self._builder.close()

    def _start_building(self) -> None:
        self._parser.StartElementHandler = self._start_element
        self._parser.EndElementHandler = self._builder.end
        self._parser.CharacterDataHandler = self._builder.data

    def _start_element(self, name: str, attributes: Attributes) -> None:
        self._builder.start(name, attributes)
        self._element_count += 1
        if local_name(name) == "sheetData":
            self._parser.StartElementHandler = None
            self._parser.EndElementHandler = self._end_skipped_element
            self._parser.CharacterDataHandler = None

    def _end_skipped_element(self, name: str) -> None:
        if name.endswith("sheetData"):
            self._builder.end(name)
            self._start_building()


def element_names(file: IO[bytes]) -> set[str]:
    """Return the local names of all elements in a part."""
    names: set[str] = set()
    parser = new_parser()
    parser.StartElementHandler = lambda name, _: names.add(local_name(name))
    for _ in parse_in_blocks(parser, file):
        require_small_tree(len(names))
    return names


def to_xml(root: Element) -> str:
    """Write a tree as a whole part, to be encoded as UTF-8."""
    return _DECLARATION + tostring(root, encoding="unicode")


def children(parent: Element, *path: str) -> list[Element]:
    """Return the elements at a path of local names: `children(book, "sheets", "sheet")`."""
    elements = [parent]
    for tag in path:
        elements = [child for element in elements for child in element if local_name(child.tag) == tag]
    return elements


def ensure_child(parent: Element, tag: str) -> Element:
    """Return the child with this name. If there is none, add it where the format wants it."""
    existing = children(parent, tag)
    if existing:
        return existing[0]
    earlier_tags = _CHILD_ORDER[: _CHILD_ORDER.index(tag)]
    ends = [position for position, child in enumerate(parent, 1) if local_name(child.tag) in earlier_tags]
    return insert_child(parent, max(ends, default=0), tag)


def insert_child(parent: Element, position: int, tag: str) -> Element:
    """Insert an empty child in its parent's namespace."""
    child = Element(prefix_of(parent.tag) + tag)
    parent.insert(position, child)
    return child


def append_child(parent: Element, tag: str, /, **attributes: object) -> Element:
    """Append a child in its parent's namespace."""
    texts = {name: str(value) for name, value in attributes.items()}
    return SubElement(parent, prefix_of(parent.tag) + tag, texts)


def update_count(parent: Element, tag: str) -> int:
    """Set a list's `count` attribute to the number of its children with this name, and return that."""
    count = len(children(parent, tag))
    parent.set("count", str(count))
    return count
