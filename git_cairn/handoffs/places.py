"""The folders that a handoff may speak of, and how it names them without saying where they are on this machine."""

from __future__ import annotations

import os
import re
import stat
from functools import cached_property, partial

from git_cairn.git.worktree_list import WorkTree, list_work_trees
from git_cairn.records.format import derive_id, name_of
from git_cairn.store.store import Store

_MAX_READ = 8 << 20
ABSENT, FOLDER = "", "folder"


class Places:
    def __init__(self, store: Store) -> None:
        self._repo = store.repo if store.in_repository else None
        self.root = os.path.realpath(
            (self._repo.root or self._repo.cwd) if self._repo else os.getcwd()
        )
        """This work tree; outside git, the current directory."""

    @cached_property
    def trees(self) -> list[WorkTree]:
        """Every work tree that still exists, the main one first."""
        if not self._repo:
            return []
        return [tree for tree in list_work_trees(self._repo.git) if os.path.isdir(tree.folder)]

    @property
    def project(self) -> str:
        """What stored folders are relative to, so that they mean the same from every work tree."""
        return self.trees[0].folder if self.trees else self.root

    @property
    def identity(self) -> str:
        """Tells this clone or, outside git, this directory from any other."""
        if self._repo is None:
            return derive_id(self.root)
        return derive_id(self._repo.common_dir, str(os.stat(self._repo.common_dir).st_ino))

    def holds(self, folder: str) -> bool:
        """Nothing that a record names is looked at unless it is in one of the work trees."""
        return any(
            _is_under(folder, top) for top in (self.root, *(tree.folder for tree in self.trees))
        )

    def name(self, folder: str) -> str:
        """A folder that shares nothing with the project but the file system's root keeps only its last part."""
        if os.path.commonpath([folder, self.project]) == os.sep != self.project:
            return f"…/{os.path.basename(folder)}"
        return os.path.relpath(folder, self.project)

    def folder(self, name: str) -> str:
        named = (tree.folder for tree in self.trees if self.name(tree.folder) == name)
        return next(named, None) or os.path.realpath(
            os.path.join(self.project, name.replace("\0", ""))
        )

    def relative(self, text: str) -> str:
        """With the paths of the work trees made relative, and the home directory as `~`."""
        if os.sep not in text:
            return text
        home = os.path.expanduser("~")
        names = {home: "~", os.path.realpath(home): "~"}
        names |= {tree.folder: self.name(tree.folder) for tree in self.trees} | {self.root: "."}
        if os.path.realpath(typed := os.environ.get("PWD", os.sep)) == self.root:
            names[typed] = "."
        for folder in sorted(names.keys() - {os.sep}, key=len, reverse=True):
            if folder in text:
                pattern = rf"(?:file://|(?<![\w./~-])){re.escape(folder)}(?![\w-]|\.\w)(?:/([\w.-]*[\w-]))?"
                text = re.sub(pattern, partial(_shortened, folder, names[folder]), text)
        return text

    def digest(self, path: str) -> str:
        """Enough to tell later whether a file of this work tree is the same, whatever its line endings."""
        try:
            full = os.path.realpath(os.path.join(self.root, path))
            if not _is_under(full, self.root) or _is_under(full, os.path.join(self.root, ".git")):
                return ABSENT
            status = os.stat(full)
            if not stat.S_ISREG(status.st_mode):
                return FOLDER
            if status.st_size > _MAX_READ:
                return f"{status.st_size} bytes"
            with open(full, "rb") as file:
                return name_of(file.read().replace(b"\r\n", b"\n"))[:12]
        except (OSError, ValueError):
            return ABSENT


def _shortened(folder: str, name: str, found: re.Match[str]) -> str:
    if not found[1]:
        return name
    # In a container the repository may be at `/app`, and `/app/login` may still be a route.
    if folder.count(os.sep) == 1 and not os.path.lexists(os.path.join(folder, found[1])):
        return found[0]
    return found[1] if name == "." else f"{name}/{found[1]}"


def _is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)
