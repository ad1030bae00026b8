"""Average linkage within one cluster of cases, so that one bad link does not chain two entities together."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cbr.cycle.acceptance import judge_one

# Two groups are joined when they are at least as likely one entity as not.
_ACCEPT = 0.5
# No one pair counts for more than these log odds, either way.
MOST_LOG_ODDS = 12
# A join whose log odds are nearer to 0 than this may be worth a question.
_DOUBTFUL_LOG_ODDS = 8


def is_accepted(log_odds: float, *, is_vetoed: bool = False) -> bool:
    """Say whether the cycle's rule accepts a join. The veto is a person's answer "different"."""
    # The logistic function, in a form that cannot overflow.
    chance = (1 + math.tanh(log_odds / 2)) / 2
    return judge_one(chance, _ACCEPT, is_vetoed=is_vetoed) == "accepted"


@dataclass(frozen=True)
class Cluster:
    """Cases among which groups may be joined: their positions, and a square table of the log odds of all pairs."""

    rows: np.ndarray
    pair_log_odds: np.ndarray


@dataclass(frozen=True)
class DoubtfulJoin:
    """Two groups that were narrowly joined, or narrowly kept apart. `left` and `right` are positions in the cluster."""

    log_odds: float
    cluster: Cluster
    left: np.ndarray
    right: np.ndarray

    @property
    def pair_count(self) -> int:
        """The number of pairs with one case in each group."""
        return len(self.left) * len(self.right)

    def typical_pair(self) -> tuple[int, int]:
        """Return the rows of the pair whose log odds are nearest to the mean of all, the lower first."""
        between = self.cluster.pair_log_odds[self.left[:, None], self.right]
        nearest = int(np.abs(between - between.mean()).argmin())
        in_left, in_right = divmod(nearest, len(self.right))
        left_row = int(self.cluster.rows[self.left[in_left]])
        right_row = int(self.cluster.rows[self.right[in_right]])
        return min(left_row, right_row), max(left_row, right_row)


class AverageLinkage:
    """Joins the groups of one cluster, the likeliest two first. A member is a position in the cluster.

    Args:
        first_groups: the name of each member's group at the start.
        vetoed_pairs: the members that are never joined, each pair in both orders.
        size_bonus: large groups have many pairs that say little, so this times the log of their number is added to
            the pairs' mean log odds.
    """

    def __init__(
        self, cluster: Cluster, first_groups: np.ndarray, vetoed_pairs: Iterable[tuple[int, int]], size_bonus: float
    ) -> None:
        self._cluster = cluster
        self._size_bonus = size_bonus
        self.doubtful_joins: list[DoubtfulJoin] = []
        # A label numbers a group from 0, and is its row and its column in the tables below.
        self._group_names, self._labels = np.unique(first_groups, return_inverse=True)

        membership = (self._labels == np.arange(len(self._group_names))[:, None]).astype(float)
        self._sizes = membership.sum(axis=1)
        # Minus infinity marks what is no pair of groups: a group with itself, or with one that was absorbed.
        self._summed_log_odds = membership @ cluster.pair_log_odds @ membership.T
        np.fill_diagonal(self._summed_log_odds, -np.inf)
        self._log_odds = self._mean_with_bonus(self._summed_log_odds, self._sizes[:, None] * self._sizes)

        self._is_vetoed = np.zeros(self._log_odds.shape, dtype=bool)
        for left, right in vetoed_pairs:
            self._is_vetoed[self._labels[left], self._labels[right]] = True

    def join_groups(self) -> None:
        """Join groups until no join is accepted, and note the doubtful ones."""
        while True:
            left, right = sorted(divmod(int(self._log_odds.argmax()), len(self._log_odds)))
            log_odds = float(self._log_odds[left, right])
            is_vetoed = bool(self._is_vetoed[left, right])
            if is_accepted(log_odds, is_vetoed=is_vetoed):
                if log_odds < _DOUBTFUL_LOG_ODDS:
                    self._note_doubt(left, right)
                self._absorb(left, right)
            elif is_vetoed and log_odds > -np.inf:
                # A less likely join may still be accepted.
                self._log_odds[[left, right], [right, left]] = -np.inf
            else:
                break
        self._log_odds[self._is_vetoed] = -np.inf
        self._note_near_misses()

    def groups(self) -> np.ndarray:
        """Return the name of each member's group."""
        return self._group_names[self._labels]

    def member_log_odds(self) -> np.ndarray:
        """Return the log odds that each member belongs with its group, or where it is alone, that it belongs alone."""
        is_mate = self._is_mate()
        mate_counts = is_mate.sum(axis=1)
        summed = np.where(is_mate, self._cluster.pair_log_odds, 0).sum(axis=1)
        of_belonging = self._mean_with_bonus(summed, np.maximum(mate_counts, 1))
        of_likeliest_join = self._log_odds.max(axis=1)[self._labels]
        of_being_alone = np.minimum(-of_likeliest_join, MOST_LOG_ODDS)
        return np.where(mate_counts > 0, of_belonging, of_being_alone)

    def strongest_links(self) -> np.ndarray:
        """Return, for each member, the row of the likeliest other case in its group, or -1 if it is alone."""
        is_mate = self._is_mate()
        strongest = np.where(is_mate, self._cluster.pair_log_odds, -np.inf).argmax(axis=1)
        return np.where(is_mate.any(axis=1), self._cluster.rows[strongest], -1)

    def _is_mate(self) -> np.ndarray:
        """Return a square table that marks each two different members of one group."""
        is_mate = self._labels[:, None] == self._labels
        np.fill_diagonal(is_mate, False)
        return is_mate

    def _mean_with_bonus(self, summed_log_odds: np.ndarray, pair_counts: np.ndarray) -> np.ndarray:
        return summed_log_odds / pair_counts + self._size_bonus * np.log(pair_counts)

    def _absorb(self, kept: int, absorbed: int) -> None:
        """Move the members of one group into another, with their log odds and their vetoes."""
        self._labels[self._labels == absorbed] = kept
        self._sizes[kept] += self._sizes[absorbed]

        self._is_vetoed[kept] |= self._is_vetoed[absorbed]
        self._is_vetoed[:, kept] = self._is_vetoed[kept]

        summed = self._summed_log_odds
        summed[kept] += summed[absorbed]
        summed[:, kept] = summed[kept]
        summed[absorbed] = summed[:, absorbed] = -np.inf

        log_odds = self._log_odds
        log_odds[absorbed] = log_odds[:, absorbed] = -np.inf
        log_odds[kept] = log_odds[:, kept] = self._mean_with_bonus(summed[kept], self._sizes[kept] * self._sizes)

    def _note_near_misses(self) -> None:
        """Note each group's likeliest join among those that were not made, if it is doubtful."""
        log_odds = self._log_odds
        is_best_of_row = log_odds == log_odds.max(axis=1, keepdims=True)
        is_best_of_column = log_odds == log_odds.max(axis=0)
        is_near_miss = (is_best_of_row | is_best_of_column) & (log_odds > -_DOUBTFUL_LOG_ODDS)
        for left, right in np.argwhere(is_near_miss).tolist():
            if left < right:
                self._note_doubt(left, right)

    def _note_doubt(self, left: int, right: int) -> None:
        left_members = np.flatnonzero(self._labels == left)
        right_members = np.flatnonzero(self._labels == right)
        log_odds = float(self._log_odds[left, right])
        self.doubtful_joins.append(DoubtfulJoin(log_odds, self._cluster, left_members, right_members))
