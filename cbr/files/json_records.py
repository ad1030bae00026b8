"""JSON, JSON Lines, GeoJSON and YAML. Values keep their types."""

import io
import json
from collections.abc import Generator, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from cbr.errors import InputError
from cbr.files.formats import MAX_WHOLE_BYTES, format_of, require_narrow
from cbr.files.geo_json import HOLDS_LINES, features_of, flat_feature, is_collection
from cbr.files.gis import in_degrees
from cbr.files.table_file import CHUNK_ROWS
from cbr.files.text import BYTE_ORDER_MARK, TextFile, lines
from cbr.schema import ROW, cell_text
from cbr.schema.nesting import flattened

_START = 65_536
_NATIVE: dict[frozenset[type], Any] = {
    frozenset([int]): pl.Int64,
    frozenset([bool]): pl.Boolean,
    frozenset([float]): pl.Float64,
    frozenset([int, float]): pl.Float64,
}


class JsonFile(TextFile):
    """A file with one JSON object a line, or one document that holds all records."""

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
        objects = self._lines() if self._whole is None else enumerate(self._whole, 1)
        for number, record in objects:
            if not isinstance(record, dict):
                raise InputError(f"{'line' if self._whole is None else 'record'} {number} is not one JSON object")
            self.has_geometry |= (is_feature := record.get("type") == "Feature")
            if number == 1 and is_feature and not self.hints.lines and "LineString" in str(record.get("geometry")):
                self._note(HOLDS_LINES)
            yield number, flat_feature(self._in_degrees(record), lines=self.hints.lines) if is_feature else record

    def _lines(self) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(chain.from_iterable(map(lines, self.blocks())), 1):
            try:
                if line.strip():
                    yield number, json.loads(line.lstrip("\x1e"))
            except (ValueError, RecursionError):
                yield number, None

    @cached_property
    def _whole(self) -> list[Any] | None:
        """The records of a file that is one document, or None for one that has a record a line."""
        with self.open() as stream, io.TextIOWrapper(stream, encoding=self.encoding) as text:
            if not is_collection(start := text.read(_START).removeprefix(BYTE_ORDER_MARK)):
                if format_of(self.source.path)[0] != "json":
                    return None
                try:
                    return _cases_in(json.loads(start + text.read(MAX_WHOLE_BYTES)))
                except (json.JSONDecodeError, RecursionError) as error:
                    if getattr(error, "msg", "") == "Extra data":
                        return None
                    raise InputError(f"it is no valid JSON: {error}") from None
            features, crs = features_of(start + text.read(MAX_WHOLE_BYTES))
        if crs := self.source.crs or crs:
            _project(features, crs)
        return features

    def _in_degrees(self, feature: dict[str, Any]) -> dict[str, Any]:
        if self.source.crs and self._whole is None:
            _project([feature], self.source.crs)
        return feature


class YamlFile(JsonFile):
    """A YAML document that holds records."""

    @cached_property
    def _whole(self) -> list[Any] | None:
        import yaml

        try:
            # Plain text, as in a CSV file: YAML's own types would turn the country `no` into false, and 0123 into 83.
            text = "".join(self.blocks())
            if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.BaseLoader)):
                raise InputError("it uses aliases, which are not read. Write the values out")
            return _cases_in(_without_nulls(yaml.load(text, yaml.BaseLoader)))
        except (yaml.YAMLError, RecursionError) as error:
            raise InputError(f"it is no valid YAML: {' '.join(str(error).split())}") from None


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(own) for key, own in value.items()}
    return (
        list(map(_without_nulls, value)) if isinstance(value, list) else None if value in ("", "~", "null") else value
    )


def _cases_in(document: Any) -> list[Any]:
    """Return the flat records of a list, of a mapping by id, or of the one list in a mapping."""
    if isinstance(document, dict):
        if all(isinstance(own, dict) for own in document.values()):
            document = [{"id": key} | own for key, own in document.items()]
        else:
            lists = [own for own in document.values() if isinstance(own, list) and own and isinstance(own[0], dict)]
            document = lists[0] if len(lists) == 1 else [document]
    if not isinstance(document, list):
        raise InputError("it holds no list of records")
    return [flattened(own) if isinstance(own, dict) else own for own in document]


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
