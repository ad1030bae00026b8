"""A predicted class or number, as a caller sees it."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from cbr.results import frame_html, frame_of
from cbr.retrieval import Match
from cbr.schema import KEY
from cbr.statuses import StatusName

Method: TypeAlias = Literal["auto", "vote", "distance", "regression"]
# A caller's own way to a solution, from the query's values and its most influential cases.
Adaptation: TypeAlias = Callable[[dict[str, Any], list[Match]], Any]
# The share of true numbers that an interval holds, unless the caller asks for another.
COVERAGE = 0.9
_CASES_PRINTED = 5
_LINE_WIDTH = 100
_VALUE_WIDTH = 50


@dataclass(frozen=True)
class Comparable:
    """One case in the adjustment grid of a number.

    Attributes:
        id: the case.
        value: its own value of the target.
        adjustments: what each difference from the query adds. Beside the fields that mattered most, `other fields` has
            the rest, and `other cases` what the similar cases that are not shown add.
        adjusted: its value with the adjustments.
        influence: its share. The solution is the sum of the adjusted values times their shares.
    """

    id: str
    value: float
    adjustments: dict[str, float]
    adjusted: float
    influence: float


@dataclass(frozen=True)
class Solution:
    """A predicted class or number.

    Attributes:
        value: the prediction, or None where no case fits.
        confidence: the chance that it is right; for a number, to within the tolerance.
        cases: the most influential cases.
        influence: each one's share among them. The shares sum to 1.
        votes: each class's share.
        decided_by: the decision behind the answer.
        status: `accepted`, `review` or `no_match`.
        low: the lower end of a number's interval.
        high: the upper end.
        grid: how each of `cases` is adjusted to give a number.
        notes: what keeps it from being accepted, such as a symbol that no case has.
        others: the solution for each further target.
    """

    value: Any
    confidence: float
    cases: list[Match]
    influence: list[float]
    votes: dict[Any, float] | None = None
    decided_by: str | None = None
    status: StatusName = "no_match"
    low: float | None = None
    high: float | None = None
    grid: list[Comparable] = field(default_factory=list)
    notes: tuple[str, ...] = ()
    others: dict[str, "Solution"] = field(default_factory=dict)

    def as_row(self) -> dict[str, Any]:
        """Return it as one row of a table."""
        row = {"cbr_solution": self.value, "cbr_confidence": self.confidence, "cbr_status": self.status}
        if self.low is not None:
            row["cbr_low"] = self.low
            row["cbr_high"] = self.high
        for target, solution in self.others.items():
            for column, value in solution.as_row().items():
                row[f"{column}_{target}"] = value
        return row

    def __repr__(self) -> str:
        """Return a few lines: the answer, its notes, and the cases behind it."""
        answer = f"{_brief(self.value)}, {self.status}, confidence {self.confidence:.2f}"
        if self.low is not None and self.high is not None:
            answer += f", from {_brief(self.low)} to {_brief(self.high)}"
        lines = [f"Solution: {answer}", *self.notes]
        for match, share in zip(self.cases[:_CASES_PRINTED], self.influence, strict=False):
            values = ", ".join(f"{name}: {_brief(value)}" for name, value in match.case.items() if name != KEY)
            lines.append(f"  case {match.id}, influence {share:.2f}: {values}")
        lines += [f"{target}: {_brief(other.value)}, {other.status}" for target, other in self.others.items()]
        return "\n".join(textwrap.shorten(line, _LINE_WIDTH, placeholder=" ...") for line in lines)

    def _repr_html_(self) -> str:
        """Return what a notebook shows: the solution, and below it the adjustment grid or else the cases."""
        if self.grid:
            working = [_grid_row(comparable) for comparable in self.grid]
        else:
            cases_with_shares = zip(self.cases, self.influence, strict=True)
            working = [case.as_row() | {"influence": share} for case, share in cases_with_shares]
        summary_html = frame_html(frame_of([self.as_row()]), "")
        working_html = frame_html(frame_of(working), "")
        return summary_html + working_html


def _brief(value: object) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return text if len(text) <= _VALUE_WIDTH else f"{text[:_VALUE_WIDTH]}..."


def _grid_row(comparable: Comparable) -> dict[str, str | float]:
    return {
        "id": comparable.id,
        "value": comparable.value,
        **comparable.adjustments,
        "adjusted": comparable.adjusted,
        "influence": comparable.influence,
    }
