"""Clones whose own ledgers a plain `git fetch` overwrites, as after `git clone --mirror`."""

from fnmatch import fnmatchcase

from git_cairn.git.settings import Settings
from git_cairn.store.ledger.locations import OWN, SEEN, Ledger


def is_overwritten_by_fetch(settings: Settings, ref: str) -> bool:
    for key, refspecs in settings.config.items():
        if key.startswith("remote.") and key.endswith(".fetch"):
            destinations = [refspec.partition(":")[2] for refspec in refspecs]
            if any(fnmatchcase(ref, destination) for destination in destinations):
                return True
    return False


def locate_copy(ref: str) -> Ledger:
    """Return where such a clone keeps a second copy of what it writes to one of its ledgers."""
    return Ledger("private", f"{SEEN}written-here/{ref.removeprefix(OWN)}")
