"""Why an address is not accepted, as one of the fixed words of `cbr_reason`."""

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.arrays import first_that_holds
from cbr.address.index.tables import STATE_NUMBERS
from cbr.address.match import statuses
from cbr.address.match.finder import CandidateFinder
from cbr.address.match.passes import Search
from cbr.address.match.rules import ZIP
from cbr.address.parse import masking
from cbr.address.parse.cleaning import LONGEST, clean
from cbr.address.parse.vocabulary import COMMON_TYPES, DIRECTIONS, ELSEWHERE, LEADING_ON, TYPES
from cbr.address.text_ops import each_contains, extracted
from cbr.bundled import settings
from cbr.cycle.acceptance import Verdicts

MESSAGES: dict[str, str] = settings("correction")["reasons"]
OUT_OF_AREA = "out_of_area"
_TYPE = "|".join(word for word, full in TYPES.items() if full in (*COMMON_TYPES, "ROUTE", "TURNPIKE", "FREEWAY"))
_BLOCK = r"(?:BLOCK|BLK|BLCK)"
_JOINED = r"(?:&|AND|AT|/|X)"
# Forms that can hold a number, which is no house number.
_NO_DOOR = {
    "block": rf"(?:^|,) (?:THE )?(?:{_BLOCK} (?:OF )?\d+|\d+ ?{_BLOCK}|\d+XX) ",
    "mile_marker": r" (?:MILE(?: ?POST| MARKER)?|MM|MP|KM) ?\d",
    "corner": rf"^ [A-Z][^,]* (?:{_TYPE}|{'|'.join(DIRECTIONS)}|\d+) {_JOINED} [^,]*[A-Z]|^ [^\d]*CORNER OF ",
}
_NO_STREET = {
    "empty": r"^ *$",
    "military": f"{masking.MILITARY_BOX}|{masking.MILITARY_POST}",
    "general_delivery": masking.GENERAL_DELIVERY,
    "rural_route": masking.RURAL_ROUTE,
    "po_box": rf"{masking.PO_BOX}| P ?O BOX ",
    **_NO_DOOR,
}
_NEAR = rf" (?:{'|'.join(ELSEWHERE)}|NEXT DOOR) |^\D* (?:{'|'.join(LEADING_ON)}|[NSEWRO]/[OS]) \d"
_FEW_TOWNS = 20
_OTHER_STREET = faults.NAME_SLIPS | faults.VETOES & faults.of_field("street")
_BY_FAULT = {
    "retired": faults.RETIRED,
    "ignored_words": faults.STRAY_DOUBT,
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


def with_reasons(status: np.ndarray, verdicts: Verdicts, finder: CandidateFinder) -> tuple[np.ndarray, np.ndarray]:
    """Return each text's status and reason. A text that names no door, or no place of the list, gets no case."""
    search: Search = verdicts.candidates.details
    status, reason = status.copy(), np.full(len(status), None, dtype=object)
    if not len(rows := np.flatnonzero(status > statuses.CORRECTED)):
        return status, reason
    own, texts = status[rows], _spaced(search.texts if len(rows) == len(status) else search.texts.gather(rows))
    has = verdicts.candidates.evidence.get(verdicts.best[rows]).has
    first = verdicts.candidates.evidence.get(verdicts.candidates.first[rows])
    is_sound = (verdicts.candidates.first[rows] >= 0) & ~verdicts.is_vetoed[rows] & ~verdicts.none_wins[rows]
    is_sound &= ~_has(texts, r"^ \d+XX ")
    is_no_street = own == statuses.NOT_STREET
    forms = [
        (_has(texts, pattern) & (~is_sound if word in _NO_DOOR else is_no_street), word)
        for word, pattern in _NO_STREET.items()
    ]
    no_door = [
        (search.extracted["overlong"].to_numpy()[rows], "too_long"),
        *forms,
        (
            is_no_street & _has(texts, rf"[A-Z] {_JOINED} (?:\d+[A-Z]{{2}}|[A-Z]).* (?:{_TYPE}) "),
            "corner",
        ),
        (is_no_street, _street_or_nothing(texts, is_no_street, finder)),
    ]
    is_outside = ~is_sound & _is_outside(search, rows, own == statuses.NO_MATCH, finder)
    is_tied, is_likely = own == statuses.AMBIGUOUS, np.append(verdicts.chances, 0)[verdicts.best[rows]] > 0.6
    others = [
        (is_outside, OUT_OF_AREA),
        ((own == statuses.NO_MATCH) & first.has(faults.CITY_UNKNOWN) & ~first.has(_OTHER_STREET), "unknown_city"),
        (own == statuses.NO_MATCH, "unknown_street"),
        (own == statuses.UNKNOWN_NUMBER, "unknown_number"),
        (own == statuses.UNKNOWN_UNIT, "unknown_unit"),
        (is_tied & has(faults.UNIT_OPEN) & is_likely, "missing_unit"),
        (is_tied & is_sound, "several_matches"),
        (~is_sound & _has(texts, _NEAR), "near_address"),
        *((has(mask), word) for word, mask in _BY_FAULT.items()),
    ]
    reason[rows] = first_that_holds([*no_door, *others], "low_confidence")
    status[rows[is_outside]] = statuses.NO_MATCH
    status[rows[np.logical_or.reduce([holds for holds, _ in no_door])]] = statuses.NOT_STREET
    return status, reason


def _spaced(texts: pl.Series) -> list[str]:
    cut = pl.Series([own and own[:LONGEST] for own in texts.to_list()], dtype=pl.String)
    return [f" {own} " for own in clean(cut).to_list()]


def _has(texts: list[str], pattern: str) -> np.ndarray:
    return np.array(each_contains(texts, pattern), dtype=bool)


def _street_or_nothing(texts: list[str], is_asked: np.ndarray, finder: CandidateFinder) -> np.ndarray:
    """A text with no number is a street if it has a street's type, or begins with a listed street."""
    is_street = _has(texts, rf"[A-Z] (?:{_TYPE}) (?:[^\d]|$)").copy()
    rows = np.flatnonzero(is_asked & ~is_street)
    firsts = [(extracted(texts[row], r"^ ((?:[^ ,]+ ){1,6})(?:,|$)") or "").strip() for row in rows.tolist()]
    meant = finder.streets.meanings(firsts)
    is_street[rows] = [any(not own & faults.NAME_SLIPS for _, own, *_ in streets) for streets in meant]
    return np.where(is_street, "no_number", "not_address")


def _is_outside(search: Search, rows: np.ndarray, is_unmatched: np.ndarray, finder: CandidateFinder) -> np.ndarray:
    """One foreign part of the place is enough where no case is near. Against a case it takes two, or the file."""
    index, (places, which) = finder.index, search.places
    states, zips = index.states, search.extracted["zip"].to_numpy()[rows]
    used, which = np.unique(which[rows], return_inverse=True)
    facts = [
        (
            bool(
                city and index.towns.names and not finder.reader.towns(city, True) and not finder.rules.for_city(city)
            ),
            finder.file_doubts.is_outside(city, index.towns) and not finder.rules.for_city(city),
            bool(state and states) and -1 not in states and STATE_NUMBERS[state] not in states,
            bool(state),
            bool(city),
        )
        for city, state in map(places.__getitem__, used)
    ]
    is_unknown, is_shown, is_other_state, has_state, has_city = np.array(facts, dtype=bool)[which].T
    # With no comma and no state, the last words may be part of the street.
    is_apart = has_state | _has(search.extracted["masked"].to_list(), ",")[rows]
    known_zips = [*index.zips.to_list(), *(int(rule.taught.typed) for rule in finder.rules.of_kind(ZIP).values())]
    is_own_zip = np.isin(zips, known_zips)
    is_other_zip = (zips >= 0) & ~is_own_zip & (len(index.zips) > 0)
    is_unknown &= is_apart & ~is_own_zip
    if len(index.towns.names) > _FEW_TOWNS:
        # In a list of many towns, an unknown name with a listed street is as likely one of their villages.
        has_street = np.bincount(search.found.query, ~search.found.faults.has(_OTHER_STREET), len(search.texts)) > 0
        is_unknown &= ~has_street[rows] | is_other_state | is_other_zip
    return (
        is_shown & ~is_own_zip
        | is_unknown & (is_unmatched | is_other_state | is_other_zip)
        | is_unmatched & (is_other_state | is_other_zip & ~has_city)
        | is_other_state & is_other_zip
    )
