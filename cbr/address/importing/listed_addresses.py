"""From an official list, in whatever layout, to cases."""

from collections.abc import Iterable, Sequence

import polars as pl

from cbr.address.fields import FIELDS
from cbr.address.importing.list_notes import ListNotes
from cbr.address.importing.parts import (
    address_fields,
    fields_and_levels,
    level_keys,
    telling_levels,
    with_split_address,
    with_telling_levels,
)
from cbr.address.index.retired import marking_columns
from cbr.address.index.urbanizations import urbanization_column
from cbr.address.parse.column_parts import as_text, parts_of
from cbr.address.parse.columns import Layout
from cbr.advice import advised
from cbr.bundled import CONFIG
from cbr.cycle.protocols.list_reader import LongListing
from cbr.errors import InputError
from cbr.schema import KEY, ROW, GivenRows, Schema, typed_cases
from cbr.schema.rows import require_distinct_ids
from cbr.store.cases import numbered
from cbr.store.spool import Spool

# These go into the fields only in part, so the list's own column is carried along too.
_KEPT_AS_WELL = {"address", "line2", "hash", "building", "floor", "address_levels", "urbanization", "status"}
_KEPT_AS_WELL |= {"whole_number", "whole_unit", "room", "subaddress", "structure"}


def listed_cases(tables: Iterable[pl.DataFrame], layout: Layout, user_schema: Schema | None) -> LongListing:
    """Turn the consecutive parts of a list into cases. A `user_schema` supplies the fields' settings.

    The list's unused columns are carried along. Only its ids, and a few hashes, are held for all its rows at once.
    """
    originals = Spool()
    read_parts = Spool()
    for table in tables:
        originals.add(table)
        read_parts.add(_read(table, layout))
    whole_list = _WholeList(read_parts, layout)
    if not whole_list.has_doors:
        raise InputError(advised("No row of the list has both a house number and a street.", "no_doors"))

    consumed_parts = layout.keys() - _KEPT_AS_WELL
    if whole_list.are_hashes_ids:
        consumed_parts.discard(KEY)
    consumed_columns = {ROW, *(layout[part] for part in consumed_parts)}
    listed = Spool()
    notes = ListNotes(layout)
    for table, read in zip(originals, read_parts, strict=True):
        rows = slice(listed.height, listed.height + table.height)
        carried = _carried(table, [name for name in table.columns if name not in consumed_columns])
        for_index = _columns_for_index(whole_list.filled_columns, layout, [column.name for column in carried])
        carried += [read[part].alias(name) for part, name in for_index.items()]
        schema = _address_schema(user_schema).changed(carried=[column.name for column in carried])

        fields = with_telling_levels(read, whole_list.telling_levels[rows])
        cases, _ = typed_cases(schema, fields.with_columns(whole_list.ids[rows], *carried, read[ROW]))
        listed.add(cases)
        notes.add(cases)
    return LongListing(schema, listed, layout, notes.written(), whole_list.counted_ids)


class _WholeList:
    """What only all the rows of a list show together.

    Attributes:
        ids: each row's id: its own, its hash, or else a counted one.
        are_hashes_ids: whether its own ids repeat, so that its hashes serve as ids and its own are only carried.
        filled_columns: the columns of `_read` that hold anything.
    """

    def __init__(self, read_parts: Spool, layout: Layout) -> None:
        self.has_doors = False
        self.filled_columns: set[str] = set()
        id_parts = []
        key_parts = []
        for read in read_parts:
            self.has_doors |= (read["street"].is_not_null() & read["number"].is_not_null()).any()
            self.filled_columns.update(column.name for column in read if column.count())
            id_parts.append(read.select(ROW, KEY, *(["hash"] if "hash" in layout else [])))
            key_parts.append(level_keys(read))
        self.telling_levels = telling_levels(pl.concat(key_parts))

        given = pl.concat(id_parts)
        ids = given[KEY].fill_null(given["hash"]) if "hash" in layout else given[KEY]
        self.are_hashes_ids = "hash" in layout and ids.drop_nulls().n_unique() < ids.count()
        if self.are_hashes_ids:
            ids = given["hash"].set(~given["hash"].is_first_distinct(), None).alias(KEY)
        require_distinct_ids(GivenRows(given.select(ROW, KEY)), ids)
        self.ids = numbered(ids.to_frame())[KEY]
        self.counted_ids = self.ids.filter(ids.is_null())


def _read(table: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Return the `fields_and_levels` of some rows, and beside them their number, id, hash, status and urbanization."""
    parts = parts_of(table, layout)
    if "address" in layout:
        parts = with_split_address(parts, "address")
    elif "number" not in layout:
        parts = with_split_address(parts, "street")
    row_numbers = table[ROW] if ROW in table.columns else pl.int_range(1, table.height + 1).alias(ROW)
    return fields_and_levels(parts).hstack(parts.select(KEY, "hash", "status", "urbanization", row_numbers))


def split_fields(texts: Sequence[str]) -> pl.DataFrame:
    """Return whole addresses as fields, with no list to guide the reading."""
    parts = parts_of(pl.DataFrame({"text": texts}, {"text": pl.String}), {"address": "text"})
    return address_fields(with_split_address(parts, "address"))


def _address_schema(user_schema: Schema | None) -> Schema:
    """Return the user's schema if it has the fields of an address, and else the bundled one."""
    bundled = Schema.load(CONFIG / "address.toml")
    if user_schema and user_schema.fields.keys() == bundled.fields.keys():
        return user_schema
    return bundled


def _carried(table: pl.DataFrame, names: list[str]) -> list[pl.Series]:
    """Return some columns as text. One whose name is taken, as by a field, gets `list_` before it."""
    taken = {KEY, *FIELDS, "alt_city"}
    columns = []
    for name in names:
        free_name = name
        while free_name.lower() in taken or free_name.lower().startswith("cbr_"):
            free_name = f"list_{free_name}"
        taken.add(free_name.lower())
        columns.append(as_text(table[name]).alias(free_name))
    return columns


def _columns_for_index(filled_parts: set[str], layout: Layout, carried: list[str]) -> dict[str, str]:
    """Return the name that the index looks for, of the status and of the urbanization, unless they have one."""
    names = {}
    if layout.get("status") not in marking_columns(carried):
        names["status"] = "address_status"
    if not urbanization_column(carried):
        names["urbanization"] = "urbanization"
    return {part: name for part, name in names.items() if part in filled_parts and name not in carried}
