"""A plain record in one line, headed by its name."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from cbr.cycle.answer_batch import query_line
from cbr.cycle.domain import Domain
from cbr.cycle.view import View
from cbr.registry import PLAIN_DOMAIN
from cbr.retrieval.matches import shown
from cbr.schema import KEY, cell_text
from cbr.schema.fields import TEXTS
from cbr.store.decisions import Case

_NAMES = ("name", "title", "label", "product", "company")
_LONGEST_NAME, _LONGEST_OTHER = 300, 60


def heading_column(view: View) -> str | None:
    """Return the column that names a case: one that is called so, or else the first text that mostly differs."""

    def found() -> str | None:
        cases, fields = view.index.cases, view.schema.fields
        texts = [c for c in cases if c.name != KEY and c.dtype == pl.String and c.name not in view.schema.targets]
        texts = [c for c in texts if c.name not in fields or fields[c.name].type in (*TEXTS, "symbol")]
        named = (c.name for c in texts if c.name.lower().replace("_", " ").split()[-1:] in ([own] for own in _NAMES))
        return next(named, None) or next((c.name for c in texts if 2 * c.n_unique() > len(c)), None)

    return view.cached("heading", found)


def headline(domain: Domain, stored: Case | None) -> str | None:
    """Return a record's name in full, with its short values. None if it has no name, or its domain has own labels."""
    view = domain.view
    if not stored or (view.schema.domain or PLAIN_DOMAIN) != PLAIN_DOMAIN:
        return None
    values = shown(view.schema, stored)
    if not (name := cell_text(values.pop(heading_column(view) or "", None))):
        return None
    short = {field: value for field, value in values.items() if len(cell_text(value) or "") <= _LONGEST_OTHER}
    return " · ".join(filter(None, [name[:_LONGEST_NAME] + "…" * (len(name) > _LONGEST_NAME), domain.label(short)]))


def typed_line(domain: Domain, query: Case) -> str:
    """Return a query's `headline`, or else its usual line."""
    return headline(domain, query) or query_line(domain, query)


def answer_lines(domain: Domain, answers: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return the `headline` of each answer's case, or else its label, or a blank."""
    has_headlines = not (domain.text_field or domain.view.schema.target)
    cases = domain.view.snapshot.find([own["id"] for own in answers if own["id"] and has_headlines])
    return [headline(domain, cases.get(own["id"])) or own["label"] or "" for own in answers]
