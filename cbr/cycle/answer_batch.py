"""The answers to a batch of queries, as arrays, as `Answer` objects and as the columns of a results file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, TypedDict

import numpy as np
import polars as pl

from cbr.cycle.acceptance import REVIEW
from cbr.cycle.answer import Alternative, Answer, Reason
from cbr.cycle.evidence import Evidence
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.verdicts import Verdicts
from cbr.retrieval.matches import Match, shown
from cbr.schema import KEY, Queries, cell_text
from cbr.statuses import STATUS_NAMES
from cbr.store.decisions import Case, Decision

if TYPE_CHECKING:
    from cbr.cycle.domain import Domain

_CONFIDENCE_DIGITS = 4
# Up to this many rows are read more quickly one by one.
_FEW_ROWS = 40


class Explanation(TypedDict, total=False):
    """The attributes of an `Answer` that a domain fills in. The cycle gives the others."""

    label: str | None
    value: Any
    adapted: bool
    notes: list[str]
    reasons: list[Reason]
    alternatives: list[Alternative]
    matches: list[Match]
    reason: str | None
    message: str | None
    lat: float | None
    lon: float | None
    located: str | None


class AnswerBatch(Protocol):
    """The answers to a batch, however they were found."""

    def __iter__(self) -> Iterator[Answer]:
        """Yield each answer with all its reasons."""

    @property
    def accepted(self) -> np.ndarray:
        """Whether each answer is accepted."""

    @property
    def frame(self) -> pl.DataFrame:
        """The columns `id`, `status`, `confidence` and `decided_by`, and perhaps more."""

    def overview(self) -> pl.DataFrame:
        """Return the `frame` with each answer's `label`, and its `reason` and place where the domain gives those."""

    def rival_ids(self) -> list[list[str]]:
        """Return the ids of each answer's rivals, likeliest first."""

    def vetoes_by_case(self, query: int) -> Mapping[str, Sequence[Evidence]]:
        """Return the vetoes against each case that was a candidate for one query, by its id."""

    def mentions(self) -> Iterable[Iterable[str]]:
        """Return the terms by which a rule could change each answer, where the domain has `ReviewHints.terms_of`."""

    def doubts(self, keys: list[str]) -> list[str | None]:
        """Return the key that groups each query in a review, or None for a query that needs no review.

        Queries that one decision could settle together share a key. `keys` are their `Domain.key`s.
        """


