"""Records and Solving: what a plain table supplies to the cycle."""

from functools import cached_property
from typing import TYPE_CHECKING, cast

from cbr.cycle.answers import in_batches
from cbr.cycle.domain import Domain
from cbr.cycle.domain_lookup import known_domain_type
from cbr.cycle.duplicate_rule import DuplicateRule
from cbr.cycle.memory import Memory
from cbr.cycle.protocols.identity import Identity
from cbr.cycle.protocols.learner import Learner
from cbr.cycle.protocols.matcher import Matcher
from cbr.cycle.protocols.query_reader import QueryReader
from cbr.cycle.protocols.review_hints import ReviewHints
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.solution import Solution
from cbr.cycle.view import View
from cbr.records.host_domain import HostDomain
from cbr.records.match.match_answers import MatchAnswers
from cbr.records.match.match_review import FingerprintIdentity, MatchReview
from cbr.records.match.similar_cases import SimilarityMatcher
from cbr.records.reasoner import ACCEPT, Reasoner
from cbr.records.solve import pruning
from cbr.records.solve.solution_answers import SolutionAnswers
from cbr.records.solve.solution_matcher import SolutionMatcher
from cbr.records.solve.solution_review import SolutionReview
from cbr.records.training import MatchLearner, SolutionLearner
from cbr.registry import PLAIN_DOMAIN
from cbr.retrieval import Match
from cbr.schema import Queries

if TYPE_CHECKING:
    from cbr.records.dedupe.duplicates import Duplicates


class Records(Domain):
    """Any table's cases, matched by the similarity of their fields.

    The cases of another domain are a table too, so this one also gives their base `retrieve`, `solve` and `dedupe`.
    That other domain is then the `host`.
    """

    accept = ACCEPT
    can_correct = False

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.cases = view.index.cases

    @classmethod
    def for_view(cls, view: View) -> "Records":
        """Return the domain that solves where the schema has a target, and else the one that matches."""
        return Solving(view) if view.schema.target else Records(view)

    def retrieve(self, queries: Queries, options: QueryOptions) -> list[list[Match]]:
        """Return each query's top k."""
        batches = in_batches(self.matching, queries, options)
        return [matches for batch in batches for matches in cast(MatchAnswers, batch).matches()]

    def solve(self, queries: Queries, options: QueryOptions) -> list[Solution]:
        """Return each query's solution."""
        batches = in_batches(self.solving, queries, options)
        return [solution for batch in batches for solution in cast(SolutionAnswers, batch).solutions]

    def duplicates(self, rule: DuplicateRule) -> "Duplicates":
        """Return the groups of cases that are one entity."""
        from cbr.records.dedupe.duplicates import Duplicates

        return Duplicates(self, rule)

    def pruning(self) -> pruning.Pruning:
        """Return the cases that the base can do without."""
        return pruning.plan(self.view, self.memory)

    @property
    def matching(self) -> "Records":
        """The same base, answering with cases."""
        return self

    @cached_property
    def solving(self) -> "Solving":
        """The same base, answering with solutions."""
        return Solving(self.view)

    @cached_property
    def reasoner(self) -> Reasoner:
        """Retrieval and reuse by field similarity."""
        return Reasoner(self.view.index, self.view.model)

    @cached_property
    def host(self) -> HostDomain | None:
        """The base's own domain, or None for a plain table."""
        name = self.view.schema.domain
        if name is None or name == PLAIN_DOMAIN:
            return None
        host_type = known_domain_type(name)
        return HostDomain(name, host_type.for_view(self.view) if host_type else None)

    @cached_property
    def memory(self) -> Memory:
        """The decisions in force on queries of fields. A host that takes lines of text, or is missing, has none."""
        if self.host is None:
            return super().memory
        if self.host.domain and not self.host.domain.text_field:
            return self.host.domain.memory
        return Memory(self.view.but(decisions=()), self.key, self.identity.objections)

    @cached_property
    def query_reader(self) -> QueryReader:
        return QueryReader(self, notes_bad_cells=True)

    @cached_property
    def matcher(self) -> Matcher:
        return SimilarityMatcher(self)

    @cached_property
    def learner(self) -> Learner:
        return MatchLearner(self)

    @cached_property
    def review_hints(self) -> ReviewHints:
        return MatchReview(self)

    @cached_property
    def identity(self) -> Identity:
        return FingerprintIdentity(self)


class Solving(Records):
    """A table with a target, whose answers are solutions."""

    wording = {**Records.wording, "search": "Another solution"}

    @property
    def target(self) -> str:
        """The field to predict."""
        return str(self.view.schema.target)

    @cached_property
    def matching(self) -> Records:
        return Records(self.view)

    @cached_property
    def solving(self) -> "Solving":
        return self

    @cached_property
    def matcher(self) -> Matcher:
        return SolutionMatcher(self)

    @cached_property
    def learner(self) -> Learner:
        return SolutionLearner(self)

    @cached_property
    def review_hints(self) -> ReviewHints:
        return SolutionReview(self)
