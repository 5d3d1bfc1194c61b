"""Why some code is as it is: what is anchored there, and what came with the commits that wrote it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn.code.anchors import specs
from git_cairn.code.anchors.anchorer import Anchorer
from git_cairn.code.anchors.files import Files
from git_cairn.code.drift import check, commits, stale
from git_cairn.code.drift.commits import Commit
from git_cairn.git.worktree import paths_overlap
from git_cairn.records.entry import Anchor, Entry
from git_cairn.records.format import JsonObject
from git_cairn.sessions import trail
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.links import graph
from git_cairn.store.store import Store

DEFAULT_LIMIT = 10
_WIDE = 10**9


class Why(NamedTuple):
    place: Anchor
    anchored: list[Entry]
    """The most narrowly anchored first."""
    from_commits: list[Entry]
    sessions: list[Entry]
    commits: list[Commit]
    uncommitted: bool
    """Whether some of it has not been committed."""
    more: int
    """How many memories and sessions the limit left out."""

    def as_json(self) -> JsonObject:
        ways = (("anchor", self.anchored), ("commit", self.from_commits))
        return {
            "path": self.place.path,
            "symbol": self.place.symbol,
            "lines": self.place.lines,
            "uncommitted": self.uncommitted,
            "memories": [{**entry.as_json(), "via": via} for via, found in ways for entry in found],
            "sessions": [entry.as_json() for entry in self.sessions],
            "commits": [commit.as_json() for commit in self.commits],
            "more": self.more,
        }


def explain_code(store: Store, typed: str, limit: int = DEFAULT_LIMIT) -> Why:
    """`limit` holds for each list. Raises Rejected."""
    repo, view, anchorer = store.repo, store.view, Anchorer(store)
    spec = _place(store, typed, anchorer.files)
    symbol, lines = (
        specs.locate_in_source(spec, anchorer.read_source(spec.path), widen=False)
        if spec.symbol or spec.lines
        else (None, None)
    )
    place = Anchor(spec.path, symbol, lines)
    touching, uncommitted = _touching(store, anchorer.files, spec._replace(lines=lines), limit)
    distances = [
        (_distance(entry, place), entry) for entry in stale.list_at_paths(store, view, [spec.path])
    ]
    anchored = [
        entry
        for distance, entry in sorted(distances, key=lambda pair: pair[0])
        if distance < 3 * _WIDE
    ]
    shown = {entry.id for entry in anchored}
    memories = [
        entry for entry in _of_commits(store, touching, uncommitted) if entry.id not in shown
    ]
    sessions = [session.entry for session in trail.find_by_commits(store, touching)]
    return Why(
        *(place, anchored[:limit], check.check(store, view, memories[:limit]), sessions[:limit]),
        *(list(commits.describe_commits(repo.git, touching).values()), uncommitted),
        sum(len(found[limit:]) for found in (anchored, memories, sessions)),
    )


def _place(store: Store, typed: str, files: Files) -> specs.Spec:
    """A path that has been deleted still has a history, which ends with the reason."""
    try:
        return specs.read(typed, files)
    except specs.Absent as absent:
        if commits.list_touching_path(store.repo, absent.path, directory=True, limit=1):
            store.warnings.append(f"{absent.path} is no longer here, so this is its history")
            return specs.Spec(absent.path)
        raise


def _touching(store: Store, files: Files, spec: specs.Spec, limit: int) -> tuple[list[str], bool]:
    if spec.lines and (
        blamed := commits.list_touching_lines(store.repo, spec.path, spec.lines, limit)
    ):
        return blamed
    touching = commits.list_touching_path(
        store.repo, spec.path, directory=spec.directory, limit=limit
    )
    if spec.lines and touching:
        store.warnings.append(
            "git cannot blame these lines, as in a partial clone, so the commits are the whole file's"
        )
    return touching, paths_overlap([spec.path], files.footing[1]) or not touching


def _distance(entry: Entry, place: Anchor) -> int:
    """Lines come before their file, and a file before its folders; what is elsewhere in the file comes last."""
    return min(_width(anchor, place) for anchor in entry.anchors)


def _width(anchor: Anchor, place: Anchor) -> int:
    if not paths_overlap([anchor.path], [place.path]):
        return 3 * _WIDE
    if anchor.lines and place.lines:
        apart = (
            anchor.state == "gone"
            or anchor.lines[1] < place.lines[0]
            or place.lines[1] < anchor.lines[0]
        )
        return 3 * _WIDE if apart else min(anchor.lines[1] - anchor.lines[0], _WIDE - 1)
    return _WIDE if anchor.path == place.path else 2 * _WIDE - len(anchor.path)


def _of_commits(store: Store, touching: Sequence[str], uncommitted: bool) -> list[Entry]:
    """In the order of the commits. A squashed or rebased commit answers for those whose work it carries."""
    db, ids = store.db, list[str]()
    if uncommitted:
        ids += [
            found
            for (found,) in db.execute(
                "SELECT id FROM records WHERE wait IS NOT NULL ORDER BY time DESC"
            )
        ]
    query = f"SELECT id FROM records WHERE commit_id {IN_JSON_ARRAY} AND +kind = 'memory' ORDER BY time DESC"
    for commit in touching:
        ids += [
            found
            for (found,) in db.execute(query, [to_json_array(graph.list_origins(db, [commit]))])
        ]
    seen = entries.load_by_ids(store, store.view, ids)
    return [
        seen[name] for name in dict.fromkeys(ids) if name in seen and Filters().admits(seen[name])
    ]
