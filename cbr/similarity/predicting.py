"""Texts are alike when they predict alike: a linear model gives each its chances of every solution."""

import hashlib
import warnings
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from cbr.errors import SchemaError
from cbr.similarity.embeddings import vectors_of
from cbr.similarity.measure import Basis, Codes, Measure, picked
from cbr.similarity.tfidf import Counts

FOLDS = 5
_CUTTERS = ("words_and_pairs", "word_parts")
_MOST_PIECES, _MOST_TAUGHT = 40_000, 50_000
_NUMBER_BINS, _MOST_CLASSES = 5, 500
# From a linear model's margins to chances.
_SHARPNESS = 4


class HeldOut(str):
    """A case's own text, asked as a query. It is judged by a model that has not seen it."""


def fold_of(text: str) -> int:
    """Return the fold of texts that is held out together with this one."""
    return zlib.crc32(text.casefold().encode(errors="replace")) % FOLDS


class TextDifference(Measure):
    """Compares two texts by the square roots of their chances of each solution."""

    def __init__(self, name: str, values: Sequence[str], basis: Basis) -> None:
        self._predictor = basis.statistic("predictor", lambda: _Predictor(basis))
        self._values = self._predictor.own if values is basis.values else self._predictor.profiles(values)

    def scores(self, queries: Sequence[str], codes: Codes = None) -> np.ndarray:
        return np.minimum(self._predictor.profiles(queries) @ picked(self._values, codes).T, 1)


class _Predictor:
    """The linear model of one field. It is saved in the base, under a digest of what it was taught."""

    def __init__(self, basis: Basis) -> None:
        if basis.target is None:
            raise SchemaError("The measure 'value_difference' needs a schema with a target.")
        self._basis, self._held_out = basis, dict[int, np.ndarray]()
        known = basis.target.is_not_null().to_numpy() & (basis.codes < len(basis.values))
        self._codes, self._classes = basis.codes[known], _classes(basis.target.filter(known))
        self._vectors = vectors_of(basis) if "embedding" in basis.field.measure else None
        taught = repr((basis.values, self._vectors and (basis.field.model or ""))).encode()
        digest = hashlib.sha256(taught + self._codes.tobytes() + self._classes.tobytes()).hexdigest()[:16]
        name = f"text-{zlib.crc32(repr((basis.name, basis.target.name)).encode()):08x} 1 {digest}"
        if not (saved := basis.context.load(name) if basis.context.keeps_models else None):
            saved = self._fitted()
            if basis.context.keeps_models:
                basis.context.save(name, saved)
        self._pieces = [(saved[cutter]["key"].to_numpy(), saved[cutter]["rarity"].to_numpy()) for cutter in _CUTTERS]
        self._weights, self.own = (_matrix(saved[part]) for part in ("weights", "own"))
        self.own /= np.linalg.norm(self.own, axis=1, keepdims=True)

    def profiles(self, texts: Sequence[str]) -> np.ndarray:
        """Return the square roots of each text's chances."""
        features, folds = self._features(texts), np.array([fold_of(t) if isinstance(t, HeldOut) else -1 for t in texts])
        margins = np.zeros((len(texts), self._weights.shape[1]))
        for fold in np.unique(folds).tolist():
            rows = np.flatnonzero(folds == fold)
            if fold >= 0 and fold not in self._held_out:
                self._held_out[fold] = self._without(fold)
            margins[rows] = features[rows] @ (self._weights if fold < 0 else self._held_out[fold])
        return _roots(margins)

    def _features(self, texts: Sequence[str], *, keep: bool = False) -> Any:
        from scipy import sparse

        blocks = []
        for cutter, (keys, rarity) in zip(_CUTTERS, self._pieces, strict=True):
            counts = Counts(cutter, texts)
            at = np.searchsorted(keys, counts.keys)
            at = np.where(np.append(keys, -1)[at] == counts.keys, at, len(keys))
            own = counts.matrix.tocoo()
            # Pieces that no case has still count in a text's length, so that a strange text predicts little.
            values = (1 + np.log(own.data)) * np.append(rarity, rarity.max(initial=1))[at[own.col]]
            values /= np.sqrt(np.bincount(own.row, values**2))[own.row]
            blocks.append(sparse.csr_array((values, (own.row, at[own.col])), (len(texts), len(keys) + 1))[:, :-1])
        blocks += [sparse.csr_array(1.5 * self._vectors.of(texts, keep))] if self._vectors else []
        return sparse.hstack([*blocks, sparse.csr_array(np.ones((len(texts), 1)))], format="csr", dtype=np.float32)

    @cached_property
    def _own_features(self) -> Any:
        return self._features(self._basis.values, keep=True)

    def _fitted(self) -> dict[str, pl.DataFrame]:
        self._pieces, parts = [], {}
        for cutter in _CUTTERS:
            counts = Counts(cutter, self._basis.values)
            common = np.sort(np.argsort(-counts.holders, kind="stable")[:_MOST_PIECES])
            rarity = 1 + np.log((1 + len(self._basis.values)) / (1 + counts.holders[common]))
            self._pieces.append((counts.keys[common], rarity))
            parts[cutter] = pl.DataFrame({"key": counts.keys[common], "rarity": rarity})
        weights = self._without(None)
        return parts | {"weights": _packed(weights), "own": _packed(_roots(self._own_features @ weights))}

    def _without(self, fold: int | None) -> np.ndarray:
        """Return the weights that the cases outside a fold teach."""
        from sklearn.svm import LinearSVC

        rows = np.flatnonzero(np.array([fold_of(text) != fold for text in self._basis.values], dtype=bool)[self._codes])
        rows = rows[:: len(rows) // _MOST_TAUGHT + 1]
        features, classes = self._own_features[self._codes[rows]], self._classes[rows]
        weights = np.zeros((features.shape[1], int(self._classes.max(initial=0)) + 1), dtype=np.float32)
        weights[-1] = -1
        if len(seen := np.unique(classes)) > 1:
            features.indices, features.indptr = features.indices.astype(np.int32), features.indptr.astype(np.int32)
            with warnings.catch_warnings(action="ignore"):
                fitted = (
                    LinearSVC(C=0.5, tol=0.1, dual=True, fit_intercept=False, random_state=0)
                    .fit(features, classes)
                    .coef_
                )
            weights[:, seen] = fitted.T * ([-1, 1] if len(seen) == 2 else 1)
        return weights


def _classes(target: pl.Series) -> np.ndarray:
    """Number the solutions. Numbers fall into a few bins, and the rarest of very many classes count as one."""
    if target.dtype.is_float():
        target = (target.rank("min") - 1) * _NUMBER_BINS // max(len(target), 1)
    numbers = target.rank("dense").to_numpy().astype(np.int64) - 1
    return np.argsort(np.argsort(-np.bincount(numbers), kind="stable"))[numbers].clip(max=_MOST_CLASSES)


def _roots(margins: np.ndarray) -> np.ndarray:
    odds = np.exp(_SHARPNESS * (margins - margins.max(axis=1, keepdims=True)))
    return np.sqrt(odds / odds.sum(axis=1, keepdims=True))


def _packed(matrix: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame({"width": [matrix.shape[1]], "numbers": [matrix.astype(np.float16).tobytes()]})


def _matrix(packed: pl.DataFrame) -> np.ndarray:
    width, numbers = packed.row(0)
    return np.frombuffer(numbers, np.float16).reshape(-1, width).astype(np.float32)
