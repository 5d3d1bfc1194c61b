"""What in a work tree differs from HEAD."""

from __future__ import annotations

from collections.abc import Iterable

from git_cairn.git.process import Git

OWN_FOLDER = ".cairn"


def list_changed(git: Git) -> list[str]:
    """Return the tracked paths that have changed, staged or not."""
    options = (
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=no",
        "--ignore-submodules=dirty",
    )
    return _drop_own(entry[3:] for entry in git.fields("status", *options))


def list_untracked(git: Git) -> list[str]:
    """Return the untracked paths. A folder that is untracked as a whole is one path."""
    listed = git.fields(
        "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory"
    )
    return _drop_own(path.rstrip("/") for path in listed)


def list_stashed(git: Git, depth: int = 5) -> list[str]:
    """Return the paths that the latest stashes hold, untracked ones included."""
    paths: list[str] = []
    stashes = git.maybe("rev-list", "-g", f"-n{depth}", "refs/stash", "--") or ""
    for stash in stashes.split():
        paths += git.fields("diff-tree", "-r", "-z", "--name-only", f"{stash}^1", stash, "--")
        untracked = git.maybe("ls-tree", "-r", "-z", "--name-only", f"{stash}^3") or ""
        paths += untracked.split("\0")[:-1]
    return paths


def paths_overlap(some: Iterable[str], others: Iterable[str]) -> bool:
    """Return whether a path of one list is, holds or lies under a path of the other."""
    first = set(some)
    second = set(others)
    if not first.isdisjoint(_iter_with_folders(second)):
        return True
    return not second.isdisjoint(_iter_with_folders(first))


def _iter_with_folders(paths: set[str]) -> Iterable[str]:
    for path in paths:
        yield "."
        while path:
            yield path
            path = path.rpartition("/")[0]


def _drop_own(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if path.partition("/")[0] != OWN_FOLDER]
