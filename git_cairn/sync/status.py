"""How this clone stands with its remote, without asking it."""

from typing import NamedTuple

from git_cairn.store import failures
from git_cairn.store.store import Store
from git_cairn.sync import backlog, remote, sources, state


class Standing(NamedTuple):
    remote: str | None
    initialised: bool
    unpublished: int
    last_fetch: str | None
    never_fetched: bool
    failure: failures.Failure | None


def load_status(store: Store) -> Standing:
    name = store.settings.remote
    last_fetch = state.read(store, "fetched").get(name)
    return Standing(
        name if remote.is_configured(store.settings, name) else None,
        state.is_initialised(store),
        len(backlog.held_back(backlog.unpublished(store, name))),
        last_fetch if isinstance(last_fetch, str) else None,
        store.never_fetched,
        failures.load_last(store.home, state.TOPIC),
    )


def published(store: Store, entry_id: str) -> bool:
    theirs = sources.held_by(sources.fetched(store.db, store.settings.remote))
    return (
        store.db.execute(
            f"SELECT 1 FROM records r WHERE id = ? AND {theirs}", [entry_id]
        ).fetchone()
        is not None
    )
