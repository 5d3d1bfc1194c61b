"""A stored session: its digest, with what was noted on it since."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from git_cairn import when
from git_cairn.records.entry import Entry, Row, fold, list_lineage, time_order
from git_cairn.records.format import JsonObject, RawRecord
from git_cairn.records.revision import PERSONAL, SHARED
from git_cairn.records.session import SessionDetails, SessionRevision
from git_cairn.records.stamp import Stamp
from git_cairn.store import rows
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.ledger.locations import OWN
from git_cairn.store.store import Store

PRIVATE = "private"
SUBAGENT = "subagent"
# An annotation has no scope, so only its ledger tells it from one that came from a remote or in an outbox.
_WRITTEN_HERE = f"""EXISTS (SELECT 1 FROM held h JOIN sources s USING (source) WHERE h.seq = r.seq
    AND (s.name GLOB 'private:{OWN}*' OR s.name GLOB 'personal:{OWN}*' OR s.name GLOB 'spool:*'))"""


class Note(NamedTuple):
    time: str
    author: str
    text: str


class Session(NamedTuple):
    entry: Entry
    revisions: Sequence[Row] = ()
    annotations: Sequence[Row] = ()

    @property
    def body(self) -> JsonObject:
        return self.entry.body

    @property
    def record(self) -> SessionRevision:
        return self.entry.row.record_as(SessionRevision)

    @property
    def details(self) -> SessionDetails:
        return self.record.details

    @property
    def stamps(self) -> list[Stamp]:
        """The commits that it made."""
        return self.record.commits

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
        return str(self.body["title"])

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
    def spells(self) -> list[list[str]]:
        return list(self.body.get("spells") or [[self.started, self.ended]])

    @property
    def cwd(self) -> str | None:
        return self.body.get("cwd") if self.is_local else None

    @property
    def branch(self) -> str | None:
        return self.body.get("branch")

    @property
    def last_branch(self) -> str | None:
        return self.body.get("ended_on", self.branch) or None

    @property
    def parent(self) -> str | None:
        return self.body.get("parent")

    @property
    def subagent(self) -> bool:
        return self.body.get("type") == SUBAGENT

    @property
    def prompts(self) -> int:
        return int(self.body.get("prompts", 0))

    @property
    def frame_count(self) -> int:
        return sum(int(part["count"]) for part in self.body.get("parts", ()))

    @property
    def files(self) -> list[str]:
        return list(self.body.get("files", ()))

    @property
    def commits(self) -> list[str]:
        return [stamp["id"] for stamp in self.body.get("commits", ())]

    @property
    def notes(self) -> list[Note]:
        noted = (row.body for row in self.annotations if "note" in row.body)
        return [Note(when.format_shown(one["time"]), one["author"], one["note"]) for one in noted]

    @property
    def closed(self) -> bool:
        return any("closed" in row.body for row in self.annotations)

    @property
    def closing_summary(self) -> str:
        return next(
            (row.body["summary"] for row in reversed(self.annotations) if "summary" in row.body), ""
        )

    @property
    def summary(self) -> str:
        return self.closing_summary or str(self.body.get("summary", ""))

    @property
    def published(self) -> bool:
        return any(row.body["scope"] == SHARED for row in self.revisions)

    @property
    def unfinished(self) -> bool:
        return "unfinished" in self.body and not self.closed

    def as_json(self) -> JsonObject:
        return {
            "id": self.id,
            "kind": "session",
            "agent": self.agent,
            "title": self.title,
            "summary": self.summary,
            "author": self.body["author"],
            "scope": self.entry.scope,
            "cwd": self.cwd,
            "branch": self.branch,
            "started": self.started,
            "ended": self.ended,
            "prompts": self.prompts,
            "frame_count": self.frame_count,
            "skipped": self.body.get("skipped", 0),
            "files": self.files,
            "commits": self.commits,
            "memories": self.body.get("memories", []),
            "parent": self.parent,
            "subagent": self.subagent,
            "forked_from": self.body.get("forked_from"),
            "notes": [note._asdict() for note in self.notes],
            "closed": self.closed,
            "unfinished": self.unfinished,
            "published": self.published,
        }


def scope_in(store: Store) -> str:
    return PRIVATE if store.in_repository else PERSONAL


def revision(store: Store, name: str, before: Session | None, fields: JsonObject) -> RawRecord:
    """No commit bounds it: what happened on a branch still happened once that branch is gone."""
    return store.record(
        "session",
        **{key: None if value == [] else value for key, value in fields.items()},
        id=name,
        agent=name.partition(":")[0],
        session=name,
        scope=scope_in(store),
        everywhere=True,
        supersedes=list_lineage(before.revisions) if before else [],
    )


def load(store: Store, ids: Iterable[str]) -> dict[str, Session]:
    """Those that this store holds, on whichever branch, in the order asked for."""
    wanted = list(dict.fromkeys(ids))
    revisions = rows.group_by_id(
        rows.select(
            store.db, f"r.id {IN_JSON_ARRAY} AND +r.kind = 'session'", [to_json_array(wanted)]
        )
    )
    annotations: dict[str, list[Row]] = {}
    own = f"r.about {IN_JSON_ARRAY} AND +r.kind = 'annotation' AND {_WRITTEN_HERE}"
    for row in sorted(rows.select(store.db, own, [to_json_array(revisions)]), key=time_order):
        annotations.setdefault(row.body["about"], []).append(row)
    found = {}
    for name in filter(revisions.__contains__, wanted):
        # What was imported here is fuller than what was published of it, and no fetched record may replace it.
        local = [row for row in revisions[name] if row.body["scope"] != SHARED]
        # A closing that raced with the first import has left a placeholder beside it.
        if entry := fold([row for row in local if "parts" in row.body] or local or revisions[name]):
            found[name] = Session(entry, revisions[name], annotations.get(name, ()))
    return found


def one(store: Store, session_id: str) -> Session | None:
    return load(store, [session_id]).get(session_id)
