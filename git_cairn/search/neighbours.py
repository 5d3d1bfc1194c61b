"""Entries as points in space: for related memories, topics and maps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from git_cairn.records.entry import Entry
from git_cairn.search import retrieval, vectors
from git_cairn.search.document import extract_prose
from git_cairn.search.embedder import load_embedder
from git_cairn.search.penalties import MEMORIES, sort_best_first
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_MIN_COSINE = 0.35
_MIN_KEYWORD_SCORE = 0.15


def find_related(
    store: Store, view: View, entry: Entry, limit: int = 5, filters: Filters = MEMORIES
) -> list[Entry]:
    """Return the entries most like this one: by meaning or, with no model, by shared words."""
    text = extract_prose(entry.revision)
    embedder = load_embedder(store)
    if embedder and embedder.can_read(text) and embedder.catch_up():
        matches = retrieval.find_by_meaning(store, view, filters, text, limit + 1, embedder)
        threshold = _MIN_COSINE
    else:
        matches = retrieval.find_by_words(store, view, filters, text, limit + 1, None)
        threshold = _MIN_KEYWORD_SCORE
    others = [match for match in sort_best_first(matches) if match.id != entry.id]
    return [match for match in others if (match.score or 0) >= threshold][:limit]


def load_unit_vectors(store: Store, wanted: Sequence[Entry]) -> NDArray[np.float32] | None:
    """Return a row of length 1 for each entry, or of zeros if the model knows none of its words.

    Returns None with no model, for a language that the model lacks, and while some of these
    vectors are still being made.
    """
    embedder = load_embedder(store)
    if embedder is None or not wanted:
        return None
    sample = wanted[:: len(wanted) // 100 + 1]
    if 2 * sum(embedder.can_read(entry.text) for entry in sample) < len(sample):
        return None
    from git_cairn.search.vector_index import normalize, stack

    embedder.catch_up()
    seqs = [entry.row.seq for entry in wanted]
    stored = vectors.load(store.db, seqs)
    if not stored.keys() >= set(seqs):
        retrieval.warn_of_missing_vectors(store)
        return None
    return normalize(stack([stored[seq] for seq in seqs]))
