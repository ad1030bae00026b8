"""How a domain reads a user's table before there is a case base."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

import polars as pl

from cbr.files.header import Hints
from cbr.schema import KEY, ImportOptions, Listing, Schema
from cbr.schema.headers import mapped_columns, unspaced
from cbr.schema.listing import typed_listing
from cbr.store.spool import Spool

if TYPE_CHECKING:
    from cbr.cycle.domain import Domain

# For each field, its `label` for a person, and whether it is `usual` or `list_only`.
FieldNotes = Mapping[str, Mapping[str, str | bool]]


class LongListing(NamedTuple):
    """A `Listing` whose cases come in `parts`, each with their ids."""

    schema: Schema
    parts: Spool
    columns: dict[str, str]
    notes: list[str]
    row_numbers: pl.Series

    @property
    def case_count(self) -> int:
        """The number of cases."""
        return self.parts.height


@runtime_checkable
class LongListReader(Protocol):
    """A `ListReader` that also takes a list which is too long to hold in memory."""

    def read_parts(self, tables: Iterable[pl.DataFrame], schema: Schema | None, options: ImportOptions) -> LongListing:
        """Turn the consecutive parts of a user's table into cases."""


class ListReader:
    """Finds a table's columns, and turns its rows into cases. By default a column has the name of its field."""

    def __init__(self, domain_type: "type[Domain]") -> None:
        self.domain_type = domain_type

    def hints(self, schema: Schema | None) -> Hints:
        """Return what helps to find the header and the sheet in a file of cases or queries."""
        names = list(schema.fields) if schema else []
        if self.domain_type.text_field:
            names.append(self.domain_type.text_field)
        fields_by_header = {unspaced(name): name for name in names}
        return Hints(lambda header: fields_by_header.get(unspaced(header)))

    def case_fields(self) -> list[str]:
        """Return the fields to which a list's columns can be mapped."""
        if not self.domain_type.schema:
            return []
        schema = Schema.load(self.domain_type.schema)
        return [KEY, *schema.fields]

    def case_columns(self, table: pl.DataFrame) -> dict[str, str]:
        """Return the column of a list that holds each of `case_fields`, where one is found."""
        return mapped_columns(self.case_fields(), table.columns, None)

    def why_other_table(self, table: pl.DataFrame) -> str | None:
        """Return why a table plainly holds other cases than this domain's, if it does."""
        return None

    def field_notes(self) -> FieldNotes:
        """Return how the page presents each of `case_fields`."""
        return {}

    def read_cases(self, table: pl.DataFrame, schema: Schema | None, options: ImportOptions) -> Listing:
        """Turn a user's table into cases. With no schema, one is inferred."""
        return typed_listing(table, schema, options)