class Answers:
    """An `AnswerBatch` that was judged all at once. A domain with result columns of its own subclasses it.

    Attributes:
        row: for each query, its case's row in `Domain.cases`, or -1.
        confidence: for each query, the chance that this case is right.
        status: for each query, the position of its status in `Domain.statuses`.
        is_decided: for each query, whether a decision stands in place of the engine's own answer.
        decided_by: the decision or rule behind an answer, by the position of its query.
    """

    def __init__(self, domain: "Domain", queries: Queries, verdicts: Verdicts, options: QueryOptions) -> None:
        self.domain = domain
        self.queries = queries
        self.verdicts = verdicts
        self.options = options
        # A query with no stored candidate has the position -1, which picks the appended value.
        self.row = np.append(verdicts.candidates.row, -1)[verdicts.best]
        self.confidence = np.append(verdicts.chances, 0)[verdicts.best]
        self.status = self.statuses()
        self.is_decided = np.zeros(queries.count, dtype=bool)
        self.decided_by: dict[int, str] = {}

    def statuses(self) -> np.ndarray:
        """Return each query's status: the shared one of its verdict, or the one that its veto names."""
        shared_positions = np.array([self._position_of(name) for name in STATUS_NAMES])
        status = shared_positions[self.verdicts.status]
        is_held_by_veto = self.verdicts.is_vetoed & (self.verdicts.status == REVIEW)
        for query in np.flatnonzero(is_held_by_veto):
            vetoes = self.vetoes_against(self.verdicts.best[query])
            if vetoes:
                status[query] = self._position_of(str(vetoes[0].veto))
        return status

    def vetoes_against(self, candidate: int) -> list[Evidence]:
        """Return the kinds of evidence against a candidate that are vetoes."""
        if not self.domain.evidence:
            return []
        amounts = self._evidence_against(candidate)
        return [kind for kind, amount in zip(self.domain.evidence, amounts, strict=True) if kind.veto and amount]

    def remember(self, query: int, decision: Decision, row: int) -> None:
        """Put a decision in place of a query's own answer. `row` is that of its case, or -1 for "none"."""
        if row >= 0:
            # Of several accepted statuses, such as `exact` and `corrected`, the last claims least.
            self.status[query] = np.flatnonzero(self._status_is_accepted)[-1]
            self.confidence[query] = 1
        else:
            self.status[query] = self._position_of("no_match")
            self.confidence[query] = 0
        self.row[query] = row
        self.is_decided[query] = True
        self.decided_by[query] = decision.name

    def reopen(self, query: int, decision: Decision) -> None:
        """Send an accepted query to review, as the decision on it has lapsed. Its answer may be one she rejected."""
        self.status[query] = self._position_of("review")
        self.decided_by[query] = decision.why_set_aside

    @property
    def accepted(self) -> np.ndarray:
        return self._status_is_accepted[self.status]

    def is_accepted(self, query: int) -> bool:
        """Say whether one answer is accepted."""
        return bool(self._status_is_accepted[self.status[query]])

    @property
    def accepted_rows(self) -> np.ndarray:
        """The row of each accepted answer's case, and -1 for the other answers."""
        return np.where(self.accepted, self.row, -1)

    @cached_property
    def cases(self) -> list[dict[str, Any] | None]:
        """Each answer's stored case, with Python values."""
        stored_cases = rows_at(self.domain.cases, self.row)
        schema = self.domain.view.schema
        if not schema.converted:
            return stored_cases
        return [case and shown(schema, case) for case in stored_cases]

    @cached_property
    def frame(self) -> pl.DataFrame:
        decided_by = pl.repeat(None, self.queries.count, dtype=pl.String, eager=True)
        if self.decided_by:
            positions = sorted(self.decided_by)
            decided_by.scatter(positions, [self.decided_by[query] for query in positions])
        status = pl.Series(list(self.domain.statuses)).gather(self.status)
        confidence = self.confidence.round(_CONFIDENCE_DIGITS)
        ids = at_rows(self.domain.cases.select(KEY), self.row)
        return ids.with_columns(status=status, confidence=confidence, decided_by=decided_by)

    @cached_property
    def alternatives(self) -> pl.DataFrame:
        """Each rival's `query`, `candidate`, `row`, `id` and `confidence`, likeliest first."""
        candidates = self.verdicts.candidates
        # Beside a decision, a rival has no chance.
        chances = np.where(self.is_decided[candidates.query], 0.0, self.verdicts.chances)
        columns = {"query": candidates.query, "row": candidates.row, "confidence": chances.round(_CONFIDENCE_DIGITS)}
        all_candidates = pl.DataFrame(columns).with_row_index("candidate")

        answers_row = self.row[candidates.query]
        is_rival = (candidates.row >= 0) & (answers_row >= 0) & (candidates.row != answers_row)
        rank_in_query = pl.int_range(pl.len()).over("query")
        rivals = all_candidates.filter(is_rival).filter(rank_in_query < self.options.cases_shown - 1)
        return rivals.with_columns(self.domain.cases[KEY].gather(rivals["row"]))

    def by_query(self, *names: str) -> list[list[tuple[Any, ...]]]:
        """Return these columns of the `alternatives`, as a list of rows for each query."""
        rivals_by_query: list[list[tuple[Any, ...]]] = [[] for _ in range(self.queries.count)]
        for query, *cells in self.alternatives.select("query", *names).iter_rows():
            rivals_by_query[query].append(tuple(cells))
        return rivals_by_query

    def rival_ids(self) -> list[list[str]]:
        return [[case_id for (case_id,) in rivals] for rivals in self.by_query(KEY)]

    def vetoes_by_case(self, query: int) -> Mapping[str, Sequence[Evidence]]:
        candidates = self.verdicts.candidates
        start, stop = np.searchsorted(candidates.query, [query, query + 1])
        vetoes_by_id: dict[str, Sequence[Evidence]] = {}
        for candidate in range(start, stop):
            row = int(candidates.row[candidate])
            if row >= 0:
                vetoes_by_id.setdefault(self.domain.cases[KEY][row], self.vetoes_against(candidate))
        return vetoes_by_id

    def __iter__(self) -> Iterator[Answer]:
        status_names = list(self.domain.statuses)
        confidences = self.confidence.round(_CONFIDENCE_DIGITS).tolist()
        parts = zip(self.queries.rows(), self.cases, self.explanations(), strict=True)
        for position, (query, case, explanation) in enumerate(parts):
            yield Answer(
                text=query_line(self.domain, query),
                status=status_names[self.status[position]],
                accepted=self.is_accepted(position),
                id=case[KEY] if case else None,
                confidence=confidences[position],
                case=case,
                decided_by=self.decided_by.get(position),
                **explanation,
            )

    def explanations(self) -> Iterator[Explanation]:
        """Yield each answer's label, its reasons and its alternatives."""
        rivals_by_query = self.by_query(KEY, "row", "confidence")
        for query, case in enumerate(self.cases):
            reasons = self._reasons(query, case) if case else []
            rivals = rivals_by_query[query]
            yield {
                "label": self.domain.label(case) if case else None,
                "reasons": reasons,
                "notes": [reason.note for reason in reasons],
                "alternatives": [Alternative(case_id, self._label_at(row), chance) for case_id, row, chance in rivals],
            }

    def table(self, keep: Sequence[str] = ()) -> pl.DataFrame:
        """Return the `cbr_` columns of a results file. `keep` names columns of the cases to add."""
        answers = list(self)
        labels = pl.Series([answer.label or None for answer in answers], dtype=pl.String)
        changes = joined_texts([answer.notes for answer in answers], "; ")
        rival_lines = [[f"{rival.id}: {rival.label}" for rival in answer.alternatives] for answer in answers]

        columns = self.frame.with_columns(split_ids(self.frame[KEY], self.accepted))
        columns = columns.with_columns(case=labels, changes=changes, alternatives=joined_texts(rival_lines, "; "))
        names = ["status", KEY, "suggested_id", "case", "confidence", "changes", "alternatives", "decided_by"]
        return self.with_kept(columns.select(names), keep, self.accepted_rows)

    def with_kept(self, columns: pl.DataFrame, keep: Sequence[str], rows: np.ndarray) -> pl.DataFrame:
        """Return result columns, and after them the kept ones of the cases at `rows`, all under their final names."""
        kept = at_rows(self.domain.cases.select(keep), rows)
        kept = kept.select(pl.all().name.prefix("case_"))
        return columns.with_columns(*kept).select(pl.all().name.prefix("cbr_"))

    def overview(self) -> pl.DataFrame:
        labels = self.domain.identity.labels(at_rows(self.domain.cases, self.row))
        label_column = pl.Series(labels, dtype=pl.String).replace("", None)
        return self.frame.with_columns(label=label_column)

    def mentions(self) -> Iterable[Iterable[str]]:
        return ()

    def doubts(self, keys: list[str]) -> list[str | None]:
        status_is_doubt = np.array([status.is_doubt for status in self.domain.statuses.values()])
        is_in_doubt = (status_is_doubt[self.status] & ~self.is_decided).tolist()
        review_hints = self.domain.review_hints
        doubts: list[str | None] = []
        for key, group, needs_review in zip(keys, self.groups(keys), is_in_doubt, strict=True):
            if key and group and needs_review:
                doubts.append(review_hints.standard_doubt(group))
            else:
                doubts.append(None)
        return doubts

    def groups(self, keys: list[str]) -> Sequence[str | None]:
        """Return what is in doubt about each query, such as its street, or None where a review cannot help.

        By default that is the whole query, which its key stands for.
        """
        return keys

    @cached_property
    def _status_is_accepted(self) -> np.ndarray:
        return np.array([status.accepted for status in self.domain.statuses.values()])

    def _position_of(self, status_name: str) -> int:
        return list(self.domain.statuses).index(status_name)

    def _label_at(self, row: int) -> str:
        stored_case = self.domain.cases.row(row, named=True)
        return self.domain.label(shown(self.domain.view.schema, stored_case))

    def _evidence_against(self, candidate: int) -> np.ndarray:
        """Return a candidate's amount of each kind of evidence."""
        one_row = self.verdicts.candidates.evidence[np.array([candidate])]
        return np.asarray(one_row)[0]

    def _reasons(self, query: int, case: Case) -> list[Reason]:
        """Return the evidence against a query's case. A decided case needs no reasons."""
        if self.is_decided[query] or not self.domain.evidence:
            return []
        amounts = self._evidence_against(self.verdicts.best[query])
        costs = amounts * self.domain.matcher.costs
        query_values = self.queries.row(query)
        reasons = []
        for kind, amount, cost in zip(self.domain.evidence, amounts, costs, strict=True):
            if amount:
                typed = cell_text(query_values.get(kind.field)) or ""
                listed = cell_text(case.get(kind.field)) or ""
                reasons.append(Reason(kind.field, typed, listed, kind.note or kind.name, round(float(cost), 2)))
        return reasons


