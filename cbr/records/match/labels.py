"""Learning from labelled queries, each of which names its right cases or none. With no labels, they are made up."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cbr.learning import choice
from cbr.learning.model import Model
from cbr.records.match import evidence
from cbr.records.weights import Coefficients, as_queries, named
from cbr.retrieval import Found, Index, weighted_terms
from cbr.schema import Field, Queries

_CANDIDATES = 40
# The second round fits on the candidates that the first round's weights find.
_ROUNDS = 2
_START_SHARPNESS = 20
_STIFFNESS = 0.1

_PRACTICE_QUERIES = 300
# One in this many practice queries has its own case hidden, so that its right answer is "none".
_HIDDEN_EVERY = 3
_CHANCE_OF_GAP = 0.15
_CHANCE_OF_OTHER_NUMBER = 0.5
_NUMBER_FACTORS = (0.9, 1.1)
# Each text gets its own chance, up to this, that a word is dropped or loses a letter.
_MOST_WORD_DAMAGE = 0.6
_SHORTEST_WORD_WITH_SLIP = 4


@dataclass(frozen=True)
class Labelled:
    """Queries, each with the positions of its right cases in `truths`."""

    queries: Queries
    truths: Sequence[Sequence[int]]

    def take(self, rows: Sequence[int] | np.ndarray) -> "Labelled":
        """Return the queries at these rows."""
        return Labelled(self.queries.take(rows), [self.truths[row] for row in rows])

    def right(self, positions: np.ndarray) -> np.ndarray:
        """Mark the right cases in a row of positions per query."""
        return np.array([np.isin(row, truth) for row, truth in zip(positions, self.truths, strict=True)])


def learn_from_labels(index: Index, labelled: Labelled, source: str) -> Model:
    """Return the weights and the confidence that labelled queries teach."""
    coefficients = Coefficients(index)
    model = Model()
    for _ in range(_ROUNDS):
        positions = _training_candidates(index, model, labelled)
        fitted = _fit_coefficients(index, coefficients, labelled, positions)
        model, _ = coefficients.model(fitted, source)

    terms = weighted_terms(model.applied(index.schema))
    nearest = index.search(labelled.queries, terms, evidence.RIVALS)
    calibration = evidence.calibrate(index, model, labelled.queries, nearest, labelled.right(nearest.positions))
    return model.but(calibration=calibration)


def _training_candidates(index: Index, model: Model, labelled: Labelled) -> np.ndarray:
    """Return the positions of each query's nearest cases. If no right case is among them, one replaces the last."""
    terms = weighted_terms(model.applied(index.schema))
    positions = index.search(labelled.queries, terms, _CANDIDATES).positions
    for row, truth in zip(positions, labelled.truths, strict=True):
        if truth and not np.isin(row, truth).any():
            row[-1] = truth[0]
    return positions


def _fit_coefficients(
    index: Index, coefficients: Coefficients, labelled: Labelled, positions: np.ndarray
) -> np.ndarray:
    """Return the coefficients that make the right cases win against their rivals and "none"."""
    queries = labelled.queries
    case_prior = coefficients.start(_START_SHARPNESS)
    case_width = len(case_prior)

    # "None" has features of its own: a 1, and a flag for each field that the query names.
    is_named = [named(queries, name) for name in index.schema.compared]
    none_features = np.column_stack([np.ones(queries.count), *is_named])
    none_prior = np.append(_START_SHARPNESS / 2, np.zeros(len(is_named)))
    prior = np.append(case_prior, none_prior)
    lowest = np.append(np.zeros(case_width), np.full(len(none_prior), -np.inf))

    # Each query's first option is "none", and its cases follow.
    features = np.zeros((queries.count, 1 + positions.shape[1], len(prior)))
    features[:, 0, case_width:] = none_features
    features[:, 1:, :case_width] = coefficients.features(queries, positions)
    is_offered = np.column_stack([np.ones(queries.count, dtype=bool), positions >= 0])
    is_right_case = labelled.right(positions)
    is_right = np.column_stack([~is_right_case.any(axis=1), is_right_case])

    examples = choice.Choices.from_grid(features, is_offered, is_right)
    return choice.fit(examples, prior, _STIFFNESS, lowest)[:case_width]


def calibrate_on_own_cases(index: Index) -> Model:
    """Learn the confidence with no labels: ask damaged copies of some cases, with a third of the originals hidden."""
    case_count = index.cases.height
    if case_count < 2:
        return Model()
    generator = random.Random(0)
    originals = np.array(generator.sample(range(case_count), min(case_count, _PRACTICE_QUERIES)))
    queries = _damaged_copies(index, originals, generator)

    nearest = index.search(queries, weighted_terms(index.schema), evidence.RIVALS + 1)
    is_original = nearest.positions == originals[:, None]
    hides_original = np.arange(len(originals)) % _HIDDEN_EVERY == 0
    is_hidden = is_original & hides_original[:, None]
    visible = Found(np.where(is_hidden, -1, nearest.positions), nearest.similarities)

    calibration = evidence.calibrate(index, Model(), queries, visible, is_original & ~is_hidden)
    return Model(source="the schema, with a confidence from damaged copies of the cases", calibration=calibration)


def _damaged_copies(index: Index, positions: np.ndarray, generator: random.Random) -> Queries:
    columns = {}
    for name, values in as_queries(index, positions).columns.items():
        field = index.schema.fields[name]
        columns[name] = [_damaged_value(field, value, generator) for value in values]
    return Queries(columns, len(positions))


def _damaged_value(field: Field, value: object, generator: random.Random) -> object:
    """Return a value as a careless source might give it: perhaps left out, a number a little off, a text with slips."""
    if value is None or generator.random() < _CHANCE_OF_GAP:
        return None
    if field.type == "number" and isinstance(value, float) and generator.random() < _CHANCE_OF_OTHER_NUMBER:
        return value * generator.uniform(*_NUMBER_FACTORS)
    if field.type == "text":
        return _damaged_text(str(value), generator)
    return value


def _damaged_text(text: str, generator: random.Random) -> str:
    """Drop some words, and a letter from some of the others. At least one word stays."""
    damage = generator.uniform(0, _MOST_WORD_DAMAGE)
    words = text.split()
    kept_words = [word for word in words if generator.random() > damage] or words[:1]
    damaged_words = []
    for word in kept_words:
        if len(word) >= _SHORTEST_WORD_WITH_SLIP and generator.random() < damage:
            dropped = generator.randrange(len(word))
            word = word[:dropped] + word[dropped + 1 :]
        damaged_words.append(word)
    return " ".join(damaged_words)
