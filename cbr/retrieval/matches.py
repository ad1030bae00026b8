"""Retrieved cases as a caller sees them, with one line of explanation per field."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np

from cbr.retrieval.index import Found, Index
from cbr.retrieval.terms import JOINED, Term
from cbr.schema import KEY, Queries, Schema
from cbr.schema.python_types import decoded
from cbr.schema.values import present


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
    status: str | None = None
    notes: tuple[str, ...] = ()

    def as_row(self) -> dict[str, Any]:
        """Return it as one row of a table."""
        return self.case | {f"cbr_{name}": getattr(self, name) for name in ("similarity", "confidence", "status")}


def shown(schema: Schema, stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return stored values as the Python values that a caller expects."""
    return {name: _presented(schema, name, value) for name, value in stored.items()}


def _presented(schema: Schema, name: str, value: Any) -> Any:
    return (
        present(schema.fields[name], value) if name in schema.fields else decoded(schema.carried_types.get(name), value)
    )


def explained(
    index: Index,
    queries: Queries,
    terms: Sequence[Term],
    found: Found,
    confidences: np.ndarray | None = None,
    statuses: Sequence[Sequence[str]] = (),
    notes: Sequence[Sequence[str]] = (),
) -> list[list[Match]]:
    """Return the cases found as matches."""
    scores = index.term_scores(queries, terms, found.positions)
    schema, columns = index.schema, index.cases.columns
    converted = schema.converted
    answers: list[list[Match]] = []
    for row, (positions, totals) in enumerate(zip(found.positions.tolist(), found.similarities.tolist(), strict=True)):
        answers.append(matches := [])
        given = tuple(at for at, score in enumerate(scores[row, 0].tolist()) if score == score)
        if not given:
            continue
        names, weights, shares = _by_field(tuple(terms), given)
        by_field = (scores[row].take(given, axis=1) @ shares).round(12).tolist()
        chances = repeat(None) if confidences is None else confidences[row].tolist()
        verdicts, said = statuses[row] if statuses else repeat(None), tuple(notes[row] if notes else ())
        for at, total, similarities, chance, status in zip(
            positions, totals, by_field, chances, verdicts, strict=False
        ):
            if at < 0:
                break
            case = dict(zip(columns, index.cases.row(at), strict=True))
            for name in converted:
                case[name] = _presented(schema, name, case[name])
            fields = dict(zip(names, map(FieldScore, similarities, weights), strict=True))
            matches.append(Match(case[KEY], case, total, fields, chance, None, status, said))
    return answers


@lru_cache(maxsize=256)
def _by_field(terms: tuple[Term, ...], given: tuple[int, ...]) -> tuple[list[str], list[float], np.ndarray]:
    """The fields, their weights, and each given term's share in each.

    The joined text's part is spread evenly over the fields, which leaves the weighted mean as it is.
    """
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
    return names, weights.round(12).tolist(), parts / weights
