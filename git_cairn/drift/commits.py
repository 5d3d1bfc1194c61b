"""Commits as they are shown, and those that last touched some code."""

from __future__ import annotations

import os.path
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from git_cairn import when
from git_cairn.drift.stored import Lines
from git_cairn.git.process import Git, lines
from git_cairn.git.repository import Repository
from git_cairn.records.format import Body

MAX_MESSAGE = 10_000
_LAST_SECOND = 253_402_300_799  # of the year 9999
_IGNORED_REVS = ".git-blame-ignore-revs"
_LOG = ("--literal-pathspecs", "log", "--no-show-signature", "--no-color", "--format=%H", "--no-patch")


class Commit(NamedTuple):
    id: str
    author: str
    time: str
    subject: str
    body: str

    def as_json(self) -> Body:
        return self._asdict()


def described(git: Git, ids: Iterable[str]) -> dict[str, Commit]:
    """In the order given. Every one must be here."""
    if not (wanted := list(dict.fromkeys(ids))):
        return {}
    options = ("--no-walk=unsorted", "--stdin", "--no-show-signature", "--encoding=UTF-8", "-z")
    found = {}
    for row in git.fields("log", *options, "--format=%H%n%aN <%aE>%n%at%n%s%n%b", input=lines(wanted)):
        name, author, seconds, subject, body = (part[:MAX_MESSAGE] for part in row.split("\n", 4))
        moment = datetime.fromtimestamp(min(int(seconds or 0), _LAST_SECOND), UTC)
        found[name] = Commit(name, author, when.shown(when.stored(moment)), subject, body.strip())
    return found


def touching_path(repo: Repository, path: str, *, directory: bool, limit: int) -> list[str]:
    """Newest first. A file is followed through renames."""
    follow = "--no-follow" if directory else "--follow"
    return (repo.git.maybe(*_LOG, follow, f"-n{limit}", repo.head, "--", path) or "").split() if repo.head else []


def touching_lines(repo: Repository, path: str, span: Lines, limit: int) -> tuple[list[str], bool]:
    """The commits that wrote these lines, newest first, and whether any line is not committed yet.

    One line has only one such commit, so those that wrote it before are added.
    """
    blamed = _blame(repo, path, span) if repo.head else None
    if blamed is None:
        return [], True
    heads = re.findall(r"^([0-9a-f]{40,64}) (\d+) \d+", blamed, re.MULTILINE)
    commits = list(dict.fromkeys(commit for commit, _ in heads if commit.strip("0")))
    uncommitted = any(not commit.strip("0") for commit, _ in heads)
    if span[0] == span[1] and commits and (then := re.search(r'^filename ([^"].*)', blamed, re.MULTILINE)):
        line = heads[0][1]
        earlier = repo.git.maybe(*_LOG, f"-n{limit}", f"-L{line},{line}:{then[1]}", commits[0]) or ""
        return list(dict.fromkeys([*commits, *re.findall(r"^[0-9a-f]{40,64}$", earlier, re.MULTILINE)]))[:limit], False
    ordered = repo.git.text("rev-list", "--no-walk=sorted", "--stdin", input=lines(commits)) if commits else ""
    return ordered.split()[:limit], uncommitted


def _blame(repo: Repository, path: str, span: Lines) -> str | None:
    """It sees through changes of spacing, moved lines and the commits that the project lists as reformats."""
    listed = os.path.join(repo.git.cwd, _IGNORED_REVS)
    ignoring = ["--ignore-revs-file", _IGNORED_REVS] if os.path.isfile(listed) and not os.path.islink(listed) else []
    command = (
        "-c",
        "core.quotePath=false",
        "blame",
        "--porcelain",
        "--no-textconv",
        "-w",
        "-M",
        "-C",
        f"-L{span[0]},{span[1]}",
    )
    where = [*([] if repo.root else ["HEAD"]), "--", path]
    # Git gives up if a list of commits to ignore is missing or has a fault.
    return repo.git.maybe(*command, *ignoring, *where) or repo.git.maybe(*command, "--no-ignore-revs-file", *where)
