"""The choices that a reviewer of addresses is offered, and what one decision says of similar rows."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

import polars as pl

from cbr.address import loading, reviewing
from cbr.address.fields import TEXT
from cbr.address.match import search
from cbr.address.match.completion import Completer
from cbr.address.output import formatting
from cbr.address.parse.cleaning import comparable
from cbr.address.parse.phrases import name_words
from cbr.address.parse.vocabulary import DIRECTIONS, TITLES, TYPES
from cbr.bundled import settings
from cbr.cycle.answer import Alternative, Answer
from cbr.cycle.answer_batch import at_rows
from cbr.cycle.protocols.review_hints import ReviewHints
from cbr.schema import KEY, Queries
from cbr.store.decisions import Case, Rule

if TYPE_CHECKING:
    from cbr.address.domain import Addresses

_MOST_CHOICES = 9
_OTHER_PLACE = ("other_city", "other_state")
# `SAINT` and `STREET` are both written `ST`.
_TYPE_OF_TITLE = {title: TYPES[short] for short, title in TITLES.items() if short in TYPES}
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
            return self.choices(query, undecided_answer)

        choices = super().choices(query, answer)
        if answer.status in ("no_match", "unknown_number"):
            same_door_rows = search.same_door_in_town(self.domain.finder, text, _MOST_CHOICES)
            choices = _with_more(choices, self._choices_at(same_door_rows))
        if answer.status == "unknown_number" and answer.id:
            neighbour_rows = self.domain.matcher.rows_of([answer.id]).values()
            choices = _with_more(choices, self._choices_at(neighbour_rows))

        choices = self._with_typed_unit(choices, text)
        return reviewing.in_review_order(choices, self._cases_of(choices), text, self.domain.finder)

    def is_safe_default(self, answer: Answer, choice: Alternative) -> bool:
        """Another door, unit, street or town needs a key of its own, and so does one of several that fit equally."""
        is_likely_in_same_town = answer.status == "review" and answer.reason not in _OTHER_PLACE
        if not (answer.accepted or is_likely_in_same_town):
            return False
        return choice.id == answer.id and reviewing.shows_unit_of(answer.case or {}, answer.value)

    def search(self, text: str, k: int) -> list[Alternative]:
        rows_with_that_id = self.domain.matcher.rows_of([text.strip()]).values()
        similar_rows = search.loosely(self.domain.finder, text, k)
        choices = self._choices_at([*rows_with_that_id, *similar_rows])[:k]
        return self._with_typed_unit(choices, text)[:k]

    def suggestions(self, text: str, k: int) -> list[Alternative]:
        view = self.domain.view
        completer = view.cached("completer", lambda: Completer(loading.finder_of(view).index))
        return self._choices_at(completer.rows(text, k))

    def words(self, text: str) -> list[str]:
        bare_words = [_PLUS_FOUR_OR_HASH.sub(r"\1", word) for word in text.split()]
        standard_words = []
        for cleaned in comparable(pl.Series(bare_words, dtype=pl.String)):
            word = "".join(name_words(tuple(cleaned.split())))
            # By itself, a word does not show whether it is a direction or a title.
            standard_words.append(DIRECTIONS.get(word) or _TYPE_OF_TITLE.get(word, word))
        return standard_words

    def standard_doubt(self, name: str) -> str:
        return reviewing.standard_doubt(name)

    def counterparts(self, first: Case, case_id: str, others: Queries) -> list[Alternative | None]:
        case = self.domain.view.snapshot.find([case_id]).get(case_id)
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
        return answer.id if answer.status == "exact" else None

    def _with_typed_unit(self, choices: list[Alternative], text: str) -> list[Alternative]:
        """Return the choices, with the typed unit before each building that lists it."""
        unit_texts = reviewing.with_typed_unit(self._cases_of(choices), text, self.domain.finder)
        if not any(unit_texts):
            return choices
        return reviewing.units_first(choices, self._accepted_cases(unit_texts))

    def _accepted_cases(self, texts: list[str]) -> list[Alternative | None]:
        """Return the case that the list alone accepts for each text, or None."""
        answers = self.domain.list_alone.answer_texts(texts)
        labels = self.domain.identity.labels(at_rows(self.domain.cases, answers.row))
        outcomes = zip(answers.accepted, answers.frame[KEY], labels, strict=True)
        return [Alternative(case_id, label) if is_accepted else None for is_accepted, case_id, label in outcomes]

    def _cases_of(self, choices: list[Alternative]) -> list[Case]:
        cases_by_id = self.domain.view.snapshot.find([choice.id for choice in choices])
        return [cases_by_id[choice.id] for choice in choices]

    def _choices_at(self, rows: Collection[int]) -> list[Alternative]:
        """Return the cases at these rows as choices, each once."""
        cases = self.domain.cases
        distinct_rows = list(dict.fromkeys(rows))
        lines = formatting.written(cases, distinct_rows, formatting.address)
        return [Alternative(cases[KEY][row], line or "") for row, line in zip(distinct_rows, lines, strict=True)]


def _with_more(choices: list[Alternative], more: list[Alternative]) -> list[Alternative]:
    """Return the choices, and after them those of `more` that name another case."""
    offered_ids = {choice.id for choice in choices}
    return [*choices, *(choice for choice in more if choice.id not in offered_ids)]
