"""Finding the nearest vectors: in the usearch file, and among the newest, which it lacks."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from git_cairn import system
from git_cairn.search import vector_file, vectors
from git_cairn.store.index import database
from git_cairn.store.store import Store

if TYPE_CHECKING:
    from usearch.index import Index

MAX_SCANNED = 30_000
"""If the file lacks more vectors than this, the rest are not searched until it has caught up."""
# Scanning this many vectors takes as long as importing usearch.
_QUICKER_THAN_IMPORT = 15_000
_BATCH = 2_000


def find_nearest(
    db: sqlite3.Connection,
    folder: str,
    fingerprint: str,
    queries: Sequence[bytes],
    count: int,
    *,
    only_once: bool = False,
) -> list[int]:
    """Return the `seq` of the records nearest to any of the queries, nearest first.

    `folder` is the index's. Some of the records may have been deleted. `only_once` says that this
    process will not search again.
    """
    queries = [query for query in queries if any(query)]
    if not queries:
        return []
    asked = stack(queries)
    last_in_file = vector_file.get_last_number(db, folder, fingerprint)
    if only_once and last_in_file < _QUICKER_THAN_IMPORT:
        last_in_file = 0
    cosines = _scan(vectors.load_after(db, last_in_file, MAX_SCANNED), asked, count)
    if last_in_file:
        path = vector_file.locate(folder)
        index = _open_file(path, os.stat(path).st_mtime_ns)
        for query in asked:
            matches = index.search(query, min(count, len(index)), exact=count >= len(index))
            for seq, distance in zip(
                matches.keys.tolist(), matches.distances.tolist(), strict=True
            ):
                cosines[seq] = max(cosines.get(seq, -1.0), 1 - distance)
    return sorted(cosines, key=cosines.__getitem__, reverse=True)[:count]


def update_file(store: Store, fingerprint: str) -> None:
    """Add the vectors that the file lacks. The caller must be the only one to do so."""
    from usearch.index import Index

    path = vector_file.locate(store.folder)
    last = vector_file.get_last_number(store.db, store.folder, fingerprint)
    index = Index.restore(path) if last else None
    while True:
        rows = vectors.load_after(store.db, last, _BATCH)
        if not rows:
            break
        numbers, seqs, blobs = zip(*rows, strict=True)
        if index is None:
            index = Index(ndim=len(blobs[0]), metric="cos", dtype="i8")
        index.add(np.array(seqs, np.uint64), stack(blobs), threads=1)
        last = numbers[-1]
    if index is None:
        return
    draft = f"{path}.new"
    index.save(draft)
    # Windows cannot replace a file that is mapped.
    _open_file.cache_clear()
    with store.index.cache_lock(), database.transaction(store.db):
        system.replace_file(draft, path)
        vector_file.seal(store.db, store.folder, fingerprint, last)


def stack(blobs: Sequence[bytes]) -> NDArray[np.int8]:
    """Return vectors of one length as the rows of an array."""
    return np.frombuffer(bytearray().join(blobs), np.int8).reshape(len(blobs), -1)


def normalize(rows: NDArray[np.int8]) -> NDArray[np.float32]:
    """Return rows of length 1, or of zeros."""
    unit = rows.astype(np.float32)
    unit /= np.maximum(np.sqrt(np.einsum("ij,ij->i", unit, unit)), 1)[:, None]
    return unit


def _scan(
    rows: Sequence[tuple[int, int, bytes]], asked: NDArray[np.int8], count: int
) -> dict[int, float]:
    cosines: dict[int, float] = {}
    for start in range(0, len(rows), _BATCH):
        _, seqs, blobs = zip(*rows[start : start + _BATCH], strict=True)
        best = (normalize(stack(blobs)) @ normalize(asked).T).max(axis=1)
        for row in np.argsort(-best)[:count]:
            cosines[seqs[row]] = float(best[row])
    return cosines


@lru_cache(maxsize=1)
def _open_file(path: str, modified: int) -> Index:
    """Map the file into memory. `modified` is only part of the cache's key."""
    from usearch.index import Index

    index = Index.restore(path, view=True, enable_key_lookups=False)
    assert index is not None
    return index
