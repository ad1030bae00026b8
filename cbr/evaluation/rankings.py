"""Figures for ranked answers to labelled queries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbr.evaluation.metrics import Figures, percent, share_interval

_BINS = 10
_CURVE_POINTS = 200
_STRICT_PRECISION = 0.995


@dataclass(frozen=True)
class Ranked:
    """For each query: ids with the best first, the confidence in the best, and whether it was accepted."""

    ids: list[list[str]]
    confidence: np.ndarray
    accepted: np.ndarray


@dataclass(frozen=True)
class Outcomes:
    """How each query was answered. `rank` is that of the first right id, or infinity."""

    rank: np.ndarray
    has_truth: np.ndarray
    answered: np.ndarray
    confidence: np.ndarray
    accepted: np.ndarray

    @classmethod
    def of(cls, ranked: Ranked, truths: Sequence[Sequence[str]]) -> "Outcomes":
        """Compare rankings with the right ids."""
        pairs = zip(ranked.ids, truths, strict=True)
        rank = [next((at for at, key in enumerate(ids, 1) if key in truth), np.inf) for ids, truth in pairs]
        has_truth, answered = (np.array(list(map(bool, side))) for side in (truths, ranked.ids))
        return cls(np.array(rank, dtype=float), has_truth, answered, ranked.confidence, ranked.accepted & answered)

    def take(self, rows: np.ndarray) -> "Outcomes":
        """Return the outcomes of these queries."""
        return Outcomes(*(column[rows] for column in vars(self).values()))

    @property
    def right(self) -> np.ndarray:
        """Whether each query's first id is right."""
        return self.rank == 1

    def figures(self) -> Figures:
        """Return the figures of a report."""
        matches, accepted = int(self.has_truth.sum()), int(self.accepted.sum())
        resolved, (seen, good) = int((self.right & self.accepted).sum()), self._cuts()

        def of_matches(count: float) -> float | None:
            return percent(count / matches) if matches else None

        gaps = [row["queries"] * abs(row["confidence"] - row["right"]) for row in self.calibration()]
        return {
            "queries": len(self.rank),
            "top1": of_matches(self.right.sum()),
            "interval": share_interval(self.right.sum() / matches, matches) if matches else None,
            "recall_at_k": of_matches(np.isfinite(self.rank).sum()),
            "mrr": round(float((1 / self.rank).sum() / matches), 4) if matches else None,
            "resolved": of_matches(resolved),
            "precision": percent(resolved / accepted) if accepted else None,
            "wrong": accepted - resolved,
            "f1": percent(2 * resolved / (accepted + matches)) if accepted + matches else None,
            "at_99.5": of_matches(good[good >= _STRICT_PRECISION * seen].max(initial=0)),
            "ece": round(sum(gaps) / max(int(self.answered.sum()), 1), 4),
        }

    def coverage(self) -> list[Figures]:
        """At each cut on the confidence: the share of all queries that it accepts, and their precision."""
        seen, good = self._cuts()
        shown = np.linspace(0, len(seen) - 1, min(len(seen), _CURVE_POINTS)).round().astype(int)
        return [
            {"coverage": percent(seen[at] / len(self.rank)), "precision": percent(good[at] / seen[at])} for at in shown
        ]

    def calibration(self) -> list[Figures]:
        """Return, for each band of confidence, how often the answers were right."""
        confidence, right = self.confidence[self.answered], self.right[self.answered]
        bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
        return [
            {"confidence": float(confidence[own].mean()), "right": float(right[own].mean()), "queries": int(own.sum())}
            for own in (bins == number for number in np.unique(bins))
        ]

    def _cuts(self) -> tuple[np.ndarray, np.ndarray]:
        """Answers and right answers so far, by falling confidence. Equal confidences cannot be cut apart."""
        _, level = np.unique(-self.confidence[self.answered], return_inverse=True)
        return np.bincount(level).cumsum(), np.bincount(level, self.right[self.answered]).cumsum()
