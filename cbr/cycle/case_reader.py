"""The part of a `Domain` that reads a user's table before there is a case base."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from cbr.errors import InputError
from cbr.files.header import Hints
from cbr.schema import KEY, Schema
from cbr.schema.headers import mapped_columns, unspaced
from cbr.schema.listing import ImportOptions, Listing, typed_listing


class Streets(NamedTuple):
    """Centrelines as they were read: the tables to keep, the number of lines, the columns used, and notes.

    `first` has the first few lines, as a person can check them.
    """

    tables: Mapping[str, pl.DataFrame]
    lines: int
    columns: dict[str, str]
    notes: list[str]
    first: pl.DataFrame


class CaseReader:
    """Finds a table's columns, and turns its rows into cases. `Domain` describes the attributes."""

    schema: Any = None
    text_field: str | None = None

    @classmethod
    def hints(cls, schema: Schema | None) -> Hints:
        """Return what helps to find the header and the sheet in a file of cases or queries."""
        names = [*(schema.fields if schema else ()), *filter(None, [cls.text_field])]
        fields = {unspaced(name): name for name in names}
        return Hints(lambda header: fields.get(unspaced(header)))

    @classmethod
    def case_columns(cls, table: pl.DataFrame) -> dict[str, str]:
        """Return the column of a list that holds each of `case_fields`, where one is found."""
        return mapped_columns(cls.case_fields(), table.columns, None)

    @classmethod
    def case_fields(cls) -> list[str]:
        """Return the fields to which a list's columns can be mapped."""
        return [KEY, *Schema.load(cls.schema).fields] if cls.schema else []

    @classmethod
    def field_notes(cls) -> Mapping[str, Mapping[str, Any]]:
        """Return for each of `case_fields` its `label` for a person, and whether it is `usual` or `list_only`."""
        return {}

    @classmethod
    def read_cases(cls, table: pl.DataFrame, schema: Schema | None, options: ImportOptions) -> Listing:
        """Turn a user's table into cases. With no schema, one is inferred."""
        return typed_listing(table, schema, options)

    @classmethod
    def street_notes(cls) -> Mapping[str, Mapping[str, Any]]:
        """Return `field_notes` for a table of street centrelines."""
        return {}

    @classmethod
    def street_columns(cls, table: pl.DataFrame) -> dict[str, str]:
        """Return `case_columns` for a table of street centrelines."""
        return {}

    @classmethod
    def read_streets(cls, table: pl.DataFrame, options: ImportOptions) -> Streets:
        """Turn a table of street centrelines into what the base keeps of them."""
        raise InputError("Only a base of addresses takes street centrelines.")
