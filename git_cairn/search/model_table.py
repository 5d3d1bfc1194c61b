"""The work that needs model2vec and numpy: copying a model into SQLite once, and embedding in bulk."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache

import numpy as np
from model2vec import StaticModel

from git_cairn.search import wordpiece
from git_cairn.search.words import BASE_FORMS, STOP_WORDS, stem_words

# Vocabularies list frequent words first, and comparing every pair takes time by the square.
COMMON_WORDS = 16_000
RELATED_WORDS = 12
_BLOCK = 250


def write_table(folder: str, table: str, min_cosine: float) -> None:
    """Copies the model in `folder` to the SQLite file `table`, whole or not at all. The caller holds a lock."""
    static, draft = _loaded(folder), f"{table}.new"
    with suppress(FileNotFoundError):
        os.remove(draft)
    with closing(sqlite3.connect(draft)) as db, db:
        db.execute("CREATE TABLE tokens(token TEXT PRIMARY KEY, vector BLOB)")
        db.execute(
            "CREATE TABLE related(word TEXT, term TEXT, cosine REAL, PRIMARY KEY(word, term)) WITHOUT ROWID"
        )
        db.executemany("INSERT INTO tokens VALUES (?, ?)", _token_rows(static))
        db.executemany(
            "INSERT OR IGNORE INTO related VALUES (?, ?, ?)", _related_rows(static, min_cosine)
        )
    os.replace(draft, table)


def embed_in_bulk(folder: str, texts: Sequence[str]) -> list[bytes]:
    vectors = (
        _loaded(folder).encode(list(texts), max_length=None, normalize=True).astype(np.float32)
    )
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    return [
        row.tobytes()
        for row in np.rint(vectors * 127 / np.where(largest > 0, largest, 1)).astype(np.int8)
    ]


@lru_cache(maxsize=1)
def _loaded(folder: str) -> StaticModel:
    return StaticModel.from_pretrained(folder, force_download=False)


def _token_rows(static: StaticModel) -> Iterator[tuple[str, bytes]]:
    """None for a tokenizer that only the library can run."""
    if not wordpiece.fits(json.loads(static.tokenizer.to_str())):
        return
    for token, number in static.tokenizer.get_vocab().items():
        row = static.embedding[
            number if static.token_mapping is None else static.token_mapping[number]
        ]
        weight = 1.0 if static.weights is None else float(static.weights[number])
        yield token, (row.astype(np.float32) * weight).tobytes()


def _related_rows(static: StaticModel, min_cosine: float) -> Iterator[tuple[str, str, float]]:
    spelled = dict.fromkeys(token.lstrip("▁Ġ").lower() for token in static.tokens)
    words = [
        word for word in spelled if len(word) > 2 and word.isalpha() and word not in STOP_WORDS
    ][:COMMON_WORDS]
    if not words:
        return
    term_of = stem_words(BASE_FORMS.get(word, word) for word in words)
    terms = [term_of[BASE_FORMS.get(word, word)] for word in words]
    vectors = static.encode(words, normalize=True).astype(np.float32)
    for start in range(0, len(words), _BLOCK):
        for place, cosines in enumerate(vectors[start : start + _BLOCK] @ vectors.T, start):
            near = np.flatnonzero(cosines > min_cosine)
            others = [
                other
                for other in near[np.argsort(-cosines[near])][:50]
                if terms[other] != terms[place]
            ]
            yield from (
                (words[place], terms[other], float(cosines[other]))
                for other in others[:RELATED_WORDS]
            )
