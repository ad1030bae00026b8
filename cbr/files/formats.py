"""Which format a file's name stands for, and the limits on what is read."""

from pathlib import Path

from cbr.errors import InputError

MAX_COLUMNS = 1_000
MAX_LINE = 2_000_000
MAX_UNPACKED_BYTES = 16 * 1024**3
MAX_WORKBOOK_BYTES = 2 * 1024**3

_FORMATS = {
    "csv": ("", ".csv", ".txt"),
    "tsv": (".tsv", ".tab"),
    "excel": (".xlsx", ".xlsm", ".xls"),
    "parquet": (".parquet", ".pq"),
    "jsonl": (".jsonl", ".ndjson", ".geojson", ".geojsonl"),
}


def format_of(path: Path) -> tuple[str, bool]:
    """The format, and whether it is gzipped."""
    packed = path.suffix.lower() == ".gz"
    suffix = (path.with_suffix("") if packed else path).suffix.lower()
    for name, suffixes in _FORMATS.items():
        if suffix in suffixes and not (packed and name in ("excel", "parquet")):
            return name, packed
    raise InputError(
        f"Cannot tell the format of {path} from its name. "
        "Use .csv, .tsv or .jsonl (each also with .gz), .xlsx or .parquet."
    )
