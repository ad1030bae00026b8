"""Reading a file of typed addresses: its columns, its rows as lines of text, and what it shows as a whole."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import polars as pl

from cbr.address import loading
from cbr.address.fields import TEXT
from cbr.address.importing import coordinates
from cbr.address.importing.coordinates import CoordinateColumns
from cbr.address.layouts.guess import typed_layout
from cbr.address.output import formatting
from cbr.address.output.column_texts import typed_texts
from cbr.address.parse.column_parts import parts_of
from cbr.address.study.layout import LayoutChooser
from cbr.address.study.own_coordinates import judge_coordinates, points_of
from cbr.address.study.texts import study_texts
from cbr.cycle.protocols.query_reader import QueryReader
from cbr.cycle.study import Study
from cbr.earth import Point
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
        return Queries({TEXT: texts.to_list()}, len(texts), points=self._own_points(frame))

    def _own_points(self, table: pl.DataFrame) -> list[Point | None] | None:
        own_points = self.domain.study.own_points
        if own_points is None:
            return None
        columns = CoordinateColumns(own_points.lon_column, own_points.lat_column, own_points.crs)
        # An earlier results file is read with the same study, and may lack them.
        return points_of(table, columns) if {columns.lon, columns.lat} <= set(table.columns) else None

    def line_of_fields(self, query: Case) -> str:
        return formatting.address(query)

    def query_texts(self, queries: Queries) -> list[str]:
        return queries.columns[TEXT]


@dataclass(frozen=True)
class AddressStudy:
    """Finds a file's columns, its own names for places, and how well the list covers it."""

    domain: "Addresses"

    def study_sample(self, sample: pl.DataFrame, columns: Columns, *, learn: bool, crs: str | None = None) -> Study:
        view = self.domain.view
        # With no decisions, a file shows the same before and after its review.
        list_alone = self.domain.list_alone
        finder = list_alone.finder if view.has_list else loading.empty_finder(view)
        user_layout = dict(columns or {})
        address_columns = {part: name for part, name in user_layout.items() if part not in coordinates.PARTS}
        layout, layout_notes = LayoutChooser(finder, sample, address_columns).choose()
        own_coordinates = self._coordinate_columns(sample, user_layout, crs)
        learns_places = learn and bool(finder.vocabulary.states)
        texts = typed_texts(parts_of(sample, layout)) if learns_places or own_coordinates else pl.Series()

        study = study_texts(texts, finder.vocabulary, list_alone.answer_texts) if learns_places else Study()
        notes = [*layout_notes, *study.notes]
        if own_coordinates:
            undecided = self.domain.without_decisions
            own_points, notes_on_points = judge_coordinates(sample, texts, own_coordinates, undecided.answer_texts)
            study = replace(study, own_points=own_points)
            notes += notes_on_points

        # An empty name keeps a later reading from choosing a column for that field by its header.
        unused = dict.fromkeys(self.domain.query_reader.query_fields, "")
        return replace(study, columns=unused | layout, notes=tuple(notes))

    def _coordinate_columns(
        self, sample: pl.DataFrame, user_layout: dict[str, str], crs: str | None
    ) -> CoordinateColumns | None:
        """Return the columns of the file's own coordinates, if the base has places to hold them against."""
        if not self.domain.locator.has_places:
            return None
        return CoordinateColumns.of(sample, user_layout, crs)
