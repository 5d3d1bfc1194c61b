"""What the store has noted about its remotes' refs. Every command reads it, so it imports little."""

import json
import os
from typing import NamedTuple

from git_cairn import system
from git_cairn.store.ledger.locations import FETCHED, SEEN, is_indexed

_FILE = "seen.json"


class SeenNotes(NamedTuple):
    addresses: dict[str, str]
    """By label, the repository on which the records under that label were seen."""
    feeds: dict[str, list[str]]
    """By label, the repositories from which a plain `git fetch` may have filled its refs."""
    kept: dict[str, str]
    """By fetched ref, the last commit whose records were kept."""
    outdated_tips: dict[str, list[str]]
    """By remote, the commits of its remote-tracking branches when its address last changed."""


def load_notes(home: str) -> SeenNotes:
    try:
        with open(os.path.join(home, _FILE), "rb") as file:
            stored = json.load(file)
        return SeenNotes._make(dict(stored[field]) for field in SeenNotes._fields)
    except (OSError, ValueError, TypeError, KeyError):
        return SeenNotes({}, {}, {}, {})


def save_notes(home: str, notes: SeenNotes) -> None:
    system.write_atomically(os.path.join(home, _FILE), json.dumps(notes._asdict()).encode())


def has_unkept(home: str, refs: dict[str, str]) -> bool:
    """Whether a plain `git fetch` may have brought records that nothing else holds."""
    differing = [
        ref
        for ref, tip in refs.items()
        if ref.startswith(FETCHED)
        and is_indexed(ref)
        and refs.get(SEEN + ref.removeprefix(FETCHED)) != tip
    ]
    if not differing:
        return False
    kept = load_notes(home).kept
    return any(kept.get(ref) != refs[ref] for ref in differing)
