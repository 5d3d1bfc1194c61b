"""Commits as they are shown, and those that last touched some code."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from git_cairn import when
from git_cairn.git import history
from git_cairn.git.blame import run_blame
from git_cairn.git.process import Git, join_lines
from git_cairn.git.repository import Repository
from git_cairn.records.anchor import Lines
from git_cairn.records.format import JsonObject
from git_cairn.store.store import Store

MAX_MESSAGE = 10_000
_LAST_SECOND = 253_402_300_799  # of the year 9999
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

    @property
    def is_committed(self) -> bool:
        return bool(self.commit.strip("0"))


def describe_commits(store: Store, ids: Iterable[str]) -> dict[str, Commit]:
    """Return the commits in the order given, redacted. Every one must be in this clone."""
    wanted = list(dict.fromkeys(ids))
    if not wanted:
        return {}
    options = ("--no-walk=unsorted", "--stdin", "--no-show-signature", "--encoding=UTF-8", "-z")
    layout = "--format=%H%n%aN <%aE>%n%at%n%s%n%b"
    commits = {}
    for row in store.repo.git.fields("log", *options, layout, input=join_lines(wanted)):
        name, author, seconds, subject, body = row.split("\n", 4)
        # Twice the limit is redacted, so that the cut leaves no half of a secret unrecognised.
        subject = store.secrets.redact(subject[: 2 * MAX_MESSAGE])[:MAX_MESSAGE]
        body = store.secrets.redact(body[: 2 * MAX_MESSAGE])[:MAX_MESSAGE]
        moment = datetime.fromtimestamp(min(int(seconds or 0), _LAST_SECOND), UTC)
        time = when.format_shown(when.format_stored(moment))
        commits[name] = Commit(name, author[:MAX_MESSAGE], time, subject, body.strip())
    return commits


def list_touching_path(repo: Repository, path: str, *, directory: bool, limit: int) -> list[str]:
    """Return the commits that touched a path, newest first.

    A file is followed through renames, unless that needs blobs which a partial clone lacks.
    """
    if not repo.head:
        return []
    attempts = ["--no-follow"] if directory else ["--follow", "--no-follow"]
    for follow in attempts:
        listing = repo.git.maybe(*_LOG, follow, f"-n{limit}", repo.head, "--", path)
        if listing:
            return listing.split()
    return []


def list_touching_lines(
    repo: Repository, path: str, span: Lines, limit: int
) -> tuple[list[str], bool] | None:
    """Return the commits that wrote these lines or moved them here, and whether any line has none.

    The commits come newest first. For a single line, those that wrote it before are added. The
    result is None if git cannot blame the file.
    """
    lines = _blame_lines(repo, path, span) if repo.head else []
    if not lines:
        return None
    committed = [line for line in lines if line.is_committed]
    origins = []
    if committed:
        origins = [line for line in _blame_lines(repo, path, span, moves=True) if line.is_committed]
    commits = {line.commit for line in (*committed, *origins)}
    if span[0] == span[1]:
        for origin in set(origins):
            commits.update(_list_earlier_writers(repo.git, origin, limit))
    return _sort_newest_first(repo.git, commits)[:limit], len(committed) < len(lines)


def _list_earlier_writers(git: Git, line: _Line, limit: int) -> list[str]:
    if line.path.startswith('"'):
        return []  # git has quoted a path that it cannot print as it is
    place = f"-L{line.number},{line.number}:{line.path}"
    listing = git.maybe(*_LOG, f"-n{limit}", place, line.commit) or ""
    return re.findall(r"^[0-9a-f]{40,64}$", listing, re.MULTILINE)


def _sort_newest_first(git: Git, commits: Collection[str]) -> list[str]:
    dated = history.walk(git, commits, (), "--no-walk=sorted", "--timestamp")
    tied_times = [time for (time, _), (next_time, _) in pairwise(dated) if time == next_time]
    # A rebase gives many commits one time, and only their ancestry then orders them.
    walked = []
    if tied_times:
        walked = history.walk(git, commits, (), "--date-order", f"--max-age={tied_times[-1]}")
    ordered = dict.fromkeys(words[-1] for words in (*walked, *dated))
    return [commit for commit in ordered if commit in commits]


def _blame_lines(repo: Repository, path: str, span: Lines, *, moves: bool = False) -> list[_Line]:
    """Blame through changes of spacing, and the commits that the project lists as reformats."""
    first, last = span
    options = ["--incremental", "-w"]
    if moves:
        # Git takes lines to have moved only if there are enough of them.
        options += ["-M", "-C", f"-L{max(1, first - 10)},{last + 10}"]
    else:
        options.append(f"-L{first},{last}")
    target = ["--", path] if repo.root else ["HEAD", "--", path]
    output = run_blame(repo, [*options, *target])

    lines = []
    for commit, old_first, new_first, length, old_path in _BLAMED.findall(output or ""):
        for step in range(int(length)):
            if first <= int(new_first) + step <= last:
                lines.append(_Line(commit, int(old_first) + step, old_path))
    return lines
