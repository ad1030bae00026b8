"""What a domain supplies if it answers one line of text at a time, from search data on disk.

Nothing on this way imports Polars or NumPy, so that one query, or a helping process, starts at once.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from cbr.cycle.acceptance import PricedCandidate, Verdict
from cbr.cycle.answer import Answer
from cbr.cycle.evidence import Evidence
from cbr.earth import Point
from cbr.store.decisions import Case, Decision

# The columns of `LineAnswer.overview`. An accepted answer has a line in `repairs` for each change, and in `repaired`
# for each part that was changed.
OVERVIEW = {
    **dict.fromkeys(["id", "status", "decided_by", "label", "reason", "located", "repaired", "repairs"], str),
    **dict.fromkeys(["confidence", "lat", "lon", "margin", "distance"], float),
}
Points = Sequence[Point | None]


class LineSearch(Protocol):
    """What one line could mean."""

    # The cost of "none of these".
    none_cost: float

    @property
    def candidates(self) -> Sequence[PricedCandidate]:
        """The candidates, the best first."""


Judge = Callable[[LineSearch], Verdict]


class LineAnswer(Protocol):
    """The answer to one line."""

    # The `Domain.key` of the line, which the cycle sets.
    key: str

    @property
    def accepted(self) -> bool:
        """Whether it needs no check by a person."""

    def remember(self, decision: Decision, case: Case | None) -> None:
        """Put a decision in place of the engine's own answer. Its case is None for "none of these"."""

    def reopen(self, decision: Decision) -> None:
        """Send an accepted answer to review, as the decision on its line has lapsed."""

    def explained(self) -> Answer:
        """Return it with all its reasons."""

    def overview(self) -> Mapping[str, Any]:
        """Return its value for each of `OVERVIEW`."""

    def result_row(self, keep: Sequence[str]) -> list[Any]:
        """Return its value for each of `LineMatcher.result_columns`."""

    def vetoes_by_case(self) -> Mapping[str, Sequence[Evidence]]:
        """Return the vetoes against each case that was a candidate, by its id, the likeliest first."""

    def doubt(self) -> str | None:
        """Return what is in doubt, such as its street, or None where a review cannot help."""

    def mentions(self) -> Iterable[str]:
        """Return the terms by which a rule could change it. See `ReviewHints.terms_of`."""


class LineMatcher(Protocol):
    """Finds the candidates of one line, and words the answer once the cycle has judged them."""

    def reading(self) -> AbstractContextManager[object]:
        """Return a context within which a few searches in a row are quicker."""

    def search(self, text: str, judge: Judge) -> tuple[LineSearch, Verdict]:
        """Return a line's candidates with the cycle's verdict. It may search again where a first one leaves a doubt."""

    def answer(self, search: Any, verdict: Verdict) -> LineAnswer:
        """Return the answer that a verdict stands for."""

    def complete(self, answers: Sequence[Any]) -> None:
        """Add what is best worked out for many answers together, once their decisions are applied."""

    def beside_points(self, answers: Sequence[Any], points: Points, judge: Judge) -> list[LineAnswer]:
        """Return the answer of each row, given that of its line and the place that the row gives of itself."""

    def result_columns(self, keep: Sequence[str]) -> dict[str, type]:
        """Return the type of each result column by its name, less `cbr_`. `keep` names columns of the cases to add."""
