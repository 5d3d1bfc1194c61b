"""In the background: importing the conversations that agents' hooks have queued."""

from __future__ import annotations

from git_cairn.memories.upkeep import warm
from git_cairn.sessions import capturing, frame_index, publishing
from git_cairn.store.store import Store
from git_cairn.sync import background, transcripts


def run(args: list[str]) -> None:
    with Store.open() as store:
        # The hook has checked the mode of its own work tree, which need not be this one.
        store.agent = store.session = None
        changed = capturing.work(store)
        if records := publishing.automatic(store, changed):
            transcripts.offer(store, records)
            background.publish(store)
        if changed:
            frame_index.level(store)
            warm(store)
