"""An outcome in words: its fields, its line, its message and its changes."""

import re
from typing import Any

from cbr.address import faults
from cbr.address.fields import FIELDS, STREET_FIELDS, words_of
from cbr.address.index.streets import door_order
from cbr.address.match import statuses
from cbr.address.output import changes, formatting, reasons
from cbr.address.output.outcome import Outcome
from cbr.address.parse.masking import without_plus_four

_UNIT_NOT_LISTED = faults.NUMBER_ABSENT | faults.UNIT_UNVERIFIED | faults.UNIT_UNKNOWN | faults.UNIT_MISSING
_STREET_DOUBT = faults.of_field("street", "street_type", "directional") & ~faults.OMISSIONS
_CITY_DOUBT = faults.CITY_UNKNOWN | faults.CITY_RELATED | faults.CITY_TYPO
_PART_NAMES = {"street_type": "street type", "zip": "ZIP", "directional": "direction", "text": "extra words"}


def fields(outcome: Outcome) -> dict[str, Any]:
    """Return the answer part by part. What the list cannot vouch for is as typed: an unlisted number or unit."""
    case = outcome.unlisted.fields if outcome.unlisted else outcome.shown_case or {}
    parts = {field: case.get(field) for field in FIELDS}
    candidate = outcome.candidate
    if not candidate or not candidate.faults & _UNIT_NOT_LISTED:
        return parts
    unit = candidate.unit.removeprefix("# ")
    designated = re.fullmatch(r"([A-Z]{2,}) (\S+)", unit)
    parts["unit_type"] = designated[1] if designated else None
    parts["unit"] = designated[2] if designated else unit or None
    parts["unit_suffix"] = None
    if candidate.faults & faults.NUMBER_ABSENT:
        parts["number"] = candidate.door
        parts["number_suffix"] = None
        # The last four digits are the neighbour's own.
        parts["zip"] = parts["zip"] and without_plus_four(parts["zip"])
    return parts


def line(outcome: Outcome, parts: dict[str, Any]) -> str | None:
    """Return the answer as one line, from its `fields`."""
    if outcome.unlisted:
        return outcome.unlisted.address
    return formatting.address(parts) or None


def message(outcome: Outcome) -> str | None:
    """Return why the answer is not accepted, as a sentence."""
    if outcome.reason is None:
        return "Accepted as the building. The unit is not confirmed." if _is_only_building(outcome) else None
    if outcome.unlisted and outcome.unlisted.message:
        return outcome.unlisted.message
    if outcome.reason != "unknown_number" or not outcome.candidate:
        return reasons.MESSAGES[outcome.reason]
    doors = [formatting.door(building.address.case()) for building in outcome.neighbours]
    nearest = ", ".join(sorted(doors, key=door_order))
    sentence = f"The street has no number {outcome.candidate.door}. The nearest listed: {nearest}."
    if outcome.location and outcome.location.between:
        return f"{sentence} It is placed {outcome.location.between}."
    return sentence


def notes(outcome: Outcome, answer_line: str | None) -> list[str]:
    """Return what differs from the typed text."""
    search = outcome.search
    if search.typed.is_overlong:
        return ["the text is too long to be an address"]
    if outcome.candidate and outcome.shown_case:
        by_part = changes.changes(outcome.candidate, search.typed, outcome.shown_case)
        if outcome.is_chosen_by_point:
            by_part.append("the row's own coordinates rule out the others that fit")
        return [*by_part, "accepted as the building"] if _is_only_building(outcome) else by_part
    is_rewritten = outcome.unlisted.is_repaired if outcome.unlisted else outcome.case is not None
    if is_rewritten and answer_line:
        return [f"address: {search.text.strip()} -> {answer_line}"]
    return []


def doubt(outcome: Outcome, key: str) -> str | None:
    """Name a doubt. A rule can settle a street's or a city's spelling for many doors. Any other is of one text."""
    has_no_list = not outcome.finder.vocabulary.states
    if outcome.is_decided or outcome.reason == reasons.OUT_OF_AREA or (outcome.location and has_no_list):
        return None
    if outcome.status not in (statuses.REVIEW, statuses.NO_MATCH) or outcome.is_overruled:
        return f"text {key}"
    if outcome.reason == reasons.FAR_FROM_POINT and outcome.candidate:
        return f"far {outcome.candidate.door} {outcome.candidate.reading.phrase}, for {outcome.candidate.segment.key}"
    if outcome.found & faults.RULE_DOUBTS and outcome.shown_case:
        return f"rule {outcome.decided_by}, for {words_of(outcome.shown_case, (*STREET_FIELDS, 'city'))}"
    if not outcome.candidate or not outcome.shown_case:
        return "street " + re.sub(r" [,%]|@ ", "", outcome.search.typed.masked)
    phrase, context = outcome.candidate.reading
    city = " ".join(context.place.city)
    if outcome.found & _STREET_DOUBT:
        return f"street {phrase}, {city}" if city else f"street {phrase}"
    if outcome.found & _CITY_DOUBT:
        return f"city {city} for {outcome.shown_case['city']}"
    return f"text {key}"


def _is_only_building(outcome: Outcome) -> bool:
    return bool(outcome.found & faults.UNIT_OPEN) and outcome.accepted


def repairs(outcome: Outcome) -> list[str]:
    """Return the changes with which the engine has accepted an answer, such as `street: MIAN -> MAIN`."""
    is_repaired = outcome.found & ~(faults.FORMATTING | faults.UNIT_UNVERIFIED) and not outcome.is_decided
    return notes(outcome, None) if is_repaired and outcome.accepted else []


def repaired_parts(outcome: Outcome) -> list[str]:
    """Return the parts that those changes are about, such as `street` and `ZIP`."""
    if outcome.status != statuses.CORRECTED or outcome.is_decided:
        return []
    fields_repaired = [fault.field for fault in faults.faults_in(outcome.found & ~faults.FORMATTING)]
    return [_PART_NAMES.get(field, field) for field in dict.fromkeys(fields_repaired)]
