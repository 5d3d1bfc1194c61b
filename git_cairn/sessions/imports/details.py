"""Working out what a session's record says: its digest, its times and its place in history."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from git_cairn import when
from git_cairn.records.session import SessionDetails, Spell
from git_cairn.sessions import digest
from git_cairn.sessions.checkouts import CheckoutHistory
from git_cairn.sessions.digest import Line
from git_cairn.sessions.ids import normalize_session_id
from git_cairn.sessions.imports.commit_finder import MadeCommit
from git_cairn.sessions.redaction import redact_line
from git_cairn.store import entries
from git_cairn.store.queries.records import filter_known_ids
from git_cairn.store.queries.sessions import find_memories_written_in
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line
from git_cairn.transcripts.frames import Conversation

# Enough for any real conversation, and few enough that its record fits.
MAX_FILES = 1000
MAX_MEMORIES = 500
MAX_SPELLS = 1000
_MAX_LINE_LENGTH = 1000
_MAX_BRANCH_LENGTH = 250
_SUMMARY_WIDTH = 300


class _WrittenMemory(NamedTuple):
    frame: int
    id: str
    text: str


def find_spells(conversation: Conversation, modified: str, earlier: Sequence[Spell]) -> list[Spell]:
    """Return a conversation's spells of activity. `earlier` are those of its last import."""
    times = [frame.time for frame in conversation.frames if frame.time]
    if not times:
        times = _guess_times(conversation, modified, earlier)
    elif conversation.frames[0].time is None and conversation.started:
        times.append(conversation.started)
    spells = digest.group_into_spells(times)
    if len(spells) > MAX_SPELLS:
        oldest = spells[:-MAX_SPELLS]
        spells[:-MAX_SPELLS] = [Spell(oldest[0].start, oldest[-1].end)]
    return spells


def describe_conversation(
    store: Store, conversation: Conversation, spells: Sequence[Spell], commits: Sequence[MadeCommit]
) -> SessionDetails:
    """Return the details that follow from a conversation whose frames have been redacted."""
    frames = conversation.frames
    cwd = _redact_optional(store, conversation.cwd, _MAX_LINE_LENGTH)
    title = _redact_optional(store, conversation.title, _MAX_LINE_LENGTH)
    commit_lines = [
        Line(commit.frame, f"{commit.id[:12]} {redact_line(store.secrets, commit.subject, 200)}")
        for commit in commits
    ]
    memories = _find_memories(store, conversation, spells[0].start)
    memory_lines = [
        Line(memory.frame, f"{memory.id} {memory.text[:_MAX_LINE_LENGTH]}") for memory in memories
    ]
    overview = digest.make_digest(frames, title, cwd, commit_lines, memory_lines)

    summary = None
    if overview.conclusions:
        summary = one_line(overview.conclusions[-1].text[:2000], _SUMMARY_WIDTH)
    parent = None
    if conversation.parent:
        parent = normalize_session_id(conversation.parent)
    return SessionDetails(
        title=overview.title,
        text=overview.as_markdown(),
        created=_add_microseconds(spells[0].start),
        time=_add_microseconds(spells[-1].end),
        summary=summary,
        subagent=conversation.subagent,
        parent=parent,
        prompts=sum(frame.role == "user" for frame in frames),
        spells=tuple(spells),
        files=tuple(line.text[:_MAX_LINE_LENGTH] for line in overview.files[-MAX_FILES:]),
        memories=tuple(memory.id for memory in memories),
        unfinished=digest.was_cut_short(frames) or bool(digest.list_open_steps(frames)),
        cwd=cwd,
        fidelity=conversation.fidelity,
        skipped=conversation.skipped,
    )


def place_in_history(
    store: Store,
    details: SessionDetails,
    conversation: Conversation,
    checkouts: CheckoutHistory | None,
    root: str | None,
) -> SessionDetails:
    """Return the details with the session's first and last branch, and the commit that places it.

    `root` is the work tree in which it was held, if that is one of this repository's.
    """
    first = _ignore_detached(conversation.branch)
    last = _ignore_detached(conversation.last_branch)
    head = None
    if checkouts and root:
        ended = details.spells[-1].end
        first_in_reflog = checkouts.find_branch(root, details.spells[0].start)
        first = first or first_in_reflog or last
        # An agent that names only its first branch is believed, unless the reflog saw that too.
        if not last and first_in_reflog in (first, None):
            last = checkouts.find_branch(root, ended)
        last = last or first
        head = checkouts.find_head(root, ended, last)
    elif checkouts:
        last = store.repo.branch or ""
        head = store.repo.head
    first = _redact_optional(store, first, _MAX_BRANCH_LENGTH)
    last = _redact_optional(store, last, _MAX_BRANCH_LENGTH)
    if last == first:
        return details._replace(branch=first, head=head)
    return details._replace(branch=first, ended_on=last, head=head)


def _guess_times(conversation: Conversation, modified: str, earlier: Sequence[Spell]) -> list[str]:
    """Return times for a conversation whose frames have none, from when its source changed."""
    if earlier:
        return [time for spell in earlier for time in spell] + [modified]
    started = conversation.started or modified
    age = datetime.fromisoformat(modified) - datetime.fromisoformat(started)
    if conversation.updated or age < timedelta(days=1):
        return [started, modified]
    # Long after its start, a file never seen to grow has more likely been copied than continued.
    return [started]


def _find_memories(store: Store, conversation: Conversation, started: str) -> list[_WrittenMemory]:
    """Return the memories that it wrote, each with the frame of that call or else of that time."""
    frame_numbers: dict[str, int] = {}
    written_at = find_memories_written_in(store, conversation.id)
    if written_at:
        times = digest.fill_in_times(conversation.frames, started)
        for memory_id, time in written_at.items():
            frame_numbers[memory_id] = max(1, bisect_right(times, when.format_shown(time)))
    for number, memory_id in reversed(list(digest.iter_memory_ids(conversation.frames))):
        frame_numbers[memory_id] = number
    if not frame_numbers:
        return []
    ids = sorted(filter_known_ids(store, frame_numbers, "memory"))
    memories = [
        _WrittenMemory(frame_numbers[entry.id], entry.id, entry.text)
        for entry in entries.load_by_ids(store, View(waits=None), ids).values()
    ]
    return sorted(memories)[:MAX_MEMORIES]


def _redact_optional(store: Store, text: str | None, limit: int) -> str | None:
    return redact_line(store.secrets, text, limit) if text else text


def _ignore_detached(branch: str | None) -> str | None:
    return None if branch == "HEAD" else branch


def _add_microseconds(time: str) -> str:
    return time[:19] + ".000000Z"
