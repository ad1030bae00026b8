"""Learning anew, with the score of the old weights and the new on data that the new ones did not see."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cbr.cycle.reasoner import Reasoner
from cbr.cycle.view import View
from cbr.errors import InputError, unknown
from cbr.learning import Model, targets
from cbr.learning.labels import Labelled, learn_from_labels
from cbr.learning.weights import as_queries
from cbr.retrieval import Index
from cbr.schema import KEY, thousands
from cbr.schema.headers import matching_header, matching_headers
from cbr.schema.rows import ROW, Given, GivenRows, Queries, Rows, cell_text, typed_queries

TRUTH = "truth"
FEWEST_LABELS = 10
CHANCE = "chance given to the right answer"
_FOLDS = 3
_LEAST_CHANCE = 0.001


@dataclass(frozen=True)
class Learning:
    """`score` names what `before` and `after` measure. The old weights stay unless the new ones are `kept`."""

    score: str
    before: float
    after: float
    kept: bool
    weights: dict[str, float]


def true_ids(given: GivenRows, known: Container[str]) -> list[list[str]]:
    """From the column `truth`: the right ids joined by `;`, or `none`."""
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
    """A spreadsheet turns the id 57 into 57.0."""
    return text[:-2] if text not in known and text.endswith(".0") and text[:-2] in known else text


def labelled_queries(index: Index, rows: Rows) -> Labelled:
    """Columns that are no field are ignored."""
    given = GivenRows(rows)
    positions = {key: position for position, key in enumerate(index.cases[KEY])}
    truths = [[positions[key] for key in ids] for ids in true_ids(given, positions)]
    return Labelled(queries_among(index, given), truths)


def queries_among(index: Index, given: GivenRows) -> Queries:
    """The queries in a table that may hold other columns too."""
    headers = matching_headers(index.schema.compared, given.columns)
    if not (found := {name: given.columns[header] for name, header in headers.items()}):
        raise InputError(f"No column is a field of the cases. The fields are: {', '.join(index.schema.compared)}.")
    require_clear_numbers(index, found)
    cells = zip(given.numbers, *found.values(), strict=True)
    return typed_queries(index.schema, [dict(zip([ROW, *found], row, strict=True)) for row in cells], tolerant=True)


def require_clear_numbers(index: Index, columns: Mapping[str, Given]) -> None:
    for name, column in columns.items():
        field = index.schema.fields[name]
        if field.type == "number" and not field.decimal and isinstance(column, pl.Series) and column.dtype == pl.String:
            thousands.require_clear_queries(column, index.series(name))


def from_decisions(view: View) -> Labelled:
    decisions, index = list(view.memory.in_force.values()), view.whole
    positions = {key: position for position, key in enumerate(index.cases[KEY])}
    queries = Queries({name: [d.query.get(name) for d in decisions] for name in index.schema.compared}, len(decisions))
    return Labelled(queries, [[] if d.case_id is None else [positions[d.case_id]] for d in decisions])


def folds(count: int, parts: int = _FOLDS) -> list[tuple[np.ndarray, np.ndarray]]:
    part = np.random.default_rng(0).permutation(count) % parts
    return [(np.flatnonzero(part != held), np.flatnonzero(part == held)) for held in range(parts)]


def require_enough(count: int) -> None:
    if count < FEWEST_LABELS:
        raise InputError(
            f"Learning needs at least {FEWEST_LABELS} decisions or labelled queries, and there are {count}. "
            "Retain more decisions, or give labelled queries with --input."
        )


def with_labels(view: View, labelled: Labelled, source: str) -> tuple[Model, Learning]:
    index = view.whole
    require_enough(labelled.queries.count)
    before, after = _chances(Reasoner(index, view.model), labelled), np.zeros(labelled.queries.count)
    for seen, held in folds(labelled.queries.count):
        after[held] = _chances(
            Reasoner(index, learn_from_labels(index, labelled.take(seen), source)), labelled.take(held)
        )
    old, new = typical_chance(before), typical_chance(after)
    kept = new > old
    model = learn_from_labels(index, labelled, source).but(blends=view.model.blends) if kept else view.model
    return model, _report(index, model, CHANCE, old, new, kept)


def typical_chance(chances: np.ndarray) -> float:
    """The geometric mean. A plain mean would reward weights for being too sure."""
    return float(np.exp(np.log(np.maximum(chances, _LEAST_CHANCE)).mean())) if len(chances) else 0.0


def _chances(reasoner: Reasoner, labelled: Labelled) -> np.ndarray:
    found, confidences = reasoner.rank(labelled.queries, 10)
    right = labelled.right(found.positions)
    has_truth = np.array([bool(truth) for truth in labelled.truths])
    return np.clip(np.where(has_truth, (confidences * right).sum(axis=1), 1 - confidences.sum(axis=1)), 0, 1)


def with_target(view: View, weights: str) -> tuple[Model, Learning]:
    """Against the schema's own weights: the stored ones have seen the held-out cases, so they are no fair rival."""
    if weights not in targets.LEARNERS:
        raise InputError(unknown("choice of weights", weights, targets.LEARNERS))
    index, learner = view.whole, targets.LEARNERS[weights]
    targets.require_learnable(index)
    solved = index.cases.filter(targets.solutions(index).is_not_null())
    scores = []
    for seen, held in folds(solved.height, min(_FOLDS, solved.height)):
        part = subset(index, solved[seen])
        scores.append(
            [held_out_score(Reasoner(part, model), subset(index, solved[held])) for model in (Model(), learner(part))]
        )
    before, after = np.mean(scores, axis=0)
    kept = bool(after <= before if index.schema.predicts_number else after >= before)
    model = learner(index) if kept else view.model
    return model, _report(index, model, score_name(index), before, after, kept)


def subset(index: Index, cases: pl.DataFrame) -> Index:
    return Index.of(index.schema, cases, index.segments[0].custom)


def score_name(index: Index) -> str:
    return "mean absolute error" if index.schema.predicts_number else "accuracy"


def held_out_score(reasoner: Reasoner, held: Index) -> float:
    truth, predicted = targets.solutions(held), reasoner.predict(as_queries(held, np.arange(held.cases.height)))
    if held.schema.predicts_number:
        return float(np.abs(predicted - truth.to_numpy()).mean())
    classes: Sequence[object] = [reasoner.classes[best] for best in predicted.argmax(axis=1)]
    return float(np.mean([ours == theirs for ours, theirs in zip(classes, truth, strict=True)]))


def _report(index: Index, model: Model, score: str, before: float, after: float, kept: bool) -> Learning:
    weights = {name: field.weight for name, field in model.applied(index.schema).compared.items()}
    return Learning(score, float(before), float(after), kept, weights)
