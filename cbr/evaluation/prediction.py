"""Predicting held-out cases. Everything learned is learned inside the fold."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from cbr.casebase import CaseBase
from cbr.errors import InputError, unknown
from cbr.evaluation.learners import LAZY, Learner, answers_of, learners_for
from cbr.evaluation.metrics import ENGINE, Confusion, Figures, class_figures, number_figures, percent
from cbr.evaluation.splits import Fold, Split, folds_of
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


def evaluate_prediction(
    base: CaseBase,
    test: Rows | None = None,
    *,
    split: Split | None = None,
    learners: Sequence[str] = (),
    progress: Callable[[str], None] = lambda _: None,
) -> Prediction:
    """Measure how well a base predicts its target, beside the baselines.

    Args:
        test: rows that hold the target. By default the base is divided by `split`.
        learners: the rivals to try. By default all.
        progress: gets the name of each step.
    """
    index, split = base.view.whole, split or Split()
    targets.require_learnable(index)
    target, is_number = str(index.schema.target), index.schema.predicts_number
    index = index.subset(index.cases.filter(targets.solutions(index).is_not_null()))
    if test is None:
        folds = folds_of(split, target, answers_of(index), by_class=not is_number)
    else:
        known, index = index.cases.height, index.subset(pl.concat([index.cases, _test_cases(index, test)]))
        folds = [(np.arange(known), np.arange(known, index.cases.height))]
    offered = learners_for(numbers=is_number)
    for name in learners:
        if name not in offered:
            raise InputError(unknown("learner", name, offered))
    tested = np.concatenate([held for _, held in folds])
    truth, distinct = answers_of(index)[tested], len(np.unique(tested))
    scores, predictions, notes = {}, {}, []
    for name in dict.fromkeys([ENGINE, *(learners or offered)]):
        try:
            said, fitting, asking = zip(*_trials(name, offered[name], index, folds, progress), strict=True)
        except ValueError as error:
            if name == ENGINE:
                raise
            notes.append(f"{name} is left out, as a fold is too small for it: {str(error).splitlines()[0]}")
            continue
        predictions[name] = predicted = np.concatenate(said)
        figures = (
            number_figures(predicted - truth, distinct)
            if is_number
            else class_figures(Confusion.of(truth.tolist(), predicted.tolist()), distinct)
        )
        times = {"fit_ms": 1000 * float(np.mean(fitting)), "query_ms": 1000 * sum(asking) / len(tested)}
        scores[name] = {"kind": "lazy" if name in LAZY else "eager", **figures, **times}
    confusion = None if is_number else Confusion.of(truth.tolist(), predictions[ENGINE].tolist())
    return Prediction(
        target=target,
        method=str(split) if test is None else "a test file",
        cases=distinct,
        scores=scores,
        weights={name: field.weight for name, field in base.schema.compared.items()},
        confusion=confusion,
        by_class=_by_class(confusion) if confusion else {},
        worst=_worst(index, tested, truth, predictions[ENGINE]),
        notes=notes,
    )


def _trials(
    name: str, learner: Learner, index: Index, folds: list[Fold], progress: Callable[[str], None]
) -> Iterator[tuple[np.ndarray, float, float]]:
    """Each fold's predictions, with the seconds to fit and to ask."""
    for number, fold in enumerate(folds):
        if number % max(len(folds) // 2, 1) == 0:
            progress(f"Testing {name}, fold {number + 1:,} of {len(folds):,}")
        seen, held = (index.subset(index.cases[rows]) for rows in fold)
        with warnings.catch_warnings(action="ignore"):
            start = time.perf_counter()
            predict = learner(seen)
            fitted = time.perf_counter()
            said = predict(held)
        yield said, fitted - start, time.perf_counter() - fitted


def _test_cases(index: Index, rows: Rows) -> pl.DataFrame:
    table, target = text_frame(rows), str(index.schema.target)
    columns = {name: table[header] for name, header in matching_headers(index.schema.fields, table.columns).items()}
    if target not in columns or len(columns) < 2 or table.is_empty():
        raise InputError(f"A test file needs rows with the column {target!r} and at least one other field.")
    require_clear_numbers(index, columns)
    cases = typed_cases(index.schema, pl.DataFrame(columns | {ROW: table[ROW]}))[0]
    if len(unsolved := targets.solutions(index.subset(cases)).is_null().arg_true()):
        raise GivenRows(table).fault(target, unsolved[0], "a test case needs its solution")
    return cases.with_columns(("row " + table[ROW].cast(pl.String)).alias(KEY))


def _by_class(confusion: Confusion) -> dict[str, Figures]:
    return {
        str(label): {"cases": sum(row)} | {name: percent(rate) for name, rate in confusion.rates(label).items()}
        for label, row in zip(confusion.classes, confusion.counts, strict=True)
    }


def _worst(index: Index, tested: np.ndarray, truth: np.ndarray, predicted: np.ndarray) -> list[dict[str, Any]]:
    """The largest errors, or for classes the cases of the commonest confusions."""
    if index.schema.predicts_number:
        sizes = np.abs(predicted - truth)
    else:
        _, pair, counts = np.unique(
            np.column_stack([truth, predicted]), axis=0, return_inverse=True, return_counts=True
        )
        sizes = counts[pair.ravel()] * (predicted != truth)
    worst = []
    for at in np.argsort(-sizes, kind="stable")[:_WORST]:
        case = index.cases.row(int(tested[at]), named=True)
        values = ", ".join(f"{name}: {case[name]}" for name in index.schema.compared if case[name] is not None)
        if sizes[at]:
            worst.append({KEY: case[KEY], "truth": truth[at].item(), "predicted": predicted[at].item(), "case": values})
    return worst
