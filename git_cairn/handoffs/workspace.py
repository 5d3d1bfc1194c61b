"""The work trees and pipelines that a handoff names under `Workspace`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from git_cairn.git.process import Git, clean_environment
from git_cairn.handoffs.handoff import position
from git_cairn.handoffs.places import Places
from git_cairn.records.format import JsonObject

MAX_PLACES = 50


def record(
    places: Places, lines: Iterable[tuple[str, str]], warnings: list[str]
) -> list[JsonObject]:
    found = []
    for kind, typed in list(dict.fromkeys(lines))[:MAX_PLACES]:
        bases = (places.root, places.project)
        candidates = [
            os.path.realpath(os.path.join(base, os.path.expanduser(typed))) for base in bases
        ]
        inside = [folder for folder in (places.folder(typed), *candidates) if places.holds(folder)]
        if not inside:
            warnings.append(
                f"the {kind} {typed} is outside this project's work trees, so resuming will not check it"
            )
            continue
        folder = next(
            (one for one in (*candidates, *inside) if one in inside and os.path.exists(one)),
            inside[0],
        )
        found.append(_look(places, kind, places.name(folder)))
        if not found[-1]["exists"]:
            warnings.append(f"the {kind} {typed} does not exist")
    return found


def differences(places: Places, recorded: Iterable[JsonObject]) -> Iterator[tuple[str, str]]:
    """The kind of each place that is not as it was, and what became of it."""
    for was in recorded:
        kind, path = was["kind"], was["path"]
        now = _look(places, kind, path)
        if was["exists"] and not now["exists"]:
            same = [
                tree for tree in places.trees if tree.branch and tree.branch == was.get("branch")
            ]
            fate = (
                f"has vanished; its branch is checked out in {places.name(same[0].folder)}"
                if same
                else "has vanished"
            )
            yield kind, f"{path} {fate}"
        elif was["exists"] and _position(was) != _position(now):
            yield kind, f"{path} has moved from {_position(was)} to {_position(now)}"


def _look(places: Places, kind: str, path: str) -> JsonObject:
    folder = places.folder(path)
    found: JsonObject = {
        "kind": kind,
        "path": path,
        "exists": places.holds(folder) and os.path.exists(folder),
    }
    if kind != "worktree" or not found["exists"]:
        return found
    tree = next((tree for tree in places.trees if tree.folder == folder), None)
    if tree:
        return found | {"branch": tree.branch, "head": tree.head}
    # Another repository, as in a folder that holds several. No commit can bring a `.git`, so the user put it there.
    if os.path.exists(os.path.join(folder, ".git")):
        git = Git(folder, clean_environment())
        branch, head = (
            git.maybe("symbolic-ref", "-q", "--short", "HEAD"),
            git.maybe("rev-parse", "-q", "--verify", "HEAD"),
        )
        return found | {"branch": branch, "head": head}
    return found


def _position(place: JsonObject) -> str:
    return position(place) if place.get("branch") or place.get("head") else "a plain folder"
