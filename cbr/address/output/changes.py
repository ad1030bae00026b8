"""What was typed beside what the list has, part by part."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from cbr.address import faults
from cbr.address.fields import STREET_FIELDS, UNIT_FIELDS, words_of
from cbr.address.match.candidates import Candidate
from cbr.address.output import formatting
from cbr.address.parse.masking import MaskedText
from cbr.cycle.answer import Reason

Case = Mapping[str, Any]
_PARTS = ("number", "directional", "street", "street_type", "unit", "city", "state", "zip", "status", "text", "rule")
_FAULTS_BY_PART = {part: faults.of_field(part) for part in _PARTS}
_ROUTE = (
    faults.ROUTE_UNSAID
    | faults.ROUTE_SYSTEM
    | faults.ROUTE_WRONG
    | faults.ROUTE_BRANCH
    | faults.ROUTE_TYPO
    | faults.ROUTE_COUNTY
)
# These changes are shown for the street as a whole.
_WHOLE_STREET = faults.STREET_RULE | faults.DIRECTION_MOVED | _ROUTE
_OTHER_NUMBER = _FAULTS_BY_PART["number"] & ~(faults.NUMBER_ABSENT | faults.NUMBER_BEYOND | faults.FORMATTING)
_OTHER_NAME = _FAULTS_BY_PART["street"] & ~(faults.FORMATTING | faults.STREET_RIVALLED | faults.STREET_UNLISTED)
_OTHER_CITY = _FAULTS_BY_PART["city"] & ~(faults.URBANIZATION_OTHER | faults.CITY_UNVERIFIED)
_ANY_STREET_PART = faults.of_field("directional", "street", "street_type")
_ANY_PLACE_PART = faults.of_field("city", "state", "zip")
_UNIT_STATES = {
    faults.UNIT_UNVERIFIED: "{} is unverified",
    faults.UNIT_UNKNOWN: "{} is not listed here",
    faults.UNIT_SEVERAL: "{} fits several",
    faults.UNIT_MISSING: "none was typed",
}


def changes(candidate: Candidate, typed: MaskedText, case: Case) -> list[str]:
    """Describe the changes from the typed parts to a case's, such as `street: MIAN -> MAIN`."""
    found = candidate.faults
    notes = []
    if found & faults.NUMBER_ABSENT:
        notes.append(f"number: {candidate.door} is not in the list")
    if found & _OTHER_NUMBER:
        notes.append(_change("number", candidate.door, formatting.door(case)))
    if found & _ANY_STREET_PART:
        notes += _street_changes(candidate, case)
    if found & _FAULTS_BY_PART["unit"]:
        notes += [f"unit: {state.format(candidate.unit)}" for fault, state in _UNIT_STATES.items() if found & fault]
    if found & _ANY_PLACE_PART:
        notes += _place_changes(candidate, typed, case)
    ignored = candidate.reading.context.ignored
    if ignored:
        notes.append(f"ignored: {typed.unmasked(ignored)}")
    return notes


def reasons(candidate: Candidate, typed: MaskedText, case: Case, costs: faults.Costs) -> list[Reason]:
    """Return how each typed part compares with the case's."""
    context = candidate.reading.context
    directional, name, street_type = candidate.phrase_parts()
    listed_number = "" if candidate.faults & faults.NUMBER_ABSENT else formatting.door(case)
    typed_and_listed = {
        "number": (candidate.door, listed_number),
        "directional": (directional, _listed_directional(case)),
        "street": (name, case["street"]),
        "street_type": (street_type, case["street_type"]),
        "unit": (candidate.unit, words_of(case, UNIT_FIELDS)),
        "city": (" ".join(context.place.city), case["city"]),
        "state": (context.place.state, case["state"]),
        "zip": (typed.zip, case["zip"]),
        "status": ("", ""),
        "text": (typed.unmasked(context.ignored), ""),
        "rule": ("", ""),
    }
    compared = []
    for part, (typed_part, listed_part) in typed_and_listed.items():
        found = candidate.faults & _FAULTS_BY_PART[part]
        note = _in_words(found) if found else _agreement(typed_part, listed_part)
        if note:
            compared.append(Reason(part, typed_part, listed_part or "", note, round(costs[found], 2)))
    return compared


def _street_changes(candidate: Candidate, case: Case) -> list[str]:
    found = candidate.faults
    phrase = candidate.reading.phrase
    if found & _WHOLE_STREET:
        return [_change("street", phrase, words_of(case, STREET_FIELDS))]
    directional, name, street_type = candidate.phrase_parts()
    notes = []
    if found & _FAULTS_BY_PART["directional"]:
        is_after = not case["predirectional"] and (case["postdirectional"] or not phrase.startswith(directional))
        side = "postdirectional" if is_after else "predirectional"
        notes.append(_change(side, directional, _listed_directional(case)))
    if found & _OTHER_NAME:
        notes.append(_change("street", name, case["street"]))
    if found & _FAULTS_BY_PART["street_type"]:
        notes.append(_change("street_type", street_type, case["street_type"]))
    return notes


def _place_changes(candidate: Candidate, typed: MaskedText, case: Case) -> list[str]:
    found = candidate.faults
    place = candidate.reading.context.place
    notes = []
    if found & faults.URBANIZATION_OTHER:
        notes.append("urbanization: the list has another")
    if found & _OTHER_CITY:
        notes.append(_change("city", " ".join(place.city), case["city"]))
    elif found & faults.CITY_UNVERIFIED:
        notes.append(f"city: {' '.join(place.city)} is unverified")
    if found & faults.STATE_WRONG:
        notes.append(_change("state", place.state, case["state"]))
    if found & _FAULTS_BY_PART["zip"] and case["zip"]:
        notes.append(_change("zip", typed.zip, case["zip"]))
    return notes


def _change(part: str, typed: str, listed: str | None) -> str:
    return f"{part}: {typed or '(none)'} -> {listed or '(none)'}"


def _listed_directional(case: Case) -> str:
    return words_of(case, ("predirectional", "postdirectional"))


def _agreement(typed: str, listed: str | None) -> str:
    """Say how a part with no fault compares. One that neither side has needs no word."""
    if typed:
        return "agrees" if listed else "not in the list"
    return "not typed" if listed else ""


@lru_cache(maxsize=1_000)
def _in_words(found: int) -> str:
    return ", ".join(fault.says for fault in faults.faults_in(found))
