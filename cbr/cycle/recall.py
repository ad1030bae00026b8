"""The same input gets the decided answer."""

from dataclasses import replace

import numpy as np

from cbr.cycle.memory import Decided, as_json
from cbr.cycle.reasoner import Wishes
from cbr.cycle.reuse import Solution
from cbr.cycle.view import View
from cbr.retrieval import Found, Match, filters
from cbr.schema import KEY
from cbr.schema.rows import Queries

# Ids, each with its similarity and confidence.
Ranking = list[tuple[str, float, float]]


def decided(view: View, queries: Queries) -> dict[int, Decided]:
    """By row."""
    in_force = view.memory.in_force if view.decisions else {}
    keys = (as_json(queries.row(row)) for row in range(queries.count if in_force else 0))
    return {row: in_force[key] for row, key in enumerate(keys) if key in in_force}


def retrieve(view: View, queries: Queries, k: int, wishes: Wishes) -> list[list[Match]]:
    """A decided case comes first. After "none", every case has a confidence of 0."""
    answers = view.reasoner.retrieve(queries, k, wishes)
    for row, decision in decided(view, queries).items():
        others = [
            replace(m, confidence=0.0, decided_by=decision.name) for m in answers[row] if m.id != decision.case_id
        ]
        answers[row] = [*_decided_match(view, queries.take([row]), decision, wishes), *others][:k]
    return answers


def ranked(view: View, queries: Queries, k: int, wishes: Wishes) -> list[tuple[Ranking, str | None]]:
    """As `retrieve`, without the explanations: each query's ranking, and the decision behind it."""
    found, chances = view.reasoner.rank(queries, k, wishes)
    ids = iter(view.index.cases[KEY].gather(found.positions[found.positions >= 0]))
    rows = zip(
        (found.positions >= 0).sum(axis=1), found.similarities.round(4).tolist(), chances.round(4).tolist(), strict=True
    )
    answers: list[tuple[Ranking, str | None]] = [
        ([(next(ids), scores[rank], sure[rank]) for rank in range(count)], None) for count, scores, sure in rows
    ]
    for row, decision in decided(view, queries).items():
        matches = retrieve(view, queries.take([row]), k, wishes)[0] if decision.case_id else []
        answers[row] = [(m.id, round(m.similarity, 4), m.confidence or 0.0) for m in matches], decision.name
    return answers


def solve(view: View, queries: Queries, method: str, k: int | None, wishes: Wishes) -> list[Solution]:
    solutions = view.reasoner.solve(queries, method, k, wishes)
    for row, decision in decided(view, queries).items():
        if decision.case_id is None:
            solutions[row] = Solution(None, 0.0, [], [], None, decision.name)
        for match in _decided_match(view, queries.take([row]), decision, wishes):
            if (value := match.case[str(view.schema.target)]) is not None:
                votes = None if view.schema.predicts_number else {value: 1.0}
                solutions[row] = Solution(value, 1.0, [match], [1.0], votes, decision.name)
    return solutions


def _decided_match(view: View, query: Queries, decision: Decided, wishes: Wishes) -> list[Match]:
    if decision.case_id is None:
        return []
    position, allowed = view.position(decision.case_id), filters.allowed(view.index, wishes.where)
    if allowed is not None and not allowed[position]:
        return []
    match = view.reasoner.explain(query, Found(np.array([[position]]), np.zeros((1, 1))), wishes)[0][0]
    total = sum(field.weight for field in match.fields.values()) or 1
    similarity = sum(field.weight * field.similarity for field in match.fields.values()) / total
    return [replace(match, similarity=similarity, confidence=1.0, decided_by=decision.name)]
