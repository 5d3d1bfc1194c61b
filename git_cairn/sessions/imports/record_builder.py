"""Building a session's record from its redacted frames, and finding the commits that it made."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from git_cairn import when
from git_cairn.git.process import join_lines
from git_cairn.git.repository import Repository
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.records.session import Frame
from git_cairn.sessions import digest, redaction, trail
from git_cairn.sessions.checkouts import Past
from git_cairn.sessions.digest import Line, output_of
from git_cairn.sessions.session import SUBAGENT
from git_cairn.store import entries
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line
from git_cairn.transcripts.frames import Conversation
from git_cairn.transcripts.project import Project

_COMMITS = re.compile(
    r"\bgit(?: +(?:-[cC] +\S+|--?[\w=./-]+))* +(?:commit|cherry-pick|revert|merge)(?![\w-])"
)
_REPORTED = re.compile(
    r"^(?:Output: )?\[[^\s\]]+(?: [^\s\]]+){0,2}? ([0-9a-f]{7,64})\] (.*)", re.MULTILINE
)
_MESSAGE_GIVEN = re.compile(r" (?:-[a-z]*m|--message)")
_CLOCK_SLACK = 2
_MAX_CALL_LENGTH = 600
_SEARCHED = 20_000

# Enough for any real conversation, and few enough that its record fits.
MAX_FILES, MAX_MEMORIES, MAX_SPELLS, MAX_ORIGINS = 1000, 500, 1000, 100
_SUMMARY_WIDTH = 300


class Made(NamedTuple):
    frame: int
    id: str
    subject: str
    known: bool = True
    """Whether this repository has it. If not, `id` is as short as git printed it."""


class _Commit(NamedTuple):
    id: str
    time: int
    subject: str


class Finder:
    def __init__(self, repository: Repository | None) -> None:
        self._repository = repository

    def made_by(self, frames: Sequence[Frame], started: str | None) -> list[Made]:
        found: dict[str, Made] = {}
        for n, frame, earliest, latest in _committing_calls(frames, started):
            reported = [
                Made(n, short, subject, False)
                for short, subject in _REPORTED.findall(output_of(frame))
            ]
            for made in reported or self._unreported(n, frame, earliest, latest):
                found.setdefault(made.id, made)
        return list({made.id: made for made in self._resolved(list(found.values()))}.values())

    def _resolved(self, found: list[Made]) -> list[Made]:
        if not (self._repository and found):
            return found
        asked = join_lines(f"{made.id}^{{commit}}" for made in found)
        answers = self._repository.git.text(
            "cat-file", "--batch-check=%(objectname)", input=asked
        ).split("\n")
        return [
            made._replace(id=answer, known=True)
            if answer.startswith(made.id) and " " not in answer
            else made
            for made, answer in zip(found, answers, strict=True)
        ]

    def _unreported(self, n: int, frame: Frame, earliest: float, latest: float) -> list[Made]:
        """`commit -q` prints nothing and Cursor keeps no output, so the commit is known by its time and subject."""
        during = [commit for commit in self._recent if earliest <= commit.time <= latest]
        named = {
            commit.subject: commit for commit in during if _quotes(frame.command, commit.subject)
        }
        alone = len(during) == 1 and latest - earliest <= _MAX_CALL_LENGTH
        if not named and alone and not frame.failed and not _MESSAGE_GIVEN.search(frame.command):
            named = {"": during[0]}
        return [Made(n, commit.id, commit.subject) for commit in reversed(named.values())]

    @cached_property
    def _recent(self) -> list[_Commit]:
        """This user's commits, newest first, with those since rewritten."""
        if not self._repository:
            return []
        revisions = ("--branches", "--remotes", "--reflog", f"--max-count={_SEARCHED}")
        listing = self._repository.git.text(
            "rev-list", *revisions, "--format=%H %ct <%ce> %s", "--"
        )
        rows = re.findall(r"^([0-9a-f]+) (\d+) <(.*?)> (.*)", listing, re.MULTILINE)
        mine = self._repository.settings.email.lower()
        return [
            _Commit(name, int(time), subject)
            for name, time, email, subject in rows
            if email.lower() == mine
        ]


