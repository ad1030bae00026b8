"""From scored pairs to groups: split the cases into small clusters, and run average linkage in each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from cbr.records.dedupe.holds import NO_CONFLICT
from cbr.records.dedupe.linkage import MOST_LOG_ODDS, AverageLinkage, Cluster, DoubtfulJoin

# A pair above these log odds puts its two cases into one cluster.
_CONNECTING_LOG_ODDS = -3
# All pairs of a cluster are scored, so its size is limited.
_LARGEST_CLUSTER = 300
# Of a large first group, such as thousands of equal rows, this many cases stand for all.
_MOST_REPRESENTATIVES = 20

# Takes the rows of the first and of the second cases of some pairs. It returns, for each pair, its log odds, the
# number of its conflict, and whether it is barred.
JudgePairs = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Edges:
    """Pairs of cases by row, with their log odds."""

    left_rows: np.ndarray
    right_rows: np.ndarray
    log_odds: np.ndarray

    def take(self, selection: np.ndarray) -> "Edges":
        """Return the pairs that a mask or an array of positions selects."""
        return Edges(self.left_rows[selection], self.right_rows[selection], self.log_odds[selection])


class Answers(NamedTuple):
    """The pairs that a person has answered, each as a line with two rows."""

    same: np.ndarray
    different: np.ndarray


@dataclass
class Grouping:
    """The groups that were found. Each array has an entry for each case.

    Attributes:
        groups: the case's group, named by the row of one of its cases.
        log_odds: the log odds that the case belongs there, or where it is alone, that it has no duplicate.
        links: the row of the case's strongest link in its group, or -1.
        doubtful_joins: the joins that were narrowly made or refused, or are held.
    """

    groups: np.ndarray
    log_odds: np.ndarray
    links: np.ndarray
    doubtful_joins: list[DoubtfulJoin] = field(default_factory=list)


def connected_groups(case_count: int, left_rows: np.ndarray, right_rows: np.ndarray) -> np.ndarray:
    """Return for each case the lowest row that these pairs connect it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(left_rows)), (left_rows, right_rows)), shape=(case_count, case_count))
    _, labels = connected_components(graph, directed=False)
    _, lowest_rows = np.unique(labels, return_index=True)
    return lowest_rows[labels]


def group_cases(
    first_groups: np.ndarray, candidates: Edges, judge: JudgePairs, answers: Answers, accept: float, size_bonus: float
) -> Grouping:
    """Join groups for as long as their pairs are on average more likely one entity than not.

    Args:
        first_groups: each case's group at the start, named by its lowest row.
        candidates: the pairs that blocking found.
        judge: judges any further pairs.
        accept, size_bonus: see `AverageLinkage`.
    """
    case_count = len(first_groups)
    grouping = Grouping(
        groups=first_groups.copy(),
        log_odds=np.full(case_count, float(MOST_LOG_ODDS)),
        links=np.full(case_count, -1),
    )
    representatives, represented = _split_off_representatives(first_groups)
    cluster_rows = _cluster_rows(first_groups, representatives, candidates)
    vetoes = _vetoes_by_group(first_groups[answers.different])
    is_answered = np.zeros(case_count, dtype=bool)
    is_answered[answers.same] = True

    for cluster in _scored_clusters(cluster_rows, judge):
        member_groups = first_groups[cluster.rows]
        for left, right in _vetoed_members(member_groups.tolist(), vetoes):
            cluster.is_barred[left, right] = True
        linkage = AverageLinkage(cluster, member_groups, accept, size_bonus)
        linkage.join_groups()
        linkage.follow_answers(np.flatnonzero(is_answered[cluster.rows]).tolist())
        linkage.note_open_joins()
        grouping.groups[cluster.rows] = linkage.groups()
        grouping.log_odds[cluster.rows] = linkage.member_log_odds()
        grouping.links[cluster.rows] = linkage.strongest_links()
        grouping.doubtful_joins += linkage.doubtful_joins

    # A case that others stood for follows the first case of its first group.
    leaders = first_groups[represented]
    grouping.groups[represented] = grouping.groups[leaders]
    grouping.log_odds[represented] = grouping.log_odds[leaders]
    grouping.links[represented] = leaders
    return grouping


