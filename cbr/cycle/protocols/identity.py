"""What makes a case the same case, in another edition or in a results file, whatever its id has become."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from cbr.cycle.result_columns import shown_id
from cbr.retrieval.matches import shown
from cbr.schema import KEY, Schema
from cbr.schema.fields import TEXTS
from cbr.store.cases import frame_of
from cbr.store.decisions import Case

if TYPE_CHECKING:
    from cbr.cycle.domain import Domain

# What stands before each label in a cell such as `B6: hex bolt 6; B8: hex bolt 8`.
_ID_OF_ALTERNATIVE = re.compile(r"(?:^|; )([^;:]+): ")


class Identity:
    """Knows a case again by its values. A *mark* is what a results row holds of a case beside its id."""

    def __init__(self, domain: "Domain") -> None:
        self.domain = domain

    def identities(self, schema: Schema, cases: pl.DataFrame) -> pl.Series:
        """Return what makes each case the same case: its words, since a new price does not make it another product."""
        names = [name for name in schema.compared if name in cases.columns]
        text_names = [name for name in names if schema.fields[name].type in TEXTS]
        return _in_one_text(cases, text_names or names)

    def contents(self, schema: Schema, cases: pl.DataFrame) -> pl.Series:
        """Return a text that is equal for two cases of which one makes the other needless: all their fields."""
        return _in_one_text(cases, list(schema.fields))

    def lapse(self, then: Case, now: Case) -> str | None:
        """Say why a decision no longer holds although its case is still the same one, as for a retired address."""
        return None

    def objections(self, then: Sequence[Case], now: Sequence[Case]) -> list[str | None]:
        """Take decided cases as they were and as they are, and say for each why its decision has lapsed, if it has."""
        schema = self.domain.view.schema
        old_identities = self.identities(schema, frame_of(schema, then))
        new_identities = self.identities(schema, frame_of(schema, now))
        objections = []
        for old_case, new_case, is_same in zip(then, now, old_identities == new_identities, strict=True):
            objections.append(self.lapse(old_case, new_case) if is_same else "its id now names something else")
        return objections

    def labels(self, cases: pl.DataFrame) -> list[str]:
        """Return the `Domain.label` of each of some stored cases."""
        schema = self.domain.view.schema
        return [self.domain.label(shown(schema, case)) for case in cases.iter_rows(named=True)]

    def marks(self, cases: pl.DataFrame) -> list[str]:
        """Return the mark of each of some stored cases: by default its label."""
        return self.labels(cases)

    def shown_cases(self, row: Case) -> dict[str, str]:
        """Return the mark of each case that a results row shows, by its id."""
        _, *ids_and_labels = _ID_OF_ALTERNATIVE.split(row.get("cbr_alternatives") or "")
        marks_by_id = dict(zip(ids_and_labels[::2], ids_and_labels[1::2], strict=True))
        case_id = shown_id(row)
        if case_id and row.get("cbr_case"):
            marks_by_id[case_id] = row["cbr_case"]
        return marks_by_id

    def ids_of_labels(self, labels: Sequence[str]) -> list[list[str]]:
        """Return for each mark the ids of the current cases that have it."""
        cases = self.domain.view.snapshot.current()
        ids_by_mark: dict[str, list[str]] = {}
        for case_id, mark in zip(cases[KEY], self.marks(cases), strict=True):
            ids_by_mark.setdefault(mark, []).append(case_id)
        return [ids_by_mark.get(label, []) for label in labels]


def _in_one_text(cases: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    """Return these columns as one text for each case, with a line for each, whatever their case and spacing."""
    texts = [pl.col(name).cast(pl.String).str.to_lowercase().fill_null("") for name in names]
    lines = pl.concat_str(texts, separator="\n")
    evenly_spaced = lines.str.replace_all(r"[^\S\n]+", " ")
    return cases.select(evenly_spaced).to_series()
