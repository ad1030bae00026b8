"""Why an address is not accepted, as one of the fixed words of `cbr_reason`."""

import re

from cbr.address import faults
from cbr.address.match import statuses
from cbr.address.match.candidates import Search
from cbr.address.match.finder import CandidateFinder
from cbr.address.match.statuses import Status
from cbr.address.parse import corners, masking
from cbr.address.parse.cleaning import clean
from cbr.address.parse.vocabulary import ELSEWHERE, LEADING_ON, ROAD_TYPES
from cbr.bundled import settings
from cbr.cycle.acceptance import Verdict

MESSAGES: dict[str, str] = settings("correction")["reasons"]
OUT_OF_AREA = "out_of_area"
FAR_FROM_POINT = "far_from_point"
_MAILBOXES = {
    "military": f"{masking.MILITARY_BOX}|{masking.MILITARY_POST}",
    "general_delivery": masking.GENERAL_DELIVERY,
    "rural_route": masking.RURAL_ROUTE,
    "po_box": rf"{masking.PO_BOX}| P ?O BOX ",
}
_MILE_MARKER = r" (?:MILE(?: ?POST| MARKER)?|MM|MP|KM) ?\d"
_NEAR = rf" (?:{'|'.join(ELSEWHERE)}|NEXT DOOR) |^\D* (?:{'|'.join(LEADING_ON)}|[NSEWRO]/[OS]) \d"
# The lines at the foot of a report: a total, a count of rows or pages, or a remark.
_FOOT_LINE = (
    r"(?i)^\W*(?:(?:GRAND |SUB ?)?TOTALS?|SUM|COUNT|PAGE)\W*\d[\d,. ]*(?:OF \d+|[A-Z]+)?\W*$"
    r"|^\W*[\d,]+ (?:ROWS|RECORDS|ENTRIES|ADDRESSES|ITEMS|TOTAL)(?: IN ALL| TOTAL| SELECTED| FOUND)?\W*$"
    r"|^\s*(?:[*†]|[(\[]\d[)\]]|(?:FOOT)?NOTES? ?:|SOURCES? ?:)"
)
_FEWEST_SENTENCE_WORDS = 5
# A building with this chance is clear, so that only its unit is in doubt.
_LIKELY_BUILDING = 0.6
_MOST_STREET_WORDS = 6
_FEW_TOWNS = 20
_OTHER_STREET = faults.NAME_SLIPS | faults.VETOES & faults.of_field("street")
_BY_FAULT = {
    "retired": faults.RETIRED,
    "ignored_words": faults.STRAY_DOUBT | faults.WORD_LOST,
    "other_state": faults.STATE_WRONG,
    "other_city": faults.CITY_OTHER | faults.URBANIZATION_OTHER | faults.CITY_OUTSIDE,
    "unknown_city": faults.CITY_UNKNOWN,
    "unknown_zip": faults.ZIP_FOREIGN,
    "number_range": faults.NUMBER_IN_RANGE,
    "other_direction": faults.DIRECTION_WRONG,
    "other_route": faults.ROUTE_WRONG | faults.ROUTE_BRANCH,
    "rule_suggests": faults.RULE_DOUBTS,
    "similar_street": faults.VETOES | faults.NAME_SLIPS | faults.OTHER_AFFIXES,
}


def with_reason(status: Status, search: Search, verdict: Verdict, finder: CandidateFinder) -> tuple[Status, str]:
    """Return the status and the reason of a text that is not accepted.

    One that names no door, or no place of the list, gets another status.
    """
    if search.typed.is_overlong:
        return statuses.NOT_STREET, "too_long"
    spaced = f" {clean(search.text)} "
    if status == statuses.NOT_STREET:
        return status, _why_no_street(search.text, spaced, finder)

    if status == statuses.NO_MATCH and _is_foot_line(search.text, spaced):
        return statuses.NOT_STREET, "not_address"

    hides_last_digits = "XX " in spaced and re.match(r" \d+XX ", spaced)
    is_sound = not (verdict.is_vetoed or verdict.none_wins or hides_last_digits)
    if not is_sound:
        kind_of_place = _kind_of_place(search.text, spaced, may_be_address=True)
        if kind_of_place:
            return statuses.NOT_STREET, kind_of_place
        if _is_outside(search, finder, is_unmatched=status == statuses.NO_MATCH):
            return statuses.NO_MATCH, OUT_OF_AREA
    return status, _why_in_doubt(status, search, verdict, spaced, is_sound)


