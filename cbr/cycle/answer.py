"""One answer, as a caller sees it in any domain."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cbr.retrieval import Match


@dataclass(frozen=True)
class Reason:
    """How one part of the query compares with the case. A cost of 2.3 makes the case ten times less likely.

    `typed` is the query's value, and `listed` the case's.
    """

    field: str
    typed: str
    listed: str
    note: str
    cost: float


@dataclass(frozen=True)
class Alternative:
    """Something else that the query could mean. `id` is what goes into `cbr_decision` to choose it."""

    id: str
    label: str
    confidence: float | None = None


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What a query means, how sure that is, and why.

    Attributes:
        text: the query, as one line.
        status: `accepted`, `review` or `no_match`, or a status of the domain's own.
        accepted: whether the answer needs no check by a person.
        id: the best case, even when the answer is not accepted.
        label: the answer, as one line.
        confidence: the chance that it is right.
        case: the stored case of that id.
        value: what reuse makes of the case, such as a predicted number or an address's fields.
        adapted: whether the answer is no stored case, so that `id` is only the nearest one.
        notes: what differs from the query, in words.
        reasons: the evidence, part by part.
        alternatives: the rivals, likeliest first.
        matches: the most similar cases field by field, where the answer rests on them.
        decided_by: the decision or rule behind the answer.
        reason: why the answer is not accepted, as a fixed word if the domain has such. Unrelated to `reasons`.
        message: the same, as a sentence.
        lat: the latitude in WGS 84, if the answer's location is certain.
        lon: the longitude.
        located: how the place was found.
    """

    text: str
    status: str
    accepted: bool
    id: str | None
    label: str | None = None
    confidence: float
    case: dict[str, Any] | None
    value: Any = None
    adapted: bool = False
    notes: list[str] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)
    alternatives: list[Alternative] = field(default_factory=list)
    matches: "list[Match]" = field(default_factory=list)
    decided_by: str | None = None
    reason: str | None = None
    message: str | None = None
    lat: float | None = None
    lon: float | None = None
    located: str | None = None

    def as_row(self) -> dict[str, Any]:
        """Return it as one row of a table. The best case is in `cbr_id` if accepted, else in `cbr_suggested_id`."""
        return {
            "cbr_text": self.text,
            "cbr_status": self.status,
            "cbr_id": self.id if self.accepted else None,
            "cbr_suggested_id": None if self.accepted else self.id,
            "cbr_label": self.label,
            "cbr_confidence": self.confidence,
            "cbr_reason": self.reason,
        }
