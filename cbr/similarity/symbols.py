"""Symbols, sets and taxonomies."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from os.path import commonprefix
from typing import Any

import numpy as np
import polars as pl

from cbr.errors import SchemaError
from cbr.schema.fields import SymbolKey
from cbr.schema.values import Stored
from cbr.similarity.measure import Basis, Codes, CustomMeasure, Measure, PairFunction, picked

_BINS = 10
# A value seen only this often is believed by half.
_SMOOTHING = 2
# From values to their profiles: for each, the share of each solution among the cases that have it.
_Profiler = Callable[[Sequence[Any]], np.ndarray]


def _symbol_key(basis: Basis) -> SymbolKey:
    """Return the function that gives the form in which two values, or two members of sets, are equal."""

    def make_key() -> SymbolKey:
        if basis.field.type != "set":
            return basis.field.symbol_key(basis.values)
        return basis.field.symbol_key(member for value in basis.values for member in value.split(";"))

    return basis.statistic("key", make_key)


class Equal(Measure):
    """Gives 1 for equal values, and 0 for others."""

    def __init__(self, name: str, values: Sequence[Stored], basis: Basis) -> None:
        self._key = _symbol_key(basis)
        keys = [self._key(value) for value in values]
        self._key_numbers = {key: number for number, key in enumerate(keys)}
        self._value_numbers = np.array([self._key_numbers[key] for key in keys])

    def scores(self, queries: Sequence[Stored], codes: Codes = None) -> np.ndarray:
        query_numbers = np.array([self._key_numbers.get(self._key(query), -1) for query in queries])
        return (query_numbers[:, None] == picked(self._value_numbers, codes)).astype(float)


class ValueDifference(Measure):
    """The value difference metric: two values are similar when their cases have the same solutions."""

    def __init__(self, name: str, values: Sequence[Stored], basis: Basis) -> None:
        self._profiler = basis.statistic("profiles", lambda: _profiler(basis))
        self._profiles = self._profiler(values)

    def scores(self, queries: Sequence[Stored], codes: Codes = None) -> np.ndarray:
        from scipy.spatial.distance import cdist

        distances = cdist(self._profiler(queries), picked(self._profiles, codes), "cityblock")
        return np.maximum(1 - distances / 2, 0)


def _profiler(basis: Basis) -> _Profiler:
    if basis.target is None:
        raise SchemaError("The measure 'value_difference' needs a schema with a target.")
    has_value = basis.codes < len(basis.values)
    is_example = basis.target.is_not_null().to_numpy() & has_value
    if not is_example.any():
        return partial(_symbol_profiles, np.ones((1, 1)), {}, str)
    solutions = _solution_shares(basis.target.filter(is_example))
    codes = basis.codes[is_example]
    if basis.field.type == "number":
        return _number_profiler(np.asarray(basis.values, dtype=float)[codes], solutions)
    key = _symbol_key(basis)
    row_of_key = {key(value): row for row, value in enumerate(basis.values)}
    row_of_code = np.array([row_of_key[key(value)] for value in basis.values])
    # The last row has no cases, and serves for unknown symbols.
    profiles = _group_profiles(solutions, row_of_code[codes], len(basis.values) + 1)
    return partial(_symbol_profiles, profiles, row_of_key, key)


def _number_profiler(numbers: np.ndarray, solutions: np.ndarray) -> _Profiler:
    """Numbers are put in bins of equal counts, and read between the bins' means."""
    edges = np.quantile(numbers, np.linspace(0, 1, _BINS + 1)[1:-1])
    _, bins = np.unique(np.searchsorted(edges, numbers), return_inverse=True)
    bin_means = np.bincount(bins, numbers) / np.bincount(bins)
    return partial(_number_profiles, _group_profiles(solutions, bins, bins.max() + 1), bin_means)


def _solution_shares(target: pl.Series) -> np.ndarray:
    """Return a row per case: its class one-hot, or for a number its shares of "high" and "low" by rank."""
    if target.dtype.is_float():
        height = (target.rank().to_numpy() - 0.5) / len(target)
        return np.stack([height, 1 - height], axis=1)
    classes = target.rank("dense").to_numpy().astype(np.intp) - 1
    return classes[:, None] == np.arange(classes.max() + 1)


def _group_profiles(solutions: np.ndarray, groups: np.ndarray, group_count: int) -> np.ndarray:
    """Return each group's shares of the solutions, smoothed toward those of all cases."""
    totals = np.stack([np.bincount(groups, column, group_count) for column in solutions.T], axis=1)
    totals += _SMOOTHING * solutions.mean(axis=0)
    return totals / totals.sum(axis=1, keepdims=True)


