"""Retrieved cases as a caller sees them, with one line of explanation per field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cbr.retrieval.index import Found, Index
from cbr.retrieval.terms import JOINED, Term
from cbr.schema import KEY, Schema
from cbr.schema.rows import Queries
from cbr.schema.values import present


@dataclass(frozen=True)
class FieldScore:
    similarity: float
    weight: float


@dataclass(frozen=True)
class Match:
    """`similarity` is the weighted mean of `fields`. `confidence` is the chance that this is the case meant."""

    id: str
    case: dict[str, Any]
    similarity: float
    fields: dict[str, FieldScore]
    confidence: float | None = None
    decided_by: str | None = None


def shown(schema: Schema, stored: Mapping[str, Any]) -> dict[str, Any]:
    return {name: present(schema.fields[name], v) if name in schema.fields else v for name, v in stored.items()}


def explained(
    index: Index, queries: Queries, terms: Sequence[Term], found: Found, confidences: np.ndarray | None = None
) -> list[list[Match]]:
    scores = index.term_scores(queries, terms, found.positions)
    cases = (index.cases.row(at, named=True) for at in found.positions[found.positions >= 0].tolist())
    answers = []
    for row, count in enumerate((found.positions >= 0).sum(axis=1).tolist()):
        names, weights, similarities = _by_field(terms, scores[row, :count]) if count else ([], [], [])
        matches = []
        for rank in range(count):
            case = shown(index.schema, next(cases))
            fields = dict(zip(names, map(FieldScore, similarities[rank], weights), strict=True))
            confidence = None if confidences is None else float(confidences[row, rank])
            matches.append(Match(case[KEY], case, float(found.similarities[row, rank]), fields, confidence))
        answers.append(matches)
    return answers


def _by_field(terms: Sequence[Term], scores: np.ndarray) -> tuple[list[str], list[float], list[list[float]]]:
    """The joined text's part is spread evenly over the fields, which leaves the weighted mean as it is."""
    given = [at for at, score in enumerate(scores[0].tolist()) if score == score]
    names = list(dict.fromkeys(terms[at].field for at in given if terms[at].field != JOINED))
    parts = np.zeros((len(given), len(names)))
    for part, term in zip(parts, (terms[at] for at in given), strict=True):
        # A muted field still shows its similarity.
        weight = term.weight or 1e-300
        if term.field == JOINED:
            part[:] = weight / len(names)
        else:
            part[names.index(term.field)] = weight
    weights = parts.sum(axis=0)
    return names, weights.round(12).tolist(), (scores[:, given] @ (parts / weights)).round(12).tolist()
