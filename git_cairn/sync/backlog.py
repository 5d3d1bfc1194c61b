"""Which of this clone's records a remote lacks, and which of those may go: none ahead of its code."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from git_cairn.git import history
from git_cairn.records.format import JsonObject, RawRecord
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.index.intake import PURGED, UNKNOWN
from git_cairn.store.ledger.locations import HANDOFFS, MEMORIES, SESSIONS
from git_cairn.store.links import graph
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.sync import backlog_cache, sources

_FORGETTINGS = ("forget", "unforget")
# A link that somebody asked for goes even before any published record needs it.
_DELIBERATE = ("merge", "hand")


class Pending(NamedTuple):
    ledger: str
    seq: int
    name: str
    kind: str
    id: str | None
    about: str | None
    commit: str | None
    wait: int | None


class Code(NamedTuple):
    """What a remote has of the code, as far as this clone has those commits too."""

    branches: Collection[str]
    tips: Sequence[str]


class Held:
    """The names of the records in some sources."""

    def __init__(self, db: sqlite3.Connection, numbers: list[int]) -> None:
        self.db, self.sql = db, sources.held_by(numbers)

    def __contains__(self, name: object) -> bool:
        return (
            self.db.execute(
                f"SELECT 1 FROM records r WHERE name = ? AND {self.sql}", [name]
            ).fetchone()
            is not None
        )


def unpublished(store: Store, remote: str, also: Iterable[int] = ()) -> list[Pending]:
    """`also` are sources whose records count as this clone's own."""
    db, also = store.db, list(also)
    # Under the lock, no source can come into being between reading the numbers and using them.
    with store.index.lock():
        ours = [*sources.own(db), *also]
        is_pending = (
            f"{sources.held_by(ours)} AND NOT {sources.held_by(sources.fetched(db, remote))}"
        )
        among = (
            backlog_cache.table(db, remote, is_pending)
            if remote == store.settings.remote and not also
            else "records"
        )
        query = f"""
            SELECT s.name, r.seq, r.name, r.kind, r.id, r.about, r.commit_id, r.wait
            FROM {among} CROSS JOIN records r USING (seq) CROSS JOIN held USING (seq)
            CROSS JOIN sources s USING (source)
            WHERE +source {IN_JSON_ARRAY} AND +r.kind != ? AND {is_pending}"""
        rows = db.execute(query, [to_json_array(ours), PURGED]).fetchall()
    found = {row[0]: Pending(source.rpartition("/")[2], *row) for source, *row in rows}
    return [
        one for one in found.values() if one.ledger != SESSIONS or remote == store.settings.remote
    ]


def publishable(store: Store, remote: str, code: Code, pending: Sequence[Pending]) -> list[Pending]:
    """Working that out may find more links: ask for what is pending after `store.view_of(code.tips)`."""
    view, theirs = store.view_of(code.tips), Held(store.db, sources.fetched(store.db, remote))
    going = [
        one
        for one in pending
        if one.ledger == SESSIONS or one.kind in ("tombstone", "unlink", "landing")
    ]
    if handoffs := [one for one in pending if one.ledger == HANDOFFS and one.kind != UNKNOWN]:
        from git_cairn.handoffs import publication

        allowed = publication.select_publishable(store, code.branches, view, theirs)
        going += [one for one in handoffs if one.name in allowed]
    if code.branches or code.tips:
        going += _entries(store, view, theirs, [one for one in pending if one.ledger == MEMORIES])
        going += _placings(store, view, code, theirs, going, pending)
    return list({one.seq: one for one in going}.values())


def entries_among(pending: Iterable[Pending]) -> set[str]:
    return {one.id for one in pending if one.id}


def held_back(pending: Sequence[Pending]) -> set[str]:
    """The entries that will go once their code does. A handoff that was removed before it went never will."""
    kinds = {(one.id, one.kind) for one in pending if one.ledger == HANDOFFS}
    withdrawn = {entry for entry, kind in kinds if kind == "forget" and (entry, "handoff") in kinds}
    return entries_among(one for one in pending if one.wait is None and one.id not in withdrawn)


