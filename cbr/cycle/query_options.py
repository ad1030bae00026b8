"""What a caller may ask for beside the queries themselves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cbr.cycle.acceptance import require_threshold
from cbr.cycle.solution import COVERAGE, Adaptation
from cbr.errors import InputError
from cbr.schema.fields import Tolerance, read_tolerance

# How many cases an answer shows, its own included, unless the caller says.
USUAL_K = 5


@dataclass(frozen=True, kw_only=True)
class QueryOptions:
    """The options of one call. Every domain heeds `accept` and `k`. The others are for plain tables.

    Attributes:
        accept: the least confidence that is accepted, in place of the domain's own threshold.
        k: how many cases are wanted, or how many take part in a solution.
        where: hard filters, such as `{"price": {"<=": 9000}}`.
        weights: fields' weights, in place of the learned ones.
        min_similarity: leaves out the cases that are less similar.
        method: how the cases' solutions are combined.
        coverage: the share of true numbers that intervals should hold.
        adapt: the caller's own function from a query and its cases to a solution.
        tolerance: how far off a number may be and still count as right, in place of the target's own setting.
        class_weights: what a vote for each class counts for, in place of the target's own setting.
    """

    accept: float | None = None
    k: int | None = None
    where: Mapping[str, Any] | None = None
    weights: Mapping[str, float] | None = None
    min_similarity: float = 0
    method: str = "auto"
    coverage: float = COVERAGE
    adapt: Adaptation | None = None
    tolerance: Tolerance | None = None
    class_weights: Mapping[Any, float] | str | None = None

    def __post_init__(self) -> None:
        require_threshold(self.accept)
        if not 0 <= self.min_similarity <= 1:
            raise InputError(f"The least similarity must lie from 0 to 1, not {self.min_similarity}.")
        if self.tolerance is not None:
            try:
                read_tolerance(self.tolerance)
            except ValueError as problem:
                raise InputError(f"{str(problem).capitalize()}.") from None
        if not 0.5 <= self.coverage <= 0.995:
            raise InputError(f"An interval's coverage must lie from 0.5 to 0.995, not {self.coverage}.")

    @property
    def cases_shown(self) -> int:
        """How many cases an answer shows, its own included."""
        return USUAL_K if self.k is None else self.k


NO_OPTIONS = QueryOptions()
