"""Predicting held-out cases. Everything learned is learned inside the fold."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from cbr.casebase import CaseBase
from cbr.cycle.acceptance import require_threshold
from cbr.errors import InputError, unknown
from cbr.evaluation.learners import LAZY, Engine, Learner, answers_of, rivals_for
from cbr.evaluation.metrics import ENGINE, Confusion, Figures, class_figures, number_figures, percent
from cbr.evaluation.splits import Fold, Split, folds_of
from cbr.records.reasoner import ACCEPT
from cbr.records.solve import targets
from cbr.retrieval import Index
from cbr.retrieval.queries import require_clear_numbers
from cbr.schema import KEY, ROW, GivenRows, Rows, text_frame, typed_cases
from cbr.schema.headers import matching_headers

_WORST = 20


@dataclass(frozen=True)
class Prediction:
    """How well the engine and its rivals predict.

    `scores` has each learner's figures. The rest is the engine's; `confusion` and `by_class` are for classes.
    `accepted` says how many answers the engine accepts, and for classes how many of those are right.
    """

    target: str
    method: str
    cases: int
    scores: dict[str, Figures]
    weights: dict[str, float]
    confusion: Confusion | None
    by_class: dict[str, Figures]
    worst: list[Figures]
    notes: list[str]
    accepted: Figures


def evaluate_prediction(
    base: CaseBase,
    test: Rows | None = None,
    *,
    split: Split | None = None,
    accept: float | None = None,
    learners: Sequence[str] = (),
    progress: Callable[[str], None] = lambda _: None,
) -> Prediction:
    """Measure how well a base predicts its target, beside the baselines.

    Args:
        test: rows that hold the target. By default the base is divided by `split`.
        accept: replaces the threshold at which the engine accepts an answer.
        learners: the rivals to try. By default all.
        progress: gets the name of each step.
    """
    index = base.view.whole
    split = split or Split()
    targets.require_learnable(index)
    target = str(index.schema.target)
    is_number = index.schema.predicts_number
    index, folds = _cases_and_folds(index, test, split)
    require_threshold(accept)
    engine = Engine(accept or ACCEPT)
    offered: dict[str, Learner] = {ENGINE: engine, **rivals_for(numbers=is_number)}
    for name in learners:
        if name not in offered:
            raise InputError(unknown("learner", name, offered))

    tested_rows = np.concatenate([held_out for _, held_out in folds])
    truth = answers_of(index)[tested_rows]
    distinct_cases = len(np.unique(tested_rows))
    scores = {}
    predictions = {}
    notes = []
    for name in dict.fromkeys([ENGINE, *(learners or offered)]):
        try:
            trials = list(_trials(name, offered[name], index, folds, progress))
        except ValueError as error:
            if name == ENGINE:
                raise
            notes.append(f"{name} is left out, as a fold is too small for it: {str(error).splitlines()[0]}")
            continue
        predicted = np.concatenate([trial.predicted for trial in trials])
        predictions[name] = predicted
        if is_number:
            figures = number_figures(predicted - truth, distinct_cases)
        else:
            figures = class_figures(Confusion.of(truth.tolist(), predicted.tolist()), distinct_cases)
        scores[name] = {"kind": "lazy" if name in LAZY else "eager", **figures, **_times(trials)}

    confusion = None if is_number else Confusion.of(truth.tolist(), predictions[ENGINE].tolist())
    return Prediction(
        target=target,
        method=str(split) if test is None else "a test file",
        cases=distinct_cases,
        scores=scores,
        weights={name: field.weight for name, field in base.schema.compared.items()},
        confusion=confusion,
        by_class=_by_class(confusion) if confusion else {},
        worst=_worst(index, tested_rows, truth, predictions[ENGINE]),
        notes=notes,
        accepted=_accepted_figures(np.array(engine.accepted), None if is_number else predictions[ENGINE] == truth),
    )


def _accepted_figures(is_accepted: np.ndarray, is_right: np.ndarray | None) -> Figures:
    figures: Figures = {"accepted": percent(is_accepted.mean())}
    if is_right is not None:
        figures["precision"] = percent(is_right[is_accepted].mean()) if is_accepted.any() else None
        figures["wrong"] = int((is_accepted & ~is_right).sum())
    return figures


class _Trial(NamedTuple):
    """One learner's run on one fold."""

    predicted: np.ndarray
    seconds_to_fit: float
    seconds_to_predict: float


