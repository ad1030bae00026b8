"""Meaning as vectors: from a sentence model, from a user's function, or given with the cases."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cbr.errors import SchemaError, require_extra
from cbr.schema.fields import CUSTOM_PREFIX
from cbr.similarity.measure import Basis, Codes, Context, Measure, picked

# Small enough for a laptop's processor, openly licensed, and published in a form that needs no PyTorch.
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
VECTORS = "vectors"
_AT_ONCE, _MOST_TOKENS, _MOST_QUERIES = 32, 256, 50_000
Encoder = Callable[[list[str]], Any]


class Cosine(Measure):
    """Compares the directions of two vectors: a text's embedding, or a field's own numbers."""

    def __init__(self, name: str, values: Sequence[str], basis: Basis) -> None:
        self._of: Callable[..., np.ndarray] = vectors_of(basis).of if name == "embedding" else _written
        self._values = self._of(values, keep=True)

    def scores(self, queries: Sequence[str], codes: Codes = None) -> np.ndarray:
        asked = self._of(queries)
        if asked.shape[1] != self._values.shape[1]:
            raise SchemaError(f"A vector has {asked.shape[1]} numbers, and those of the cases {self._values.shape[1]}.")
        return (asked @ picked(self._values, codes).T).clip(0, 1)


def _written(values: Sequence[str], keep: bool = False) -> np.ndarray:
    numbers = [value.split(";") for value in values]
    if len(lengths := set(map(len, numbers))) > 1:
        raise SchemaError(
            f"The vectors of one field must be equally long, and these have {min(lengths)} and {max(lengths)} numbers."
        )
    return _unit(np.array(numbers, dtype=float))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)


def vectors_of(basis: Basis) -> "Vectors":
    """Return the vectors of a field's model, which all parts of a case base share."""
    model, shared = basis.field.model or DEFAULT_MODEL, basis.context.vectors
    return shared.get(model) or shared.setdefault(model, Vectors(model, basis.context))


class Vectors:
    """One model's vector for each text. Those of cases are saved in the base, so that none is encoded twice."""

    def __init__(self, model: str, context: Context) -> None:
        self._model, self._context = model, context
        self._name = f"{VECTORS}-{hashlib.sha256(model.encode()).hexdigest()[:12]} {model}"
        saved = context.load(self._name)
        pairs = saved[VECTORS].iter_rows() if saved else ()
        self._kept: dict[bytes, bytes] = dict(pairs)
        self._asked: dict[bytes, bytes] = {}

    def of(self, texts: Sequence[str], keep: bool = False) -> np.ndarray:
        """Return a unit vector for each text. With `keep`, the texts are cases'."""
        keys = [hashlib.blake2b(text.encode(errors="replace"), digest_size=12).digest() for text in texts]
        known = {key: own for key in keys if (own := self._kept.get(key) or self._asked.get(key))}
        if new := {key: str(text) for key, text in zip(keys, texts, strict=True) if key not in known}:
            known |= dict(zip(new, map(np.ndarray.tobytes, self._encoded(list(new.values()))), strict=True))
        if keep and not known.keys() <= self._kept.keys():
            self._kept = kept = self._kept | known
            self._context.save(self._name, {VECTORS: pl.DataFrame({"text": list(kept), "vector": list(kept.values())})})
        elif new:
            self._asked = known if len(self._asked) > _MOST_QUERIES else self._asked | known
        return _unit(
            np.frombuffer(b"".join(map(known.__getitem__, keys)), np.float16).reshape(len(keys), -1).astype(float)
        )

    def _encoded(self, texts: list[str]) -> np.ndarray:
        name = self._model.removeprefix(CUSTOM_PREFIX)
        encode: Any = _sentence_model(name) if name == self._model else self._context.functions.get(name)
        if encode is None:
            raise SchemaError(
                f"The schema uses your own model {name!r}. A case base runs no code by itself: "
                f"open it from Python with measures={{{name!r}: function}}."
            )
        vectors = np.asarray(encode(texts), dtype=float)
        width = len(next(iter(self._kept.values()), b"")) // 2
        if (
            vectors.ndim != 2
            or len(vectors) != len(texts)
            or not np.isfinite(vectors).all()
            or width not in (0, vectors.shape[1])
        ):
            raise SchemaError(f"The model {name!r} must give a row of {width or 'some'} numbers for each text.")
        return _unit(vectors).astype(np.float16)


@cache
def _sentence_model(name: str) -> Encoder:
    """Load a model in ONNX form, from a folder or else by its name on Hugging Face."""
    require_extra("text", "onnxruntime", "tokenizers", "huggingface_hub")
    import onnxruntime
    import tokenizers

    paths = _model_file(name, "tokenizer.json"), _model_file(name, "onnx/model.onnx", "model.onnx")
    onnxruntime.disable_telemetry_events()
    try:
        tokenizer = tokenizers.Tokenizer.from_file(paths[0]).compile()
        session = onnxruntime.InferenceSession(paths[1], providers=["CPUExecutionProvider"])
    except Exception as error:
        # Both libraries raise plain exceptions.
        raise SchemaError(f"The model {name!r} cannot be loaded: {str(error).splitlines()[0]}") from None

    def encode(texts: list[str]) -> np.ndarray:
        # Texts of about one length need little padding.
        order, parts = np.argsort([len(text) for text in texts], kind="stable"), []
        cut = tokenizers.Truncation(max_length=_MOST_TOKENS)
        for start in range(0, len(texts), _AT_ONCE):
            batch = tokenizer.encode_batch(
                [texts[at] for at in order[start : start + _AT_ONCE]], padding=None, truncation=cut
            )
            lengths = np.array([len(own.ids) for own in batch])
            mask = (np.arange(lengths.max()) < lengths[:, None]).astype(np.int64)
            ids = np.zeros_like(mask)
            ids[mask > 0] = np.concatenate([own.ids for own in batch])
            given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
            found = session.run(None, {own.name: given[own.name] for own in session.get_inputs()})[0]
            parts.append(found if found.ndim == 2 else (found * mask[..., None]).sum(axis=1))
        return np.concatenate(parts)[np.argsort(order)]

    return encode


def _model_file(model: str, *names: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if Path(model).is_dir():
        if found := next((path for name in names if (path := Path(model, name)).is_file()), None):
            return str(found)
        raise SchemaError(f"The folder {model} holds no sentence model: it lacks {names[0]}.")
    try:
        # Once it has been fetched, the network is not asked again.
        cached = try_to_load_from_cache(model, names[0])
        return cached if isinstance(cached, str) else hf_hub_download(model, names[0])
    except Exception as error:
        raise SchemaError(
            f"The model {model!r} is no folder, and its {names[0]} cannot be fetched from Hugging Face "
            f"({type(error).__name__}). Check the name and the network, or name a folder with an ONNX model."
        ) from None
