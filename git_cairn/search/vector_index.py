"""The usearch file, which finds the nearest vectors without reading them all."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from usearch.index import Index, search

from git_cairn.search.model import Model
from git_cairn.store.index import database
from git_cairn.store.store import Store

# Vectors that the file lacks are scanned. Adding is slow, so a search adds only so many, and only when it pays.
LEAST_ADDED, MAX_ADDED = 200, 3000
_FILE, _SEAL = "vectors.usearch", "search.graph"


def nearest(store: Store, model: Model, vector: bytes, expected: int) -> Iterator[int]:
    """Lazily, the `seq` of every record, nearest first; some may have been deleted. The vectors must be level."""
    asked = np.frombuffer(vector, np.int8)
    if not asked.any():
        return
    graph, seqs, rest = _caught_up(store, model, len(asked))
    given: set[int] = set()
    count = expected
    while len(given) < len(graph) + len(seqs):
        found: list[tuple[float, int]] = []
        if len(graph):
            near = graph.search(asked, min(count, len(graph)), exact=count > expected)
            found += zip(near.distances.tolist(), near.keys.tolist(), strict=True)
        if seqs:
            near = search(rest, asked, min(count, len(seqs)), "cos", exact=True)
            found += zip(near.distances.tolist(), (seqs[row] for row in near.keys), strict=True)
        fresh = [seq for _, seq in sorted(found)[:count] if seq not in given]
        if not fresh:
            return
        given.update(fresh)
        yield from fresh
        count *= 8


def stacked(vectors: Sequence[bytes], dimensions: int) -> NDArray[np.int8]:
    return np.frombuffer(bytearray().join(vectors), np.int8).reshape(-1, dimensions)


def _caught_up(
    store: Store, model: Model, dimensions: int
) -> tuple[Index, list[int], NDArray[np.int8]]:
    """The graph, and the keys and vectors that it still lacks."""
    path, graph, last = (
        os.path.join(store.folder, _FILE),
        Index(ndim=dimensions, metric="cos", dtype="i8"),
        0,
    )
    # usearch trusts its file, so the index vouches for it: not damaged, nor left by another index or model.
    with suppress(OSError), open(path, "rb") as file:
        saved = file.read()
        seal, _, sealed_last = (database.get_meta(store.db, _SEAL) or "").rpartition(" ")
        if seal == f"{model.fingerprint} {crc32(saved)}":
            graph.load(saved)
            last = int(sealed_last)
    rows = store.db.execute(
        "SELECT seq, vector FROM search_vectors WHERE seq > ? ORDER BY seq", [last]
    ).fetchall()
    seqs, rest = [seq for seq, _ in rows], stacked([vector for _, vector in rows], dimensions)
    if not store.index.writable or len(seqs) < (LEAST_ADDED if last else 1):
        return graph, seqs, rest
    graph.add(np.array(seqs[:MAX_ADDED], np.uint64), rest[:MAX_ADDED])
    saved = graph.save() or b""
    with store.index.lock(), open(path, "wb") as out:
        out.write(saved)
        database.put_meta(
            store.db, _SEAL, f"{model.fingerprint} {crc32(saved)} {seqs[:MAX_ADDED][-1]}"
        )
    return graph, seqs[MAX_ADDED:], rest[MAX_ADDED:]
