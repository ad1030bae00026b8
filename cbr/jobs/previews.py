"""What a file's first rows look like with a choice of columns, before any long work."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice

import polars as pl

from cbr.casebase import CaseBase
from cbr.cycle.domain import Domain
from cbr.cycle.protocols.list_reader import FieldNotes
from cbr.cycle.protocols.locating import require_centrelines
from cbr.cycle.study import Study
from cbr.cycle.view import View
from cbr.errors import CbrError
from cbr.files import Source
from cbr.files.geo_json import SHAPE
from cbr.files.header import Hints
from cbr.files.reading import table_file
from cbr.files.table_file import TableFile
from cbr.files.workbook import Workbook
from cbr.jobs.answered import AnsweredTable
from cbr.jobs.row_pages import RowFilter, RowPages
from cbr.schema import KEY, ROW, Columns, ImportOptions, Schema, text_frame
from cbr.store.cases import frame_of

_READ_ROWS = 2_000
_SHOWN_ROWS = 5
_VALUES_SHOWN = 3


@dataclass
class Preview:
    """A file's columns, and what its first rows come to.

    Attributes:
        fields: what a column can hold, and `labels` how a person is told of each.
        sample: each column with its first values.
        mapping: the column that is used for each field.
        types: the type of each column of a plain table, or `id` or `carried`.
        doubt: why the file cannot be used like this, if it cannot.
        rows: the first answers, or the first cases.
    """

    name: str
    sample: list[dict[str, str | list[str]]]
    sheets: list[str]
    reading: dict[str, object]
    notes: list[str]
    fields: list[str] = field(default_factory=list)
    labels: FieldNotes = field(default_factory=dict)
    mapping: dict[str, str] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    doubt: CbrError | None = None
    rows: Sequence[Mapping[str, object]] = field(default_factory=list)


def preview_queries(base: CaseBase, source: Source, columns: Columns, level: str | None = None) -> Preview:
    """Return the preview of a file of queries. With no `columns`, they are found."""
    domain = base.domain
    preview, head = _read(table_file(source, domain.query_reader.file_hints))
    field_notes = domain.list_reader().field_notes()
    preview.labels = {name: note for name, note in field_notes.items() if not note["list_only"]}
    preview.fields = list(preview.labels) or domain.query_reader.query_fields
    with _doubting(preview, columns):
        study = Study(columns)
        if domain.file_study:
            study = domain.file_study.study_sample(head, columns, learn=False)
        preview.mapping = domain.query_reader.query_columns(head, study.columns)
        preview.notes += _unused(columns, preview.mapping) or study.notes
        answered = AnsweredTable(base, head.head(_SHOWN_ROWS), study, level=level)
        preview.rows = RowPages(answered).page(RowFilter(), 1)["rows"]
    return preview


def preview_cases(kind: type[Domain], source: Source, options: ImportOptions) -> Preview:
    """Return the preview of a list."""
    reader = kind.list_reader()
    file = table_file(source, reader.hints(None))
    preview, head = _read(file)
    preview.labels = reader.field_notes()
    preview.fields = list(preview.labels) or reader.case_fields()
    # A reader with notes on its fields, as that of addresses, finds its own columns. A blank tells it to take none.
    finds_columns = bool(preview.labels)
    with _doubting(preview, options.columns):
        chosen = dict(options.columns or {})
        if not finds_columns:
            chosen = reader.case_columns(head) if options.columns is None else chosen
            chosen = {name: column for name, column in chosen.items() if column}
            preview.mapping = chosen

        schema = Schema.load(kind.schema) if kind.schema else None
        listing = reader.read_cases(head, schema, replace(file.completed(options), columns=chosen or None))
        if finds_columns:
            preview.mapping = {name: column for name, column in listing.columns.items() if name in preview.fields}
            preview.notes += _unused(options.columns, listing.columns)
        preview.notes += _of_any_length(listing.notes, head)
        preview.types = {name: settings.type for name, settings in listing.schema.fields.items()}
        preview.types |= {KEY: KEY} | dict.fromkeys(listing.schema.carried, "carried")
        preview.rows = first_cases(listing.cases)
    return preview


def preview_streets(kind: type[Domain], source: Source, options: ImportOptions) -> Preview:
    """Return the preview of street centrelines."""
    reader = require_centrelines(kind.list_reader())
    file = table_file(source, Hints(shapes="lines"))
    preview, head = _read(file)
    labels = dict(reader.street_notes())
    if SHAPE in head:
        # A GIS file's lines are in no column of the user's.
        del labels["geometry"]
    preview.labels = labels
    preview.fields = list(labels)
    columns = reader.street_columns(head) if options.columns is None else options.columns
    preview.mapping = {name: column for name, column in columns.items() if column and name in labels}
    with _doubting(preview, None):
        streets = reader.read_streets(head, file.completed(options))
        preview.notes += _of_any_length(streets.notes, head)
        preview.rows = first_cases(streets.first)
    return preview


def first_cases(cases: pl.DataFrame) -> list[dict[str, str | None]]:
    """Return the first few cases as text, without the columns that are blank in all of them."""
    shown = text_frame(cases.head(_SHOWN_ROWS)).drop(ROW)
    return pl.DataFrame([column for column in shown if column.count()]).to_dicts()


def first_stored_cases(view: View) -> list[dict[str, str | None]]:
    """Return a base's `first_cases`, without reading the others."""
    columns = view.cases.columns
    with closing(view.cases.rows(columns)) as rows:
        cases = [dict(zip(columns, row, strict=True)) for row in islice(rows, _SHOWN_ROWS)]
    return first_cases(frame_of(view.schema, cases))


def _of_any_length(notes: list[str], head: pl.DataFrame) -> list[str]:
    """Leave out the notes with a count, which would mislead where only the first rows are read."""
    return [note for note in notes if head.height < _READ_ROWS or ":" not in note]


def _read(file: TableFile) -> tuple[Preview, pl.DataFrame]:
    """Return a preview with no choice of columns yet, and the file's first rows."""
    with closing(file.chunks(_READ_ROWS)) as chunks:
        head = next(chunks)
    sample: list[dict[str, str | list[str]]] = []
    for column in text_frame(head):
        if not column.name.startswith("cbr_"):
            values = column.drop_nulls().unique(maintain_order=True)
            sample.append({"column": column.name, "values": values.head(_VALUES_SHOWN).to_list()})
    reading = {name: getattr(file.source, name) for name in ("sheet", "all_sheets", "header_row", "crs")}
    sheets = list(file.cells.visible) if isinstance(file, Workbook) else []
    return Preview(str(file.source), sample, sheets, reading, file.notes), head


@contextmanager
def _doubting(preview: Preview, columns: Columns) -> Iterator[None]:
    """Keep an error as the preview's doubt, beside the user's own choice."""
    try:
        yield
    except CbrError as error:
        preview.doubt = error
        preview.mapping = {name: column for name, column in (columns or preview.mapping).items() if column}


def _unused(chosen: Columns, used: dict[str, str]) -> list[str]:
    """Return a note on the columns that the user chose and that were not used, if there are any."""
    dropped = [repr(column) for column in (chosen or {}).values() if column and column not in used.values()]
    if not dropped:
        return []
    cause = "a whole address holds that part already" if "address" in used else "the other columns give the address"
    return [f"Not used, as {cause}: {', '.join(dropped)}."]
