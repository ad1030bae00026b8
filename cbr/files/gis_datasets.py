"""Finding the datasets that GDAL may open in a GIS file or a zip of them, and reading one layer's columns."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np
import polars as pl

from cbr.errors import InputError
from cbr.files.formats import require_narrow, require_unpackable

# GDAL goes by a file's content, and some of its formats read from the network. Only these are let in.
SIGNATURES = {".gpkg": b"SQLite format 3", ".shp": b"\0\0'\n"}
# In this encoding each byte is one character, so text that is read in it can be decoded again in any other.
_BYTES_AS_TEXT = "ISO-8859-1"
_LARGEST_EXACT_FLOAT = 2**53


@dataclass(frozen=True)
class Dataset:
    """A GeoPackage, shapefile or geodatabase. `path` is in GDAL's notation, and `has_cpg` is about a shapefile."""

    path: str
    has_cpg: bool = False

    @property
    def is_shapefile(self) -> bool:
        return self.path.lower().endswith(".shp")


@dataclass(frozen=True)
class LayerContent:
    """A layer's columns, and its geometries as well-known binary, with GDAL's names for their system and type."""

    columns: list[pl.Series]
    shapes: np.ndarray | None
    crs: str | None
    geometry_type: str


@contextmanager
def gdal_errors_explained() -> Iterator[None]:
    """Turn GDAL's errors into ours, and silence its warnings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except RuntimeError as error:
        raise InputError(f"it is damaged, or lacks one of its parts: {str(error).rstrip('.')}") from None


def find_datasets(path: Path) -> list[Dataset]:
    """Return the dataset at a path, or those in a zip."""
    path = path.resolve()
    suffix = path.suffix.lower()
    if suffix == ".zip":
        return _zipped_datasets(path)
    if path.is_file():
        with path.open("rb") as file:
            _require_signature(suffix, file)
    if suffix == ".shp" and not _has_part(path, ".dbf"):
        raise InputError("its .dbf file, which holds the columns, is not beside it. A zip of all parts works too")
    return [Dataset(str(path), _has_part(path, ".cpg"))]


def read_layer(dataset: Dataset, layer: str, encoding: str | None) -> LayerContent:
    """Read a layer. A shapefile's text is in the `encoding` named, or else in that of its .cpg file.

    With neither, it is in UTF-8 if it is valid as such, and else in what the .dbf file's header says.
    """
    if dataset.is_shapefile and encoding:
        return _decoded(_read(dataset, layer, _BYTES_AS_TEXT), encoding)
    if dataset.is_shapefile and not dataset.has_cpg:
        with suppress(UnicodeDecodeError):
            return _decoded(_read(dataset, layer, _BYTES_AS_TEXT), "utf-8")
    return _read(dataset, layer, None)


def _zipped_datasets(path: Path) -> list[Dataset]:
    datasets = []
    with zipfile.ZipFile(path) as archive:
        require_unpackable(sum(member.file_size for member in archive.infolist()))
        names = [name for name in archive.namelist() if "__MACOSX" not in name]
        lower_names = {name.lower() for name in names}
        for name in names:
            member = PurePosixPath(name)
            suffix = member.suffix.lower()
            if suffix in SIGNATURES:
                with archive.open(name) as file:
                    _require_signature(suffix, file)
                has_cpg = str(member.with_suffix(".cpg")).lower() in lower_names
                datasets.append(Dataset(f"/vsizip/{path.as_posix()}/{member}", has_cpg))
            elif suffix == ".gdbtable":
                datasets.append(Dataset(f"/vsizip/{path.as_posix()}/{member.parent}"))
    return list(dict.fromkeys(datasets))


def _has_part(shapefile: Path, suffix: str) -> bool:
    return shapefile.with_suffix(suffix).exists() or shapefile.with_suffix(suffix.upper()).exists()


def _require_signature(suffix: str, file: IO[bytes]) -> None:
    signature = SIGNATURES.get(suffix)
    if signature is None or file.read(len(signature)) != signature:
        raise InputError(f"it is no {suffix} file, or it is damaged")


def _read(dataset: Dataset, layer: str, encoding: str | None) -> LayerContent:
    import pyogrio

    about, feature_ids, shapes, fields = pyogrio.raw.read(
        dataset.path, layer, encoding=encoding, datetime_as_string=True, return_fids=True
    )
    require_narrow(len(fields))
    columns = []
    for name, values, declared_type in zip(about["fields"], fields, about["dtypes"], strict=True):
        column = _column(name, values)
        if str(declared_type).startswith("int"):
            # A column of whole numbers with gaps comes as floats, which round the large ones.
            is_rounded = column.dtype.is_float() and (column.abs() >= _LARGEST_EXACT_FLOAT).any()
            if is_rounded:
                column = _exact_integers(dataset, layer, encoding, name, feature_ids)
            column = column.cast(pl.Int64)
        columns.append(column)
    return LayerContent(columns, shapes, about["crs"], about["geometry_type"])


def _column(name: str, values: np.ndarray) -> pl.Series:
    if values.dtype == object:
        return pl.Series(name, [_as_text(value) for value in values], pl.String)
    return pl.Series(name, values, nan_to_null=True)


def _as_text(value: object) -> str | None:
    if value is None:
        return None
    return value.hex() if isinstance(value, bytes) else str(value)


def _exact_integers(
    dataset: Dataset, layer: str, encoding: str | None, name: str, feature_ids: np.ndarray
) -> pl.Series:
    """Read a column again without its gaps, which makes it come as integers, and put the gaps back."""
    import pyogrio

    quoted_name = '"' + name.replace('"', '""') + '"'
    _, filled_ids, _, (values,) = pyogrio.raw.read(
        dataset.path,
        layer,
        encoding=encoding,
        columns=[name],
        where=f"{quoted_name} IS NOT NULL",
        read_geometry=False,
        return_fids=True,
    )
    return pl.Series(name, feature_ids).replace_strict(pl.Series(filled_ids), pl.Series(values), default=None)


def _decoded(content: LayerContent, encoding: str) -> LayerContent:
    """Return a layer that was read byte for character with its names and texts decoded."""

    def decode(text: str) -> str:
        return text.encode(_BYTES_AS_TEXT).decode(encoding)

    columns = []
    for column in content.columns:
        if column.dtype == pl.String:
            non_ascii = column.filter(column.str.contains(r"[^\x00-\x7f]")).unique()
            column = column.replace(non_ascii, pl.Series([decode(text) for text in non_ascii], dtype=pl.String))
        columns.append(column.alias(decode(column.name)))
    return replace(content, columns=columns)
