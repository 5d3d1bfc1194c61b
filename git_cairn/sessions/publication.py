"""What of a session may leave this clone: its digest and, only when asked for, its frames."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from git_cairn.errors import CairnError
from git_cairn.records.entry import list_lineage
from git_cairn.records.format import JsonObject, RawRecord
from git_cairn.records.revision import PERSONAL, SHARED
from git_cairn.sessions import parts, portable_paths
from git_cairn.sessions.session import Session
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store

# Every other field stays here, whatever a later version adds.
_AS_THEY_ARE = (
    *("id", "agent", "session", "created", "time", "type", "parent", "branch", "ended_on", "head"),
    *("prompts", "spells", "commits"),
)


class Publication(NamedTuple):
    session: Session
    text: str
    frames: int
    """How many go with it."""
    records: list[RawRecord]
    """Empty if just this has been published before."""

    def as_json(self) -> JsonObject:
        size = sum(len(record.data) for record in self.records)
        found = {"id": self.session.id, "text": self.text, "commits": self.session.commits}
        return {**found, "frames": self.frames, "bytes": size, "new": bool(self.records)}


def prepare(store: Store, session: Session, *, full: bool = False) -> Publication:
    """It writes nothing."""
    _ = store.repo
    if session.entry.scope == PERSONAL:
        raise CairnError(
            f"{session.id} is in the personal store; only this repository's sessions can be published"
        )
    if not session.is_local:
        raise CairnError(f"{session.id} was fetched, so it is published already")
    earlier = [row for row in session.revisions if row.body["scope"] == SHARED]
    fields = _fields(store, session, full)
    same = next(
        (row for row in earlier if all(row.body.get(key) == fields[key] for key in fields)), None
    )
    text, count = fields["text"], session.frame_count if full else 0
    if same and not any(same.name in row.body["supersedes"] for row in earlier):
        return Publication(session, text, count, [])
    listing = session.body.get("parts", []) if full else []
    held = store.db.execute(
        f"SELECT name FROM records WHERE name {IN_JSON_ARRAY}",
        [to_json_array(one["name"] for one in listing)],
    )
    sent = {name for (name,) in held} if earlier else set()
    records = list(
        parts.each(store, session.id, [part for part in listing if part["name"] not in sent])
    )
    records.append(store.record("session", **fields, supersedes=list_lineage(session.revisions)))
    return Publication(session, text, count, records)


def prepare_automatic(store: Store, changed: Iterable[Session]) -> list[RawRecord]:
    """The digests that `cairn.session.publish` sends without being asked."""
    if not (store.in_repository and store.settings.switch("session.publish")):
        return []
    own = (
        one for one in changed if one.is_local and one.entry.scope != PERSONAL and not one.subagent
    )
    return [record for session in own for record in prepare(store, session).records]


def _fields(store: Store, session: Session, full: bool) -> JsonObject:
    portable, body = portable_paths.portable(store, session), session.body

    def cleaned(text: str) -> str:
        # The user's patterns may have grown since the import.
        return store.secrets.redact(portable(text))

    heading, _, rest = _without_private_memories(store, session).partition("\n")
    summary = f"\n\n{session.closing_summary}" if session.closing_summary else ""
    listing = [{"name": part["name"], "count": part["count"]} for part in body.get("parts", ())]
    return {
        **{key: body.get(key) for key in _AS_THEY_ARE},
        **({"commit": body["commits"][-1]} if body.get("commits") else {"everywhere": True}),
        "scope": SHARED,
        "title": cleaned(session.title)[:1000],
        "text": cleaned(f"{heading}{summary}\n{rest}").strip(),
        "summary": cleaned(session.summary) or None,
        "files": portable_paths.files_from_root(store, session) or None,
        "memories": _shared_memories(store, session) or None,
        **({"parts": listing} if full and listing else {}),
    }


def _shared_memories(store: Store, session: Session) -> list[str]:
    names = session.body.get("memories", [])
    query = f"SELECT id FROM records WHERE id {IN_JSON_ARRAY} GROUP BY id HAVING min(scope = ?)"
    shared = {name for (name,) in store.db.execute(query, [to_json_array(names), SHARED])}
    return [name for name in names if name in shared]


def _without_private_memories(store: Store, session: Session) -> str:
    """A digest quotes its memories, of whatever scope. One that leaves only names those that are shared."""
    before, heading, section = session.text.partition("\n\n## Memories written")
    shared = _shared_memories(store, session)
    cited = [(line.split(" ")[1], line.rpartition(" ")[2]) for line in section.split("\n")[1:]]
    lines = "".join(f"\n- {name} {frame}" for name, frame in cited if name in shared)
    return before + (heading + lines if lines else "")
