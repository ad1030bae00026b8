"""The two ways in which a plain table learns its weights: from labelled queries, and from its target."""

import numpy as np

from cbr.cycle.protocols.learner import Learner
from cbr.cycle.training import DECISIONS, Examples, Training
from cbr.cycle.view import View
from cbr.learning import Model
from cbr.records.agreement.fitting import fit_agreement
from cbr.records.match import evidence
from cbr.records.match.labels import Labelled, learn_from_labels
from cbr.records.match.strangers import calibrate_on_strangers
from cbr.records.reasoner import Reasoner, score_name
from cbr.records.solve import targets
from cbr.schema import KEY


class MatchLearner(Learner):
    """How a table with no target learns."""

    can_prune = True

    def first_model(self) -> Model:
        """Fit the agreement model for people and organisations. For other cases, calibrate on strangers."""
        view = self.domain.view
        if view.schema.identifies:
            source = "the schema, with a confidence from how rare each agreement is"
            return Model(source=source, agreement=fit_agreement(view.index))
        calibration = calibrate_on_strangers(view.index, Model())
        return Model(source="the schema, with a confidence from how near other cases come", calibration=calibration)

    def training(self, examples: Examples, weights: str) -> Training:
        """Learn the fields' weights and the confidence from decisions or labelled queries."""
        return LabelTraining(self.domain.view, examples)


class SolutionLearner(MatchLearner):
    """How a table with a target learns."""

    def first_model(self) -> Model:
        """Learn by leaving one case out."""
        index = self.domain.view.index
        targets.require_learnable(index)
        return targets.for_all_targets(targets.learn_from_target, index)

    def training(self, examples: Examples, weights: str) -> Training:
        """Learn from the target, unless there are labelled queries."""
        if examples.source == DECISIONS:
            return TargetTraining(self.domain.view, weights)
        return super().training(examples, weights)


class LabelTraining(Training):
    """Learns the weights and the confidence from queries whose right cases are known."""

    def __init__(self, view: View, examples: Examples) -> None:
        self.count = examples.queries.count
        self.rival = view.model
        self._index = view.whole
        self._source = examples.source
        positions_by_id = {case_id: position for position, case_id in enumerate(self._index.cases[KEY])}
        right_positions = [[positions_by_id[case_id] for case_id in ids] for ids in examples.truths]
        self._labelled = Labelled(examples.queries, right_positions)

    def fit(self, rows: np.ndarray) -> Model:
        """Return the present model with new weights and a new calibration."""
        fitted = learn_from_labels(self._index, self._labelled.take(rows), self._source)
        return self.rival.but(
            source=fitted.source, fields=fitted.fields, joined=fitted.joined, calibration=fitted.calibration
        )

    def test(self, model: Model, seen: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        """Return the chance that the model gives each held-out query's right answer, which may be "none"."""
        labelled = self._labelled.take(held_out)
        nearest, chances = Reasoner(self._index, model).rank(labelled.queries, evidence.RIVALS)
        chance_of_right_cases = (chances * labelled.right(nearest.positions)).sum(axis=1)
        chance_of_none = 1 - chances.sum(axis=1)
        has_right_case = [bool(positions) for positions in labelled.truths]
        return np.where(has_right_case, chance_of_right_cases, chance_of_none).clip(0, 1)


class TargetTraining(Training):
    """Learns from the target. The rival is the schema's own weights, as the stored ones have seen every case."""

    fewest = 0
    rival = Model()

    def __init__(self, view: View, weights: str) -> None:
        self._index = view.whole
        self._learn = targets.learner(weights)
        targets.require_learnable(self._index)
        self._solved_cases = self._index.cases.filter(targets.solutions(self._index).is_not_null())
        self.count = self._solved_cases.height
        self.score_name = score_name(view.schema)

    def fit(self, rows: np.ndarray) -> Model:
        """Return the model of those solved cases. The last fit, on all of them, also sees the unsolved ones."""
        if len(rows) == self.count:
            return targets.for_all_targets(self._learn, self._index)
        return self._learn(self._index.subset(self._solved_cases[rows]))

    def test(self, model: Model, seen: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        """Return one score, that of predicting the held-out cases from those seen."""
        seen_cases = self._index.subset(self._solved_cases[seen])
        held_out_cases = self._index.subset(self._solved_cases[held_out])
        return np.array([Reasoner(seen_cases, model).score(held_out_cases)])

    def score(self, results: np.ndarray) -> float:
        """Return the mean over the folds."""
        return float(results.mean())

    def is_gain(self, before: float, after: float) -> bool:
        """Keep the new weights unless they are worse. The score of a number is an error, so less is better."""
        if self._index.schema.predicts_number:
            return after <= before
        return after >= before
