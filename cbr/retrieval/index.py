"""All cases, searchable: a settled segment, and a small one with the changes made since."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from cbr.errors import InputError
from cbr.retrieval import search
from cbr.retrieval.segment import Segment
from cbr.retrieval.terms import Term, query_values
from cbr.schema import KEY, Queries, Schema
from cbr.similarity import Context

T = TypeVar("T")
MAX_K = 10_000
_BLOCK_CELLS = 400_000


@dataclass(frozen=True)
class Found:
    """The cases found for a batch.

    A row per query, best first. Where there are fewer than k cases, the position is -1.
    """

    positions: np.ndarray
    similarities: np.ndarray


def require_k(k: int) -> int:
    """Return k, unless it is no usable number of cases."""
    if isinstance(k, bool) or not isinstance(k, int | np.integer) or not 1 <= k <= MAX_K:
        raise InputError(f"k must be a whole number from 1 to {MAX_K:,}, not {k!r}.")
    return k


class Index:
    """Cases to search. A case's position counts through the settled cases, then the recent ones."""

    def __init__(self, segments: list[Segment], outdated: np.ndarray | None = None) -> None:
        self.schema = segments[0].schema
        self.segments = segments
        self.outdated = outdated
        self._cache: dict[str, Any] = {}

    @classmethod
    def of(cls, schema: Schema, cases: pl.DataFrame, context: Context | None = None) -> "Index":
        """Return the index of these cases."""
        return cls([Segment(schema, cases, context or Context())])

    def subset(self, cases: pl.DataFrame) -> "Index":
        """Return an index of other cases, with the same schema and measures."""
        return Index.of(self.schema, cases, replace(self.segments[0].context, keeps_models=False))

    def for_target(self, name: str) -> "Index":
        """Return the same cases with another of their targets first."""
        others = tuple(own for own in self.schema.targets if own != name)
        schema, first = self.schema.model_copy(update={"target": name, "other_targets": others}), self.segments[0]
        settled = Segment(schema, first.cases, first.context)
        return Index(
            [settled, *(Segment(schema, own.cases, own.context, settled) for own in self.segments[1:])], self.outdated
        )

    def with_changes(self, changed_ids: Sequence[str], recent: pl.DataFrame) -> "Index":
        """Return the index with recent cases in place of the changed ones."""
        settled = self.segments[0]
        if not changed_ids:
            return Index([settled])
        outdated = settled.cases[KEY].is_in(changed_ids).arg_true().to_numpy()
        return Index([settled, Segment(self.schema, recent, settled.context, settled)], outdated)

    @cached_property
    def cases(self) -> pl.DataFrame:
        """The cases by position, outdated ones included."""
        return pl.concat([segment.cases for segment in self.segments], rechunk=False)

    def cached(self, name: str, make: Callable[[], T]) -> T:
        """Return something that depends on these cases alone, and is made once."""
        if name not in self._cache:
            self._cache[name] = make()
        return self._cache[name]

    def series(self, name: str) -> pl.Series:
        """Return a field as it is compared, by position."""
        return pl.concat([segment.series(name) for segment in self.segments])

    def search(self, queries: Queries, terms: Sequence[Term], k: int, allowed: np.ndarray | None = None) -> Found:
        """Return each query's exact top k among the allowed cases."""
        k = max(1, min(k, sum(segment.size for segment in self.segments)))
        found = Found(np.full((queries.count, k), -1), np.full((queries.count, k), -np.inf))
        for rows, given in self._blocks(queries, [term for term in terms if term.weight]):
            total = sum(term.weight for term, _ in given)
            shares = [(term._replace(weight=term.weight / total), values) for term, values in given]
            found.positions[rows], found.similarities[rows] = self._top(shares, k, allowed)
        return found

    def term_scores(self, queries: Queries, terms: Sequence[Term], positions: np.ndarray) -> np.ndarray:
        """Return the similarities by query, case and term. NaN where the query lacks the field, or there is no case."""
        scores = np.full((len(terms), *positions.shape), np.nan)
        if queries.count == len(self.segments) == 1 and positions.min() >= 0:
            for at, term in enumerate(terms):
                if (value := query_values(queries, term.field)[0]) is not None:
                    scores[at, 0] = self.segments[0].scores_at(term, value, positions[0])
            return scores.transpose(1, 2, 0)
        place = {term: at for at, term in enumerate(terms)}
        for block, given in self._blocks(queries, terms):
            rows = np.array(block)
            for start, segment in self._placed():
                local = positions[rows] - start
                inside = (local >= 0) & (local < segment.size)
                if not inside.any():
                    continue
                is_all, local = inside.all(), np.where(inside, local, 0)
                for term, values in given:
                    part = segment.pair_scores(term, values, local)
                    scores[place[term], rows] = part if is_all else np.where(inside, part, scores[place[term], rows])
        return scores.transpose(1, 2, 0)

    def _placed(self) -> Iterator[tuple[int, Segment]]:
        return zip((0, self.segments[0].size), self.segments, strict=False)

    def _top(
        self, terms: list[tuple[Term, list[Any]]], k: int, allowed: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        parts = []
        for start, segment in self._placed():
            barred = None if allowed is None else np.flatnonzero(~allowed[start : start + segment.size])
            if segment is self.segments[0] and self.outdated is not None:
                barred = self.outdated if barred is None else np.union1d(barred, self.outdated)
            top = search.top if self.schema.aggregate == "mean" else search.top_by_extreme
            positions, scores = top(segment, terms, k, barred)
            parts.append((np.where(positions < 0, -1, positions + start), scores))
        if len(parts) == 1:
            return parts[0]
        positions, scores = (np.hstack(side) for side in zip(*parts, strict=True))
        ranks = self.cases[KEY].gather(positions.ravel()).rank("dense").to_numpy().reshape(positions.shape)
        best = np.lexsort((ranks, -scores))[:, :k]
        return np.take_along_axis(positions, best, 1), np.take_along_axis(scores, best, 1)

    def _blocks(
        self, queries: Queries, terms: Sequence[Term]
    ) -> Iterator[tuple[list[int], list[tuple[Term, list[Any]]]]]:
        """Queries that name the same fields, in blocks whose scores fit in the processor's cache."""
        columns = {field: query_values(queries, field) for field in dict.fromkeys(term.field for term in terms)}
        patterns: dict[tuple[bool, ...], list[int]] = {}
        for row, values in enumerate(zip(*columns.values(), strict=True)):
            patterns.setdefault(tuple(value is not None for value in values), []).append(row)
        size = max(1, _BLOCK_CELLS // max(1, self.segments[0].size))
        for pattern, rows in patterns.items():
            named = [field for field, is_named in zip(columns, pattern, strict=True) if is_named]
            for start in range(0, len(rows) if named else 0, size):
                block = rows[start : start + size]
                given = {field: [columns[field][row] for row in block] for field in named}
                yield block, [(term, given[term.field]) for term in terms if term.field in given]
