"""Which commits a conversation made."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from git_cairn.git.process import lines
from git_cairn.git.repository import Repository
from git_cairn.sessions.digest import output_of
from git_cairn.sessions.model import Frame

_COMMITS = re.compile(r"\bgit(?: +(?:-[cC] +\S+|--?[\w=./-]+))* +(?:commit|cherry-pick|revert|merge)(?![\w-])")
_REPORTED = re.compile(r"^(?:Output: )?\[[^\s\]]+(?: [^\s\]]+){0,2}? ([0-9a-f]{7,64})\] (.*)", re.MULTILINE)
_MESSAGE_GIVEN = re.compile(r" (?:-[a-z]*m|--message)")
_CLOCK_SLACK = 2
_LONGEST_CALL = 600
_SEARCHED = 20_000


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
            reported = [Made(n, short, subject, False) for short, subject in _REPORTED.findall(output_of(frame))]
            for made in reported or self._unreported(n, frame, earliest, latest):
                found.setdefault(made.id, made)
        return list({made.id: made for made in self._resolved(list(found.values()))}.values())

    def _resolved(self, found: list[Made]) -> list[Made]:
        if not (self._repository and found):
            return found
        asked = lines(f"{made.id}^{{commit}}" for made in found)
        answers = self._repository.git.text("cat-file", "--batch-check=%(objectname)", input=asked).split("\n")
        return [
            made._replace(id=answer, known=True) if answer.startswith(made.id) and " " not in answer else made
            for made, answer in zip(found, answers, strict=True)
        ]

    def _unreported(self, n: int, frame: Frame, earliest: float, latest: float) -> list[Made]:
        """`commit -q` prints nothing and Cursor keeps no output, so the commit is known by its time and subject."""
        during = [commit for commit in self._recent if earliest <= commit.time <= latest]
        named = {commit.subject: commit for commit in during if _quotes(frame.command, commit.subject)}
        alone = len(during) == 1 and latest - earliest <= _LONGEST_CALL
        if not named and alone and not frame.failed and not _MESSAGE_GIVEN.search(frame.command):
            named = {"": during[0]}
        return [Made(n, commit.id, commit.subject) for commit in reversed(named.values())]

    @cached_property
    def _recent(self) -> list[_Commit]:
        """This user's commits, newest first, with those since rewritten."""
        if not self._repository:
            return []
        revisions = ("--branches", "--remotes", "--reflog", f"--max-count={_SEARCHED}")
        listing = self._repository.git.text("rev-list", *revisions, "--format=%H %ct <%ce> %s", "--")
        rows = re.findall(r"^([0-9a-f]+) (\d+) <(.*?)> (.*)", listing, re.MULTILINE)
        mine = self._repository.settings.email.lower()
        return [_Commit(name, int(time), subject) for name, time, email, subject in rows if email.lower() == mine]


def _committing_calls(frames: Sequence[Frame], started: str | None) -> Iterator[tuple[int, Frame, float, float]]:
    """Each with the times between which it ran."""
    before = started
    for n, frame in enumerate(frames, 1):
        before = frame.time or before
        if "git" in frame.command and _COMMITS.search(frame.command):
            later = (frames[at].time for at in range(n, len(frames)) if frames[at].time not in (None, before))
            after = next(later, None)
            # Cursor gives its times to the minute.
            slack = _CLOCK_SLACK if frame.time else 60
            earliest = datetime.fromisoformat(before).timestamp() - _CLOCK_SLACK if before else 0
            yield n, frame, earliest, datetime.fromisoformat(after).timestamp() + slack if after else float("inf")


def _quotes(command: str, subject: str) -> bool:
    spelled = command.replace('\\"', '"').replace("\\`", "`").replace("'\\''", "'")
    if not subject or subject not in spelled:
        return False
    return bool(re.search(rf"""(?:["'\n]|m[ =]?){re.escape(subject)}(?:["'\n;]|\\n|$| [-&|])""", spelled))
