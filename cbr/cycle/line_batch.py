"""The answers to a batch of lines, in the form in which jobs and evaluation take any batch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from cbr.cycle.answer import Answer
from cbr.cycle.domain import Domain
from cbr.cycle.evidence import Evidence
from cbr.cycle.lines import ResultRows
from cbr.cycle.protocols.line_matcher import OVERVIEW, LineAnswer


class LineAnswers:
    """An `AnswerBatch` whose queries were answered one at a time."""

    def __init__(self, domain: Domain, answers: Sequence[LineAnswer], cases_shown: int) -> None:
        self._domain = domain
        self._answers = answers
        self._cases_shown = cases_shown

    def __iter__(self) -> Iterator[Answer]:
        return (answer.explained() for answer in self._answers)

    @cached_property
    def accepted(self) -> np.ndarray:
        return np.array([answer.accepted for answer in self._answers], dtype=bool)

    @cached_property
    def frame(self) -> pl.DataFrame:
        return pl.DataFrame([answer.overview() for answer in self._answers], schema=OVERVIEW)

    def overview(self) -> pl.DataFrame:
        return self.frame

    def rival_ids(self) -> list[list[str]]:
        rivals_by_query = []
        for answer, best_id in zip(self._answers, self.frame["id"], strict=True):
            rivals = [case_id for case_id in answer.vetoes_by_case() if best_id and case_id != best_id]
            rivals_by_query.append(rivals[: self._cases_shown - 1])
        return rivals_by_query

    def vetoes_by_case(self, query: int) -> Mapping[str, Sequence[Evidence]]:
        return self._answers[query].vetoes_by_case()

    def mentions(self) -> Iterable[Iterable[str]]:
        return (answer.mentions() for answer in self._answers)

    def doubts(self, keys: list[str]) -> list[str | None]:
        doubts = []
        for key, answer, status in zip(keys, self._answers, self.frame["status"], strict=True):
            doubt = answer.doubt() if key and self._domain.statuses[status].is_doubt else None
            doubts.append(self._domain.review_hints.standard_doubt(doubt) if doubt else None)
        return doubts


def frame_of_rows(results: ResultRows) -> pl.DataFrame:
    """Return result rows as a frame."""
    columns = zip(*results.rows, strict=True) if results.rows else [() for _ in results.columns]
    return pl.DataFrame(dict(zip(results.columns, columns, strict=True)), schema=results.columns)
