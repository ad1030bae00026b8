"""How the costs of an address's faults are learned, and how the result is compared with the baselines."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cbr.address import faults, loading
from cbr.address.importing.aliases import alias_rules
from cbr.address.importing.rows import split_fields
from cbr.address.output import formatting
from cbr.address.output.column_texts import lines_of
from cbr.address.protocols.typed_addresses import texts_of
from cbr.address.training import practice
from cbr.address.training.examples import for_learner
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

    def training_candidates(self, queries: Queries) -> tuple[Candidates, list[str | None]]:
        finder = self.domain.list_alone.finder
        with finder.index.lookups.held():
            candidates_by_query = [finder.find(text).candidates for text in texts_of(queries)]
        addresses = [candidate.address for candidates in candidates_by_query for candidate in candidates]
        return for_learner(candidates_by_query), [address.id if address else None for address in addresses]

    def field_weights(self, costs: np.ndarray) -> Mapping[str, float]:
        cost_by_fault = {fault.bit: cost for fault, cost in zip(faults.FAULTS, costs.tolist(), strict=True)}
        return {field: cost_by_fault[fault] for field, fault in faults.DISAGREEMENTS.items()}

    def read_rules(self, table: pl.DataFrame, columns: Columns) -> tuple[list[Rule], list[str]]:
        view = self.domain.view
        if view.layer is None:
            return alias_rules(table, columns, self.domain.finder)
        _, with_centrelines = loading.network_of(view)
        return alias_rules(table, columns, with_centrelines)


class AddressEvaluation(EvaluationHints):
    """Gives the baselines addresses in standard words, so that `Street` against `ST` costs them nothing."""

    def case_texts(self) -> pl.Series:
        return pl.Series(lines_of(self.domain.view.whole.cases), dtype=pl.String)

    def for_baselines(self, queries: Queries) -> BaselineInputs:
        texts = texts_of(queries)
        return BaselineInputs(
            fields=Queries(split_fields(texts).to_dict(as_series=False), queries.count),
            case_texts=[formatting.in_standard_words(text) for text in self.case_texts()],
            query_texts=[formatting.in_standard_words(text) for text in texts],
            optional_ending=_ZIP_AT_END,
        )
