"""A handoff from a session's frames, for when its agent can no longer write one."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from git_cairn.errors import CairnError, NoMatch
from git_cairn.records.entry import Entry
from git_cairn.records.session import Frame
from git_cairn.sessions import digest, lookup, portable_paths, trail, withholding
from git_cairn.sessions.digest import Line
from git_cairn.sessions.imports import importer
from git_cairn.sessions.session import Session
from git_cairn.store import privacy
from git_cairn.store.store import Store
from git_cairn.text import one_line
from git_cairn.transcripts.frames import NOTICE

_MAX_LENGTH = 6000
_SCALES = (1.0, 0.6, 0.3, 0.1)
_MIN_SUBSTANTIAL_LENGTH = 25
_BLOCK_MARK = r"^(?=[#<>`~=*+_|\[-])(?!`[^`])|^\d+(?=[.)](?: |$))"

_Item = TypeVar("_Item")


class Draft(NamedTuple):
    text: str
    session: Session


class _Material(NamedTuple):
    """All the words that a draft takes from a session."""

    frames: list[Frame]
    title: str
    summary: str
    memories: list[Entry]


def draft_handoff(store: Store, typed: str | None = None, *, private: bool = False) -> Draft:
    """Draft from the named session, or else the last one of this branch or repository.

    Unless it is for a `private` handoff, the draft has nothing from outside the shared scope.
    """
    try:
        session = _choose_session(store, typed, since="1w")
    except NoMatch:
        session = _choose_session(store, typed, since=None)
    material = _Material(
        lookup.read_frames(store, session),
        session.title,
        session.closing_summary or "",
        trail.list_memories(store, session),
    )
    if store.in_repository and not private:
        material = _withhold_private(store, session, material)
    for scale in _SCALES:
        text = _Drafter(store, session, material, scale).write_document()
        if len(text) <= _MAX_LENGTH:
            break
    return Draft(text, session)


def _withhold_private(store: Store, session: Session, material: _Material) -> _Material:
    frames = material.frames
    texts = [material.title, material.summary]
    title, summary = withholding.withhold_from_texts(store, session.id, frames, texts)
    return _Material(
        withholding.withhold_from_frames(store, session.id, frames),
        title,
        summary,
        privacy.filter_copyable(material.memories),
    )


def _choose_session(store: Store, typed: str | None, since: str | None) -> Session:
    # An agent that ran out of quota is often still open, so that no hook has reported its end.
    if store.index.writable:
        with suppress(CairnError):
            importer.import_discovered(store, importer.Wanted(since=since, local_only=True))
    if typed:
        return lookup.find(store, typed)
    last = _find_last_session(store)
    if last is None:
        raise NoMatch(
            "there is no conversation to draft from; "
            "import one with `git cairn session import FILE`"
        )
    if last.id == store.session:
        # The conversation that asks may be the one taking over.
        return trail.find_last_unfinished(store, excluding=last.id) or last
    return last


def _find_last_session(store: Store) -> Session | None:
    last_on_any_branch = None
    for session in trail.iter_newest(store):
        if not (session.is_local and session.frame_count):
            continue
        if not store.in_repository:
            if session.cwd == os.getcwd():
                return session
        elif session.last_branch == store.repo.branch:
            return session
        elif last_on_any_branch is None:
            last_on_any_branch = session
    return last_on_any_branch


class _Drafter:
    """Writes the document. `scale` shrinks the number and the length of its lines."""

    def __init__(self, store: Store, session: Session, material: _Material, scale: float) -> None:
        frames = material.frames
        self._store = store
        self._session = session
        self._material = material
        self._frames = frames
        self._scale = scale
        self._make_portable = portable_paths.make_rewriter(store, session)
        self._requests = digest.list_requests(frames)
        self._substantial_requests = [
            line for line in self._requests if len(line.text) >= _MIN_SUBSTANTIAL_LENGTH
        ]
        self._failures = [
            line
            for line in digest.list_failures(frames)
            if not line.text.endswith(digest.PASSED_LATER)
        ]
        conclusions = digest.list_conclusions(frames)
        self._last_answer = conclusions[-1] if conclusions else None

    def write_document(self) -> str:
        sections = {
            "Goal": self._describe_goal(),
            "Current state": self._describe_state(),
            "Decisions": self._list_decisions(),
            "Tried / didn't work": self._cite_last(self._failures, 250, 5),
            "Next steps": self._list_next_steps(),
            "Open questions": self._list_open_questions(),
            "Key files": self._list_files(),
        }
        document = f"# {self._quote(self._material.title, 80)}\n"
        for heading, lines in sections.items():
            if lines:
                document += f"\n## {heading}\n" + "\n".join(lines) + "\n"
        return document

    def _describe_goal(self) -> list[str]:
        requests = self._substantial_requests or self._requests
        if not requests:
            return [self._quote(self._material.title, 900)]
        lines = [self._quote(requests[0].text, 900)]
        later = self._substantial_requests[1:]
        if later:
            lines += ["", *self._cite_last(later, 250, 4)]
        return lines

    def _describe_state(self) -> list[str]:
        session = self._session
        lines = []
        if self._material.summary:
            lines.append(f"- Summary: {self._quote(self._material.summary, 600)}")
        if self._last_answer:
            number, text = self._last_answer
            lines.append(self._cite(number, f"Last answer: {text}", 1200))
        interruption = _describe_interruption(self._frames)
        if interruption:
            lines.append(self._cite(len(self._frames), interruption, 200))
        for stamp in self._keep_last(session.stamps, 5):
            lines.append(f"- Committed {stamp.id[:12]}: {self._quote(stamp.subject, 100)}")
        lines.append(
            "- Drafted from the transcript, with no language model: "
            f"`git cairn session show {session.id}` has it all."
        )
        return lines

    def _list_decisions(self) -> list[str]:
        memories = self._keep_last(self._material.memories, 5)
        return [f"- {self._quote(memory.text, 200)} (memory {memory.id})" for memory in memories]

    def _list_next_steps(self) -> list[str]:
        steps = self._cite_last(digest.list_open_steps(self._frames)[:8], 200, 8)
        if self._requests and digest.was_cut_short(self._frames):
            number, text = (self._substantial_requests or self._requests)[-1]
            steps.append(self._cite(number, f"Finish the last request: {text}", 500))
        if self._failures and self._requests:
            number, text = self._failures[-1]
            if number > self._requests[-1].frame:
                steps.append(self._cite(number, f"Look into the last failure: {text}", 250))
        return steps or ["- Check the work against the goal, then ask the user what comes next."]

    def _list_open_questions(self) -> list[str]:
        if not (self._last_answer and self._last_answer.text.endswith("?")):
            return []
        number, text = self._last_answer
        last_sentence = re.split(r"(?<=[.!?])\s+|\n", text[-600:])[-1]
        return [self._cite(number, last_sentence, 300)]

    def _list_files(self) -> list[str]:
        files = portable_paths.list_repository_files(self._store, self._session)
        return [f"- {self._quote(path, 200)}" for path in self._keep_last(files, 15)]

    def _keep_last(self, items: Sequence[_Item], count: int) -> Sequence[_Item]:
        return items[-max(1, int(count * self._scale)) :]

    def _cite_last(self, lines: Sequence[Line], width: int, count: int) -> list[str]:
        return [self._cite(number, text, width) for number, text in self._keep_last(lines, count)]

    def _cite(self, frame_number: int, text: str, width: int) -> str:
        return f"- {self._quote(text, width)} (frame {frame_number})"

    def _quote(self, text: str, width: int) -> str:
        """Return stored text as one short line of Markdown, with no secret or local path."""
        portable = self._make_portable(text[: width * 4])
        line = one_line(portable, max(40, int(width * self._scale)))
        line = self._store.secrets.redact(line)
        # After a list's mark, a `#` or a fence would still open a block of its own.
        return re.sub(_BLOCK_MARK, r"\g<0>\\", line, count=1) or "(empty)"


def _describe_interruption(frames: list[Frame]) -> str | None:
    if not frames:
        return None
    last = frames[-1]
    if last.tool == NOTICE:
        return f"It stopped on: {last.text}"
    if last.role == "tool" and digest.was_cut_short(frames):
        heading = last.text.partition("\n")[0]
        return f"It stopped at: {heading}"
    return None