def query_line(domain: "Domain", query: Case) -> str:
    """Return a query as one line for a person."""
    if domain.text_field:
        return query.get(domain.text_field, "")
    return domain.label(shown(domain.view.schema, query))


def at_rows(table: pl.DataFrame, rows: np.ndarray) -> pl.DataFrame:
    """Return those rows of a table, and a blank one for -1."""
    positions = pl.Series(rows).replace(-1, None)
    return table.select(pl.all().gather(positions))


def rows_at(table: pl.DataFrame, rows: np.ndarray) -> list[dict[str, Any] | None]:
    """Return those rows of the cases, and None for -1."""
    if len(rows) <= _FEW_ROWS:
        return [table.row(row, named=True) if row >= 0 else None for row in rows.tolist()]
    cases = at_rows(table, rows).iter_rows(named=True)
    return [None if case[KEY] is None else case for case in cases]


def joined_texts(texts_by_query: Iterable[Sequence[str]], separator: str) -> pl.Series:
    """Return a column with each query's texts in one cell, which is empty where there are none."""
    return pl.Series([separator.join(texts) or None for texts in texts_by_query], dtype=pl.String)


def split_ids(best_ids: pl.Series, is_accepted: np.ndarray) -> list[pl.Series]:
    """Return the columns `id`, filled on accepted rows, and `suggested_id`, filled on the others.

    A join on the id then never reaches a case that nobody has accepted.
    """
    accepted = pl.Series(is_accepted, dtype=pl.Boolean)
    return [best_ids.set(~accepted, None).alias("id"), best_ids.set(accepted, None).alias("suggested_id")]
