"""What a range of commits makes stale, teaches and touches. Only what the team can see is ever included."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from git_cairn.code.drift import stale
from git_cairn.errors import CairnError
from git_cairn.git.repository import Repository, split_range
from git_cairn.handoffs import lookup
from git_cairn.handoffs.handoff import Handoff
from git_cairn.memories import selection
from git_cairn.records.entry import Entry, Row, fold
from git_cairn.records.format import JsonObject, derive_id
from git_cairn.records.revision import SHARED
from git_cairn.review import relevance
from git_cairn.store import entries, rows
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.ledger.files import OUTBOX
from git_cairn.store.ledger.locations import FETCHED, OWN, SEEN, SESSIONS
from git_cairn.store.store import Store
from git_cairn.store.view import View

if TYPE_CHECKING:
    from git_cairn.code.drift.explanation import Stale

COUNTED = ("stale", "added", "revised", "forgotten", "related", "handoffs", "sessions")


class Revision(NamedTuple):
    entry: Entry
    before: Entry

    @property
    def reworded(self) -> bool:
        return self.entry.text != self.before.text

    def as_json(self) -> JsonObject:
        return {**self.entry.as_json(), "previous": self.before.text}


class Forgetting(NamedTuple):
    entry: Entry
    by: Entry
    """The `forget` record."""

    @property
    def why(self) -> str | None:
        return self.by.body.get("why")

    def as_json(self) -> JsonObject:
        return {**self.entry.as_json(), "why": self.why, "forgotten_by": self.by.body["author"]}


class Review(NamedTuple):
    base: str
    head: str
    stale: list[Stale]
    added: list[Entry]
    revised: list[Revision]
    forgotten: list[Forgetting]
    related: list[Entry]
    """Still valid, and about the touched code. Best first."""
    handoffs: list[Handoff]
    sessions: list[Entry]

    @property
    def counts(self) -> dict[str, int]:
        return {name: len(getattr(self, name)) for name in COUNTED}

    @property
    def is_empty(self) -> bool:
        return not any(self.counts.values())

    def as_json(self) -> JsonObject:
        lists = {name: [one.as_json() for one in getattr(self, name)] for name in COUNTED}
        return {"base": self.base, "head": self.head, **lists}


def build_review(store: Store, typed: str) -> Review:
    """As a forge compares a branch: from the merge base, whichever kind of range is typed."""
    repo = store.repo
    left, _, right = split_range(typed)
    target, head = repo.resolve(left), repo.resolve(right)
    return of_branch(store, target, head, _branch_of(repo, right, head))


def _branch_of(repo: Repository, typed: str, commit: str) -> str | None:
    """The one that was typed or else, as on a CI's detached HEAD, the only one whose tip this is."""
    named = repo.git.maybe(
        "rev-parse", "-q", "--verify", "--symbolic-full-name", "--end-of-options", typed
    )
    tips = {ref for ref, tip in repo.refs("refs/heads", "refs/remotes").items() if tip == commit}
    names = {
        ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]
        for ref in tips & {named} or tips
    } - {"HEAD"}
    return names.pop() if len(names) == 1 else None


def of_branch(store: Store, target: str, head: str, branch: str | None) -> Review:
    """`target` is the commit that `head` would be merged into. `branch` is the name under which it was worked on."""
    base = store.repo.git.maybe("merge-base", target, head)
    if not base:
        raise CairnError(
            f"{target[:12]} and {head[:12]} share no history here; if this clone is shallow, deepen it"
        )
    before, after = store.view_of([base]), store.view_of([head])
    # The target may have gained memories since the branch was cut, and the merge would make those stale too.
    merged = (after if target == base else store.view_of([head, target]))._replace(commit=head)
    outdated = _shared(stale.list_between(store, base, head, merged))
    commits = sorted(before.reach.hidden - after.reach.hidden)
    # The default branch is nobody's change, and a branch with no commit of its own has no pull request.
    branch = None if branch == store.repo.default_branch or base == head else branch
    unbounded = _written_everywhere(store, base, head, branch)
    added, revised, forgotten = _written(store, before, after, commits, unbounded)
    told = {entry.id for entry in (*outdated, *added, *(revision.entry for revision in revised))}
    related = [
        entry
        for entry in _shared(relevance.still_valid(store, merged, base, head))
        if entry.id not in told
    ]
    return Review(
        *(base, head, stale.explain(store, merged, outdated), added, revised, forgotten, related),
        _handoffs(store, commits, branch),
        list(_digests(store, commits)),
    )


def _shared(found: list[Entry]) -> list[Entry]:
    return [entry for entry in found if entry.scope == SHARED]


