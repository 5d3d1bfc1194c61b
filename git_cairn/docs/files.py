"""Which files are docs, and the ones that a commit has."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from git_cairn.git.process import Git

SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".txt")
MAX_BYTES = 2 << 20
MAX_FILES = 20_000


class Commit(NamedTuple):
    author: str
    seconds: int


def is_doc(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def holders(path: str) -> Iterable[str]:
    """The path itself, and each folder above it."""
    while path:
        yield path
        path = path.rpartition("/")[0]
    yield "."


def at(git: Git, commit: str, named: Collection[str]) -> dict[str, str]:
    """By path, the blob of each doc in these folders, and of any file that is named outright. Links are left out."""
    wanted, found = set(named), {}
    for item in git.fields(
        "--literal-pathspecs", "ls-tree", "-r", "-z", "--full-tree", commit, "--", *_tops(wanted)
    ):
        facts, _, path = item.partition("\t")
        if facts.startswith("100") and (
            path in wanted or (is_doc(path) and not wanted.isdisjoint(holders(path)))
        ):
            found[path] = facts.rpartition(" ")[2]
    return found


def last_changes(git: Git, commit: str, paths: Collection[str]) -> dict[str, Commit]:
    """Walks back only as far as it must."""
    options = (
        "--no-renames",
        "--no-show-signature",
        "--no-follow",
        "--name-only",
        "--format=%x00%at %aN <%aE>",
    )
    wanted, found, change = set(paths), dict[str, Commit](), Commit("unknown <>", 0)
    command = (
        "-c",
        "core.quotePath=false",
        "-c",
        "log.showRoot=true",
        "--literal-pathspecs",
        "log",
        *options,
    )
    with git.start(*command, commit, "--", *_tops(wanted)) as log:
        for raw in log.stdout or ():
            line = raw.decode(errors="replace").rstrip("\n")
            if line.startswith("\0"):
                seconds, _, author = line[1:].partition(" ")
                change = Commit(
                    author[:200], min(int(seconds), 2**33) if seconds.isdecimal() else 0
                )
            elif line in wanted and line not in found:
                found[line] = change
                if len(found) == len(wanted):
                    break
        log.terminate()
    return {path: found.get(path, change) for path in wanted}


def _tops(paths: Collection[str]) -> list[str]:
    """Arguments that cover these paths and fit on a command line. None at all means the whole tree."""
    tops = set(paths) if len(paths) <= 50 else {path.partition("/")[0] for path in paths}
    return [] if "." in tops or len(tops) > 50 else sorted(tops)
