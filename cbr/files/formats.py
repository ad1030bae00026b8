"""Which format a file's name stands for, what it really holds, and the limits on what is read."""

from pathlib import Path

import filetype

from cbr.errors import InputError

GIGABYTE = 1024**3
MAX_COLUMNS = 1_000
# In characters, for a line of a text file and for one of its cells.
MAX_LINE = 2_000_000
# How deep the lists and mappings of JSON and YAML may be nested.
MAX_DEPTH = 100
MAX_UNPACKED_BYTES = 16 * GIGABYTE
# For what is unpacked into memory.
MAX_WHOLE_BYTES = 2 * GIGABYTE

_SUFFIXES = {
    "csv": ("", ".csv", ".txt"),
    "tsv": (".tsv", ".tab"),
    "excel": (".xlsx", ".xlsm", ".xls"),
    "parquet": (".parquet", ".pq"),
    "jsonl": (".jsonl", ".ndjson"),
    "json": (".json",),
    "yaml": (".yaml", ".yml"),
    "geojson": (".geojson",),
    "geojsonl": (".geojsonl", ".geojsons"),
    "gis": (".gpkg", ".shp", ".zip", ".gdb"),
}
_NEVER_GZIPPED = ("excel", "parquet", "gis")
_SIGNATURE_BYTES = 8192
_ADVICE = "Ask for the data as CSV or Excel"


def format_of(path: Path) -> tuple[str, bool]:
    """Return the format that a file's name stands for, and whether it is gzipped: `("csv", True)` for `a.csv.gz`."""
    is_gzipped = path.suffix.lower() == ".gz"
    unpacked_path = path.with_suffix("") if is_gzipped else path
    suffix = unpacked_path.suffix.lower()
    for name, suffixes in _SUFFIXES.items():
        if suffix in suffixes and not (is_gzipped and name in _NEVER_GZIPPED):
            return name, is_gzipped

    file_type = filetype.get_type(ext=suffix.lstrip(".").replace("jpeg", "jpg"))
    description = _describe_non_table(file_type.mime) if file_type else None
    if description:
        raise InputError(f"{path} is {description}, and no table. {_ADVICE}.")
    raise InputError(
        f"Cannot tell the format of {path} from its name. "
        "Use .csv, .tsv, .json, .jsonl, .yaml or .geojson (each also with .gz), .xlsx, .parquet, .gpkg, .shp or .zip."
    )


def require_table_content(path: Path) -> None:
    """Refuse a PDF or an image, whatever its name, and a workbook that is named as text."""
    with path.open("rb") as file:
        start = file.read(_SIGNATURE_BYTES)
    mime = filetype.guess_mime(start) or ""
    # Some formats are known by two letters, with which a header may begin too.
    if mime != "application/pdf" and b"\0" not in start:
        return
    if description := _describe_non_table(mime):
        raise InputError(f"it is {description}, and no table. {_ADVICE}")
    is_workbook = "spreadsheetml" in mime or "ms-excel" in mime
    if is_workbook and format_of(path)[0] != "excel":
        raise InputError(f"it is an Excel workbook. Give its name the ending .{filetype.guess_extension(start)}")


def require_narrow(width: int) -> None:
    """Refuse a table with too many columns."""
    if width > MAX_COLUMNS:
        raise InputError(f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}")


def require_unpackable(size: int) -> None:
    """Refuse a file whose content, in bytes, is beyond the limit."""
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES // GIGABYTE} GB")


def _describe_non_table(mime: str) -> str | None:
    if mime == "application/pdf":
        return "a PDF"
    if mime.startswith("image/"):
        return "an image"
    return None
