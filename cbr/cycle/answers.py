"""Answering a batch of queries in any domain: candidates, chances, acceptance, and the remembered decisions."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from cbr.cycle import acceptance
from cbr.cycle.acceptance import Verdicts
from cbr.cycle.answer import Alternative, Answer, Reason
from cbr.cycle.domain import Domain
from cbr.cycle.result_columns import EDITION, ID, INPUT_CHECK, input_check, split_ids
from cbr.cycle.rules import Mentions
from cbr.cycle.study import Study, sample
from cbr.errors import InputError, StoreError, unknown
from cbr.learning.chances import Candidates
from cbr.retrieval.matches import shown
from cbr.schema import KEY, Columns, Queries, cell_text
from cbr.store.decisions import Case, Decision

USUAL_K = 5
_AT_ONCE = 25_000
# Up to this many rows are read more quickly one by one.
_FEW = 40


class Answers:
    """The answers to a batch, with an entry per query in each array. A domain with its own columns subclasses it.

    `status` is a position in the domain's statuses, and `row` one in its cases, or -1.
    """

    def __init__(self, domain: Domain, queries: Queries, verdicts: Verdicts, k: int | None) -> None:
        self.domain, self.queries, self.verdicts, self.k = domain, queries, verdicts, k or USUAL_K
        self.row = np.append(verdicts.candidates.row, -1)[verdicts.best]
        self.confidence = np.append(verdicts.chances, 0)[verdicts.best]
        self.status = self.statuses()
        self.decided_by: dict[int, str] = {}
        self.is_decided = np.zeros(queries.count, dtype=bool)

    def statuses(self) -> np.ndarray:
        """Return each query's status: the shared one, or the one that its veto names."""
        verdicts, names = self.verdicts, list(self.domain.statuses)
        status = np.array([names.index(name) for name in acceptance.STATUSES])[verdicts.status]
        for query in np.flatnonzero(verdicts.is_vetoed & (verdicts.status == acceptance.REVIEW)):
            amounts = zip(self.domain.evidence, verdicts.candidates.evidence[verdicts.best[query]], strict=True)
            status[query] = next((names.index(kind.veto) for kind, n in amounts if kind.veto and n), status[query])
        return status

    def remember(self, query: int, decision: Decision, row: int) -> None:
        """Put a decision in place of a query's own answer. `row` is that of its case, or -1 for "none"."""
        accepted = [at for at, status in enumerate(self.domain.statuses.values()) if status.accepted][-1]
        self.status[query] = accepted if row >= 0 else list(self.domain.statuses).index("no_match")
        self.row[query], self.confidence[query] = row, float(row >= 0)
        self.decided_by[query], self.is_decided[query] = decision.name, True

    def reopen(self, query: int, decision: Decision) -> None:
        """Send an accepted query to review, as the decision on it has lapsed. Its answer may be one she rejected."""
        self.status[query] = list(self.domain.statuses).index("review")
        self.decided_by[query] = f"{decision.name} is set aside, as {decision.stale}"

    @property
    def accepted(self) -> np.ndarray:
        """Whether each answer is accepted."""
        return np.array([status.accepted for status in self.domain.statuses.values()])[self.status]

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The columns `status`, `id`, `confidence` and `decided_by`."""
        decided_by = pl.repeat(None, self.queries.count, dtype=pl.String, eager=True)
        if self.decided_by:
            decided_by.scatter(*zip(*sorted(self.decided_by.items()), strict=True))
        status = pl.Series(list(self.domain.statuses)).gather(self.status)
        ids = at_rows(self.domain.cases.select(KEY), self.row)
        return ids.with_columns(status=status, confidence=self.confidence.round(4), decided_by=decided_by)

    @cached_property
    def alternatives(self) -> pl.DataFrame:
        """Each rival's `query`, `row`, `id` and `confidence`, likeliest first. Beside a decision it has no chance."""
        query, row = self.verdicts.candidates.query, self.verdicts.candidates.row
        chances = (self.verdicts.chances * ~self.is_decided[query]).round(4)
        rivals = pl.DataFrame({"query": query, "row": row, "confidence": chances}).with_row_index("candidate")
        rivals = rivals.filter((row >= 0) & (self.row[query] >= 0) & (row != self.row[query]))
        rivals = rivals.filter(pl.int_range(pl.len()).over("query") < self.k - 1)
        return rivals.with_columns(self.domain.cases[KEY].gather(rivals["row"]))

    def by_query(self, *names: str) -> list[list[tuple[Any, ...]]]:
        """Return these columns of the `alternatives`, as a list of rows for each query."""
        found: list[list[tuple[Any, ...]]] = [[] for _ in range(self.queries.count)]
        for query, *cells in self.alternatives.select("query", *names).iter_rows():
            found[query].append(tuple(cells))
        return found

    def __iter__(self) -> Iterator[Answer]:
        domain, statuses, chances = self.domain, list(self.domain.statuses.items()), self.confidence.round(4).tolist()
        for at, (query, case, more) in enumerate(
            zip(self.queries.rows(), self.cases, self.explanations(), strict=True)
        ):
            name, status = statuses[self.status[at]]
            own: dict[str, Any] = {"status": name, "accepted": status.accepted, "decided_by": self.decided_by.get(at)}
            key, text = case[KEY] if case else None, query_line(domain, query)
            yield Answer(**own, id=key, confidence=chances[at], text=text, case=case, **more)

    @cached_property
    def cases(self) -> list[dict[str, Any] | None]:
        """Each answer's stored case."""
        rows, schema = rows_at(self.domain.cases, self.row), self.domain.view.schema
        return [case and shown(schema, case) for case in rows] if schema.converted else rows

    def explanations(self) -> Iterator[dict[str, Any]]:
        """Yield the attributes that complete each answer: its label, its reasons and its alternatives."""
        domain = self.domain
        for query, (case, rivals) in enumerate(zip(self.cases, self.by_query(KEY, "row", "confidence"), strict=True)):
            reasons = (
                list(self._reasons(query, case)) if case and domain.evidence and not self.is_decided[query] else []
            )
            others = [
                Alternative(key, domain.label(shown(domain.view.schema, domain.cases.row(row, named=True))), chance)
                for key, row, chance in rivals
            ]
            notes = [reason.note for reason in reasons]
            yield {"label": case and domain.label(case), "reasons": reasons, "notes": notes, "alternatives": others}

    def _reasons(self, query: int, case: dict[str, Any]) -> Iterator[Reason]:
        amounts = self.verdicts.candidates.evidence[self.verdicts.best[query]]
        for kind, amount, cost in zip(self.domain.evidence, amounts, amounts * self.domain.costs, strict=True):
            typed, listed = (cell_text(own.get(kind.field)) or "" for own in (self.queries.row(query), case))
            if amount:
                yield Reason(kind.field, typed, listed, kind.note or kind.name, round(float(cost), 2))

    def table(self, keep: Sequence[str] = ()) -> pl.DataFrame:
        """Return the `cbr_` columns of a results file. `keep` names columns of the cases to add."""
        rows = [(a.label, "; ".join(a.notes), "; ".join(f"{o.id}: {o.label}" for o in a.alternatives)) for a in self]
        texts = pl.DataFrame(rows, dict.fromkeys(["case", "changes", "alternatives"], pl.String), orient="row")
        names = ["status", KEY, "suggested_id", "case", "confidence", "changes", "alternatives", "decided_by"]
        columns = self.frame.with_columns(split_ids(self.frame[KEY], self.accepted))
        columns = columns.hstack(texts.select(pl.all().replace("", None)))
        return self.with_kept(columns.select(names), keep, self.accepted_rows)

    @property
    def accepted_rows(self) -> np.ndarray:
        """The row of each accepted answer's case, and -1 for the other answers."""
        return np.where(self.accepted, self.row, -1)

    def with_kept(self, own: pl.DataFrame, keep: Sequence[str], rows: np.ndarray) -> pl.DataFrame:
        """Return result columns, and after them the kept ones of the cases at `rows`, all under their final names."""
        kept = at_rows(self.domain.cases.select(keep), rows).select(pl.all().name.prefix("case_"))
        return own.with_columns(*kept).select(pl.all().name.prefix("cbr_"))

    def overview(self) -> pl.DataFrame:
        """Return the `frame` with each answer's `label`, and its `reason` and place where the domain gives those."""
        labels = pl.Series(self.domain.labels(at_rows(self.domain.cases, self.row)), dtype=pl.String)
        return self.frame.with_columns(label=labels.replace("", None))

    def mentions(self) -> Iterable[Mentions]:
        """Return the terms by which a rule could change each answer, where the domain has `terms_of` its rules."""
        return ()

    def doubts(self, keys: list[str]) -> list[str | None]:
        """Return None for each settled query. Queries that one decision could settle together get the same text."""
        is_doubt = np.array([status.is_doubt for status in self.domain.statuses.values()])
        is_open = is_doubt[self.status] & ~self.is_decided
        return [
            self.domain.standard_doubt(group) if key and group and doubted else None
            for key, group, doubted in zip(keys, self.groups(keys), is_open.tolist(), strict=True)
        ]

    def groups(self, keys: list[str]) -> Sequence[str | None]:
        """Return the name of each query's doubt, by default its key, or None where a review cannot help."""
        return keys


