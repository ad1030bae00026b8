"""What refitting needs of a way to learn."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbr.learning import Model
from cbr.schema import Queries

DECISIONS = "decisions"
LABELS = "labelled queries"
_LEAST_CHANCE = 0.001
_LEAST_GAIN = 1e-6


@dataclass(frozen=True)
class Examples:
    """Queries, each with the ids of its right cases. `source` is `DECISIONS` or `LABELS`."""

    queries: Queries
    truths: Sequence[Sequence[str]]
    source: str


class Training(ABC):
    """A way to fit a model to some of `count` examples and to test it on the others. `rival` is the model to beat."""

    count: int
    rival: Model
    fewest = 10
    score_name = "chance given to the right answer"

    @abstractmethod
    def fit(self, rows: np.ndarray) -> Model:
        """Return the model that the examples at these positions teach."""

    @abstractmethod
    def test(self, model: Model, seen: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        """Return the model's results on the held-out examples."""

    def score(self, results: np.ndarray) -> float:
        """Return the geometric mean of the chances. A plain mean would reward a model for being too sure."""
        if not len(results):
            return 0.0
        log_chances = np.log(np.maximum(results, _LEAST_CHANCE))
        return float(np.exp(log_chances.mean()))

    def is_gain(self, before: float, after: float) -> bool:
        """Say whether the new model is to be kept."""
        return after > before + _LEAST_GAIN


def folds(count: int, parts: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the seen and the held-out positions of each fold of a cross-validation. The seed is fixed."""
    fold_count = min(parts, count)
    fold_of_example = np.random.default_rng(0).permutation(count) % fold_count
    splits = []
    for fold in range(fold_count):
        is_held_out = fold_of_example == fold
        splits.append((np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)))
    return splits
