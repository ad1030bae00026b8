"""A table with the answer to each row, kept up to date as decisions come and go."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

import numpy as np
import polars as pl

from cbr.casebase import CaseBase
from cbr.cycle.answers import answer
from cbr.cycle.domain import Domain
from cbr.cycle.protocols.line_matcher import OVERVIEW
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.result_columns import INPUT_CHECK, input_check
from cbr.cycle.study import Study
from cbr.cycle.view import View
from cbr.jobs.tally import Tally
from cbr.schema import KEY

_COLUMNS = {**OVERVIEW, "doubt": str}
_AT_ONCE = 5_000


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
        self.base = base
        self.table = table
        self.accept = accept
        self._level = level
        self._domain = base.domain.for_file(study, level)
        self.queries = self._domain.query_reader.queries(table, study.columns)
        self.keys = pl.Series("key", self._domain.query_reader.keys(self.queries), dtype=pl.String)

        # Which rows mention which terms, such as street names, so that a new rule finds the rows that it may change.
        self._rows_by_term: defaultdict[str, list[int]] = defaultdict(list)
        self._answers = self._answer(np.arange(table.height), progress)
        self._answered_by = self._domain
        self._is_up_to_date = True

    @property
    def domain(self) -> Domain:
        """The base's domain as of now, with what the table has shown."""
        current = self.base.domain
        if self._domain.view is not current.view:
            self._domain = current.for_file(self._domain.study, self._level)
        return self._domain

    def answers(self, *, whole: bool = True) -> pl.DataFrame:
        """Return each row's answer and its `doubt`. Without `whole`, a settled row's may be out of date."""
        domain = self.domain
        if domain is not self._answered_by:
            rows = self._affected_rows(self._answered_by, domain)
            if rows is None:
                self._is_up_to_date = False
                rows = self._urgent_rows(domain)
            self._update(rows)
            self._answered_by = domain
        if whole and not self._is_up_to_date:
            self._rows_by_term.clear()
            self._answers = self._answer(np.arange(self.table.height))
            self._is_up_to_date = True
        return self._answers

    def tally(self) -> Tally:
        """Return the counts of the answers."""
        tally = Tally.of(self.domain)
        tally.columns = self.domain.query_reader.query_columns(self.table, self.domain.study.columns)
        tally.add(self.as_results())
        return tally

    def as_results(self) -> pl.DataFrame:
        """Return the answers under the names that they have in a results file."""
        return self.answers().select(pl.all().name.prefix("cbr_")).with_columns(self._input_checks)

    @cached_property
    def _input_checks(self) -> pl.Series:
        return pl.Series(INPUT_CHECK, [input_check(key) if key else None for key in self.keys], pl.String)

    @cached_property
    def own_columns(self) -> list[str]:
        """The table's columns, less those of an earlier run."""
        return [name for name in self.table.columns if not name.startswith("cbr_")]

    def _affected_rows(self, then: Domain, now: Domain) -> np.ndarray | None:
        """Return the rows whose answers may differ between two moments, or None if any may."""
        if _all_but_decisions(then.view) != _all_but_decisions(now.view):
            return None
        is_affected = self._is_decided_anew(then, now)
        changed_rules = set(then.sourced_rules) ^ set(now.sourced_rules)
        if changed_rules:
            terms = now.review_hints.terms_of({rule for rule, _ in changed_rules})
            if terms is None:
                return None
            for term in terms:
                is_affected[self._rows_by_term.get(term, [])] = True
        return np.flatnonzero(is_affected)

    def _urgent_rows(self, now: Domain) -> np.ndarray:
        """Return the rows that are in doubt, may have lost their case, or have another decision now."""
        ids = self._answers["id"]
        changed_ids = now.view.cases.changed_since(self._answered_by.view.cases)
        if changed_ids is None:
            has_lost_case = ~ids.is_in(now.cases[KEY].implode()).fill_null(True)
        else:
            has_lost_case = ids.is_in(changed_ids).fill_null(False)
        is_open = self._answers["doubt"].is_not_null() | has_lost_case
        return np.flatnonzero(is_open.to_numpy() | self._is_decided_anew(self._answered_by, now))

    def _is_decided_anew(self, then: Domain, now: Domain) -> np.ndarray:
        changes = _decision_states(then) ^ _decision_states(now)
        changed_keys = [key for key, _, _ in changes]
        return self.keys.is_in(changed_keys).to_numpy().copy()

    def _update(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        new_answers = self._answer(rows)
        columns = [column.clone().scatter(rows, new_answers[column.name]) for column in self._answers]
        self._answers = pl.DataFrame(columns)

    def _answer(self, rows: np.ndarray, progress: Callable[[int], None] = lambda _: None) -> pl.DataFrame:
        options = QueryOptions(accept=self.accept)
        parts = [pl.DataFrame(schema=_COLUMNS)]
        for start in range(0, len(rows), _AT_ONCE):
            batch_rows = rows[start : start + _AT_ONCE]
            answers = answer(self._domain, self.queries.take(batch_rows.tolist()), options)
            doubts = answers.doubts(self.keys.gather(batch_rows).to_list())
            parts.append(answers.overview().with_columns(doubt=pl.Series(doubts, dtype=pl.String)))
            for row, terms in zip(batch_rows.tolist(), answers.mentions(), strict=False):
                for term in terms:
                    self._rows_by_term[term].append(row)
            progress(start + len(batch_rows))
        return pl.concat(parts, how="diagonal_relaxed", rechunk=True)


def _all_but_decisions(view: View) -> tuple[object, ...]:
    """Return everything that an answer depends on, other than decisions and rules."""
    return view.edition, view.cases.revision, view.layer, view.model, view.schema


def _decision_states(domain: Domain) -> set[tuple[str, int, bool]]:
    """Return each decided key with the number of its latest decision, and whether that is in force."""
    memory = domain.memory
    return {(key, decision.number, key in memory.in_force) for key, decision in memory.latest.items()}
