"""Storing conversations as sessions: only what has changed, many to a write."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from git_cairn import when
from git_cairn.errors import CairnError
from git_cairn.records.session import Frame, Part, SessionDetails
from git_cairn.records.stamp import Stamp
from git_cairn.sessions import catalogue, parts
from git_cairn.sessions.checkouts import CheckoutHistory, make_project
from git_cairn.sessions.ids import make_session_id, normalize_session_id
from git_cairn.sessions.imports.commit_finder import CommitFinder
from git_cairn.sessions.imports.details import describe_conversation, find_spells, place_in_history
from git_cairn.sessions.imports.lock import lock_sessions
from git_cairn.sessions.imports.part_writer import PartWriter
from git_cairn.sessions.imports.report import ADDED, PURGED, UNCHANGED, UPDATED
from git_cairn.sessions.session import Session, choose_scope, load_session, make_revision
from git_cairn.store.ledger.locations import SESSIONS, locate_scope
from git_cairn.store.links import commit_stamps
from git_cairn.store.queries.records import is_purged
from git_cairn.store.store import Store
from git_cairn.transcripts.frames import Conversation
from git_cairn.transcripts.project import Project

MAX_COMMITS = 500
MAX_ORIGINS = 100
_MAX_KEY_LENGTH = 99
_MAX_BATCH_SESSIONS = 1000


class _Fork(NamedTuple):
    parent: str | None = None
    inherited: int = 0
    """How many of its leading frames are copies of the parent's."""


class _PendingSession(NamedTuple):
    details: SessionDetails
    new_commits: list[str]
    previous: Session | None


def store_conversation(store: Store, conversation: Conversation) -> Session | None:
    """Store one conversation, whose frames stay as they were given.

    Return None if it has no frames, or was purged.
    """
    with lock_sessions(store):
        writer = SessionWriter(store, make_project(store))
        session_id = writer.add(conversation._replace(frames=list(conversation.frames)))
        writer.flush()
    if session_id in writer.refused:
        raise CairnError(writer.refused[session_id])
    return load_session(store, session_id)


class SessionWriter:
    """Use it inside `lock_sessions`. Nothing is certain to be stored until `flush`."""

    def __init__(self, store: Store, project: Project, *, again: bool = False) -> None:
        """With `again`, a conversation that has not changed is digested anew as well."""
        self.store = store
        self.outcomes: dict[str, str] = {}
        """What became of each session: it was added, updated, unchanged or purged."""
        self.refused: dict[str, str] = {}
        """Why a session could not be stored."""
        self._project = project
        self._again = again
        repo = store.repo if store.in_repository else None
        self._commit_finder = CommitFinder(repo)
        self._checkouts = CheckoutHistory(repo) if repo else None
        self._part_writer = PartWriter(store)
        self._pending: dict[str, _PendingSession] = {}
        self._last_parent: dict[str, list[Frame]] = {}
        catalogue.catch_up(store)

    def add(self, conversation: Conversation, modified: str | None = None) -> str:
        """Prepare a conversation's records, and return its ID.

        To save memory, its frames are replaced by their redacted forms.
        """
        session_id = make_session_id(conversation.agent, conversation.name)
        if is_purged(self.store, session_id):
            self.outcomes[session_id] = PURGED
            return session_id
        if session_id in self._pending:
            self.flush()
        conversation = conversation._replace(name=session_id.partition(":")[2])
        self._prepare_session(conversation, modified or when.format_shown(when.now()))
        if len(self._pending) >= _MAX_BATCH_SESSIONS:
            self.flush()
        return session_id

    def flush(self) -> None:
        """Write what is pending: the frames first, so that no session names a missing part."""
        store = self.store
        batch = self._pending
        self._pending = {}
        self._part_writer.flush()
        stamps = self._stamp_commits(list(batch.values()))
        records = []
        for session_id, (details, new_commits, previous) in batch.items():
            new_stamps = [stamps[commit] for commit in new_commits if commit in stamps]
            details = _add_commits(details, new_stamps)
            if previous and _says_the_same(previous, details):
                continue
            try:
                records.append(make_revision(store, session_id, details, previous))
            except CairnError as error:
                self.refused[session_id] = str(error)
                continue
            if previous and previous.frame_count and self.outcomes[session_id] != ADDED:
                self.outcomes[session_id] = UPDATED
            else:
                self.outcomes[session_id] = ADDED
        if records:
            store.add(records, locate_scope(choose_scope(store)), SESSIONS)
            catalogue.catch_up(store)

    def _prepare_session(self, conversation: Conversation, modified: str) -> None:
        previous = load_session(self.store, conversation.id)
        imported = None
        if previous and previous.is_local and previous.frame_count:
            imported = previous
            conversation = _restore_known_facts(conversation, imported)
            fork = _Fork(imported.details.forked_from, imported.details.inherited)
        else:
            fork = self._detect_fork(conversation)
        del conversation.frames[: fork.inherited]
        origins = self._claim_origins(conversation)
        if not conversation.frames:
            return
        self.outcomes.setdefault(conversation.id, UNCHANGED)

        unchanged: tuple[Part, ...] = ()
        # A commit that has since been collected as garbage is still one that it made.
        earlier_commits: tuple[Stamp, ...] = ()
        if imported:
            spells = find_spells(conversation, modified, imported.details.spells)
            if _is_poorer(conversation, spells[-1].end, imported):
                return
            unchanged = _find_unchanged_parts(conversation.frames, imported.details.parts)
            has_same_length = len(conversation.frames) == imported.frame_count
            if has_same_length and unchanged == imported.details.parts:
                if not (self._again or _has_new_labels(conversation, imported)):
                    return
                spells = list(imported.spells)
            earlier_commits = imported.details.commits
        else:
            spells = find_spells(conversation, modified, ())

        commits = self._commit_finder.find_commits(conversation.frames, conversation.started)
        commits = commits[-MAX_COMMITS:]
        all_parts = self._part_writer.add_frames(conversation, unchanged)
        details = describe_conversation(self.store, conversation, spells, commits)
        root = self._project.find_root(conversation.cwd)
        details = place_in_history(self.store, details, conversation, self._checkouts, root)
        details = details._replace(
            parts=tuple(all_parts),
            commits=earlier_commits,
            forked_from=fork.parent,
            inherited=fork.inherited,
            origins=tuple(origins),
        )
        new_commits = [commit.id for commit in commits if commit.is_known]
        self._pending[conversation.id] = _PendingSession(details, new_commits, previous)

    def _stamp_commits(self, batch: list[_PendingSession]) -> dict[str, Stamp]:
        commits = {commit for pending in batch for commit in pending.new_commits}
        if not commits:
            return {}
        examined = commit_stamps.examine(self.store.index, self.store.repo.git, list(commits))
        return {commit: examined[commit].stamp for commit in examined}

    def _detect_fork(self, conversation: Conversation) -> _Fork:
        if not conversation.frames:
            return _Fork()
        parent = conversation.forked_from or self._origin_owners.get(conversation.frames[0].key)
        if not parent:
            return _Fork()
        parent = normalize_session_id(parent)
        inherited = _count_inherited(conversation.frames, self._read_parent_frames(parent))
        if inherited or conversation.forked_from:
            return _Fork(parent, inherited)
        return _Fork()

    def _claim_origins(self, conversation: Conversation) -> list[str]:
        """Return the keys at which a fork could begin that no other session has claimed."""
        claimed = []
        for key in conversation.origins[:MAX_ORIGINS]:
            if not key.isascii() or len(key) > _MAX_KEY_LENGTH:
                continue
            if self._origin_owners.setdefault(key, conversation.id) == conversation.id:
                claimed.append(key)
        return claimed

    @cached_property
    def _origin_owners(self) -> dict[str, str]:
        return catalogue.load_origins(self.store)

    def _read_parent_frames(self, parent_id: str) -> list[Frame]:
        if parent_id in self._pending:
            self.flush()
        if parent_id not in self._last_parent:
            parent = load_session(self.store, parent_id)
            if parent is None:
                return []
            self._last_parent = {parent_id: parts.read_frames(self.store, parent)}
        return self._last_parent[parent_id]


