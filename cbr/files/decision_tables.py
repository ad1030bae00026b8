"""Finding the decisions that a person has typed into a file, on any sheet or layer."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from cbr.errors import CbrError, InputError
from cbr.files.formats import format_of
from cbr.files.header import Hints, plain_name
from cbr.files.reading import table_file
from cbr.files.table_file import TableFile
from cbr.files.workbook import Workbook
from cbr.schema import ROW, text_frame
from cbr.schema.headers import DECISION
from cbr.source import Source

# How far into an unreadable file its header is sought.
_HEADER_BYTES = 64 * 1024


@dataclass(frozen=True)
class DecisionTable:
    """A table with something in `cbr_decision`.

    Attributes:
        table: its rows, or None if it has that column but cannot be read.
        part: its sheet or layer, unless it is the file's main table.
    """

    table: pl.DataFrame | None
    part: str | None = None


def decision_tables(path: Path, hints: Hints) -> Iterator[DecisionTable]:
    """Yield each of a file's tables that holds decisions."""
    # A link's own name need not tell the format of the file behind it.
    path = path.resolve()
    try:
        kind, _ = format_of(path)
    except InputError:
        return
    has_column = False
    try:
        main_file = table_file(Source(path, all_sheets=kind in ("excel", "gis")), hints)
        has_column = _has_decision_column(main_file)
        if has_column:
            yield from _table_if_decided(main_file, None)
        other_parts = _other_parts(main_file, kind)
    except CbrError:
        if has_column or _mentions_decision_column(path):
            yield DecisionTable(None)
        return
    for part in other_parts:
        yield from _decision_tables_in_part(Source(path, sheet=part), hints, main_file)


def has_decisions_of(new_table: pl.DataFrame, old_table: pl.DataFrame) -> bool:
    """Say whether each decided row of the old table stands in the new one too, with the same cells."""
    # The reader adds the row's number, and the sheet's name where it joins several.
    added_by_reader = {ROW} if "sheet" in new_table.columns else {ROW, "sheet"}
    columns = [name for name in old_table.columns if name not in added_by_reader]
    if not set(columns) <= set(new_table.columns):
        return False
    old_rows = text_frame(_decided_rows(old_table)).select(columns).rows()
    new_rows = text_frame(_decided_rows(new_table)).select(columns).rows()
    return set(old_rows) <= set(new_rows)


def _decision_tables_in_part(source: Source, hints: Hints, main_file: TableFile) -> Iterator[DecisionTable]:
    has_column = False
    try:
        file = table_file(source, hints)
        has_column = _has_decision_column(file)
        if not has_column:
            return
        # A GIS file does not say which of its layers it has read as the main one.
        if isinstance(file, Workbook) or not file.table().equals(main_file.table()):
            yield from _table_if_decided(file, source.sheet)
    except CbrError:
        # A sheet that is empty, or holds only a chart, has no such column.
        if has_column:
            yield DecisionTable(None, source.sheet)


def _other_parts(main_file: TableFile, kind: str) -> list[str]:
    if isinstance(main_file, Workbook):
        return main_file.unread
    if kind != "gis" or main_file.source.path.suffix.lower() != ".gpkg":
        return []
    import pyogrio

    layers = [name for name, _ in pyogrio.list_layers(main_file.source.path)]
    return layers if len(layers) > 1 else []


def _has_decision_column(file: TableFile) -> bool:
    return DECISION in map(plain_name, file.columns())


def _table_if_decided(file: TableFile, part: str | None) -> Iterator[DecisionTable]:
    table = file.table()
    if _decided_rows(table).height:
        yield DecisionTable(table, part)


def _decided_rows(table: pl.DataFrame) -> pl.DataFrame:
    names = [name for name in table.columns if plain_name(name) == DECISION]
    if not names:
        return table.clear()
    cells = text_frame(table.select(names))
    is_decided = cells.select(pl.any_horizontal(pl.col(name).str.strip_chars() != "" for name in names))
    return table.filter(is_decided.to_series())


def _mentions_decision_column(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_HEADER_BYTES)
    # Without its zero bytes, the name reads the same in UTF-16.
    return DECISION.encode() in start.replace(b"\0", b"").replace(b" ", b"_").lower()
