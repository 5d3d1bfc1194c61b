"""The user's own list of repositories, by name."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from git_cairn.errors import CairnError, NoMatch, WrongUsage
from git_cairn.git.repository import survey
from git_cairn.records.format import JsonObject
from git_cairn.store import json_lists
from git_cairn.store.ledger.locations import data_folder
from git_cairn.store.store import Store

DEPTH = 4
_NAME = r"\w[\w.-]{0,63}"
_NOT_OURS = ("node_modules", "vendor", "third_party", "site-packages")


class Repo(NamedTuple):
    name: str
    path: str

    @property
    def present(self) -> bool:
        return os.path.exists(os.path.join(self.path, ".git"))

    def as_json(self) -> JsonObject:
        return {**self._asdict(), "present": self.present}


def list_repos() -> list[Repo]:
    return sorted(json_lists.read(_file(), Repo))


def find_under(folder: str) -> list[Repo]:
    top = os.path.realpath(folder)
    return [repo for repo in list_repos() if os.path.commonpath([top, repo.path]) == top]


def find_named(names: Sequence[str]) -> list[Repo]:
    """A path will do for a name."""
    known, found = list_repos(), []
    for name in names:
        path = "" if "\0" in name else os.path.realpath(name)
        matches = [one for one in known if one.name.casefold() == name.casefold()] or [
            one for one in known if one.path == path
        ]
        if not matches:
            choices = f"use {', '.join(one.name for one in known[:20])}, or " if known else ""
            raise NoMatch(
                f"no repository is called {name[:80]!r}; {choices}run `git cairn repo add FOLDER`"
            )
        found.append(matches[0])
    return list(dict.fromkeys(found))


def add(folders: Sequence[str], name: str | None = None) -> list[tuple[Repo, bool]]:
    """The repositories at or under these folders, each with whether it is new."""
    paths = list(dict.fromkeys(path for folder in folders for path in _found(folder)))
    if name and not (len(paths) == 1 and re.fullmatch(_NAME, name)):
        raise WrongUsage(
            "--name names one repository, with up to 64 letters, digits, dots, hyphens and underscores"
        )
    added = []
    with json_lists.edit(_file(), Repo) as repos:
        for path in paths:
            old = next((repo for repo in repos if repo.path == path), None)
            taken = {repo.name.casefold() for repo in repos if repo is not old}
            if name and name.casefold() in taken:
                raise CairnError(
                    f"another repository is called {name}; choose another name, or `git cairn repo rm` it"
                )
            chosen = name or (
                old.name
                if old
                else next(one for one in _names(path) if one.casefold() not in taken)
            )
            repos[:] = [*(repo for repo in repos if repo is not old), Repo(chosen, path)]
            added.append((repos[-1], old is None))
    return added


def remove(names: Sequence[str]) -> list[Repo]:
    """From the list. Their memories stay where they are."""
    gone = find_named(names)
    with json_lists.edit(_file(), Repo) as repos:
        repos[:] = [repo for repo in repos if repo not in gone]
    return gone


def _file() -> str:
    return os.path.join(data_folder(), "repositories.json")


def _names(path: str) -> Iterator[str]:
    parent, own = (
        re.sub(r"[^\w.-]+", "-", part).strip(".-")[:28] or "repo"
        for part in ("", *path.split(os.sep))[-2:]
    )
    yield from (own, f"{parent}-{own}")
    yield from (f"{own}-{n}" for n in range(2, 10**6))


def _found(folder: str) -> list[str]:
    if not os.path.isdir(folder):
        raise CairnError(f"there is no folder {folder}; name a repository, or a folder above some")
    by_store: dict[str, str] = {}
    for candidate in list(_walk(os.path.realpath(folder), DEPTH)) or [folder]:
        try:
            repo = survey(candidate).repository
        except CairnError:
            # Git refuses, for one, a repository that another user owns.
            repo = None
        # Work trees share a store, so the main one stands for them all.
        if repo and repo.root and (repo.common_dir not in by_store or not repo.worktree):
            by_store[repo.common_dir] = repo.root
    if not by_store:
        raise CairnError(
            f"there is no repository with a work tree in {folder}, or up to {DEPTH} levels under it"
        )
    return list(by_store.values())


def _walk(folder: str, depth: int) -> Iterator[str]:
    """It does not look inside a repository, nor follow links."""
    if os.path.exists(os.path.join(folder, ".git")):
        yield folder
    elif depth and os.access(folder, os.R_OK | os.X_OK):
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if (
                entry.is_dir(follow_symlinks=False)
                and entry.name[0] != "."
                and entry.name not in _NOT_OURS
            ):
                yield from _walk(entry.path, depth - 1)


@contextmanager
def open_store(beside: Store, repo: Repo) -> Iterator[Store]:
    """Another repository's store, for the same writer."""
    if not repo.present:
        raise CairnError(
            f"{repo.path} is no longer a repository; run `git cairn repo rm {repo.name}`"
        )
    with Store.open(repo.path) as store:
        store.agent, store.session = beside.agent, beside.session
        try:
            yield store
        finally:
            beside.warnings.extend(f"{repo.name}: {warning}" for warning in store.warnings)
