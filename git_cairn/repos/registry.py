"""The user's own list of repositories, by name."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from git_cairn import system
from git_cairn.errors import CairnError, NoMatch, WrongUsage
from git_cairn.git.repository import survey
from git_cairn.records.format import JsonObject
from git_cairn.store import json_lists
from git_cairn.store.ledger.locations import data_folder
from git_cairn.store.store import Store

MAX_DEPTH = 4
_MAX_SUGGESTED = 20
_NAME = r"\w[\w.-]{0,63}"
_FOREIGN_FOLDERS = ("node_modules", "vendor", "third_party", "site-packages")


class Repo(NamedTuple):
    name: str
    path: str

    @property
    def present(self) -> bool:
        return os.path.exists(os.path.join(self.path, ".git"))

    def as_json(self) -> JsonObject:
        return {"name": self.name, "path": self.path, "present": self.present}


def list_repos() -> list[Repo]:
    return sorted(json_lists.read(_locate_file(), Repo))


def find_under(folder: str) -> list[Repo]:
    top = os.path.realpath(folder)
    return [repo for repo in list_repos() if system.is_inside(repo.path, top)]


def find_named(names: Sequence[str]) -> list[Repo]:
    """Return the listed repositories that have these names or paths."""
    listed = list_repos()
    return list(dict.fromkeys(_find_repo(listed, name) for name in names))


def add(folders: Sequence[str], name: str | None = None) -> list[tuple[Repo, bool]]:
    """List the repositories at or under these folders. Return each, with whether it is new."""
    paths = list(dict.fromkeys(path for folder in folders for path in _find_work_trees(folder)))
    if name and not (len(paths) == 1 and re.fullmatch(_NAME, name)):
        raise WrongUsage(
            "--name names one repository, with up to 64 letters, digits, dots, hyphens and"
            " underscores"
        )
    added = []
    with json_lists.edit(_locate_file(), Repo) as repos:
        for path in paths:
            is_new = all(repo.path != path for repo in repos)
            named = Repo(_choose_name(repos, path, name), path)
            repos[:] = [repo for repo in repos if repo.path != path]
            repos.append(named)
            added.append((named, is_new))
    return added


def remove(names: Sequence[str]) -> list[Repo]:
    """Take repositories off the list. Their memories stay where they are."""
    removed = find_named(names)
    with json_lists.edit(_locate_file(), Repo) as repos:
        repos[:] = [repo for repo in repos if repo not in removed]
    return removed


@contextmanager
def open_store(beside: Store, repo: Repo) -> Iterator[Store]:
    """Open another repository's store, for the same writer."""
    if not repo.present:
        raise CairnError(
            f"{repo.path} is no longer a repository; run `git cairn repo rm {repo.name}`"
        )
    with Store.open(repo.path) as store:
        store.agent = beside.agent
        store.session = beside.session
        try:
            yield store
        finally:
            beside.warnings.extend(f"{repo.name}: {warning}" for warning in store.warnings)


def _locate_file() -> str:
    return os.path.join(data_folder(), "repositories.json")


def _find_repo(listed: list[Repo], name: str) -> Repo:
    for repo in listed:
        if repo.name.casefold() == name.casefold():
            return repo
    for repo in listed:
        if "\0" not in name and repo.path == os.path.realpath(name):
            return repo
    remedy = "run `git cairn repo add FOLDER`"
    if listed:
        names = ", ".join(repo.name for repo in listed[:_MAX_SUGGESTED])
        remedy = f"use {names}, or {remedy}"
    raise NoMatch(f"no repository is called {name[:80]!r}; {remedy}")


def _choose_name(listed: list[Repo], path: str, wanted: str | None) -> str:
    """Return the name that was asked for, or else the one it has, or else its folder's."""
    taken = {repo.name.casefold() for repo in listed if repo.path != path}
    if wanted and wanted.casefold() in taken:
        raise CairnError(
            f"another repository is called {wanted}; choose another name, or `git cairn repo rm` it"
        )
    if wanted:
        return wanted
    for repo in listed:
        if repo.path == path:
            return repo.name
    return next(name for name in _suggest_names(path) if name.casefold() not in taken)


def _suggest_names(path: str) -> Iterator[str]:
    name = _make_name(path)
    yield name
    yield f"{_make_name(os.path.dirname(path))}-{name}"
    for number in count(2):
        yield f"{name}-{number}"


def _make_name(folder: str) -> str:
    name = re.sub(r"[^\w.-]+", "-", os.path.basename(folder)).strip(".-")
    return name[:28] or "repo"


def _find_work_trees(folder: str) -> list[str]:
    """Return the root of each repository that is under a folder, or that holds it."""
    if not os.path.isdir(folder):
        raise CairnError(f"there is no folder {folder}; name a repository, or a folder above some")
    candidates = list(_walk_folders(os.path.realpath(folder), MAX_DEPTH)) or [folder]
    roots_by_store: dict[str, str] = {}
    for candidate in candidates:
        try:
            repo = survey(candidate).repository
        except CairnError:
            # Git refuses, for one, a repository that another user owns.
            continue
        # Work trees share a store, so the main one stands for them all.
        if repo and repo.root and (repo.common_dir not in roots_by_store or not repo.worktree):
            roots_by_store[repo.common_dir] = repo.root
    if not roots_by_store:
        raise CairnError(
            f"there is no repository with a work tree in {folder},"
            f" or up to {MAX_DEPTH} levels under it"
        )
    return list(roots_by_store.values())


def _walk_folders(folder: str, depth: int) -> Iterator[str]:
    """Yield the folders that hold a `.git`. It looks inside none of them, and follows no link."""
    if os.path.exists(os.path.join(folder, ".git")):
        yield folder
        return
    if depth == 0 or not os.access(folder, os.R_OK | os.X_OK):
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        is_skipped = entry.name.startswith(".") or entry.name in _FOREIGN_FOLDERS
        if entry.is_dir(follow_symlinks=False) and not is_skipped:
            yield from _walk_folders(entry.path, depth - 1)
