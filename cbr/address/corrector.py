"""Corrector: typed addresses against an official list."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import polars as pl

from cbr.address import faults, rules, searching, weights
from cbr.address.answers import Answers
from cbr.address.clerk import TEXT, Clerk, Shelf, text_keys
from cbr.address.correction import Candidate, Correction
from cbr.address.gazetteer import FIELDS
from cbr.address.importing import edition_of
from cbr.address.layouts import census_header, find_layout, parts_of
from cbr.address.listing import split_fields
from cbr.address.written import typed_texts
from cbr.bundled import settings
from cbr.casebase import CaseBase
from cbr.cycle import refine
from cbr.cycle.memory import Decided, find_cases
from cbr.cycle.refine import Learning
from cbr.cycle.retain import Entry
from cbr.errors import InputError, StoreError, unknown
from cbr.files import read_table
from cbr.files.frames import as_table, beside
from cbr.schema import KEY
from cbr.schema.rows import GivenRows, Rows, cell_text
from cbr.store import publish

Columns = Mapping[str, str] | None
_SOURCE = "Python"
_AT_ONCE = 25_000


class Corrector:
    """Get one from `create` or `open`. `base` is its case base, with the history and `undo`."""

    def __init__(self, base: CaseBase, *, accept: float | None = None) -> None:
        if base._view().schema.domain != "address":
            raise StoreError(f"{base.path} holds no address list. Use `cbr retrieve` or `cbr solve` on it.")
        self.base = base
        self.accept: float = settings("correction")["accept"] if accept is None else accept
        if not 0.5 <= self.accept <= 1:
            raise InputError(f"The confidence at which a row is accepted must lie from 0.5 to 1, not {accept}.")
        self._loading = threading.Lock()
        self._shelf: Shelf | None = None

    @classmethod
    def create(
        cls, path: str | PathLike[str], addresses: Rows, *, columns: Columns = None, replace: bool = False
    ) -> Self:
        """Import a list from a file, a data frame or mappings. `columns` maps fields to the list's columns."""
        table = read_table(addresses, census_header) if isinstance(addresses, str | PathLike) else as_table(addresses)
        publish(Path(path), edition_of(table, find_layout(table, columns, is_list=True)), replace=replace)
        return cls.open(path)

    @classmethod
    def open(cls, path: str | PathLike[str], *, accept: float | None = None) -> Self:
        """`accept` is the least confidence at which an answer is accepted."""
        return cls(CaseBase.open(path), accept=accept)

    def close(self) -> None:
        self.base.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def correct(self, text: str) -> Correction:
        return self.correct_many([text])[0]

    def correct_many(self, texts: Iterable[str | None]) -> list[Correction]:
        column = pl.Series(list(map(cell_text, [texts] if isinstance(texts, str) else texts)), dtype=pl.String)
        parts = (column.slice(start, _AT_ONCE) for start in range(0, len(column), _AT_ONCE))
        return [correction for part in parts for correction in self._answer(part).corrections()]

    def correct_table(self, table: Any, *, columns: Columns = None, keep: Sequence[str] = ()) -> Any:
        """A Polars or pandas frame with the `cbr_` columns added. `keep` names more of the list's columns to add."""
        return beside(table, self._answer(texts_of(as_table(table), columns)).table(self._kept(keep)))

    def search(self, text: str, k: int = 9) -> list[Candidate]:
        """Listed addresses that a person could have meant, however unlikely. They carry no confidence."""
        return searching.search(self._clerk(), cell_text(text) or "", k)

    def retain(self, text: str, case_id: str | None, *, source: str = _SOURCE) -> Entry:
        """Record which case a text means, or with None that it means none. Its spellings become rules."""
        return self._keep([Decided({TEXT: text}, None if case_id is None else str(case_id))], [], source)

    def add(self, text: str, *, source: str = _SOURCE) -> Entry:
        """Add a real address that the list lacks."""
        return self._keep([Decided({TEXT: text}, "")], [self._new_case(text)], source)

    def learn(self, labelled: Rows | None = None, *, columns: Columns = None) -> Learning:
        """Refine the weights from labelled rows, else from the decisions. They are kept only if they score better."""
        clerk = self._clerk()
        if labelled is None:
            decisions = clerk.memory.in_force.values()
            texts, truths = [d.query[TEXT] for d in decisions], [[d.case_id] if d.case_id else [] for d in decisions]
        else:
            table = as_table(labelled)
            texts, truths = (
                texts_of(table, columns).to_list(),
                refine.true_ids(GivenRows(table), set(clerk.gazetteer.cases[KEY])),
            )
        model, learning = weights.refined(clerk, texts, truths, "decisions" if labelled is None else "labelled queries")
        if learning.kept:
            self.base._save_model(clerk.view, model)
        return learning

    # What follows is for the other parts of this package.

    def _clerk(self) -> Clerk:
        view = self.base._view()
        with self._loading:
            if self._shelf is None or self._shelf.revision != view.snapshot.revision:
                self._shelf = Shelf.load(self.base._database, view)
            shelf = self._shelf
            return view.extra("clerk", lambda: Clerk(view, shelf))

    def _answer(self, texts: pl.Series) -> Answers:
        return self._clerk().answer(texts, self.accept)

    def _kept(self, names: Sequence[str]) -> list[str]:
        known = self.base._view().schema.columns
        by_case = {name.lower(): name for name in known}
        for name in names:
            if name.lower() not in by_case:
                raise InputError(unknown("column of the list", name, known))
        return list(dict.fromkeys(by_case[name.lower()] for name in names))

    def _new_case(self, text: str) -> dict[str, str | None]:
        """In the list's own spellings where the street is known, and else as typed."""
        answers = self._answer(pl.Series([cell_text(text)], dtype=pl.String))
        row = answers.frame.row(0, named=True)
        is_new_here = (row["faults"] or 0) & (faults.UNIT_UNVERIFIED | faults.UNIT_MISSING)
        if row["status"] in ("unknown_number", "unknown_unit") or (is_new_here and row["status"] != "review"):
            return {field: row[field] for field in FIELDS}
        if row["status"] in ("exact", "corrected"):
            raise InputError(f"{text!r} is in the list already, as {row[KEY]}.")
        case = split_fields(answers.texts).select(FIELDS).row(0, named=True)
        if not (case["number"] and case["street"]):
            raise InputError(f"{text!r} cannot be added: it lacks a house number or a street.")
        return case

    def _keep(self, decisions: Sequence[Decided], new: Sequence[Mapping[str, Any]], source: str) -> Entry:
        """Decisions with an empty case id take those of the new cases, in order."""
        clerk, texts = self._clerk(), [cell_text(decision.query[TEXT]) or "" for decision in decisions]
        if "" in text_keys(pl.Series(texts, dtype=pl.String)):
            raise InputError("A decision needs the address that it is about, and this one is empty.")
        found = find_cases(clerk.view.snapshot, [d.case_id for d in decisions if d.case_id])
        listed = {case[KEY]: case for case in found.iter_rows(named=True)}
        cases = [listed.get(decision.case_id, {}) for decision in decisions]
        taught = rules.lessons(texts, cases, clerk.gazetteer, clerk.shelf.reader)
        decided = [Decided({TEXT: text}, d.case_id, own) for text, d, own in zip(texts, decisions, taught, strict=True)]
        return self.base._keep(decided, new, source)


def texts_of(table: pl.DataFrame, columns: Columns) -> pl.Series:
    return typed_texts(parts_of(table, find_layout(table, columns, is_list=False)))
