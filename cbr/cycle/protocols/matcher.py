"""How a domain finds the candidates of a whole batch of queries."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cbr.cycle.answer_batch import Answers
from cbr.cycle.evidence import NONE_OF_THESE
from cbr.cycle.query_options import QueryOptions
from cbr.cycle.verdicts import Verdicts
from cbr.errors import InputError, unknown
from cbr.learning import Model
from cbr.learning.chances import Candidates, Recalibration
from cbr.schema import KEY, Queries

if TYPE_CHECKING:
    from cbr.cycle.domain import Domain


class Matcher:
    """Gives the cycle a batch's candidates. By default it asks `Domain.candidates` for one query at a time."""

    def __init__(self, domain: "Domain") -> None:
        self.domain = domain

    @cached_property
    def costs(self) -> np.ndarray:
        """The `Domain.costs`, in the order of its evidence."""
        return np.array(list(self.domain.costs.values()), dtype=float)

    def costs_in(self, model: Model) -> np.ndarray:
        """Return the costs that a model gives the evidence."""
        costs = [model.domain.get(kind.name, kind.cost) for kind in self.domain.evidence]
        return np.array(costs, dtype=float)

    @cached_property
    def vetoes(self) -> np.ndarray:
        """1 for each kind of evidence that is a veto, and else 0."""
        return np.array([bool(kind.veto) for kind in self.domain.evidence], dtype=float)

    @property
    def recalibration(self) -> Recalibration | None:
        """What corrects the best candidate's chance after the softmax, if anything does."""
        return None

    @property
    def case_finder(self) -> "Domain":
        """The domain that answers with cases: this one, unless it answers with solutions."""
        return self.domain

    def rows_of(self, ids: Iterable[str]) -> dict[str, int]:
        """Return the row in `Domain.cases` of each id that has one."""
        stored_ids = self.domain.cases[KEY]
        wanted_ids = pl.Series(list(ids), dtype=pl.String)
        rows = stored_ids.is_in(wanted_ids.implode()).arg_true()
        return dict(zip(stored_ids.gather(rows), rows, strict=True))

    def batch_candidates(self, queries: Queries, options: QueryOptions) -> Candidates:
        """Return the candidates of all queries, each query's cheapest first."""
        query_positions = []
        case_ids = []
        amounts = []
        for position, query in enumerate(queries.rows()):
            is_empty = not self.domain.key(query)
            if is_empty:
                continue
            for case_id, evidence_by_name in self.domain.candidates(query).items():
                query_positions.append(position)
                case_ids.append(case_id)
                amounts.append(self._amounts_in_order(evidence_by_name))

        kinds = self.domain.evidence
        query_of_candidate = np.array(query_positions, dtype=int)
        rows = self._required_rows(case_ids)
        evidence = np.array(amounts, dtype=float).reshape(len(amounts), len(kinds))
        order = np.lexsort((evidence @ self.costs, query_of_candidate))

        evidence_of_none = np.array([kind.name == NONE_OF_THESE for kind in kinds], dtype=float)
        return Candidates(
            query=query_of_candidate[order],
            row=rows[order],
            evidence=evidence[order],
            none=np.tile(evidence_of_none, (queries.count, 1)),
        )

    def answers(self, queries: Queries, verdicts: Verdicts, options: QueryOptions) -> Answers:
        """Return the answers that the verdicts stand for. A domain with result columns of its own subclasses them."""
        return Answers(self.domain, queries, verdicts, options)

    def _amounts_in_order(self, evidence_by_name: Mapping[str, float]) -> list[float]:
        """Return one candidate's amounts in the order of `Domain.evidence`."""
        names = [kind.name for kind in self.domain.evidence]
        undeclared = evidence_by_name.keys() - names
        if undeclared:
            raise self._mistake(unknown("evidence", min(undeclared), names))
        return [evidence_by_name.get(name, 0) for name in names]

    def _required_rows(self, case_ids: list[str]) -> np.ndarray:
        rows_by_id = self.rows_of(case_ids)
        for case_id in case_ids:
            if case_id not in rows_by_id:
                raise self._mistake(f"No case is {case_id!r}.")
        return np.array([rows_by_id[case_id] for case_id in case_ids], dtype=int)

    def _mistake(self, cause: str) -> InputError:
        return InputError(f"{type(self.domain).__name__}.candidates gave something that it does not have. {cause}")
