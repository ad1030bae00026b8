"""The case that the decision `new` adds for a typed address."""

from typing import TYPE_CHECKING

from cbr.address import faults, reviewing
from cbr.address.fields import FIELDS
from cbr.address.importing.listed_addresses import split_fields
from cbr.address.importing.style import in_style_of
from cbr.address.protocols.typed_addresses import texts_of
from cbr.errors import InputError
from cbr.store.decisions import Case

if TYPE_CHECKING:
    from cbr.address.domain import Addresses

_UNLISTED_DOOR = ("unknown_number", "unknown_unit")


def new_address(domain: "Addresses", text: str) -> Case:
    """Return the address in the list's own spellings where the street is known, and else as typed."""
    answers = domain.answer_texts([text])
    (answer,) = answers
    candidates = answers.verdicts.candidates

    town_is_a_guess = answer.status in ("ambiguous", *_UNLISTED_DOOR)
    if town_is_a_guess and reviewing.lacks_town(candidates, domain.finder):
        raise InputError(f"{text!r} cannot be added: it names no town, and several have that street.")

    faults_of_best = candidates.evidence.get(answers.verdicts.best)
    differs_in_unit = faults_of_best.has(faults.UNIT_UNVERIFIED | faults.UNIT_MISSING)[0]
    is_new_in_building = differs_in_unit and not answers.is_decided[0] and answer.status != "review"
    if answer.status in _UNLISTED_DOOR or is_new_in_building:
        return answer.value
    if answer.accepted:
        raise InputError(f"{text!r} is in the list already, as {answer.id}.")

    as_typed = split_fields(texts_of(answers.queries)).select(FIELDS).row(0, named=True)
    if not (as_typed["number"] and as_typed["street"]):
        raise InputError(f"{text!r} cannot be added: it lacks a house number or a street.")
    return in_style_of(domain.cases, as_typed)
