"""The choices that a reviewer of addresses is offered, and what one decision says of similar rows."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from cbr.address import reviewing
from cbr.address.fields import FIELDS, TEXT
from cbr.address.index.buildings import ListedAddress
from cbr.address.match import search
from cbr.address.match.completion import completions
from cbr.address.output import formatting
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.phrases import name_words
from cbr.address.parse.vocabulary import DIRECTIONS, STATE_CODES, TITLES, TYPES
from cbr.bundled import settings
from cbr.cycle.answer import Alternative, Answer
from cbr.cycle.protocols.review_hints import ReviewHints
from cbr.schema import KEY, Queries
from cbr.store.decisions import Case, Rule

if TYPE_CHECKING:
    from cbr.address.domain import Addresses

_MOST_CHOICES = 9
_OTHER_PLACE = ("other_city", "other_state", "far_from_point")
# `SAINT` and `STREET` are both written `ST`.
_TYPE_OF_TITLE = {title: TYPES[short] for short, title in TITLES.items() if short in TYPES}
_FINAL_ZIP = re.compile(r"\s\d{5}(?:-\d{4})?\W*$")
_PLUS_FOUR_OR_HASH = re.compile(r"^(\d{5})-\d{4}$|^#")


class AddressReview(ReviewHints):
    """The review of typed addresses."""

    domain: "Addresses"
    reasons = settings("correction")["reasons"]
    causes = settings("correction")["causes"]

    def choices(self, query: Case, answer: Answer) -> list[Alternative]:
        text = query[TEXT]
        if answer.reason == "decided_none":
            (undecided_answer,) = self.domain.list_alone.answer_texts([text])
            return self.choices(query, undecided_answer.explained())

        choices = super().choices(query, answer)
        if answer.status in ("no_match", "unknown_number"):
            with_same_door = search.same_door_in_town(self.domain.finder, text, _MOST_CHOICES)
            choices = _with_more(choices, _choices_of(with_same_door))
        if answer.status == "unknown_number" and answer.id:
            choices = _with_more(choices, self._choice_with_id(answer.id))

        choices = self._with_typed_unit(choices, text)
        return reviewing.in_review_order(choices, self._cases_of(choices), text, self.domain.finder)

    def is_safe_default(self, answer: Answer, choice: Alternative) -> bool:
        """Another door, unit, street or town needs a key of its own, and so does one of several that fit equally."""
        is_likely_in_same_town = answer.status == "review" and answer.reason not in _OTHER_PLACE
        if not (answer.accepted or is_likely_in_same_town):
            return False
        return choice.id == answer.id and reviewing.shows_unit_of(answer.case or {}, answer.value)

    def search(self, text: str, k: int) -> list[Alternative]:
        similar = _choices_of(search.loosely(self.domain.finder, text, k))
        choices = _with_more(self._choice_with_id(text.strip()), similar)[:k]
        return self._with_typed_unit(choices, text)[:k]

    def suggestions(self, text: str, k: int) -> list[Alternative]:
        index = self.domain.finder.index
        with index.lookups.held():
            return _choices_of(completions(index, text, k))

    def words(self, text: str) -> list[str]:
        bare_words = [_PLUS_FOUR_OR_HASH.sub(r"\1", word) for word in text.split()]
        standard_words = []
        for cleaned in map(comparable, bare_words):
            word = "".join(name_words(tuple(cleaned.split())))
            # By itself, a word does not show whether it is a direction or a title.
            standard_words.append(DIRECTIONS.get(word) or _TYPE_OF_TITLE.get(word, word))
        return standard_words

    def unchecked_words(self, typed: str, listed: str) -> list[str]:
        _, *words = typed.split() or [""]
        unchecked = []
        if words and _FINAL_ZIP.search(typed):
            typed_zip = words.pop()
            unchecked += [] if _FINAL_ZIP.search(listed) else [typed_zip]
        has_states = any(self.domain.finder.vocabulary.states)
        if words and not has_states and comparable(words[-1]) in STATE_CODES:
            unchecked.append(words[-1])
        return unchecked

    def unfilled_columns(self) -> list[str]:
        view = self.domain.view
        if view.layer is not None or view.area_actions:
            return []
        blank_fields = view.cached("blank fields", self._blank_fields)
        return blank_fields if self.domain.locator.has_places else [*blank_fields, "lat", "lon", "located"]

    def _blank_fields(self) -> list[str]:
        filled_positions: set[int] = set()
        for row in self.domain.view.cases.rows(FIELDS):
            filled_positions.update(position for position, value in enumerate(row) if value)
        return [field for position, field in enumerate(FIELDS) if position not in filled_positions]

    def standard_doubt(self, name: str) -> str:
        return reviewing.standard_doubt(name)

    def counterparts(self, first: Case, case_id: str, others: Queries) -> list[Alternative | None]:
        case = self.domain.view.cases.find([case_id]).get(case_id)
        if case is None or not others.count:
            return [None] * others.count
        moved_texts = reviewing.texts_like(case, first[TEXT], others.columns[TEXT], self.domain.finder)
        return self._accepted_cases(moved_texts)

    def terms_of(self, rules: Collection[Rule]) -> set[str] | None:
        return self.domain.finder.rules.terms_of(rules)

    def suggesting_rules(self) -> set[Rule]:
        return {rule.taught for rule in self.domain.finder.rules.all if rule.only_suggests}

    def require_ok(self, row: Case, case: Case) -> None:
        reviewing.require_shown(row, case)

    def listed_as(self, query: Case) -> str | None:
        (answer,) = self.domain.answer_texts([query[TEXT]])
        return answer.case[KEY] if answer.case and answer.status == "exact" else None

    def _with_typed_unit(self, choices: list[Alternative], text: str) -> list[Alternative]:
        """Return the choices, with the typed unit before each building that lists it."""
        unit_texts = reviewing.with_typed_unit(self._cases_of(choices), text, self.domain.finder)
        if not any(unit_texts):
            return choices
        return reviewing.units_first(choices, self._accepted_cases(unit_texts))

    def _accepted_cases(self, texts: list[str]) -> list[Alternative | None]:
        """Return the case that the list alone accepts for each text, or None."""
        cases = [answer.case if answer.accepted else None for answer in self.domain.list_alone.answer_texts(texts)]
        return [Alternative(case[KEY], formatting.address(case)) if case else None for case in cases]

    def _cases_of(self, choices: list[Alternative]) -> list[Case]:
        cases_by_id = self.domain.view.cases.find([choice.id for choice in choices])
        return [cases_by_id[choice.id] for choice in choices]

    def _choice_with_id(self, case_id: str) -> list[Alternative]:
        """Return the case with an id as the one choice, or no choice."""
        cases = self.domain.view.cases.find([case_id]).values()
        return [Alternative(case[KEY], formatting.address(case)) for case in cases]


def _choices_of(addresses: list[ListedAddress]) -> list[Alternative]:
    """Return listed addresses as choices, each once."""
    labels = dict.fromkeys(map(formatting.label, addresses))
    return [Alternative(case_id, line) for case_id, line in labels]


def _with_more(choices: list[Alternative], more: list[Alternative]) -> list[Alternative]:
    """Return the choices, and after them those of `more` that name another case."""
    offered_ids = {choice.id for choice in choices}
    return [*choices, *(choice for choice in more if choice.id not in offered_ids)]
