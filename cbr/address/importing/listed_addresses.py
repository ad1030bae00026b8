"""From an official list, in whatever layout, to cases."""

from collections.abc import Iterator

import polars as pl

from cbr.address.fields import FIELDS
from cbr.address.importing.parts import address_fields, with_split_address
from cbr.address.index.retired import marking_columns, retired_rows
from cbr.address.index.urbanizations import urbanization_column
from cbr.address.parse.column_parts import as_text, parts_of
from cbr.address.parse.columns import Layout
from cbr.advice import Caution, advised
from cbr.bundled import CONFIG
from cbr.errors import InputError
from cbr.schema import KEY, ROW, Listing, Schema, typed_cases
from cbr.store import cases

# These go into the fields only in part, so the list's own column is carried along too.
_KEPT_AS_WELL = {"address", "line2", "hash", "building", "floor", "address_levels", "urbanization", "status"}
_KEPT_AS_WELL |= {"whole_number", "whole_unit", "room", "subaddress", "structure"}
_LOOKS_TYPED = Caution(
    "This looks like typed addresses, as only some rows name their city or state. "
    "Mistakes in a list count as right, so use the official one."
)
_MOST_IDS_NAMED = 5
_MOST_STATUSES_NAMED = 8


def listed_cases(table: pl.DataFrame, layout: Layout, user_schema: Schema | None) -> Listing:
    """Turn a list into cases. Its unused columns are carried along. A `user_schema` supplies the fields' settings."""
    parts = parts_of(table, layout)
    if "address" in layout:
        parts = with_split_address(parts, "address")
    elif "number" not in layout:
        parts = with_split_address(parts, "street")
    fields = address_fields(parts)
    has_door = fields["street"].is_not_null() & fields["number"].is_not_null()
    if not has_door.any():
        raise InputError(advised("No row of the list has both a house number and a street.", "no_doors"))

    ids = parts[KEY].fill_null(parts["hash"])
    consumed_parts = layout.keys() - _KEPT_AS_WELL
    if "hash" in layout and ids.drop_nulls().is_duplicated().any():
        # The list's ids repeat, so its hashes serve as ids, and its own are only carried.
        ids = parts["hash"].set(~parts["hash"].is_first_distinct(), None)
        consumed_parts.discard(KEY)
    consumed_columns = {ROW, *(layout[part] for part in consumed_parts)}
    carried = _carried(table, [name for name in table.columns if name not in consumed_columns])
    carried += _columns_for_index(parts, layout, [column.name for column in carried])

    schema = _address_schema(user_schema).changed(carried=[column.name for column in carried])
    rows = fields.with_columns(ids.alias(KEY), *carried)
    if ROW in table.columns:
        rows = rows.with_columns(table[ROW])
    typed, _ = typed_cases(schema, rows)
    listed = cases.numbered(typed)
    notes = list(_notes(listed, layout))
    return Listing(schema, listed, layout, notes, cases.counted_ids(typed))


def split_fields(texts: pl.Series) -> pl.DataFrame:
    """Return whole addresses as fields, with no list to guide the reading."""
    parts = parts_of(texts.to_frame("text"), {"address": "text"})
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


def _columns_for_index(parts: pl.DataFrame, layout: Layout, carried: list[str]) -> list[pl.Series]:
    """Return the status and the urbanization under the names that the index looks for, unless they have one."""
    columns = []
    if layout.get("status") not in marking_columns(carried):
        columns.append(parts["status"].alias("address_status"))
    if not urbanization_column(carried):
        columns.append(parts["urbanization"])
    return [column for column in columns if column.count() and column.name not in carried]


def _notes(listed: pl.DataFrame, layout: Layout) -> Iterator[str]:
    """Yield what an import says of unmatchable rows, of a list that looks typed, and of retired addresses."""
    lacks_door = pl.col("number").is_null() | pl.col("street").is_null()
    ids = cases.in_order(listed.filter(lacks_door))[KEY]
    if len(ids):
        examples = ", ".join(ids.head(_MOST_IDS_NAMED))
        yield (
            f"Rows with no house number or no street are kept, but never matched: {len(ids):,}, such as id {examples}."
        )
    if "address" in layout and _has_uneven_places(listed):
        yield _LOOKS_TYPED
    is_retired = retired_rows(listed)
    for name in marking_columns(listed.columns):
        statuses = listed[name].filter(~is_retired).drop_nulls().unique().sort()
        current = ", ".join(statuses.head(_MOST_STATUSES_NAMED)) or "blank cells"
        yield (
            f"Retired addresses are kept but never accepted: {is_retired.sum():,}. "
            f"In the column {name}, these count as current: {current}."
        )


def _has_uneven_places(listed: pl.DataFrame) -> bool:
    """An official list names the place of all its rows or of none."""
    filled_shares = [listed[name].count() / listed.height for name in ("city", "state")]
    return any(0.1 < share < 0.9 for share in filled_shares)
