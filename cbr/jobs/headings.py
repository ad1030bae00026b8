"""A plain record in one line, headed by its name."""

from collections.abc import Mapping, Sequence

import polars as pl

from cbr.cycle.answer_batch import query_line
from cbr.cycle.domain import Domain
from cbr.cycle.view import View
from cbr.registry import PLAIN_DOMAIN
from cbr.retrieval.matches import shown
from cbr.schema import KEY, cell_text
from cbr.schema.fields import TEXTS
from cbr.store.decisions import Case

_NAME_HEADER_WORDS = ("name", "title", "label", "product", "company")
_LONGEST_NAME = 300
_LONGEST_DETAIL = 60


def heading_column(view: View) -> str | None:
    """Return the column that names a case: one such as `product_name`, or else the first text column
    in which over half of the values are distinct.
    """
    return view.cached("heading", lambda: _find_heading_column(view))


def _find_heading_column(view: View) -> str | None:
    schema = view.schema
    text_columns = []
    for column in view.index.cases:
        if column.name == KEY or column.name in schema.targets or column.dtype != pl.String:
            continue
        field = schema.fields.get(column.name)
        if field is None or field.type in (*TEXTS, "symbol"):
            text_columns.append(column)

    for column in text_columns:
        header_words = column.name.lower().replace("_", " ").split()
        if header_words and header_words[-1] in _NAME_HEADER_WORDS:
            return column.name
    for column in text_columns:
        if column.n_unique() > len(column) / 2:
            return column.name
    return None


def headline(domain: Domain, stored: Case | None) -> str | None:
    """Return a record's name in full, with its short values. None if it has no name, or its domain has own labels."""
    view = domain.view
    is_plain_table = (view.schema.domain or PLAIN_DOMAIN) == PLAIN_DOMAIN
    if not stored or not is_plain_table:
        return None
    values = shown(view.schema, stored)
    name = cell_text(values.pop(heading_column(view) or "", None))
    if not name:
        return None
    if len(name) > _LONGEST_NAME:
        name = name[:_LONGEST_NAME] + "…"
    short_values = {field: value for field, value in values.items() if len(cell_text(value) or "") <= _LONGEST_DETAIL}
    details = domain.label(short_values)
    return f"{name} · {details}" if details else name


def typed_line(domain: Domain, query: Case) -> str:
    """Return a query's `headline`, or else its `query_line`."""
    return headline(domain, query) or query_line(domain, query)


def answer_lines(domain: Domain, answers: Sequence[Mapping[str, str]]) -> list[str]:
    """Take answers with their `id` and `label`, and return the `headline` of each case, or else the label."""
    cases = {}
    # A corrected text, or a predicted value, keeps its own label.
    answers_are_records = not (domain.text_field or domain.view.schema.target)
    if answers_are_records:
        cases = domain.view.cases.find([answer["id"] for answer in answers if answer["id"]])
    return [headline(domain, cases.get(answer["id"])) or answer["label"] or "" for answer in answers]
