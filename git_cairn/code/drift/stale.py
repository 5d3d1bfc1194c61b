"""Which memories are stale, and which of them one change made so."""

from __future__ import annotations

import os.path
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from git_cairn.code.anchors import tables
from git_cairn.code.anchors.files import Files, WorkTree, compared
from git_cairn.code.drift import candidates, check
from git_cairn.errors import CairnError
from git_cairn.records.entry import STALE, Entry
from git_cairn.store import entries
from git_cairn.store.entries import Filters
from git_cairn.store.store import Store
from git_cairn.store.view import View
from git_cairn.text import one_line, pluralize

if TYPE_CHECKING:
    from git_cairn.code.drift.excerpts import Excerpt
    from git_cairn.code.drift.explanation import Stale

NAMED_IN_A_NOTICE = 5


def build_report(
    store: Store,
    revisions: str | None = None,
    *,
    staged: bool = False,
    at: str | None = None,
    paths: Sequence[str] = (),
    include_fresh: bool = False,
) -> list[Stale]:
    """What `drift` shows, through any door. The range, the revision and the paths are as they were typed."""
    repo = store.repo
    wanted = Filters(paths=[repo.path_from_root(path) for path in paths])
    ends = None if revisions is None else repo.range(revisions)
    view = store.view_at(ends[1]) if ends else store.view if at is None else store.view_at(at)
    if paths:
        _warn_of_typos(store, view, wanted.paths)
    if staged:
        found = _staged(store, include_fresh)
    elif ends and not include_fresh:
        found = list_between(store, *ends, view)
    else:
        found = list_all(store, view, include_fresh=include_fresh, paths=wanted.paths)
    return explain(store, view, list(filter(wanted.admits, found)), staged=staged)


def _warn_of_typos(store: Store, view: View, paths: Collection[str]) -> None:
    """Or "no memory is stale" would be a false comfort."""
    files = check.files_of(store, view)
    for path in paths:
        if not (files.blob(path) or files.under(path) or list_at_paths(store, view, [path])):
            store.warnings.append(
                f"there is no {one_line(path)}; paths are relative to the current directory"
            )


def list_all(
    store: Store, view: View, *, include_fresh: bool = False, paths: Collection[str] = ()
) -> list[Entry]:
    """Newest first, as are all these lists."""
    found = (
        list_at_paths(store, view, paths)
        if paths
        else check.check(store, view, _anchored(store, view))
    )
    return [entry for entry in found if include_fresh or entry.stale]


def count(store: Store) -> int:
    return len(list_all(store, store.view)) if store.in_repository else 0


def list_at_paths(store: Store, view: View, paths: Collection[str]) -> list[Entry]:
    """Those whose code is in these files or folders, or was until it went, or is a folder that holds one."""
    if not (paths and tables.has_anchors(store)):
        return []
    files = check.files_of(store, view)
    # Code that has been moved and not yet committed is found from where it was.
    dirty = files.footing[1] if view.is_work_tree else []
    wanted = Filters(paths=list(paths))
    moving = dirty if not tables.holders(dirty).isdisjoint(paths) else []
    found = check.check_in(
        store, files, candidates.near(store, view, view.commit, [*paths, *moving])
    )
    return list(filter(wanted.admits, found))


def list_staged(store: Store) -> list[Entry]:
    """It reads nothing from the work tree."""
    return _staged(store, include_fresh=False)


def _staged(store: Store, include_fresh: bool) -> list[Entry]:
    repo = store.repo
    if not repo.root:
        raise CairnError("nothing can be staged in a bare repository; give a range instead")
    if not tables.has_anchors(store):
        return []
    before, after, paths = compared(repo, repo.head, None)
    view = _committing(store)
    if include_fresh:
        return check.check_in(store, after, _anchored(store, view))
    found = _stale(store, after, candidates.near(store, view, repo.head, paths))
    return [
        now
        for now, then in zip(
            found, check.check_in(store, before, found) if repo.head else found, strict=True
        )
        if not then.stale or (now.waiting and (not repo.head or _differs(before, then, after, now)))
    ]


def list_edited(store: Store, paths: Collection[str]) -> list[Entry]:
    """Those that uncommitted changes to these files have made stale."""
    repo = store.repo
    found = _stale(store, WorkTree(repo), candidates.near(store, store.view, repo.head, paths))
    before = check.check_in(store, Files(repo, repo.head), found) if repo.head else found
    return [now for now, then in zip(found, before, strict=True) if now.waiting or not then.stale]


def list_between(store: Store, old: str, new: str, view: View | None = None) -> list[Entry]:
    """Those that were true at `old`, or were written since, and are stale at `new`."""
    before, after, _ = compared(store.repo, old, new)
    return _newly(
        store, before, _stale(store, after, _anchored(store, view or store.view_at(new))), new
    )


