"""Retrieved cases as a caller sees them, with one line of explanation per field."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from cbr.retrieval.index import Found, Index
from cbr.retrieval.search import DECIMALS
from cbr.retrieval.terms import JOINED, Term
from cbr.schema import KEY, Queries, Schema
from cbr.schema.python_types import decoded
from cbr.schema.values import present
from cbr.statuses import StatusName


# Not frozen: an answer holds dozens, and frozen ones take three times as long to make.
@dataclass
class FieldScore:
    """One field's similarity, and its weight in the whole."""

    similarity: float
    weight: float


@dataclass(frozen=True)
class Match:
    """One retrieved case.

    Attributes:
        similarity: the weighted mean of `fields`, or the schema's other `aggregate`, from 0 to 1.
        fields: each queried field's `similarity` and `weight`.
        confidence: the chance that this is the case meant. None in a base with a target.
        decided_by: the decision that put it first.
        status: `accepted`, `review` or `no_match`, for taking this as the case meant. None among a solution's cases.
        notes: what to know of the query, such as a symbol that no case has.
    """

    id: str
    case: dict[str, Any]
    similarity: float
    fields: dict[str, FieldScore]
    confidence: float | None = None
    decided_by: str | None = None
    status: StatusName | None = None
    notes: tuple[str, ...] = ()

    def as_row(self) -> dict[str, Any]:
        """Return it as one row of a table."""
        return self.case | {f"cbr_{name}": getattr(self, name) for name in ("similarity", "confidence", "status")}


def shown(schema: Schema, stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return stored values as the Python values that a caller expects."""
    return {name: _presented(schema, name, value) for name, value in stored.items()}


def _presented(schema: Schema, name: str, stored: Any) -> object:
    if name in schema.fields:
        return present(schema.fields[name], stored)
    return decoded(schema.carried_types.get(name), stored)


def explained(
    index: Index,
    queries: Queries,
    terms: Sequence[Term],
    hits: Found,
    confidences: np.ndarray | None = None,
    statuses: Sequence[Sequence[StatusName]] = (),
    notes: Sequence[Sequence[str]] = (),
) -> list[list[Match]]:
    """Return each query's hits as matches. `confidences` and `statuses` are by query and hit, and `notes` by query."""
    term_scores = index.term_scores(queries, terms, hits.positions)
    read_case = _case_reader(index)
    answers = []
    for row, positions in enumerate(hits.positions.tolist()):
        field_scores = _field_scores(tuple(terms), term_scores[row])
        similarities = hits.similarities[row].tolist()
        query_notes = tuple(notes[row]) if notes else ()
        matches = []
        for rank, fields in enumerate(field_scores):
            if positions[rank] < 0:
                break
            case = read_case(positions[rank])
            confidence = None if confidences is None else float(confidences[row, rank])
            status = statuses[row][rank] if statuses else None
            matches.append(Match(case[KEY], case, similarities[rank], fields, confidence, None, status, query_notes))
        answers.append(matches)
    return answers


def _case_reader(index: Index) -> Callable[[int], dict[str, Any]]:
    """Return the function that gives the case at a position, with Python values."""
    columns = index.cases.columns
    converted = index.schema.converted

    def read_case(position: int) -> dict[str, Any]:
        case = dict(zip(columns, index.cases.row(position), strict=True))
        for name in converted:
            case[name] = _presented(index.schema, name, case[name])
        return case

    return read_case


def _field_scores(terms: tuple[Term, ...], term_scores: np.ndarray) -> Iterator[dict[str, FieldScore]]:
    """Yield the score of each queried field for each hit of one query. A query that names no field has no hits."""
    scored_terms = tuple(number for number, score in enumerate(term_scores[0].tolist()) if not math.isnan(score))
    if not scored_terms:
        return
    names, weights, shares = _terms_by_field(terms, scored_terms)
    by_field = term_scores.take(scored_terms, axis=1) @ shares
    for similarities in by_field.round(DECIMALS).tolist():
        yield dict(zip(names, map(FieldScore, similarities, weights), strict=True))


@lru_cache(maxsize=256)
def _terms_by_field(
    terms: tuple[Term, ...], scored_terms: tuple[int, ...]
) -> tuple[list[str], list[float], np.ndarray]:
    """Return the fields of the scored terms, their weights, and each term's share in each field.

    The joined text's part is spread evenly over the fields, which leaves the weighted mean as it is.
    """
    scored = [terms[number] for number in scored_terms]
    names = list(dict.fromkeys(term.field for term in scored if term.field != JOINED))
    parts = np.zeros((len(scored), len(names)))
    for part, term in zip(parts, scored, strict=True):
        # A muted field still shows its similarity.
        weight = term.weight or 1e-300
        if term.field == JOINED:
            part[:] = weight / len(names)
        else:
            part[names.index(term.field)] = weight
    weights = parts.sum(axis=0)
    return names, weights.round(DECIMALS).tolist(), parts / weights
