"""GeoPackages, shapefiles and file geodatabases, in any coordinate system. These need the extra `geo`."""

import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np
import polars as pl

from cbr.advice import advised
from cbr.errors import InputError, require_extra
from cbr.files.formats import MAX_UNPACKED_BYTES, require_narrow
from cbr.files.geo_json import HOLDS_LINES, LINE, points_of
from cbr.files.table_file import TableFile
from cbr.schema import ROW

_WGS_84 = "EPSG:4326"
# GDAL goes by a file's content, and some of its formats read from the network. Only these are let in.
_SIGNATURES = {".gpkg": b"SQLite format 3", ".shp": b"\0\0'\n"}


def require_geo() -> None:
    """Say what to install, unless the extra `geo` is there."""
    require_extra("geo", "pyogrio", "pyproj", "shapely")


def in_degrees(crs: str, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the longitudes and latitudes in WGS 84 of points in a coordinate system."""
    lon, lat = _transformer(crs).transform(x.tolist(), y.tolist())
    return np.round(lon, 8), np.round(lat, 8)


@cache
def _transformer(crs: str) -> Any:
    require_geo()
    import pyproj

    try:
        return pyproj.Transformer.from_crs(crs, _WGS_84, always_xy=True)
    except pyproj.exceptions.ProjError:
        raise InputError(advised(f"the coordinate system {crs[:60]!r} is not known.", "coordinates_crs")) from None


class GisFile(TableFile):
    """One layer of a GIS file. A point or an area gives `lon` and `lat`."""

    @cached_property
    def _table(self) -> pl.DataFrame:
        require_geo()
        import pyogrio

        try:
            with warnings.catch_warnings(action="ignore"):
                place, layer = self._layer()
                about, _, shapes, fields = pyogrio.raw.read(place, layer, force_2d=True, datetime_as_string=True)
        except RuntimeError as error:
            raise InputError(f"it is damaged, or lacks one of its parts: {str(error).rstrip('.')}") from None
        require_narrow(len(fields))
        self.has_geometry = shapes is not None
        columns = [_column(*field) for field in zip(about["fields"], fields, about["dtypes"], strict=True)]
        if self.source.crs and about["crs"] and self.source.crs.upper() != about["crs"]:
            own = about["crs"] if about["crs"].startswith("EPSG") else "another"
            self._note(f"{self.source.crs} is used, though {self.source} names its own coordinate system ({own}).")
        if shapes is not None and "cbr_lat" not in about["fields"]:
            columns += self._geometry(
                shapes, self.source.crs or about["crs"], {name.lower() for name in about["fields"]}
            )
        table = pl.DataFrame(columns)
        return table.with_columns(pl.int_range(1, table.height + 1, eager=True).alias(ROW))

    def _frames(self) -> Generator[pl.DataFrame, None, None]:
        yield from (self._table.clear(), self._table)

    def _layer(self) -> tuple[str, str]:
        import pyogrio

        layers = {name: (place, kind or "") for place in self._datasets() for name, kind in pyogrio.list_layers(place)}
        if not layers:
            raise InputError("it holds no shapefile, GeoPackage or geodatabase with a layer")
        if (name := self.source.sheet) is None:
            wanted = ("Line", "Curve") if self.hints.lines else ("Point",)
            name = max(layers, key=lambda own: (any(kind in layers[own][1] for kind in wanted), bool(layers[own][1])))
            if others := [repr(other) for other in layers if other != name]:
                self._note(advised(f"Read the layer {name!r}. Not read: {', '.join(others)}.", "other_layer"))
        elif name not in layers:
            raise InputError(f"it has no layer {name!r}, only {', '.join(layers)}")
        return layers[name][0], name

    def _datasets(self) -> list[str]:
        path = self.source.path.resolve()
        if path.suffix.lower() != ".zip":
            if path.is_file():
                with path.open("rb") as file:
                    _require_signature(path.suffix, file)
            if path.suffix.lower() == ".shp" and not any(path.with_suffix(own).exists() for own in (".dbf", ".DBF")):
                raise InputError(
                    "its .dbf file, which holds the columns, is not beside it. A zip of all parts works too"
                )
            return [str(path)]
        found: dict[str, None] = {}
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES // 1024**3} GB")
            for member in (PurePosixPath(name) for name in archive.namelist() if "__MACOSX" not in name):
                if member.suffix.lower() in _SIGNATURES:
                    with archive.open(str(member)) as file:
                        _require_signature(member.suffix, file)
                    found[str(member)] = None
                elif member.suffix.lower() == ".gdbtable":
                    found[str(member.parent)] = None
        return [f"/vsizip/{path.as_posix()}/{member}" for member in found]

    def _geometry(self, stored: np.ndarray, crs: str | None, taken: set[str]) -> list[pl.Series]:
        import shapely

        with warnings.catch_warnings(action="ignore"):
            shapes = shapely.from_wkb(stored, on_invalid="ignore")
            if not self.hints.lines:
                self._note(*[HOLDS_LINES] * bool((shapely.get_dimensions(shapes) == 1).any()))
                # A line has no one place.
                shapes = shapely.point_on_surface(np.where(shapely.get_dimensions(shapes) == 1, None, shapes))
        points = shapely.get_coordinates(shapes)
        if crs and "undefined" not in crs.lower():
            shapes = shapely.set_coordinates(shapes, np.column_stack(in_degrees(crs, *points.T)))
        elif (np.abs(points) > 180).any():
            raise InputError(advised("it names no coordinate system, and its coordinates are no degrees.", "crs"))
        else:
            self._note(advised(f"{self.source} names no coordinate system, so WGS 84 is assumed.", "assumed_crs"))
        if self.hints.lines:
            return [pl.Series(LINE, shapely.to_wkt(shapes, rounding_precision=8).tolist(), pl.String)]
        prefix = "geometry_" * (not taken.isdisjoint({"lon", "lat"}))
        found = {"lon": shapely.bounds(shapes)[:, 0], "lat": shapely.bounds(shapes)[:, 1]}
        return [
            pl.Series(prefix + name, own, nan_to_null=True) for name, own in found.items() if prefix + name not in taken
        ]


def _require_signature(suffix: str, file: IO[bytes]) -> None:
    if not file.read(16).startswith(_SIGNATURES.get(suffix.lower(), b"a folder")):
        raise InputError(f"it is no {suffix.lower()} file, or it is damaged")


def _column(name: str, values: np.ndarray, declared: str) -> pl.Series:
    if values.dtype == object:
        texts = [own.hex() if isinstance(own, bytes) else own if own is None else str(own) for own in values]
        return pl.Series(name, texts, pl.String)
    column = pl.Series(name, values, nan_to_null=True)
    # A column of whole numbers with gaps comes as floats.
    return column.cast(pl.Int64) if str(declared).startswith("int") else column


@contextmanager
def geopackage_writer(file: IO[bytes]) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Yield a function that adds rows to the one layer of a GeoPackage, as points."""
    require_geo()
    import pyogrio
    import shapely

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "results.gpkg")

        def write(chunk: pl.DataFrame) -> None:
            points, names = points_of(chunk), [name.lower() for name in chunk.columns]
            if len(set(names)) < len(names):
                raise InputError("A GeoPackage cannot hold two columns whose names differ only in case. Rename one.")
            shapes = np.where(points["lon"].is_null(), None, shapely.to_wkb(shapely.points(points.to_numpy())))
            own = {key: name + "_" * (name in names) for key, name in (("FID", "fid"), ("GEOMETRY_NAME", "geom"))}
            # Older releases of QGIS warn of later versions of the format.
            first = {} if path.exists() else {"layer_options": own, "dataset_options": {"VERSION": "1.2"}}
            values, gaps = list(map(_plain_values, chunk)), [column.is_null().to_numpy() for column in chunk]
            settings = {"geometry_type": "Point", "crs": _WGS_84, "append": path.exists(), **first}
            try:
                pyogrio.raw.write(path, shapes, values, chunk.columns, field_mask=gaps, **settings)
            except RuntimeError as error:
                raise OSError(str(error)) from None

        yield write
        with path.open("rb") as written:
            shutil.copyfileobj(written, file)


def _plain_values(column: pl.Series) -> Any:
    if column.dtype.is_integer() or column.dtype.is_float() or column.dtype == pl.Boolean:
        return column.fill_null(strategy="zero").to_numpy()
    return column.cast(pl.String).to_numpy()
