"""One import's reading: each source through its reader and into the right store, whatever becomes of the others."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Self

from git_cairn.agents import formats, history
from git_cairn.agents.history import Source
from git_cairn.errors import CairnError, describe
from git_cairn.sessions import digest, redaction
from git_cairn.sessions.imports import lock
from git_cairn.sessions.imports.report import Failure, Imported, Report
from git_cairn.sessions.imports.writer import PURGED, UNCHANGED, Keeper
from git_cairn.sessions.queue import session_id
from git_cairn.sessions.session import Session, load
from git_cairn.store.store import Store
from git_cairn.transcripts.frames import Conversation
from git_cairn.transcripts.project import Project
from git_cairn.transcripts.values import parse_time

_LARGE = 10 << 20


class Unreadable(CairnError):
    """One source's trouble, as opposed to the store's."""


class Intake:
    """For use while `locking.writing`. All is stored once it has been left."""

    def __init__(self, store: Store, project: Project, *, again: bool = False) -> None:
        self.store, self.project, self._again = store, project, again
        self.here = Keeper(store, project, again=again)
        self.failures: list[Failure] = []
        self.skipped = 0
        self._personal: Keeper | None = None
        self._stack = ExitStack()
        self._stored: list[tuple[str, Session | None, str]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._stack:
            for keeper in filter(None, (self.here, self._personal)) if failure is None else ():
                keeper.flush()
                found = load(keeper.store, keeper.outcomes)
                self._stored += [
                    (name, found.get(name), change) for name, change in keeper.outcomes.items()
                ]
                self.failures += map(Failure._make, keeper.refused.items())

    @property
    def personal(self) -> Keeper:
        if not self.store.in_repository:
            return self.here
        if self._personal is None:
            store = self._stack.enter_context(Store.personal(self.store))
            self._stack.enter_context(lock.writing(store))
            self._personal = Keeper(store, Project(), again=self._again)
        return self._personal

    def report(self, *, with_unchanged: bool = False) -> Report:
        imported = [
            Imported(one, change)
            for _, one, change in self._stored
            if one and (with_unchanged or change != UNCHANGED)
        ]
        purged = [name for name, _, change in self._stored if change == PURGED]
        return Report(imported, self.failures, self.skipped, purged)

    def take_named(self, path: str, agent: str | None, since: str | None) -> None:
        """A file with its subagents, or a folder of them."""
        paths = (
            history.list_transcripts_under(path)
            if os.path.isdir(path)
            else history.list_with_subagents(path)
        )
        met = False
        for one in paths:
            try:
                for conversation, modified in self.read(one, agent):
                    met = met or bool(conversation.frames)
                    if _is_recent(conversation, modified, since):
                        self.here.take(conversation, modified)
            except Unreadable as error:
                # A folder may hold other files too.
                if one == path or not isinstance(error.__cause__, formats.UnknownForm):
                    met = True
                    self.failures.append(Failure(one, str(error)))
        if not met:
            whose = f"{agent} conversation in it; check --agent" if agent else "conversation in it"
            self.failures.append(Failure(path, f"there is no {whose}"))

    def take_found(self, source: Source, since: str | None) -> bool | None:
        """Whether all that it holds was wanted; None if it could not be read."""
        whole = True
        try:
            for conversation, modified in self.read(source.path, source.agent):
                is_ours = self._is_ours(conversation)
                if not (
                    (is_ours or self.project.everything)
                    and _is_recent(conversation, modified, since)
                ):
                    whole = False
                    self.skipped -= conversation.skipped
                elif has_substance(conversation) and not self._is_a_peers(conversation):
                    (self.here if is_ours else self.personal).take(conversation, modified)
                    # Which store is its own depends on the repository's work trees.
                    whole = whole and is_ours
        except Unreadable as error:
            self.failures.append(Failure(source.path, str(error)))
            return None
        return whole

    def _is_ours(self, conversation: Conversation) -> bool:
        """One that is here already may be from a work tree that has since been removed."""
        if self.project.root_of(conversation.cwd) is not None:
            return True
        known = self.project.everything and load(self.store, [conversation.id]).get(conversation.id)
        return bool(known and known.is_local)

    def _is_a_peers(self, conversation: Conversation) -> bool:
        """`invoke` stores each round itself, and leaves a mark for the transcript that the agent also writes."""
        names = (
            session_id(*name.partition(":")[::2])
            for name in (conversation.id, conversation.parent)
            if name
        )
        return any(
            os.path.exists(os.path.join(self.store.home, "peers", "conversations", name))
            for name in names
        )

    def read(
        self, path: str, agent: str | None, project: Project | None = None
    ) -> Iterator[tuple[Conversation, str | None]]:
        """Each conversation, with the time at which the file last changed. Raises Unreadable."""
        try:
            if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
                raise CairnError("it is not a regular file; save the transcript to one first")
            modified = parse_time(history.make_source(agent or "", path).modified)
            if os.path.getsize(path) > _LARGE:
                redaction.starting()
            for conversation in formats.read(path, agent, project or self.project):
                self.skipped += conversation.skipped
                yield conversation, conversation.updated or modified
        except OSError as error:
            raise Unreadable(error.strerror or str(error)) from None
        except sqlite3.Error as error:
            raise Unreadable(
                f"{error}; try again when the agent is idle" if "locked" in str(error) else error
            ) from None
        except (
            Exception
        ) as error:  # a format may change in any way, and that must not stop the other sources
            raise Unreadable(describe(error).partition("; run it again")[0]) from error


def has_substance(conversation: Conversation) -> bool:
    """Opening an agent and leaving it again also writes a transcript."""
    return any(
        frame.role == "assistant" or frame.command or digest.is_request(frame)
        for frame in conversation.frames
    )


def _is_recent(conversation: Conversation, modified: str | None, since: str | None) -> bool:
    return (
        not since
        or max((frame.time for frame in conversation.frames if frame.time), default=modified or "")
        >= since
    )
