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
        ranks = [_rank_of_first_right(ids, right_ids) for ids, right_ids in zip(ranked.ids, truths, strict=True)]
        has_truth = np.array([bool(right_ids) for right_ids in truths])
        answered = np.array([bool(ids) for ids in ranked.ids])
        return cls(np.array(ranks, dtype=float), has_truth, answered, ranked.confidence, ranked.accepted & answered)

    def take(self, rows: np.ndarray) -> "Outcomes":
        """Return the outcomes of these queries."""
        return Outcomes(*(column[rows] for column in vars(self).values()))

    @property
    def right(self) -> np.ndarray:
        """Whether each query's first id is right."""
        return self.rank == 1

    def figures(self) -> Figures:
        """Return the figures of a report."""
        matches = int(self.has_truth.sum())
        accepted = int(self.accepted.sum())
        resolved = int((self.right & self.accepted).sum())
        answers_above_cut, right_above_cut = self._cuts()
        is_precise = right_above_cut >= _STRICT_PRECISION * answers_above_cut
        reciprocal_ranks = 1 / self.rank

        def of_matches(count: float) -> float | None:
            return percent(count / matches) if matches else None

        return {
            "queries": len(self.rank),
            "top1": of_matches(self.right.sum()),
            "interval": share_interval(self.right.sum() / matches, matches) if matches else None,
            "recall_at_k": of_matches(np.isfinite(self.rank).sum()),
            "mrr": round(float(reciprocal_ranks.sum() / matches), 4) if matches else None,
            "resolved": of_matches(resolved),
            "precision": percent(resolved / accepted) if accepted else None,
            "wrong": accepted - resolved,
            "f1": percent(2 * resolved / (accepted + matches)) if accepted + matches else None,
            "at_99.5": of_matches(right_above_cut[is_precise].max(initial=0)),
            "ece": round(self._expected_calibration_error(), 4),
        }

    def _expected_calibration_error(self) -> float:
        gaps = [band["queries"] * abs(band["confidence"] - band["right"]) for band in self.calibration()]
        answers = int(self.answered.sum())
        return sum(gaps) / max(answers, 1)

    def coverage(self) -> list[Figures]:
        """Return, at each cut on the confidence, the share of all queries that it accepts, and their precision."""
        answers_above_cut, right_above_cut = self._cuts()
        cut_count = len(answers_above_cut)
        drawn_cuts = np.linspace(0, cut_count - 1, min(cut_count, _CURVE_POINTS)).round().astype(int)
        points = []
        for cut in drawn_cuts:
            coverage = answers_above_cut[cut] / len(self.rank)
            precision = right_above_cut[cut] / answers_above_cut[cut]
            points.append({"coverage": percent(coverage), "precision": percent(precision)})
        return points

    def calibration(self) -> list[Figures]:
        """Return, for each band of confidence, how often the answers were right."""
        confidence = self.confidence[self.answered]
        right = self.right[self.answered]
        band_of_answer = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
        bands = []
        for band in np.unique(band_of_answer):
            in_band = band_of_answer == band
            mean_confidence = float(confidence[in_band].mean())
            share_right = float(right[in_band].mean())
            bands.append({"confidence": mean_confidence, "right": share_right, "queries": int(in_band.sum())})
        return bands

    def _cuts(self) -> tuple[np.ndarray, np.ndarray]:
        """Count the answers, and the right ones, at or above each distinct confidence, from the highest down."""
        _, level = np.unique(-self.confidence[self.answered], return_inverse=True)
        answers_at_level = np.bincount(level)
        right_at_level = np.bincount(level, self.right[self.answered])
        return answers_at_level.cumsum(), right_at_level.cumsum()


def _rank_of_first_right(ids: Sequence[str], right_ids: Sequence[str]) -> float:
    for rank, case_id in enumerate(ids, 1):
        if case_id in right_ids:
            return rank
    return np.inf
