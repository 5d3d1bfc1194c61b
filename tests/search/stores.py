"""Stores filled and searched in this process, which is quicker than a command each."""

import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from git_cairn import when
from git_cairn.recall.query import Query
from git_cairn.recall.search import recall
from git_cairn.records.changes import Change
from git_cairn.records.format import new_id
from git_cairn.store import placement
from git_cairn.store.store import Store


@contextmanager
def filled(repo, *memories, apart=timedelta(days=1)):
    with Store.open(str(repo.path)) as store:
        add(store, *memories, apart=apart)
        yield store


def add(store, *memories, apart=timedelta(days=1)):
    """Each is a text, or the fields of a body."""
    drafts = []
    for n, memory in enumerate(memories):
        moment = when.format_stored(datetime(2025, 1, 1, tzinfo=UTC) + n * apart)
        body = {
            "id": new_id(),
            "type": "note",
            "scope": "shared",
            "created": moment,
            "time": moment,
            "supersedes": [],
        }
        drafts.append(
            Change("memory", body | ({"text": memory} if isinstance(memory, str) else memory))
        )
    placement.write(store, drafts, placement.place_here(store, []))


def found(store, text, **options):
    return [entry.text for entry in recall(store, store.view, Query(text, **options))]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
