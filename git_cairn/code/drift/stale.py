"""Which memories a change to the code has affected.

A memory is affected if its anchored code has changed, or if it is outdated or doubtful, as it may
be through a constant or a helper. Every list has the outdated first, and then the newest.
"""

from __future__ import annotations

import os.path
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from git_cairn.code.anchors import tables
from git_cairn.code.anchors.files import Files, WorkTree, diff_trees
from git_cairn.code.anchors.paths import include_folders
from git_cairn.code.drift import candidates, check, verdicts
from git_cairn.code.drift.alarms import (
    sort_by_urgency,
)
from git_cairn.errors import CairnError
from git_cairn.records.entry import DOUBTFUL, OUTDATED, STALE, Entry
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line

if TYPE_CHECKING:
    from git_cairn.code.drift.excerpts import Excerpt
    from git_cairn.code.drift.explanation import Stale
MAX_IN_BRIEF_REPORT = 500
# The files in which git notes the commits that it is about to join, and what precedes each ID.
_INCOMING_COMMITS = {"MERGE_HEAD": "", "CHERRY_PICK_HEAD": "", "SQUASH_MSG": "commit "}


class Tally(NamedTuple):
    outdated: int = 0
    doubtful: int = 0
    stale: int = 0
    """Those whose anchored code has changed, whatever their verdict."""
    holding: int = 0
    """Those of the stale that still hold."""


def build_report(
    store: Store,
    revisions: str | None = None,
    *,
    staged: bool = False,
    at: str | None = None,
    paths: Sequence[str] = (),
    include_fresh: bool = False,
    wanted_verdicts: Collection[str] = (),
    is_brief: bool = False,
) -> list[Stale]:
    """Return what `drift` shows. The range, the revision and the paths are as they were typed.

    A brief report is for reading. It has no diff or commit for a memory that holds, and if it is
    of the whole store, only so many stale memories are judged.
    """
    repo = store.repo
    wanted = Filters(paths=[repo.path_from_root(path) for path in paths])
    ends = None if revisions is None else repo.range(revisions)
    if ends:
        view = store.view_at(ends[1])
    elif at is not None:
        view = store.view_at(at)
    else:
        view = store.view
    if paths:
        _warn_of_unknown_paths(store, view, wanted.paths)

    if staged:
        memories = list_staged(store, include_fresh=include_fresh)
    elif ends and not include_fresh:
        memories = list_between(store, *ends, view)
    elif is_brief and not (paths or include_fresh):
        memories = _list_first_affected(store, view)
    else:
        memories = list_all(store, view, include_fresh=include_fresh, paths=wanted.paths)
    if wanted_verdicts:
        memories = [entry for entry in memories if entry.verdict in wanted_verdicts]
    memories = list(filter(wanted.admits, memories))
    return explain(store, view, memories, staged=staged, explain_holding=not is_brief)


def list_all(
    store: Store, view: View, *, include_fresh: bool = False, paths: Collection[str] = ()
) -> list[Entry]:
    """Return the memories that are affected or, with `include_fresh`, all anchored ones."""
    if paths:
        memories = list_at_paths(store, view, paths)
    else:
        memories = verdicts.check_entries(store, view, _load_all_anchored(store, view))
    return sort_by_urgency(entry for entry in memories if include_fresh or _is_affected(entry))


def count(store: Store) -> int:
    return tally_verdicts(store).stale


def tally_verdicts(store: Store) -> Tally:
    """Count the memories of the work tree that need a look."""
    if not check.has_code(store, store.view):
        return Tally()
    files = check.open_files(store, store.view)
    checked = check.check_against(store, files, _load_all_anchored(store, store.view))
    memories = verdicts.add_verdicts(store, files, checked, name_commits=False)
    return Tally(
        outdated=sum(entry.verdict == OUTDATED for entry in memories),
        doubtful=sum(entry.verdict == DOUBTFUL for entry in memories),
        stale=sum(entry.stale for entry in memories),
        holding=sum(entry.stale and not entry.alarming for entry in memories),
    )


def list_at_paths(store: Store, view: View, paths: Collection[str]) -> list[Entry]:
    """Return the memories, stale or not, whose code is in these files or folders.

    That includes code that was there until it went, and a folder that holds one of the paths.
    """
    if not (paths and tables.has_anchors(store)):
        return []
    files = check.open_files(store, view)
    searched = list(paths)
    # Code that has been moved and not yet committed is found from where it was.
    if view.is_work_tree and not include_folders(files.baseline.dirty).isdisjoint(paths):
        searched += files.baseline.dirty
    nearby = candidates.list_near(store, view, view.commit, searched)
    wanted = Filters(paths=list(paths))
    checked = filter(wanted.admits, check.check_against(store, files, nearby))
    return verdicts.add_verdicts(store, files, list(checked))


