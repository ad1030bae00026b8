"""Naive Bayes on mixed data. It keeps only sums, so a case at a time gives the same table as all at once."""

from collections import Counter
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import unique_labels

from cbr.estimators.inputs import MISSING_CODE, Features, Label, MixedInput

# No class's variance falls below this share of the variance of all cases.
_LEAST_VARIANCE = 1e-4
# This stands for the logarithm of 0, so that a sample that no class can explain gets equal probabilities.
_LEAST_LOG_SCORE = -1e300

# A categorical feature's position, and the code of its value.
_Category = tuple[int, int]


class _Gaussian(NamedTuple):
    mean: np.ndarray
    covariance: np.ndarray


class _ClassStatistics:
    """The sufficient statistics of one class.

    Attributes:
        sums: three matrices over each pair of numeric features. For the samples that have both, these hold their
            count, the sum of the first feature, and the sum of the products.
        category_counts: the samples with a category, by that category and a parent category or None.
        feature_counts: the samples with any value of a categorical feature, by that feature and a parent or None.
    """

    def __init__(self, numeric_feature_count: int) -> None:
        self.sample_count = 0
        self.sums = np.zeros((3, numeric_feature_count, numeric_feature_count))
        self.category_counts: Counter[tuple[_Category, _Category | None]] = Counter()
        self.feature_counts: Counter[tuple[int, _Category | None]] = Counter()

    def add(self, numbers: np.ndarray, codes: np.ndarray, *, pairwise: bool) -> None:
        """Count these samples. Only with `pairwise` are categories counted under each parent too."""
        self.sample_count += len(codes)
        is_present = (~np.isnan(numbers)).astype(float)
        values = np.nan_to_num(numbers)
        self.sums += [is_present.T @ is_present, values.T @ is_present, values.T @ values]
        for row in codes.tolist():
            categories = [(feature, code) for feature, code in enumerate(row) if code != MISSING_CODE]
            parents = [None, *categories] if pairwise else [None]
            for parent in parents:
                self.category_counts.update((category, parent) for category in categories)
                self.feature_counts.update((feature, parent) for feature, _ in categories)

    @property
    def has_values(self) -> np.ndarray:
        """Whether any sample had a value, for each numeric feature."""
        return np.diag(self.sums[0]) > 0


