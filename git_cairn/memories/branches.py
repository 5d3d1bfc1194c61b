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
    """Local branches, remote ones and tags, most recent first."""
    if not store.in_repository:
        return []
    form = "--format=%(refname) %(refname:short) %(symref)"
    refs = store.repo.git.text(
        "for-each-ref", "--sort=-creatordate", form, *(f"refs/{place}" for place in _KINDS)
    )
    return [
        Branch(short, _KINDS[ref.split("/")[1]], ref == f"refs/heads/{store.repo.branch}")
        for ref, short, target in (line.split(" ") for line in refs.split("\n") if line)
        if not target
    ]