def _symbol_profiles(profiles: np.ndarray, rows: dict[str, int], key: SymbolKey, values: Sequence[str]) -> np.ndarray:
    return profiles[[rows.get(key(value), -1) for value in values]]


def _number_profiles(profiles: np.ndarray, bin_means: np.ndarray, values: Sequence[float]) -> np.ndarray:
    return np.stack([np.interp(values, bin_means, column) for column in profiles.T], axis=1)


# Each takes the numbers of members: those that are shared, the query's and the case's.
OVERLAPS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "jaccard": lambda shared, query, case: shared / (query + case - shared),
    "contains": lambda shared, query, _: shared / query,
    "within": lambda shared, _, case: shared / case,
}


def overlap(name: str, values: Sequence[str], basis: Basis) -> Measure:
    """Make a measure of sets. With `parents`, a member counts as shared as far as the other set has one near it."""
    if not basis.field.parents:
        return Overlap(name, values, basis)
    nearness = cache(RELATIONS["ancestor"](basis))
    key = _symbol_key(basis)

    def distinct_members(text: str) -> list[str]:
        return list({key(member): member for member in text.split(";")}.values())

    def compare(query: str, case: str) -> float:
        case_members = distinct_members(case)
        scores = np.array([[nearness(wanted, member) for member in case_members] for wanted in distinct_members(query)])
        shared_of_query = scores.max(axis=1).sum()
        shared_of_case = scores.max(axis=0).sum()
        shared = {
            "jaccard": min(shared_of_query, shared_of_case),
            "contains": shared_of_query,
            "within": shared_of_case,
        }
        query_size, case_size = np.array(scores.shape)
        return float(OVERLAPS[name](shared[name], query_size, case_size))

    return PairFunction(compare, values)


class Overlap(Measure):
    """Compares sets by the members that they share."""

    selective = False

    def __init__(self, name: str, values: Sequence[str], basis: Basis) -> None:
        self._formula = OVERLAPS[name]
        self._key = _symbol_key(basis)
        sets = [self._members(value) for value in values]
        codes_by_member: dict[str, list[int]] = {}
        for code, members in enumerate(sets):
            for member in members:
                codes_by_member.setdefault(member, []).append(code)
        self._codes_by_member = {member: np.array(codes) for member, codes in codes_by_member.items()}
        self._sizes = np.array([len(members) for members in sets])

    def scores(self, queries: Sequence[str], codes: Codes = None) -> np.ndarray:
        sets = [self._members(query) for query in queries]
        shared = np.zeros((len(queries), len(self._sizes)))
        for counts, members in zip(shared, sets, strict=True):
            for member in self._codes_by_member.keys() & members:
                counts[self._codes_by_member[member]] += 1
        query_sizes = np.array([[len(members)] for members in sets])
        scores = self._formula(shared, query_sizes, self._sizes)
        return scores if codes is None else scores[:, codes]

    def _members(self, value: str) -> set[str]:
        return set(map(self._key, value.split(";")))


def _table(basis: Basis) -> CustomMeasure:
    """Compare by the field's `table`. A pair that is given one way round holds both ways, unless both are given."""
    key = _symbol_key(basis)
    listed = {}
    for query, row in basis.field.table.items():
        for value, score in row.items():
            listed[key(query), key(value)] = score
    mirrored = {(value, query): score for (query, value), score in listed.items()}
    scores = mirrored | listed

    def compare(query: str, value: str) -> float:
        query_key = key(query)
        value_key = key(value)
        return scores.get((query_key, value_key), float(query_key == value_key))

    return compare


def _by_lineage(formula: Callable[[int, int, int], float], basis: Basis) -> CustomMeasure:
    """Compare a taxonomy's nodes. `formula` takes three depths: of the common ancestor, the query and the case."""
    key = _symbol_key(basis)

    @cache
    def path(node: str) -> tuple[str, ...]:
        return tuple(map(key, basis.field.lineage(node)))

    def compare(query: str, value: str) -> float:
        query_path = path(query)
        value_path = path(value)
        shared_path = commonprefix([query_path, value_path])
        return formula(len(shared_path), len(query_path), len(value_path))

    return compare


RELATIONS: dict[str, Callable[[Basis], CustomMeasure]] = {
    "table": _table,
    "ancestor": partial(_by_lineage, lambda shared, query, case: 2 * shared / (query + case)),
    "is_a": partial(_by_lineage, lambda shared, query, _: shared / query),
}


def relation(name: str, values: Sequence[str], basis: Basis) -> Measure:
    """Make a measure that follows the field's table or taxonomy."""
    return PairFunction(RELATIONS[name](basis), values)
