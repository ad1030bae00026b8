"""Learning in any domain. A new model is kept only if it scores better on examples that it did not see."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from cbr.cycle.domain import Domain
from cbr.cycle.study import sample
from cbr.cycle.training import DECISIONS, LABELS, Examples, Training, folds
from cbr.errors import InputError
from cbr.files.frames import as_table
from cbr.learning import Model, choice
from cbr.learning.model import Learned
from cbr.schema import KEY, Columns, GivenRows, Queries, Rows, cell_text, matching_header
from cbr.store.edition import save_model

TRUTH = "truth"
_FOLDS = 3
_STIFFNESS, _STIFFNESS_OF_FIXED = 1.5, 1e4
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
    if labelled is None:
        decisions = domain.memory.in_force.values()
        queries = Queries.of([decision.query for decision in decisions], domain.query_reader.inputs)
        examples = Examples(queries, [[d.case_id] if d.case_id else [] for d in decisions], DECISIONS)
    else:
        truths = true_ids(given := GivenRows(labelled), set(view.whole.cases[KEY]))
        if domain.file_study:
            columns = domain.file_study.study_sample(sample([as_table(given)]), columns, learn=False).columns
        examples = Examples(domain.query_reader.queries(given, columns), truths, LABELS)
    training = domain.learner.training(examples, weights) or CostTraining(domain, examples)
    if training.count < training.fewest:
        raise InputError(
            f"Learning needs at least {training.fewest} decisions or labelled queries, and there are {training.count}. "
            "Retain more decisions, or give labelled queries with --input."
        )
    results = [
        [training.test(model, seen, held) for model in (training.rival, training.fit(seen))]
        for seen, held in folds(training.count, _FOLDS)
    ]
    before, after = map(training.score, np.hstack(results))
    model = training.fit(np.arange(training.count)) if (kept := training.is_gain(before, after)) else view.model
    if kept:
        save_model(view.database, view.schema, model.model_dump_json(exclude_defaults=True))
    learned = {name: field.weight for name, field in model.applied(view.schema).compared.items()}
    return Learning(training.score_name, before, after, kept, learned)


class CostTraining(Training):
    """Fits the costs of a domain's evidence, by making the right candidates win."""

    def __init__(self, domain: Domain, examples: Examples) -> None:
        self._domain, self._source = domain, examples.source
        self.count, self.rival = examples.queries.count, domain.view.model
        self._candidates = found = domain.learner.training_candidates(examples.queries)
        rows = domain.matcher.rows_of(key for ids in examples.truths for key in ids)
        wanted = [{rows.get(key) for key in ids} or {-1} for ids in examples.truths]
        pairs = zip(found.query.tolist(), found.row.tolist(), strict=True)
        self._is_right = np.array([row in wanted[query] for query, row in pairs], dtype=bool)
        self._is_none = np.array([not ids for ids in examples.truths], dtype=bool) & (found.first >= 0)

    def fit(self, rows: np.ndarray) -> Model:
        """Return the model with the fitted costs."""
        return fit_costs(self._domain, self._choices(rows), self._source)

    def test(self, model: Model, seen: np.ndarray, held: np.ndarray) -> np.ndarray:
        """Return the chance that each held-out query gives its right answer."""
        tested = self._choices(held)
        chances = choice.softmax(tested.features @ self._domain.matcher.costs_in(model), tested.starts)
        return np.add.reduceat(chances * tested.right, tested.starts)

    def _choices(self, rows: np.ndarray) -> choice.Choices:
        is_chosen = np.isin(np.arange(self.count), rows)
        return self._candidates.examples(self._is_right & is_chosen[self._candidates.query], self._is_none & is_chosen)


def fit_costs(domain: Domain, examples: choice.Choices, source: str) -> Model:
    """Return the model whose costs make the right answers win, starting from the domain's present ones."""
    stiffness = np.array([_STIFFNESS_OF_FIXED if kind.fixed else _STIFFNESS for kind in domain.evidence])
    lowest = np.array([_FLOOR * kind.cost if kind.cost >= 0 else -np.inf for kind in domain.evidence])
    costs = [round(float(cost), 3) for cost in choice.fit(examples, domain.matcher.costs, stiffness, lowest)]
    fields, weights = domain.view.schema.fields, domain.learner.field_weights(np.array(costs))
    learned = {name: Learned(weight=weight, measure=fields[name].shares) for name, weight in weights.items()}
    return Model(source=source, fields=learned, domain={k.name: c for k, c in zip(domain.evidence, costs, strict=True)})


def first_model(domain: Domain) -> Model:
    """Return what an import learns with no labels: the domain's own model, or the costs that its practice teaches."""
    if (own := domain.learner.first_model()) or not (pairs := list(domain.practice())):
        return own or Model()
    queries, truths = Queries.of([query for query, _ in pairs]), [[key] if key else [] for _, key in pairs]
    return CostTraining(domain, Examples(queries, truths, "practice queries")).fit(np.arange(len(pairs)))


def true_ids(given: GivenRows, known: Container[str]) -> list[list[str]]:
    """Read the column `truth`, which holds the right ids joined by `;`, or `none`."""
    name = matching_header(TRUTH, given.columns)
    if name is None:
        raise InputError(f"Labelled queries need a column {TRUTH!r}: the right ids joined by ';', or 'none'.")
    truths = []
    for row, cell in enumerate(given.columns[name]):
        ids = [listed_id(key.strip(), known) for key in (cell_text(cell) or "").split(";")]
        truths.append([key for key in ids if key.lower() not in ("", "none")])
        for key in truths[-1]:
            if key not in known:
                raise given.fault(name, row, f"there is no case with the id {key!r}")
    return truths


def listed_id(text: str, known: Container[str]) -> str:
    """Return an id as it is listed, where a spreadsheet has turned 57 into 57.0."""
    return text[:-2] if text not in known and text.endswith(".0") and text[:-2] in known else text
