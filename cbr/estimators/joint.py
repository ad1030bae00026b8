"""A joint probability table over categorical variables."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import product

from cbr.errors import InputError, unknown
from cbr.schema import GivenRows, Rows

# One value for each of some variables.
Combination = tuple[Hashable, ...]


class JointTable:
    """A joint probability table.

    Args:
        rows: observations, with a column for each variable.
        weights: each row's probability or count. By default the rows weigh the same.
    """

    def __init__(self, rows: Rows, weights: Sequence[float] | None = None) -> None:
        table = GivenRows(rows)
        weights = [1.0] * table.count if weights is None else list(weights)
        total = sum(weights)
        if len(weights) != table.count or min(weights, default=0) < 0 or not total:
            raise InputError(f"Give one weight for each of the {table.count} rows: none below 0, and not all 0.")
        self._names = list(table.columns)
        self._probabilities: dict[Combination, float] = defaultdict(float)
        combinations = zip(*table.columns.values(), strict=True)
        for combination, weight in zip(combinations, weights, strict=True):
            self._probabilities[combination] += weight / total

    def marginal(self, *names: str) -> dict[Combination, float]:
        """Return the probability of each combination of these variables' values."""
        positions = [self._position(name) for name in names]
        totals: dict[Combination, float] = defaultdict(float)
        for combination, probability in self._probabilities.items():
            values = tuple(combination[position] for position in positions)
            totals[values] += probability
        return dict(totals)

    def probability(self, event: Mapping[str, Hashable], given: Mapping[str, Hashable] | None = None) -> float:
        """Return P(event | given). Each maps variables to their values."""
        condition = given or {}
        of_condition = self.marginal(*condition).get(tuple(condition.values()), 0)
        if not of_condition:
            raise InputError(f"The condition {dict(condition)} never holds.")
        of_both = self.marginal(*event, *condition).get((*event.values(), *condition.values()), 0)
        return of_both / of_condition

    def independent(self, first: str, second: str, given: Sequence[str] = (), tolerance: float = 1e-9) -> bool:
        """Say whether two variables are conditionally independent: P(a, b | c) = P(a | c) P(b | c) for all values."""
        of_both = self.marginal(first, second, *given)
        of_first = self.marginal(first, *given)
        of_second = self.marginal(second, *given)
        pairs = list(product(self.marginal(first), self.marginal(second)))
        for condition, of_condition in self.marginal(*given).items():
            if not of_condition:
                continue
            for first_value, second_value in pairs:
                joint = of_both.get(first_value + second_value + condition, 0) / of_condition
                first_alone = of_first.get(first_value + condition, 0) / of_condition
                second_alone = of_second.get(second_value + condition, 0) / of_condition
                if abs(joint - first_alone * second_alone) > tolerance:
                    return False
        return True

    def _position(self, name: str) -> int:
        if name not in self._names:
            raise InputError(unknown("variable", name, self._names))
        return self._names.index(name)
