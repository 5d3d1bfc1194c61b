"""Doing after a write the indexing that the next search, perhaps a hook's, would have to do."""

from __future__ import annotations

from git_cairn.errors import CairnError
from git_cairn.search import tables
from git_cairn.search.embedder import MAX_IN_HOOK, load_embedder
from git_cairn.store.store import Store


def warm(store: Store) -> None:
    """Index what is new. It never downloads, and a model that cannot be loaded gives a warning."""
    tables.catch_up(store)
    try:
        embedder = load_embedder(store)
        # A few vectors are left to the next search, which has to load the model anyway.
        if embedder and embedder.count_missing() > MAX_IN_HOOK:
            embedder.catch_up()
    except CairnError as error:
        store.warnings.append(str(error))


def count_backlog(store: Store) -> int:
    """Return how many records have no vector yet, or 0 if the next search will see to them."""
    try:
        embedder = load_embedder(store)
    except CairnError:
        return 0
    missing = embedder.count_missing() if embedder else 0
    return missing if missing > MAX_IN_HOOK else 0
