"""Symbols, sets and taxonomies."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from os.path import commonprefix
from typing import Any

import numpy as np

from cbr.errors import SchemaError
from cbr.similarity.measure import Basis, Codes, CustomMeasure, Measure, PairFunction, picked

_BINS = 10
# A value seen only this often is believed by half.
_SMOOTHING = 2


def _key(basis: Basis) -> Callable[[Any], Any]:
    """Return the form in which two of a field's values, or two members of its sets, are equal."""
    field = basis.field
    known = (part for value in basis.values for part in (value.split(";") if field.type == "set" else [value]))
    return basis.statistic("key", lambda: field.symbol_key(known))


class Equal(Measure):
    """Gives 1 for equal values, and 0 for others."""

    def __init__(self, name: str, values: Sequence[Any], basis: Basis) -> None:
        self._key = _key(basis)
        self._numbers: dict[Any, int] = {}
        self._values = np.array([self._numbers.setdefault(self._key(v), len(self._numbers)) for v in values])

    def scores(self, queries: Sequence[Any], codes: Codes = None) -> np.ndarray:
        wanted = np.array([self._numbers.get(self._key(query), -1) for query in queries])
        return (wanted[:, None] == picked(self._values, codes)).astype(float)


class ValueDifference(Measure):
    """Takes two values for similar when their cases have the same solutions."""

    def __init__(self, name: str, values: Sequence[Any], basis: Basis) -> None:
        self._profile = basis.statistic("profiles", lambda: _profiler(basis))
        self._profiles = self._profile(values)

    def scores(self, queries: Sequence[Any], codes: Codes = None) -> np.ndarray:
        from scipy.spatial.distance import cdist

        return np.maximum(1 - cdist(self._profile(queries), picked(self._profiles, codes), "cityblock") / 2, 0)


def _profiler(basis: Basis) -> Callable[[Sequence[Any]], np.ndarray]:
    """From values to the shares of each solution among their cases. Numbers are read between the middles of bins."""
    if basis.target is None:
        raise SchemaError("The measure 'value_difference' needs a schema with a target.")
    known = basis.target.is_not_null().to_numpy() & (basis.codes < len(basis.values))
    if not known.any():
        return partial(_by_symbol, np.ones((1, 1)), {}, str)
    target, groups = basis.target.filter(known), basis.codes[known]
    if target.dtype.is_float():
        height = (target.rank().to_numpy() - 0.5) / len(target)
        solutions = np.stack([height, 1 - height], axis=1)
    else:
        classes = target.rank("dense").to_numpy().astype(np.intp) - 1
        solutions = classes[:, None] == np.arange(classes.max() + 1)

    def shares(groups: np.ndarray, count: int) -> np.ndarray:
        totals = np.stack([np.bincount(groups, column, count) for column in solutions.T], axis=1)
        totals += _SMOOTHING * solutions.mean(axis=0)
        return totals / totals.sum(axis=1, keepdims=True)

    if basis.field.type != "number":
        key = _key(basis)
        rows = {key(value): row for row, value in enumerate(basis.values)}
        same = np.array([rows[key(value)] for value in basis.values])
        return partial(_by_symbol, shares(same[groups], len(basis.values) + 1), rows, key)
    numbers = np.asarray(basis.values, dtype=float)[groups]
    edges = np.quantile(numbers, np.linspace(0, 1, _BINS + 1)[1:-1])
    bins = np.unique(np.searchsorted(edges, numbers), return_inverse=True)[1]
    middles, table = np.bincount(bins, numbers) / np.bincount(bins), shares(bins, bins.max() + 1)
    return partial(_by_number, table, middles)


def _by_symbol(table: np.ndarray, rows: dict[str, int], key: Callable[[Any], str], values: Sequence[Any]) -> np.ndarray:
    return table[[rows.get(key(value), -1) for value in values]]


def _by_number(table: np.ndarray, middles: np.ndarray, values: Sequence[Any]) -> np.ndarray:
    return np.stack([np.interp(values, middles, column) for column in table.T], axis=1)


OVERLAPS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "jaccard": lambda shared, query, case: shared / (query + case - shared),
    "contains": lambda shared, query, _: shared / query,
    "within": lambda shared, _, case: shared / case,
}


def overlap(name: str, values: Sequence[str], basis: Basis) -> Measure:
    """Make a measure of sets. With `parents`, a member counts as shared as far as the other set has one near it."""
    if not basis.field.parents:
        return Overlap(name, values, basis)
    near, key = cache(RELATIONS["ancestor"](basis)), _key(basis)

    def compare(query: str, case: str) -> float:
        asked, held = ({key(member): member for member in own.split(";")}.values() for own in (query, case))
        scores = np.array([[near(one, other) for other in held] for one in asked])
        of_query, of_case = scores.max(axis=1).sum(), scores.max(axis=0).sum()
        shared = {"contains": of_query, "within": of_case}.get(name, min(of_query, of_case))
        return float(OVERLAPS[name](shared, *np.array(scores.shape)))

    return PairFunction(compare, values)


class Overlap(Measure):
    """Compares sets by the members that they share."""

    selective = False

    def __init__(self, name: str, values: Sequence[str], basis: Basis) -> None:
        self._share = OVERLAPS[name]
        self._key = _key(basis)
        holders: dict[str, list[int]] = {}
        for code, members in enumerate(sets := list(map(self._members, values))):
            for member in members:
                holders.setdefault(member, []).append(code)
        self._holders = {member: np.array(codes) for member, codes in holders.items()}
        self._sizes = np.array(list(map(len, sets)))

    def scores(self, queries: Sequence[str], codes: Codes = None) -> np.ndarray:
        shared = np.zeros((len(queries), len(self._sizes)))
        for row, members in zip(shared, sets := list(map(self._members, queries)), strict=True):
            for member in self._holders.keys() & members:
                row[self._holders[member]] += 1
        scores = self._share(shared, np.array([[len(members)] for members in sets]), self._sizes)
        return scores if codes is None else scores[:, codes]

    def _members(self, value: str) -> set[str]:
        return set(map(self._key, value.split(";")))


def _table(basis: Basis) -> CustomMeasure:
    """A pair that is given one way round holds both ways, unless the other way is given too."""
    key = _key(basis)
    pairs = {(key(one), key(other)): score for one, row in basis.field.table.items() for other, score in row.items()}
    pairs = {pair[::-1]: score for pair, score in pairs.items()} | pairs
    return lambda query, value: pairs.get((key(query), key(value)), float(key(query) == key(value)))


def _by_lineage(share: Callable[[int, int, int], float]) -> Callable[[Basis], CustomMeasure]:
    def relation(basis: Basis) -> CustomMeasure:
        lineage = cache(lambda node: tuple(map(_key(basis), basis.field.lineage(node))))
        return lambda query, value: share(
            len(commonprefix([lineage(query), lineage(value)])), len(lineage(query)), len(lineage(value))
        )

    return relation


RELATIONS: dict[str, Callable[[Basis], CustomMeasure]] = {
    "table": _table,
    "ancestor": _by_lineage(lambda shared, query, case: 2 * shared / (query + case)),
    "is_a": _by_lineage(lambda shared, query, _: shared / query),
}


def relation(name: str, values: Sequence[Any], basis: Basis) -> Measure:
    """Make a measure that follows the field's table or taxonomy."""
    return PairFunction(RELATIONS[name](basis), values)
