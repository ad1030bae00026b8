"""The candidates of a plain table: the exact top k by field similarity."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cbr.cycle.answer_batch import Answers
from cbr.cycle.protocols.matcher import Matcher
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.verdicts import Verdicts
from cbr.learning.chances import Candidates, Recalibration
from cbr.records.match.match_answers import MatchAnswers, Retrieved
from cbr.retrieval import Found
from cbr.schema import KEY, Queries

if TYPE_CHECKING:
    from cbr.records.domain import Records


class SimilarityMatcher(Matcher):
    """Offers each query's most similar cases. Their evidence is how far each one's similarity falls short."""

    domain: "Records"

    @cached_property
    def costs(self) -> np.ndarray:
        return self.domain.reasoner.costs

    @property
    def recalibration(self) -> Recalibration | None:
        return self.domain.reasoner.calibration.best

    def batch_candidates(self, queries: Queries, options: QueryOptions) -> Candidates:
        nearest, candidates = self.domain.reasoner.candidates(queries, options.cases_shown, options)
        objections = self._objections(queries, nearest, options) or candidates.details
        is_vetoed = np.array([objection is not None for objection in objections], dtype=bool)
        return replace(candidates, given_vetoes=is_vetoed, details=Retrieved(nearest, objections))

    def answers(self, queries: Queries, verdicts: Verdicts, options: QueryOptions) -> Answers:
        return MatchAnswers(self.domain, queries, verdicts, options)

    def _objections(self, queries: Queries, nearest: Found, options: QueryOptions) -> list[str | None] | None:
        """Return for each candidate why the base's own domain bars it, if the base has such a domain."""
        host = self.domain.host
        if host is None:
            return None
        ids = self.domain.cases[KEY]
        case_ids = [ids.gather(positions[positions >= 0]).to_list() for positions in nearest.positions]
        by_query = host.objections(queries, case_ids, options.accept, as_answer=True)
        return [objection for objections in by_query for objection in objections]
