"""A table of cases as dictionary-encoded columns, so that each distinct value is scored once."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar, cast

import numpy as np
import polars as pl

from cbr import similarity
from cbr.retrieval.terms import JOINED, Term, joined_texts
from cbr.schema import KEY, Field, Schema
from cbr.schema.values import Stored
from cbr.similarity import Basis, Context, Measure

if TYPE_CHECKING:
    from cbr.retrieval.groups import Groups

T = TypeVar("T")
# So many characters of a free-text solution say what its case is about.
_START_OF_SOLUTION = 300
# Up to this share of a column's values, it is quicker to pick out the wanted ones than to score all.
_PICKED_SHARE_FOR_BLOCKS = 0.1
# The same for a single query, whose values need no sorting out.
_PICKED_SHARE_FOR_ONE = 0.6
# Above this share of distinct values, looking up their codes would cost more than it saves.
_MOSTLY_DISTINCT = 0.6


class Segment:
    """One table of cases. Columns and measures are made when a query first needs them.

    With a `settled` segment, the measures take their ranges and rarities from that one.
    """

    def __init__(self, schema: Schema, cases: pl.DataFrame, context: Context, settled: "Segment | None" = None) -> None:
        self.schema = schema
        self.cases = cases
        self.size = cases.height
        self.context = context
        self._settled = settled
        self._columns: dict[str, Basis] = {}
        self._measures: dict[tuple[str, str], Measure] = {}
        self._cache: dict[str, object] = {}
        # For the search: how many queries it has had, and its groups by the fields that were asked.
        self.queries_seen = 0
        self.groupings: dict[tuple[str, ...], Groups] = {}

    @cached_property
    def id_ranks(self) -> np.ndarray:
        """Each case's place in the order of ids, which breaks ties."""
        return self.cases[KEY].rank("ordinal").to_numpy()

    def cached(self, name: str, make: Callable[[], T]) -> T:
        """Return something that depends on these cases alone, and is made once."""
        if name not in self._cache:
            self._cache[name] = make()
        return cast(T, self._cache[name])

    def series(self, name: str) -> pl.Series:
        """Return a field as it is compared. Stray text among numbers and an empty set are missing. A set is sorted."""
        if name == JOINED:
            columns = [self.series(field).to_list() for field in self.schema.compared]
            if self.schema.has_text_target:
                columns.append(self.series(str(self.schema.target)).str.head(_START_OF_SOLUTION).to_list())
            return pl.Series(joined_texts(columns, self.size), dtype=pl.String)
        stored = self.cases[name]
        field = self.schema.fields.get(name)
        if field and field.type == "number":
            numbers = stored.cast(pl.Float64, strict=False)
            return numbers.set(~numbers.is_finite().fill_null(True), None)
        if field and field.type == "set":
            members = stored.replace("", None).str.split(";")
            return members.list.unique().list.sort().list.join(";")
        return stored

    def column(self, name: str) -> Basis:
        """Return a field's distinct values, and each case's code. A missing value has the code past the last."""
        if name not in self._columns:
            self._columns[name] = self._encoded(name)
        return self._columns[name]

    def _encoded(self, name: str) -> Basis:
        series = self.series(name)
        if series.dtype == pl.Boolean:
            series = series.cast(pl.UInt8)
        values = series.drop_nulls().unique(maintain_order=True)
        if self._settled and len(values) > _MOSTLY_DISTINCT * self.size and not series.has_nulls():
            values = series
            codes = pl.int_range(self.size, eager=True)
        else:
            codes = series.replace_strict(values, np.arange(len(values)), default=len(values))
        return Basis(
            self.schema.fields.get(name, Field(type="text")),
            values.to_list(),
            codes.fill_null(len(values)).to_numpy().astype(np.intp),
            self.series(self.schema.target) if self.schema.target else None,
            name,
            self.context,
        )

    def measure(self, term: Term) -> Measure:
        """Return a term's measure on this segment's values."""
        key = (term.field, term.measure)
        if key not in self._measures:
            basis = (self._settled or self).column(term.field)
            self._measures[key] = similarity.build(term.measure, self.column(term.field).values, basis)
        return self._measures[key]

    def value_scores(self, term: Term, queries: Sequence[Stored], codes: np.ndarray | None = None) -> np.ndarray:
        """Return similarities by query and value: for these sorted codes, or else for all and last for a gap."""
        value_count = len(self.column(term.field).values)
        if codes is None:
            width = value_count + 1
            gap_column = value_count
            value_codes = None
        else:
            width = len(codes)
            gap_column = int(np.searchsorted(codes, value_count))
            value_codes = codes[:gap_column]
        scores = np.empty((len(queries), width))
        scores[:, gap_column:] = term.missing
        if gap_column:
            scores[:, :gap_column] = self.measure(term).scores(queries, value_codes)
        return scores

    def pair_scores(self, term: Term, queries: Sequence[Stored], positions: np.ndarray) -> np.ndarray:
        """Return each query's similarity to the cases in its own row of `positions`."""
        if len(queries) == 1:
            return self.scores_at(term, queries[0], positions[0])[None]
        if self.measure(term).costly:
            return np.array([self.scores_at(term, query, row) for query, row in zip(queries, positions, strict=True)])
        column = self.column(term.field)
        codes = column.codes[positions]
        if codes.size > _PICKED_SHARE_FOR_BLOCKS * len(column.values):
            return np.take_along_axis(self.value_scores(term, queries), codes, axis=1)
        wanted_codes, places = np.unique(codes, return_inverse=True)
        scores = self.value_scores(term, queries, wanted_codes)
        return np.take_along_axis(scores, places.reshape(codes.shape), axis=1)

    def scores_at(self, term: Term, query: Stored, positions: np.ndarray) -> np.ndarray:
        """Return one query's similarity to the cases at these positions."""
        column = self.column(term.field)
        measure = self.measure(term)
        if len(positions) > _PICKED_SHARE_FOR_ONE * len(column.values):
            return self.value_scores(term, [query])[0].take(column.codes_at(positions))
        return self._with_gaps(term, positions, lambda codes: measure.scores([query], codes)[0])

    def ceilings(self, term: Term, query: Stored, positions: np.ndarray) -> np.ndarray:
        """Return cheap bounds that `scores_at` cannot exceed."""
        return self._with_gaps(term, positions, lambda codes: self.measure(term).ceilings(query, codes))

    def reordered(self, positions: np.ndarray) -> "Segment":
        """Return a segment of the cases at these positions."""
        return Segment(self.schema, self.cases[positions], self.context, self._settled or self)

    def _with_gaps(self, term: Term, positions: np.ndarray, score: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Score the value codes of these cases. A case that lacks the value gets `term.missing`."""
        column = self.column(term.field)
        codes = column.codes_at(positions)
        if len(codes) and not column.has_gaps:
            return score(codes)
        scores = np.full(len(codes), float(term.missing))
        with_value = (codes < len(column.values)).nonzero()[0]
        if len(with_value):
            scores[with_value] = score(codes[with_value])
        return scores
