"""Whether a folder or file that a transcript names belongs to this repository."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from git_cairn import system

_MAX_HASHED_DEPTH = 3


class Project:
    def __init__(
        self,
        roots: Iterable[str] = (),
        *,
        everything: bool = False,
        only_conversation: str | None = None,
    ) -> None:
        """`roots` are the work trees. With `everything`, other projects' are wanted too.

        `only_conversation` names the one that is wanted of a file which holds many.
        """
        self.roots = _sort_roots(roots)
        self.only_conversation = only_conversation
        self.everything = everything
        self._roots_by_path: dict[str, str | None] = {}
        self._folders_by_hash: dict[object, dict[str, str]] = {}

    def find_root(self, path: str | None) -> str | None:
        """Return the work tree in which a path lies."""
        if not (path and _is_local_absolute_path(path)):
            return None
        if path not in self._roots_by_path:
            self._roots_by_path[path] = self._find_nearest_root(os.path.realpath(path))
        return self._roots_by_path[path]

    def add_root(self, root: str) -> None:
        self.roots = _sort_roots([*self.roots, root])
        self._roots_by_path.clear()

    def is_wanted(self, cwd: str | None) -> bool:
        """Return whether to read a conversation. A folder that is gone may have been ours."""
        return self.everything or self.find_root(cwd) is not None or is_gone(cwd)

    def choose_folder(self, folders: list[str]) -> str | None:
        """Return the first of these folders that is this project's, or else just the first."""
        own_folders = [folder for folder in folders if self.find_root(folder)]
        return next(iter(own_folders or folders), None)

    def find_hashed_folder(self, digest: str, algorithm: Callable[[bytes], Any]) -> str | None:
        """Return the work tree, or folder up to three levels in one, whose path has this hash."""
        if algorithm not in self._folders_by_hash:
            self._folders_by_hash[algorithm] = {
                algorithm(os.fsencode(folder)).hexdigest(): folder
                for root in self.roots
                for folder in _iter_folders(root, _MAX_HASHED_DEPTH)
            }
        return self._folders_by_hash[algorithm].get(digest)

    def _find_nearest_root(self, path: str) -> str | None:
        roots = [root for root in self.roots if system.is_inside(path, root)]
        if not roots:
            return None
        while not system.is_inside(roots[0], path):
            if os.path.exists(os.path.join(path, ".git")):
                return None  # It is in another repository, kept inside this one.
            path = os.path.dirname(path)
        return roots[0]


def is_gone(folder: str | None) -> bool:
    if not (folder and _is_local_absolute_path(folder)):
        return False
    return not os.path.lexists(folder)


def make_slug(path: str) -> str:
    """Return what the folder names that agents make from a path have in common."""
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")


def make_relative(folder: str | None, path: str) -> str:
    """Return `path` from `folder` if it lies inside. Both may come from any other machine."""
    if not folder:
        return path
    if not re.match(r"[A-Za-z]:[\\/]", folder):
        absolute = posixpath.normpath(posixpath.join(folder, path))
        return absolute.removeprefix(folder.rstrip("/") + "/")
    prefix = _normalize_windows_path(folder).rstrip("/") + "/"
    normalized = _normalize_windows_path(path)
    if normalized[: len(prefix)].lower() == prefix.lower():
        return normalized[len(prefix) :]
    return path


def _is_local_absolute_path(path: str) -> bool:
    try:
        return os.path.isabs(path) and b"\0" not in os.fsencode(path)
    except UnicodeEncodeError:
        return False


def _sort_roots(roots: Iterable[str]) -> list[str]:
    """Return the roots with any that lies inside another before that one."""
    return sorted(set(roots), key=lambda root: (-len(root), root))


def _normalize_windows_path(path: str) -> str:
    return path.replace("\\", "/")


def _iter_folders(folder: str, depth: int) -> Iterator[str]:
    yield folder
    if not (depth and os.access(folder, os.R_OK)):
        return
    for entry in os.scandir(folder):
        is_skipped = entry.name == "node_modules" or entry.name.startswith(".")
        if entry.is_dir(follow_symlinks=False) and not is_skipped:
            yield from _iter_folders(entry.path, depth - 1)
