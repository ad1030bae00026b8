"""What each field's value adds to a numeric target: an additive model, by which a case is adjusted to a query."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cbr.learning.model import Rate, Rates
from cbr.records.solve.solved_cases import solved_cases
from cbr.retrieval import Index
from cbr.schema import Field
from cbr.schema.spelling import loose_key
from cbr.schema.values import Stored, as_text
from cbr.similarity.numbers import ON_A_LINE
from cbr.similarity.numbers import positions as as_numbers

FOLDS = 5
_KNOTS = 7
_MOST_SYMBOLS = 60
_MOST_CASES = 20_000
_MOST_EFFECTS = 1_500
_STIFFNESSES = (1, 4, 16, 64)
_REWEIGHTINGS = 3
# Beyond this many typical errors, a case pulls no harder.
_OUTLIER = 1.5
# A curve's penalties, where a symbol's effect has 1.
_HEIGHT_PENALTY = 0.05
_BEND_PENALTY = 4
Columns = Mapping[str, Sequence[Stored]]


def effects(rates: Rates, fields: Mapping[str, Field], columns: Columns, count: int) -> np.ndarray:
    """Return what each of `count` rows' value of each field adds, with NaN for a field that the columns lack."""
    by_field = np.full((count, len(fields)), np.nan)
    for place, (name, field) in enumerate(fields.items()):
        if name in columns:
            rate = rates.fields.get(name)
            by_field[:, place] = _design(rate, field, columns[name]) @ rate.effects if rate else 0
    return by_field


def fit(index: Index, positions: np.ndarray) -> tuple[Rates, list[Rates]]:
    """Return the rates that these solved cases teach, and for each fold those that the other folds teach.

    A case's fold is its place among `positions`, modulo the number of folds.
    """
    positions = positions[:_MOST_CASES]
    fields = index.schema.compared
    target = index.series(str(index.schema.target)).gather(positions).to_numpy()
    scale = solved_cases(index).scale
    target = target.clip(*scale.tame)
    is_relative = scale.is_relative
    columns = {name: index.series(name).gather(positions).to_list() for name in fields}
    blanks = _blank_rates(fields, columns)
    intercept = np.ones((len(positions), 1))
    field_designs = [_design(rate, fields[name], columns[name]) for name, rate in blanks.items()]
    design = np.hstack([intercept, *field_designs])
    answers = np.log(target) if is_relative else target
    overall, by_fold = _robust_ridge(design, answers, np.arange(len(positions)) % FOLDS, _penalty(blanks))
    fold_rates = [_filled(blanks, coefficients, is_relative) for coefficients in by_fold]
    return _filled(blanks, overall, is_relative), fold_rates


class _NormalEquations(NamedTuple):
    """The sums of a weighted least-squares fit: `gram @ coefficients = moment`."""

    gram: np.ndarray
    moment: np.ndarray

    def without(self, part: "_NormalEquations") -> "_NormalEquations":
        return _NormalEquations(self.gram - part.gram, self.moment - part.moment)

    def solve(self, penalty: np.ndarray) -> np.ndarray:
        return np.linalg.solve(self.gram + penalty, self.moment)


