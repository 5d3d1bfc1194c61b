"""Publishing the sessions that `cairn.session.publish` sends without being asked."""

from __future__ import annotations

from collections.abc import Iterable

from git_cairn.sessions import notes, publication
from git_cairn.sessions.session import Session
from git_cairn.store.store import Store


def publish_changed(store: Store, changed: Iterable[Session]) -> None:
    """Publish these sessions' digests in the background, if the setting asks for that."""
    records = publication.prepare_automatic(store, changed)
    if records:
        from git_cairn.sync import background, transcripts

        transcripts.offer(store, records)
        background.publish(store)


def close_and_publish(
    store: Store, typed: str, summary: str | None = None, *, redact: bool = False
) -> Session:
    closed = notes.close(store, typed, summary, redact=redact)
    publish_changed(store, [closed])
    return closed
