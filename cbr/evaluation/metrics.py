"""Figures for predicted classes and numbers."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cbr.records.solve.rare_classes import rare_among

ENGINE = "case-based"
_Z_95 = 1.96
Figures = dict[str, Any]


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix.

    `counts` has a row for each true class and a column for each predicted one. A share of nothing is None.
    """

    classes: list[Any]
    counts: list[list[int]]

    @classmethod
    def of(cls, truth: Iterable[Any], predicted: Iterable[Any]) -> "Confusion":
        """Count the pairs of true and predicted classes."""
        pair_counts = Counter(zip(truth, predicted, strict=True))
        classes = sorted({label for pair in pair_counts for label in pair})
        counts = []
        for true_class in classes:
            counts.append([pair_counts[true_class, predicted_class] for predicted_class in classes])
        return cls(classes, counts)

    @property
    def accuracy(self) -> float:
        """The share of right predictions."""
        return float(np.trace(self.counts) / np.sum(self.counts))

    @property
    def error_rate(self) -> float:
        """The share of wrong predictions."""
        return 1 - self.accuracy

    @property
    def balanced_accuracy(self) -> float:
        """The mean of the classes' recalls, so that a rare class counts as much as a common one."""
        counts = np.array(self.counts)
        sizes = counts.sum(axis=1)
        return float(np.mean(counts.diagonal()[sizes > 0] / sizes[sizes > 0]))

    @property
    def has_rare_class(self) -> bool:
        """Whether one class has most of the cases, and several times as many as another."""
        sizes = np.sum(self.counts, axis=1)
        return bool(rare_among(sizes / sizes.sum()).any())

    def rates(self, positive: Any) -> dict[str, float | None]:
        """Return precision, recall and their negative twins, for one class against the rest."""
        counts = np.array(self.counts)
        position = self.classes.index(positive)
        total = int(counts.sum())
        true_positives = int(counts[position, position])
        predicted_positives = int(counts[:, position].sum())
        positives = int(counts[position].sum())
        true_negatives = total - predicted_positives - positives + true_positives
        fractions = {
            "precision": (true_positives, predicted_positives),
            "recall": (true_positives, positives),
            "negative_precision": (true_negatives, total - predicted_positives),
            "negative_recall": (true_negatives, total - positives),
        }
        return {name: part / whole if whole else None for name, (part, whole) in fractions.items()}


def percent(share: float | None) -> float | None:
    """Return a share in percent, to two places."""
    return None if share is None else round(100 * float(share), 2)


def share_interval(share: float, count: int) -> list[float | None]:
    """Return Wilson's 95% interval for a share of `count` trials, in percent."""
    pull = _Z_95**2 / count
    centre = share + pull / 2
    variance = (share * (1 - share) + pull / 4) / count
    margin = _Z_95 * np.sqrt(variance)
    low = max(0, centre - margin) / (1 + pull)
    high = (centre + margin) / (1 + pull)
    return [percent(low), percent(high)]


def class_figures(confusion: Confusion, distinct: int) -> Figures:
    """Return the figures of a classifier. A case that was tested several times narrows the interval only once."""
    # Beside a rare class, a high accuracy says little.
    leading = {"balanced_accuracy": percent(confusion.balanced_accuracy)} if confusion.has_rare_class else {}
    return leading | {
        "accuracy": percent(confusion.accuracy),
        "interval": share_interval(confusion.accuracy, distinct),
        "error_rate": percent(confusion.error_rate),
    }


def number_figures(errors: np.ndarray, distinct: int) -> Figures:
    """Return the figures of a regressor."""
    sizes = np.abs(errors)
    mean = float(sizes.mean())
    margin = float(_Z_95 * sizes.std() / np.sqrt(distinct))
    return {
        "mae": mean,
        "interval": [max(0.0, mean - margin), mean + margin],
        "rmse": float(np.sqrt((sizes**2).mean())),
    }
