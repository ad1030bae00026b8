"""How the costs of an address's faults are learned, and how the result is compared with the baselines."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cbr.address import faults, loading
from cbr.address.importing.aliases import alias_rules
from cbr.address.importing.listed_addresses import split_fields
from cbr.address.match import passes
from cbr.address.match.finder import Effort
from cbr.address.output import formatting
from cbr.address.protocols.typed_addresses import texts_of
from cbr.address.training import practice
from cbr.cycle.protocols.evaluation_hints import BaselineInputs, EvaluationHints
from cbr.cycle.protocols.learner import Learner
from cbr.cycle.refit import fit_costs
from cbr.learning import Model
from cbr.learning.chances import Candidates
from cbr.schema import Columns, Queries
from cbr.store.decisions import Rule

if TYPE_CHECKING:
    from cbr.address.domain import Addresses

_ZIP_AT_END = r" \d{5}$"


class AddressLearner(Learner):
    """Learns first from mistyped copies of the list's own rows, and later from decisions and labelled rows."""

    domain: "Addresses"

    def first_model(self) -> Model:
        examples = practice.examples(self.domain.finder)
        return fit_costs(self.domain, examples, "mistyped copies of the list's own rows")

    def training_candidates(self, queries: Queries) -> Candidates:
        finder_without_rules = loading.finder_of(self.domain.view).having(self.domain.matcher.costs)
        return passes.first_pass(finder_without_rules, texts_of(queries), Effort.THOROUGH)

    def field_weights(self, costs: np.ndarray) -> Mapping[str, float]:
        return {field: faults.cost_of(fault, costs) for field, fault in faults.DISAGREEMENTS.items()}

    def read_rules(self, table: pl.DataFrame, columns: Columns) -> tuple[list[Rule], list[str]]:
        return alias_rules(table, columns, self.domain.finder)


class AddressEvaluation(EvaluationHints):
    """Gives the baselines addresses in standard words, so that `Street` against `ST` costs them nothing."""

    def case_texts(self) -> pl.Series:
        cases = self.domain.view.whole.cases
        return cases.select(formatting.address()).to_series().fill_null("")

    def for_baselines(self, queries: Queries) -> BaselineInputs:
        texts = texts_of(queries)
        return BaselineInputs(
            fields=Queries(split_fields(texts).to_dict(as_series=False), queries.count),
            case_texts=formatting.in_standard_words(self.case_texts()),
            query_texts=formatting.in_standard_words(texts),
            optional_ending=_ZIP_AT_END,
        )
