"""Entries as points: for related memories, topics and maps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from git_cairn.records.entry import Entry
from git_cairn.search import model, retrieval, vectors
from git_cairn.search.document import extract_prose
from git_cairn.search.penalties import MEMORIES, sort_best_first
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_LEAST_KEYWORD_SCORE = 0.15


def find_related(
    store: Store, view: View, entry: Entry, limit: int = 5, filters: Filters = MEMORIES
) -> list[Entry]:
    """The most like it first: by meaning, or with no model by the words that they share."""
    text = extract_prose(entry.revision)
    if static := model.load(store.settings):
        found, least = (
            retrieval.find_by_meaning(store, view, filters, text, limit + 1, static),
            retrieval.LEAST_COSINE,
        )
    else:
        found, least = (
            retrieval.find_by_words(store, view, filters, text, limit + 1, None),
            _LEAST_KEYWORD_SCORE,
        )
    return [
        other
        for other in sort_best_first(found)
        if other.id != entry.id and (other.score or 0) >= least
    ][:limit]


def load_unit_vectors(store: Store, wanted: Sequence[Entry]) -> NDArray[np.float32] | None:
    """A row of length 1 for each entry, or of zeros if the model knows none of its words. None with no model."""
    static = model.load(store.settings)
    if static is None:
        return None
    import numpy as np

    from git_cairn.search.vector_index import stacked

    vectors.level(store, static)
    stored, [blank] = (
        vectors.stored(store.db, (entry.row.seq for entry in wanted)),
        static.embed([""]),
    )
    rows = stacked([stored.get(entry.row.seq, blank) for entry in wanted], len(blank)).astype(
        np.float32
    )
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
    return rows
