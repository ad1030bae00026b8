"""An .xlsx file as a zip of XML parts that refer to each other."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple
from xml.etree import ElementTree

import polars as pl

from cbr.errors import InputError

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 1_048_576, 16_384, 32_767


class Area(NamedTuple):
    """A rectangle of cells, counted from 1."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, text: str) -> "Area":
        """Read `A1:C9` or `A1`."""
        corners = re.findall(r"([A-Z]+)\$?(\d+)", text) or [("A", "1")]
        (left, top), (right, bottom) = corners[0], corners[-1]
        return cls(column_number(left), int(top), column_number(right), int(bottom))

    def overlaps(self, other: "Area") -> bool:
        """Say whether the two share a cell."""
        beside = self.left > other.right or other.left > self.right
        return not (beside or self.top > other.bottom or other.top > self.bottom)

    def __str__(self) -> str:
        return f"{column_letters(self.left)}{self.top}:{column_letters(self.right)}{self.bottom}"


def is_package(path: Path) -> bool:
    """Say whether a file is a workbook made of XML, and not a binary one."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        names = {name.lower() for name in archive.namelist()}
    return "_rels/.rels" in names and "xl/workbook.bin" not in names


class Package:
    """One workbook.

    Attributes:
        main: the name of the part that lists the sheets.
        sheets: the part of each worksheet, by the sheet's name.
        visible: whether each worksheet is shown.
        positions: each sheet's position among all tabs.
        is_1904: whether dates count from 1904, as on old Macs.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with zipfile.ZipFile(path) as archive:
            # Part names ignore case.
            self._members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        self.main = next(iter(self.related("", "officeDocument").values()), "")
        book, parts = self.tree(self.main), self.related(self.main, "worksheet")
        if not book.tag.endswith("}workbook"):
            raise InputError("it is an Office document, but no workbook")
        self.sheets, self.visible, self.positions = dict[str, str](), dict[str, bool](), dict[str, int]()
        for position, sheet in enumerate(book.iterfind("{*}sheets/{*}sheet")):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), "")
            if part := parts.get(link):
                self.sheets[name := sheet.get("name", "")], self.positions[name] = part, position
                self.visible[name] = sheet.get("state", "visible") == "visible"
        self.is_1904 = any(own.get("date1904") in ("1", "true") for own in book.iterfind("{*}workbookPr"))

    def related(self, part: str, kind: str = "") -> dict[str, str]:
        """Return the parts that a part refers to, all or of one kind, by the id of the reference."""
        if (links := relations_of(part)).lower() not in self._members:
            return {}
        found = {}
        for link in self.tree(links):
            target = posixpath.normpath(posixpath.join("/", posixpath.dirname(part), link.get("Target", "")))
            if link.get("Type", "").endswith(kind and f"/{kind}") and target.lstrip("/").lower() in self._members:
                found[link.get("Id", "")] = self._members[target.lstrip("/").lower()]
        return found

    def part(self, kind: str) -> str | None:
        """Return the workbook's one part of a kind, such as its styles."""
        return next(iter(self.related(self.main, kind).values()), None)

    @contextmanager
    def open(self, part: str) -> Iterator[IO[bytes]]:
        """Open a part. Whatever is wrong with its XML is reported as damage."""
        try:
            with zipfile.ZipFile(self.path) as archive, archive.open(self._members[part.lower()]) as file:
                yield file
        except InputError:
            raise
        except (ElementTree.ParseError, LookupError, ValueError, RuntimeError, pl.exceptions.PolarsError):
            raise InputError("it is not an Excel workbook, or it is damaged") from None

    def read(self, part: str) -> bytes:
        """Return a part's bytes."""
        with self.open(part) as file:
            return file.read()

    def tree(self, part: str) -> ElementTree.Element:
        """Return a part's XML."""
        with self.open(part) as file:
            return ElementTree.parse(file).getroot()


def relations_of(part: str) -> str:
    """Return the name of the part that holds a part's references."""
    return posixpath.join(posixpath.dirname(part), "_rels", f"{posixpath.basename(part)}.rels")


@cache
def column_number(letters: str) -> int:
    """Return 1 for `A`, and 27 for `AA`."""
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    if not 0 < number <= MOST_COLUMNS:
        raise ValueError(f"no column is {letters!r}")
    return number


@cache
def column_letters(number: int) -> str:
    """Return `A` for 1, and `AA` for 27."""
    before, last = divmod(number - 1, 26)
    return (column_letters(before) if before else "") + chr(ord("A") + last)