def _written_everywhere(store: Store, base: str, head: str, branch: str | None) -> set[str]:
    """The names of the branch's records that no commit bounds: those that say so, and those in its outbox."""
    git = store.repo.git
    packed = git.fields(
        "diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", base, head, "--", f":/{OUTBOX}"
    )
    query = f"SELECT name FROM records WHERE commit_id IS NULL AND name {IN_JSON_ARRAY}"
    found = store.db.execute(
        query, [to_json_array(PurePosixPath(path).stem for path in packed)]
    ).fetchall()
    if branch:
        # An earlier branch may have had the same name. A rebase moves the base, but keeps the authors' times.
        times = git.text(
            "log", "--no-show-signature", "--format=%at", f"{base}..{head}", "--"
        ).split()
        began = min(
            map(
                int,
                [*times, git.text("log", "-1", "--no-show-signature", "--format=%ct", base, "--")],
            )
        )
        query = (
            "SELECT name FROM records WHERE commit_id IS NULL AND time >= strftime('%Y-%m-%dT%H:%M:%S', ?, 'unixepoch')"
            " AND json_extract(body, '$.branch_hash') = ?"
        )
        found += store.db.execute(query, [began, derive_id(branch)])
    return {name for (name,) in found}


def _written(
    store: Store, before: View, after: View, commits: list[str], unbounded: set[str]
) -> tuple[list[Entry], list[Revision], list[Forgetting]]:
    """The net effect: a memory that the branch both added and forgot is in none of them."""
    ours = f"SELECT seq FROM records WHERE commit_id {IN_JSON_ARRAY} UNION SELECT seq FROM records WHERE name {IN_JSON_ARRAY}"
    where = f"r.seq IN ({ours}) AND +r.kind IN ('memory', 'forget', 'unforget') AND r.scope = ? ORDER BY r.time"
    written = rows.group_by_id(
        rows.select(store.db, where, [to_json_array(commits), to_json_array(unbounded), SHARED])
    )
    # Without any revision that moved one to a private scope.
    shared = rows.select(
        store.db, f"r.id {IN_JSON_ARRAY} AND +r.scope = ?", [to_json_array(written), SHARED]
    )
    then = _as_seen(store, before, [row for row in shared if row.name not in unbounded])
    now = _as_seen(store, after, shared)
    added, revised, forgotten = [], [], []
    for entry in selection.with_drift(store, after, (now[name] for name in written if name in now)):
        old = then.get(entry.id)
        if old is None or old.forgotten:
            added += [] if entry.forgotten or entry.expired else [entry]
        elif entry.forgotten:
            forgets = [row for row in written[entry.id] if row.kind == "forget"]
            forgotten += [Forgetting(entry, Entry(row)) for row in forgets[-1:]]
        elif entry.row.name != old.row.name:
            revised.append(Revision(entry, old))
    return added, revised, forgotten


def _as_seen(store: Store, view: View, found: list[Row]) -> dict[str, Entry]:
    folded = map(
        fold, rows.group_by_id(row for row in found if view.sees(row.commit, row.wait)).values()
    )
    return {
        entry.id: entry._replace(commit=entry.commit and view.home_of(store.db, entry.commit))
        for entry in folded
        if entry and entry.kind == "memory"
    }


def _handoffs(store: Store, commits: list[str], branch: str | None) -> list[Handoff]:
    """Those of the branch by name or, where it has none, those that were saved on its own commits."""
    found = (
        [one for one in lookup.list_handoffs(store, branch=branch, limit=None) if not one.private]
        if branch
        else []
    )
    found = found or lookup.list_on_commits(store, commits)
    return [
        one._replace(rivals=tuple(r for r in one.rivals if not r.private))
        for one in found
        if not one.private
    ]


def _digests(store: Store, commits: list[str]) -> Iterator[Entry]:
    """Published to the project's own remote: those that went to a remote for sessions may have other readers."""
    remote = store.settings.remote
    ledgers = [
        f"shared:{folder}{SESSIONS}" for folder in (OWN, f"{FETCHED}{remote}/", f"{SEEN}{remote}/")
    ]
    published = f"SELECT 1 FROM held JOIN sources s USING (source) WHERE seq = r.seq AND s.name {IN_JSON_ARRAY}"
    mentioning = f"SELECT seq FROM edges WHERE role = 'mentions' AND key {IN_JSON_ARRAY}"
    tied = f"SELECT seq FROM records WHERE commit_id {IN_JSON_ARRAY} UNION {mentioning}"
    where = f"r.seq IN ({tied}) AND +r.kind = 'session' AND EXISTS ({published}) ORDER BY r.created"
    grouped = rows.group_by_id(
        rows.select(
            store.db,
            where,
            [to_json_array(commits), to_json_array(commits), to_json_array(ledgers)],
        )
    )
    living = entries.load_by_ids(store, View(), grouped)
    for session_id, found in grouped.items():
        if (entry := fold(found)) and session_id in living and not living[session_id].forgotten:
            yield entry