def query_line(domain: Domain, query: Case) -> str:
    """Return a query as one line for a person."""
    return query.get(domain.text_field, "") if domain.text_field else domain.label(shown(domain.view.schema, query))


def at_rows(table: pl.DataFrame, rows: np.ndarray) -> pl.DataFrame:
    """Return those rows of a table, and a blank one for -1."""
    return table.select(pl.all().gather(pl.Series(rows).replace(-1, None)))


def rows_at(table: pl.DataFrame, rows: np.ndarray) -> list[dict[str, Any] | None]:
    """Return those rows of the cases, and None for -1."""
    if len(rows) <= _FEW:
        return [table.row(row, named=True) if row >= 0 else None for row in rows.tolist()]
    return [None if own[KEY] is None else own for own in at_rows(table, rows).iter_rows(named=True)]


def answer(domain: Domain, queries: Queries, accept: float | None = None, k: int | None = None) -> Answers:
    """Answer a batch. `accept` replaces the domain's threshold, and `k` says how many cases are wanted."""
    acceptance.require_threshold(accept)

    def judged(candidates: Candidates) -> Verdicts:
        chances = candidates.chances(domain.costs, domain.correction)
        return acceptance.judge(candidates, *chances, domain.vetoes, accept or domain.accept)

    verdicts = judged(domain.batch_candidates(queries, k))
    if more := domain.more_candidates(verdicts):
        verdicts = judged(more)
    answers: Answers = (domain.answers_type or Answers)(domain, queries, verdicts, k)
    if decided := domain.memory.decided(queries):
        rows = domain.rows_of(decision.case_id for decision in decided.values() if decision.case_id)
        for query, decision in decided.items():
            answers.remember(query, decision, rows.get(decision.case_id or "", -1))
    if lapsed := domain.memory.lapsed(queries):
        is_accepted = answers.accepted
        for query, decision in lapsed.items():
            if is_accepted[query]:
                answers.reopen(query, decision)
    return answers