def list_staged(store: Store, *, include_fresh: bool = False) -> list[Entry]:
    """Return the memories that the staged change affects. The work tree is not read."""
    repo = store.repo
    if not repo.root:
        raise CairnError("nothing can be staged in a bare repository; give a range instead")
    if not tables.has_anchors(store):
        return []
    before, after, paths = diff_trees(repo, repo.head, None)
    view = _view_next_commit(store)
    if include_fresh:
        return sort_by_urgency(
            _judge(store, after, _load_all_anchored(store, view), name_commits=True)
        )
    affected = _filter_affected(
        store, after, candidates.list_concerned(store, view, repo.head, paths)
    )
    if not repo.head:
        return [entry for entry in affected if entry.waiting]
    return [
        now
        for now, then in zip(affected, _judge(store, before, affected), strict=True)
        if _is_worse(then, now) or (now.waiting and _has_other_code(before, then, after, now))
    ]


def list_edited(store: Store, paths: Collection[str]) -> list[Entry]:
    """Return the memories that uncommitted changes to these files affect."""
    repo = store.repo
    if not tables.has_anchors(store):
        return []
    nearby = candidates.list_concerned(store, store.view, repo.head, paths)
    affected = _filter_affected(store, WorkTree(repo), nearby)
    if not repo.head:
        return [entry for entry in affected if entry.waiting]
    committed = _judge(store, Files(repo, repo.head), affected)
    return [
        now
        for now, then in zip(affected, committed, strict=True)
        if now.waiting or _is_worse(then, now)
    ]


def list_between(store: Store, old: str, new: str, view: View | None = None) -> list[Entry]:
    """Return the memories that the commits from `old` to `new` affect, if written since too."""
    before, after, paths = diff_trees(store.repo, old, new)
    view = view or store.view_at(new)
    checked = check.check_against(store, after, _load_all_anchored(store, view))
    # A memory whose own code is the same needs judging only if a file that it reads has changed.
    neighbours = verdicts.load_neighbours(store, after, checked)
    changed = set(paths)
    concerned = [
        entry
        for entry in checked
        if entry.stale
        or not changed.isdisjoint(anchor.path for anchor in entry.anchors)
        or not changed.isdisjoint(neighbours[entry.row.name])
    ]
    return _drop_old_news(store, before, _filter_affected(store, after, concerned), new)


def list_incoming(store: Store, old: str, new: str) -> list[Entry]:
    """Return the same as `list_between`, for a hook.

    It looks only at the files that differ, and takes any revisions, even absent ones.
    """
    repo = store.repo
    if old == new or not tables.has_anchors(store):
        return []
    try:
        old = old if old == repo.head else repo.resolve(old)
        new = new if new == repo.head else repo.resolve(new)
    except CairnError:
        return []
    before, after, paths = diff_trees(repo, old, new)
    view = store.view if new == repo.head else store.view_at(new)
    nearby = candidates.list_concerned(store, view, old, paths)
    return _drop_old_news(store, before, _filter_affected(store, after, nearby), new)


def explain(
    store: Store,
    view: View,
    memories: Sequence[Entry],
    *,
    staged: bool = False,
    explain_holding: bool = True,
) -> list[Stale]:
    """Return each memory with a diff and a commit for each of its stale anchors."""
    if not memories:
        return []
    from git_cairn.code.drift.explanation import explain_entries

    files = Files(store.repo, None) if staged else check.open_files(store, view)
    return explain_entries(store, files, memories, explain_holding=explain_holding)


def read_excerpts(store: Store, view: View, entry: Entry, limit: int = 200) -> list[Excerpt]:
    """Return the code of each of its anchors as it is now, up to `limit` lines."""
    from git_cairn.code.drift.excerpts import read_excerpt

    if not (entry.anchors and check.has_code(store, view)):
        return []
    files = check.open_files(store, view)
    (checked,) = check.check_against(store, files, [entry])
    return [read_excerpt(files, anchor, limit) for anchor in checked.anchors]


def warm(store: Store) -> None:
    """Do ahead of time what would otherwise slow the next hook."""
    if store.in_repository and store.repo.head and tables.has_anchors(store):
        candidates.follow_moves(store, store.view, store.repo.head)
        candidates.survey_new_memories(store)


