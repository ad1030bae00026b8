"""Figures for predicted classes and numbers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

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
        pairs = list(zip(truth, predicted, strict=True))
        classes = sorted({label for pair in pairs for label in pair})
        places, counts = {label: at for at, label in enumerate(classes)}, [[0] * len(classes) for _ in classes]
        for true, said in pairs:
            counts[places[true]][places[said]] += 1
        return cls(classes, counts)

    @property
    def accuracy(self) -> float:
        """The share of right predictions."""
        return float(np.trace(self.counts) / np.sum(self.counts))

    @property
    def error_rate(self) -> float:
        """The share of wrong predictions."""
        return 1 - self.accuracy

    def rates(self, positive: Any) -> dict[str, float | None]:
        """Precision, recall and their negative twins, for one class against the rest."""
        counts, at = np.array(self.counts), self.classes.index(positive)
        hits, said, true, total = map(int, (counts[at, at], counts[:, at].sum(), counts[at].sum(), counts.sum()))
        rejections = total - said - true + hits
        parts = {
            "precision": (hits, said),
            "recall": (hits, true),
            "negative_precision": (rejections, total - said),
            "negative_recall": (rejections, total - true),
        }
        return {name: part / whole if whole else None for name, (part, whole) in parts.items()}


def percent(share: float | None) -> float | None:
    """Return a share in percent, to two places."""
    return None if share is None else round(100 * float(share), 2)


def share_interval(share: float, count: int) -> list[float | None]:
    """Wilson's 95% interval, in percent."""
    pull = _Z_95**2 / count
    margin = _Z_95 * np.sqrt((share * (1 - share) + pull / 4) / count)
    return [percent(max(0, share + pull / 2 + sign * margin) / (1 + pull)) for sign in (-1, 1)]


def class_figures(confusion: Confusion, distinct: int) -> Figures:
    """Return the figures of a classifier. A case that was tested several times narrows the interval only once."""
    return {
        "accuracy": percent(confusion.accuracy),
        "interval": share_interval(confusion.accuracy, distinct),
        "error_rate": percent(confusion.error_rate),
    }


def number_figures(errors: np.ndarray, distinct: int) -> Figures:
    """Return the figures of a regressor."""
    sizes = np.abs(errors)
    mean, margin = float(sizes.mean()), float(_Z_95 * sizes.std() / np.sqrt(distinct))
    return {
        "mae": mean,
        "interval": [max(0.0, mean - margin), mean + margin],
        "rmse": float(np.sqrt((sizes**2).mean())),
    }
