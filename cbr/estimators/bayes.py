"""Naive Bayes on mixed data. It keeps only sums, so a case at a time gives the same table as all at once."""

from collections import Counter
from typing import Any, Self

import numpy as np
from scipy.special import logsumexp
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import unique_labels

from cbr.estimators.inputs import MixedInput

# No class's variance falls below this share of the variance of all cases.
_LEAST_VARIANCE = 1e-4


class NaiveBayes(ClassifierMixin, MixedInput):
    """A naive Bayes classifier for mixed data.

    Counts for symbols, a Gaussian for numbers. A gap is unknown, and is left out.

    With `pairwise`, numbers covary, and the symbols are averaged over models in which all depend on one of them.
    """

    def __init__(self, smoothing: float = 1.0, pairwise: bool = False) -> None:
        self.smoothing = smoothing
        self.pairwise = pairwise

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows of X and their solutions y."""
        self.__dict__.pop("classes_", None)
        return self.partial_fit(X, y)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add these rows to what was learned. `classes` may name some that have no row yet."""
        is_first = not hasattr(self, "classes_")
        numbers, codes = self._encoded(X, reset=is_first, grow=True)
        y = self._targets(codes, y)
        named = [y, *([] if classes is None else [classes]), *([] if is_first else [self.classes_])]
        self.classes_ = unique_labels(*named).astype(y.dtype) if y.dtype == object else unique_labels(*named)
        if is_first:
            # Sums are taken around the first case, which keeps large numbers exact.
            self.origin_ = np.nan_to_num(numbers[0])
            self.tallies_: dict[Any, _Tally] = {}
        for label in self.classes_.tolist():
            tally = self.tallies_.setdefault(label, _Tally(numbers.shape[1]))
            tally.add(numbers[y == label] - self.origin_, codes[y == label], pairs=self.pairwise)
        return self

    def scores(self, X: Any) -> np.ndarray:
        """The prior times the likelihood, for each class."""
        return np.exp(self._log_scores(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's chance of each of `classes_`."""
        scores = np.maximum(self._log_scores(X), -1e300)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """Return the predicted solution of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _log_scores(self, X: Any) -> np.ndarray:
        numbers, codes = self._encoded(X, reset=False)
        tallies = [self.tallies_[label] for label in self.classes_.tolist()]
        overall = _moments(sum(tally.sums for tally in tallies))
        with np.errstate(divide="ignore"):
            priors = np.log([tally.cases for tally in tallies]) - np.log(sum(tally.cases for tally in tallies))
            parts = [self._of_numbers(t, numbers - self.origin_, overall) + self._of_symbols(t, codes) for t in tallies]
        return priors + np.column_stack(parts)

    def _of_numbers(self, tally: "_Tally", numbers: np.ndarray, overall: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        unit = np.sqrt(np.where(np.diag(overall[1]) > 0, np.diag(overall[1]), 1))
        mean, covariance = _moments(tally.sums)
        is_seen = np.diag(tally.sums[0]) > 0
        offsets = (numbers - np.where(is_seen, mean, overall[0])) / unit
        covariance = covariance / np.outer(unit, unit) + np.diag(~is_seen)
        if not self.pairwise:
            return np.nansum(_log_normal(offsets, np.diag(covariance)) - np.log(unit), axis=1)
        scores = np.zeros(len(numbers))
        for known in np.unique(~np.isnan(offsets), axis=0) if offsets.size else ():
            rows = (~np.isnan(offsets) == known).all(axis=1)
            variances, axes = np.linalg.eigh(covariance[np.ix_(known, known)])
            scores[rows] = (_log_normal(offsets[np.ix_(rows, known)] @ axes, variances) - np.log(unit[known])).sum(
                axis=1
            )
        return scores

    def _of_symbols(self, tally: "_Tally", codes: np.ndarray) -> np.ndarray:
        def log_chance(at: int, code: int, *parent: int) -> float:
            total = tally.counts[at, None, *parent] + self.smoothing * len(self.symbols_[at])
            return np.log((tally.counts[at, code, *parent] + self.smoothing) / total) if total else -np.inf

        scores = []
        for row in codes.tolist():
            known = [(at, code) for at, code in enumerate(row) if 0 <= code < len(self.symbols_[at])]
            if not (self.pairwise and known):
                scores.append(sum(log_chance(*value) for value in known))
                continue
            models = [log_chance(*top) + sum(log_chance(*v, *top) for v in known if v != top) for top in known]
            scores.append(logsumexp(models) - np.log(len(known)))
        return np.array(scores)


class _Tally:
    """One class's sums. For each pair of numbers: the cases that have both, the first's sum, and the products'."""

    def __init__(self, numbers: int) -> None:
        self.cases = 0
        self.sums = np.zeros((3, numbers, numbers))
        self.counts: Counter[tuple[int | None, ...]] = Counter()

    def add(self, numbers: np.ndarray, codes: np.ndarray, *, pairs: bool) -> None:
        self.cases += len(codes)
        has, values = (~np.isnan(numbers)).astype(float), np.nan_to_num(numbers)
        self.sums += [has.T @ has, values.T @ has, values.T @ values]
        for row in codes.tolist():
            known = [(at, code) for at, code in enumerate(row) if code >= 0]
            for parent in [(), *known] if pairs else [()]:
                self.counts.update((at, value, *parent) for at, code in known for value in (code, None))


def _moments(sums: Any) -> tuple[np.ndarray, np.ndarray]:
    means, products = sums[1:] / np.maximum(sums[0], 1)
    return np.diag(means), products - means * means.T


def _log_normal(offsets: np.ndarray, variances: np.ndarray) -> np.ndarray:
    variances = np.maximum(variances, _LEAST_VARIANCE)
    return -(offsets**2 / variances + np.log(2 * np.pi * variances)) / 2
