"""JSON Lines, and GeoJSON with one Feature a line. Values keep their types."""

import json
from collections.abc import Generator, Iterator
from itertools import chain, islice
from typing import Any

import polars as pl

from cbr.errors import InputError
from cbr.files.base import CHUNK_ROWS
from cbr.files.formats import require_narrow
from cbr.files.text import TextFile, lines
from cbr.schema import ROW, cell_text

_NATIVE: dict[frozenset[type], Any] = {
    frozenset([int]): pl.Int64,
    frozenset([bool]): pl.Boolean,
    frozenset([float]): pl.Float64,
    frozenset([int, float]): pl.Float64,
}


class JsonLinesFile(TextFile):
    """A file with one JSON object a line."""

    def _frames(self) -> Generator[pl.DataFrame, None, None]:
        # Any line may bring a new key or another type, so a first pass settles the columns.
        kinds: dict[str, set[type]] = {}
        for _, record in self._records():
            for name, value in record.items():
                kinds.setdefault(name, set()).update([] if value is None else [_kind(value)])
            require_narrow(len(kinds))
        if not kinds:
            raise InputError("it is empty")
        types, records = {name: _NATIVE.get(frozenset(seen)) for name, seen in kinds.items()}, self._records()
        yield _frame([], types)
        while chunk := list(islice(records, CHUNK_ROWS)):
            yield _frame(chunk, types)

    def _records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(chain.from_iterable(map(lines, self.blocks())), 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise InputError(f"line {number} is not one JSON object")
            yield number, _flat_feature(record) if record.get("type") == "Feature" else record


def _frame(records: list[tuple[int, dict[str, Any]]], types: dict[str, Any]) -> pl.DataFrame:
    columns = []
    for name, dtype in types.items():
        values = [record.get(name) for _, record in records]
        columns.append(pl.Series(name, values if dtype else list(map(_text, values)), dtype=dtype or pl.String))
    return pl.DataFrame(columns).with_columns(pl.Series(ROW, [number for number, _ in records], pl.Int64))


def _flat_feature(feature: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(properties := feature.get("properties"), dict):
        return feature
    if "id" in feature:
        has_own = any(name.lower() == "id" for name in properties)
        properties = {"feature_id" if has_own else "id": feature["id"]} | properties
    match feature.get("geometry"):
        case {"type": "Point", "coordinates": [lon, lat, *_]}:
            return {"lon": lon, "lat": lat} | properties
    return properties


def _kind(value: Any) -> type:
    return str if isinstance(value, int) and abs(value) >= 2**63 else type(value)


def _text(value: Any) -> str | None:
    is_nested = isinstance(value, dict) or (isinstance(value, list) and any(isinstance(v, dict | list) for v in value))
    return json.dumps(value, ensure_ascii=False) if is_nested else cell_text(value)
