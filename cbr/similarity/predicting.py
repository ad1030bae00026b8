"""Texts are alike when they predict alike: a linear model gives each its chances of every solution."""

import hashlib
import warnings
import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cbr.errors import SchemaError
from cbr.similarity import tokens
from cbr.similarity.embeddings import vectors_of
from cbr.similarity.measure import Basis, Codes, Measure, Parts, picked
from cbr.similarity.tfidf import TokenCounts, Vocabulary, find_keys

if TYPE_CHECKING:
    from scipy.sparse import csr_array

FOLDS = 5
_NO_FOLD = -1
# Each tokenizer, by the name under which its vocabulary is saved.
_TOKENIZERS = {"words_and_pairs": tokens.words_and_pairs, "word_parts": tokens.word_parts}
_MOST_TOKENS = 40_000
_MOST_TRAINING_CASES = 50_000
_NUMBER_BINS = 5
_MOST_CLASSES = 500
# The length of a text's embedding among the features, where each TF-IDF vector has a length of 1.
_EMBEDDING_LENGTH = 1.5
# From a linear model's margins to chances.
_SHARPNESS = 4


class HeldOut(str):
    """A case's own text, asked as a query. It is judged by a model that has not seen it."""


def fold_of(text: str) -> int:
    """Return the fold of texts that is held out together with this one."""
    return zlib.crc32(text.casefold().encode(errors="replace")) % FOLDS


class TextDifference(Measure):
    """Compares two texts by their profiles: the square roots of their chances of each solution."""

    def __init__(self, name: str, values: Sequence[str], basis: Basis) -> None:
        self._classifier = basis.statistic("classifier", lambda: _TextClassifier(basis))
        if values is basis.values:
            self._value_profiles = self._classifier.case_profiles
        else:
            self._value_profiles = self._classifier.profiles(values)

    def scores(self, queries: Sequence[str], codes: Codes = None) -> np.ndarray:
        cosines = self._classifier.profiles(queries) @ picked(self._value_profiles, codes).T
        return np.minimum(cosines, 1)


class _TextClassifier:
    """The linear model of one field. It is saved in the base, under a digest of what it was trained on."""

    def __init__(self, basis: Basis) -> None:
        if basis.target is None:
            raise SchemaError("The measure 'value_difference' needs a schema with a target.")
        self._basis = basis
        has_text = basis.codes < len(basis.values)
        is_example = has_text & basis.target.is_not_null().to_numpy()
        self._example_codes = basis.codes[is_example]
        self._example_classes = _class_numbers(basis.target.filter(is_example))
        self._embeddings = vectors_of(basis) if "embedding" in basis.field.measure else None
        self._weights_without_fold: dict[int, np.ndarray] = {}
        self._vocabularies: dict[str, Vocabulary] = {}

        saved = self._load_or_fit(self._saved_name(basis.target.name))
        self._vocabularies = {name: _unpack_vocabulary(saved[name]) for name in _TOKENIZERS}
        self._weights = _unpack_matrix(saved["weights"])
        # Saving rounds the profiles, so they are scaled to a length of 1 again.
        self.case_profiles = _unpack_matrix(saved["own"])
        self.case_profiles /= np.linalg.norm(self.case_profiles, axis=1, keepdims=True)

    def profiles(self, texts: Sequence[str]) -> np.ndarray:
        """Return the square roots of each text's chances of each solution."""
        features = self._features(texts)
        folds = np.array([fold_of(text) if isinstance(text, HeldOut) else _NO_FOLD for text in texts])
        margins = np.zeros((len(texts), self._weights.shape[1]))
        for fold in np.unique(folds).tolist():
            rows = np.flatnonzero(folds == fold)
            margins[rows] = features[rows] @ self._weights_for(fold)
        return _profiles_of(margins)

    def _weights_for(self, fold: int) -> np.ndarray:
        """Return the weights of a model that has not seen this fold."""
        if fold == _NO_FOLD:
            return self._weights
        if fold not in self._weights_without_fold:
            self._weights_without_fold[fold] = self._train(held_out_fold=fold)
        return self._weights_without_fold[fold]

    def _saved_name(self, target_name: str) -> str:
        """Return the name in the base: a hash of the field and the target, a format's number, and the digest."""
        basis = self._basis
        sentence_model = self._embeddings.identity if self._embeddings else None
        texts = repr((basis.values, sentence_model)).encode()
        digest = hashlib.sha256(texts + self._example_codes.tobytes() + self._example_classes.tobytes()).hexdigest()
        field_hash = zlib.crc32(repr((basis.name, target_name)).encode())
        return f"text-{field_hash:08x} 1 {digest[:16]}"

    def _load_or_fit(self, name: str) -> Parts:
        context = self._basis.context
        if not context.keeps_models:
            return self._fit()
        saved = context.load(name)
        if not saved:
            saved = self._fit()
            context.save(name, saved)
        return saved

    def _fit(self) -> Parts:
        """Fit the vocabularies and the weights. Return them, and the cases' profiles, as tables to save."""
        tables = {}
        for name, tokenizer in _TOKENIZERS.items():
            tables[name] = _commonest_tokens(TokenCounts(tokenizer, self._basis.values))
            self._vocabularies[name] = _unpack_vocabulary(tables[name])
        weights = self._train(held_out_fold=_NO_FOLD)
        tables["weights"] = _pack_matrix(weights)
        tables["own"] = _pack_matrix(_profiles_of(self._case_features @ weights))
        return tables

    def _features(self, texts: Sequence[str], *, are_cases: bool = False) -> "csr_array":
        """Return a row for each text: its TF-IDF vectors, its embedding if the field has one, and a 1 for the bias."""
        from scipy.sparse import csr_array, hstack

        blocks = []
        for name, tokenizer in _TOKENIZERS.items():
            blocks.append(_known_token_vectors(TokenCounts(tokenizer, texts), self._vocabularies[name]))
        if self._embeddings:
            blocks.append(csr_array(_EMBEDDING_LENGTH * self._embeddings.of(texts, keep=are_cases)))
        blocks.append(csr_array(np.ones((len(texts), 1))))
        return hstack(blocks, format="csr", dtype=np.float32)

    @cached_property
    def _case_features(self) -> "csr_array":
        return self._features(self._basis.values, are_cases=True)

    def _train(self, held_out_fold: int) -> np.ndarray:
        """Train on the cases outside a fold. Return the weights: a row for each feature, a column for each class."""
        value_folds = np.array([fold_of(text) for text in self._basis.values], dtype=int)
        examples = np.flatnonzero(value_folds[self._example_codes] != held_out_fold)
        stride = len(examples) // _MOST_TRAINING_CASES + 1
        examples = examples[::stride]
        features = self._case_features[self._example_codes[examples]]
        classes = self._example_classes[examples]

        class_count = int(self._example_classes.max(initial=0)) + 1
        weights = np.zeros((features.shape[1], class_count), dtype=np.float32)
        # A class with no example keeps this bias, and so a margin of -1 for every text.
        weights[-1] = -1
        seen_classes = np.unique(classes)
        if len(seen_classes) > 1:
            weights[:, seen_classes] = _svm_weights(features, classes)
        return weights


