"""Writing results as a zipped shapefile. This needs the extra `geo`."""

import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO

import polars as pl

from cbr.errors import InputError
from cbr.files.formula_guard import guarded
from cbr.files.geometry import RowShapes, require_geo
from cbr.files.gis_layers import write_rows
from cbr.schema import ROW

# The format's own limits. Lengths are in bytes.
_LONGEST_NAME = 10
_LONGEST_TEXT = 254
_MOST_COLUMNS = 255
_NAMES_FILE = "columns.csv"
# The columns by which a reviewed file is retained get their names back when a GIS file is read.
WHOLE_NAMES = {
    name[:_LONGEST_NAME]: name for name in ("cbr_decision", "cbr_suggested_id", "cbr_edition", "cbr_input_check")
}


@contextmanager
def shapefile_writer(
    file: IO[bytes], output: Path, shapes: RowShapes | None
) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Yield a function that adds rows, with their `shapes` or else as points.

    Beside the shapefile's parts, the zip has a table of the columns' whole names.
    """
    require_geo()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        draft = Path(folder, "results.shp")
        short_names: dict[str, str] = {}

        def write(chunk: pl.DataFrame) -> None:
            is_first = not short_names
            if is_first:
                short_names.update(_short_names(chunk.drop(ROW, strict=False).columns, output))
            _require_short_texts(chunk, output)
            write_rows(draft, chunk, list(short_names.values()), shapes, append=not is_first, encoding="UTF-8")

        yield write
        names = pl.DataFrame({"in_shapefile": list(short_names.values()), "column": list(short_names)})
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for part in sorted(Path(folder).iterdir()):
                archive.write(part, f"{output.stem}{part.suffix}")
            archive.writestr(_NAMES_FILE, pl.DataFrame([guarded(column) for column in names]).write_csv())


def _short_names(names: Sequence[str], output: Path) -> dict[str, str]:
    """Cut each name to what a shapefile holds, and number those that are then equal: `cbr_street`, `cbr_stree2`."""
    if len(names) > _MOST_COLUMNS:
        raise _refusal(output, f"a shapefile holds {_MOST_COLUMNS} columns, and there are {len(names):,}")
    taken: set[str] = set()
    short_names = {}
    # A name that fits keeps it, wherever it stands.
    for name in sorted(names, key=lambda name: len(name.encode()) > _LONGEST_NAME):
        numbered = (_cut(name, str(number) if number > 1 else "") for number in count(1))
        short_names[name] = next(short for short in numbered if short.lower() not in taken)
        taken.add(short_names[name].lower())
    return {name: short_names[name] for name in names}


def _cut(name: str, ending: str) -> str:
    start = name.encode()[: _LONGEST_NAME - len(ending)].decode(errors="ignore")
    return start.strip() + ending


def _require_short_texts(chunk: pl.DataFrame, output: Path) -> None:
    """Refuse to cut off the user's own text. A long list of our alternatives may lose its end."""
    for column in chunk:
        is_users_text = column.dtype == pl.String and not column.name.startswith("cbr_")
        if is_users_text and (column.str.len_bytes() > _LONGEST_TEXT).any():
            raise _refusal(output, f"a shapefile's text holds {_LONGEST_TEXT} bytes, and {column.name!r} has more")


def _refusal(output: Path, cause: str) -> InputError:
    return InputError(f"Cannot write {output}: {cause}. Write a GeoPackage, which ends in .gpkg.")
