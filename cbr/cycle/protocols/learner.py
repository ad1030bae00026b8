"""How a domain learns, and the rules that it has learned."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cbr.cycle.query_options import NO_OPTIONS
from cbr.cycle.rules import rules_in_force
from cbr.cycle.study import LEARNED
from cbr.cycle.training import Examples, Training
from cbr.errors import InputError
from cbr.learning import Model
from cbr.learning.chances import Candidates
from cbr.schema import Columns, Queries
from cbr.store.decisions import Decision, Rule

if TYPE_CHECKING:
    from cbr.cycle.domain import Domain


class Learner:
    """By default the cycle fits the costs of a domain's evidence, and its rules come from decisions alone.

    Attributes:
        can_prune: whether cases may be removed as needless. Those of an official list never are.
    """

    can_prune = False

    def __init__(self, domain: "Domain") -> None:
        self.domain = domain

    def first_model(self) -> Model | None:
        """Return what an import learns, where that is more than `Domain.practice` can teach."""
        return None

    def training(self, examples: Examples, weights: str) -> Training | None:
        """Return the domain's own way to refit. With None, the cycle refits the costs of the evidence."""
        return None

    def training_candidates(self, queries: Queries) -> Candidates:
        """Return the candidates to learn from, found without the rules, which would give the answers away."""
        without_rules = type(self.domain)(self.domain.view)
        without_rules.rules = []
        return without_rules.matcher.batch_candidates(queries, NO_OPTIONS)

    def field_weights(self, costs: np.ndarray) -> Mapping[str, float]:
        """Return the weights that the costs imply for retrieval by field similarity."""
        return {}

    def read_rules(self, table: pl.DataFrame, columns: Columns) -> tuple[list[Rule], list[str]]:
        """Return the rules in a table of aliases, and notes on the rows that give none."""
        raise InputError("Only an address list takes a table of aliases.")

    @property
    def stored_rules(self) -> list[tuple[Rule, Decision]]:
        """Each stored rule in force, with the decision or the rule set that holds it."""
        return rules_in_force([*self.domain.memory.decisions, *self.domain.view.rule_sets])

    @property
    def sourced_rules(self) -> list[tuple[Rule, str]]:
        """Each rule in force with its source in words, such as `rule of decision 3`. The file's own come last."""
        stored = [(rule, _source_of_rule(holder)) for rule, holder in self.stored_rules]
        from_file = [(rule, LEARNED) for rule, _ in self.domain.study.rules]
        return [*stored, *from_file]


def _source_of_rule(holder: Decision) -> str:
    if holder.query:
        return f"rule of {holder.name}"
    return f"rule of action {holder.action}"