def _svm_weights(features: "csr_array", classes: np.ndarray) -> np.ndarray:
    """Fit a linear support vector machine, and return a column of weights for each class that occurs."""
    from sklearn.svm import LinearSVC

    # LIBLINEAR takes only 32-bit indices.
    features.indices = features.indices.astype(np.int32)
    features.indptr = features.indptr.astype(np.int32)
    machine = LinearSVC(C=0.5, tol=0.1, dual=True, fit_intercept=False, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        machine.fit(features, classes)
    weights = machine.coef_.T
    if len(machine.classes_) == 2:
        # Of two classes, only the second gets weights.
        return np.hstack([-weights, weights])
    return weights


def _known_token_vectors(counts: TokenCounts, vocabulary: Vocabulary) -> "csr_array":
    """Return TF-IDF vectors with a column for each token of the vocabulary.

    Other tokens are dropped only after they have counted in a text's length, so that a strange text predicts little.
    """
    from scipy.sparse import csr_array

    entries = vocabulary.unit_vectors(counts).tocoo()
    columns = find_keys(vocabulary.keys, counts.keys)[entries.col]
    is_known = columns < len(vocabulary.keys)
    shape = (entries.shape[0], len(vocabulary.keys))
    return csr_array((entries.data[is_known], (entries.row[is_known], columns[is_known])), shape=shape)


def _commonest_tokens(counts: TokenCounts) -> pl.DataFrame:
    """Return the tokens that most texts hold as `key`, with their inverse document frequency as `rarity`."""
    vocabulary = Vocabulary.fit(counts)
    idf = vocabulary.idf[:-1]
    commonest = np.sort(np.argsort(idf, kind="stable")[:_MOST_TOKENS])
    return pl.DataFrame({"key": vocabulary.keys[commonest], "rarity": idf[commonest]})


def _unpack_vocabulary(table: pl.DataFrame) -> Vocabulary:
    """Read a table of `_commonest_tokens`. Any other token counts as much as the rarest of them."""
    idf = table["rarity"].to_numpy()
    return Vocabulary(table["key"].to_numpy(), np.append(idf, idf.max(initial=1)))


def _class_numbers(target: pl.Series) -> np.ndarray:
    """Number the solutions from the commonest. Numbers fall into a few bins; the rarest of very many count as one."""
    if target.dtype.is_float():
        smaller_counts = target.rank("min") - 1
        target = smaller_counts * _NUMBER_BINS // max(len(target), 1)
    classes = target.rank("dense").to_numpy().astype(np.int64) - 1
    commonest_first = np.argsort(-np.bincount(classes), kind="stable")
    frequency_ranks = np.argsort(commonest_first)
    return frequency_ranks[classes].clip(max=_MOST_CLASSES)


def _profiles_of(margins: np.ndarray) -> np.ndarray:
    """Return the square roots of the softmax of each row, which make a vector of length 1."""
    odds = np.exp(_SHARPNESS * (margins - margins.max(axis=1, keepdims=True)))
    return np.sqrt(odds / odds.sum(axis=1, keepdims=True))


def _pack_matrix(matrix: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame({"width": [matrix.shape[1]], "numbers": [matrix.astype(np.float16).tobytes()]})


def _unpack_matrix(table: pl.DataFrame) -> np.ndarray:
    width, numbers = table.row(0)
    return np.frombuffer(numbers, np.float16).reshape(-1, width).astype(np.float32)
