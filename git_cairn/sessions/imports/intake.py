"""One import's reading: each source goes through its reader and into the right store.

A source that cannot be read does not stop the others.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack
from enum import Enum, auto
from typing import Self

from git_cairn.agents import formats, history
from git_cairn.agents.history import Source
from git_cairn.errors import CairnError, describe
from git_cairn.sessions import digest, redaction
from git_cairn.sessions.ids import normalize_session_id
from git_cairn.sessions.imports.lock import lock_sessions
from git_cairn.sessions.imports.removed_trees import RemovedTrees
from git_cairn.sessions.imports.report import PURGED, UNCHANGED, Failure, Imported, Report
from git_cairn.sessions.imports.writer import SessionWriter
from git_cairn.sessions.session import load_session, load_sessions
from git_cairn.store.store import Store
from git_cairn.transcripts.frames import Conversation
from git_cairn.transcripts.project import Project
from git_cairn.transcripts.values import parse_time

# Reading a file of this size takes long enough for the scanner to load meanwhile.
_LARGE_FILE_BYTES = 10 << 20


class Unreadable(CairnError):
    """One source's trouble, as opposed to the store's."""


class Coverage(Enum):
    """How much of a source an import has dealt with for good."""

    WHOLE = auto()
    PARTIAL = auto()
    NONE = auto()


class Intake:
    """Use it as a context, inside `lock_sessions`. All is stored once it has been left."""

    def __init__(self, store: Store, project: Project, *, again: bool = False) -> None:
        self.store = store
        self.project = project
        self.writer = SessionWriter(store, project, again=again)
        self.failures: list[Failure] = []
        self.skipped = 0
        self._again = again
        self._removed_trees = RemovedTrees(store.repo) if store.in_repository else None
        self._personal_writer: SessionWriter | None = None
        self._resources = ExitStack()
        self._imported: list[Imported] = []
        self._purged: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._resources:
            if failure is not None:
                return
            self._finish_writing(self.writer)
            if self._personal_writer:
                self._finish_writing(self._personal_writer)

    @property
    def personal(self) -> SessionWriter:
        """The writer for the personal store, which is opened when it is first needed."""
        if not self.store.in_repository:
            return self.writer
        if self._personal_writer is None:
            store = self._resources.enter_context(Store.personal(self.store))
            self._resources.enter_context(lock_sessions(store))
            self._personal_writer = SessionWriter(store, Project(), again=self._again)
        return self._personal_writer

    def make_report(self, *, with_unchanged: bool = False) -> Report:
        imported = [item for item in self._imported if with_unchanged or item.change != UNCHANGED]
        return Report(imported, self.failures, self.skipped, self._purged)

    def import_path(self, path: str, agent: str | None, since: str | None) -> None:
        """Import a file that the user named, with its subagents, or a folder of them."""
        if os.path.isdir(path):
            transcripts = history.list_transcripts_under(path)
        else:
            transcripts = history.list_with_subagents(path)
        is_empty = True
        for transcript in transcripts:
            try:
                for conversation, modified in self.read_conversations(transcript, agent):
                    if conversation.frames:
                        is_empty = False
                    if _is_recent(conversation, modified, since):
                        self.writer.add(conversation, modified)
            except Unreadable as error:
                # A folder may hold other files too.
                if transcript == path or not isinstance(error.__cause__, formats.UnknownForm):
                    is_empty = False
                    self.failures.append(Failure(transcript, str(error)))
        if is_empty and agent:
            cause = f"there is no {agent} conversation in it; check --agent"
            self.failures.append(Failure(path, cause))
        elif is_empty:
            self.failures.append(Failure(path, "there is no conversation in it"))

    def import_source(self, source: Source, since: str | None) -> Coverage:
        """Import the wanted conversations of a source that was found where its agent keeps them."""
        coverage = Coverage.WHOLE
        try:
            for conversation, modified in self.read_conversations(source.path, source.agent):
                is_ours = self._is_ours(conversation)
                is_wanted = is_ours or self.project.everything
                if not (is_wanted and _is_recent(conversation, modified, since)):
                    coverage = Coverage.PARTIAL
                    self.skipped -= conversation.skipped
                elif not has_substance(conversation) or self._is_a_peers(conversation):
                    continue
                elif is_ours:
                    self.writer.add(conversation, modified)
                else:
                    self.personal.add(conversation, modified)
                    # Which store is its own depends on the repository's work trees.
                    coverage = Coverage.PARTIAL
        except Unreadable as error:
            self.failures.append(Failure(source.path, str(error)))
            return Coverage.NONE
        return coverage

    def read_conversations(
        self, path: str, agent: str | None, project: Project | None = None
    ) -> Iterator[tuple[Conversation, str | None]]:
        """Yield each conversation, with the time at which it last changed. Raises Unreadable."""
        try:
            if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
                raise CairnError("it is not a regular file; save the transcript to one first")
            modified = parse_time(history.make_source(agent or "", path).modified)
            if os.path.getsize(path) > _LARGE_FILE_BYTES:
                redaction.start_scanner()
            for conversation in formats.read(path, agent, project or self.project):
                self.skipped += conversation.skipped
                yield conversation, conversation.updated or modified
        except OSError as error:
            raise Unreadable(error.strerror or str(error)) from None
        except sqlite3.Error as error:
            raise Unreadable(_describe_database_error(error)) from None
        except Exception as error:
            # A format may change in any way, and that must not stop the other sources.
            raise Unreadable(describe(error).partition("; run it again")[0]) from error

    def _finish_writing(self, writer: SessionWriter) -> None:
        writer.flush()
        sessions = load_sessions(writer.store, writer.outcomes)
        for session_id, change in writer.outcomes.items():
            if change == PURGED:
                self._purged.append(session_id)
            elif session_id in sessions:
                self._imported.append(Imported(sessions[session_id], change))
        for session_id, cause in writer.refused.items():
            self.failures.append(Failure(session_id, cause))

    def _is_ours(self, conversation: Conversation) -> bool:
        if self.project.find_root(conversation.cwd) is not None:
            return True
        removed_root = self._removed_trees.find_root(conversation) if self._removed_trees else None
        if removed_root:
            self.project.add_root(removed_root)
            return True
        if not self.project.everything:
            return False
        # One that is here already may be from a work tree that has since been removed.
        session = load_session(self.store, conversation.id)
        return session is not None and session.is_local

    def _is_a_peers(self, conversation: Conversation) -> bool:
        """Return whether `invoke` held it, which stores each round itself and leaves a mark."""
        marks = os.path.join(self.store.home, "peers", "conversations")
        return any(
            os.path.exists(os.path.join(marks, normalize_session_id(session_id)))
            for session_id in (conversation.id, conversation.parent)
            if session_id
        )


def has_substance(conversation: Conversation) -> bool:
    """Return False for the transcript that opening an agent and leaving it again writes."""
    return any(
        frame.role == "assistant" or frame.command or digest.is_request(frame)
        for frame in conversation.frames
    )


def _is_recent(conversation: Conversation, modified: str | None, since: str | None) -> bool:
    if not since:
        return True
    times = [frame.time for frame in conversation.frames if frame.time]
    return max(times, default=modified or "") >= since


def _describe_database_error(error: sqlite3.Error) -> str:
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if primary_code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return f"{error}; try again when the agent is idle"
    return str(error)
