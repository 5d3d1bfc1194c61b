"""What a session's record says, from its redacted frames and from what the repository knows of its time."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime, timedelta

from git_cairn import when
from git_cairn.index.database import AMONG, listed
from git_cairn.records.entry import Entry
from git_cairn.records.format import Body
from git_cairn.sessions import activity, digest, redaction, ties
from git_cairn.sessions.committing import Made
from git_cairn.sessions.conversation import Conversation
from git_cairn.sessions.digest import Line
from git_cairn.sessions.project import Project
from git_cairn.sessions.session import SUBAGENT
from git_cairn.sessions.whereabouts import Past
from git_cairn.store import entries
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line

# Enough for any real conversation, and few enough that its record fits.
MOST_FILES, MOST_MEMORIES, MOST_SPELLS, MOST_ORIGINS = 1000, 500, 1000, 100
_SUMMARY_WIDTH = 300


def span(conversation: Conversation, modified: str, earlier: Sequence[Sequence[str]]) -> list[list[str]]:
    """Its spells of activity. One whose frames have no times is known only by when its source last changed."""
    times = [frame.time for frame in conversation.frames if frame.time]
    if not times:
        times = [time for spell in earlier for time in spell] or [conversation.started or modified]
        # Long after its start, a file that was never seen to grow has more likely been copied than continued.
        is_soon = datetime.fromisoformat(modified) - datetime.fromisoformat(times[0]) < timedelta(days=1)
        times += [modified] if earlier or conversation.updated or is_soon else []
    elif conversation.frames[0].time is None and conversation.started:
        times.append(conversation.started)
    spells = activity.spells(times)
    if len(spells) > MOST_SPELLS:
        spells[:-MOST_SPELLS] = [[spells[0][0], spells[-MOST_SPELLS - 1][1]]]
    return spells


def fields(store: Store, conversation: Conversation, spells: list[list[str]], made: Sequence[Made]) -> Body:
    frames, rules = conversation.frames, store.secrets
    cwd = conversation.cwd and redaction.line(rules, conversation.cwd, 1000)
    title = conversation.title and redaction.line(rules, conversation.title, 1000)
    commits = [Line(one.frame, f"{one.id[:12]} {redaction.line(rules, one.subject, 200)}") for one in made]
    memories = _memories(store, conversation, spells[0][0])
    cited = [Line(n, f"{memory.id} {memory.text[:1000]}") for n, memory in memories]
    found = digest.digest(frames, title, cwd, commits, cited)
    return {
        "title": found.title,
        "text": found.markdown(),
        "summary": one_line(found.concluded[-1].text[:2000], _SUMMARY_WIDTH) if found.concluded else None,
        "type": SUBAGENT if conversation.subagent else None,
        "created": _stored(spells[0][0]),
        "time": _stored(spells[-1][1]),
        "spells": spells,
        "cwd": cwd,
        "prompts": sum(frame.role == "user" for frame in frames),
        "files": [line.text[:1000] for line in found.files[-MOST_FILES:]],
        "memories": [memory.id for _, memory in memories],
        "unfinished": digest.was_cut_short(frames) or bool(digest.open_steps(frames)) or None,
        "fidelity": conversation.fidelity,
        "skipped": conversation.skipped or None,
    }


def place(
    store: Store, past: Past | None, project: Project, conversation: Conversation, spells: list[list[str]]
) -> Body:
    """The branches on which it began and ended, and the commit that puts it on a line of history."""
    first, last = (None if name == "HEAD" else name for name in (conversation.branch, conversation.last_branch))
    head = None
    if past and (root := project.root_of(conversation.cwd)):
        first = first or past.branch_at(root, spells[0][0]) or last
        # An agent that names only its first branch is believed, unless the reflog saw that branch too.
        agrees = past.branch_at(root, spells[0][0]) in (first, None)
        last = last or (past.branch_at(root, spells[-1][1]) if agrees else None) or first
        head = past.head_at(root, spells[-1][1], last)
    elif past:
        last, head = store.repo.branch or "", store.repo.head
    first, last = (name and redaction.line(store.secrets, name, 250) for name in (first, last))
    return {"branch": first, "ended_on": last if last != first else None, "head": head}


def _memories(store: Store, conversation: Conversation, started: str) -> list[tuple[int, Entry]]:
    """Each with the frame whose call wrote it or, where no output names it, the frame of that time."""
    named = {line.text: line.frame for line in reversed(list(digest.memory_ids(conversation.frames)))}
    if written := ties.memories_by(store, conversation.id):
        times = activity.times(conversation.frames, started)
        named = {name: max(1, bisect_right(times, when.shown(time))) for name, time in written.items()} | named
    if not named:
        return []
    known = store.db.execute(f"SELECT id FROM records WHERE id {AMONG} AND +kind = 'memory'", [listed(named)])
    found = entries.by_ids(store, View(waits=None), [name for (name,) in known])
    return sorted(((named[name], memory) for name, memory in found.items()), key=lambda one: one[0])[:MOST_MEMORIES]


def _stored(time: str) -> str:
    return time[:19] + ".000000Z"
