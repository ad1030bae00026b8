"""A file to read. This module is light, so that a command can name one before Polars loads."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

STANDARD_STREAM = "-"


@dataclass(frozen=True)
class Source:
    """A file, and what cannot be told from the file itself.

    Attributes:
        encoding: the encoding of a text file or a shapefile.
        sheet: the sheet of a workbook, by default the first visible one with a table; or the layer of a GIS file.
        label: what messages call the file.
        header_row: the number of the header's row, or 0 if there is none.
        all_sheets: read every visible sheet with the same columns, and add the column `sheet`.
        crs: the coordinate system, such as `EPSG:2249`, where the file names none or a wrong one.
    """

    path: Path
    encoding: str | None = None
    sheet: str | None = None
    label: str | None = None
    header_row: int | None = None
    all_sheets: bool = False
    crs: str | None = None

    @classmethod
    def of(cls, source: "Source | str | PathLike[str]") -> "Source":
        """Return a path as a source, and a source as it is."""
        return source if isinstance(source, Source) else cls(Path(source))

    def __str__(self) -> str:
        if self.label:
            return self.label
        return "standard input" if str(self.path) == STANDARD_STREAM else str(self.path)


def files_of(table: object) -> list[Path]:
    """Return the files that are read for a table: a file, a folder's parts, or a shapefile's. A frame has none."""
    if not isinstance(table, Source | str | PathLike):
        return []
    path = Source.of(table).path
    if path.is_dir():
        return sorted(part for part in path.iterdir() if part.is_file())
    if path.suffix.lower() == ".shp":
        return [path, *(path.with_suffix(suffix) for suffix in (".dbf", ".shx", ".prj", ".cpg"))]
    return [path]
