"""The two ways in which a plain table learns its weights: from labelled queries, and from its target."""

import numpy as np

from cbr.cycle.training import Examples, Training
from cbr.cycle.view import View
from cbr.learning import Model
from cbr.records.match import evidence
from cbr.records.match.labels import Labelled, learn_from_labels
from cbr.records.reasoner import Reasoner, score_name
from cbr.records.solve import targets
from cbr.schema import KEY


class LabelTraining(Training):
    """Learns the weights and the confidence from queries whose right cases are known."""

    def __init__(self, view: View, examples: Examples) -> None:
        self._index, self._source = view.whole, examples.source
        self.count, self.rival = examples.queries.count, view.model
        positions = {key: position for position, key in enumerate(self._index.cases[KEY])}
        self._labelled = Labelled(examples.queries, [[positions[key] for key in ids] for ids in examples.truths])

    def fit(self, rows: np.ndarray) -> Model:
        """Return the new weights, with all else as it was."""
        model = learn_from_labels(self._index, self._labelled.take(rows), self._source)
        return self.rival.but(**{name: getattr(model, name) for name in ("source", "fields", "joined", "calibration")})

    def test(self, model: Model, seen: np.ndarray, held: np.ndarray) -> np.ndarray:
        """Return the chance that each held-out query gives its right answer."""
        labelled = self._labelled.take(held)
        found, chances = Reasoner(self._index, model).rank(labelled.queries, evidence.RIVALS)
        right = (chances * labelled.right(found.positions)).sum(axis=1)
        return np.clip(np.where(list(map(bool, labelled.truths)), right, 1 - chances.sum(axis=1)), 0, 1)


class TargetTraining(Training):
    """Learns from the target. The rival is the schema's own weights, as the stored ones have seen every case."""

    fewest, rival = 0, Model()

    def __init__(self, view: View, weights: str) -> None:
        self._whole, self._learner = view.whole, targets.learner(weights)
        targets.require_learnable(view.whole)
        self._solved = view.whole.cases.filter(targets.solutions(view.whole).is_not_null())
        self.count, self.score_name = self._solved.height, score_name(view.schema)

    def fit(self, rows: np.ndarray) -> Model:
        """Return the model of those solved cases. The last fit also sees the unsolved ones."""
        if len(rows) == self.count:
            return targets.for_all_targets(self._learner, self._whole)
        return self._learner(self._whole.subset(self._solved[rows]))

    def test(self, model: Model, seen: np.ndarray, held: np.ndarray) -> np.ndarray:
        """Return the one score of predicting the held-out cases from those seen."""
        known, tested = (self._whole.subset(self._solved[rows]) for rows in (seen, held))
        return np.array([Reasoner(known, model).score(tested)])

    def score(self, results: np.ndarray) -> float:
        """Return the mean over the folds."""
        return float(results.mean())

    def is_gain(self, before: float, after: float) -> bool:
        """Keep the new weights unless they are worse."""
        return after <= before if self._whole.schema.predicts_number else after >= before
