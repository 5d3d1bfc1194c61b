"""In the background: the work on the history for which a hook or a command had no time."""

from functools import partial

from git_cairn import system
from git_cairn.history import access, meaning
from git_cairn.history.index import History
from git_cairn.store.store import Store


def run(args: list[str]) -> None:
    with Store.open(settle=False) as store:
        access.build_alone(store.repo, partial(_embed_dead_ends, store))


def _embed_dead_ends(store: Store, history: History) -> None:
    # Not sooner: `recall --in history` may be waiting for this process to read the commits.
    system.lower_priority()
    meaning.embed_dead_ends(store, history)
