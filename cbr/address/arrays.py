"""Joins on sorted integer keys, which cost the same per query for any length of list."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl

T = TypeVar("T", bound=Hashable)
# Below this many values, a call to Polars costs more than a loop.
_FEW = 1_000


class Codes(dict[T, int], Generic[T]):
    """Numbers each value as it is first asked for."""

    def __missing__(self, value: T) -> int:
        self[value] = code = len(self)
        return code


def integers(values: Iterable[int]) -> np.ndarray:
    """Return the values as an array of 64-bit integers."""
    return np.fromiter(values, dtype=np.int64)


def distinct(values: pl.Series) -> tuple[list[Any], np.ndarray]:
    """The values once each, and which of them each entry is."""
    if len(values) < _FEW:
        return numbered(values.to_list())
    once, which = encoded(values)
    return once.to_list(), which


def numbered(values: Iterable[T]) -> tuple[list[T], np.ndarray]:
    """Return `distinct` for plain values."""
    codes: Codes[T] = Codes()
    which = integers(map(codes.__getitem__, values))
    return list(codes), which


def distinct_codes(values: np.ndarray) -> tuple[list[int], np.ndarray]:
    """Return `distinct` for an array of integers."""
    return numbered(values.tolist()) if len(values) < _FEW else distinct(pl.Series(values))


def encoded(values: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """Return the distinct values as a series, and which of them each entry is."""
    if len(values) < _FEW:
        once, which = numbered(values.to_list())
        return pl.Series(once, dtype=values.dtype), which
    first = (
        values.to_frame("value").with_row_index().select(pl.col("index").first().over("value")).to_series().to_numpy()
    )
    is_first = first == np.arange(len(first))
    return values.filter(is_first), (np.cumsum(is_first) - 1)[first]


def expand(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every position in every range: the number of its range, and the position."""
    counts = stops - starts
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) + (stops - counts.cumsum())[owners]


def offsets(counts: Iterable[int]) -> np.ndarray:
    """Return the bounds of consecutive groups of these sizes."""
    return integers(chain([0], counts)).cumsum()


def members(bounds: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `expand` for these groups, whose bounds come from `offsets`."""
    return expand(bounds[groups], bounds[groups + 1])


def look_up(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The value of each wanted key, or -1."""
    at = located(keys, wanted)
    return np.where(at >= 0, values[at], -1) if len(keys) else at


def located(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted key first stands among sorted keys, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    if len(keys) > _FEW and len(wanted) > _FEW:
        # Sought in order, the keys stay in the processor's cache, which repays the sorting threefold.
        at, order = np.empty(len(wanted), dtype=np.intp), wanted.argsort()
        at[order] = keys.searchsorted(wanted.take(order))
    else:
        at = keys.searchsorted(wanted)
    return np.where(keys.take(at, mode="clip") == wanted, at, -1)


def pair(high: np.ndarray, low: np.ndarray | int) -> np.ndarray:
    """One key for two codes, each of which may be -1."""
    return (high.astype(np.int64) << 31) + low


def distinct_pairs(high: np.ndarray, low: np.ndarray) -> tuple[Iterator[tuple[int, int]], np.ndarray]:
    """`distinct` for two columns of codes from 0 up."""
    keys, which = distinct_codes(pair(high, low))
    return (divmod(key, 2**31) for key in keys), which


def run_stops(keys: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Where the runs of equal keys that begin there end. Most hold one key, and need no search."""
    stops = starts + 1
    longer = np.flatnonzero(keys.take(stops, mode="clip") == keys[starts])
    stops[longer] = np.searchsorted(keys, keys[starts[longer]], side="right")
    return stops


def first_that_holds(rules: Sequence[tuple[np.ndarray, Any]], default: Any) -> np.ndarray:
    """Return for each entry the value of the first rule whose condition holds, as `np.select` does more slowly."""
    found = np.full(len(rules[0][0]), default, dtype=object if isinstance(default, str) else np.int64)
    for holds, value in reversed(rules):
        np.copyto(found, value, where=holds)
    return found
