"""Which format a file's name stands for, what it really holds, and the limits on what is read."""

from pathlib import Path

import filetype

from cbr.errors import InputError

MAX_COLUMNS = 1_000
MAX_LINE = 2_000_000
MAX_UNPACKED_BYTES = 16 * 1024**3
# For what is unpacked into memory.
MAX_WHOLE_BYTES = 2 * 1024**3

_FORMATS = {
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
_ADVICE = "Ask for the data as CSV or Excel"


def format_of(path: Path) -> tuple[str, bool]:
    """The format, and whether it is gzipped."""
    packed = path.suffix.lower() == ".gz"
    suffix = (path.with_suffix("") if packed else path).suffix.lower()
    for name, suffixes in _FORMATS.items():
        if suffix in suffixes and not (packed and name in ("excel", "parquet", "gis")):
            return name, packed
    if (known := filetype.get_type(ext=suffix.lstrip(".").replace("jpeg", "jpg"))) and (what := _no_table(known.mime)):
        raise InputError(f"{path} is {what}, and no table. {_ADVICE}.")
    raise InputError(
        f"Cannot tell the format of {path} from its name. "
        "Use .csv, .tsv, .json, .jsonl, .yaml or .geojson (each also with .gz), .xlsx, .parquet, .gpkg, .shp or .zip."
    )


def require_table_content(path: Path) -> None:
    """Refuse a PDF or an image, whatever its name, and a workbook that is named as text."""
    with path.open("rb") as file:
        start = file.read(8192)
    mime = filetype.guess_mime(start) or ""
    # Some formats are known by two letters, with which a header may begin too.
    if mime != "application/pdf" and b"\0" not in start:
        return
    if what := _no_table(mime):
        raise InputError(f"it is {what}, and no table. {_ADVICE}")
    if ("spreadsheetml" in mime or "ms-excel" in mime) and format_of(path)[0] != "excel":
        raise InputError(f"it is an Excel workbook. Give its name the ending .{filetype.guess_extension(start)}")


def require_narrow(width: int) -> None:
    """Refuse a table with too many columns."""
    if width > MAX_COLUMNS:
        raise InputError(f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}")


def _no_table(mime: str) -> str | None:
    return "a PDF" if mime == "application/pdf" else "an image" if mime.startswith("image/") else None
