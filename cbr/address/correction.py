"""The answer for one address, as `Corrector` gives it."""

from dataclasses import dataclass
from typing import Any, cast

from cbr.address.match.statuses import ACCEPTED, Status
from cbr.cycle.answer import Answer, Reason


@dataclass(frozen=True)
class Candidate:
    """A listed address that a text could mean, with its chance of being the one."""

    id: str
    address: str
    confidence: float


@dataclass(frozen=True)
class Correction:
    """What a typed address means, how sure that is, and why.

    Attributes:
        text: the address as it was typed.
        status: one of the eight statuses.
        id: the best case, even when the answer is not accepted.
        address: the answer, as one line.
        confidence: the chance that the case is right.
        fields: the answer, part by part.
        changes: what differs from the typed text, in words.
        reasons: the evidence, part by part.
        alternatives: the rivals, likeliest first.
        decided_by: the decision or rule behind the answer.
        case: the stored case of that id.
        reason: why the answer is not accepted, as a fixed word.
        message: the same, as a sentence.
        lat: the latitude in WGS 84, where the place is sure. That does not make the answer accepted.
        lon: the longitude.
        located: `point`, `interpolated`, `range`, `corner` or `block`.
    """

    text: str
    status: Status
    id: str | None
    address: str | None
    confidence: float
    fields: dict[str, str | None]
    changes: list[str]
    reasons: list[Reason]
    alternatives: list[Candidate]
    decided_by: str | None
    case: dict[str, Any] | None
    reason: str | None = None
    message: str | None = None
    lat: float | None = None
    lon: float | None = None
    located: str | None = None

    @classmethod
    def of(cls, answer: Answer) -> "Correction":
        """Return an `Answer` of the address domain under the names of an address."""
        rivals = [Candidate(rival.id, rival.label, rival.confidence or 0.0) for rival in answer.alternatives]
        return cls(
            text=answer.text,
            status=cast(Status, answer.status),
            id=answer.id,
            address=answer.label,
            confidence=answer.confidence,
            fields=answer.value,
            changes=answer.notes,
            reasons=answer.reasons,
            alternatives=rivals,
            decided_by=answer.decided_by,
            case=answer.case,
            reason=answer.reason,
            message=answer.message,
            lat=answer.lat,
            lon=answer.lon,
            located=answer.located,
        )

    @property
    def accepted(self) -> bool:
        """Whether the answer needs no check by a person."""
        return self.status in ACCEPTED
