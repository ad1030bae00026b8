"""Learning from labelled queries: each names its right cases, or none."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cbr.learning import choice
from cbr.learning.model import Model
from cbr.records.match import evidence
from cbr.records.weights import Coefficients, as_queries, named
from cbr.retrieval import Found, Index, weighted_terms
from cbr.schema import Field, Queries

_CANDIDATES = 40
_START_SHARPNESS = 20
_STIFFNESS = 0.1
_PRACTICE_QUERIES = 300


@dataclass(frozen=True)
class Labelled:
    """Queries, each with the positions of its right cases."""

    queries: Queries
    # The positions of each query's right cases.
    truths: Sequence[Sequence[int]]

    def take(self, rows: Sequence[int] | np.ndarray) -> "Labelled":
        """Return these queries."""
        return Labelled(self.queries.take(rows), [self.truths[row] for row in rows])

    def right(self, positions: np.ndarray) -> np.ndarray:
        """Mark the right cases in a row of positions per query."""
        return np.array([np.isin(row, truth) for row, truth in zip(positions, self.truths, strict=True)])


def learn_from_labels(index: Index, labelled: Labelled, source: str) -> Model:
    """Return the weights and the confidence that labelled queries teach."""
    coefficients, queries, schema = Coefficients(index), labelled.queries, index.schema
    given = np.column_stack([np.ones(queries.count), *(named(queries, name) for name in schema.compared)])
    start = coefficients.start(_START_SHARPNESS)
    prior = np.concatenate([start, [_START_SHARPNESS / 2], np.zeros(given.shape[1] - 1)])
    lowest = np.where(np.arange(len(prior)) < len(start), 0, -np.inf)
    model = Model()
    for _ in range(2):
        positions = index.search(queries, weighted_terms(model.applied(schema)), _CANDIDATES).positions
        for row, truth in zip(positions, labelled.truths, strict=True):
            if truth and not np.isin(row, truth).any():
                row[-1] = truth[0]
        features = np.zeros((queries.count, 1 + positions.shape[1], len(prior)))
        features[:, 1:, : len(start)], features[:, 0, len(start) :] = coefficients.features(queries, positions), given
        right = labelled.right(positions)
        offered = np.column_stack([np.ones(queries.count, dtype=bool), positions >= 0])
        choices = choice.Choices.from_grid(features, offered, np.column_stack([~right.any(axis=1), right]))
        model = coefficients.model(choice.fit(choices, prior, _STIFFNESS, lowest)[: len(start)], source)[0]
    learned = model.applied(schema)
    found = index.search(queries, weighted_terms(learned), evidence.RIVALS)
    return model.but(calibration=evidence.calibrate(index, learned, queries, found, labelled.right(found.positions)))


def calibrate_on_own_cases(index: Index) -> Model:
    """Learn the confidence.

    With no labels: damage some of the cases, hide a third of them, and see how well the rest are found again.
    """
    size, chance = index.cases.height, random.Random(0)
    if size < 2:
        return Model()
    own = np.array(chance.sample(range(size), min(size, _PRACTICE_QUERIES)))
    fields = index.schema.fields
    columns = as_queries(index, own).columns
    queries = Queries({n: [_damaged(fields[n], v, chance) for v in values] for n, values in columns.items()}, len(own))
    found = index.search(queries, weighted_terms(index.schema), evidence.RIVALS + 1)
    is_hidden = (found.positions == own[:, None]) & (np.arange(len(own)) % 3 == 0)[:, None]
    found = Found(np.where(is_hidden, -1, found.positions), found.similarities)
    calibration = evidence.calibrate(index, index.schema, queries, found, found.positions == own[:, None])
    return Model(source="the schema, with a confidence from damaged copies of the cases", calibration=calibration)


def _damaged(field: Field, value: Any, chance: random.Random) -> Any:
    if value is None or chance.random() < 0.15:
        return None
    if field.type == "number" and chance.random() < 0.5:
        return value * chance.uniform(0.9, 1.1)
    if field.type != "text":
        return value
    harm, words = chance.uniform(0, 0.6), value.split()
    kept = [word for word in words if chance.random() > harm] or words[:1]
    slips = [chance.randrange(len(word)) if len(word) > 3 and chance.random() < harm else len(word) for word in kept]
    return " ".join(word[:at] + word[at + 1 :] for word, at in zip(kept, slips, strict=True))
