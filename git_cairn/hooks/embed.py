"""In the background: the vectors for which no search had time."""

from __future__ import annotations

from git_cairn import system
from git_cairn.search.embedder import load_embedder
from git_cairn.store.store import Store


def run(args: list[str]) -> None:
    # This may take minutes, in which the user's own work comes first.
    system.lower_priority()
    with Store.open() as store:
        embedder = load_embedder(store)
        if embedder and store.index.writable:
            embedder.embed_everything()
