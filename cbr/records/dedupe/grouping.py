"""From pairs to groups by average linkage, so that one bad link does not chain two entities together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

import numpy as np

# Groups are joined only within sets of this size that a pair of these log odds connects, and all its pairs are scored.
_LARGEST_SET, _CONNECTS = 300, -3
# No one pair counts for more than this, either way.
_MOST = 12
# A join whose log odds are nearer to 0 than this may be worth a question.
_DOUBTED = 8
_STANDING_FOR_ALL = 20
Score = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Join(NamedTuple):
    """Two groups that were joined, or nearly: their log odds, how many pairs that is, and their most typical pair."""

    log_odds: float
    pairs: int
    typical: Callable[[], tuple[int, int]]


@dataclass
class Grouping:
    """Each record's group, the log odds that it belongs there or that it is alone, and its strongest link or -1."""

    group: np.ndarray
    log_odds: np.ndarray
    link: np.ndarray
    joins: list[Join] = field(default_factory=list)


def components(size: int, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return for each record the lowest one that these pairs connect it to."""
    from scipy.sparse import coo_array, csgraph

    labels = csgraph.connected_components(coo_array((np.ones(len(one)), (one, other)), (size, size)), False)[1]
    return np.unique(labels, return_index=True)[1][labels]


def grouped(
    start: np.ndarray, edges: Sequence[np.ndarray], score: Score, apart: np.ndarray, allowance: float
) -> Grouping:
    """Join groups for as long as their pairs are on average more likely one entity than not.

    Args:
        start: each record's group at first, named by one of its records.
        edges: the two records and the log odds of the candidate pairs.
        apart: rows of two records that are never joined.
        allowance: large groups have many pairs that say little, so the log of their number times this is added.
    """
    result = Grouping(start.copy(), np.full(len(start), float(_MOST)), np.full(len(start), -1))
    # Of a large first group, such as thousands of equal rows, a few records stand for all.
    order = np.argsort(start, kind="stable")
    is_shown = np.arange(len(start)) - np.searchsorted(start[order], start[order]) < _STANDING_FOR_ALL
    sets = list(_sets(start, order[is_shown], *edges))
    pairs = [members[_upper(len(members))] for members in sets]
    odds = score(*np.hstack([np.zeros((2, 0), int), *pairs])).clip(-_MOST, _MOST)
    barred = {pair for one, other in start[apart].tolist() for pair in ((one, other), (other, one))}
    named = {one for one, _ in barred}
    for members, own in zip(sets, np.split(odds, np.cumsum([own.shape[1] for own in pairs])), strict=False):
        table = np.zeros((len(members), len(members)))
        table[tuple(_upper(len(members)))] = own
        firsts = start[members].tolist()
        bars = [
            (a, b)
            for a, one in enumerate(firsts)
            if one in named
            for b, other in enumerate(firsts)
            if (one, other) in barred
        ]
        _join(result, members, table + table.T, bars, allowance)
    result.group = result.group[start]
    hidden = order[~is_shown]
    result.link[hidden], result.log_odds[hidden] = start[hidden], result.log_odds[start[hidden]]
    return result


@cache
def _upper(size: int) -> np.ndarray:
    return np.array(np.triu_indices(size, 1))


def _sets(
    start: np.ndarray, shown: np.ndarray, one: np.ndarray, other: np.ndarray, odds: np.ndarray
) -> Iterator[np.ndarray]:
    """Yield the sets of shown records within which groups may be joined. A large one is cut at its weakest pairs."""
    one, other, odds = (own[odds > _CONNECTS] for own in (start[one], start[other], odds))
    label, sizes = components(len(start), one, other), np.bincount(start[shown], minlength=len(start))
    is_large = np.bincount(label, sizes)[label] > _LARGEST_SET
    parent, held = dict[int, int](), sizes.tolist()

    def root(at: int) -> int:
        while at in parent:
            at = parent[at]
        return at

    within = np.flatnonzero(is_large[one])
    within = within[np.argsort(-odds[within], kind="stable")]
    for pair in zip(one[within].tolist(), other[within].tolist(), strict=True):
        small, large = sorted(map(root, pair), key=held.__getitem__)
        if small != large and held[small] + held[large] <= _LARGEST_SET:
            parent[small], held[large] = large, held[small] + held[large]
    label[is_large] = [root(at) for at in np.flatnonzero(is_large).tolist()]
    members = shown[np.argsort(label[start[shown]], kind="stable")]
    yield from (own for own in np.split(members, np.flatnonzero(np.diff(label[start[members]])) + 1) if len(own) > 1)


def _join(
    result: Grouping, members: np.ndarray, table: np.ndarray, bars: list[tuple[int, int]], allowance: float
) -> None:
    """Join the groups of one set, the likeliest two first. `table` has the log odds of all its pairs."""
    names, label = np.unique(result.group[members], return_inverse=True)
    holds = (label == np.arange(len(names))[:, None]).astype(float)
    sums, sizes = holds @ table @ holds.T, holds.sum(axis=1)
    np.fill_diagonal(sums, -np.inf)
    for one, other in bars:
        sums[label[one], label[other]] = -np.inf

    def note(odds: float, a: int, b: int) -> None:
        left, right = np.flatnonzero(label == a), np.flatnonzero(label == b)
        result.joins.append(Join(odds, len(left) * len(right), partial(_most_typical, table, members, left, right)))

    odds = sums / (sizes[:, None] * sizes) + allowance * np.log(sizes[:, None] * sizes)
    while True:
        a, b = sorted(divmod(int(odds.argmax()), len(odds)))
        if (best := float(odds[a, b])) < 0:
            break
        if best < _DOUBTED:
            note(best, a, b)
        label[label == b] = a
        sums[a] += sums[b]
        sums[:, a], sizes[a] = sums[a], sizes[a] + sizes[b]
        sums[b] = sums[:, b] = odds[b] = odds[:, b] = sums[a, a] = -np.inf
        odds[a] = odds[:, a] = sums[a] / (counts := sizes[a] * sizes) + allowance * np.log(counts)
    is_nearest = (odds == odds.max(axis=1, keepdims=True)) | (odds == odds.max(axis=0))
    for a, b in np.argwhere(is_nearest & (odds > -_DOUBTED)).tolist():
        if a < b:
            note(float(odds[a, b]), a, b)
    is_mate = (label[:, None] == label) & ~np.eye(len(label), dtype=bool)
    mates = is_mate.sum(axis=1)
    inside = (table * is_mate).sum(axis=1) / np.maximum(mates, 1) + allowance * np.log(np.maximum(mates, 1))
    result.group[members] = names[label]
    result.log_odds[members] = np.where(mates > 0, inside, np.minimum(-odds.max(axis=1)[label], _MOST))
    result.link[members] = np.where(mates > 0, members[np.where(is_mate, table, -np.inf).argmax(axis=1)], -1)


def _most_typical(table: np.ndarray, members: np.ndarray, left: np.ndarray, right: np.ndarray) -> tuple[int, int]:
    cross = table[left[:, None], right]
    row, column = divmod(int(np.abs(cross - cross.mean()).argmin()), len(right))
    one, other = sorted((int(members[left[row]]), int(members[right[column]])))
    return one, other