def _restore_known_facts(conversation: Conversation, imported: Session) -> Conversation:
    """Return the conversation with what only an earlier import could know of it."""
    if imported.subagent and not conversation.subagent:
        conversation = conversation.as_subagent(imported.parent)
    return conversation._replace(cwd=conversation.cwd or imported.cwd)


def _count_inherited(frames: Sequence[Frame], parent_frames: Sequence[Frame]) -> int:
    """Return how many leading frames the parent has, or 0 for a mere copy, which has no others."""
    parent_texts: dict[str, set[str]] = {}
    for frame in parent_frames:
        parent_texts.setdefault(frame.key, set()).add(frame.text)
    for index, frame in enumerate(frames):
        if not frame.key or frame.key not in parent_texts:
            return index
        texts = parent_texts[frame.key]
        # The parent's text has been redacted, and a tool's has been cut as well.
        may_differ = frame.role == "tool" or any("[REDACTED:" in text for text in texts)
        if frame.text not in texts and not may_differ:
            return index
    return 0


def _is_poorer(conversation: Conversation, ended: str, imported: Session) -> bool:
    """Return whether it says less than what was imported before.

    An agent may hold one conversation in several forms, and a file may be an old or cut copy.
    """
    stored_fidelity = imported.details.fidelity or 0
    if conversation.fidelity < stored_fidelity:
        return sum(frame.role == "user" for frame in conversation.frames) <= imported.prompts
    if conversation.fidelity > stored_fidelity or len(conversation.frames) >= imported.frame_count:
        return False
    has_times = any(frame.time for frame in conversation.frames)
    return not (has_times and ended > imported.ended)


def _has_new_labels(conversation: Conversation, imported: Session) -> bool:
    if conversation.title and conversation.title[:40] not in imported.title:
        return True
    return conversation.subagent != imported.subagent


def _find_unchanged_parts(frames: list[Frame], stored: tuple[Part, ...]) -> tuple[Part, ...]:
    """Return the leading parts that hold just what these frames begin with."""
    start = 0
    for index, part in enumerate(stored):
        end = start + part.frame_count
        if parts.fingerprint_frames(frames[start:end]) != part.fingerprint:
            return stored[:index]
        start = end
    return stored


def _add_commits(details: SessionDetails, stamps: list[Stamp]) -> SessionDetails:
    by_id = {stamp.id: stamp for stamp in (*details.commits, *stamps)}
    return details._replace(commits=tuple(by_id.values())[-MAX_COMMITS:])


def _says_the_same(previous: Session, details: SessionDetails) -> bool:
    return previous.is_local and previous.details._replace(head=details.head) == details
