"""Comparing a prompt with the dead ends by meaning, so that other words find them too."""

from contextlib import suppress
from typing import TYPE_CHECKING

from git_cairn.errors import CairnError
from git_cairn.history import access
from git_cairn.history.index import History
from git_cairn.store.store import Store

if TYPE_CHECKING:
    from git_cairn.search.embedder import Embedder

# Older dead ends are found by their words alone.
MAX_COMPARED = 500
# A text takes about 10 ms. With more to do, it is left to the background.
MAX_EMBEDDED_IN_HOOK = 8
MAX_PROMPT_LENGTH = 1_000
_BATCH = 32


def measure_similarities(store: Store, history: History, prompt: str) -> dict[int, float]:
    """Return how close the prompt is to each reverted commit that has a vector, by number.

    It is empty where there is no model.
    """
    with suppress(CairnError):
        embedder = _load_embedder(store, history)
        if embedder:
            [asked] = embedder.embed([prompt[:MAX_PROMPT_LENGTH]])
            vectors = _load_vectors(history, embedder, MAX_EMBEDDED_IN_HOOK)
            return {n: embedder.measure_similarity(asked, vector) for n, vector in vectors.items()}
    return {}


def embed_dead_ends(store: Store, history: History, limit: int = MAX_COMPARED) -> None:
    """Give each dead end its vector now or, if more than `limit` lack one, in the background."""
    # A missing or broken model is reported by `doctor`, and by any search of the memories.
    with suppress(CairnError):
        embedder = _load_embedder(store, history)
        if embedder:
            _load_vectors(history, embedder, limit)


def _load_embedder(store: Store, history: History) -> "Embedder | None":
    if not history.dead_pairs:
        return None
    from git_cairn.search.embedder import load_embedder

    return load_embedder(store)


def _load_vectors(history: History, embedder: "Embedder", limit: int) -> dict[int, bytes]:
    model = embedder.model.fingerprint
    wanted = {pair.tried for pair in history.dead_pairs[-MAX_COMPARED:]}
    vectors = history.db.read_vectors(model, wanted)
    missing = history.read_commits(wanted - vectors.keys())
    if len(missing) > limit:
        access.start_background_build(history.repo)
        return vectors
    for start in range(0, len(missing), _BATCH):
        commits = missing[start : start + _BATCH]
        made = embedder.embed([f"{commit.subject}. {commit.reason}" for commit in commits])
        new = dict(zip((commit.number for commit in commits), made, strict=True))
        history.db.write_vectors(model, new)
        vectors |= new
    return vectors
