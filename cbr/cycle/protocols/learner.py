"""How a domain learns, and the rules that it has learned."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cbr.cycle.answer_batch import at_rows
from cbr.cycle.query_options import NO_OPTIONS
from cbr.cycle.training import Examples, Training
from cbr.errors import InputError
from cbr.learning import Model
from cbr.learning.chances import Candidates
from cbr.schema import KEY, Columns, Queries
from cbr.store.decisions import Rule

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

    def training_candidates(self, queries: Queries) -> tuple[Candidates, Sequence[str | None]]:
        """Return the candidates to learn from, and the id of each one's case.

        They are found without the rules, which would give the answers away.
        """
        without_rules = type(self.domain)(self.domain.view)
        without_rules.rules = []
        candidates = without_rules.matcher.batch_candidates(queries, NO_OPTIONS)
        return candidates, at_rows(self.domain.cases.select(KEY), candidates.row)[KEY].to_list()

    def field_weights(self, costs: np.ndarray) -> Mapping[str, float]:
        """Return the weights that the costs imply for retrieval by field similarity."""
        return {}

    def read_rules(self, table: pl.DataFrame, columns: Columns) -> tuple[list[Rule], list[str]]:
        """Return the rules in a table of aliases, and notes on the rows that give none."""
        raise InputError("Only an address list takes a table of aliases.")
