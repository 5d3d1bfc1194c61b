"""What a sync did, and what it left for later."""

from collections.abc import Iterable
from typing import NamedTuple

from git_cairn.records.format import JsonObject
from git_cairn.text import pluralize

_NOUNS = {
    "memory": ("memory", "memories"),
    "handoff": ("handoff",),
    "session": ("session",),
    "doc": ("doc section",),
}


class Report(NamedTuple):
    """It counts entries, such as memories; only `erased` counts records."""

    remote: str
    fetched: int = 0
    published: int = 0
    restored: int = 0
    held_back: int = 0
    taken_in: int = 0
    erased: int = 0
    behind: bool = False
    """After a dry run: whether there is something to fetch."""
    fetched_kinds: tuple[tuple[str, int], ...] = ()
    published_kinds: tuple[tuple[str, int], ...] = ()
    waiting: int = 0
    """Those whose commit has not been made yet."""
    corrections: int = 0
    """Those that the team has, and whose revision or forgetting is held back or waits."""
    correction_branches: tuple[str, ...] = ()
    pushes_elsewhere: bool = False
    """Whether the remote's push URL leads to another repository than the one fetched from."""

    def as_json(self) -> JsonObject:
        kinds = {
            "fetched_kinds": dict(self.fetched_kinds),
            "published_kinds": dict(self.published_kinds),
        }
        return {**self._asdict(), **kinds}


def describe_counts(kinds: Iterable[tuple[str, int]]) -> str:
    """Return a phrase such as "2 memories and 1 handoff"."""
    counts = dict(kinds)
    named = [pluralize(counts.pop(kind), *noun) for kind, noun in _NOUNS.items() if kind in counts]
    if counts:
        named.append(pluralize(sum(counts.values()), "other record"))
    return " and ".join(named)
