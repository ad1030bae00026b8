"""JSON Lines and GeoJSON. Values keep their types."""

import io
import json
from collections.abc import Generator, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from cbr.errors import InputError
from cbr.files.base import CHUNK_ROWS
from cbr.files.formats import MAX_WHOLE_BYTES, require_narrow
from cbr.files.geo_json import features_of, flat_feature, is_collection
from cbr.files.gis import in_degrees
from cbr.files.text import BYTE_ORDER_MARK, TextFile, lines
from cbr.schema import ROW, cell_text

_START = 65_536
_NATIVE: dict[frozenset[type], Any] = {
    frozenset([int]): pl.Int64,
    frozenset([bool]): pl.Boolean,
    frozenset([float]): pl.Float64,
    frozenset([int, float]): pl.Float64,
}


class JsonFile(TextFile):
    """A file with one JSON object a line, or a FeatureCollection."""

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
        objects = self._lines() if self._features is None else enumerate(self._features, 1)
        for number, record in objects:
            if not isinstance(record, dict):
                raise InputError(f"{'line' if self._features is None else 'feature'} {number} is not one JSON object")
            self.has_geometry |= (is_feature := record.get("type") == "Feature")
            yield number, flat_feature(self._in_degrees(record), lines=self.hints.lines) if is_feature else record

    def _lines(self) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(chain.from_iterable(map(lines, self.blocks())), 1):
            try:
                if line.strip():
                    yield number, json.loads(line.lstrip("\x1e"))
            except (ValueError, RecursionError):
                yield number, None

    @cached_property
    def _features(self) -> list[Any] | None:
        """The Features of a FeatureCollection, or None for any other file."""
        with self.open() as stream, io.TextIOWrapper(stream, encoding=self.encoding) as text:
            if not is_collection(start := text.read(_START).removeprefix(BYTE_ORDER_MARK)):
                return None
            features, crs = features_of(start + text.read(MAX_WHOLE_BYTES))
        if crs := self.source.crs or crs:
            _project(features, crs)
        return features

    def _in_degrees(self, feature: dict[str, Any]) -> dict[str, Any]:
        if self.source.crs and self._features is None:
            _project([feature], self.source.crs)
        return feature


def _project(features: list[Any], crs: str) -> None:
    """Put the Features' coordinates into WGS 84, in place."""
    waiting = [
        own.get("coordinates") for f in features if isinstance(f, dict) and isinstance(own := f.get("geometry"), dict)
    ]
    points = []
    while waiting:
        match waiting.pop():
            case [int() | float(), int() | float(), *_] as point:
                points.append(point)
            case list(parts):
                waiting += parts
    lons, lats = in_degrees(crs, *np.array([point[:2] for point in points], dtype=float).reshape(-1, 2).T)
    for point, lon, lat in zip(points, lons.tolist(), lats.tolist(), strict=True):
        point[:2] = lon, lat


def _frame(records: list[tuple[int, dict[str, Any]]], types: dict[str, Any]) -> pl.DataFrame:
    columns = []
    for name, dtype in types.items():
        values = [record.get(name) for _, record in records]
        columns.append(pl.Series(name, values if dtype else list(map(_text, values)), dtype=dtype or pl.String))
    return pl.DataFrame(columns).with_columns(pl.Series(ROW, [number for number, _ in records], pl.Int64))


def _kind(value: Any) -> type:
    return str if isinstance(value, int) and abs(value) >= 2**63 else type(value)


def _text(value: Any) -> str | None:
    is_nested = isinstance(value, dict) or (isinstance(value, list) and any(isinstance(v, dict | list) for v in value))
    return json.dumps(value, ensure_ascii=False) if is_nested else cell_text(value)
