"""A joint probability table over symbols."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from cbr.errors import InputError, unknown
from cbr.schema import GivenRows, Rows


class JointTable:
    """A joint probability table. Rows are cases, or with `weights` the table's cells and their probabilities."""

    def __init__(self, rows: Rows, weights: Sequence[float] | None = None) -> None:
        given = GivenRows(rows)
        weights = [1.0] * given.count if weights is None else list(weights)
        if len(weights) != given.count or min(weights, default=0) < 0 or not sum(weights):
            raise InputError(f"Give one weight for each of the {given.count} rows: none below 0, and not all 0.")
        self._names, total = list(given.columns), sum(weights)
        self._cells: dict[tuple[Any, ...], float] = {}
        for cell, weight in zip(zip(*given.columns.values(), strict=True), weights, strict=True):
            self._cells[cell] = self._cells.get(cell, 0) + weight / total

    def marginal(self, *names: str) -> dict[tuple[Any, ...], float]:
        """The probability of each combination of these variables."""
        places = [self._place(name) for name in names]
        totals: Counter[Any] = Counter()
        for cell, probability in self._cells.items():
            totals[tuple(cell[place] for place in places)] += probability  # type: ignore[assignment]
        return dict(totals)

    def probability(self, event: Mapping[str, Any], given: Mapping[str, Any] | None = None) -> float:
        """Return the probability of these values, given those."""
        given = given or {}
        condition = self.marginal(*given).get(tuple(given.values()), 0)
        if not condition:
            raise InputError(f"The condition {dict(given)} never holds.")
        return self.marginal(*event, *given).get((*event.values(), *given.values()), 0) / condition

    def independent(self, first: str, second: str, given: Sequence[str] = (), tolerance: float = 1e-9) -> bool:
        """Say whether two variables are independent, given some others."""
        both, left, right = (self.marginal(*names, *given) for names in ([first, second], [first], [second]))
        return all(
            abs(both.get((*a, *b, *c), 0) / chance - left.get((*a, *c), 0) * right.get((*b, *c), 0) / chance**2)
            <= tolerance
            for a, b, (c, chance) in product(self.marginal(first), self.marginal(second), self.marginal(*given).items())
            if chance
        )

    def _place(self, name: str) -> int:
        if name not in self._names:
            raise InputError(unknown("variable", name, self._names))
        return self._names.index(name)
