"""Meaning as vectors: from a sentence model, from a user's function, or given with the cases."""

import hashlib
from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from cbr.errors import SchemaError
from cbr.schema.fields import CUSTOM_PREFIX
from cbr.similarity.measure import Basis, Codes, Context, Measure, picked
from cbr.similarity.sentence_model import fingerprint, sentence_model

# Small enough for a laptop's processor, openly licensed, and published in a form that needs no PyTorch.
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
VECTORS = "vectors"
_MOST_QUERIES = 50_000
Encoder = Callable[[list[str]], ArrayLike]


class Cosine(Measure):
    """Compares the directions of two vectors: a text's embedding, or a field's own numbers."""

    def __init__(self, name: str, values: Sequence[str], basis: Basis) -> None:
        self._embeddings = vectors_of(basis) if name == "embedding" else None
        self._case_vectors = self._embeddings.of(values, keep=True) if self._embeddings else _parsed_vectors(values)

    def scores(self, queries: Sequence[str], codes: Codes = None) -> np.ndarray:
        query_vectors = self._embeddings.of(queries) if self._embeddings else _parsed_vectors(queries)
        query_width = query_vectors.shape[1]
        case_width = self._case_vectors.shape[1]
        if query_width != case_width:
            raise SchemaError(f"A vector has {query_width} numbers, and those of the cases {case_width}.")
        cosines = query_vectors @ picked(self._case_vectors, codes).T
        return cosines.clip(0, 1)


def _parsed_vectors(values: Sequence[str]) -> np.ndarray:
    """Return unit vectors from texts such as `0.3;0.4`."""
    numbers = [value.split(";") for value in values]
    lengths = {len(vector) for vector in numbers}
    if len(lengths) > 1:
        raise SchemaError(
            f"The vectors of one field must be equally long, and these have {min(lengths)} and {max(lengths)} numbers."
        )
    return _unit(np.array(numbers, dtype=float))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)


def vectors_of(basis: Basis) -> "Vectors":
    """Return the vectors of a field's model, which all parts of a case base share."""
    model = basis.field.model or DEFAULT_MODEL
    vectors_by_model = basis.context.vectors
    if model not in vectors_by_model:
        # Of two threads that come here at once, the first wins.
        vectors_by_model.setdefault(model, Vectors(model, basis.context))
    return vectors_by_model[model]


class Vectors:
    """One model's vector for each text. Those of cases are saved in the base, so that none is encoded twice.

    Attributes:
        identity: the model's name, with a checksum of its files unless it is the user's function.
    """

    def __init__(self, model: str, context: Context) -> None:
        self._model = model
        self._context = context
        model_hash = hashlib.sha256(model.encode()).hexdigest()[:12]
        is_users_function = model.startswith(CUSTOM_PREFIX)
        self.identity = model if is_users_function else f"{model} {fingerprint(model)}"
        self._saved_as = f"{VECTORS}-{model_hash} {self.identity}"
        saved = context.load(self._saved_as)
        # Each vector as 16-bit numbers, by the hash of its text.
        self._of_cases: dict[bytes, bytes] = dict(saved[VECTORS].iter_rows()) if saved else {}
        self._of_queries: dict[bytes, bytes] = {}

    def of(self, texts: Sequence[str], keep: bool = False) -> np.ndarray:
        """Return a unit vector for each text. With `keep`, the texts are cases', and their vectors are saved."""
        hashes = [_hash_of(text) for text in texts]
        vectors = {}
        new_texts = {}
        for text_hash, text in zip(hashes, texts, strict=True):
            cached = self._of_cases.get(text_hash) or self._of_queries.get(text_hash)
            if cached:
                vectors[text_hash] = cached
            else:
                new_texts[text_hash] = str(text)
        if new_texts:
            for text_hash, vector in zip(new_texts, self._encoded(list(new_texts.values())), strict=True):
                vectors[text_hash] = vector.tobytes()

        if keep and not vectors.keys() <= self._of_cases.keys():
            self._save_with(vectors)
        elif new_texts:
            is_full = len(self._of_queries) > _MOST_QUERIES
            self._of_queries = vectors if is_full else self._of_queries | vectors

        packed = b"".join(vectors[text_hash] for text_hash in hashes)
        matrix = np.frombuffer(packed, np.float16).reshape(len(hashes), -1)
        return _unit(matrix.astype(float))

    def _save_with(self, vectors: dict[bytes, bytes]) -> None:
        all_vectors = self._of_cases | vectors
        self._of_cases = all_vectors
        table = pl.DataFrame({"text": list(all_vectors), "vector": list(all_vectors.values())})
        self._context.save(self._saved_as, {VECTORS: table})

    def _encoded(self, texts: list[str]) -> np.ndarray:
        name = self._model.removeprefix(CUSTOM_PREFIX)
        is_users_function = name != self._model
        encode = (
            cast("Encoder | None", self._context.functions.get(name)) if is_users_function else sentence_model(name)
        )
        if encode is None:
            raise SchemaError(
                f"The schema uses your own model {name!r}. A case base runs no code by itself: "
                f"open it from Python with measures={{{name!r}: function}}."
            )
        vectors = np.asarray(encode(texts), dtype=float)

        any_saved_vector = next(iter(self._of_cases.values()), b"")
        saved_width = len(any_saved_vector) // np.float16().itemsize
        has_row_for_each = vectors.ndim == 2 and len(vectors) == len(texts)
        if not has_row_for_each or saved_width not in (0, vectors.shape[1]) or not np.isfinite(vectors).all():
            raise SchemaError(f"The model {name!r} must give a row of {saved_width or 'some'} numbers for each text.")
        return _unit(vectors).astype(np.float16)


def _hash_of(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).digest()
