"""The work trees and pipelines that a handoff names under `Workspace`."""

from __future__ import annotations

import os
from collections.abc import Iterable

from git_cairn.git.process import Git, clean_environment
from git_cairn.handoffs.handoff import describe_position
from git_cairn.handoffs.places import Places
from git_cairn.records.handoff import WorkspaceFolder

MAX_FOLDERS = 50


def inspect_folders(
    places: Places, named: Iterable[tuple[str, str]], warnings: list[str]
) -> list[WorkspaceFolder]:
    """Return how each folder stands now. Each is `named` by its kind and its path as typed."""
    folders = []
    for kind, typed in list(dict.fromkeys(named))[:MAX_FOLDERS]:
        path = _locate_folder(places, typed)
        if path is None:
            warnings.append(
                f"the {kind} {typed} is outside this project's work trees,"
                " so resuming will not check it"
            )
            continue
        folder = _inspect_folder(places, kind, places.name_folder(path))
        if not folder.exists:
            warnings.append(f"the {kind} {typed} does not exist")
        folders.append(folder)
    return folders


def describe_difference(places: Places, before: WorkspaceFolder) -> str | None:
    """Say what became of a folder since it was recorded, or return None if nothing did."""
    if not before.exists:
        return None
    now = _inspect_folder(places, before.kind, before.path)
    if not now.exists:
        for tree in places.trees:
            if tree.branch and tree.branch == before.branch:
                where = places.name_folder(tree.folder)
                return f"{before.path} has vanished; its branch is checked out in {where}"
        return f"{before.path} has vanished"
    old_position = _describe_folder(before)
    new_position = _describe_folder(now)
    if old_position == new_position:
        return None
    return f"{before.path} has moved from {old_position} to {new_position}"


def _locate_folder(places: Places, typed: str) -> str | None:
    """Return the folder inside the project that a path means, preferring one that exists."""
    expanded = os.path.expanduser(typed)
    from_here = os.path.realpath(os.path.join(places.root, expanded))
    from_project = os.path.realpath(os.path.join(places.project, expanded))
    by_name = places.find_folder(typed)
    for folder in (from_here, from_project, by_name):
        if places.contains(folder) and os.path.exists(folder):
            return folder
    for folder in (by_name, from_here, from_project):
        if places.contains(folder):
            return folder
    return None


def _inspect_folder(places: Places, kind: str, name: str) -> WorkspaceFolder:
    path = places.find_folder(name)
    folder = WorkspaceFolder(kind, name, exists=places.contains(path) and os.path.exists(path))
    if kind != "worktree" or not folder.exists:
        return folder
    for tree in places.trees:
        if tree.folder == path:
            return folder._replace(branch=tree.branch, head=tree.head)
    # Another repository, as in a folder that holds several. It is safe to run git there: no
    # commit can bring a `.git`, so the user put it there.
    if os.path.exists(os.path.join(path, ".git")):
        git = Git(path, clean_environment())
        branch = git.maybe("symbolic-ref", "-q", "--short", "HEAD")
        head = git.maybe("rev-parse", "-q", "--verify", "HEAD")
        return folder._replace(branch=branch, head=head)
    return folder


def _describe_folder(folder: WorkspaceFolder) -> str:
    if folder.branch or folder.head:
        return describe_position(folder.branch, folder.head)
    return "a plain folder"