def _committing_calls(
    frames: Sequence[Frame], started: str | None
) -> Iterator[tuple[int, Frame, float, float]]:
    """Each with the times between which it ran."""
    before = started
    for n, frame in enumerate(frames, 1):
        before = frame.time or before
        if "git" in frame.command and _COMMITS.search(frame.command):
            later = (
                frames[at].time
                for at in range(n, len(frames))
                if frames[at].time not in (None, before)
            )
            after = next(later, None)
            # Cursor gives its times to the minute.
            slack = _CLOCK_SLACK if frame.time else 60
            earliest = datetime.fromisoformat(before).timestamp() - _CLOCK_SLACK if before else 0
            yield (
                n,
                frame,
                earliest,
                datetime.fromisoformat(after).timestamp() + slack if after else float("inf"),
            )


def _quotes(command: str, subject: str) -> bool:
    spelled = command.replace('\\"', '"').replace("\\`", "`").replace("'\\''", "'")
    if not subject or subject not in spelled:
        return False
    return bool(
        re.search(rf"""(?:["'\n]|m[ =]?){re.escape(subject)}(?:["'\n;]|\\n|$| [-&|])""", spelled)
    )


def span(
    conversation: Conversation, modified: str, earlier: Sequence[Sequence[str]]
) -> list[list[str]]:
    """Its spells of activity. One whose frames have no times is known only by when its source last changed."""
    times = [frame.time for frame in conversation.frames if frame.time]
    if not times:
        times = [time for spell in earlier for time in spell] or [conversation.started or modified]
        # Long after its start, a file that was never seen to grow has more likely been copied than continued.
        is_soon = datetime.fromisoformat(modified) - datetime.fromisoformat(times[0]) < timedelta(
            days=1
        )
        times += [modified] if earlier or conversation.updated or is_soon else []
    elif conversation.frames[0].time is None and conversation.started:
        times.append(conversation.started)
    spells = digest.spells(times)
    if len(spells) > MAX_SPELLS:
        spells[:-MAX_SPELLS] = [[spells[0][0], spells[-MAX_SPELLS - 1][1]]]
    return spells


def fields(
    store: Store, conversation: Conversation, spells: list[list[str]], made: Sequence[Made]
) -> JsonObject:
    frames, rules = conversation.frames, store.secrets
    cwd = conversation.cwd and redaction.line(rules, conversation.cwd, 1000)
    title = conversation.title and redaction.line(rules, conversation.title, 1000)
    commits = [
        Line(one.frame, f"{one.id[:12]} {redaction.line(rules, one.subject, 200)}") for one in made
    ]
    memories = _memories(store, conversation, spells[0][0])
    cited = [Line(n, f"{memory.id} {memory.text[:1000]}") for n, memory in memories]
    found = digest.digest(frames, title, cwd, commits, cited)
    return {
        "title": found.title,
        "text": found.markdown(),
        "summary": one_line(found.concluded[-1].text[:2000], _SUMMARY_WIDTH)
        if found.concluded
        else None,
        "type": SUBAGENT if conversation.subagent else None,
        "created": _stored(spells[0][0]),
        "time": _stored(spells[-1][1]),
        "spells": spells,
        "cwd": cwd,
        "prompts": sum(frame.role == "user" for frame in frames),
        "files": [line.text[:1000] for line in found.files[-MAX_FILES:]],
        "memories": [memory.id for _, memory in memories],
        "unfinished": digest.was_cut_short(frames) or bool(digest.open_steps(frames)) or None,
        "fidelity": conversation.fidelity,
        "skipped": conversation.skipped or None,
    }


def place(
    store: Store,
    past: Past | None,
    project: Project,
    conversation: Conversation,
    spells: list[list[str]],
) -> JsonObject:
    """The branches on which it began and ended, and the commit that puts it on a line of history."""
    first, last = (
        None if name == "HEAD" else name for name in (conversation.branch, conversation.last_branch)
    )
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
    named = {
        line.text: line.frame for line in reversed(list(digest.memory_ids(conversation.frames)))
    }
    if written := trail.memories_by(store, conversation.id):
        times = digest.times(conversation.frames, started)
        named = {
            name: max(1, bisect_right(times, when.format_shown(time)))
            for name, time in written.items()
        } | named
    if not named:
        return []
    known = store.db.execute(
        f"SELECT id FROM records WHERE id {IN_JSON_ARRAY} AND +kind = 'memory'",
        [to_json_array(named)],
    )
    found = entries.load_by_ids(store, View(waits=None), [name for (name,) in known])
    return sorted(
        ((named[name], memory) for name, memory in found.items()), key=lambda one: one[0]
    )[:MAX_MEMORIES]


def _stored(time: str) -> str:
    return time[:19] + ".000000Z"
