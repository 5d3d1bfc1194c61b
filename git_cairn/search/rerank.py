"""A cross-encoder, which reads the query and an entry together: slow, and a better judge."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import lru_cache
from math import tanh
from typing import TYPE_CHECKING

from git_cairn.errors import CairnError
from git_cairn.git.settings import Settings
from git_cairn.search import hub
from git_cairn.text import one_line

if TYPE_CHECKING:
    from git_cairn.search.encoders import OnnxModel

DEFAULT = "cross-encoder/ms-marco-MiniLM-L6-v2"
DEPTH = 20
# The first ranking keeps a say, because it alone has seen an entry's neighbours, tags and date.
WEIGHT = 0.5
_MAX_TOKENS = 256
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_REMEDY = (
    "set cairn.rerank.model to a hub name or a folder with tokenizer.json and model.onnx,"
    " or leave out --rerank"
)


def rerank(
    settings: Settings, query: str, texts: Sequence[str], scores: Sequence[float]
) -> list[float]:
    """Return new scores, between 0 and 1, for texts that have these."""
    model = _cross_encoder(settings.text("rerank.model", DEFAULT))
    new_scores = []
    for text, score in zip(texts, scores, strict=True):
        logits = next(iter(model.run(query, text).values()))
        judgement = (1 + tanh(float(logits.flat[-1]) / 10)) / 2
        new_scores.append((1 - WEIGHT) * score + WEIGHT * judgement)
    return new_scores


@lru_cache(maxsize=1)
def _cross_encoder(name: str) -> OnnxModel:
    from importlib.util import find_spec

    from git_cairn.search.encoders import OnnxModel

    if find_spec("onnxruntime") is None:
        raise CairnError("--rerank needs onnxruntime; install it, or leave out --rerank")
    folder = hub.obtain(name, lambda _, download: download(["tokenizer.json", *_GRAPHS]), _REMEDY)
    graph = next(filter(os.path.isfile, (os.path.join(folder, file) for file in _GRAPHS)), None)
    if graph is None:
        raise CairnError(f"{name} has no ONNX model; {_REMEDY}")
    try:
        return OnnxModel(folder, graph, _MAX_TOKENS)
    except Exception as error:  # both libraries raise bare Exceptions
        cause = one_line(str(error), 120)
        raise CairnError(f"could not load {name} ({cause}); {_REMEDY}") from error
