"""What the store has noted about its remotes' refs. Hooks read it, so it imports little."""

import json
import os
from typing import NamedTuple

from git_cairn import system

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


def has_unkept(home: str, fetched: dict[str, str]) -> bool:
    """Whether any of these fetched refs has moved since its records were kept."""
    kept = load_notes(home).kept
    return any(kept.get(ref) != tip for ref, tip in fetched.items())
