"""A table of cases as dictionary-encoded columns, so that each distinct value is scored once."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from cbr import similarity
from cbr.retrieval.terms import JOINED, Term, joined_texts
from cbr.schema import KEY, Field, Schema
from cbr.similarity import Basis, Context, Measure

# Up to this share of a column's values, it is quicker to pick out the wanted ones than to score all.
_FEW = 0.1
# The same for a single query, whose values need no sorting out.
_MOST = 0.6


class Segment:
    """One table of cases. Columns and measures are made when a query first needs them."""

    def __init__(self, schema: Schema, cases: pl.DataFrame, context: Context, settled: "Segment | None" = None) -> None:
        self.schema, self.cases, self.size = schema, cases, cases.height
        self.context = context
        self._settled = settled
        self._columns: dict[str, Basis] = {}
        self._measures: dict[tuple[str, str], Measure] = {}
        # For the search: how many queries it has had, and its groups by the fields that were asked.
        self.asked = 0
        self.groups: dict[tuple[str, ...], Any] = {}

    @cached_property
    def id_ranks(self) -> np.ndarray:
        """Each case's place in the order of ids, which breaks ties."""
        return self.cases[KEY].rank("ordinal").to_numpy()

    def series(self, name: str) -> pl.Series:
        """A field as it is compared: stray text among numbers, and an empty set, are missing."""
        if name == JOINED:
            columns = [self.series(field).to_list() for field in self.schema.compared]
            return pl.Series(joined_texts(columns, self.size), dtype=pl.String)
        if name in self.schema.fields and self.schema.fields[name].type == "number":
            numbers = self.cases[name].cast(pl.Float64, strict=False)
            return numbers.set(~numbers.is_finite().fill_null(True), None)
        is_set = name in self.schema.fields and self.schema.fields[name].type == "set"
        if is_set:
            members = self.cases[name].replace("", None).str.split(";")
            return members.list.unique().list.sort().list.join(";")
        return self.cases[name]

    def column(self, name: str) -> Basis:
        """The distinct values, and each case's code. A missing value has the code past the last."""
        if name not in self._columns:
            series = self.series(name)
            series = series.cast(pl.UInt8) if series.dtype == pl.Boolean else series
            distinct = series.drop_nulls().unique(maintain_order=True)
            if self._settled and len(distinct) > _MOST * self.size and not series.has_nulls():
                # So few values repeat that looking up their codes would cost more than it saves.
                distinct, codes = series, pl.int_range(self.size, eager=True)
            else:
                codes = series.replace_strict(distinct, np.arange(len(distinct)), default=len(distinct))
            self._columns[name] = Basis(
                self.schema.fields.get(name, Field(type="text")),
                distinct.to_list(),
                codes.fill_null(len(distinct)).to_numpy().astype(np.intp),
                self.series(self.schema.target) if self.schema.target else None,
                name,
                self.context,
            )
        return self._columns[name]

    def measure(self, term: Term) -> Measure:
        """Return a term's measure on this segment's values."""
        key = term.field, term.measure
        if key not in self._measures:
            basis = (self._settled or self).column(term.field)
            self._measures[key] = similarity.build(term.measure, self.column(term.field).values, basis)
        return self._measures[key]

    def value_scores(self, term: Term, queries: Sequence[Any], codes: np.ndarray | None = None) -> np.ndarray:
        """A row per query and a column per code: by default all, the last of which is the missing value."""
        count = len(self.column(term.field).values)
        scores = np.empty((len(queries), count + 1 if codes is None else len(codes)))
        known = count if codes is None else np.searchsorted(codes, count)
        scores[:, known:] = term.missing
        if known:
            scores[:, :known] = self.measure(term).scores(queries, None if codes is None else codes[:known])
        return scores

    def pair_scores(self, term: Term, queries: Sequence[Any], positions: np.ndarray) -> np.ndarray:
        """Each query against the cases in its own row of `positions`."""
        if len(queries) == 1:
            return self.scores_at(term, queries[0], positions[0])[None]
        if self.measure(term).costly:
            return np.array([self.scores_at(term, query, at) for query, at in zip(queries, positions, strict=True)])
        column = self.column(term.field)
        codes = column.codes[positions]
        if codes.size > _FEW * len(column.values):
            return np.take_along_axis(self.value_scores(term, queries), codes, axis=1)
        wanted, places = np.unique(codes, return_inverse=True)
        return np.take_along_axis(self.value_scores(term, queries, wanted), places.reshape(codes.shape), axis=1)

    def scores_at(self, term: Term, query: Any, positions: np.ndarray) -> np.ndarray:
        """Return one query's similarity to the cases at these positions."""
        column, measure = self.column(term.field), self.measure(term)
        if len(positions) > _MOST * len(column.values):
            return self.value_scores(term, [query])[0].take(column.codes_at(positions))
        return self._with_gaps(term, positions, lambda codes: measure.scores([query], codes)[0])

    def ceilings(self, term: Term, query: Any, positions: np.ndarray) -> np.ndarray:
        """What `scores_at` cannot exceed."""
        return self._with_gaps(term, positions, lambda codes: self.measure(term).ceilings(query, codes))

    def reordered(self, positions: np.ndarray) -> "Segment":
        """Return a segment of the cases at these positions."""
        return Segment(self.schema, self.cases[positions], self.context, self._settled or self)

    def _with_gaps(self, term: Term, positions: np.ndarray, score: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        column = self.column(term.field)
        codes = column.codes_at(positions)
        if len(codes) and not column.has_gaps:
            return score(codes)
        scores, known = np.full(len(codes), float(term.missing)), (codes < len(column.values)).nonzero()[0]
        if len(known):
            scores[known] = score(codes[known])
        return scores
