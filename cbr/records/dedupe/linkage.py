"""Average linkage within one cluster of cases, so that one bad link does not chain two entities together."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cbr.cycle.acceptance import judge_one
from cbr.cycle.duplicate_rule import EVEN_CHANCE
from cbr.records.dedupe.holds import NO_CONFLICT, OTHER_WORD

# No one pair counts for more than these log odds, either way.
MOST_LOG_ODDS = 12
# A join whose log odds are nearer to 0 than this may be worth a question.
_DOUBTFUL_LOG_ODDS = 8
# One answer brings along a group of up to this size, or any group into one of this size.
_SMALL_GROUP = 3


def is_accepted(log_odds: float, accept: float = EVEN_CHANCE, *, is_vetoed: bool = False) -> bool:
    """Say whether the cycle's rule accepts a join. The veto is a conflict, or a person's answer "different"."""
    # The logistic function, in a form that cannot overflow.
    chance = (1 + math.tanh(log_odds / 2)) / 2
    return judge_one(chance, accept, is_vetoed=is_vetoed) == "accepted"


@dataclass(frozen=True)
class Cluster:
    """Cases among which groups may be joined: their positions, and square tables of all their pairs.

    Attributes:
        pair_conflicts: the number of each pair's conflict, or `NO_CONFLICT`.
        is_barred: whether a pair is never in one group, by an answer or by a column that must agree.
    """

    rows: np.ndarray
    pair_log_odds: np.ndarray
    pair_conflicts: np.ndarray
    is_barred: np.ndarray


@dataclass(frozen=True)
class DoubtfulJoin:
    """Two groups that were narrowly joined or kept apart, or are held. `left` and `right` are places in the cluster."""

    log_odds: float
    cluster: Cluster
    left: np.ndarray
    right: np.ndarray
    is_held: bool = False

    @property
    def conflict(self) -> int:
        """The number of a conflict between the two groups, or `NO_CONFLICT`."""
        return int(self.cluster.pair_conflicts[self.left[:, None], self.right].max())

    @property
    def pair_count(self) -> int:
        """The number of pairs with one case in each group."""
        return len(self.left) * len(self.right)

    def typical_pair(self) -> tuple[int, int]:
        """Return the rows of the pair whose log odds are nearest to the mean of all, the lower first."""
        between = self.cluster.pair_log_odds[self.left[:, None], self.right]
        distances = np.abs(between - between.mean())
        if self.conflict != NO_CONFLICT:
            # Only a pair that shows the conflict can settle it.
            distances[self.cluster.pair_conflicts[self.left[:, None], self.right] == NO_CONFLICT] = np.inf
        nearest = int(distances.argmin())
        in_left, in_right = divmod(nearest, len(self.right))
        left_row = int(self.cluster.rows[self.left[in_left]])
        right_row = int(self.cluster.rows[self.right[in_right]])
        return min(left_row, right_row), max(left_row, right_row)


class AverageLinkage:
    """Joins the groups of one cluster, the likeliest two first. A member is a position in the cluster.

    Args:
        first_groups: the name of each member's group at the start.
        accept: the least chance at which two groups are joined.
        size_bonus: large groups have many pairs that say little, so this times the log of their number is added to
            the pairs' mean log odds.
    """

    def __init__(self, cluster: Cluster, first_groups: np.ndarray, accept: float, size_bonus: float) -> None:
        self._cluster = cluster
        self._accept = accept
        self._size_bonus = size_bonus
        self.doubtful_joins: list[DoubtfulJoin] = []
        # Pairs of members whose groups an answer would join, if they were smaller.
        self._wished: list[tuple[int, int]] = []
        # A label numbers a group from 0, and is its row and its column in the tables below.
        self._group_names, self._labels = np.unique(first_groups, return_inverse=True)

        membership = (self._labels == np.arange(len(self._group_names))[:, None]).astype(float)
        self._sizes = membership.sum(axis=1)
        # Minus infinity marks what is no pair of groups: a group with itself, or with one that was absorbed.
        self._summed_log_odds = membership @ cluster.pair_log_odds @ membership.T
        np.fill_diagonal(self._summed_log_odds, -np.inf)
        self._log_odds = self._mean_with_bonus(self._summed_log_odds, self._sizes[:, None] * self._sizes)

        self._is_barred = membership @ cluster.is_barred @ membership.T > 0
        # A firm conflict in one pair holds two groups, and another word in half of their pairs.
        conflicts = cluster.pair_conflicts
        strengths = np.select([conflicts == NO_CONFLICT, conflicts == OTHER_WORD], [-1, 1], conflicts.size)
        self._conflict_balance = membership @ strengths @ membership.T

    @property
    def _has_conflict(self) -> np.ndarray:
        return self._conflict_balance >= 0

    def join_groups(self) -> None:
        """Join groups until no join is accepted."""
        while True:
            open_log_odds = np.where(self._is_barred | self._has_conflict, -np.inf, self._log_odds)
            left, right = sorted(divmod(int(open_log_odds.argmax()), len(open_log_odds)))
            log_odds = float(open_log_odds[left, right])
            if not is_accepted(log_odds, self._accept):
                return
            if log_odds < _DOUBTFUL_LOG_ODDS:
                self._note_doubt(left, right)
            self._absorb(left, right)

    def follow_answers(self, answered_members: Iterable[int]) -> None:
        """Bring along the group that a member would be in, had an answer "same" not put it into another.

        That could fuse two large entities by one answer. So two large groups are held, until a second answer.
        """
        wishes: Counter[tuple[int, int]] = Counter()
        for member in answered_members:
            own = int(self._labels[member])
            likeliest = self._likeliest_other_group(member)
            if likeliest is None or self._is_barred[own, likeliest]:
                continue
            left, right = sorted((own, likeliest))
            wishes[left, right] += 1
            if self._sizes[[left, right]].min() <= _SMALL_GROUP or wishes[left, right] > 1:
                self._absorb(left, right)
            else:
                self._wished.append((member, int(np.flatnonzero(self._labels == likeliest)[0])))

    def note_open_joins(self) -> None:
        """Note each group's likeliest join among those that were not made, if it is doubtful or held."""
        log_odds = self._log_odds
        log_odds[self._is_barred] = -np.inf
        is_best_of_row = log_odds == log_odds.max(axis=1, keepdims=True)
        is_best_of_column = log_odds == log_odds.max(axis=0)
        is_open = (is_best_of_row | is_best_of_column) & (log_odds > -_DOUBTFUL_LOG_ODDS)
        is_held = log_odds >= 0
        for members in self._wished:
            left, right = sorted(self._labels[list(members)])
            is_open[left, right] = is_held[left, right] = not self._is_barred[left, right]
        for left, right in np.argwhere(is_open).tolist():
            if left < right:
                self._note_doubt(left, right, is_held=bool(is_held[left, right]))

    def _likeliest_other_group(self, member: int) -> int | None:
        """Return the label of another group that a member alone would be joined with, if there is one."""
        label_count = len(self._sizes)
        summed = np.bincount(self._labels, self._cluster.pair_log_odds[member], label_count)
        counts = np.bincount(self._labels, minlength=label_count)
        conflicts = np.bincount(self._labels, self._cluster.pair_conflicts[member] != NO_CONFLICT, label_count)
        log_odds = self._mean_with_bonus(summed, np.maximum(counts, 1))
        log_odds[(counts == 0) | (conflicts > 0)] = -np.inf
        log_odds[self._labels[member]] = -np.inf
        likeliest = int(log_odds.argmax())
        return likeliest if is_accepted(float(log_odds[likeliest]), self._accept) else None

    def groups(self) -> np.ndarray:
        """Return the name of each member's group."""
        return self._group_names[self._labels]

    def member_log_odds(self) -> np.ndarray:
        """Return the log odds that each member belongs with its group, or where it is alone, that it belongs alone."""
        is_mate = self._is_mate()
        mate_counts = is_mate.sum(axis=1)
        summed = np.where(is_mate, self._cluster.pair_log_odds, 0).sum(axis=1)
        of_belonging = self._mean_with_bonus(summed, np.maximum(mate_counts, 1))
        # The odds know nothing of a conflict, so a held join counts as an even chance.
        of_likeliest_join = np.where(self._has_conflict, self._log_odds.clip(max=0), self._log_odds).max(axis=1)
        of_likeliest_join = of_likeliest_join[self._labels]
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

        for table in (self._is_barred, self._conflict_balance):
            table[kept] += table[absorbed]
            table[:, kept] = table[kept]

        summed = self._summed_log_odds
        summed[kept] += summed[absorbed]
        summed[:, kept] = summed[kept]
        summed[absorbed] = summed[:, absorbed] = -np.inf

        log_odds = self._log_odds
        log_odds[absorbed] = log_odds[:, absorbed] = -np.inf
        log_odds[kept] = log_odds[:, kept] = self._mean_with_bonus(summed[kept], self._sizes[kept] * self._sizes)

    def _note_doubt(self, left: int, right: int, *, is_held: bool = False) -> None:
        left_members = np.flatnonzero(self._labels == left)
        right_members = np.flatnonzero(self._labels == right)
        log_odds = float(self._log_odds[left, right])
        self.doubtful_joins.append(DoubtfulJoin(log_odds, self._cluster, left_members, right_members, is_held))
