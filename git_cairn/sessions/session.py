"""A stored session: its digest, with what was noted on it since."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from git_cairn import when
from git_cairn.records.entry import Entry, Row, fold, group_by_id, list_lineage
from git_cairn.records.format import JsonObject, RawRecord
from git_cairn.records.revision import PERSONAL, SHARED
from git_cairn.records.session import Annotation, SessionDetails, SessionRevision, Spell
from git_cairn.records.stamp import Stamp
from git_cairn.store.queries import sessions as queries
from git_cairn.store.store import Store

PRIVATE = "private"


class Note(NamedTuple):
    time: str
    author: str
    text: str


class Session(NamedTuple):
    entry: Entry
    revisions: Sequence[Row] = ()
    annotations: Sequence[Annotation] = ()

    @property
    def record(self) -> SessionRevision:
        return self.entry.row.record_as(SessionRevision)

    @property
    def details(self) -> SessionDetails:
        return self.record.details

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def agent(self) -> str:
        return self.id.partition(":")[0]

    @property
    def is_local(self) -> bool:
        """False for what somebody else published."""
        return self.entry.scope != SHARED

    @property
    def title(self) -> str:
        return self.details.title

    @property
    def text(self) -> str:
        return self.entry.text

    @property
    def started(self) -> str:
        return when.format_shown(self.entry.created)

    @property
    def ended(self) -> str:
        return when.format_shown(self.entry.updated)

    @property
    def spells(self) -> tuple[Spell, ...]:
        return self.details.spells or (Spell(self.started, self.ended),)

    @property
    def cwd(self) -> str | None:
        return self.details.cwd if self.is_local else None

    @property
    def branch(self) -> str | None:
        return self.details.branch

    @property
    def last_branch(self) -> str | None:
        if self.details.ended_on is None:
            return self.branch or None
        return self.details.ended_on or None

    @property
    def parent(self) -> str | None:
        return self.details.parent

    @property
    def subagent(self) -> bool:
        return self.details.subagent

    @property
    def prompts(self) -> int:
        return int(self.details.prompts or 0)

    @property
    def frame_count(self) -> int:
        return sum(part.frame_count for part in self.details.parts)

    @property
    def files(self) -> list[str]:
        return list(self.details.files)

    @property
    def stamps(self) -> list[Stamp]:
        """The commits that it made."""
        return self.record.commits

    @property
    def commits(self) -> list[str]:
        return [stamp.id for stamp in self.stamps]

    @property
    def notes(self) -> list[Note]:
        return [
            Note(when.format_shown(annotation.time), annotation.author, annotation.note)
            for annotation in self.annotations
            if annotation.note is not None
        ]

    @property
    def closed(self) -> bool:
        return any(annotation.closed for annotation in self.annotations)

    @property
    def closing_summary(self) -> str:
        for annotation in reversed(self.annotations):
            if annotation.summary is not None:
                return annotation.summary
        return ""

    @property
    def summary(self) -> str:
        return self.closing_summary or self.record.summary

    @property
    def published(self) -> bool:
        return any(row.record.scope == SHARED for row in self.revisions)

    @property
    def unfinished(self) -> bool:
        return self.details.unfinished and not self.closed

    def as_json(self) -> JsonObject:
        return {
            "id": self.id,
            "kind": "session",
            "agent": self.agent,
            "title": self.title,
            "summary": self.summary,
            "author": self.record.author,
            "scope": self.entry.scope,
            "cwd": self.cwd,
            "branch": self.branch,
            "started": self.started,
            "ended": self.ended,
            "prompts": self.prompts,
            "frame_count": self.frame_count,
            "skipped": self.details.skipped,
            "files": self.files,
            "commits": self.commits,
            "memories": list(self.details.memories),
            "parent": self.parent,
            "subagent": self.subagent,
            "forked_from": self.details.forked_from,
            "notes": [note._asdict() for note in self.notes],
            "closed": self.closed,
            "unfinished": self.unfinished,
            "published": self.published,
        }


def choose_scope(store: Store) -> str:
    """Return the scope in which this store keeps the sessions that it imports."""
    return PRIVATE if store.in_repository else PERSONAL


def make_revision(
    store: Store, session_id: str, details: SessionDetails, previous: Session | None
) -> RawRecord:
    """Return the record that stores a session in this clone.

    It belongs to no commit: what happened on a branch still happened once that branch is gone.
    """
    supersedes = list_lineage(previous.revisions) if previous else []
    return store.record(
        "session",
        **details.as_fields(),
        id=session_id,
        agent=session_id.partition(":")[0],
        session=session_id,
        scope=choose_scope(store),
        everywhere=True,
        supersedes=supersedes,
    )


def load_sessions(store: Store, ids: Iterable[str]) -> dict[str, Session]:
    """Return those of the sessions that this store holds, on any branch, in the order given."""
    wanted = list(dict.fromkeys(ids))
    revisions = group_by_id(queries.load_revisions(store, wanted))
    annotations: dict[str | None, list[Annotation]] = {}
    for row in queries.load_own_annotations(store, revisions):
        annotations.setdefault(row.record.about, []).append(row.record_as(Annotation))

    sessions = {}
    for session_id in wanted:
        rows = revisions.get(session_id, [])
        entry = fold(_choose_fullest(rows))
        if entry:
            sessions[session_id] = Session(entry, rows, annotations.get(session_id, ()))
    return sessions


def load_session(store: Store, session_id: str) -> Session | None:
    return load_sessions(store, [session_id]).get(session_id)


def _choose_fullest(revisions: list[Row]) -> list[Row]:
    # What was imported here is fuller than what was published of it, and no fetched record may
    # replace it.
    local = [row for row in revisions if row.record.scope != SHARED]
    # A closing that raced with the first import has left a placeholder beside it.
    imported = [row for row in local if row.record_as(SessionRevision).details.parts]
    return imported or local or revisions
