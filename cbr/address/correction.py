"""One answer, as a caller sees it."""

from dataclasses import dataclass
from typing import Any

from cbr.address.verdicts import ACCEPTED, Status


@dataclass(frozen=True)
class Reason:
    """How one part of the typed text compares with the case. A cost of 2.3 makes the case ten times less likely."""

    field: str
    typed: str
    listed: str
    note: str
    cost: float


@dataclass(frozen=True)
class Candidate:
    id: str
    address: str
    confidence: float


@dataclass(frozen=True)
class Correction:
    """`id` is the best candidate even when the answer is not accepted, and `confidence` its chance of being right."""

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

    @property
    def accepted(self) -> bool:
        return self.status in ACCEPTED
