"""Which files are docs, and the ones that a commit has."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from git_cairn.git.process import Git

SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".txt")
MAX_BYTES = 2 << 20
MAX_FILES = 20_000
REGULAR_FILE_MODE = "100"
"""How git's mode of a file begins, unless that is a link or a submodule."""

_MAX_PATHSPECS = 50
_MAX_AUTHOR_LENGTH = 200
_MAX_SECONDS = 2**33
_LOG = (
    "-c",
    "core.quotePath=false",
    "-c",
    "log.showRoot=true",
    "--literal-pathspecs",
    "log",
    "--no-renames",
    "--no-show-signature",
    "--no-follow",
    "--name-only",
    "--format=%x00%at %aN <%aE>",
)


class LastChange(NamedTuple):
    author: str
    seconds: int


def is_doc(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def iter_ancestors(path: str) -> Iterator[str]:
    """Yield the path itself, and each folder above it."""
    while path:
        yield path
        path = path.rpartition("/")[0]
    yield "."


def is_under(path: str, folders: Collection[str]) -> bool:
    """Say whether a path is one of these, or inside one."""
    return any(ancestor in folders for ancestor in iter_ancestors(path))


def list_blobs(git: Git, commit: str, named: Collection[str]) -> dict[str, str]:
    """Return, by path, the blob of each doc in these folders, and of each file named outright."""
    named = set(named)
    command = ["--literal-pathspecs", "ls-tree", "-r", "-z", "--full-tree", commit]
    blobs = {}
    for line in git.fields(*command, "--", *_choose_pathspecs(named)):
        mode_and_blob, _, path = line.partition("\t")
        is_wanted = path in named or (is_doc(path) and is_under(path, named))
        if is_wanted and mode_and_blob.startswith(REGULAR_FILE_MODE):
            blobs[path] = mode_and_blob.rpartition(" ")[2]
    return blobs


def find_last_changes(git: Git, commit: str, paths: Collection[str]) -> dict[str, LastChange]:
    """Return who last changed each path, and when. It walks back only as far as it must."""
    paths = set(paths)
    changes: dict[str, LastChange] = {}
    change = LastChange("unknown <>", 0)
    with git.start(*_LOG, commit, "--", *_choose_pathspecs(paths)) as log:
        for raw_line in log.stdout or ():
            line = raw_line.decode(errors="replace").rstrip("\n")
            if line.startswith("\0"):
                change = _parse_commit_line(line[1:])
            elif line in paths:
                changes.setdefault(line, change)
                if len(changes) == len(paths):
                    break
        log.terminate()
    return {path: changes.get(path, change) for path in paths}


def _parse_commit_line(line: str) -> LastChange:
    time, _, author = line.partition(" ")
    seconds = int(time) if time.isdecimal() else 0
    return LastChange(author[:_MAX_AUTHOR_LENGTH], min(seconds, _MAX_SECONDS))


def _choose_pathspecs(paths: Collection[str]) -> list[str]:
    """Return arguments that cover these paths and fit on a command line. None means all."""
    if len(paths) > _MAX_PATHSPECS:
        paths = {path.partition("/")[0] for path in paths}
    if "." in paths or len(paths) > _MAX_PATHSPECS:
        return []
    return sorted(paths)
