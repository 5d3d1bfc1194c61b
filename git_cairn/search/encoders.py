"""Running a model in this process. Its imports take several times as long as a whole hook."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from git_cairn.errors import CairnError
from git_cairn.text import one_line

MAX_CHARACTERS = 2000
MAX_TOKENS = 128
"""A sentence encoder's time grows with the text, and the default one was trained on this many."""

_MIN_BASELINE = 0.1
_UNRELATED_TEXTS = (
    "The invoice total is rounded to whole cents.",
    "Rename the button on the settings page.",
    "The compiler warns about an unused variable.",
    "Backups are copied to another region every night.",
    "How do I centre this image?",
    "The parser skips blank lines.",
    "Add a column to the orders table.",
    "The test fails on the second run.",
)

Encode = Callable[[list[str]], NDArray[np.float32]]


class OnnxModel:
    """A transformer with its tokenizer. Making one raises ImportError if there is no runtime."""

    def __init__(self, folder: str, graph: str, max_tokens: int) -> None:
        # The runtime's official builds report to Microsoft, unless this is set before it starts.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        self._tokenizer = Tokenizer.from_file(os.path.join(folder, "tokenizer.json"))
        self._tokenizer.enable_truncation(max_tokens)
        self._tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # On one short text, neither threads nor optimising the graph win back the time they take.
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"]
        )

    def run(self, text: str, second: str | None = None) -> dict[str, Any]:
        """Return the model's outputs for one text or one pair, by name and in order."""
        encoding = self._tokenizer.encode(text, second)
        tokens = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        names = [wanted.name for wanted in self._session.get_inputs()]
        inputs = {name: np.array([tokens[name]], np.int64) for name in names}
        outputs = zip(self._session.get_outputs(), self._session.run(None, inputs), strict=True)
        return {output.name: batch[0] for output, batch in outputs}


def embed(folder: str, graph: str | None, texts: Sequence[str]) -> list[bytes]:
    """Return a vector of signed bytes for each text. Only its direction has meaning.

    `graph` is None for a static model, which gives all zeros if it knows no word of a text.
    """
    vectors = _encode(folder, graph, texts)
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    scaled = np.rint(vectors * 127 / np.where(largest > 0, largest, 1))
    return [row.tobytes() for row in scaled.astype(np.int8)]


def measure_baseline(folder: str, graph: str | None) -> float:
    """Return a sentence encoder's mean cosine between unrelated texts, or 0 if that is near 0.

    Some give 0.8 to any two texts, and the thresholds for cosines would then mean nothing.
    """
    vectors = _encode(folder, graph, _UNRELATED_TEXTS)
    if graph is None:
        return 0.0
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    baseline = float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())
    return min(baseline, 0.95) if baseline >= _MIN_BASELINE else 0.0


def _encode(folder: str, graph: str | None, texts: Sequence[str]) -> NDArray[np.float32]:
    cleaned = [text[:MAX_CHARACTERS].encode(errors="replace").decode() for text in texts]
    try:
        encode = _load_encoder(folder, graph, os.stat(graph or folder).st_mtime_ns)
        return encode(cleaned)
    # onnxruntime, safetensors and tokenizers raise bare Exceptions.
    except Exception as error:
        raise CairnError(one_line(str(error), 120) or type(error).__name__) from error


@lru_cache(maxsize=1)
def _load_encoder(folder: str, graph: str | None, modified: int) -> Encode:
    """`modified` is only part of the cache's key, so that a server notices a replaced model."""
    if graph is None:
        from model2vec import StaticModel

        static = StaticModel.from_pretrained(folder, force_download=False)
        return lambda texts: static.encode(texts, max_length=None).astype(np.float32)
    model = OnnxModel(folder, graph, MAX_TOKENS)
    uses_first_token = _pools_first_token(folder)

    def encode_one(text: str) -> Any:
        outputs = model.run(text)
        if "sentence_embedding" in outputs:
            return outputs["sentence_embedding"]
        token_vectors = next(iter(outputs.values()))
        return token_vectors[0] if uses_first_token else token_vectors.mean(axis=0)

    # A quantised model scales its numbers by the whole batch, so a text must run alone to get the
    # same vector every time.
    return lambda texts: np.array([encode_one(text) for text in texts], np.float32)


def _pools_first_token(folder: str) -> bool:
    path = os.path.join(folder, "1_Pooling", "config.json")
    with suppress(FileNotFoundError), open(path, "rb") as file:
        return bool(json.load(file).get("pooling_mode_cls_token"))
    return False
