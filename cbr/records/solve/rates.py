"""What each field's value adds to a numeric target: an additive model, by which a case is adjusted to a query."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cbr.learning.model import Rate, Rates
from cbr.retrieval import Index
from cbr.schema import Field
from cbr.schema.values import as_text
from cbr.similarity.numbers import ON_A_LINE, positions

FOLDS = 5
_KNOTS, _MOST_SYMBOLS, _MOST_TAUGHT, _MOST_COLUMNS = 7, 60, 20_000, 1_500
_STIFFNESSES = (1, 4, 16, 64)
# Beyond this many typical errors, a case pulls no harder.
_OUTLIER = 1.5


def effects(rates: Rates, fields: Mapping[str, Field], columns: Mapping[str, Sequence[Any]], count: int) -> np.ndarray:
    """Return what each row's value of each field adds, with NaN for a field that the columns lack."""
    found = np.full((count, len(fields)), np.nan)
    for at, (name, field) in enumerate(fields.items()):
        if name in columns:
            rate = rates.fields.get(name)
            found[:, at] = _design(rate, field, columns[name]) @ rate.effects if rate else 0
    return found


def fit(index: Index, rows: np.ndarray) -> tuple[Rates, list[Rates]]:
    """Return the rates that these solved cases teach, and for each fold those that the other folds teach.

    A case's fold is its position modulo the number of folds.
    """
    rows = rows[:: len(rows) // _MOST_TAUGHT + 1]
    target, fields = index.series(str(index.schema.target)).gather(rows).to_numpy(), index.schema.compared
    is_relative = bool(target.min() > 0 and _skew(np.log(target)) < _skew(target))
    answers = np.log(target) if is_relative else target
    columns = {name: index.series(name).gather(rows).to_list() for name in fields}
    shapes, width = {}, 0
    for name, field in fields.items():
        if width < _MOST_COLUMNS and (shape := _shape(field, columns[name])):
            shapes[name], width = shape, width + len(shape.effects)
    design = np.hstack([np.ones((len(rows), 1)), *(_design(own, fields[n], columns[n]) for n, own in shapes.items())])
    roughness, starts = _roughness(shapes)
    folds, pull = rows % FOLDS, np.ones(len(rows))
    for _ in range(3):
        pulled = design * pull[:, None]
        sums = [
            (pulled[folds == f].T @ design[folds == f], pulled[folds == f].T @ answers[folds == f])
            for f in range(FOLDS)
        ]
        gram, moment = (sum(part) for part in zip(*sums, strict=True))
        tried = [
            np.array([np.linalg.solve(gram - g + s * roughness, moment - m) for g, m in sums]) for s in _STIFFNESSES
        ]
        errors = [np.abs(answers - (design @ own.T)[np.arange(len(rows)), folds]) for own in tried]
        best = int(np.argmin([own.mean() for own in errors]))
        pull = np.minimum(1, (_OUTLIER * np.median(errors[best]) + 1e-12) / (errors[best] + 1e-12))
        pull /= pull.mean()

    def as_rates(numbers: np.ndarray) -> Rates:
        own = np.split(numbers, starts)[1:]
        fitted = {
            n: shape.model_copy(update={"effects": tuple(e.tolist())})
            for (n, shape), e in zip(shapes.items(), own, strict=True)
        }
        return Rates(fields=fitted, is_relative=is_relative)

    return as_rates(np.linalg.solve(gram + _STIFFNESSES[best] * roughness, moment)), list(map(as_rates, tried[best]))


def _skew(values: np.ndarray) -> float:
    return abs(float(np.mean((values - values.mean()) ** 3))) / (float(values.std()) ** 3 or 1)


def _shape(field: Field, values: Sequence[Any]) -> Rate | None:
    """Return a field's knots or commonest symbols, with no effects yet. The last effect is that of a gap."""
    known = [value for value in values if value is not None]
    if field.type in ON_A_LINE and known:
        line = positions(field, known)
        # The outer knots lie at the extremes, so that a large house is still worth more than a fairly large one.
        knots = np.unique(np.quantile(line[~np.isnan(line)], np.linspace(0, 1, _KNOTS), method="nearest"))
        return Rate(knots=tuple(knots.tolist()), effects=(0,) * (len(knots) + 1))
    if field.type in ("symbol", "boolean", "taxonomy") and known:
        names, counts = np.unique([_symbol(value) for value in known], return_counts=True)
        common = names[np.argsort(-counts, kind="stable")[:_MOST_SYMBOLS]]
        return Rate(symbols=tuple(common.tolist()), effects=(0,) * (len(common) + 1))
    return None


def _symbol(value: Any) -> str:
    return as_text(value).casefold()


def _design(rate: Rate, field: Field, values: Sequence[Any]) -> np.ndarray:
    """Return each value's share in each of a rate's effects. An unknown symbol has none."""
    design = np.zeros((len(values), len(rate.effects)))
    design[:, -1] = [value is None for value in values]
    if rate.knots:
        line = positions(field, values)
        for at, own in enumerate(np.eye(len(rate.knots))):
            design[:, at] = np.nan_to_num(np.interp(line, rate.knots, own)) * ~np.isnan(line)
    else:
        places = {symbol: at for at, symbol in enumerate(rate.symbols)}
        found = np.array([-1 if value is None else places.get(_symbol(value), -1) for value in values], dtype=int)
        design[np.flatnonzero(found >= 0), found[found >= 0]] = 1
    return design


def _roughness(shapes: Mapping[str, Rate]) -> tuple[np.ndarray, np.ndarray]:
    """Return the penalty on the effects, and where each field's begin. A curve pays most for bending."""
    from scipy.linalg import block_diag

    blocks = [np.full((1, 1), 1e-9)]
    for shape in shapes.values():
        blocks.append(block := np.eye(len(shape.effects)))
        if (count := len(shape.knots)) > 2:
            widths = np.diff(shape.knots)
            bends = np.diff(np.diff(np.eye(count), axis=0) / widths[:, None], axis=0) * np.median(widths)
            block[:count, :count] = 0.05 * np.eye(count) + 4 * bends.T @ bends
    return block_diag(*blocks), np.cumsum([len(block) for block in blocks[:-1]])
