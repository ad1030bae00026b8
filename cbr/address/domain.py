"""Addresses: what US addresses supply to the cycle."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import polars as pl

from cbr.address import faults, loading
from cbr.address.correction import Correction
from cbr.address.fields import TEXT
from cbr.address.importing.reader import AddressReader
from cbr.address.locate import network
from cbr.address.locate.locator import Locator
from cbr.address.match.doubts import FileDoubts
from cbr.address.match.finder import CandidateFinder
from cbr.address.match.statuses import ACCEPTED
from cbr.address.protocols.address_identity import AddressIdentity
from cbr.address.protocols.address_learner import AddressEvaluation, AddressLearner
from cbr.address.protocols.address_matcher import AddressMatcher
from cbr.address.protocols.address_places import AddressPlaces
from cbr.address.protocols.address_review import AddressReview
from cbr.address.protocols.new_address import new_address
from cbr.address.protocols.typed_addresses import AddressQueryReader, AddressStudy
from cbr.address.training import lessons
from cbr.bundled import CONFIG, settings
from cbr.cycle.acceptance import Status
from cbr.cycle.answer_batch import Answers
from cbr.cycle.answers import answer
from cbr.cycle.domain import Domain
from cbr.cycle.evidence import Evidence
from cbr.store.decisions import Case, Decision, Rule


def _evidence_of_faults() -> list[Evidence]:
    kinds = []
    for fault, cost in zip(faults.FAULTS, faults.DEFAULT_COSTS, strict=True):
        veto = "review" if fault.bit & faults.VETOES else None
        is_fixed = bool(fault.bit & faults.FIXED)
        kinds.append(Evidence(fault.name, cost, fault.field, fault.says, veto, is_fixed))
    return kinds


class Addresses(Domain):
    """Typed US addresses against an official list."""

    schema = CONFIG / "address.toml"
    text_field = TEXT
    evidence = _evidence_of_faults()
    statuses = {
        name: Status(meaning, accepted=name in ACCEPTED, skips_review=name == "not_street")
        for name, meaning in settings("correction")["statuses"].items()
    }
    accept = settings("correction")["accept"]
    wording = {**Domain.wording, "file": "Correct a file", "rows": "typed addresses"}
    result_type = Correction

    @cached_property
    def cases(self) -> pl.DataFrame:
        return loading.cases_of(self.view)

    def new_case(self, query: Case) -> Case:
        return new_address(self, query[TEXT])

    def rules_from(self, decisions: Sequence[Decision]) -> Iterable[Iterable[Rule]]:
        texts = [decision.query[TEXT] for decision in decisions]
        cases = [decision.case or {} for decision in decisions]
        return lessons.taught(texts, cases, self.finder)

    def answer_texts(self, texts: Iterable[str]) -> Answers:
        """Answer typed addresses."""
        return answer(self, self.query_reader.text_queries(texts))

    @cached_property
    def list_alone(self) -> "Addresses":
        """The same list with no decisions, rules or centrelines."""
        return Addresses(replace(self.view, decisions=(), rule_sets=(), layer=None))

    @cached_property
    def finder(self) -> CandidateFinder:
        """The search, with this moment's costs and rules, and with what the file has shown."""
        finder = loading.finder_of(self.view).having(self.matcher.costs, self.learner.sourced_rules)
        return replace(finder, file_doubts=self.study.details or FileDoubts())

    @cached_property
    def locator(self) -> Locator:
        """What finds the answers' places."""
        view = self.view
        network_name = f"{network.NAME} {view.layer}{loading.order_of(view)}"

        def load_network() -> network.StreetNetwork:
            lines = view.layer_tables
            sides = lines["sides"] if lines else None
            parts = view.search_data(network_name, lambda: network.derive(self.cases, sides))
            return network.StreetNetwork(parts, lines)

        def cached_network() -> network.StreetNetwork:
            return view.cached(network_name, load_network)

        has_lines = view.layer is not None
        return Locator(self.finder, self.learner.sourced_rules, loading.points_of(view), cached_network, has_lines)

    @classmethod
    def list_reader(cls) -> AddressReader:
        return AddressReader(cls)

    @cached_property
    def query_reader(self) -> AddressQueryReader:
        return AddressQueryReader(self)

    @cached_property
    def matcher(self) -> AddressMatcher:
        return AddressMatcher(self)

    @cached_property
    def learner(self) -> AddressLearner:
        return AddressLearner(self)

    @cached_property
    def review_hints(self) -> AddressReview:
        return AddressReview(self)

    @cached_property
    def evaluation_hints(self) -> AddressEvaluation:
        return AddressEvaluation(self)

    @cached_property
    def identity(self) -> AddressIdentity:
        return AddressIdentity(self)

    @property
    def file_study(self) -> AddressStudy:
        return AddressStudy(self)

    @property
    def locating(self) -> AddressPlaces:
        return AddressPlaces(self)
