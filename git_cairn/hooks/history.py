"""In the background: the work on the history for which a hook or a command had no time."""

from functools import partial

from git_cairn import system
from git_cairn.history import access, meaning
from git_cairn.store.store import Store


def run(args: list[str]) -> None:
    system.lower_priority()
    with Store.open(settle=False) as store:
        access.build_alone(store.repo, partial(meaning.embed_dead_ends, store))
