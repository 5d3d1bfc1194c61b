"""Whether a folder or file that a transcript names belongs to this repository."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

_HASHED_DEPTH = 3


class Project:
    def __init__(self, roots: Iterable[str] = (), *, everything: bool = False) -> None:
        """`roots` are the work trees. With `everything`, conversations from elsewhere are wanted too."""
        self.roots = sorted(set(roots), key=lambda root: (-len(root), root))
        self.everything = everything
        self._known: dict[str, str | None] = {}
        self._hashed: dict[object, dict[str, str]] = {}

    def root_of(self, path: str | None) -> str | None:
        if not path or not os.path.isabs(path) or "\0" in path:
            return None
        if path not in self._known:
            self._known[path] = self._nearest_root(os.path.realpath(path))
        return self._known[path]

    def wants(self, cwd: str | None) -> bool:
        return self.everything or self.root_of(cwd) is not None

    def folder_hashed(self, digest: str, algorithm: Callable[[bytes], Any]) -> str | None:
        """The work tree, or folder up to three levels inside one, whose path has this hash."""
        if algorithm not in self._hashed:
            folders = [folder for root in self.roots for folder in _folders(root, _HASHED_DEPTH)]
            self._hashed[algorithm] = {
                algorithm(os.fsencode(folder)).hexdigest(): folder for folder in folders
            }
        return self._hashed[algorithm].get(digest)

    def _nearest_root(self, path: str) -> str | None:
        root = next(
            (
                root
                for root in self.roots
                if path == root or path.startswith(root.rstrip("/") + "/")
            ),
            None,
        )
        while root and path != root:
            if os.path.exists(os.path.join(path, ".git")):
                return None  # another repository, kept inside this one
            path = os.path.dirname(path)
        return root


def _folders(folder: str, depth: int) -> Iterator[str]:
    yield folder
    if depth and os.access(folder, os.R_OK):
        for entry in os.scandir(folder):
            if (
                entry.is_dir(follow_symlinks=False)
                and entry.name != "node_modules"
                and entry.name[0] != "."
            ):
                yield from _folders(entry.path, depth - 1)


def make_slug(path: str) -> str:
    """What the folder names that agents make from a path have in common."""
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")


def make_relative(folder: str | None, path: str) -> str:
    """`path` from `folder` when it lies inside. Either may come from another machine, a Windows one included."""
    if not folder:
        return path
    if re.match(r"[A-Za-z]:[\\/]", folder):
        base, spelled = (p[:1].upper() + p[1:].replace("\\", "/") for p in (folder, path))
        return (
            spelled.removeprefix(base.rstrip("/") + "/")
            if spelled.startswith(base.rstrip("/") + "/")
            else path
        )
    return posixpath.normpath(posixpath.join(folder, path)).removeprefix(folder.rstrip("/") + "/")
