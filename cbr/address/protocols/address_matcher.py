"""How the cycle reaches the address search."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from cbr.address import loading
from cbr.address.correction import Correction
from cbr.address.match import passes
from cbr.address.output.answers import BUILDING, AddressAnswers
from cbr.address.protocols.typed_addresses import texts_of
from cbr.cycle.acceptance import Verdicts
from cbr.cycle.answer import Answer
from cbr.cycle.protocols.matcher import Matcher
from cbr.cycle.query_options import QueryOptions
from cbr.learning.chances import Candidates
from cbr.schema import Queries

if TYPE_CHECKING:
    from cbr.address.domain import Addresses


class AddressMatcher(Matcher):
    """Searches in two passes: a quick one for every address, and a thorough one for those left in doubt."""

    domain: "Addresses"
    levels = ("unit", BUILDING)

    def rows_of(self, ids: Iterable[str]) -> dict[str, int]:
        return loading.rows_of(self.domain.view, ids)

    def prepare(self) -> None:
        _ = self.domain.finder

    def batch_candidates(self, queries: Queries, options: QueryOptions) -> Candidates:
        return passes.first_pass(self.domain.finder, texts_of(queries))

    def more_candidates(self, verdicts: Verdicts) -> Candidates | None:
        return passes.second_pass(self.domain.finder, verdicts)

    def answers(self, queries: Queries, verdicts: Verdicts, options: QueryOptions) -> AddressAnswers:
        return AddressAnswers(self.domain, queries, verdicts, options)

    def result(self, answer: Answer) -> Correction:
        return Correction.of(answer)
