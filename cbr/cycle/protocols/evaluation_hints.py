"""How a domain is compared with the baselines."""

from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from cbr.retrieval.terms import JOINED
from cbr.schema import Queries

if TYPE_CHECKING:
    from cbr.cycle.domain import Domain


class BaselineInputs(NamedTuple):
    """What the engine's rivals are given, so that none is handicapped by the domain's own form of a query.

    Attributes:
        fields: the queries, with the fields of a case.
        case_texts: each case as one line.
        query_texts: each query as one line.
        optional_ending: a pattern for what a line may end in or not, such as a ZIP.
    """

    fields: Queries
    case_texts: list[str]
    query_texts: list[str]
    optional_ending: str = "$"


class EvaluationHints:
    """What `cbr evaluate` asks of a domain."""

    def __init__(self, domain: "Domain") -> None:
        self.domain = domain

    def case_texts(self) -> pl.Series:
        """Return each current case as plain text."""
        return self.domain.view.whole.series(JOINED).fill_null("")

    def for_baselines(self, queries: Queries) -> BaselineInputs:
        """Return the cases and the queries as the baselines take them."""
        query_texts = self.domain.query_reader.query_texts(queries)
        return BaselineInputs(queries, self.case_texts().to_list(), query_texts)