def records(db: sqlite3.Connection, chosen: Iterable[Pending]) -> list[RawRecord]:
    """Their bodies are left unparsed, since they are only to be written."""
    rows = db.execute(
        f"SELECT name, body FROM records WHERE seq {IN_JSON_ARRAY}",
        [to_json_array(one.seq for one in chosen)],
    )
    return [RawRecord(name, body.encode(), {}) for name, body in rows]


def carrying(
    db: sqlite3.Connection, commits: Iterable[str], held: str, going: Iterable[int] = ()
) -> set[str]:
    """Those of the commits on which a record shows that is `held` (SQL about `r`) or among the seqs `going`."""
    commits, leaving = set(commits), set(going)
    carriers = set()
    for commit in graph.list_origins(db, commits):
        query = f"""
            SELECT r.seq, {held} FROM records r WHERE commit_id = :commit UNION ALL
            SELECT r.seq, {held} FROM edges JOIN records r USING (seq) WHERE role = 'mentions' AND key = :commit"""
        if any(is_held or seq in leaving for seq, is_held in db.execute(query, {"commit": commit})):
            carriers.add(commit)
    return commits.intersection(graph.list_copies(db, carriers))


def _entries(store: Store, view: View, theirs: Held, pending: list[Pending]) -> list[Pending]:
    """What only speaks of an entry does not go ahead of it."""
    seen = [one for one in pending if (one.id or one.about) and view.sees(one.commit, one.wait)]
    revisions = [one for one in seen if one.id and one.kind not in _FORGETTINGS]
    others = [one for one in seen if not one.id or one.kind in _FORGETTINGS]
    query = f"SELECT id FROM records r WHERE id {IN_JSON_ARRAY} AND {theirs.sql}"
    there = entries_among(revisions).union(
        entry
        for (entry,) in store.db.execute(
            query, [to_json_array(one.id or one.about for one in others)]
        )
    )
    return revisions + [one for one in others if (one.id or one.about) in there]


def _placings(
    store: Store,
    view: View,
    code: Code,
    theirs: Held,
    going: list[Pending],
    pending: Sequence[Pending],
) -> list[Pending]:
    """A record that describes a commit goes when the remote has that commit's work, and some record needs it."""
    rest = {one.seq: one for one in pending if one.kind in ("link", "attach", "branch", UNKNOWN)}
    rows = store.db.execute(
        f"SELECT seq, body FROM records WHERE seq {IN_JSON_ARRAY}", [to_json_array(rest)]
    )
    bodies: dict[Pending, JsonObject] = {rest[seq]: json.loads(body) for seq, body in rows}
    commits = {one: _commit_of(one, body) for one, body in bodies.items()}
    # The view speaks only for the commits that records name.
    unnamed = {
        commit for one, commit in commits.items() if commit and one.kind in ("branch", UNKNOWN)
    }
    here = history.filter_present(store.repo.git, unnamed)
    unpushed = (unnamed - here).union(history.list_between(store.repo.git, here, code.tips))
    served = {
        one: body["from"] if one.kind == "link" else body["covers"]
        for one, body in bodies.items()
        if one.kind == "branch" or (one.kind == "link" and body["via"] not in _DELIBERATE)
    }
    needed = carrying(
        store.db,
        (c for some in served.values() for c in some),
        theirs.sql,
        (one.seq for one in going),
    )
    return [
        one
        for one, commit in commits.items()
        if (commit not in unpushed if one.kind in ("branch", UNKNOWN) else view.sees(commit, None))
        and (one not in served or not needed.isdisjoint(served[one]))
    ]


def _commit_of(one: Pending, body: JsonObject) -> str | None:
    """A record of an unknown kind is passed on, but if it names a commit as the known ones do, not ahead of that."""
    stamp = body.get("commit")
    commit = (
        body["head"]
        if one.kind == "branch"
        else stamp.get("id")
        if isinstance(stamp, dict)
        else None
    )
    return commit if isinstance(commit, str) and commit.isalnum() else None
