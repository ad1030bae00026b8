"""Retrieving and solving by field similarity, with the remembered decisions in place of the engine's own answers."""

from dataclasses import replace
from typing import Any

import numpy as np

from cbr.cycle.domain import Domain
from cbr.cycle.reuse import Adaptation, Comparable, Solution
from cbr.records.reasoner import QueryOptions
from cbr.retrieval import Found, Match, filters
from cbr.retrieval.matches import shown
from cbr.schema import KEY, Queries
from cbr.store.decisions import Decision


def retrieve(domain: Domain, queries: Queries, k: int, options: QueryOptions) -> list[list[Match]]:
    """Return each query's top k. A decided case comes first, and then every other has a confidence of 0."""
    answers = domain.view.reasoner.retrieve(queries, k, options)
    for row, decision in domain.memory.decided(queries).items():
        others = [
            replace(m, confidence=0.0, decided_by=decision.name, status="no_match")
            for m in answers[row]
            if m.id != decision.case_id
        ]
        answers[row] = [*decided_match(domain, queries.take([row]), decision, options), *others][:k]
    return answers


def solve(
    domain: Domain, queries: Queries, method: str, k: int | None, options: QueryOptions, adapt: Adaptation | None = None
) -> list[Solution]:
    """Return each query's solution, which is that of its decided case if it has one."""
    schema, decided = domain.view.schema, domain.memory.decided(queries)

    def adapted(row: int, cases: list[Match]) -> Any:
        return adapt(shown(schema, queries.row(row)), cases) if adapt else None

    solutions = domain.view.reasoner.solve(queries, method, k, options, adapted if adapt else None)
    for row, decision in decided.items():
        if decision.case_id is None:
            solutions[row] = Solution(None, 0.0, [], [], None, decision.name)
        for match in decided_match(domain, queries.take([row]), decision, options):
            if (value := match.case[str(schema.target)]) is not None:
                own = Solution(
                    value, 1.0, [match], [1.0], {value: 1.0}, decision.name, "accepted", others=solutions[row].others
                )
                grid = [Comparable(match.id, value, {}, value, 1.0)]
                solutions[row] = (
                    replace(own, votes=None, low=value, high=value, grid=grid) if schema.predicts_number else own
                )
    return solutions


def decided_match(domain: Domain, query: Queries, decision: Decision, options: QueryOptions) -> list[Match]:
    """Return a decision's case as a match for one query, unless it names none or the filters bar it."""
    if decision.case_id is None:
        return []
    index = domain.view.index
    position, allowed = (index.cases[KEY] == decision.case_id).arg_true()[-1], filters.allowed(index, options.where)
    if allowed is not None and not allowed[position]:
        return []
    match = domain.view.reasoner.explain(query, Found(np.array([[position]]), np.zeros((1, 1))), options)[0][0]
    total = sum(field.weight for field in match.fields.values()) or 1
    similarity = sum(field.weight * field.similarity for field in match.fields.values()) / total
    if extreme := {"min": min, "max": max}.get(index.schema.aggregate):
        similarity = extreme(field.similarity for field in match.fields.values())
    return [replace(match, similarity=similarity, confidence=1.0, decided_by=decision.name, status="accepted")]