def _list_first_affected(store: Store, view: View) -> list[Entry]:
    """Return the affected memories. Of too many stale ones, the gone and the newest are taken."""
    if not check.has_code(store, view):
        return []
    files = check.open_files(store, view)
    checked = check.check_against(store, files, _load_all_anchored(store, view))
    stale = sorted((entry for entry in checked if entry.stale), key=lambda e: e.drift != "gone")
    left_out = {entry.id for entry in stale[MAX_IN_BRIEF_REPORT:]}
    if left_out:
        store.warnings.append(
            f"{len(left_out):,} more are stale, and were not judged;"
            " `git cairn drift` with --path, --verdict or --json judges them all"
        )
    shown = [entry for entry in checked if entry.id not in left_out]
    return sort_by_urgency(filter(_is_affected, verdicts.add_verdicts(store, files, shown)))


def _warn_of_unknown_paths(store: Store, view: View, paths: Collection[str]) -> None:
    """Warn of a typo, after which "no memory is stale" would be a false comfort."""
    files = check.open_files(store, view)
    for path in paths:
        if files.get_blob(path) or files.list_blobs(path) or list_at_paths(store, view, [path]):
            continue
        advice = "paths are relative to the current directory"
        store.warnings.append(f"there is no {one_line(path)}; {advice}")


def _load_all_anchored(store: Store, view: View) -> list[Entry]:
    return candidates.load_anchored(store, view, tables.find_ids_at(store, ["."]))


def _filter_affected(store: Store, files: Files, memories: Sequence[Entry]) -> list[Entry]:
    # A change that is only staged or on disk has no commit to name.
    judged = _judge(store, files, memories, name_commits=files.commit is not None)
    return sort_by_urgency(filter(_is_affected, judged))


def _is_affected(entry: Entry) -> bool:
    return entry.stale or entry.alarming


def _is_worse(then: Entry, now: Entry) -> bool:
    return now.urgency > then.urgency or (now.stale and not then.stale)


def _judge(
    store: Store, files: Files, memories: Sequence[Entry], *, name_commits: bool = False
) -> list[Entry]:
    checked = check.check_against(store, files, memories)
    return verdicts.add_verdicts(store, files, checked, name_commits=name_commits)


def _drop_old_news(store: Store, before: Files, affected: list[Entry], new: str) -> list[Entry]:
    """Drop the memories that were no better off before.

    Code that came later is missing from `before`, and that is not to be taken for a change.
    """
    earlier_states = _judge(store, before, affected)
    no_worse = [
        now for now, then in zip(affected, earlier_states, strict=True) if not _is_worse(then, now)
    ]
    dropped = {entry.id for entry in no_worse if entry.waiting}
    if no_worse and before.commit:
        from git_cairn.git import history

        later_commits = set(history.list_between(store.repo.git, [new], [before.commit]))
        earlier_view = store.view_of([before.commit])
        earlier = entries.load_by_ids(store, earlier_view, [entry.id for entry in no_worse])
        for entry in no_worse:
            anchors = entry.revision.anchors
            had_anchors = entry.id in earlier and earlier[entry.id].revision.anchors == anchors
            if had_anchors and later_commits.isdisjoint(anchor.commit for anchor in anchors):
                dropped.add(entry.id)
    return [entry for entry in affected if entry.id not in dropped]


def _has_other_code(before: Files, then: Entry, after: Files, now: Entry) -> bool:
    """Whether a commit touches the stale code of a memory that waits.

    Such a memory describes uncommitted code, which the commit may be leaving out altogether.
    """
    from git_cairn.code.drift.excerpts import read_excerpt

    return any(
        read_excerpt(before, old).text != read_excerpt(after, new).text
        for old, new in zip(then.anchors, now.anchors, strict=True)
        if new.state in STALE
    )


def _view_next_commit(store: Store) -> View:
    """Return what the commit will see.

    The work that it merges or picks may come with memories that were confirmed or revised.
    """
    repo = store.repo
    incoming = []
    for name, prefix in _INCOMING_COMMITS.items():
        path = os.path.join(repo.git_dir, name)
        if os.path.exists(path):
            with open(path, encoding="utf-8", errors="replace") as file:
                lines = [line for line in file if line.startswith(prefix)]
            incoming += [line.removeprefix(prefix).strip() for line in lines]
    if not (incoming and repo.head):
        return store.view
    from git_cairn.git import history

    tips = history.filter_present(repo.git, filter(str.isalnum, incoming))
    return store.view_of([repo.head, *tips])._replace(waits=store.view.waits)
