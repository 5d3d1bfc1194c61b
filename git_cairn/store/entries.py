"""Entries as a view sees them, and the filters that narrow them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from git_cairn.errors import NoMatch
from git_cairn.git.worktree import paths_overlap
from git_cairn.records.entry import Entry, Row, fold
from git_cairn.store import rows
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line

MIN_PREFIX = 4
_COMMANDS = {"doc": "doc", "handoff": "handoff", "session": "session", "thought": "think"}
_FIRST_BATCH, _MAX_BATCH = 16, 2048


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
        places = (
            [body.get("source", "")] if is_tracked else (anchor.path for anchor in entry.anchors)
        )
        return (
            entry.kind in self.kinds
            and entry.forgotten == self.forgotten
            and (self.forgotten or entry.expired == self.expired)
            and (not self.types or entry.type in self.types)
            # Until it is revised, a scope's copy would only repeat its original.
            and (entry.scope in self.scopes if self.scopes else "copy_of" not in body)
            and (
                not self.tags
                or {tag.casefold() for tag in self.tags} <= {tag.casefold() for tag in entry.tags}
            )
            and (not is_tracked or body["tracked"] in self.tracked)
            and (not self.paths or paths_overlap(self.paths, places) or entry.id in self.moved)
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


def load_by_ids(store: Store, view: View, ids: Iterable[str]) -> dict[str, Entry]:
    """Those that the view sees, forgotten and expired ones included."""
    grouped = rows.group_by_id(rows.select(store.db, f"r.id {IN_JSON_ARRAY}", [to_json_array(ids)]))
    return {
        entry_id: entry
        for entry_id, found in grouped.items()
        if (entry := _seen(store, view, found))
    }


def load_by_id(store: Store, view: View, entry_id: str) -> Entry | None:
    return load_by_ids(store, view, [entry_id]).get(entry_id)


def iter_current(
    store: Store, view: View, seqs: Iterable[int], filters: Filters
) -> Iterator[tuple[int, Entry]]:
    """Of these records, in this order, those that are the displayed revision (or its rival) of an admitted entry.

    It is lazy, and gives each entry once.
    """
    pending, size, given = iter(seqs), _FIRST_BATCH, set[str]()
    while batch := list(islice(pending, size)):
        size = min(2 * size, _MAX_BATCH)
        found = store.db.execute(
            f"SELECT seq, id, commit_id, wait FROM records WHERE seq {IN_JSON_ARRAY}",
            [to_json_array(batch)],
        )
        ids = {
            seq: entry_id
            for seq, entry_id, commit, wait in found
            if entry_id and view.sees(commit, wait)
        }
        folded = load_by_ids(store, view, set(ids.values()) - given)
        for seq in batch:
            entry = folded.get(ids.get(seq, ""))
            is_head = (
                entry
                and entry.id not in given
                and any(row.seq == seq for row in (entry.row, *entry.rivals))
            )
            if entry and is_head and filters.admits(entry):
                given.add(entry.id)
                yield seq, entry


def iter_newest(
    store: Store, view: View, filters: Filters, where: str = "1", values: Sequence[object] = ()
) -> Iterator[Entry]:
    """Lazily, by the time of their last revision. `where` is more SQL about `records r`."""
    sieve, sieved = filters.sql()
    query = f"SELECT r.seq FROM records r WHERE {sieve} AND ({where}) ORDER BY r.time DESC"
    cursor = store.db.execute(query, [*sieved, *values])
    return (entry for _, entry in iter_current(store, view, [seq for (seq,) in cursor], filters))


def iter_newest_among(
    store: Store, view: View, filters: Filters, seqs: Iterable[int]
) -> Iterator[Entry]:
    """Like `iter_newest`, for the entries whose displayed revision is one of these records."""
    return iter_newest(store, view, filters, f"r.seq {IN_JSON_ARRAY}", [to_json_array(seqs)])


def resolve_id(store: Store, typed: str, kinds: Sequence[str] = ("memory",)) -> str:
    """The whole ID, of an entry on any branch. Raises NoMatch."""
    query = f"SELECT DISTINCT id FROM records WHERE id >= ? AND id < ? AND +kind {IN_JSON_ARRAY} ORDER BY id LIMIT 11"
    typed, what = one_line(typed.encode(errors="replace").decode()), " or ".join(kinds)
    for prefix in dict.fromkeys((typed, typed.lower())):
        found: list[str] = [
            entry_id
            for (entry_id,) in store.db.execute(
                query, [prefix, prefix + "\x7f", to_json_array(kinds)]
            )
        ]
        if prefix in found or (len(found) == 1 and len(prefix) >= MIN_PREFIX):
            return found[0]
        if found and len(prefix) >= MIN_PREFIX:
            choices = load_by_ids(store, store.view_everything(), found[:10]).values()
            listing = "".join(f"\n  {entry.id}  {one_line(entry.text, 70)}" for entry in choices)
            raise NoMatch(f"{typed} could be more than one {what}; type more of it:{listing}")
    if len(typed) < MIN_PREFIX:
        raise NoMatch(
            f"no {what} has the ID {typed!r}; type at least {MIN_PREFIX} characters of one"
        )
    others = f"SELECT kind FROM records WHERE id >= ? AND id < ? AND +kind {IN_JSON_ARRAY} LIMIT 1"
    if other := store.db.execute(
        others, [typed.lower(), typed.lower() + "\x7f", to_json_array(_COMMANDS)]
    ).fetchone():
        raise NoMatch(
            f"{typed} is a {other[0]}, not a {what}; see `git cairn help {_COMMANDS[other[0]]}`"
        )
    raise NoMatch(
        f"no {what} has the ID {typed[:80]}; `git cairn list --all-branches` shows what there is"
    )


def find(
    store: Store, typed: str, kinds: Sequence[str] = ("memory",), *, anywhere: bool = False
) -> Entry:
    """The entry as the work tree sees it or, if it does not and `anywhere` will do, as any branch does."""
    entry_id = resolve_id(store, typed, kinds)
    if entry := load_by_id(store, store.view, entry_id):
        return entry
    elsewhere = load_by_id(store, store.view_everything(), entry_id)
    if elsewhere and anywhere:
        return elsewhere
    branch = one_line(elsewhere.body.get("branch", "")) if elsewhere else ""
    raise NoMatch(
        f"{entry_id} is not visible here{f' (it was written on {branch})' if branch else ''};"
        f" switch branch, or bring it here with `git cairn attach {entry_id}`"
    )


def _seen(store: Store, view: View, found: list[Row]) -> Entry | None:
    entry = fold([row for row in found if view.sees(row.commit, row.wait)])
    if entry and entry.forgotten:
        alive = (_seen(store, second, found) for second in view.fallback_views)
        return next((other for other in alive if other and not other.forgotten), entry)
    return (
        entry._replace(commit=view.home_of(store.db, entry.commit))
        if entry and entry.commit
        else entry
    )
