"""An .xlsx file as a zip of XML parts that refer to each other."""

import posixpath
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element
from xml.parsers.expat import ExpatError

import polars as pl

from cbr.errors import InputError
from cbr.files.xlsx.markup import TreeReader, children, local_name


def is_package(path: Path) -> bool:
    """Say whether a file is a workbook made of XML, and not a binary one."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        names = {name.lower() for name in archive.namelist()}
    return "_rels/.rels" in names and "xl/workbook.bin" not in names


def unpacked_size(path: Path) -> int:
    """Return the bytes of all that a file holds if it is a zip, or else its own size."""
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


@contextmanager
def damage_reported() -> Iterator[None]:
    """Report whatever is wrong with a workbook's XML, or with the values in it, as damage."""
    try:
        yield
    except InputError:
        raise
    except (ExpatError, LookupError, ValueError, RuntimeError, pl.exceptions.PolarsError):
        raise InputError("it is not an Excel workbook, or it is damaged") from None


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
        book = self.tree(self.main)
        if local_name(book.tag) != "workbook":
            raise InputError("it is an Office document, but no workbook")
        self.is_1904 = any(settings.get("date1904") in ("1", "true") for settings in children(book, "workbookPr"))
        self.sheets: dict[str, str] = {}
        self.visible: dict[str, bool] = {}
        self.positions: dict[str, int] = {}
        self._list_sheets(book)

    def _list_sheets(self, book: Element) -> None:
        worksheets = self.related(self.main, "worksheet")
        for position, sheet in enumerate(children(book, "sheets", "sheet")):
            link_id = next((value for key, value in sheet.items() if key.endswith(":id")), "")
            if link_id not in worksheets:
                continue
            name = sheet.get("name", "")
            self.sheets[name] = worksheets[link_id]
            self.positions[name] = position
            self.visible[name] = sheet.get("state", "visible") == "visible"

    def related(self, part: str, kind: str | None = None) -> dict[str, str]:
        """Return the parts that a part refers to, all or of one kind, by the id of the reference."""
        relations = relations_of(part)
        if relations.lower() not in self._members:
            return {}
        targets = {}
        for link in self.tree(relations):
            if kind and not link.get("Type", "").endswith(f"/{kind}"):
                continue
            path = posixpath.join("/", posixpath.dirname(part), link.get("Target", ""))
            key = posixpath.normpath(path).lstrip("/").lower()
            if key in self._members:
                targets[link.get("Id", "")] = self._members[key]
        return targets

    def part(self, kind: str) -> str | None:
        """Return the workbook's one part of a kind, such as its styles."""
        return next(iter(self.related(self.main, kind).values()), None)

    @contextmanager
    def open(self, part: str) -> Iterator[IO[bytes]]:
        """Open a part. Whatever is wrong with its XML is reported as damage."""
        with (
            damage_reported(),
            zipfile.ZipFile(self.path) as archive,
            archive.open(self._members[part.lower()]) as file,
        ):
            yield file

    def tree(self, part: str) -> Element:
        """Return a part's XML. A sheet comes without its rows."""
        with self.open(part) as file:
            return TreeReader().read(file)


def relations_of(part: str) -> str:
    """Return the name of the part that holds a part's references."""
    return posixpath.join(posixpath.dirname(part), "_rels", f"{posixpath.basename(part)}.rels")
