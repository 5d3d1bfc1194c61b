"""How this clone stands with its remote, without asking it."""

from typing import NamedTuple

from git_cairn.store import failures
from git_cairn.store.store import Store
from git_cairn.sync import backlog, remote, state


class Standing(NamedTuple):
    remote: str | None
    initialised: bool
    unpublished: int
    last_fetch: str | None
    never_fetched: bool
    failure: failures.Failure | None


def load_status(store: Store) -> Standing:
    name = store.settings.remote
    configured = name if remote.is_configured(store.settings, name) else None
    last_fetch = state.read(store, "fetched").get(name)
    if not isinstance(last_fetch, str):
        last_fetch = None
    return Standing(
        remote=configured,
        initialised=state.is_initialised(store),
        unpublished=len(backlog.collect_held_back(backlog.list_unpublished(store, name))),
        last_fetch=last_fetch,
        never_fetched=store.never_fetched,
        failure=failures.load_last(store.home, state.TOPIC),
    )
