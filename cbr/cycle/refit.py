"""Learning in any domain. A new model is kept only if it scores better on examples that it did not see."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from cbr.cycle.domain import Domain
from cbr.cycle.sampling import sample
from cbr.cycle.training import DECISIONS, LABELS, Examples, Training, folds
from cbr.errors import InputError
from cbr.files.frames import as_table
from cbr.learning import Model, choice
from cbr.learning.model import Learned
from cbr.schema import KEY, Columns, GivenRows, Queries, Rows, cell_text, matching_header
from cbr.store.edition import save_model

TRUTH = "truth"
_FOLDS = 3
# How strongly the fit holds a cost to its present value.
_STIFFNESS = 1.5
_STIFFNESS_OF_FIXED = 1e4
# Real queries have faults that the examples lack, so no cost may fall below this share of its default.
_FLOOR = 0.7


@dataclass(frozen=True)
class Learning:
    """The outcome of learning.

    Attributes:
        score: the name of what `before` and `after` measure.
        before: the held-out score of the old weights.
        after: that of the new ones.
        kept: whether the new ones are now in use.
        weights: each field's weight from now on.
    """

    score: str
    before: float
    after: float
    kept: bool
    weights: dict[str, float]


def learn(domain: Domain, labelled: Rows | None, columns: Columns = None, weights: str = "learned") -> Learning:
    """Refit from labelled queries, or else from what the base holds, and store the new model if it gains."""
    view = domain.view
    examples = _decided_examples(domain) if labelled is None else _labelled_examples(domain, labelled, columns)
    training = domain.learner.training(examples, weights) or CostTraining(domain, examples)
    if training.count < training.fewest:
        raise InputError(
            f"Learning needs at least {training.fewest} decisions or labelled queries, and there are {training.count}. "
            "Retain more decisions, or give labelled queries with --input."
        )

    before, after = _cross_validated_scores(training)
    is_gain = training.is_gain(before, after)
    model = view.model
    if is_gain:
        model = training.fit(np.arange(training.count))
        save_model(view.database, view.schema, model.model_dump_json(exclude_defaults=True))
    fields = model.applied(view.schema).compared
    field_weights = {name: field.weight for name, field in fields.items()}
    return Learning(training.score_name, before, after, is_gain, field_weights)


def _decided_examples(domain: Domain) -> Examples:
    decisions = domain.memory.in_force.values()
    queries = Queries.of([decision.query for decision in decisions], domain.query_reader.inputs)
    truths = [[decision.case_id] if decision.case_id else [] for decision in decisions]
    return Examples(queries, truths, DECISIONS)


def _labelled_examples(domain: Domain, labelled: Rows, columns: Columns) -> Examples:
    rows = GivenRows(labelled)
    truths = true_ids(rows, set(domain.view.whole.cases[KEY]))
    if domain.file_study:
        sampled_rows = sample([as_table(rows)])
        columns = domain.file_study.study_sample(sampled_rows, columns, learn=False).columns
    return Examples(domain.query_reader.queries(rows, columns).all_readable(), truths, LABELS)


def _cross_validated_scores(training: Training) -> tuple[float, float]:
    """Return the score of the present model and that of a refitted one, both on held-out examples."""
    old_results = []
    new_results = []
    for seen, held_out in folds(training.count, _FOLDS):
        refitted = training.fit(seen)
        old_results.append(training.test(training.rival, seen, held_out))
        new_results.append(training.test(refitted, seen, held_out))
    return training.score(np.concatenate(old_results)), training.score(np.concatenate(new_results))


class CostTraining(Training):
    """Fits the costs of a domain's evidence, by making the right candidates win."""

    def __init__(self, domain: Domain, examples: Examples) -> None:
        self._domain = domain
        self._source = examples.source
        self.count = examples.queries.count
        self.rival = domain.view.model
        self._candidates, case_ids = domain.learner.training_candidates(examples.queries)
        is_right = []
        for query, case_id in zip(self._candidates.query.tolist(), case_ids, strict=True):
            right_ids = examples.truths[query]
            # Where no case is right, a candidate that is no stored case is.
            is_right.append(case_id in right_ids if right_ids else case_id is None)
        self._is_right = np.array(is_right, dtype=bool)

        has_no_right_case = np.array([not right_ids for right_ids in examples.truths], dtype=bool)
        self._none_is_right = has_no_right_case & (self._candidates.first >= 0)

    def fit(self, rows: np.ndarray) -> Model:
        """Return the model with the fitted costs."""
        return fit_costs(self._domain, self._choices(rows), self._source)

    def test(self, model: Model, seen: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        """Return the chance that each held-out query gives its right answer."""
        tested = self._choices(held_out)
        costs = tested.features @ self._domain.matcher.costs_in(model)
        chances = choice.softmax(costs, tested.starts)
        return np.add.reduceat(chances * tested.right, tested.starts)

    def _choices(self, rows: np.ndarray) -> choice.Choices:
        is_wanted = np.isin(np.arange(self.count), rows)
        is_right = self._is_right & is_wanted[self._candidates.query]
        return self._candidates.examples(is_right, self._none_is_right & is_wanted)


def fit_costs(domain: Domain, examples: choice.Choices, source: str) -> Model:
    """Return the model whose costs make the right answers win, starting from the domain's present ones."""
    stiffness = np.array([_STIFFNESS_OF_FIXED if kind.fixed else _STIFFNESS for kind in domain.evidence])
    lowest = np.array([_FLOOR * kind.cost if kind.cost >= 0 else -np.inf for kind in domain.evidence])
    fitted = choice.fit(examples, domain.matcher.costs, stiffness, lowest)
    costs = [round(float(cost), 3) for cost in fitted]
    costs_by_name = {kind.name: cost for kind, cost in zip(domain.evidence, costs, strict=True)}

    fields = domain.view.schema.fields
    weights = domain.learner.field_weights(np.array(costs))
    learned = {name: Learned(weight=weight, measure=fields[name].shares) for name, weight in weights.items()}
    return Model(source=source, fields=learned, domain=costs_by_name)


def first_model(domain: Domain) -> Model:
    """Return what an import learns with no labels: the domain's own model, or the costs that its practice teaches."""
    model = domain.learner.first_model()
    if model:
        return model
    practice = list(domain.practice())
    if not practice:
        return Model()
    queries = Queries.of([query for query, _ in practice])
    truths = [[case_id] if case_id else [] for _, case_id in practice]
    training = CostTraining(domain, Examples(queries, truths, "practice queries"))
    return training.fit(np.arange(len(practice)))


def true_ids(labelled: GivenRows, known: Container[str]) -> list[list[str]]:
    """Read the column `truth`, which holds the right ids joined by `;`, or `none`."""
    column = matching_header(TRUTH, labelled.columns)
    if column is None:
        raise InputError(f"Labelled queries need a column {TRUTH!r}: the right ids joined by ';', or 'none'.")
    truths = []
    for row, cell in enumerate(labelled.columns[column]):
        right_ids = []
        for text in (cell_text(cell) or "").split(";"):
            case_id = listed_id(text.strip(), known)
            if case_id.lower() in ("", "none"):
                continue
            if case_id not in known:
                raise labelled.fault(column, row, f"there is no case with the id {case_id!r}")
            right_ids.append(case_id)
        truths.append(right_ids)
    return truths


def listed_id(text: str, known: Container[str]) -> str:
    """Return an id as it is listed, where a spreadsheet has turned 57 into 57.0."""
    whole_number = text.removesuffix(".0")
    if text not in known and whole_number in known:
        return whole_number
    return text
