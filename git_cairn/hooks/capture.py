"""In the background: importing the conversations that agents' hooks have queued."""

from __future__ import annotations

from git_cairn.sessions import frame_index
from git_cairn.sessions.imports import worker
from git_cairn.store.store import Store
from git_cairn.sync import session_sharing
from git_cairn.upkeep import warm


def run(args: list[str]) -> None:
    with Store.open() as store:
        # The hook has checked the mode of its own work tree, which need not be this one.
        store.agent = store.session = None
        changed = worker.run_jobs(store)
        session_sharing.publish_changed(store, changed)
        if changed:
            frame_index.catch_up(store)
            warm(store)
        if changed and store.settings.switch("learn.auto"):
            from git_cairn.learning.automatic import learn_from_sessions

            learn_from_sessions(store, changed)