def _cases_and_folds(index: Index, test: Rows | None, split: Split) -> tuple[Index, list[Fold]]:
    """Return the solved cases with any test cases after them, and which rows each fold trains and tests on."""
    is_solved = targets.solutions(index).is_not_null()
    solved = index.subset(index.cases.filter(is_solved))
    if test is None:
        schema = solved.schema
        return solved, folds_of(split, str(schema.target), answers_of(solved), stratify=not schema.predicts_number)
    all_cases = pl.concat([solved.cases, _test_cases(solved, test)])
    training_rows = np.arange(solved.cases.height)
    test_rows = np.arange(solved.cases.height, all_cases.height)
    return solved.subset(all_cases), [(training_rows, test_rows)]


def _trials(
    name: str, learner: Learner, index: Index, folds: list[Fold], progress: Callable[[str], None]
) -> Iterator[_Trial]:
    folds_per_message = max(len(folds) // 2, 1)
    for number, (training_rows, test_rows) in enumerate(folds):
        if number % folds_per_message == 0:
            progress(f"Testing {name}, fold {number + 1:,} of {len(folds):,}")
        training_cases = index.subset(index.cases[training_rows])
        test_cases = index.subset(index.cases[test_rows])
        with warnings.catch_warnings(action="ignore"):
            start = time.perf_counter()
            predict = learner(training_cases)
            fitted = time.perf_counter()
            predicted = predict(test_cases)
        yield _Trial(predicted, fitted - start, time.perf_counter() - fitted)


def _times(trials: Sequence[_Trial]) -> Figures:
    """Return the mean milliseconds of a fit and of a query."""
    fit_seconds = sum(trial.seconds_to_fit for trial in trials)
    query_seconds = sum(trial.seconds_to_predict for trial in trials)
    queries = sum(len(trial.predicted) for trial in trials)
    return {"fit_ms": 1000 * fit_seconds / len(trials), "query_ms": 1000 * query_seconds / queries}


def _test_cases(index: Index, rows: Rows) -> pl.DataFrame:
    """Return a test file's rows as cases, each with an id such as `row 7`."""
    table = text_frame(rows)
    target = str(index.schema.target)
    headers = matching_headers(index.schema.fields, table.columns)
    columns = {name: table[header] for name, header in headers.items()}
    if target not in columns or len(columns) < 2 or table.is_empty():
        raise InputError(f"A test file needs rows with the column {target!r} and at least one other field.")
    require_clear_numbers(index, columns)

    cases, _ = typed_cases(index.schema, pl.DataFrame(columns | {ROW: table[ROW]}))
    unsolved_rows = targets.solutions(index.subset(cases)).is_null().arg_true()
    if len(unsolved_rows):
        raise GivenRows(table).fault(target, unsolved_rows[0], "a test case needs its solution")
    ids = "row " + table[ROW].cast(pl.String)
    return cases.with_columns(ids.alias(KEY))


def _by_class(confusion: Confusion) -> dict[str, Figures]:
    figures = {}
    for label, counts in zip(confusion.classes, confusion.counts, strict=True):
        rates = {name: percent(rate) for name, rate in confusion.rates(label).items()}
        figures[str(label)] = {"cases": sum(counts), **rates}
    return figures


def _worst(index: Index, tested_rows: np.ndarray, truth: np.ndarray, predicted: np.ndarray) -> list[Figures]:
    """Return the largest errors, or for classes the cases of the commonest confusions."""
    if index.schema.predicts_number:
        severity = np.abs(predicted - truth)
    else:
        pairs = np.column_stack([truth, predicted])
        _, kind_of_pair, counts = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
        severity = np.where(predicted == truth, 0, counts[kind_of_pair.ravel()])

    worst = []
    for test in np.argsort(-severity, kind="stable")[:_WORST]:
        if not severity[test]:
            continue
        case = index.cases.row(int(tested_rows[test]), named=True)
        values = ", ".join(f"{name}: {case[name]}" for name in index.schema.compared if case[name] is not None)
        worst.append({KEY: case[KEY], "truth": truth[test].item(), "predicted": predicted[test].item(), "case": values})
    return worst
