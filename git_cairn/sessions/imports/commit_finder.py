"""Finding the commits that a conversation made."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from git_cairn.git.process import join_lines
from git_cairn.git.repository import Repository
from git_cairn.records.session import Frame
from git_cairn.sessions.digest import extract_output

_COMMITTING_COMMAND = re.compile(
    r"\bgit(?: +(?:-[cC] +\S+|--?[\w=./-]+))* +(?:commit|cherry-pick|revert|merge)(?![\w-])"
)
_REPORTED_COMMIT = re.compile(
    r"^(?:Output: )?\[[^\s\]]+(?: [^\s\]]+){0,2}? ([0-9a-f]{7,64})\] (.*)", re.MULTILINE
)
_MESSAGE_OPTION = re.compile(r" (?:-[a-z]*m|--message)")
_CLOCK_SLACK_SECONDS = 2
_MAX_CALL_SECONDS = 600
_MAX_SEARCHED_COMMITS = 20_000


class MadeCommit(NamedTuple):
    frame: int
    id: str
    subject: str
    is_known: bool = True
    """Whether this repository has it. If not, `id` is as short as git printed it."""


class _Call(NamedTuple):
    """A command that may have made a commit, and the times between which it ran."""

    number: int
    frame: Frame
    earliest: float
    latest: float


class _Commit(NamedTuple):
    id: str
    time: int
    subject: str


class CommitFinder:
    def __init__(self, repo: Repository | None) -> None:
        self._repo = repo

    def find_commits(self, frames: Sequence[Frame], started: str | None) -> list[MadeCommit]:
        commits: dict[str, MadeCommit] = {}
        for call in _iter_committing_calls(frames, started):
            for commit in _list_reported(call) or self._find_unreported(call):
                commits.setdefault(commit.id, commit)
        resolved = self._resolve_ids(list(commits.values()))
        return list({commit.id: commit for commit in resolved}.values())

    def has_reported_commit(self, frames: Sequence[Frame]) -> bool:
        """Return whether git's output in these frames names a commit of this repository."""
        reported = []
        for call in _iter_committing_calls(frames, None):
            reported += _list_reported(call)
        return any(commit.is_known for commit in self._resolve_ids(reported))

    def _resolve_ids(self, commits: list[MadeCommit]) -> list[MadeCommit]:
        """Return the commits, with the whole ID of each that this repository has."""
        if not (self._repo and commits):
            return commits
        names = join_lines(f"{commit.id}^{{commit}}" for commit in commits)
        answers = self._repo.git.text("cat-file", "--batch-check=%(objectname)", input=names)
        resolved = []
        for commit, answer in zip(commits, answers.split("\n"), strict=True):
            if answer.startswith(commit.id) and " " not in answer:
                commit = commit._replace(id=answer, is_known=True)
            resolved.append(commit)
        return resolved

    def _find_unreported(self, call: _Call) -> list[MadeCommit]:
        """Find a call's commits by their time and subject.

        `commit -q` prints nothing, and Cursor keeps no output.
        """
        command = call.frame.command
        meanwhile = [
            commit for commit in self._own_commits if call.earliest <= commit.time <= call.latest
        ]
        by_subject = {
            commit.subject: commit for commit in meanwhile if _has_subject(command, commit.subject)
        }
        commits = list(reversed(by_subject.values()))
        is_alone = len(meanwhile) == 1 and call.latest - call.earliest <= _MAX_CALL_SECONDS
        if is_alone and not (commits or call.frame.failed or _MESSAGE_OPTION.search(command)):
            commits = meanwhile
        return [MadeCommit(call.number, commit.id, commit.subject) for commit in commits]

    @cached_property
    def _own_commits(self) -> list[_Commit]:
        """This user's commits, newest first, with those that were since rewritten."""
        if not self._repo:
            return []
        revisions = ("--branches", "--remotes", "--reflog", f"--max-count={_MAX_SEARCHED_COMMITS}")
        listing = self._repo.git.text("rev-list", *revisions, "--format=%H %ct <%ce> %s", "--")
        rows = re.findall(r"^([0-9a-f]+) (\d+) <(.*?)> (.*)", listing, re.MULTILINE)
        own_email = self._repo.settings.email.lower()
        return [
            _Commit(commit_id, int(time), subject)
            for commit_id, time, email, subject in rows
            if email.lower() == own_email
        ]


def _iter_committing_calls(frames: Sequence[Frame], started: str | None) -> Iterator[_Call]:
    time = started
    for number, frame in enumerate(frames, 1):
        time = frame.time or time
        if not ("git" in frame.command and _COMMITTING_COMMAND.search(frame.command)):
            continue
        earliest = 0.0
        if time:
            earliest = datetime.fromisoformat(time).timestamp() - _CLOCK_SLACK_SECONDS
        latest = float("inf")
        next_time = _find_next_time(frames, number, time)
        if next_time:
            # Cursor gives its times to the minute.
            slack = _CLOCK_SLACK_SECONDS if frame.time else 60
            latest = datetime.fromisoformat(next_time).timestamp() + slack
        yield _Call(number, frame, earliest, latest)


def _list_reported(call: _Call) -> list[MadeCommit]:
    return [
        MadeCommit(call.number, short_id, subject, is_known=False)
        for short_id, subject in _REPORTED_COMMIT.findall(extract_output(call.frame))
    ]


def _find_next_time(frames: Sequence[Frame], start: int, time: str | None) -> str | None:
    for index in range(start, len(frames)):
        if frames[index].time not in (None, time):
            return frames[index].time
    return None


def _has_subject(command: str, subject: str) -> bool:
    """Return whether a command gives this as the first line of a message."""
    unescaped = command.replace('\\"', '"').replace("\\`", "`").replace("'\\''", "'")
    if not subject or subject not in unescaped:
        return False
    pattern = rf"""(?:["'\n]|m[ =]?){re.escape(subject)}(?:["'\n;]|\\n|$| [-&|])"""
    return bool(re.search(pattern, unescaped))
