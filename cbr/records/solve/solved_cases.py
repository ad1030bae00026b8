"""The solved cases as they vote, so that neither their order nor their copies change an answer."""

from functools import cached_property

import numpy as np
import polars as pl

from cbr.advice import advised
from cbr.errors import InputError
from cbr.records.solve.scale import Scale
from cbr.retrieval import Index

# Equal cases are copies where chance alone would give a case fewer equals than this.
_EQUALS_BY_CHANCE = 0.05
# The values of these types recur by their nature.
_CATEGORIES = ("symbol", "boolean", "ordered", "taxonomy")
# Where so many of the solutions differ, they are no classes to vote on.
_SHARE_OF_OWN_SOLUTIONS = 0.8
_HASH_BITS = 64
_ORDER_BITS = 32


def solutions(index: Index) -> pl.Series:
    """Return the cases' values of the target."""
    if index.schema.target is None:
        raise InputError(advised("This case base has no target.", "no_target"))
    return index.series(index.schema.target)


def solved_cases(index: Index) -> "SolvedCases":
    """Return an index's solved cases, which are worked out once."""
    return index.cached("solved cases", lambda: SolvedCases(index))


class SolvedCases:
    """Each array has an entry for each position of the index.

    Attributes:
        hashes: a number that is the same for cases with equal inputs, and says nothing else about them.
        is_solved: whether the case is current and has a solution.
    """

    def __init__(self, index: Index) -> None:
        self._fields = index.schema.compared
        self._is_number = index.schema.predicts_number
        self._inputs = pl.DataFrame([index.series(name) for name in self._fields])
        self.hashes = self._inputs.hash_rows().to_numpy()
        self._rows = pl.DataFrame({"hash": self.hashes, "solution": solutions(index)})
        self._target_field = index.schema.fields[str(index.schema.target)]
        self.is_solved = self._rows["solution"].is_not_null().to_numpy(writable=True)
        if index.outdated is not None:
            self.is_solved[index.outdated] = False

    @cached_property
    def is_voter(self) -> np.ndarray:
        """Whether the case is solved, and no copy of an earlier one."""
        return self.voters_among(self.is_solved)

    def voters_among(self, allowed: np.ndarray) -> np.ndarray:
        """Mark the allowed cases that are solved, with only the first of each set of copies."""
        is_voter = allowed & self.is_solved
        copied = np.flatnonzero(is_voter & self._is_copied)
        _, first_copies = np.unique(self.hashes[copied], return_index=True)
        is_voter[np.delete(copied, first_copies)] = False
        return is_voter

    @cached_property
    def scale(self) -> Scale:
        """The scale of a numeric target."""
        return Scale.of(self._rows["solution"].filter(self.is_voter).to_numpy(), self._target_field)

    def in_fixed_order(self) -> np.ndarray:
        """Return the voters' positions in an order that looks random, and depends only on their values."""
        voters = np.flatnonzero(self.is_voter)
        return voters[np.argsort(self.tie_keys[voters], kind="stable")]

    @cached_property
    def have_own_solutions(self) -> bool:
        """Whether nearly every case has a solution of its own, as each question in a list of answers has."""
        voting = self._rows["solution"].filter(self.is_voter)
        return not self._is_number and voting.n_unique() > _SHARE_OF_OWN_SOLUTIONS * len(voting)

    @cached_property
    def tie_keys(self) -> np.ndarray:
        """The order in which equally similar cases are taken. However many are, their solutions are a fair sample.

        Equal cases are ranked by their solution, and taken from the middle rank outward by halving the gaps.
        """
        ranked = self._rows.select(
            rank=pl.col("solution").rank("ordinal").over("hash").fill_null(1) - 1,
            size=pl.col("solution").count().over("hash").clip(1),
        )
        ranks = ranked["rank"].to_numpy()
        sizes = ranked["size"].to_numpy()
        turns = np.zeros(len(ranks))
        for size in np.unique(sizes[sizes > 1]).tolist():
            has_size = sizes == size
            turns[has_size] = _turns(size)[ranks[has_size]]
        # Groups of equal cases take their turns in proportion to their sizes.
        return (turns + self.hashes / 2.0**_HASH_BITS) / sizes

    @cached_property
    def _is_copied(self) -> np.ndarray:
        """Whether the case is entered more than once. Two third-class passengers are equal, but no copies."""
        solution = pl.col("solution").filter(pl.col("is_solved"))
        rows = self._rows.with_columns(is_solved=self.is_solved)
        is_repeated = (solution.len().over("hash") > 1) & (solution.n_unique().over("hash") == 1)
        is_repeated_whole = rows.select(is_repeated).to_series().to_numpy()
        if not is_repeated_whole.any():
            return is_repeated_whole
        return is_repeated_whole & (self._equals_by_chance() < _EQUALS_BY_CHANCE)

    def _equals_by_chance(self) -> np.ndarray:
        """Return how many other cases would equal each one, if the fields' values were drawn independently."""
        is_distinct = self._rows.to_struct().is_first_distinct()
        distinct_count = int(is_distinct.sum())
        chances = np.ones(self._inputs.height)
        for column in self._inputs:
            values = pl.DataFrame({"value": column, "is_distinct": is_distinct})
            if self._fields[column.name].type in _CATEGORIES:
                share = pl.len().over("value") / values.height
            else:
                share = (pl.col("is_distinct").sum().over("value").cast(pl.Int64) - 1) / distinct_count
            chances *= values.select(share).to_series().to_numpy()
        return chances * distinct_count


def _turns(size: int) -> np.ndarray:
    """Return the turn of each rank, by van der Corput's sequence: a half, a quarter, three quarters, an eighth."""
    steps = np.arange(1, 2 * size + 2)
    bits = np.arange(_ORDER_BITS)
    fractions = ((steps[:, None] >> bits) & 1) @ 0.5 ** (bits + 1)
    ranks = np.append((fractions * size).astype(int), np.arange(size))
    _, first_steps = np.unique(ranks, return_index=True)
    return np.argsort(np.argsort(first_steps))