def _split_off_representatives(first_groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of the first few cases of each group, and the rows of all others."""
    rows = np.argsort(first_groups, kind="stable")
    sorted_groups = first_groups[rows]
    rank_in_group = np.arange(len(rows)) - np.searchsorted(sorted_groups, sorted_groups)
    is_representative = rank_in_group < _MOST_REPRESENTATIVES
    return rows[is_representative], rows[~is_representative]


def _cluster_rows(first_groups: np.ndarray, representatives: np.ndarray, candidates: Edges) -> list[np.ndarray]:
    """Return the representatives' rows, cluster by cluster. A cluster of one case is left out."""
    case_count = len(first_groups)
    connecting = candidates.take(candidates.log_odds > _CONNECTING_LOG_ODDS)
    edges = Edges(first_groups[connecting.left_rows], first_groups[connecting.right_rows], connecting.log_odds)
    cluster_of_case = connected_groups(case_count, edges.left_rows, edges.right_rows)[first_groups]

    cluster_sizes = np.bincount(cluster_of_case[representatives], minlength=case_count)
    is_in_large_cluster = cluster_sizes[cluster_of_case] > _LARGEST_CLUSTER
    crowded_rows = representatives[is_in_large_cluster[representatives]]
    if len(crowded_rows):
        crowded_edges = edges.take(is_in_large_cluster[edges.left_rows])
        cluster_of_case[crowded_rows] = _cut_at_weakest_edges(crowded_rows, first_groups, crowded_edges)

    rows = representatives[np.argsort(cluster_of_case[representatives], kind="stable")]
    cluster_starts = np.flatnonzero(np.diff(cluster_of_case[rows])) + 1
    return [cluster for cluster in np.split(rows, cluster_starts) if len(cluster) > 1]


def _cut_at_weakest_edges(rows: np.ndarray, first_groups: np.ndarray, edges: Edges) -> list[int]:
    """Return a new cluster for each row. Edges connect, the strongest first, unless a cluster would grow too large."""
    from scipy.cluster.hierarchy import DisjointSet

    clusters = DisjointSet(rows.tolist())
    for row, leader in zip(rows.tolist(), first_groups[rows].tolist(), strict=True):
        clusters.merge(leader, row)

    strongest_first = edges.take(np.argsort(-edges.log_odds, kind="stable"))
    for left, right in zip(strongest_first.left_rows.tolist(), strongest_first.right_rows.tolist(), strict=True):
        if clusters.subset_size(left) + clusters.subset_size(right) <= _LARGEST_CLUSTER:
            clusters.merge(left, right)
    return [clusters[row] for row in rows.tolist()]


def _scored_clusters(cluster_rows: list[np.ndarray], judge: JudgePairs) -> Iterator[Cluster]:
    """Judge all pairs within each cluster. They go to `judge` in one call, which is far quicker than many."""
    if not cluster_rows:
        return
    left_rows, right_rows = np.hstack([rows[_upper_triangle(len(rows))] for rows in cluster_rows])
    log_odds, conflicts, is_barred = judge(left_rows, right_rows)
    log_odds = log_odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS).astype(float)
    start = 0
    for rows in cluster_rows:
        size = len(rows)
        own = slice(start, start + size * (size - 1) // 2)
        tables = _square(log_odds[own], size, 0), _square(conflicts[own], size, NO_CONFLICT)
        yield Cluster(rows, *tables, _square(is_barred[own], size, False))
        start = own.stop


def _square(values: np.ndarray, size: int, diagonal: float) -> np.ndarray:
    """Return a symmetric table from the values of its upper triangle."""
    table = np.full((size, size), diagonal, dtype=values.dtype)
    left, right = _upper_triangle(size)
    table[left, right] = values
    table[right, left] = values
    return table


@cache
def _upper_triangle(size: int) -> np.ndarray:
    """Return all pairs of positions below `size`, as one line of first positions and one of second ones."""
    return np.array(np.triu_indices(size, 1))


def _vetoes_by_group(vetoed_groups: np.ndarray) -> dict[int, set[int]]:
    """Return, for each first group that has a veto, the groups that it is never joined with."""
    vetoes: dict[int, set[int]] = {}
    for left, right in vetoed_groups.tolist():
        vetoes.setdefault(left, set()).add(right)
        vetoes.setdefault(right, set()).add(left)
    return vetoes


def _vetoed_members(member_groups: list[int], vetoes: dict[int, set[int]]) -> Iterator[tuple[int, int]]:
    """Yield the pairs of positions in a cluster whose groups are never joined."""
    for left, left_group in enumerate(member_groups):
        if left_group not in vetoes:
            continue
        for right, right_group in enumerate(member_groups):
            if right_group in vetoes[left_group]:
                yield left, right
