"""The revisions by which a person is likely to look at memory."""

from __future__ import annotations

from typing import NamedTuple

from git_cairn.records.format import JsonObject
from git_cairn.store.store import Store

_KINDS = {"heads": "branch", "remotes": "remote", "tags": "tag"}


class Branch(NamedTuple):
    name: str
    """As short as git can make it without ambiguity."""
    kind: str
    current: bool

    def as_json(self) -> JsonObject:
        return self._asdict()


def list_branches(store: Store) -> list[Branch]:
    """Return local branches, remote ones and tags, most recent first."""
    if not store.in_repository:
        return []
    layout = "--format=%(refname) %(refname:short) %(symref)"
    prefixes = [f"refs/{folder}" for folder in _KINDS]
    listing = store.repo.git.text("for-each-ref", "--sort=-creatordate", layout, *prefixes)
    branches = []
    for line in filter(None, listing.split("\n")):
        ref, short_name, symbolic_target = line.split(" ")
        if not symbolic_target:
            is_current = ref == f"refs/heads/{store.repo.branch}"
            branches.append(Branch(short_name, _KINDS[ref.split("/")[1]], is_current))
    return branches
