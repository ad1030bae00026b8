"""The answer to one address, in each form in which the cycle asks for it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from cbr.address import faults
from cbr.address.fields import FIELDS, ID
from cbr.address.match import statuses
from cbr.address.match.candidates import Search
from cbr.address.match.finder import CandidateFinder
from cbr.address.output import changes, formatting, wording
from cbr.address.output.outcome import SEPARATOR, Case, Outcome
from cbr.address.output.rivals import CONFIDENCE_DIGITS
from cbr.cycle.acceptance import Verdict
from cbr.cycle.answer import Alternative, Answer
from cbr.cycle.evidence import Evidence

_COLUMNS: dict[str, type] = {
    **dict.fromkeys(["status", ID, "suggested_id", "address"], str),
    "confidence": float,
    **dict.fromkeys(["reason", "message", *FIELDS, "changes", "alternatives", "decided_by"], str),
    "lat": float,
    "lon": float,
    "located": str,
    "distance": int,
    "margin": float,
}
# A kept column of one of these names becomes `cbr_list_NAME`. Kept coordinates fill `cbr_lat` and `cbr_lon`.
_TAKEN_NAMES = {*_COLUMNS, "edition", "input_check", "decision"}
_COORDINATE_POSITIONS = {name: list(_COLUMNS).index(name) for name in ("lat", "lon")}


def result_columns(keep: Sequence[str]) -> dict[str, type]:
    """Return the type of each result column by its name, with some of the list's columns kept."""
    columns = dict(_COLUMNS)
    for name in keep:
        is_taken = name in _TAKEN_NAMES and name not in _COORDINATE_POSITIONS
        columns[f"list_{name}" if is_taken else name] = str
    return columns


def evidence_of(fault: faults.Fault) -> Evidence:
    """Return a fault as the cycle knows it."""
    veto = statuses.REVIEW if fault.bit & faults.VETOES else None
    is_fixed = bool(fault.bit & faults.FIXED)
    return Evidence(fault.name, faults.DEFAULT_COSTS[fault.bit], fault.field, fault.says, veto, is_fixed)


class AddressAnswer(Outcome):
    """An outcome as the cycle's `LineAnswer`. `shown` gives a stored case the Python values that a caller expects."""

    def __init__(
        self,
        search: Search,
        verdict: Verdict,
        finder: CandidateFinder,
        by_building: bool,
        shown: Callable[[Case], dict[str, Any]],
    ) -> None:
        super().__init__(search, verdict, finder, by_building)
        self.key = ""
        self._shown = shown

    def explained(self) -> Answer:
        fields = wording.fields(self)
        line = wording.line(self, fields)
        lat, lon, located = self._place()
        reasons = []
        if self.candidate and self.shown_case:
            reasons = changes.reasons(self.candidate, self.search.typed, self.shown_case, self.finder.costs)
        return Answer(
            text=self.search.text,
            status=self.status,
            accepted=self.accepted,
            id=self.case[ID] if self.case else None,
            label=line,
            confidence=round(self.confidence, CONFIDENCE_DIGITS),
            case=self._shown(self.case) if self.case else None,
            value=fields,
            adapted=self.status == statuses.UNKNOWN_NUMBER,
            notes=wording.notes(self, line),
            reasons=reasons,
            alternatives=[Alternative(*formatting.label(address), chance) for address, chance in self.rivals()],
            decided_by=self.decided_by,
            reason=self.reason,
            message=wording.message(self),
            lat=lat,
            lon=lon,
            located=located,
        )

    def overview(self) -> Mapping[str, Any]:
        lat, lon, located = self._place()
        return {
            "id": self.case[ID] if self.case else None,
            "status": self.status,
            "decided_by": self.decided_by,
            "label": wording.line(self, wording.fields(self)),
            "reason": self.reason,
            "located": located,
            "confidence": round(self.confidence, CONFIDENCE_DIGITS),
            "lat": lat,
            "lon": lon,
            "margin": self.location.margin if self.location else None,
            "distance": self.distance,
            "repaired": "\n".join(wording.repaired_parts(self)) or None,
            "repairs": "\n".join(wording.repairs(self)) or None,
        }

    def result_row(self, keep: Sequence[str]) -> list[Any]:
        fields = wording.fields(self)
        line = wording.line(self, fields)
        case_id = self.case[ID] if self.case else None
        is_accepted = self.accepted
        alternatives = [": ".join(formatting.label(rival.address)) for rival in self.rivals()]
        row = [
            self.status,
            case_id if is_accepted else None,
            None if is_accepted else case_id,
            line,
            round(self.confidence, CONFIDENCE_DIGITS),
            self.reason,
            wording.message(self),
            *fields.values(),
            SEPARATOR.join(wording.notes(self, line)) or None,
            SEPARATOR.join(alternatives) or None,
            self.decided_by,
            *self._place(),
            None if self.distance is None else round(self.distance),
            self.location.margin if self.location else None,
        ]
        for name in keep:
            value = self.case[name] if self.case and is_accepted else None
            if name not in _COORDINATE_POSITIONS:
                row.append(value)
                continue
            position = _COORDINATE_POSITIONS[name]
            coordinate = row[position]
            row[position] = value or (None if coordinate is None else str(coordinate))
        return row

    def vetoes_by_case(self) -> Mapping[str, Sequence[Evidence]]:
        vetoes_by_id = {}
        for candidate in self.search.candidates:
            if candidate.address:
                vetoes = faults.faults_in(candidate.faults & faults.VETOES)
                vetoes_by_id[candidate.address.id] = [evidence_of(fault) for fault in vetoes]
        return vetoes_by_id

    def doubt(self) -> str | None:
        return wording.doubt(self, self.key)

    def mentions(self) -> Iterable[str]:
        # A rule may also change the quick search that a wider one has replaced.
        quick_readings = self.finder.reader.readings(self.search.typed.masked, False)
        readings = {*quick_readings, *self.search.readings}
        return {term for reading in readings for term in self.finder.rules.terms_in(reading)}

    def _place(self) -> tuple[float | None, float | None, str | None]:
        """Return the latitude, the longitude and how they were found."""
        if self.location is None:
            return None, None, None
        return self.location.point.lat, self.location.point.lon, self.location.kind
