"""Reading JSON, JSON Lines, GeoJSON and YAML. JSON's values keep their types."""

import json
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import chain, islice

import numpy as np
import polars as pl

from cbr.errors import InputError
from cbr.files import geo_json
from cbr.files.documents import Record, find_records, parse_json, parse_yaml, require_shallow
from cbr.files.formats import GIGABYTE, MAX_LINE, MAX_WHOLE_BYTES, format_of, require_narrow
from cbr.files.geometry import RowShapes, in_degrees
from cbr.files.table_file import CHUNK_ROWS
from cbr.files.text import TextFile, lines
from cbr.schema import ROW, cell_text
from cbr.schema.nesting import flattened

# Each column's type, or None for one that is read as text.
_ColumnTypes = dict[str, type[pl.DataType] | None]
_NATIVE_TYPES: dict[frozenset[type], type[pl.DataType]] = {
    frozenset([int]): pl.Int64,
    frozenset([bool]): pl.Boolean,
    frozenset([float]): pl.Float64,
    frozenset([int, float]): pl.Float64,
}
# A GeoJSON text sequence has this before each Feature.
_RECORD_SEPARATOR = "\x1e"


class JsonFile(TextFile):
    """A file with one JSON object a line, or one document that holds all records."""

    def shapes(self) -> RowShapes | None:
        by_row = {}
        for number, record in self._objects():
            geometry = record.get("geometry") if _is_feature(record) else None
            by_row[number] = json.dumps(geometry) if geometry else None
        return RowShapes(by_row) if any(by_row.values()) else None

    def _frames(self) -> Generator[pl.DataFrame, None, None]:
        types = self._column_types()
        yield _frame([], types)
        records = self._records()
        while chunk := list(islice(records, CHUNK_ROWS)):
            yield _frame(chunk, types)

    def _column_types(self) -> _ColumnTypes:
        """Settle the columns in a pass of its own, since any record may bring a new key or another type."""
        value_types: dict[str, set[type]] = {}
        for number, record in self._records():
            for name, value in record.items():
                seen = value_types.setdefault(name, set())
                if name == geo_json.SHAPE:
                    # A county's outline is longer than any cell may be.
                    seen.add(str)
                elif value is not None:
                    seen.add(_checked_type(value, number))
            require_narrow(len(value_types))
        if not value_types:
            raise InputError("it is empty")
        return {name: _NATIVE_TYPES.get(frozenset(seen)) for name, seen in value_types.items()}

    def _records(self) -> Iterator[tuple[int, Record]]:
        """Yield each record with its number. A Feature is given as its properties and its place."""
        for number, record in self._objects():
            if not _is_feature(record):
                yield number, record
                continue
            self.has_geometry = True
            if number == 1 and not self.hints.shapes and "LineString" in str(record.get("geometry")):
                self._note(geo_json.HOLDS_LINES)
            yield number, geo_json.flat_feature(record, whole_shape=bool(self.hints.shapes))

    def _objects(self) -> Iterator[tuple[int, Record]]:
        """Yield each JSON object with the number of its line, or of its place in the document."""
        if self._document_records is None:
            yield from self._line_objects()
            return
        for number, record in enumerate(self._document_records, 1):
            if not isinstance(record, dict):
                raise InputError(f"record {number} is not one JSON object")
            yield number, record

    def _line_objects(self) -> Iterator[tuple[int, Record]]:
        for number, line in enumerate(chain.from_iterable(map(lines, self.blocks())), 1):
            if not line.strip():
                continue
            record = _parse_line(line, number)
            if self.source.crs and _is_feature(record):
                _project([record], self.source.crs)
            yield number, record

    @cached_property
    def _document_records(self) -> Sequence[object] | None:
        """The records of a file that is one document, or None for one that has a record a line."""
        is_named_json = format_of(self.source.path)[0] == "json"
        with closing(self.blocks(whole_lines=False)) as blocks:
            start = next(blocks, "")
            if not is_named_json and not geo_json.may_be_collection(start):
                return None
            text = _joined(chain([start], blocks))
        try:
            document = parse_json(text)
        except json.JSONDecodeError as error:
            if error.msg == "Extra data":
                return None
            raise InputError(f"it is cut off, or no valid JSON: {error}") from None
        if not geo_json.is_collection(document):
            return self._flat_records(document) if is_named_json or "\n" in text.strip() else None
        features = geo_json.features_of(document)
        if crs := self.source.crs or geo_json.crs_of(document):
            _project(features, crs)
        return features

    def _flat_records(self, document: object) -> list[object]:
        """Return a document's records, with nested values under dotted names."""
        require_shallow(document)
        record_list = find_records(document)
        if record_list.keys:
            self._note(f"Read the records under {record_list.place!r}, and nothing else in {self.source}.")
        return [flattened(record) if isinstance(record, dict) else record for record in record_list.records]


