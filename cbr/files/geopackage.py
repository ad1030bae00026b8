"""Writing results as one layer of a GeoPackage, beside the layers that it already has."""

import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import polars as pl

from cbr.errors import InputError
from cbr.files.geometry import RowShapes, require_geo
from cbr.files.gis_datasets import SIGNATURES
from cbr.files.gis_layers import write_rows
from cbr.schema import ROW

RESULTS_LAYER = "results"
_OUR_METADATA = {"written_by": "cbr"}
# Older releases of QGIS warn of later versions of the format.
_FORMAT_VERSION = "1.2"


def is_our_layer(path: str | Path, layer: str) -> bool:
    """Say whether cbr wrote a layer. One with no mark in its metadata is known by its `cbr_` columns."""
    import pyogrio

    if layer != RESULTS_LAYER:
        return False
    about = pyogrio.read_info(path, layer)
    metadata = about["layer_metadata"] or {}
    return _OUR_METADATA.items() <= metadata.items() or any(name.startswith("cbr_") for name in about["fields"])


@contextmanager
def geopackage_writer(
    file: IO[bytes], output: Path, shapes: RowShapes | None
) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Yield a function that adds rows to the layer `results`, with their `shapes` or else as points.

    The work is done on a copy of the GeoPackage at `output`, if there is one, and the copy goes to `file` when whole.
    """
    require_geo()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        draft = Path(folder, "results.gpkg")
        if output.is_file() and output.stat().st_size:
            shutil.copyfile(output, draft)
            _require_room_for_results(draft, output)
        is_first = True

        def write(chunk: pl.DataFrame) -> None:
            nonlocal is_first
            _write_rows(draft, chunk, shapes, is_first=is_first)
            is_first = False

        yield write
        _require_closed(output)
        with draft.open("rb") as finished:
            shutil.copyfileobj(finished, file)


def _require_closed(output: Path) -> None:
    """Refuse a GeoPackage with a write-ahead log, which may hold edits that a copy of the main file lacks."""
    log = Path(f"{output.resolve()}-wal")
    if output.is_file() and log.exists():
        raise InputError(
            f"Cannot write {output}: it is open in another program, such as QGIS. "
            "Close it there, or name another output."
        )


def _require_room_for_results(copy: Path, output: Path) -> None:
    """Refuse an existing output in which something of the user's would be lost."""
    import pyogrio

    _require_closed(output)
    unreadable = InputError(f"Cannot write {output}: its layers cannot be read, and so not kept. Name another output.")
    with copy.open("rb") as file:
        if not file.read(16).startswith(SIGNATURES[".gpkg"]):
            raise unreadable
    try:
        with warnings.catch_warnings(action="ignore"):
            layers = [name for name, _ in pyogrio.list_layers(copy)]
            is_taken = any(name.lower() == RESULTS_LAYER and not is_our_layer(copy, name) for name in layers)
    except RuntimeError:
        raise unreadable from None
    if is_taken:
        raise InputError(
            f"Cannot write {output}: it has a layer {RESULTS_LAYER!r} that cbr did not write. "
            "Rename that layer, or name another output."
        )


def _write_rows(draft: Path, chunk: pl.DataFrame, shapes: RowShapes | None, *, is_first: bool) -> None:
    """Add rows to the layer of results. The first ones replace the layer of an earlier run."""
    table = chunk.drop(ROW, strict=False)
    names = {name.lower() for name in table.columns}
    if len(names) < table.width:
        raise InputError("A GeoPackage cannot hold two columns whose names differ only in case. Rename one.")
    creation = {}
    if is_first:
        creation = {
            "layer_options": {"FID": _unused("fid", names), "GEOMETRY_NAME": _unused("geom", names)},
            "layer_metadata": _OUR_METADATA,
            "dataset_options": {"VERSION": _FORMAT_VERSION},
        }
    write_rows(draft, chunk, table.columns, shapes, layer=RESULTS_LAYER, append=not is_first, **creation)


def _unused(name: str, taken: set[str]) -> str:
    return f"{name}_" if name in taken else name
