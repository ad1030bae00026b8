"""The case that the decision `new` adds for a typed address."""

from typing import TYPE_CHECKING

from cbr.address import faults, reviewing
from cbr.address.fields import FIELDS, ID
from cbr.address.importing.rows import split_fields
from cbr.address.importing.style import in_style_of
from cbr.address.output import wording
from cbr.errors import InputError
from cbr.store.decisions import Case

if TYPE_CHECKING:
    from cbr.address.domain import Addresses

_UNLISTED_DOOR = ("unknown_number", "unknown_unit")


def new_address(domain: "Addresses", text: str) -> Case:
    """Return the address in the list's own spellings where the street is known, and else as typed."""
    (answer,) = domain.answer_texts([text])
    town_is_a_guess = answer.status in ("ambiguous", *_UNLISTED_DOOR)
    if town_is_a_guess and reviewing.lacks_town(answer.search):
        raise InputError(f"{text!r} cannot be added: it names no town, and several have that street.")

    best = answer.verdict.best
    best_faults = 0 if best is None else answer.search.candidates[best].faults
    differs_in_unit = best_faults & (faults.UNIT_UNVERIFIED | faults.UNIT_MISSING)
    is_new_in_building = differs_in_unit and not answer.is_decided and answer.status != "review"
    if answer.unlisted and answer.status in _UNLISTED_DOOR:
        # Centrelines know no unit, and often no town.
        as_typed = _as_typed(answer.search.text)
        return {field: value or as_typed[field] for field, value in wording.fields(answer).items()}
    if answer.status in _UNLISTED_DOOR or is_new_in_building:
        return wording.fields(answer)
    if answer.accepted and answer.case:
        raise InputError(f"{text!r} is in the list already, as {answer.case[ID]}.")

    as_typed = _as_typed(answer.search.text)
    if not (as_typed["number"] and as_typed["street"]):
        raise InputError(f"{text!r} cannot be added: it lacks a house number or a street.")
    return in_style_of(domain.cases, as_typed)


def _as_typed(text: str) -> Case:
    return split_fields([text]).select(FIELDS).row(0, named=True)
