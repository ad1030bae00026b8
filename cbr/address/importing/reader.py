"""How the address domain reads a list and its centrelines."""

from collections.abc import Iterable
from itertools import chain

import polars as pl

from cbr.address.importing import centreline_columns, centrelines, coordinates
from cbr.address.importing.listed_addresses import listed_cases
from cbr.address.index.retired import marking_columns
from cbr.address.parse.columns import LIST_ONLY, find_layout, headless_names, part_named
from cbr.bundled import settings
from cbr.cycle.protocols.list_reader import FieldNotes, ListReader, LongListing
from cbr.cycle.protocols.locating import Streets
from cbr.errors import InputError
from cbr.files.header import Hints
from cbr.schema import ImportOptions, Listing, Schema


class AddressReader(ListReader):
    """Reads an official list, or street centrelines, in whatever layout."""

    def hints(self, schema: Schema | None) -> Hints:
        return Hints(part_named, headless_names, as_shown=True, main_fields=("address", "street"))

    def case_fields(self) -> list[str]:
        return list(settings("layouts"))

    def field_notes(self) -> FieldNotes:
        notes = settings("correction")["parts"]
        return {part: notes[part] | {"list_only": part in LIST_ONLY} for part in notes}

    def case_columns(self, table: pl.DataFrame) -> dict[str, str]:
        return find_layout(table, None, is_list=True)

    def read_cases(self, table: pl.DataFrame, schema: Schema | None, options: ImportOptions) -> Listing:
        schema, (cases,), columns, notes, row_numbers = self.read_parts([table], schema, options)
        return Listing(schema, cases, columns, notes, row_numbers.to_list())

    def read_parts(self, tables: Iterable[pl.DataFrame], schema: Schema | None, options: ImportOptions) -> LongListing:
        if options.embed:
            raise InputError("Addresses are not compared by meaning. Leave out --embed, or use --schema auto.")
        if options.target:
            raise InputError("An address list has no target. Leave out --target, or use --schema auto.")
        user_layout = dict(options.columns or {})
        if user_layout.get("status") == "":
            tables = map(_without_status, tables)
        tables = iter(tables)
        first_table = next(tables)
        address_columns = {part: name for part, name in user_layout.items() if part not in coordinates.PARTS}
        layout = find_layout(first_table, address_columns, is_list=True)
        points = coordinates.ListCoordinates(first_table, user_layout, options.crs)
        listing = listed_cases(map(points.with_points, chain([first_table], tables)), layout, schema)
        return listing._replace(columns=listing.columns | points.used_columns, notes=listing.notes + points.notes())

    def street_notes(self) -> FieldNotes:
        return settings("correction")["street_parts"]

    def street_columns(self, table: pl.DataFrame) -> dict[str, str]:
        return centreline_columns.find_columns(table, {})

    def read_streets(self, table: pl.DataFrame, options: ImportOptions) -> Streets:
        return centrelines.read_centrelines(table, options.columns, options.crs)


def _without_status(table: pl.DataFrame) -> pl.DataFrame:
    """Under another name, a column of statuses retires no address."""
    return table.rename({name: f"list_{name}" for name in marking_columns(table.columns)})
