"""Why some code is as it is: what is anchored there, and what came with its commits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from git_cairn.code.anchors import specs
from git_cairn.code.anchors.anchorer import Anchorer
from git_cairn.code.anchors.files import Files
from git_cairn.code.drift import commits, stale, verdicts
from git_cairn.code.drift.commits import Commit
from git_cairn.git.worktree import paths_overlap
from git_cairn.history.search import Hit
from git_cairn.memories.coverage import list_applying_to
from git_cairn.recall.commits import EXPLAINING, explain_place
from git_cairn.records.entry import Anchor, Entry
from git_cairn.records.format import JsonObject
from git_cairn.sessions import trail
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.queries.search import list_memory_ids_of_commit, list_waiting_ids
from git_cairn.store.store import Store

DEFAULT_LIMIT = 10
# How closely an anchor fits a place, closest first.
_ON_LINES, _ON_FILE, _ON_FOLDER = range(3)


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
    history: list[Hit]
    """The dead ends there, then the commits that best explain it, however old."""

    @property
    def further_history(self) -> list[Hit]:
        """The part of `history` that adds something to `commits`."""
        listed = {commit.id for commit in self.commits}
        return [hit for hit in self.history if hit.reverts or hit.commit.id not in listed]

    def as_json(self) -> JsonObject:
        anchored = [{**entry.as_json(), "via": "anchor"} for entry in self.anchored]
        from_commits = [{**entry.as_json(), "via": "commit"} for entry in self.from_commits]
        return {
            "path": self.place.path,
            "symbol": self.place.symbol,
            "lines": self.place.lines,
            "uncommitted": self.uncommitted,
            "memories": anchored + from_commits,
            "sessions": [entry.as_json() for entry in self.sessions],
            "commits": [commit.as_json() for commit in self.commits],
            "history": [hit.as_json() for hit in self.history],
            "more": self.more,
        }


def explain_code(store: Store, typed: str, limit: int = DEFAULT_LIMIT) -> Why:
    """Return what is known of a place in the code, at most `limit` of each. Raises Rejected."""
    anchorer = Anchorer(store)
    spec = _parse_place(store, typed, anchorer)
    place = Anchor(spec.path)
    if spec.symbol or spec.lines:
        symbol, lines = specs.locate_in_source(spec, anchorer.read_source(spec.path), widen=False)
        place = Anchor(spec.path, symbol, lines)
    spec = spec._replace(lines=place.lines)
    commit_ids, uncommitted = _find_commits(store, anchorer.files, spec, limit)
    anchored = _list_anchored(store, place)
    anchored_ids = {entry.id for entry in anchored}
    from_commits = [
        entry
        for entry in _list_memories_of_commits(store, commit_ids, uncommitted)
        if entry.id not in anchored_ids
    ]
    sessions = [session.entry for session in trail.find_by_commits(store, commit_ids)]
    return Why(
        place=place,
        anchored=anchored[:limit],
        from_commits=verdicts.check_entries(store, store.view, from_commits[:limit]),
        sessions=sessions[:limit],
        commits=list(commits.describe_commits(store, commit_ids).values()),
        uncommitted=uncommitted,
        more=len(anchored[limit:]) + len(from_commits[limit:]) + len(sessions[limit:]),
        history=explain_place(store, place, min(limit, EXPLAINING)),
    )


def _parse_place(store: Store, typed: str, anchorer: Anchorer) -> specs.Spec:
    """Parse a typed place. A deleted path is accepted, since its history ends with the reason."""
    try:
        return anchorer.read_spec(typed)
    except specs.Absent as absent:
        if commits.list_touching_path(store.repo, absent.path, directory=True, limit=1):
            store.warnings.append(f"{absent.path} is no longer here, so this is its history")
            return specs.Spec(absent.path)
        raise


def _find_commits(
    store: Store, files: Files, spec: specs.Spec, limit: int
) -> tuple[list[str], bool]:
    """Return the commits that wrote the code, and whether some of it is not committed."""
    if spec.lines:
        blamed = commits.list_touching_lines(store.repo, spec.path, spec.lines, limit)
        if blamed:
            return blamed
    commit_ids = commits.list_touching_path(
        store.repo, spec.path, directory=spec.directory, limit=limit
    )
    if spec.lines and commit_ids:
        store.warnings.append(
            "git cannot blame these lines, as in a partial clone,"
            " so the commits are the whole file's"
        )
    is_modified = paths_overlap([spec.path], files.baseline.dirty)
    return commit_ids, is_modified or not commit_ids


def _list_anchored(store: Store, place: Anchor) -> list[Entry]:
    """Return the memories anchored at the place, the narrowest first, then those about it."""
    ranked = []
    for entry in stale.list_at_paths(store, store.view, [place.path]):
        fits = [_measure_fit(anchor, place) for anchor in entry.anchors]
        closest = min(filter(None, fits), default=None)
        if closest:
            ranked.append((closest, entry))
    ranked.sort(key=lambda pair: pair[0])
    anchored = {entry.id: entry for _, entry in ranked}
    applying = list_applying_to(store, store.view, [place.path])
    loosely_tied = [entry for entry in applying if entry.id not in anchored]
    return [*anchored.values(), *verdicts.check_entries(store, store.view, loosely_tied)]


def _measure_fit(anchor: Anchor, place: Anchor) -> tuple[int, int] | None:
    """Return a key by which closer anchors sort first, or None for one that is elsewhere."""
    if not paths_overlap([anchor.path], [place.path]):
        return None
    if anchor.lines and place.lines:
        first, last = anchor.lines
        if anchor.state == "gone" or last < place.lines[0] or place.lines[1] < first:
            return None
        return _ON_LINES, last - first
    if anchor.path == place.path:
        return _ON_FILE, 0
    return _ON_FOLDER, -len(anchor.path)


def _list_memories_of_commits(
    store: Store, commit_ids: Sequence[str], uncommitted: bool
) -> list[Entry]:
    """Return the memories written with these commits, in the order of the commits."""
    ids = list_waiting_ids(store) if uncommitted else []
    for commit in commit_ids:
        ids += list_memory_ids_of_commit(store, commit)
    visible = entries.load_by_ids(store, store.view, ids)
    ordered = [visible[entry_id] for entry_id in dict.fromkeys(ids) if entry_id in visible]
    return list(filter(Filters().admits, ordered))