def in_batches(
    domain: Domain, queries: Queries, accept: float | None = None, k: int | None = None
) -> Iterator[Answers]:
    """Answer any number of queries, a batch at a time."""
    for start in range(0, queries.count, _AT_ONCE):
        yield answer(domain, queries.take(range(start, min(start + _AT_ONCE, queries.count))), accept, k)


def results(
    domain: Domain,
    table: pl.DataFrame,
    keep: Sequence[str] = (),
    accept: float | None = None,
    k: int | None = None,
) -> pl.DataFrame:
    """Return the `cbr_` columns for a table of queries, read as the domain's `study` says."""
    queries = domain.queries(table, domain.study.columns)
    columns = answer(domain, queries, accept, k).table(kept_columns(domain, keep))
    if ID in columns.columns:
        columns = columns.with_columns(pl.lit(domain.view.edition).alias(EDITION))
    checks = [input_check(key) if key else None for key in domain.keys(queries)]
    return columns.with_columns(pl.Series(INPUT_CHECK, checks, pl.String))


def studied(
    domain: Domain, table: pl.DataFrame, columns: Columns, *, learn: bool = True, level: str | None = None
) -> Domain:
    """Return the domain with what a whole table shows. Its `study.columns` say how to read that table."""
    study = domain.study_sample(sample([table]), columns, learn=learn) if domain.studies_files else Study(columns)
    return domain.for_file(study, level)


def corrections(domain: Domain, texts: Sequence[Any], accept: float | None = None) -> list[Any]:
    """Answer lines of text, each as the domain's `result_type`."""
    return [domain.result(one) for batch in in_batches(domain, domain.text_queries(texts), accept) for one in batch]


def holds_no_list(domain: Domain) -> StoreError:
    """Return the error for correcting against a base that is one for `retrieve` and `solve`."""
    return StoreError(f"{domain.view.database.path} holds no address list. Use `cbr retrieve` or `cbr solve` on it.")


def kept_columns(domain: Domain, names: Sequence[str]) -> list[str]:
    """Return the cases' columns of these names, in whatever letter case they were given."""
    known = {name.lower(): name for name in domain.view.schema.columns}
    for name in names:
        if name.lower() not in known:
            raise InputError(unknown("column of the cases", name, known.values()))
    return list(dict.fromkeys(known[name.lower()] for name in names))