class YamlFile(JsonFile):
    """A YAML document that holds records. Its values are text, as in a CSV file."""

    @cached_property
    def _document_records(self) -> Sequence[object] | None:
        return self._flat_records(parse_yaml(_joined(self.blocks())))


def _is_feature(record: Record) -> bool:
    return record.get("type") == "Feature"


def _joined(blocks: Iterator[str]) -> str:
    """Return a whole document, unless it is too large to hold in memory."""
    kept = []
    size = 0
    for block in blocks:
        size += len(block)
        if size > MAX_WHOLE_BYTES:
            raise InputError(f"it is one document of more than {MAX_WHOLE_BYTES // GIGABYTE} GB. Save it as JSON Lines")
        kept.append(block)
    return "".join(kept)


def _parse_line(line: str, number: int) -> Record:
    try:
        record = parse_json(line.lstrip(_RECORD_SEPARATOR))
    except json.JSONDecodeError:
        record = None
    except InputError as error:
        raise InputError(f"in line {number}, {error}") from None
    if not isinstance(record, dict):
        raise InputError(f"line {number} is not one JSON object")
    if record.get("type") == "FeatureCollection":
        raise InputError(f"line {number} is one of several FeatureCollections. Save them as one")
    return record


def _project(features: Sequence[object], crs: str) -> None:
    """Put the Features' coordinates into WGS 84, in place."""
    unvisited = list(features)
    points: list[list[float]] = []
    while unvisited:
        match unvisited.pop():
            case [int() | float(), int() | float(), *_] as point if isinstance(point, list):
                points.append(point)
            case list(parts) | {"geometry": {"geometries": list(parts)}}:
                unvisited += parts
            case {"geometry": {"coordinates": coordinates}} | {"coordinates": coordinates}:
                unvisited.append(coordinates)
    x, y = np.array([point[:2] for point in points], dtype=float).reshape(-1, 2).T
    lons, lats = in_degrees(crs, x, y)
    for point, lon, lat in zip(points, lons.tolist(), lats.tolist(), strict=True):
        point[:2] = [lon, lat]


def _checked_type(value: object, number: int) -> type:
    """Return the type of a value in record `number`, and refuse one beyond the limits. A huge integer is text."""
    if isinstance(value, str):
        length = len(value)
    elif isinstance(value, dict | list):
        require_shallow(value)
        length = len(str(value))
    else:
        return str if isinstance(value, int) and abs(value) >= 2**63 else type(value)
    if length > MAX_LINE:
        raise InputError(f"record {number} has a value that is longer than the limit of {MAX_LINE:,} characters")
    return type(value)


def _frame(records: list[tuple[int, Record]], types: _ColumnTypes) -> pl.DataFrame:
    columns = []
    for name, dtype in types.items():
        values = [record.get(name) for _, record in records]
        if dtype is None:
            columns.append(pl.Series(name, [_as_text(value) for value in values], pl.String))
        else:
            columns.append(pl.Series(name, values, dtype))
    numbers = pl.Series(ROW, [number for number, _ in records], pl.Int64)
    return pl.DataFrame(columns).with_columns(numbers)


def _as_text(value: object) -> str | None:
    """Return a value as a cell's text. A mapping, or a list that holds lists or mappings, is written as JSON."""
    is_nested_list = isinstance(value, list) and any(isinstance(member, dict | list) for member in value)
    if is_nested_list or isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return cell_text(value)
