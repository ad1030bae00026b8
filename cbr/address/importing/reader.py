"""How the address domain reads a list and its centrelines."""

import math
from collections.abc import Iterable, Mapping
from itertools import chain, islice

import numpy as np
import polars as pl

from cbr.address.importing import centreline_columns, centrelines, coordinates
from cbr.address.importing.checking import checked_layout
from cbr.address.importing.ids import id_column
from cbr.address.importing.listed_addresses import listed_cases
from cbr.address.importing.other_tables import why_no_list
from cbr.address.index.retired import marking_columns
from cbr.address.layouts.guess import Guess
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.columns import LIST_ONLY, headless_names, part_named
from cbr.address.parse.vocabulary import STATES
from cbr.advice import advised
from cbr.bundled import settings
from cbr.cycle.protocols.list_reader import FieldNotes, ListReader, LongListing
from cbr.cycle.protocols.locating import Streets
from cbr.errors import InputError
from cbr.files.header import Hints
from cbr.schema import KEY, ImportOptions, Listing, Schema
from cbr.store.spool import Spool

# The layout is chosen on so many runs of so many rows.
_MOST_RUNS = 12
_RUN_ROWS = 5_000


class AddressReader(ListReader):
    """Reads an official list, or street centrelines, in whatever layout."""

    def hints(self, schema: Schema | None) -> Hints:
        return Hints(part_named, headless_names, as_shown=True, main_fields=("address", "street"))

    def case_fields(self) -> list[str]:
        return list(settings("layouts"))

    def field_notes(self) -> FieldNotes:
        notes = settings("correction")["parts"]
        return {part: notes[part] | {"list_only": part in LIST_ONLY} for part in notes}

    def why_other_table(self, table: pl.DataFrame) -> str | None:
        return why_no_list(table)

    def read_cases(self, table: pl.DataFrame, schema: Schema | None, options: ImportOptions) -> Listing:
        schema, (cases,), columns, notes, row_numbers = self.read_parts([table], schema, options)
        return Listing(schema, cases, columns, notes, row_numbers.to_list())

    def read_parts(self, tables: Iterable[pl.DataFrame], schema: Schema | None, options: ImportOptions) -> LongListing:
        if options.embed:
            raise InputError("Addresses are not compared by meaning. Leave out --embed, or use --schema auto.")
        if options.target:
            raise InputError("An address list has no target. Leave out --target, or use --schema auto.")
        place = _checked_place(options.place)

        user_layout = dict(options.columns or {})
        if user_layout.get("status") == "":
            tables = map(_without_status, tables)
        tables = iter(tables)
        first_table = next(tables)
        points = coordinates.ListCoordinates(first_table, user_layout, options.crs)
        whole_list = Spool()
        for table in chain([first_table], tables):
            whole_list.add(points.with_points(table))

        address_columns = {part: name for part, name in user_layout.items() if part not in coordinates.PARTS}
        guess = checked_layout(_sample_of(whole_list), address_columns)
        layout = guess.layout
        if KEY not in user_layout:
            own_ids = id_column(whole_list, layout, options.earlier_id_column)
            layout = {part: name for part, name in layout.items() if part != KEY}
            layout = {KEY: own_ids, **layout} if own_ids else layout

        listing = listed_cases(whole_list, layout, place, schema, ids_were_found=KEY not in user_layout)
        notes = [*listing.notes, *_notes_on_unused(guess), *points.notes()]
        return listing._replace(columns=listing.columns | points.used_columns, notes=notes)

    def street_notes(self) -> FieldNotes:
        return settings("correction")["street_parts"]

    def street_columns(self, table: pl.DataFrame) -> dict[str, str]:
        return centreline_columns.find_columns(table, {})

    def read_streets(self, table: pl.DataFrame, options: ImportOptions) -> Streets:
        return centrelines.read_centrelines(table, options.columns, options.crs)


def _checked_place(place: Mapping[str, str]) -> Mapping[str, str]:
    state = place.get("state")
    if state and comparable(state) not in STATES:
        raise InputError(f"{state!r} is not a state. Give its name or its two letters.")
    return place


def _sample_of(whole_list: Spool) -> pl.DataFrame:
    """Return runs of rows from all over a list. In a run, the units of one building tend to stay together."""
    run_count = math.ceil(whole_list.height / _RUN_ROWS)
    step = math.ceil(run_count / _MOST_RUNS) or 1
    runs = (run for table in whole_list for run in table.iter_slices(_RUN_ROWS))
    # A slice would keep all of its table in memory.
    sampled = [run[np.arange(run.height)] for run in islice(runs, 0, None, step)]
    return pl.concat(sampled) if sampled else next(iter(whole_list))


def _notes_on_unused(guess: Guess) -> list[str]:
    street = guess.layout.get("street") or guess.layout["address"]
    notes: list[str] = []
    for name in guess.other_addresses:
        note = f"Of the addresses {street!r} and {name!r}, {street!r} was taken."
        notes.append(advised(note, "other_address", column=name))
    if guess.spare:
        columns = ", ".join(f"{name!r} ({part.replace('_', ' ')})" for name, part in guess.spare.items())
        notes.append(advised(f"Not used, though like part of an address, are {columns}.", "unused_columns"))
    return notes


def _without_status(table: pl.DataFrame) -> pl.DataFrame:
    """Under another name, a column of statuses retires no address."""
    return table.rename({name: f"list_{name}" for name in marking_columns(table.columns)})
