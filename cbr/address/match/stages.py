"""From a text to its last search: quick, then wider if need be, and then the checks that can only hold it back."""

import copy
from collections.abc import Callable

from cbr.address import faults
from cbr.address.match import doubts, statuses
from cbr.address.match.candidates import Candidate, Effort, Search, faults_of_none
from cbr.address.match.check import Repairs, lost_word
from cbr.address.match.finder import CandidateFinder
from cbr.address.match.widening import wider_search
from cbr.address.parse.extras import names_no_place
from cbr.address.parse.masking import MaskedText
from cbr.address.parse.vocabulary import DIRECTIONS, STATES
from cbr.cycle.acceptance import Verdict

Judge = Callable[[Search], Verdict]

_NUMBER = faults.of_field("number")
_STREET = faults.of_field("directional", "street", "street_type") & ~faults.OMISSIONS
_NAME = faults.of_field("street") & ~faults.STREET_RULE
_DIRECTIONAL = faults.of_field("directional") & ~faults.OMISSIONS
_TYPE = faults.of_field("street_type") & ~faults.OMISSIONS
_UNIT = faults.of_field("unit")
_NAMES_BY_STATE = {code: [name for name in STATES if STATES[name] == code] for code in set(STATES.values())}


def judged_search(finder: CandidateFinder, text: str, judge: Judge) -> tuple[Search, Verdict]:
    """Return a text's search with its verdict. A rule never changes a row whose building is sure without it."""
    typed = finder.mask(text)
    search, verdict = _search_and_check(finder.without_rules, text, typed, judge)
    if not finder.rules.all or statuses.status_of(search, verdict, by_building=True) in statuses.ACCEPTED:
        return search, verdict
    return _search_and_check(finder, text, typed, judge)


def narrowed(finder: CandidateFinder, search: Search, candidates: list[Candidate]) -> Search:
    """Return a search with only some of its candidates, whose first is checked as any first is."""
    first = candidates[0]
    if _has_lost_word(first, search.typed):
        first.faults |= faults.WORD_LOST
    finder.price(candidates)
    narrower = copy.copy(search)
    narrower.candidates = candidates
    narrower.none_cost = finder.costs[faults_of_none(candidates)]
    return narrower


def _search_and_check(finder: CandidateFinder, text: str, typed: MaskedText, judge: Judge) -> tuple[Search, Verdict]:
    search = finder.find(text, Effort.QUICK, typed)
    verdict = judge(search)
    wider = wider_search(finder, search, verdict)
    search = wider or search
    if not search.candidates:
        return search, judge(search) if wider else verdict

    # The order of the candidates is settled, so a doubt against the first never clears the way for another.
    first = search.candidates[0]
    faults_before = first.faults
    doubts.apply_file(search.candidates, finder.file_doubts, finder.vocabulary.towns)
    if first.address and not first.is_vetoed and _has_lost_word(first, search.typed):
        first.faults |= faults.WORD_LOST
    if first.faults == faults_before:
        return search, judge(search) if wider else verdict
    finder.price(search.candidates)
    return search, judge(search)


def _has_lost_word(candidate: Candidate, typed: MaskedText) -> bool:
    assert candidate.address is not None
    text = typed.unmasked(typed.masked)
    return lost_word(text, candidate.address.case(), _repairs(candidate, typed)) is not None


def _state_as_typed(typed: MaskedText, state: str) -> str:
    """Return a text's last words, which name this state."""
    names = [name for name in _NAMES_BY_STATE.get(state, ()) if typed.masked.endswith(f" {name}")]
    return max(names, key=len, default="")


def _repairs(candidate: Candidate, typed: MaskedText) -> Repairs:
    """Return the typed words that a candidate's faults account for."""
    found = candidate.faults
    context = candidate.reading.context
    changed = []
    passed_over = []
    if found & _NUMBER:
        changed += [typed.unmasked(context.door), candidate.unit]
    if found & _UNIT:
        changed.append(typed.unmasked(" ".join(context.between) if found & faults.UNIT_BARE else context.unit))
        changed.append(typed.unit)
    if found & _STREET:
        directional, name, street_type = candidate.phrase_parts()
        parts = ((directional, _DIRECTIONAL), (name, _NAME), (street_type, _TYPE))
        changed += [words for words, part_faults in parts if found & part_faults]
    if candidate.street_rule:
        # A rule may rename a street, but it may not turn one directional into another.
        passed_over.append(candidate.reading.phrase)
        changed += [word for word in candidate.reading.phrase.split() if word not in DIRECTIONS]

    # The words before a house number name a recipient, and are no part of the street.
    (passed_over if found & faults.STRAY_AFTER else changed).append(typed.unmasked(context.ignored))
    city, state = context.place
    if not names_no_place(city):
        passed_over.append(" ".join(city))
        changed.append(_state_as_typed(typed, state))
    elif state not in DIRECTIONS:
        passed_over.append(_state_as_typed(typed, state))
    return Repairs(", ".join(changed), ", ".join(passed_over))