def _robust_ridge(
    design: np.ndarray, answers: np.ndarray, folds: np.ndarray, penalty: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients from all cases, and for each fold those from the other folds.

    Cross-validation picks the stiffness. Each round then weighs outliers down, as Huber's loss does.
    """
    case_weights = np.ones(len(answers))
    for _ in range(_REWEIGHTINGS):
        parts = _equations_by_fold(design, answers, folds, case_weights)
        gram = np.sum([part.gram for part in parts], axis=0)
        moment = np.sum([part.moment for part in parts], axis=0)
        whole = _NormalEquations(gram, moment)
        fits = {}
        errors = {}
        for stiffness in _STIFFNESSES:
            fits[stiffness] = np.array([whole.without(part).solve(stiffness * penalty) for part in parts])
            held_out = (design @ fits[stiffness].T)[np.arange(len(answers)), folds]
            errors[stiffness] = np.abs(answers - held_out)
        mean_errors = [errors[stiffness].mean() for stiffness in _STIFFNESSES]
        best = _STIFFNESSES[np.argmin(mean_errors)]
        case_weights = _huber_weights(errors[best])
    return whole.solve(best * penalty), fits[best]


def _equations_by_fold(
    design: np.ndarray, answers: np.ndarray, folds: np.ndarray, case_weights: np.ndarray
) -> list[_NormalEquations]:
    weighted = design * case_weights[:, None]
    parts = []
    for fold in range(FOLDS):
        in_fold = folds == fold
        transposed = weighted[in_fold].T
        parts.append(_NormalEquations(transposed @ design[in_fold], transposed @ answers[in_fold]))
    return parts


def _huber_weights(errors: np.ndarray) -> np.ndarray:
    limit = _OUTLIER * np.median(errors) + 1e-12
    weights = np.minimum(1, limit / (errors + 1e-12))
    return weights / weights.mean()


def _blank_rates(fields: Mapping[str, Field], columns: Columns) -> dict[str, Rate]:
    """Return a rate with no effects yet for each field that can have one, until there are too many effects to fit."""
    blanks = {}
    effect_count = 0
    for name, field in fields.items():
        if effect_count >= _MOST_EFFECTS:
            break
        rate = _blank_rate(field, columns[name])
        if rate:
            blanks[name] = rate
            effect_count += len(rate.effects)
    return blanks


def _blank_rate(field: Field, values: Sequence[Stored]) -> Rate | None:
    """Return a field's knots or commonest symbols, with no effects yet. The last effect is that of a gap."""
    known = [value for value in values if value is not None]
    if field.type in ON_A_LINE and known:
        numbers = as_numbers(field, known)
        # The outer knots lie at the extremes, so that a large house is still worth more than a fairly large one.
        quantiles = np.quantile(numbers[~np.isnan(numbers)], np.linspace(0, 1, _KNOTS), method="nearest")
        knots = np.unique(quantiles)
        return Rate(knots=tuple(knots.tolist()), effects=(0,) * (len(knots) + 1))
    if field.type in ("symbol", "boolean", "taxonomy") and known:
        symbols, counts = np.unique([_symbol(value) for value in known], return_counts=True)
        commonest = symbols[np.argsort(-counts, kind="stable")[:_MOST_SYMBOLS]]
        return Rate(symbols=tuple(commonest.tolist()), effects=(0,) * (len(commonest) + 1))
    return None


def _filled(blanks: Mapping[str, Rate], coefficients: np.ndarray, is_relative: bool) -> Rates:
    """Return the rates with their effects. The first coefficient is the intercept, which no difference needs."""
    fields = {}
    start = 1
    for name, blank in blanks.items():
        end = start + len(blank.effects)
        fields[name] = blank.model_copy(update={"effects": tuple(coefficients[start:end].tolist())})
        start = end
    return Rates(fields=fields, is_relative=is_relative)


def _symbol(value: Stored) -> str:
    return loose_key(as_text(value))


def _design(rate: Rate, field: Field, values: Sequence[Stored]) -> np.ndarray:
    """Return each value's share in each of a rate's effects.

    A number is shared between the two knots around it. An unknown symbol has no share.
    """
    design = np.zeros((len(values), len(rate.effects)))
    design[:, -1] = [value is None for value in values]
    if rate.knots:
        numbers = as_numbers(field, values)
        is_gap = np.isnan(numbers)
        for place, one_hot in enumerate(np.eye(len(rate.knots))):
            design[:, place] = np.where(is_gap, 0, np.interp(numbers, rate.knots, one_hot))
        return design
    place_of = {_symbol(symbol): place for place, symbol in enumerate(rate.symbols)}
    places = np.array([-1 if value is None else place_of.get(_symbol(value), -1) for value in values], dtype=int)
    rows = np.flatnonzero(places >= 0)
    design[rows, places[rows]] = 1
    return design


def _penalty(blanks: Mapping[str, Rate]) -> np.ndarray:
    """Return the ridge's matrix for the intercept and all effects. A curve pays most for bending."""
    from scipy.linalg import block_diag

    blocks = [np.full((1, 1), 1e-9)]
    for rate in blanks.values():
        block = np.eye(len(rate.effects))
        count = len(rate.knots)
        if count > 2:
            widths = np.diff(rate.knots)
            slopes = np.diff(np.eye(count), axis=0) / widths[:, None]
            bends = np.diff(slopes, axis=0) * np.median(widths)
            block[:count, :count] = _HEIGHT_PENALTY * np.eye(count) + _BEND_PENALTY * bends.T @ bends
        blocks.append(block)
    return block_diag(*blocks)