class NaiveBayes(ClassifierMixin, MixedInput):
    """Naive Bayes classifier for mixed data: counts for categorical features, and a Gaussian for numeric ones.

    A missing value is left out of the likelihood.

    Args:
        smoothing: what is added to each category's count. 1 is Laplace smoothing.
        pairwise: whether features may depend on each other. Numeric ones then have a full covariance matrix, and
            categorical ones use averaged one-dependence estimators (AODE).
    """

    def __init__(self, smoothing: float = 1.0, pairwise: bool = False) -> None:
        self.smoothing = smoothing
        self.pairwise = pairwise

    def fit(self, X: Features, y: ArrayLike) -> Self:
        """Fit the model to the samples X and their targets y."""
        self.__dict__.pop("classes_", None)
        return self.partial_fit(X, y)

    def partial_fit(self, X: Features, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Add these samples to what was learned. `classes` may name some that have no sample yet."""
        is_first_call = not hasattr(self, "classes_")
        numbers, codes = self._encoded(X, reset=is_first_call, add_categories=True)
        targets = self._targets(codes, y)
        self._add_classes(targets, classes)
        if is_first_call:
            # Sums are taken around the first sample, which keeps large numbers exact.
            self.origin_ = np.nan_to_num(numbers[0])
            self.statistics_: dict[Label, _ClassStatistics] = {}
        for label in self.classes_.tolist():
            statistics = self.statistics_.setdefault(label, _ClassStatistics(numbers.shape[1]))
            is_of_class = targets == label
            statistics.add(numbers[is_of_class] - self.origin_, codes[is_of_class], pairwise=self.pairwise)
        return self

    def _add_classes(self, targets: np.ndarray, declared_classes: ArrayLike | None) -> None:
        sources = (targets, declared_classes, getattr(self, "classes_", None))
        labels = unique_labels(*(source for source in sources if source is not None))
        self.classes_ = labels.astype(object) if targets.dtype == object else labels

    def scores(self, X: Features) -> np.ndarray:
        """Return each sample's joint likelihood with each class: the prior times the likelihood."""
        return np.exp(self._joint_log_likelihood(X))

    def predict_proba(self, X: Features) -> np.ndarray:
        """Return each sample's probability of each class, in the order of `classes_`."""
        log_scores = np.maximum(self._joint_log_likelihood(X), _LEAST_LOG_SCORE)
        odds = np.exp(log_scores - log_scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, X: Features) -> np.ndarray:
        """Return the predicted class of each sample."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _joint_log_likelihood(self, X: Features) -> np.ndarray:
        numbers, codes = self._encoded(X, reset=False)
        classes = [self.statistics_[label] for label in self.classes_.tolist()]
        overall = _gaussian_of(np.sum([statistics.sums for statistics in classes], axis=0))
        sample_counts = [statistics.sample_count for statistics in classes]
        log_likelihoods = []
        with np.errstate(divide="ignore"):
            log_priors = np.log(sample_counts) - np.log(sum(sample_counts))
            for statistics in classes:
                numeric = self._numeric_log_likelihood(statistics, numbers - self.origin_, overall)
                categorical = [self._categorical_log_likelihood(statistics, row) for row in codes.tolist()]
                log_likelihoods.append(numeric + np.array(categorical))
        return log_priors + np.column_stack(log_likelihoods)

    def _numeric_log_likelihood(
        self, statistics: _ClassStatistics, numbers: np.ndarray, overall: _Gaussian
    ) -> np.ndarray:
        """Return each sample's log density under one class. A feature that the class lacks is as in all classes."""
        overall_variances = np.diag(overall.covariance)
        scale = np.sqrt(np.where(overall_variances > 0, overall_variances, 1))
        gaussian = _gaussian_of(statistics.sums)
        mean = np.where(statistics.has_values, gaussian.mean, overall.mean)
        offsets = (numbers - mean) / scale
        covariance = gaussian.covariance / np.outer(scale, scale) + np.diag(~statistics.has_values)
        if self.pairwise:
            return _multivariate_log_density(offsets, covariance, scale)
        log_densities = _normal_log_density(offsets, np.diag(covariance)) - np.log(scale)
        return np.nansum(log_densities, axis=1)

    def _categorical_log_likelihood(self, statistics: _ClassStatistics, codes: list[int]) -> float:
        """Return one sample's log probability under one class. An unseen category counts as missing."""
        categories = [(feature, code) for feature, code in enumerate(codes) if 0 <= code < len(self.symbols_[feature])]
        if not (self.pairwise and categories):
            return sum(self._log_probability(statistics, category) for category in categories)
        # There is one model for each feature, in which all the others depend on it.
        models = []
        for parent in categories:
            children = (category for category in categories if category != parent)
            log_of_children = sum(self._log_probability(statistics, child, parent) for child in children)
            models.append(self._log_probability(statistics, parent) + log_of_children)
        return logsumexp(models) - np.log(len(models))

    def _log_probability(
        self, statistics: _ClassStatistics, category: _Category, parent: _Category | None = None
    ) -> float:
        """Return the smoothed log probability of a category in a class, given any parent category."""
        feature, _ = category
        count = statistics.category_counts[category, parent] + self.smoothing
        total = statistics.feature_counts[feature, parent] + self.smoothing * len(self.symbols_[feature])
        return np.log(count / total) if total else -np.inf


def _gaussian_of(sums: np.ndarray) -> _Gaussian:
    """Estimate a Gaussian from the `sums` of `_ClassStatistics`."""
    counts = np.maximum(sums[0], 1)
    means = sums[1] / counts
    mean_products = sums[2] / counts
    return _Gaussian(np.diag(means), mean_products - means * means.T)


def _multivariate_log_density(offsets: np.ndarray, covariance: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return each sample's log density over the features that it has. The inputs are in units of `scale`."""
    log_densities = np.zeros(len(offsets))
    if not offsets.size:
        return log_densities
    is_present = ~np.isnan(offsets)
    for features in np.unique(is_present, axis=0):
        samples = (is_present == features).all(axis=1)
        variances, axes = np.linalg.eigh(covariance[np.ix_(features, features)])
        rotated = offsets[np.ix_(samples, features)] @ axes
        by_axis = _normal_log_density(rotated, variances) - np.log(scale[features])
        log_densities[samples] = by_axis.sum(axis=1)
    return log_densities


def _normal_log_density(offsets: np.ndarray, variances: np.ndarray) -> np.ndarray:
    variances = np.maximum(variances, _LEAST_VARIANCE)
    log_normaliser = np.log(2 * np.pi * variances)
    return -(offsets**2 / variances + log_normaliser) / 2
