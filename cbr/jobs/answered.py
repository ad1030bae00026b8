"""A table with the answer to each row, kept up to date as decisions come and go."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import polars as pl

from cbr.casebase import CaseBase
from cbr.cycle.answers import answer
from cbr.cycle.domain import Domain
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.study import Study
from cbr.jobs.tally import Tally
from cbr.schema import KEY

_COLUMNS = {
    **dict.fromkeys(["status", "reason", "id", "label", "decided_by", "located", "doubt"], pl.String),
    **dict.fromkeys(["confidence", "lat", "lon"], pl.Float64),
}
_AT_ONCE = 25_000


class AnsweredTable:
    """The rows of one file, their queries and keys, and their answers.

    A decision changes only the answers to its own key, and to the queries that its rules reach, so only those are found
    again. After any other change all are in question. Those in doubt and those whose case is gone are found again at
    once, the others on demand.
    """

    def __init__(
        self,
        base: CaseBase,
        table: pl.DataFrame,
        study: Study,
        accept: float | None = None,
        level: str | None = None,
        progress: Callable[[int], None] = lambda _: None,
    ) -> None:
        self.base, self.table, self.accept, self._level = base, table, accept, level
        self._domain = self._answered_by = base.domain.for_file(study, level)
        self.queries = self._domain.query_reader.queries(table, study.columns)
        self.keys = pl.Series("key", self._domain.query_reader.keys(self.queries), dtype=pl.String)
        # The terms by their codes, and arrays of rows with the code of a term that each mentions.
        self._terms: dict[str, int] = {}
        self._mentions: list[tuple[np.ndarray, np.ndarray]] = []
        self._answers, self._is_whole = self._answer(np.arange(table.height), progress), True

    @property
    def domain(self) -> Domain:
        """The base's domain as of now, with what the table has shown."""
        if self._domain.view is not (now := self.base.domain).view:
            self._domain = now.for_file(self._domain.study, self._level)
        return self._domain

    def answers(self, *, whole: bool = True) -> pl.DataFrame:
        """Return each row's answer and its `doubt`. Without `whole`, a settled row's may be out of date."""
        if (domain := self.domain) is not self._answered_by:
            rows = self._changed(self._answered_by, domain)
            self._is_whole &= rows is not None
            self._update(self._in_question(domain) if rows is None else rows)
            self._answered_by = domain
        if whole and not self._is_whole:
            self._mentions.clear()
            self._answers, self._is_whole = self._answer(np.arange(self.table.height)), True
        return self._answers

    def tally(self) -> Tally:
        """Return the counts of the answers."""
        tally = Tally.of(self.domain)
        tally.columns = self.domain.query_reader.query_columns(self.table, self.domain.study.columns)
        tally.add(self.answers().select(pl.all().name.prefix("cbr_")))
        return tally

    @cached_property
    def own_columns(self) -> list[str]:
        """The table's columns, less those of an earlier run."""
        return [name for name in self.table.columns if not name.startswith("cbr_")]

    def _changed(self, then: Domain, now: Domain) -> np.ndarray | None:
        """Return the rows whose answers may differ between two moments, or None if any may."""
        lasting = [(v.edition, v.snapshot.revision, v.layer, v.model, v.schema) for v in (then.view, now.view)]
        if lasting[0] != lasting[1]:
            return None
        is_changed = self._is_decided_anew(then, now)
        if rules := {rule for rule, _ in set(then.learner.sourced_rules) ^ set(now.learner.sourced_rules)}:
            if (terms := now.review_hints.terms_of(rules)) is None:
                return None
            is_reached = np.zeros(len(self._terms), dtype=bool)
            is_reached[[self._terms[term] for term in terms if term in self._terms]] = True
            for rows, codes in self._mentions:
                is_changed[rows[is_reached[codes]]] = True
        return np.flatnonzero(is_changed)

    def _in_question(self, now: Domain) -> np.ndarray:
        has_lost_case = ~self._answers["id"].is_in(now.cases[KEY].implode()).fill_null(True)
        is_open = (self._answers["doubt"].is_not_null() | has_lost_case).to_numpy()
        return np.flatnonzero(is_open | self._is_decided_anew(self._answered_by, now))

    def _is_decided_anew(self, then: Domain, now: Domain) -> np.ndarray:
        before, after = (
            {(k, d.number, k in o.memory.in_force) for k, d in o.memory.latest.items()} for o in (then, now)
        )
        return self.keys.is_in([key for key, *_ in before ^ after]).to_numpy().copy()

    def _update(self, rows: np.ndarray) -> None:
        if len(rows):
            found = self._answer(rows)
            self._answers = pl.DataFrame([own.clone().scatter(rows, found[own.name]) for own in self._answers])

    def _answer(self, rows: np.ndarray, progress: Callable[[int], None] = lambda _: None) -> pl.DataFrame:
        parts = [pl.DataFrame(schema=_COLUMNS)]
        for start in range(0, len(rows), _AT_ONCE):
            some = rows[start : start + _AT_ONCE]
            found = answer(self._domain, self.queries.take(some.tolist()), QueryOptions(accept=self.accept))
            doubts = pl.Series(found.doubts(self.keys.gather(some).to_list()), dtype=pl.String)
            parts.append(found.overview().with_columns(doubt=doubts))
            for query, terms, which in found.mentions():
                codes = np.array([self._terms.setdefault(term, len(self._terms)) for term in terms], dtype=np.int32)
                self._mentions.append((some[query].astype(np.int32), codes[which]))
            progress(start + len(some))
        return pl.concat(parts, how="diagonal_relaxed", rechunk=True)
