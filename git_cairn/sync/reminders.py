"""What `post-checkout` and `post-merge` say: only what is news, in a few lines."""

import json
import time

from git_cairn.store.index import database
from git_cairn.store.store import Store
from git_cairn.sync import arrivals

MERGE = "this merge"
_KEY = "reminded"
_AGAIN_SECONDS = 86_400


def describe_news(store: Store, old: str, cause: str) -> str:
    """`old` is where HEAD was, and `cause` is such as "this merge"."""
    repo = store.repo
    if not (repo.head and repo.branch) or store.mode == "off":
        return ""
    said = (
        _handoff(store, repo.branch),
        arrivals.notice(arrivals.take_new(store)),
        _stale(store, old, repo.head, cause),
    )
    return "\n".join(filter(None, said))


def _handoff(store: Store, branch: str) -> str:
    if not store.db.execute("SELECT 1 FROM records WHERE kind = 'handoff'").fetchone():
        return ""
    from git_cairn.handoffs import lookup

    handoff = lookup.find_open_on(store, branch)
    if not (handoff and _untold(store, [handoff.id])):
        return ""
    from git_cairn.handoffs import briefing

    return briefing.format_notice(handoff)


def _stale(store: Store, old: str, new: str, cause: str) -> str:
    from git_cairn.code.anchors import tables

    if old == new or not tables.has_anchors(store):
        return ""
    from git_cairn.code.drift import stale

    found = stale.list_incoming(store, old, new)
    # A merge makes them stale on this branch, which is news even to someone who has just looked at the other.
    occasion = f" {new}" if cause == MERGE else ""
    news = _untold(store, [entry.row.name + suffix for entry in found for suffix in ("", occasion)])
    return stale.format_notice(
        [entry for entry in found if entry.row.name + occasion in news], cause
    )


def _untold(store: Store, keys: list[str]) -> set[str]:
    """Whoever goes to and fro between two branches hears each thing once a day."""
    now = int(time.time())
    told = {
        key: at
        for key, at in json.loads(database.get_meta(store.db, _KEY) or "{}").items()
        if now - at < _AGAIN_SECONDS
    }
    if news := set(keys).difference(told):
        database.put_meta(store.db, _KEY, json.dumps(told | dict.fromkeys(news, now)))
    return news
