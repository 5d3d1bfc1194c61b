"""Doing after a write the indexing that the next search, perhaps a hook's, would otherwise have to do."""

from __future__ import annotations

from git_cairn.errors import CairnError
from git_cairn.search import model, tables, vectors
from git_cairn.store.store import Store


def warm(store: Store) -> None:
    """It never downloads. A model that cannot be loaded gives a warning."""
    tables.catch_up(store)
    try:
        if static := model.load(store.settings):
            vectors.level(store, static)
    except CairnError as error:
        store.warnings.append(str(error))
