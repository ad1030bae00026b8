"""All cases, searchable: a settled segment, and a small one with the changes made since."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar, cast

import numpy as np
import polars as pl

from cbr.errors import InputError
from cbr.retrieval import search
from cbr.retrieval.segment import Segment
from cbr.retrieval.shortlist import Scored, total_weight
from cbr.retrieval.terms import BlockTerms, Term, query_values
from cbr.schema import KEY, Queries, Schema
from cbr.similarity import Context

T = TypeVar("T")
MAX_K = 10_000
# This many scores fit in the processor's cache.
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
    """Cases to search. A case's position counts through the settled cases, then the recent ones.

    `outdated` has the positions of the settled cases that were changed or removed since.
    """

    def __init__(self, segments: list[Segment], outdated: np.ndarray | None = None) -> None:
        self.schema = segments[0].schema
        self.segments = segments
        self.outdated = outdated
        self.settled = segments[0]
        self._cache: dict[str, object] = {}

    @classmethod
    def of(cls, schema: Schema, cases: pl.DataFrame, context: Context | None = None) -> "Index":
        """Return the index of these cases."""
        return cls([Segment(schema, cases, context or Context())])

    def subset(self, cases: pl.DataFrame) -> "Index":
        """Return an index of other cases, with the same schema and measures."""
        return Index.of(self.schema, cases, replace(self.settled.context, keeps_models=False))

    def for_target(self, name: str) -> "Index":
        """Return the same cases with another of their targets first."""
        other_targets = tuple(target for target in self.schema.targets if target != name)
        schema = self.schema.model_copy(update={"target": name, "other_targets": other_targets})
        settled = Segment(schema, self.settled.cases, self.settled.context)
        recent = [Segment(schema, segment.cases, segment.context, settled) for segment in self.segments[1:]]
        return Index([settled, *recent], self.outdated)

    def with_changes(self, changed_ids: Sequence[str], recent: pl.DataFrame) -> "Index":
        """Return the index with recent cases in place of the changed ones."""
        settled = self.settled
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
        return cast(T, self._cache[name])

    def series(self, name: str) -> pl.Series:
        """Return a field as it is compared, by position."""
        return pl.concat([segment.series(name) for segment in self.segments])

    def search(
        self,
        queries: Queries,
        terms: Sequence[Term],
        k: int,
        allowed: np.ndarray | None = None,
        tie_keys: np.ndarray | None = None,
    ) -> Found:
        """Return each query's exact top k among the allowed cases. A tie goes to the least of `tie_keys`, or of ids."""
        case_count = sum(segment.size for segment in self.segments)
        k = max(1, min(k, case_count))
        positions = np.full((queries.count, k), -1)
        similarities = np.full((queries.count, k), -np.inf)
        for rows, block_terms in self._blocks(queries, [term for term in terms if term.weight]):
            total = total_weight(block_terms)
            normalised = [(term._replace(weight=term.weight / total), values) for term, values in block_terms]
            positions[rows], similarities[rows] = self._top(normalised, k, allowed, tie_keys)
        return Found(positions, similarities)

    def term_scores(self, queries: Queries, terms: Sequence[Term], positions: np.ndarray) -> np.ndarray:
        """Return the similarities by query, case and term. NaN where the query lacks the field, or there is no case."""
        by_term = np.full((len(terms), *positions.shape), np.nan)
        is_simple = queries.count == 1 and len(self.segments) == 1 and positions.min() >= 0
        if is_simple:
            self._score_one_query(by_term, queries, terms, positions[0])
        else:
            self._score_blocks(by_term, queries, terms, positions)
        return by_term.transpose(1, 2, 0)

    def _score_one_query(
        self, by_term: np.ndarray, query: Queries, terms: Sequence[Term], positions: np.ndarray
    ) -> None:
        """Fill `by_term` for one query and settled cases, without the cost of making blocks."""
        for term_number, term in enumerate(terms):
            value = query_values(query, term.field)[0]
            if value is not None:
                by_term[term_number, 0] = self.settled.scores_at(term, value, positions)

    def _score_blocks(
        self, by_term: np.ndarray, queries: Queries, terms: Sequence[Term], positions: np.ndarray
    ) -> None:
        """Fill `by_term`, each case from the segment that holds it."""
        scores_of = dict(zip(terms, by_term, strict=True))
        for block_rows, block_terms in self._blocks(queries, terms):
            rows = np.array(block_rows)
            for start, segment in self._segments_with_starts():
                offsets = positions[rows] - start
                is_inside = (offsets >= 0) & (offsets < segment.size)
                if not is_inside.any():
                    continue
                are_all_inside = is_inside.all()
                offsets = np.where(is_inside, offsets, 0)
                for term, values in block_terms:
                    scores = segment.pair_scores(term, values, offsets)
                    if not are_all_inside:
                        scores = np.where(is_inside, scores, scores_of[term][rows])
                    scores_of[term][rows] = scores

    def _segments_with_starts(self) -> Iterator[tuple[int, Segment]]:
        """Yield the position of each segment's first case, and the segment."""
        return zip((0, self.settled.size), self.segments, strict=False)

    def _top(self, terms: BlockTerms, k: int, allowed: np.ndarray | None, tie_keys: np.ndarray | None) -> Scored:
        """Return a block's top k: that of each segment, merged."""
        top = search.top if self.schema.aggregate == "mean" else search.top_by_extreme
        position_parts = []
        score_parts = []
        for start, segment in self._segments_with_starts():
            own_keys = segment.id_ranks if tie_keys is None else tie_keys[start : start + segment.size]
            offsets, scores = top(segment, terms, k, self._barred(segment, start, allowed), own_keys)
            position_parts.append(np.where(offsets < 0, -1, offsets + start))
            score_parts.append(scores)
        if len(self.segments) == 1:
            return position_parts[0], score_parts[0]
        positions = np.hstack(position_parts)
        scores = np.hstack(score_parts)
        if tie_keys is None:
            ids = self.cases[KEY].gather(positions.ravel())
            keys = ids.rank("dense").to_numpy().reshape(positions.shape)
        else:
            keys = tie_keys[positions]
        best = np.lexsort((keys, -scores))[:, :k]
        return np.take_along_axis(positions, best, 1), np.take_along_axis(scores, best, 1)

    def _barred(self, segment: Segment, start: int, allowed: np.ndarray | None) -> np.ndarray | None:
        """Return the positions within a segment that are outdated or not allowed."""
        outdated = self.outdated if segment is self.settled else None
        if allowed is None:
            return outdated
        filtered_out = np.flatnonzero(~allowed[start : start + segment.size])
        return filtered_out if outdated is None else np.union1d(filtered_out, outdated)

    def _blocks(self, queries: Queries, terms: Sequence[Term]) -> Iterator[tuple[list[int], BlockTerms]]:
        """Yield the rows of queries that name the same fields, a block at a time, with the terms of those fields."""
        fields = dict.fromkeys(term.field for term in terms)
        columns = {field: query_values(queries, field) for field in fields}
        rows_by_pattern: dict[tuple[bool, ...], list[int]] = {}
        for row, values in enumerate(zip(*columns.values(), strict=True)):
            pattern = tuple(value is not None for value in values)
            rows_by_pattern.setdefault(pattern, []).append(row)
        block_size = max(1, _BLOCK_CELLS // max(1, self.settled.size))
        for pattern, rows in rows_by_pattern.items():
            named_fields = [field for field, is_named in zip(fields, pattern, strict=True) if is_named]
            if not named_fields:
                continue
            for start in range(0, len(rows), block_size):
                block = rows[start : start + block_size]
                block_columns = {field: [columns[field][row] for row in block] for field in named_fields}
                yield block, [(term, block_columns[term.field]) for term in terms if term.field in block_columns]
