"""What of a purged session lies outside the ledgers and the index."""

from __future__ import annotations

import os
from collections.abc import Collection

from git_cairn.sessions import events, queue
from git_cairn.store.store import Store


def drop_traces(store: Store, ids: Collection[str]) -> None:
    if not store.in_repository:
        return
    common_dir = store.repo.common_dir
    for session in set(ids).intersection(events.logged(common_dir)):
        for log in events.claim(common_dir, session):
            os.remove(log)
    for job in queue.jobs(common_dir):
        if job.session in ids:
            queue.finish(common_dir, job)
