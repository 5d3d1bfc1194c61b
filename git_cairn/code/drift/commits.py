"""Commits as they are shown, and those that last touched some code."""

from __future__ import annotations

import os.path
import re
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from git_cairn import when
from git_cairn.git import history
from git_cairn.git.process import Git, join_lines
from git_cairn.git.repository import Repository
from git_cairn.records.anchor import Lines
from git_cairn.records.format import JsonObject

MAX_MESSAGE = 10_000
_LAST_SECOND = 253_402_300_799  # of the year 9999
_IGNORED_REVS = ".git-blame-ignore-revs"
_BLAMED = re.compile(r"^([0-9a-f]{40,64}) (\d+) (\d+) (\d+)\n(?:.*\n)*?filename (.+)", re.MULTILINE)
_LOG = (
    "--literal-pathspecs",
    "log",
    "--no-show-signature",
    "--no-color",
    "--format=%H",
    "--no-patch",
)


class Commit(NamedTuple):
    id: str
    author: str
    time: str
    subject: str
    body: str

    def as_json(self) -> JsonObject:
        return self._asdict()


class _Line(NamedTuple):
    """The commit that wrote a line, and where the line was then."""

    commit: str
    number: int
    path: str


def describe_commits(git: Git, ids: Iterable[str]) -> dict[str, Commit]:
    """In the order given. Every one must be here."""
    if not (wanted := list(dict.fromkeys(ids))):
        return {}
    options = ("--no-walk=unsorted", "--stdin", "--no-show-signature", "--encoding=UTF-8", "-z")
    found = {}
    for row in git.fields(
        "log", *options, "--format=%H%n%aN <%aE>%n%at%n%s%n%b", input=join_lines(wanted)
    ):
        name, author, seconds, subject, body = (part[:MAX_MESSAGE] for part in row.split("\n", 4))
        moment = datetime.fromtimestamp(min(int(seconds or 0), _LAST_SECOND), UTC)
        found[name] = Commit(
            name, author, when.format_shown(when.format_stored(moment)), subject, body.strip()
        )
    return found


def list_touching_path(repo: Repository, path: str, *, directory: bool, limit: int) -> list[str]:
    """Newest first. A file is followed through renames, unless that needs blobs which a partial clone lacks."""
    for follow in ("--follow", "--no-follow")[directory:]:
        if repo.head and (
            listing := repo.git.maybe(*_LOG, follow, f"-n{limit}", repo.head, "--", path)
        ):
            return listing.split()
    return []


def list_touching_lines(
    repo: Repository, path: str, span: Lines, limit: int
) -> tuple[list[str], bool] | None:
    """The commits that wrote these lines or moved them here, newest first, and whether any is not committed yet.

    For a single line, those that wrote it before are added. None if git cannot blame the file.
    """
    if not (repo.head and (here := _blame(repo, path, span))):
        return None
    written = [line for line in here if line.commit.strip("0")]
    origins = (
        [line for line in _blame(repo, path, span, moves=True) if line.commit.strip("0")]
        if written
        else []
    )
    found = {line.commit for line in (*written, *origins)}
    # Git quotes a path that it cannot print as it is.
    for commit, number, then in {
        line for line in origins if span[0] == span[1] and line.path[0] != '"'
    }:
        earlier = repo.git.maybe(*_LOG, f"-n{limit}", f"-L{number},{number}:{then}", commit) or ""
        found.update(re.findall(r"^[0-9a-f]{40,64}$", earlier, re.MULTILINE))
    return _newest_first(repo.git, found)[:limit], len(written) < len(here)


def _newest_first(git: Git, commits: Collection[str]) -> list[str]:
    dated = history.walk(git, commits, (), "--no-walk=sorted", "--timestamp")
    tied = [time for (time, _), (following, _) in pairwise(dated) if time == following]
    # A rebase gives many commits one time, and only their ancestry then orders them.
    walked = history.walk(git, commits, (), "--date-order", f"--max-age={tied[-1]}") if tied else []
    return [
        commit
        for commit in dict.fromkeys(words[-1] for words in (*walked, *dated))
        if commit in commits
    ]


def _blame(repo: Repository, path: str, span: Lines, *, moves: bool = False) -> list[_Line]:
    """It sees through changes of spacing, and the commits that the project lists as reformats."""
    listed = os.path.join(repo.git.cwd, _IGNORED_REVS)
    ignoring = (
        ["--ignore-revs-file", _IGNORED_REVS]
        if os.path.isfile(listed) and not os.path.islink(listed)
        else []
    )
    # Git takes lines to have moved only if there are enough of them.
    options = (
        ("-M", "-C", f"-L{max(1, span[0] - 10)},{span[1] + 10}")
        if moves
        else (f"-L{span[0]},{span[1]}",)
    )
    command = (
        "-c",
        "core.quotePath=false",
        "blame",
        "--incremental",
        "--no-textconv",
        "-w",
        *options,
    )
    where = [*([] if repo.root else ["HEAD"]), "--", path]
    # It gives up if a list of commits to ignore is missing or has a fault.
    blamed = repo.git.maybe(*command, *ignoring, *where) or repo.git.maybe(
        *command, "--no-ignore-revs-file", *where
    )
    return [
        _Line(commit, int(then) + step, name)
        for commit, then, now, length, name in _BLAMED.findall(blamed or "")
        for step in range(int(length))
        if span[0] <= int(now) + step <= span[1]
    ]
