"""What `post-checkout` and `post-merge` say: only what is news, in a few lines."""

import json
import time

from git_cairn.store.queries import sync as queries
from git_cairn.store.store import Store
from git_cairn.sync import arrivals

MERGE = "this merge"
_KEY = "reminded"
_AGAIN_SECONDS = 86_400


def describe_news(store: Store, old: str, cause: str) -> str:
    """Return the reminders for a move of HEAD from `old`. `cause` is such as "this merge"."""
    repo = store.repo
    if not (repo.head and repo.branch) or store.mode == "off":
        return ""
    notices = (
        _describe_handoff(store, repo.branch),
        arrivals.format_notice(arrivals.take_new(store)),
        _describe_stale(store, old, repo.head, cause),
    )
    return "\n".join(filter(None, notices))


def _describe_handoff(store: Store, branch: str) -> str:
    if not store.has("handoff"):
        return ""
    from git_cairn.handoffs import lookup

    handoff = lookup.find_open_on(store, branch)
    if not (handoff and _take_untold(store, [handoff.id])):
        return ""
    from git_cairn.handoffs import briefing

    return briefing.format_notice(handoff)


def _describe_stale(store: Store, old: str, new: str, cause: str) -> str:
    from git_cairn.code.anchors import tables

    if old == new or not tables.has_anchors(store):
        return ""
    from git_cairn.code.drift import alarms, stale

    incoming = stale.list_incoming(store, old, new)
    # A merge makes them stale on this branch, which is news even to someone who has just looked
    # at the other.
    occasion = f" {new}" if cause == MERGE else ""
    alarming = {f"{entry.row.name} {entry.verdict}": entry for entry in incoming if entry.alarming}
    news = _take_untold(store, [key + suffix for key in alarming for suffix in ("", occasion)])
    return alarms.format_notice(
        [alarming[key] for key in alarming if key + occasion in news], cause
    )


def _take_untold(store: Store, keys: list[str]) -> set[str]:
    """Return the keys that were not told in the last day, and note them as told now."""
    now = int(time.time())
    ever_told = json.loads(queries.load_mark(store, _KEY) or "{}")
    told = {key: then for key, then in ever_told.items() if now - then < _AGAIN_SECONDS}
    news = set(keys).difference(told)
    if news:
        queries.save_mark(store, _KEY, json.dumps(told | dict.fromkeys(news, now)))
    return news
