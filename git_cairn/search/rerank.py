"""A cross-encoder, which reads the query and an entry together: slower than the ranking, and a better judge."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import tanh

from git_cairn.errors import CairnError
from git_cairn.git.settings import Settings
from git_cairn.search import hub
from git_cairn.text import one_line

DEFAULT = "cross-encoder/ms-marco-MiniLM-L6-v2"
DEPTH = 20
# The first ranking keeps a say, because it alone has seen an entry's neighbours, tags and date.
WEIGHT = 0.5
_TOKENS = 256
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_REMEDY = "set cairn.rerank.model to a hub name or a folder with tokenizer.json and model.onnx, or leave out --rerank"


def rerank(
    settings: Settings, query: str, texts: Sequence[str], scores: Sequence[float]
) -> list[float]:
    """New scores, between 0 and 1, for texts that have these."""
    judge = _cross_encoder(settings.text("rerank.model", DEFAULT))
    return [
        (1 - WEIGHT) * score + WEIGHT * (1 + tanh(judge(query, text) / 10)) / 2
        for text, score in zip(texts, scores, strict=True)
    ]


@lru_cache(maxsize=1)
def _cross_encoder(name: str) -> Callable[[str, str], float]:
    try:
        import onnxruntime  # type: ignore[import-untyped]
    except ImportError:
        raise CairnError(
            "--rerank needs onnxruntime; install git-cairn with its `rerank` extra"
        ) from None
    from tokenizers import Tokenizer

    folder = hub.obtain(name, ["tokenizer.json", *_GRAPHS], _REMEDY)
    graphs = [path for graph in _GRAPHS if os.path.isfile(path := os.path.join(folder, graph))]
    if not graphs:
        raise CairnError(f"{name} has no ONNX model; {_REMEDY}")
    try:
        tokenizer = Tokenizer.from_file(os.path.join(folder, "tokenizer.json"))
        session = onnxruntime.InferenceSession(graphs[0], providers=["CPUExecutionProvider"])
    except Exception as error:  # both libraries raise bare Exceptions
        raise CairnError(
            f"could not load {name} ({one_line(str(error), 120)}); {_REMEDY}"
        ) from error
    tokenizer.enable_truncation(_TOKENS)
    tokenizer.no_padding()

    def judge(query: str, text: str) -> float:
        pair = tokenizer.encode(query, text)
        offered = {
            "input_ids": pair.ids,
            "attention_mask": pair.attention_mask,
            "token_type_ids": pair.type_ids,
        }
        return float(
            session.run(
                None, {given.name: [offered[given.name]] for given in session.get_inputs()}
            )[0].flat[-1]
        )

    return judge
