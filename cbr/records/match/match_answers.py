"""The most similar cases of a batch, as `retrieve` returns them and as the columns of its results file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cbr.cycle.acceptance import ACCEPTED, REVIEW
from cbr.cycle.answer_batch import Answers, Explanation, at_rows, joined_texts
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.verdicts import Verdicts
from cbr.records.decided_case import decided_match
from cbr.retrieval import Found, Match
from cbr.retrieval.matches import explained
from cbr.retrieval.unknown_symbols import unknown_symbols
from cbr.schema import KEY, Queries
from cbr.statuses import STATUS_NAMES
from cbr.store.decisions import Decision

if TYPE_CHECKING:
    from cbr.records.domain import Records

_DIGITS = 4


@dataclass(frozen=True)
class Retrieved:
    """What stands behind a batch's candidates.

    Attributes:
        nearest: the same cases as a row per query, with their similarities.
        objections: for each candidate, the conflict or the other reason that bars it, if one does.
    """

    nearest: Found
    objections: Sequence[str | None]


class MatchAnswers(Answers):
    """Each query's most similar cases. A decided case comes first, and then every other has a confidence of 0."""

    domain: "Records"

    def __init__(self, domain: "Records", queries: Queries, verdicts: Verdicts, options: QueryOptions) -> None:
        super().__init__(domain, queries, verdicts, options)
        self._retrieved: Retrieved = verdicts.candidates.details
        self._decided_matches: dict[int, Match] = {}

    def remember(self, query: int, decision: Decision, row: int) -> None:
        """Apply a decision. Where the filters bar its case, the best allowed one stays, with no confidence."""
        if row < 0:
            super().remember(query, decision, row)
            return
        match = decided_match(self.domain.reasoner, self.queries.take([query]), row, decision.name, self.options)
        if match is None:
            best_allowed_row = self.row[query]
            super().remember(query, decision, -1)
            self.row[query] = best_allowed_row
            return
        super().remember(query, decision, row)
        self._decided_matches[query] = match

    def matches(self) -> list[list[Match]]:
        """Return each query's top k, most similar first."""
        matches_by_query = self._engines_matches()
        for query, decided_by in self.decided_by.items():
            matches = [replace(match, decided_by=decided_by) for match in matches_by_query[query]]
            matches_by_query[query] = self._with_decided_first(query, matches) if self.is_decided[query] else matches
        return matches_by_query

    def explanations(self) -> Iterator[Explanation]:
        """Add the matches, with each field's part."""
        for explanation, matches in zip(super().explanations(), self.matches(), strict=True):
            explanation["matches"] = matches
            yield explanation

    def table(self, keep: Sequence[str] = ()) -> pl.DataFrame:
        """Return the columns of `cbr retrieve`."""
        ids = self.frame[KEY]
        fingerprints = pl.Series(self.domain.identity.marks(at_rows(self.domain.cases, self.row)), dtype=pl.String)
        columns = pl.DataFrame(
            {
                "status": self.frame["status"],
                KEY: ids,
                "similarity": self._similarity_column(),
                "confidence": self.frame["confidence"],
                "alternatives": self._alternatives_column(),
                "decided_by": self.frame["decided_by"],
                "message": self._message_column(),
                "fingerprint": fingerprints.set(ids.is_null(), None),
            }
        )
        return self.with_kept(columns, keep, self.row)

    def _engines_matches(self) -> list[list[Match]]:
        """Return the top k as they are before any decision is put first."""
        nearest = self._retrieved.nearest
        k = self.options.cases_shown
        is_similar_enough = nearest.similarities >= self.options.min_similarity
        positions = np.where(is_similar_enough, nearest.positions, -1)
        top = Found(positions[:, :k], nearest.similarities[:, :k])

        index = self.domain.view.index
        # Beside a target, the chance that a case is the very one meant would be taken for that of its solution.
        confidences = None if index.schema.target else self._by_query_and_rank(self.verdicts.chances)
        statuses = [[STATUS_NAMES[status] for status in row] for row in self._status_of_each_case().tolist()]
        terms = self.domain.reasoner.terms(self.options)
        notes = unknown_symbols(index, self.queries)
        matches_by_query = explained(index, self.queries, terms, top, confidences, statuses, notes)
        if not any(self._retrieved.objections):
            return matches_by_query
        return [self._with_objections(query, matches) for query, matches in enumerate(matches_by_query)]

    def _status_of_each_case(self) -> np.ndarray:
        """Return a row of statuses per query. The first case has that of the answer, and a rival its own."""
        statuses = self._by_query_and_rank(self.verdicts.status_of_each_candidate())
        for query in self.decided_by:
            # A query that is decided, or whose decision has lapsed, accepts no rival.
            statuses[query, statuses[query] == ACCEPTED] = REVIEW
        statuses[:, 0] = self.status
        return statuses

    def _by_query_and_rank(self, of_candidates: np.ndarray) -> np.ndarray:
        """Lay out a value for each candidate as `Retrieved.nearest` is."""
        is_candidate = self._retrieved.nearest.positions >= 0
        values = np.zeros(is_candidate.shape, dtype=of_candidates.dtype)
        values[is_candidate] = of_candidates
        return values

    def _with_objections(self, query: int, matches: list[Match]) -> list[Match]:
        """Add to each match's notes what bars it."""
        noted_matches = []
        for candidate, match in enumerate(matches, start=self.verdicts.candidates.first[query]):
            objection = self._retrieved.objections[candidate]
            notes = (*match.notes, objection) if objection else match.notes
            noted_matches.append(replace(match, notes=notes))
        return noted_matches

    def _with_decided_first(self, query: int, matches: list[Match]) -> list[Match]:
        ruled_out = [replace(match, confidence=0.0, status="no_match") for match in matches]
        decided = self._decided_matches.get(query)
        if decided is None:
            return ruled_out
        others = [match for match in ruled_out if match.id != decided.id]
        return [decided, *others][: self.options.cases_shown]

    @cached_property
    def _similarity_of_candidates(self) -> np.ndarray:
        nearest = self._retrieved.nearest
        return nearest.similarities[nearest.positions >= 0].round(_DIGITS)

    def _similarity_column(self) -> pl.Series:
        similarities = np.append(self._similarity_of_candidates, np.nan)[self.verdicts.best]
        similarities[self.row < 0] = np.nan
        for query, match in self._decided_matches.items():
            similarities[query] = round(match.similarity, _DIGITS)
        return pl.Series(similarities, nan_to_null=True)

    def _alternatives_column(self) -> pl.Series:
        """Return each query's rivals with their similarities, such as `7: 0.81; 12: 0.8`."""
        similarities = self._similarity_of_candidates.tolist()
        texts_by_query = []
        for rivals in self.by_query(KEY, "candidate"):
            scored = [(case_id, similarities[candidate]) for case_id, candidate in rivals]
            texts = [f"{case_id}: {score}" for case_id, score in scored if score >= self.options.min_similarity]
            texts_by_query.append(texts)
        return joined_texts(texts_by_query, "; ")

    def _message_column(self) -> pl.Series:
        """Return each query's unknown symbols, and the objection to its best case."""
        sentences_by_query = unknown_symbols(self.domain.view.index, self.queries)
        for query in np.flatnonzero(self.verdicts.is_vetoed & ~self.is_decided):
            objection = self._retrieved.objections[self.verdicts.best[query]]
            sentences_by_query[query].append(str(objection))
        return joined_texts(sentences_by_query, " ")
