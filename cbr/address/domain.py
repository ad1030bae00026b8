"""Addresses: what US addresses supply to the cycle.

What a search needs is imported here. Any other part is imported when it is first asked for.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, cast

from cbr.address import faults, loading
from cbr.address.correction import Correction
from cbr.address.fields import TEXT
from cbr.address.locate.locator import Locator
from cbr.address.match.doubts import FileDoubts
from cbr.address.match.finder import CandidateFinder
from cbr.address.match.statuses import ACCEPTED, NOT_STREET
from cbr.address.output import formatting
from cbr.address.output.answers import AddressAnswer, evidence_of
from cbr.address.parse.cleaning import LONGEST, comparable
from cbr.address.protocols.address_matcher import AddressMatcher
from cbr.bundled import CONFIG, settings
from cbr.cycle.acceptance import Status
from cbr.cycle.answer import Answer
from cbr.cycle.domain import Domain
from cbr.cycle.lines import answer_lines, line_of
from cbr.store.decisions import Case, Decision, Rule

if TYPE_CHECKING:
    from cbr.address.importing.reader import AddressReader
    from cbr.address.locate.unlisted import UnlistedPlaces
    from cbr.address.protocols.address_identity import AddressIdentity
    from cbr.address.protocols.address_learner import AddressEvaluation, AddressLearner
    from cbr.address.protocols.address_places import AddressPlaces
    from cbr.address.protocols.address_review import AddressReview
    from cbr.address.protocols.typed_addresses import AddressQueryReader, AddressStudy

_BUILDING = "building"


class Addresses(Domain):
    """Typed US addresses against an official list."""

    schema = CONFIG / "address.toml"
    text_field = TEXT
    evidence = [evidence_of(fault) for fault in faults.FAULTS]
    statuses = {
        name: Status(meaning, accepted=name in ACCEPTED, skips_review=name == NOT_STREET)
        for name, meaning in settings("correction")["statuses"].items()
    }
    accept = settings("correction")["accept"]
    wording = {**Domain.wording, "file": "Correct a file", "rows": "typed addresses"}
    levels = ("unit", _BUILDING)
    result_type = Correction

    def key(self, query: Case) -> str:
        text = query.get(TEXT) or ""
        # A text far beyond the longest that is read would only slow the cleaning.
        return comparable(text[: 2 * LONGEST])

    def label(self, values: Case) -> str:
        return formatting.address(values)

    def result(self, answer: Answer) -> Correction:
        return Correction.of(answer)

    def new_case(self, query: Case) -> Case:
        from cbr.address.protocols.new_address import new_address

        return new_address(self, query[TEXT])

    def rules_from(self, decisions: Sequence[Decision]) -> Iterable[Iterable[Rule]]:
        from cbr.address.training.lessons import taught

        return [taught(decision.query[TEXT], decision.case or {}, self.finder) for decision in decisions]

    def answer_texts(self, texts: Iterable[str]) -> list[AddressAnswer]:
        """Answer typed addresses."""
        answers = answer_lines(self, [line_of(text) for text in texts])
        return cast(list[AddressAnswer], answers)

    @cached_property
    def list_alone(self) -> Addresses:
        """The same list with no decisions, rules or centrelines."""
        return Addresses(self.view.but(decisions=(), rule_sets=(), layer=None))

    @cached_property
    def without_decisions(self) -> Addresses:
        """The same list and centrelines with no decisions or rules."""
        return Addresses(self.view.but(decisions=(), rule_sets=()))

    @cached_property
    def finder(self) -> CandidateFinder:
        """The search, with this moment's costs and rules, and with what the file has shown."""
        file_doubts = self.study.details or FileDoubts()
        return loading.finder_of(self.view).having(faults.Costs(self.costs), self.sourced_rules, file_doubts)

    @cached_property
    def locator(self) -> Locator:
        """What finds the answers' places."""

        def load_unlisted() -> UnlistedPlaces:
            return loading.unlisted_places(self.view, self.finder, self.sourced_rules)

        return Locator(self.finder, load_unlisted, has_lines=self.view.layer is not None)

    @cached_property
    def line_matcher(self) -> AddressMatcher:
        return AddressMatcher(
            self.finder,
            self.locator,
            self.view.cases.shown,
            by_building=self.level == _BUILDING,
            own_points=self.study.own_points,
            empty_finder=None if self.view.has_list else loading.empty_finder(self.view),
        )

    @classmethod
    def list_reader(cls) -> AddressReader:
        from cbr.address.importing.reader import AddressReader

        return AddressReader(cls)

    @cached_property
    def query_reader(self) -> AddressQueryReader:
        from cbr.address.protocols.typed_addresses import AddressQueryReader

        return AddressQueryReader(self)

    @cached_property
    def learner(self) -> AddressLearner:
        from cbr.address.protocols.address_learner import AddressLearner

        return AddressLearner(self)

    @cached_property
    def review_hints(self) -> AddressReview:
        from cbr.address.protocols.address_review import AddressReview

        return AddressReview(self)

    @cached_property
    def evaluation_hints(self) -> AddressEvaluation:
        from cbr.address.protocols.address_learner import AddressEvaluation

        return AddressEvaluation(self)

    @cached_property
    def identity(self) -> AddressIdentity:
        from cbr.address.protocols.address_identity import AddressIdentity

        return AddressIdentity(self)

    @property
    def file_study(self) -> AddressStudy:
        from cbr.address.protocols.typed_addresses import AddressStudy

        return AddressStudy(self)

    @property
    def locating(self) -> AddressPlaces:
        from cbr.address.protocols.address_places import AddressPlaces

        return AddressPlaces(self)
