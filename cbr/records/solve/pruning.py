"""The cases that a base can do without: duplicates, noisy ones (edited NN) and redundant ones (condensed NN)."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from cbr.cycle import reuse
from cbr.cycle.domain import Domain
from cbr.cycle.training import folds
from cbr.errors import InputError
from cbr.learning import Model
from cbr.records.reasoner import Reasoner, score_name
from cbr.records.solve import influence, targets
from cbr.records.weights import as_held_out
from cbr.retrieval import Index
from cbr.schema import KEY

# A case is noisy when its neighbours give its own solution less than this share of the vote.
_NOISY = 0.05
# Condensing keeps a case until the kept ones give its solution this share.
_SURE = 0.9
_ROUNDS = 30


@dataclass(frozen=True)
class Pruning:
    """The cases that a base can do without.

    Ids by reason. The scores come from pruning inside cross-validation; a base with no target has none.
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


def plan(domain: Domain) -> Pruning:
    """Find the cases to prune, and score the base with and without them. A decided case stays."""
    view, index = domain.view, domain.view.whole
    if not domain.can_prune:
        raise InputError(f"This base holds an official {index.schema.domain} list, from which nothing is ever pruned.")
    protected = {decision.case_id for decision in domain.memory.decisions}
    found = [[key for key in ids if key not in protected] for ids in _spare(index, view.model)]
    sizes = index.cases.height, index.cases.height - sum(map(len, found))
    if index.schema.target is None:
        return Pruning(found[0], found[1], found[2], *sizes)
    targets.require_learnable(index)
    solved, scores = index.cases.filter(targets.solutions(index).is_not_null()), []
    for seen, held in folds(solved.height, 5):
        part, tested = index.subset(solved[seen]), index.subset(solved[held])
        model = targets.learn_from_target(part)
        spare = [key for ids in _spare(part, model) for key in ids]
        pruned = index.subset(part.cases.filter(~pl.col(KEY).is_in(spare)))
        scores.append([Reasoner(cases, model).score(tested) for cases in (part, pruned)])
    before, after = np.mean(scores, axis=0).tolist()
    return Pruning(found[0], found[1], found[2], *sizes, score_name(index.schema), before, after)


def _spare(index: Index, model: Model) -> tuple[list[str], list[str], list[str]]:
    is_first = index.cases.select(pl.struct(pl.exclude(KEY)).is_first_distinct()).to_series()
    duplicates = index.cases[KEY].filter(~is_first).to_list()
    if index.schema.target is None:
        return duplicates, [], []
    distinct = index.subset(index.cases.filter(is_first & targets.solutions(index).is_not_null()))
    if distinct.cases.height < 10:
        return duplicates, [], []
    support = _support(distinct, model, np.arange(distinct.cases.height), None)
    seeds = _seeds(distinct, support)
    is_noisy = (support < _NOISY) & ~seeds & (not index.schema.predicts_number)
    is_kept = _condensed(distinct, model, seeds, ~is_noisy)
    ids = distinct.cases[KEY]
    return duplicates, ids.filter(is_noisy).to_list(), ids.filter(~is_noisy & ~is_kept).to_list()


def _seeds(index: Index, support: np.ndarray) -> np.ndarray:
    """Each class's most typical case, so that no class is lost. For numbers, the lowest and the highest."""
    target, is_seed = targets.solutions(index), np.zeros(len(support), dtype=bool)
    if index.schema.predicts_number:
        is_seed[np.array([target.arg_min(), target.arg_max()])] = True
    else:
        order = np.argsort(-support, kind="stable")
        is_seed[order[target.gather(order).is_first_distinct().to_numpy()]] = True
    return is_seed


def _condensed(index: Index, model: Model, is_kept: np.ndarray, is_eligible: np.ndarray) -> np.ndarray:
    is_kept, chance = is_kept.copy(), np.random.default_rng(0)
    waiting = np.flatnonzero(is_eligible & ~is_kept)
    for batch in [*np.array_split(chance.permutation(waiting), _ROUNDS), waiting]:
        if len(batch := batch[~is_kept[batch]]):
            is_kept[batch[_support(index, model, batch, is_kept) < _SURE]] = True
    return is_kept


def _support(index: Index, model: Model, positions: np.ndarray, among: np.ndarray | None) -> np.ndarray:
    """How far the other cases bear out each of these cases' solutions, from 0 to 1."""
    target, parts = targets.solutions(index), []
    answers = (target if index.schema.predicts_number else target.rank("dense")).to_numpy()
    for block in np.array_split(positions, len(positions) // 500 + 1):
        queries = as_held_out(index, block)
        found = targets.left_out(index, model.applied(index.schema), block, queries, influence.NEIGHBOURS, among)
        weights = influence.influences(index, queries, found, model.blends)
        if index.schema.predicts_number:
            errors = np.abs((weights * answers[found.positions]).sum(axis=1) - answers[block])
            parts.append(1 - errors * (1 - _SURE) / (reuse.NEAR * answers.std() / 2 or 1))
        else:
            parts.append((weights * (answers[found.positions] == answers[block, None])).sum(axis=1))
    return np.concatenate(parts)
