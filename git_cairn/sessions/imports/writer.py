"""Storing conversations: only what is new, redacted first, many to a write."""

from __future__ import annotations

import json
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

from git_cairn import when
from git_cairn.errors import CairnError
from git_cairn.git.process import Git
from git_cairn.records.format import JsonObject, RawRecord
from git_cairn.records.session import Frame
from git_cairn.sessions import catalogue, parts, redaction
from git_cairn.sessions import session as stored
from git_cairn.sessions.checkouts import Past, work_trees
from git_cairn.sessions.imports import lock, record_builder
from git_cairn.sessions.imports.record_builder import Finder
from git_cairn.sessions.parts import FRAMES
from git_cairn.sessions.queue import session_id
from git_cairn.sessions.session import Session, scope_in
from git_cairn.store.index.intake import is_purged
from git_cairn.store.ledger import schemas
from git_cairn.store.ledger.append import append
from git_cairn.store.ledger.locations import OWN, SESSIONS
from git_cairn.store.links import commit_stamps
from git_cairn.store.placement import shelf_of
from git_cairn.store.store import Store
from git_cairn.transcripts.frames import Conversation
from git_cairn.transcripts.project import Project

_BATCH_BYTES = 12 << 20
# Compress lightly, try no deltas between large parts, and leave a batch packed.
_QUICK = {"core.compression": "1", "core.bigFileThreshold": "64k", "fastimport.unpackLimit": "20"}


ADDED, UPDATED, UNCHANGED, PURGED = "added", "updated", "unchanged", "purged"
MAX_COMMITS = 500
_BATCH_SESSIONS = 1000


