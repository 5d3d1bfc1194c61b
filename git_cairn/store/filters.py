"""Narrowing entries by what they say of themselves."""

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn.git.worktree import overlap
from git_cairn.records.entry import Entry


class Filters(NamedTuple):
    """An entry must have every tag, and one of the types, paths and scopes."""

    kinds: Sequence[str] = ("memory",)
    types: Sequence[str] = ()
    tags: Sequence[str] = ()
    paths: Sequence[str] = ()
    """From the root. A folder matches what is anchored under it, and a file what is anchored to its folder."""
    scopes: Sequence[str] = ()
    author: str | None = None
    agent: str | None = None
    session: str | None = None
    since: str | None = None
    until: str | None = None
    """Both are stored times, compared with the last revision's."""
    forgotten: bool = False
    expired: bool = False
    """These two ask for only the entries that are otherwise left out."""
    tracked: frozenset[str] = frozenset()
    """The versions of tracked docs that the view has: see docs/tracked.py."""
    moved: frozenset[str] = frozenset()
    """The IDs of entries whose code has moved to one of `paths`."""

    def admits(self, entry: Entry) -> bool:
        body = entry.body
        is_tracked = entry.kind == "doc" and "tracked" in body
        places = [body.get("source", "")] if is_tracked else (anchor.path for anchor in entry.anchors)
        return (
            entry.kind in self.kinds
            and entry.forgotten == self.forgotten
            and (self.forgotten or entry.expired == self.expired)
            and (not self.types or entry.type in self.types)
            # Until it is revised, a scope's copy would only repeat its original.
            and (entry.scope in self.scopes if self.scopes else "copy_of" not in body)
            and (not self.tags or {tag.casefold() for tag in self.tags} <= {tag.casefold() for tag in entry.tags})
            and (not is_tracked or body["tracked"] in self.tracked)
            and (not self.paths or overlap(self.paths, places) or entry.id in self.moved)
            and (not self.author or self.author.casefold() in body["author"].casefold())
            and (not self.agent or self.agent.casefold() == body.get("agent", "").casefold())
            and (not self.session or _is_session(self.session, body.get("session", "")))
            and (not self.since or entry.updated >= self.since)
            and (not self.until or entry.updated < self.until)
        )

    def sql(self) -> tuple[str, list[str]]:
        """A quick first sieve over `records r`; `admits` has the last word."""
        clauses, values = [f"r.kind IN ({', '.join('?' * len(self.kinds))})"], [*self.kinds]
        for column, wanted in (("coalesce(r.type, r.kind)", self.types), ("r.scope", self.scopes)):
            if wanted:
                clauses.append(f"{column} IN ({', '.join('?' * len(wanted))})")
                values += wanted
        for comparison, time in ((">=", self.since), ("<", self.until)):
            if time:
                clauses.append(f"r.time {comparison} ?")
                values.append(time)
        return " AND ".join(clauses), values


def _is_session(typed: str, session: str) -> bool:
    return session.startswith(typed) or session.partition(":")[2].startswith(typed)