def _is_foot_line(text: str, spaced: str) -> bool:
    """Say whether a text is a total or a footnote. A numbered sentence is one, unless it names a kind of road."""
    words = spaced.split()
    if not ROAD_TYPES.isdisjoint(words):
        return False
    is_sentence = len(words) >= _FEWEST_SENTENCE_WORDS and re.fullmatch(
        r"\d [A-Z][a-z]+( [a-z0-9,'-]+)+\.", text.strip()
    )
    return bool(is_sentence or re.search(_FOOT_LINE, text))


def _why_no_street(text: str, spaced: str, finder: CandidateFinder) -> str:
    if spaced.isspace():
        return "empty"
    for reason, pattern in _MAILBOXES.items():
        if re.search(pattern, spaced):
            return reason
    kind_of_place = _kind_of_place(text, spaced, may_be_address=False)
    if kind_of_place:
        return kind_of_place
    return "no_number" if _is_street(spaced, finder) else "not_address"


def _kind_of_place(text: str, spaced: str, *, may_be_address: bool) -> str | None:
    """Return the reason of a text that names a place, though no door."""
    if corners.is_block(text):
        return "block"
    if re.search(_MILE_MARKER, spaced):
        return "mile_marker"
    if corners.is_corner(text, may_be_address=may_be_address):
        return "corner"
    return None


def _is_street(spaced: str, finder: CandidateFinder) -> bool:
    """A text with no number is a street if it has a street's type, or begins with a listed street."""
    words = spaced.split()
    for previous, word, following in zip(words, words[1:], [*words[2:], ","], strict=False):
        if word in ROAD_TYPES and previous[-1].isalpha() and not following[0].isdigit():
            return True
    first_words = spaced.partition(",")[0].split()
    if len(first_words) > _MOST_STREET_WORDS:
        return False
    meanings = finder.streets.meanings(" ".join(first_words), False)
    return any(not meaning.faults & faults.NAME_SLIPS for meaning in meanings)


def _why_in_doubt(status: Status, search: Search, verdict: Verdict, spaced: str, is_sound: bool) -> str:
    if status in (statuses.UNKNOWN_NUMBER, statuses.UNKNOWN_UNIT):
        return status
    if status == statuses.NO_MATCH or verdict.best is None:
        first_faults = search.candidates[0].faults if search.candidates else 0
        is_only_city_unknown = first_faults & faults.CITY_UNKNOWN and not first_faults & _OTHER_STREET
        return "unknown_city" if is_only_city_unknown else "unknown_street"

    best_faults = search.candidates[verdict.best].faults
    if status == statuses.AMBIGUOUS:
        if best_faults & faults.UNIT_OPEN and verdict.chances[verdict.best] > _LIKELY_BUILDING:
            return "missing_unit"
        if is_sound:
            return "several_matches"
    if not is_sound and re.search(_NEAR, spaced):
        return "near_address"
    for reason, reason_faults in _BY_FAULT.items():
        if best_faults & reason_faults:
            return reason
    return "low_confidence"


def _is_outside(search: Search, finder: CandidateFinder, *, is_unmatched: bool) -> bool:
    """Say whether a text lies outside the list's area.

    If no case is near, one part of the place that the list lacks is enough. Against a case it takes two, or the file.
    """
    vocabulary = finder.vocabulary
    city, state = search.place()
    zip_code = search.typed.zip
    is_known_zip = zip_code in vocabulary.zips or bool(finder.rules.for_zip(zip_code))
    is_other_zip = bool(zip_code and vocabulary.zips) and not is_known_zip
    do_all_cases_have_states = bool(vocabulary.states) and "" not in vocabulary.states
    is_other_state = bool(state) and do_all_cases_have_states and state not in vocabulary.states
    if is_other_state and (is_other_zip or is_unmatched):
        return True
    if not city:
        return is_other_zip and is_unmatched

    if is_known_zip or finder.rules.for_city(city):
        return False
    if finder.file_doubts.is_outside(city, vocabulary.towns):
        return True
    # With no comma and no state, the last words may be part of the street.
    is_apart = bool(state) or "," in search.typed.masked
    if not is_apart or not vocabulary.towns.names or finder.reader.towns_meant(city, True):
        return False
    if is_other_state or is_other_zip:
        return True
    # In a list of many towns, an unknown name with a listed street is as likely one of their villages.
    has_listed_street = any(not candidate.faults & _OTHER_STREET for candidate in search.candidates)
    may_be_village = len(vocabulary.towns.names) > _FEW_TOWNS and has_listed_street
    return is_unmatched and not may_be_village
