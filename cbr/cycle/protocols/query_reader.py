"""How a domain reads queries."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import polars as pl

from cbr.advice import advised
from cbr.errors import InputError
from cbr.files.header import Hints
from cbr.retrieval.matches import shown
from cbr.retrieval.queries import queries_among
from cbr.retrieval.terms import JOINED, query_values
from cbr.schema import Columns, GivenRows, Queries, Rows, cell_text
from cbr.schema.headers import mapped_columns
from cbr.store.decisions import Case

if TYPE_CHECKING:
    from cbr.cycle.domain import Domain


class QueryReader:
    """Turns a table's rows, or lines of text, into queries.

    With `notes_bad_cells`, a bad cell fails only its own query. The domain's answers must then show `Queries.notes`.
    """

    def __init__(self, domain: "Domain", *, notes_bad_cells: bool = False) -> None:
        self.domain = domain
        self._notes_bad_cells = notes_bad_cells

    @property
    def inputs(self) -> list[str]:
        """The fields of a query: the domain's `text_field`, or else those of a case."""
        if self.domain.text_field:
            return [self.domain.text_field]
        return list(self.domain.view.schema.compared)

    @property
    def query_fields(self) -> list[str]:
        """The fields to which the columns of a file of queries can be mapped."""
        return self.inputs

    @property
    def file_hints(self) -> Hints:
        """What helps to find the header and the sheet in a file of queries."""
        return self.domain.list_reader().hints(self.domain.view.schema)

    def query_columns(self, table: pl.DataFrame, columns: Columns) -> dict[str, str]:
        """Return the table's column for each of `query_fields` that it has. `columns` is the user's own choice."""
        return mapped_columns(self.inputs, table.columns, columns)

    def queries(self, table: Rows, columns: Columns = None) -> Queries:
        """Read the queries in a table, which may hold other columns too."""
        view = self.domain.view
        rows = GivenRows(table)
        rows.unnest(view.schema.columns)
        headers_by_field = mapped_columns(self.inputs, list(rows.columns), columns)
        rows.columns = {field: rows.columns[header] for field, header in headers_by_field.items()}

        text_field = self.domain.text_field
        if not text_field:
            return queries_among(view.index, rows, is_batch=self._notes_bad_cells)
        if not headers_by_field:
            raise InputError(advised(f"No column is named {text_field!r}.", "name_column", field=text_field))
        return self.text_queries(rows.columns[text_field])

    def text_queries(self, texts: Iterable[object]) -> Queries:
        """Return one query for each line of text."""
        if not self.domain.text_field:
            fields = ", ".join(self.inputs)
            raise InputError(f"A query of this case base is no text. Its fields are: {fields}.")
        lines = [cell_text(text) or "" for text in texts]
        return Queries({self.domain.text_field: lines}, len(lines))

    def from_fields(self, queries: Queries) -> Queries:
        """Return the domain's own form of queries that have the fields of a case, as those of `retrieve` do."""
        if not self.domain.text_field:
            return queries
        return self.text_queries(self.line_of_fields(query) for query in queries.rows())

    def line_of_fields(self, query: Case) -> str:
        """Return a query of fields as one typed line: `{"name": "bolt", "size": 6}` gives `bolt 6`."""
        schema = self.domain.view.schema
        values = shown(schema, query)
        texts = [cell_text(values.get(name)) for name in schema.compared]
        return " ".join(text for text in texts if text)

    def keys(self, queries: Queries) -> list[str]:
        """Return the `Domain.key` of each query."""
        return [self.domain.key(query) for query in queries.rows()]

    def query_texts(self, queries: Queries) -> list[str]:
        """Return each query as plain text."""
        return [str(text or "") for text in query_values(queries, JOINED)]
