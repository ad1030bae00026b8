"""The cases that a base can do without: duplicates, noisy ones (edited NN) and redundant ones (condensed NN)."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from cbr.cycle.memory import Memory
from cbr.cycle.training import folds
from cbr.cycle.view import View
from cbr.learning import Model
from cbr.records.reasoner import Reasoner, score_name
from cbr.records.solve import influence, targets
from cbr.records.solve.solved_cases import solved_cases
from cbr.records.weights import as_held_out
from cbr.retrieval import Index
from cbr.schema import KEY

# A case is noisy when its neighbours give its own solution less than this share of the vote.
_NOISY = 0.05
# Condensing keeps a case until the kept ones give its solution this share.
_SURE = 0.9
# Condensing looks at the cases in this many batches, and each batch sees what the earlier ones kept.
_ROUNDS = 30
_FOLDS = 5
_TOLERATED_SPREADS = 0.125
_FEWEST_SOLVED_CASES = 10
_CASES_PER_BLOCK = 500


@dataclass(frozen=True)
class Pruning:
    """The cases that a base can do without.

    Attributes:
        duplicates: the ids of the cases that equal an earlier one.
        noisy: those whose neighbours nearly all have another class.
        redundant: those whose solution the kept cases give anyway.
        size_before: the number of cases.
        size_after: the number that are kept.
        score: the name of what `before` and `after` measure. A base with no target has none.
        before: the cross-validated score with all cases.
        after: the same, with pruning inside each fold.
        action: the action that removed the cases, if they were removed.
    """

    duplicates: list[str]
    noisy: list[str]
    redundant: list[str]
    size_before: int
    size_after: int
    score: str | None = None
    before: float | None = None
    after: float | None = None
    action: int | None = None

    @property
    def ids(self) -> list[str]:
        """The ids of all of them."""
        return [*self.duplicates, *self.noisy, *self.redundant]


class _Spare(NamedTuple):
    """The ids of needless cases, by reason."""

    duplicates: list[str]
    noisy: list[str]
    redundant: list[str]


def plan(view: View, memory: Memory) -> Pruning:
    """Find the cases to prune, and score the base with and without them. A decided case stays."""
    index = view.whole
    decided_ids = {decision.case_id for decision in memory.decisions}

    def undecided(ids: list[str]) -> list[str]:
        return [case_id for case_id in ids if case_id not in decided_ids]

    duplicates, noisy, redundant = map(undecided, _spare_cases(index, view.model))
    size_before = index.cases.height
    size_after = size_before - len(duplicates) - len(noisy) - len(redundant)
    pruning = Pruning(duplicates, noisy, redundant, size_before, size_after)
    if index.schema.target is None:
        return pruning

    before, after = _cross_validated_scores(index)
    return replace(pruning, score=score_name(index.schema), before=before, after=after)


def _cross_validated_scores(index: Index) -> tuple[float, float]:
    """Return the score on held-out cases without pruning, and that with it."""
    targets.require_learnable(index)
    solved = index.cases.filter(targets.solutions(index).is_not_null())
    scores_before = []
    scores_after = []
    for seen_rows, held_out_rows in folds(solved.height, _FOLDS):
        seen = index.subset(solved[seen_rows])
        held_out = index.subset(solved[held_out_rows])
        model = targets.learn_from_target(seen)
        spare = _spare_cases(seen, model)
        is_spare = pl.col(KEY).is_in([*spare.duplicates, *spare.noisy, *spare.redundant])
        pruned = index.subset(seen.cases.filter(~is_spare))
        scores_before.append(Reasoner(seen, model).score(held_out))
        scores_after.append(Reasoner(pruned, model).score(held_out))
    return float(np.mean(scores_before)), float(np.mean(scores_after))


def _spare_cases(index: Index, model: Model) -> _Spare:
    all_values = pl.struct(pl.exclude(KEY))
    is_original = index.cases.select(all_values.is_first_distinct()).to_series()
    duplicates = index.cases[KEY].filter(~is_original).to_list()
    if index.schema.target is None:
        return _Spare(duplicates, [], [])

    is_solved = targets.solutions(index).is_not_null()
    distinct = index.subset(index.cases.filter(is_original & is_solved))
    if distinct.cases.height < _FEWEST_SOLVED_CASES:
        return _Spare(duplicates, [], [])

    support = _support(distinct, model, np.arange(distinct.cases.height), among=None)
    is_seed = _seeds(distinct, support)
    is_noisy = (support < _NOISY) & ~is_seed
    if index.schema.predicts_number:
        # An unusual number may be the only sign of a trend, so none counts as noise.
        is_noisy[:] = False
    is_kept = _condensed(distinct, model, is_seed, is_eligible=~is_noisy)

    ids = distinct.cases[KEY]
    noisy = ids.filter(is_noisy).to_list()
    redundant = ids.filter(~is_noisy & ~is_kept).to_list()
    return _Spare(duplicates, noisy, redundant)


def _seeds(index: Index, support: np.ndarray) -> np.ndarray:
    """Mark each class's most typical case, so that no class is lost. For numbers, the lowest and the highest."""
    solutions = targets.solutions(index)
    if index.schema.predicts_number:
        seeds = np.array([solutions.arg_min(), solutions.arg_max()])
    else:
        most_typical_first = np.argsort(-support, kind="stable")
        is_first_of_class = solutions.gather(most_typical_first).is_first_distinct().to_numpy()
        seeds = most_typical_first[is_first_of_class]
    is_seed = np.zeros(len(support), dtype=bool)
    is_seed[seeds] = True
    return is_seed


def _condensed(index: Index, model: Model, is_seed: np.ndarray, is_eligible: np.ndarray) -> np.ndarray:
    """Mark the cases to keep: the seeds, and each eligible case that those kept before it do not bear out."""
    is_kept = is_seed.copy()
    waiting = np.flatnonzero(is_eligible & ~is_seed)
    shuffled = np.random.default_rng(0).permutation(waiting)
    # A last pass over all catches the cases that later additions have turned wrong.
    batches = [*np.array_split(shuffled, _ROUNDS), waiting]
    for batch in batches:
        not_kept = batch[~is_kept[batch]]
        if len(not_kept):
            is_unsure = _support(index, model, not_kept, among=is_kept) < _SURE
            is_kept[not_kept[is_unsure]] = True
    return is_kept


def _support(index: Index, model: Model, positions: np.ndarray, among: np.ndarray | None) -> np.ndarray:
    """Return how far the other cases, or those `among` them, bear out each of these cases' solutions. 1 is fully."""
    predicts_number = index.schema.predicts_number
    solutions = targets.solutions(index)
    outcomes = solutions.to_numpy() if predicts_number else solutions.rank("dense").to_numpy()
    schema = model.applied(index.schema)

    supports = []
    for block in np.array_split(positions, len(positions) // _CASES_PER_BLOCK + 1):
        queries = as_held_out(index, block)
        neighbours = targets.left_out(index, schema, block, queries, influence.NEIGHBOURS, among)
        weights = influence.influences(index, queries, neighbours, model.blends)
        neighbour_outcomes = outcomes[neighbours.positions]
        if predicts_number:
            predictions = (weights * neighbour_outcomes).sum(axis=1)
            errors = np.abs(predictions - outcomes[block])
            # An error of this size has just the support `_SURE`.
            tolerated_error = _TOLERATED_SPREADS * solved_cases(index).scale.spread or 1
            supports.append(1 - errors * (1 - _SURE) / tolerated_error)
        else:
            has_same_class = neighbour_outcomes == outcomes[block, None]
            supports.append((weights * has_same_class).sum(axis=1))
    return np.concatenate(supports)
