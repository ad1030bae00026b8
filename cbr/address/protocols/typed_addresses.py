"""Reading a file of typed addresses: its columns, its rows as lines of text, and what it shows as a whole."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import polars as pl

from cbr.address.fields import TEXT
from cbr.address.layouts.guess import typed_layout
from cbr.address.output import formatting
from cbr.address.output.column_texts import typed_texts
from cbr.address.parse.column_parts import parts_of
from cbr.address.study.layout import LayoutChooser
from cbr.address.study.texts import study_texts
from cbr.cycle.protocols.query_reader import QueryReader
from cbr.cycle.study import Study
from cbr.files.frames import as_table
from cbr.schema import Columns, Queries, Rows
from cbr.store.decisions import Case

if TYPE_CHECKING:
    from cbr.address.domain import Addresses


def texts_of(queries: Queries) -> list[str]:
    """Return the typed addresses."""
    return [text or "" for text in queries.columns[TEXT]]


class AddressQueryReader(QueryReader):
    """Joins whatever address columns a table has into one line for each row."""

    @property
    def query_fields(self) -> list[str]:
        return self.domain.list_reader().case_fields()

    def query_columns(self, table: pl.DataFrame, columns: Columns) -> dict[str, str]:
        return typed_layout(table, columns)

    def queries(self, table: Rows, columns: Columns = None) -> Queries:
        frame = as_table(table)
        parts = parts_of(frame, self.query_columns(frame, columns))
        texts = typed_texts(parts).fill_null("")
        return Queries({TEXT: texts.to_list()}, len(texts))

    def line_of_fields(self, query: Case) -> str:
        return formatting.address(query)

    def query_texts(self, queries: Queries) -> list[str]:
        return queries.columns[TEXT]


@dataclass(frozen=True)
class AddressStudy:
    """Finds a file's columns, its own names for places, and how well the list covers it."""

    domain: "Addresses"

    def study_sample(self, sample: pl.DataFrame, columns: Columns, *, learn: bool) -> Study:
        # With no decisions, a file shows the same before and after its review.
        list_alone = self.domain.list_alone
        layout, layout_notes = LayoutChooser(list_alone.finder, sample, columns).choose()
        study = Study()
        has_addresses = bool(list_alone.finder.vocabulary.states)
        if learn and has_addresses:
            texts = typed_texts(parts_of(sample, layout))
            study = study_texts(texts, list_alone.finder.vocabulary, list_alone.answer_texts)

        # An empty name keeps a later reading from choosing a column for that field by its header.
        unused = dict.fromkeys(self.domain.query_reader.query_fields, "")
        return replace(study, columns=unused | layout, notes=(*layout_notes, *study.notes))
