"""The folders that a handoff may speak of, named without saying where they are on this machine."""

from __future__ import annotations

import os
import re
import stat
from functools import cached_property, partial

from git_cairn import system
from git_cairn.git.worktree_list import WorkTree, list_work_trees
from git_cairn.records.format import derive_id, name_of
from git_cairn.store.store import Store
from git_cairn.text import make_folder_pattern

# What `hash_file` returns for a path that is no file.
ABSENT = ""
FOLDER = "folder"
_MAX_HASHED_BYTES = 8 << 20
_SEPARATOR = f"[/{re.escape(os.sep)}]"


class Places:
    def __init__(self, store: Store) -> None:
        self._repo = store.repo if store.in_repository else None
        folder = os.getcwd()
        if self._repo:
            folder = self._repo.root or self._repo.cwd
        self.root = os.path.realpath(folder)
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
        """A hash that tells this clone or, outside git, this directory from any other."""
        if self._repo is None:
            return derive_id(self.root)
        return derive_id(self._repo.common_dir, str(os.stat(self._repo.common_dir).st_ino))

    def contains(self, folder: str) -> bool:
        """Whether a folder is in a work tree. Nothing else that a record names is looked at."""
        roots = [self.root, *(tree.folder for tree in self.trees)]
        return any(system.is_inside(folder, root) for root in roots)

    def name_folder(self, folder: str) -> str:
        """Return the name to store: the path from the project or, if far away, its last part."""
        if not system.is_inside(folder, _find_top_folder(self.project)):
            return f"…/{os.path.basename(folder)}"
        return system.make_git_path(folder, self.project)

    def find_folder(self, name: str) -> str:
        """Return the folder that a stored name means on this machine."""
        for tree in self.trees:
            if self.name_folder(tree.folder) == name:
                return tree.folder
        return os.path.realpath(system.locate_git_path(self.project, name.replace("\0", "")))

    def make_relative(self, text: str) -> str:
        """Return the text with the work trees' paths relative, and the home directory as `~`."""
        if "/" not in text and os.sep not in text:
            return text
        names = self._list_short_names()
        for folder in sorted(names, key=len, reverse=True):
            if folder == os.path.dirname(folder):
                continue
            start = r"(?:file:///?|(?<![\w./~-]))"
            end = r"(?![\w-]|\.\w)"
            next_part = rf"(?:{_SEPARATOR}([\w.-]*[\w-]))?"
            pattern = start + make_folder_pattern(folder) + end + next_part
            text = re.sub(pattern, partial(_shorten_path, folder, names[folder]), text)
        return text

    def hash_file(self, path: str) -> str:
        """Return enough to tell later whether a file is the same, whatever its line endings."""
        try:
            full = os.path.realpath(system.locate_git_path(self.root, path))
            if not system.is_inside(full, self.root) or system.is_inside(
                full, os.path.join(self.root, ".git")
            ):
                return ABSENT
            status = os.stat(full)
            if not stat.S_ISREG(status.st_mode):
                return FOLDER
            if status.st_size > _MAX_HASHED_BYTES:
                return f"{status.st_size} bytes"
            with open(full, "rb") as file:
                return name_of(file.read().replace(b"\r\n", b"\n"))[:12]
        except (OSError, ValueError):
            return ABSENT

    def _list_short_names(self) -> dict[str, str]:
        home = os.path.expanduser("~")
        names = {home: "~", os.path.realpath(home): "~"}
        for tree in self.trees:
            names[tree.folder] = self.name_folder(tree.folder)
        names[self.root] = "."
        # The shell may have come here through a symbolic link.
        as_typed = os.environ.get("PWD", os.sep)
        if os.path.realpath(as_typed) == self.root:
            names[as_typed] = "."
        return names


def _shorten_path(folder: str, name: str, match: re.Match[str]) -> str:
    next_part = match[1]
    if not next_part:
        return name
    # In a container the repository may be at `/app`, and `/app/login` may still be a route.
    if folder.count("/") == 1 and not os.path.lexists(os.path.join(folder, next_part)):
        return match[0]
    if name == ".":
        return next_part
    return f"{name}/{next_part}"


def _find_top_folder(path: str) -> str:
    """Return the outermost folder of a path below the root of its drive: `/home` for `/home/a`."""
    drive, rest = os.path.splitdrive(path)
    return drive + os.sep + rest.lstrip(os.sep).partition(os.sep)[0]
