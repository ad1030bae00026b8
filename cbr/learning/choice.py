"""The one learner: raise the softmax probability of the right options among each query's own.

Options lie in one array, query after query. "None of these" is an option like any other.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

# The number of past gradients that L-BFGS keeps.
_MEMORY = 10
_OPTIONS_SAMPLED = 20_000


@dataclass(frozen=True)
class Choices:
    """Examples to learn from: a row of features per option, where each query's options start, and which are right."""

    features: np.ndarray
    starts: np.ndarray
    # From 0 to 1 for each option. Every query needs one above 0.
    right: np.ndarray

    @classmethod
    def from_grid(cls, features: np.ndarray, offered: np.ndarray, right: np.ndarray) -> "Choices":
        """From arrays with a row per query. Queries with no right option are left out."""
        offered = offered & (right * offered > 0).any(axis=1, keepdims=True)
        counts = offered.sum(axis=1)
        counts = counts[counts > 0]
        return cls(features[offered], np.cumsum(counts) - counts, right[offered].astype(float))

    def loss(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log-likelihood, and its gradient."""
        chances = softmax((self.features @ weights.astype(self.features.dtype)).astype(float), self.starts)
        wanted = (chances + 1e-300) * self.right
        totals = np.add.reduceat(wanted, self.starts) + 1e-305
        pull = chances - wanted / spread(totals, self.starts, len(chances))
        return float(-np.log(totals).sum()), (pull.astype(self.features.dtype) @ self.features).astype(float)


def spread(per_query: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    """Repeat each query's value for each of its options."""
    return np.repeat(per_query, np.diff(starts, append=length))


def softmax(logits: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return each option's chance within its query."""
    if not len(starts):
        return logits
    odds = np.exp(logits - spread(np.maximum.reduceat(logits, starts), starts, len(logits)))
    return odds / spread(np.add.reduceat(odds, starts), starts, len(logits))


def fit(
    choices: Choices, prior: np.ndarray, stiffness: np.ndarray | float, lowest: np.ndarray | float = 0, steps: int = 100
) -> np.ndarray:
    """The best weights, each held to its prior by a spring of that stiffness, and none below `lowest`."""
    if not len(choices.starts):
        return prior
    # In units of each feature's spread, all directions are about equally steep.
    sample = choices.features[:: max(1, len(choices.features) // 20_000)]
    unit = 1 / np.sqrt(len(choices.starts) * sample.var(axis=0, dtype=float) / 4 + stiffness + 1e-9)

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = choices.loss(scaled * unit)
        offset = scaled * unit - prior
        return loss + float(np.sum(stiffness * offset**2)) / 2, (gradient + stiffness * offset) * unit

    return _minimise(objective, prior / unit, lowest / unit, steps) * unit


def _minimise(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray, lowest: np.ndarray, steps: int
) -> np.ndarray:
    from scipy.optimize import Bounds, minimize
    from threadpoolctl import threadpool_limits

    # One thread gives the same sums on every machine, and is no slower at this size.
    with threadpool_limits(1):
        options = {"maxiter": steps, "ftol": 1e-6, "maxcor": _MEMORY}
        return minimize(objective, start, jac=True, method="L-BFGS-B", bounds=Bounds(lowest), options=options).x
