"""Running a sentence model in ONNX form, from a folder or from Hugging Face."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np

from cbr.errors import SchemaError, require_extra

_TEXTS_PER_BATCH = 32
_MOST_TOKENS = 256
_TOKENIZER_NAMES = ("tokenizer.json",)
_NETWORK_NAMES = ("onnx/model.onnx", "model.onnx")


def sentence_model(name: str) -> "SentenceModel":
    """Return the model in that folder or of that name. It is loaded once in a process, or when it has changed."""
    return _loaded_model(name, fingerprint(name))


def fingerprint(name: str) -> str:
    """Return a checksum of a model's files. A folder may get another model under the same name."""
    require_extra("text", "onnxruntime", "tokenizers", "huggingface_hub")
    paths = [Path(_model_file(name, *names)) for names in (_TOKENIZER_NAMES, _NETWORK_NAMES)]
    return "".join(_checksum(path, path.stat().st_ctime_ns) for path in paths)


@cache
def _checksum(path: Path, _time_of_change: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


@cache
def _loaded_model(name: str, _fingerprint: str) -> "SentenceModel":
    return SentenceModel(name)


class SentenceModel:
    """A function from texts to one vector for each."""

    def __init__(self, name: str) -> None:
        import onnxruntime
        import tokenizers

        tokenizer_file = _model_file(name, *_TOKENIZER_NAMES)
        network_file = _model_file(name, *_NETWORK_NAMES)
        onnxruntime.disable_telemetry_events()
        self._truncation = tokenizers.Truncation(max_length=_MOST_TOKENS)
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(tokenizer_file).compile()
            self._network = onnxruntime.InferenceSession(network_file, providers=["CPUExecutionProvider"])
        except Exception as error:
            # Both libraries raise plain exceptions.
            raise SchemaError(f"The model {name!r} cannot be loaded: {str(error).splitlines()[0]}") from None

    def __call__(self, texts: list[str]) -> np.ndarray:
        # Texts of about one length need little padding.
        by_length = np.argsort([len(text) for text in texts], kind="stable")
        batches = []
        for start in range(0, len(texts), _TEXTS_PER_BATCH):
            positions = by_length[start : start + _TEXTS_PER_BATCH]
            batches.append(self._encode([texts[position] for position in positions]))
        original_order = np.argsort(by_length)
        return np.concatenate(batches)[original_order]

    def _encode(self, texts: list[str]) -> np.ndarray:
        encodings = self._tokenizer.encode_batch(texts, padding=None, truncation=self._truncation)
        lengths = np.array([len(encoding.ids) for encoding in encodings])
        is_token = np.arange(lengths.max()) < lengths[:, None]
        mask = is_token.astype(np.int64)
        token_ids = np.zeros_like(mask)
        token_ids[is_token] = np.concatenate([encoding.ids for encoding in encodings])

        offered = {"input_ids": token_ids, "attention_mask": mask, "token_type_ids": np.zeros_like(token_ids)}
        inputs = {needed.name: offered[needed.name] for needed in self._network.get_inputs()}
        vectors = self._network.run(None, inputs)[0]
        is_pooled = vectors.ndim == 2
        if is_pooled:
            return vectors
        # The sum over a text's tokens has the direction of their mean.
        return (vectors * mask[..., None]).sum(axis=1)


def _model_file(model: str, *names: str) -> str:
    """Return the path of a model's file. A folder may have it under any of the names."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if Path(model).is_dir():
        for name in names:
            path = Path(model, name)
            if path.is_file():
                return str(path)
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