def list_incoming(store: Store, old: str, new: str) -> list[Entry]:
    """Like `between`, for a hook: it looks only at the files that differ, and takes any revisions, even absent ones."""
    if old == new or not tables.has_anchors(store):
        return []
    try:
        old, new = (
            rev if rev == store.repo.head else store.repo.resolve(rev) for rev in (old, new)
        )
    except CairnError:
        return []
    before, after, paths = compared(store.repo, old, new)
    view = store.view if new == store.repo.head else store.view_at(new)
    return _newly(
        store, before, _stale(store, after, candidates.near(store, view, old, paths)), new
    )


def format_notice(found: Sequence[Entry], cause: str, command: str = "git cairn drift") -> str:
    """For a git hook to print; `cause` is such as "this merge"."""
    if not found:
        return ""
    lines = [f"cairn: {cause} makes {pluralize(len(found), 'memory', 'memories')} stale:"]
    for entry in found[:NAMED_IN_A_NOTICE]:
        anchor = next(anchor for anchor in entry.anchors if anchor.state in STALE)
        lines.append(
            f"  {entry.id}  {one_line(anchor.spec, 100)} ({anchor.state}): {one_line(entry.text, 80)}"
        )
    if more := len(found[NAMED_IN_A_NOTICE:]):
        lines.append(f"  … and {more:,} more")
    one = found[0].id if len(found) == 1 else "ID"
    return "\n".join(
        [
            *lines,
            f"  `{command}` shows what changed; then `git cairn confirm {one}`, `revise` or `forget`",
        ]
    )


def explain(
    store: Store, view: View, found: Sequence[Entry], *, staged: bool = False
) -> list[Stale]:
    if not found:
        return []
    from git_cairn.code.drift import explanation

    return explanation.explain(
        store, Files(store.repo, None) if staged else check.files_of(store, view), found
    )


def read_excerpts(store: Store, view: View, entry: Entry, limit: int = 200) -> list[Excerpt]:
    from git_cairn.code.drift.excerpts import excerpts

    if not (store.in_repository and entry.anchors and (view.is_work_tree or view.commit)):
        return []
    files = check.files_of(store, view)
    return excerpts(files, check.check_in(store, files, [entry])[0].anchors, limit)


def warm(store: Store) -> None:
    if store.in_repository and store.repo.head and tables.has_anchors(store):
        candidates.look(store, store.view, store.repo.head)


def _anchored(store: Store, view: View) -> list[Entry]:
    return candidates.living(store, view, tables.find_ids_at(store, ["."]))


def _stale(store: Store, files: Files, found: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in check.check_in(store, files, found) if entry.stale]


def _newly(store: Store, before: Files, found: list[Entry], new: str) -> list[Entry]:
    """Code that came after `before` is missing there, and that is not to be taken for staleness."""
    already = _stale(store, before, found)
    known = {entry.id for entry in already if entry.waiting}
    if already and before.commit:
        from git_cairn.git import history

        came = set(history.list_between(store.repo.git, [new], [before.commit]))
        earlier = entries.load_by_ids(
            store, store.view_of([before.commit]), (entry.id for entry in already)
        )
        known |= {
            entry.id
            for entry in already
            if (then := earlier.get(entry.id))
            and then.body.get("anchors") == entry.body["anchors"]
            and came.isdisjoint(anchor.commit for anchor in check.anchors_of(entry))
        }
    return [entry for entry in found if entry.id not in known]


def _differs(before: Files, then: Entry, after: Files, now: Entry) -> bool:
    """A memory that waits describes uncommitted code, which this commit may be leaving out altogether."""
    from git_cairn.code.drift.excerpts import excerpts

    pairs = zip(excerpts(before, then.anchors), excerpts(after, now.anchors), strict=True)
    return any(new.anchor.state in STALE and old.text != new.text for old, new in pairs)


def _committing(store: Store) -> View:
    """What the commit will see: the work that it merges or picks may come with memories confirmed or revised."""
    repo, view, coming = store.repo, store.view, []
    for name, lead in (("MERGE_HEAD", ""), ("CHERRY_PICK_HEAD", ""), ("SQUASH_MSG", "commit ")):
        if os.path.exists(path := os.path.join(repo.git_dir, name)):
            with open(path, encoding="utf-8", errors="replace") as file:
                coming += [line[len(lead) :].strip() for line in file if line.startswith(lead)]
    if not (coming and repo.head):
        return view
    from git_cairn.git import history

    tips = history.filter_present(repo.git, filter(str.isalnum, coming))
    return store.view_of([repo.head, *tips])._replace(waits=view.waits)