class PartWriter:
    """The index does not read this ledger, so writing it needs neither the index nor its lock."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._records: list[RawRecord] = []
        self._bytes = 0
        self._writing: Future[object] | None = None

    def add(self, record: RawRecord) -> None:
        schemas.check(record.fields)
        # Only its bytes are needed from here on.
        self._records.append(record._replace(fields={}) if self._store.index.writable else record)
        self._bytes += len(record.data)
        if self._bytes >= _BATCH_BYTES:
            self._send()

    def finish(self) -> None:
        self._send()
        self._wait()

    def _send(self) -> None:
        self._wait()
        store, records, self._records, self._bytes = self._store, self._records, [], 0
        if records and not store.index.writable:
            store.add(records, shelf_of(scope_in(store)), FRAMES)
        elif records:
            bare = store.index.private if store.in_repository else store.index.personal
            bare.create()
            pool, ref = ThreadPoolExecutor(1), OWN + FRAMES
            self._writing = pool.submit(
                append, _quick(bare.git), ref, bare.tips().get(ref), store.settings.author, records
            )
            pool.shutdown(wait=False)

    def _wait(self) -> None:
        writing, self._writing = self._writing, None
        if writing:
            writing.result()


def _quick(git: Git) -> Git:
    env, first = dict(git.env), int(git.env.get("GIT_CONFIG_COUNT") or 0)
    for number, (key, value) in enumerate(_QUICK.items(), first):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return Git(git.cwd, env | {"GIT_CONFIG_COUNT": str(first + len(_QUICK))})


def inherited(frames: Sequence[Frame], parents: Sequence[Frame]) -> int:
    """How many of the leading frames the parent has. None count if that is all of them, which makes it a mere copy."""
    known: dict[str, set[str]] = {}
    for frame in parents:
        known.setdefault(frame.key, set()).add(frame.text)
    for at, frame in enumerate(frames):
        if not (frame.key and frame.key in known):
            return at
        # The parent's text has been redacted, and a tool's has been cut as well.
        texts = known[frame.key]
        if (
            frame.role != "tool"
            and frame.text not in texts
            and not any("[REDACTED:" in text for text in texts)
        ):
            return at
    return 0


class _Pending(NamedTuple):
    fields: JsonObject
    commits: list[str]
    before: Session | None


def store_conversation(store: Store, conversation: Conversation) -> Session | None:
    """Just one, whose frames stay as they were given. None if it has none, or was purged."""
    with lock.writing(store):
        keeper = Keeper(store, Project(work_trees(store.repo) if store.in_repository else ()))
        name = keeper.take(conversation._replace(frames=list(conversation.frames)))
        keeper.flush()
    if name in keeper.refused:
        raise CairnError(keeper.refused[name])
    return stored.one(store, name)


class Keeper:
    """For use while `locking.writing`. Nothing is certain to be stored until `flush`."""

    def __init__(self, store: Store, project: Project, *, again: bool = False) -> None:
        """With `again`, a conversation that has not changed is digested anew as well."""
        self.store, self._project, self._again = store, project, again
        self.outcomes: dict[str, str] = {}
        self.refused: dict[str, str] = {}
        self._finder = Finder(store.repo if store.in_repository else None)
        self._past = Past(store.repo) if store.in_repository else None
        self._pending: dict[str, _Pending] = {}
        self._writer = PartWriter(store)
        self._parent: tuple[str, list[Frame]] = ("", [])
        catalogue.level(store)

    def take(self, conversation: Conversation, modified: str | None = None) -> str:
        """Returns its ID. To save memory, its frames are replaced by their redacted forms."""
        name = session_id(conversation.agent, conversation.name)
        if is_purged(self.store.db, name):
            self.outcomes[name] = PURGED
            return name
        if name in self._pending:
            self.flush()
        before = stored.one(self.store, name)
        old = before.body if before and before.is_local and before.frame_count else {}
        conversation, fork = self._own(conversation._replace(name=name.partition(":")[2]), old)
        if not conversation.frames:
            return name
        self.outcomes.setdefault(name, UNCHANGED)
        modified = modified or when.format_shown(when.now())
        spells = record_builder.span(conversation, modified, old.get("spells", ()))
        if old and before and not _is_no_poorer(conversation, spells[-1][1], before):
            return name
        kept = _unchanged(conversation.frames, old.get("parts", []))
        if old and kept == old["parts"] and _count(kept) == len(conversation.frames):
            retitled = conversation.title and conversation.title[:40] not in old["title"]
            if not (self._again or retitled or conversation.subagent != ("type" in old)):
                return name
            spells = old["spells"]
        made = self._finder.made_by(conversation.frames, conversation.started)[-MAX_COMMITS:]
        fields = {"parts": self._store_frames(conversation, kept), **fork}
        fields |= record_builder.fields(self.store, conversation, spells, made)
        fields |= record_builder.place(self.store, self._past, self._project, conversation, spells)
        fields["parent"] = conversation.parent and session_id(
            *conversation.parent.partition(":")[::2]
        )
        # A commit that has since been collected as garbage is still one that it made.
        fields["commits"] = before.body.get("commits", []) if old and before else []
        self._pending[name] = _Pending(fields, [one.id for one in made if one.known], before)
        if len(self._pending) >= _BATCH_SESSIONS:
            self.flush()
        return name

    def flush(self) -> None:
        """The frames go first, so that no session ever names a part that is not there."""
        store, pending, self._pending = self.store, self._pending, {}
        self._writer.finish()
        commits = list({commit for one in pending.values() for commit in one.commits})
        examined = commit_stamps.examine(store.index, store.repo.git, commits) if commits else {}
        records = []
        for name, (fields, made, before) in pending.items():
            stamps = {stamp["id"]: stamp for stamp in fields["commits"]}
            stamps |= {
                commit: examined[commit].stamp.as_json() for commit in made if commit in examined
            }
            try:
                record = stored.revision(
                    store, name, before, fields | {"commits": list(stamps.values())[-MAX_COMMITS:]}
                )
            except CairnError as error:
                self.refused[name] = str(error)
                continue
            if not (before and _said(before.body) == _said(record.fields)):
                records.append(record)
                is_news = self.outcomes[name] == ADDED or not (before and before.frame_count)
                self.outcomes[name] = ADDED if is_news else UPDATED
        if records:
            store.add(records, shelf_of(stored.scope_in(store)), SESSIONS)
            catalogue.level(store)

    def _own(self, conversation: Conversation, old: JsonObject) -> tuple[Conversation, JsonObject]:
        """Without the frames that a fork copied, and with what only an earlier import could know of it."""
        if "type" in old and not conversation.subagent:
            conversation = conversation.as_subagent(old.get("parent"))
        conversation = conversation._replace(cwd=conversation.cwd or old.get("cwd"))
        parent, count = old.get("forked_from"), old.get("inherited", 0)
        origins = [
            key
            for key in conversation.origins[: record_builder.MAX_ORIGINS]
            if key.isascii() and len(key) < 100
        ]
        if not old and conversation.frames:
            parent = conversation.forked_from or self._origins.get(conversation.frames[0].key)
            parent = parent and session_id(*parent.partition(":")[::2])
            count = inherited(conversation.frames, self._frames_of(parent)) if parent else 0
            parent = parent if count or conversation.forked_from else None
        del conversation.frames[:count]
        for key in origins:
            self._origins.setdefault(key, conversation.id)
        own = [key for key in origins if self._origins[key] == conversation.id]
        return conversation, {"forked_from": parent, "inherited": count or None, "origins": own}

    @cached_property
    def _origins(self) -> dict[str, str]:
        found = self.store.db.execute("SELECT id, origins FROM sessions WHERE origins IS NOT NULL")
        return {key: name for name, keys in found for key in json.loads(keys)}

    def _frames_of(self, name: str) -> list[Frame]:
        if name in self._pending:
            self.flush()
        if self._parent[0] != name and (found := stored.one(self.store, name)):
            self._parent = name, parts.read(self.store, found)
        return self._parent[1] if self._parent[0] == name else []

    def _store_frames(self, conversation: Conversation, kept: list[JsonObject]) -> list[JsonObject]:
        frames, listing, done = conversation.frames, [], 0
        for part, record in zip(kept, parts.each(self.store, conversation.id, kept), strict=False):
            frames[done : done + part["count"]] = parts.frames_in(record)
            listing.append(part)
            done += part["count"]
        for start, end in parts.spans(frames, done):
            read = parts.fingerprint(frames[start:end])
            frames[start:end] = redaction.frames(self.store.secrets, frames[start:end])
            bodies = [frame.as_json() for frame in frames[start:end]]
            record = self.store.record(
                parts.FRAMES, about=conversation.id, frames=bodies, agent=None, session=None
            )
            listing.append({"name": record.name, "count": end - start, "read": read})
            self._writer.add(record)
        return listing


def _is_no_poorer(conversation: Conversation, ended: str, before: Session) -> bool:
    """An agent may hold one conversation in several forms, and a file may be an older or a truncated copy."""
    had = before.body.get("fidelity", 0)
    if conversation.fidelity < had:
        return sum(frame.role == "user" for frame in conversation.frames) > before.prompts
    is_timed = any(frame.time for frame in conversation.frames)
    return (
        conversation.fidelity > had
        or len(conversation.frames) >= before.frame_count
        or (is_timed and ended > before.ended)
    )


def _unchanged(frames: list[Frame], earlier: list[JsonObject]) -> list[JsonObject]:
    """The leading parts that hold just what these frames begin with."""
    done = 0
    for at, part in enumerate(earlier):
        if parts.fingerprint(frames[done : done + part["count"]]) != part.get("read"):
            return earlier[:at]
        done += part["count"]
    return earlier


def _count(listing: list[JsonObject]) -> int:
    return sum(part["count"] for part in listing)


def _said(body: JsonObject) -> JsonObject:
    return {
        key: value
        for key, value in body.items()
        if key not in ("nonce", "author", "supersedes", "head")
    }
