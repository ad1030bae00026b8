"""From an official list, in whatever layout, to cases."""

from collections.abc import Mapping

import polars as pl

from cbr.address.fields import FIELDS
from cbr.address.importing.ids import ids_of
from cbr.address.importing.list_notes import ListNotes
from cbr.address.importing.parts import level_keys, telling_levels, with_telling_levels
from cbr.address.importing.rows import has_filler_units, read_rows, row_numbers
from cbr.address.index.retired import marking_columns
from cbr.address.index.urbanizations import urbanization_column
from cbr.address.parse.column_parts import as_text
from cbr.address.parse.columns import Layout, part_named
from cbr.advice import advised
from cbr.bundled import CONFIG
from cbr.cycle.protocols.list_reader import LongListing
from cbr.errors import InputError
from cbr.schema import KEY, ROW, Schema, typed_cases
from cbr.store.spool import Spool

# These go into the fields only in part, so the list's own column is carried along too.
_KEPT_AS_WELL = {"address", "line2", "hash", "building", "floor", "address_levels", "urbanization", "status"}
_KEPT_AS_WELL |= {"whole_number", "whole_unit", "room", "subaddress", "structure"}


def listed_cases(
    tables: Spool, layout: Layout, place: Mapping[str, str], user_schema: Schema | None, *, ids_were_found: bool
) -> LongListing:
    """Turn the consecutive parts of a list into cases. A `user_schema` supplies the fields' settings.

    The list's other columns are carried along. Only its ids, and a few hashes, are held for all its rows at once.
    """
    # The first part decides for all, since a short last one has too few rows to show it.
    zero_is_filler = has_filler_units(next(iter(tables)), layout)
    read_parts = Spool()
    for table in tables:
        read_parts.add(read_rows(table, layout, place, zero_is_filler=zero_is_filler))
    if not any(read.drop_nulls(["number", "street"]).height for read in read_parts):
        raise InputError(advised("No row of the list has both a house number and a street.", "no_doors"))
    filled_parts = {column.name for read in read_parts for column in read if column.count()}
    levels = telling_levels(pl.concat(map(level_keys, read_parts)))
    # A column that was found to name each row of one edition may not do so in the next.
    may_repeat = ids_were_found and "hash" not in layout and part_named(layout.get(KEY, KEY)) != KEY
    ids = ids_of(pl.concat(_given_ids(table, layout) for table in tables), may_repeat=may_repeat)

    listed = Spool()
    notes = ListNotes(layout)
    consumed_columns = _consumed_columns(layout)
    for table, read in zip(tables, read_parts, strict=True):
        rows = slice(listed.height, listed.height + table.height)
        carried = _carried(table, [name for name in table.columns if name not in consumed_columns])
        for_index = _columns_for_index(filled_parts, layout, [column.name for column in carried])
        carried += [read[part].alias(name) for part, name in for_index.items()]

        schema = _address_schema(user_schema).changed(carried=[column.name for column in carried])
        fields = with_telling_levels(read, levels[rows])
        cases, _ = typed_cases(schema, fields.with_columns(ids.all[rows], *carried, read[ROW]))
        listed.add(cases)
        notes.add(table, cases)
    return LongListing(schema, listed, layout, notes.written(), ids.counted)


def _given_ids(table: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """Return the rows' numbers, their own ids, and their hashes if the list has some."""
    own_ids = as_text(table[layout[KEY]]) if KEY in layout else pl.lit(None, pl.String)
    hashes = [as_text(table[layout["hash"]]).alias("hash")] if "hash" in layout else []
    return row_numbers(table).to_frame().with_columns(own_ids.alias(KEY), *hashes)


def _consumed_columns(layout: Layout) -> set[str]:
    """Return the columns that the fields replace. One with a header of the list's own stays, for `--keep` to name."""
    parts = layout.keys() - _KEPT_AS_WELL
    if "hash" in layout:
        # OpenAddresses' ids may repeat, and then its hashes serve.
        parts.discard(KEY)
    return {ROW, *(layout[part] for part in parts if part_named(layout[part]))}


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
