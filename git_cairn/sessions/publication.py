"""What of a session may leave this clone: its digest and, only when asked for, its frames."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from git_cairn.errors import CairnError, NeedsRepository
from git_cairn.records.entry import list_lineage
from git_cairn.records.format import JsonObject, RawRecord
from git_cairn.records.revision import PERSONAL, SHARED
from git_cairn.records.session import Frame, Part, SessionDetails, SessionRevision
from git_cairn.sessions import parts, portable_paths, withholding
from git_cairn.sessions.session import Session
from git_cairn.store.queries.records import filter_known_names
from git_cairn.store.queries.sessions import filter_always_shared
from git_cairn.store.store import Store

_MAX_TITLE_LENGTH = 1000


class Publication(NamedTuple):
    session: Session
    text: str
    frames: int
    """How many go with it."""
    records: list[RawRecord]
    """Empty if just this has been published before."""

    def as_json(self) -> JsonObject:
        return {
            "id": self.session.id,
            "text": self.text,
            "commits": self.session.commits,
            "frames": self.frames,
            "bytes": sum(len(record.data) for record in self.records),
            "new": bool(self.records),
        }


def prepare(store: Store, session: Session, *, full: bool = False) -> Publication:
    """Return the records that would publish a session, with its frames if `full`.

    It writes nothing.
    """
    if not store.in_repository:
        raise NeedsRepository
    if session.entry.scope == PERSONAL:
        raise CairnError(
            f"{session.id} is in the personal store; "
            "only this repository's sessions can be published"
        )
    if not session.is_local:
        raise CairnError(f"{session.id} was fetched, so it is published already")
    frames = parts.read_frames(store, session)
    details = _select_public_details(store, session, frames)
    public_parts = {}
    if full:
        public_parts = _prepare_parts(store, session, frames)
        details = details._replace(parts=tuple(public_parts))
    records = []
    if not _is_published(session, details):
        records = _list_unsent_parts(store, session, public_parts)
        records.append(_make_shared_revision(store, session, details))
    frame_count = session.frame_count if full else 0
    return Publication(session, details.text, frame_count, records)


def prepare_automatic(store: Store, changed: Iterable[Session]) -> list[RawRecord]:
    """Return the digests that `cairn.session.publish` sends without being asked."""
    if not (store.in_repository and store.settings.switch("session.publish")):
        return []
    records = []
    for session in changed:
        if session.is_local and session.entry.scope != PERSONAL and not session.subagent:
            records += prepare(store, session).records
    return records


def _select_public_details(store: Store, session: Session, frames: list[Frame]) -> SessionDetails:
    """Return the details that may leave. Any other stays here, whatever a later version adds."""
    make_portable = portable_paths.make_rewriter(store, session)

    def clean_text(text: str) -> str:
        # The user's patterns may have grown since the import.
        return store.secrets.redact(make_portable(text))

    private = session.details
    shared_ids = filter_always_shared(store, private.memories)
    heading, _, sections = _unquote_memories(session.text, shared_ids).partition("\n")
    if session.closing_summary:
        heading += f"\n\n{session.closing_summary}"
    texts = [session.title, f"{heading}\n{sections}", session.summary]
    title, text, summary = withholding.withhold_from_texts(store, session.id, frames, texts)
    return SessionDetails(
        title=clean_text(title)[:_MAX_TITLE_LENGTH],
        text=clean_text(text).strip(),
        created=private.created,
        time=private.time,
        summary=clean_text(summary) or None,
        subagent=private.subagent,
        parent=private.parent,
        branch=private.branch,
        ended_on=private.ended_on,
        head=private.head,
        prompts=private.prompts,
        spells=private.spells,
        files=tuple(portable_paths.list_repository_files(store, session)),
        commits=private.commits,
        memories=tuple(memory_id for memory_id in private.memories if memory_id in shared_ids),
    )


def _unquote_memories(digest: str, shared_ids: set[str]) -> str:
    """Return a digest that names only its shared memories, where it quoted those of any scope."""
    before, heading, section = digest.partition("\n\n## Memories written")
    kept = ""
    for line in section.split("\n")[1:]:
        words = line.split(" ")
        memory_id, citation = words[1], words[-1]
        if memory_id in shared_ids:
            kept += f"\n- {memory_id} {citation}"
    if not kept:
        return before
    return before + heading + kept


def _is_published(session: Session, details: SessionDetails) -> bool:
    """Return whether a shared revision that still stands says just this."""
    shared = [row for row in session.revisions if row.record.scope == SHARED]
    superseded = {name for row in shared for name in row.record.supersedes}
    for row in shared:
        published = row.record_as(SessionRevision).details
        if not details.parts:
            # Publishing the digest alone does not take back frames that were sent.
            published = published._replace(parts=())
        if published == details and row.name not in superseded:
            return True
    return False


def _prepare_parts(store: Store, session: Session, frames: list[Frame]) -> dict[Part, RawRecord]:
    """Return the session's parts as they may leave. One with nothing to take out keeps its name."""
    redact = store.secrets.redact
    public_frames = (
        frame._replace(text=redact(frame.text), command=redact(frame.command))
        for frame in withholding.withhold_from_frames(store, session.id, frames)
    )
    prepared = {}
    for stored in parts.iter_records(store, session.id, session.details.parts):
        count = len(stored.frames)
        record = stored.encode_with_words(list(islice(public_frames, count)))
        prepared[Part(record.name, count)] = record
    return prepared


def _list_unsent_parts(
    store: Store, session: Session, prepared: dict[Part, RawRecord]
) -> list[RawRecord]:
    sent = set()
    if session.published:
        sent = filter_known_names(store, [part.name for part in prepared])
    return [record for part, record in prepared.items() if part.name not in sent]


def _make_shared_revision(store: Store, session: Session, details: SessionDetails) -> RawRecord:
    place: JsonObject = {"everywhere": True}
    if details.commits:
        place = {"commit": details.commits[-1].as_json()}
    return store.record(
        "session",
        **details.as_fields(),
        **place,
        id=session.id,
        agent=session.record.agent,
        session=session.record.session,
        scope=SHARED,
        supersedes=list_lineage(session.revisions),
    )
