"""Following the amends, rebases and resets of this work tree, from git's report or the reflog."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from git_cairn import system
from git_cairn.git import history, patches, reflog
from git_cairn.git.process import Git
from git_cairn.git.reflog import Step
from git_cairn.git.repository import Repository
from git_cairn.records.stamp import Stamp
from git_cairn.store.index import lookups
from git_cairn.store.index.index import Index
from git_cairn.store.links import commit_stamps, graph, plumbing, tables, wait_records
from git_cairn.store.links.wait_records import WaitTerms

_FOLDING = ("fixup", "squash")
_REWRITING = ("pick", "reword", "edit", *_FOLDING)
_MAX_UNTRACKED_CHECKS = 100

Pairs = Sequence[tuple[str, str]]
"""Each is an old commit, and the new one that has its work."""


def follow(index: Index, repo: Repository, steps: list[Step], start: int) -> None:
    """Act on the steps of the reflog from `start` on."""
    for position in range(start, len(steps)):
        step = steps[position]
        if step.action == "commit (amend)" and step.old:
            _link_pairs(index, repo.git, [(step.old, step.new)], "reflog")
        elif step.rebase_stage == "finish":
            pairs = _pair_edited_commits(index, repo.git, _read_last_rebase(repo.git, step))
            _link_pairs(index, repo.git, pairs, "reflog")
        elif step.action == "reset" and step.old not in (None, step.new) and repo.root:
            _wait_again(index, repo, steps, position)
        elif step.by_plumbing:
            _link_pairs(index, repo.git, _pair_folded(index, repo.git, steps, position), "reflog")


def link_reported(index: Index, repo: Repository, command: str, pairs: Pairs) -> None:
    """Link the old and new commits that git gives the `post-rewrite` hook."""
    if command == "rebase":
        pairs = _drop_skipped(index, repo.git, pairs)
    _link_pairs(index, repo.git, pairs, "rewrite")


def link_squashed(index: Index, repo: Repository, message: str) -> None:
    """Link to HEAD the commits of the `merge --squash` for which git proposed this message."""
    listed = re.findall(r"(?m)^commit ([0-9a-f]{40,64})$", message)
    olds = history.filter_present(repo.git, tables.filter_named(index.db, listed))
    if not (olds and repo.head):
        return
    # The message outlives a squash that was given up by hand.
    paths = _describe_commit(repo.git, repo.head).paths
    summaries = patches.summarize_commits(repo.git, olds)
    kept = [old for old, summary in summaries.items() if paths.intersection(summary.paths)]
    _link_pairs(index, repo.git, [(old, repo.head) for old in kept], "squash")


def _link_pairs(index: Index, git: Git, pairs: Pairs, via: str) -> None:
    named = tables.filter_named(index.db, [old for old, _ in pairs])
    olds_by_new: dict[str, set[str]] = {}
    for old, new in pairs:
        if old in named and not tables.is_decided(index.db, old, new):
            olds_by_new.setdefault(new, set()).add(old)
    if not olds_by_new:
        return
    examined = commit_stamps.examine(index, git, history.filter_present(git, olds_by_new))
    links = {(details.stamp, via): olds_by_new[new] for new, details in examined.items()}
    graph.add(index, links)


def _drop_skipped(index: Index, git: Git, pairs: Pairs) -> Pairs:
    """Leave out the commits that `rebase --skip` dropped.

    Git reports such a commit as rewritten to whatever HEAD was: the base, or the pick before.
    """
    steps = _read_last_rebase(git, None)[1:]
    stages = {step.new: step.rebase_stage for step in steps if _has_rewritten(step)}
    first_olds = {new: old for old, new in reversed(pairs)}
    named = tables.filter_named(index.db, [old for old, _ in pairs])
    kept = []
    for old, new in pairs:
        if old not in named:
            continue
        is_certain = new in stages and (first_olds[new] == old or stages[new] in _FOLDING)
        if is_certain or _survives_in(git, old, new):
            kept.append((old, new))
    return kept


def _read_last_rebase(git: Git, finish: Step | None) -> list[Step]:
    """Return the steps of the latest rebase, from its start up to `finish` or to now."""
    steps = reflog.read(git)
    end = len(steps)
    for position, step in enumerate(steps):
        # The oldest step that is read has no `old`, so that field cannot be compared.
        if finish and step._replace(old=None) == finish._replace(old=None):
            end = position + 1
    for start in reversed(range(end)):
        if steps[start].rebase_stage == "start":
            return steps[start:end]
    return []


def _has_rewritten(step: Step) -> bool:
    if step.old == step.new or step.message.endswith(": fast-forward"):
        return False
    return step.made_a_commit or step.rebase_stage in _REWRITING


def _pair_edited_commits(index: Index, git: Git, steps: list[Step]) -> Pairs:
    """Return where the commits went that a rebase folded or edited.

    The reflog does not say, so their changes must. A commit that was merely picked keeps its
    author, time and subject, and is found by those.
    """
    edits = [step for step in steps[1:] if _has_rewritten(step) and step.rebase_stage != "pick"]
    if not (edits and steps[0].old):
        return []
    before = steps[0].old
    after = steps[-1].new
    new_commits = set(history.list_between(git, [after], [before]))
    edits = [step for step in edits if step.new in new_commits]
    new_stamps = [summary.stamp for summary in patches.summarize_commits(git, new_commits).values()]
    nothing_dropped = not patches.describe_change(git, before, after).paths
    old_commits = tables.filter_named(index.db, history.list_between(git, [before], [after]))
    pairs = []
    for old, summary in patches.summarize_commits(git, old_commits).items():
        if _was_picked(summary.stamp, new_stamps):
            continue
        new = _find_new_home(git, summary, edits, nothing_dropped)
        if new:
            pairs.append((old, new))
    return pairs


def _pair_folded(index: Index, git: Git, steps: list[Step], position: int) -> Pairs:
    """Return where the commits went that another tool's step folded into others, or reworded."""
    left = tables.filter_named(index.db, plumbing.list_left(git, steps, position))
    entered = plumbing.list_entered(git, steps, position) if left else []
    if not entered:
        return []
    summaries = patches.summarize_commits(git, [*left, *entered])
    new_stamps = [summaries[new].stamp for new in entered]
    pairs = []
    for old in left:
        stamp, paths, _ = summaries[old]
        if _was_picked(stamp, new_stamps):
            continue
        for new in reversed(entered):
            is_later = summaries[new].stamp.committed >= stamp.committed
            shares_a_path = not set(paths).isdisjoint(summaries[new].paths)
            if is_later and shares_a_path and _survives_in(git, old, new):
                pairs.append((old, new))
                break
    return pairs


def _was_picked(old: Stamp, new_stamps: list[Stamp]) -> bool:
    return any(new.identity == old.identity and new.overlaps(old) for new in new_stamps)


def _find_new_home(
    git: Git, old: patches.Summary, edits: list[Step], nothing_dropped: bool
) -> str | None:
    """Return the edited or folded commit that has an old commit's work."""
    for step in edits:
        if _survives_in(git, old.stamp.id, step.new):
            return step.new
    folds = [step.new for step in edits if step.rebase_stage in _FOLDING]
    if not folds:
        return None
    if not old.paths:
        return folds[0]
    if not nothing_dropped:
        return None
    for new in folds:
        if _describe_commit(git, new).paths.intersection(old.paths):
            return new
    return folds[-1]


def _describe_commit(git: Git, commit: str) -> patches.Change:
    parent = git.maybe("rev-parse", "-q", "--verify", f"{commit}^")
    base = parent or git.text("hash-object", "-t", "tree", os.devnull)
    return patches.describe_change(git, base, commit)


def _survives_in(git: Git, old: str, new: str) -> bool:
    return _describe_commit(git, old).survives_in(_describe_commit(git, new))


def _wait_again(index: Index, repo: Repository, steps: list[Step], position: int) -> None:
    """Make the records of the commits that a reset undid wait, if it left their changes."""
    git = repo.git
    reset = steps[position]
    later_steps = steps[position + 1 :]
    assert reset.old
    undone = tables.filter_named(index.db, history.list_between(git, [reset.old], [reset.new]))
    if not (undone and _has_kept_changes(repo, reset, later_steps)):
        return
    branches_left = [step.switched[0] for step in later_steps if step.switched]
    branch = branches_left[0] if branches_left else repo.branch
    branch_tips = repo.refs("refs/heads").values()
    on_no_branch = undone.intersection(history.list_between(git, undone, branch_tips))
    for commit, summary in patches.summarize_commits(git, on_no_branch).items():
        names = lookups.list_memory_records_on(index.db, graph.list_origins(index.db, [commit]))
        terms = WaitTerms(
            worktree=repo.worktree,
            branch=branch,
            head=reset.new,
            paths=summary.paths,
            untracked=[],
            reflog=reflog.make_mark(steps[: position + 1]),
            undone=commit,
        )
        wait_records.hold_back(index, names, terms)


def _has_kept_changes(repo: Repository, reset: Step, later_steps: list[Step]) -> bool:
    """Return whether a reset left the changes that it undid in the work tree."""
    assert reset.old and repo.root
    git = repo.git
    base = git.maybe("merge-base", reset.old, reset.new)
    if not base:
        return False
    outcome = _find_outcome(later_steps)
    undone = patches.describe_change(git, base, reset.old)
    kept = patches.describe_change(git, reset.new, outcome)
    if undone.survives_in(kept):
        return True
    if outcome:
        return False
    # A mixed reset leaves the files that a commit added in the work tree, where no diff shows them.
    missing = undone.paths - kept.paths
    on_disk = [path for path in missing if os.path.lexists(system.locate_git_path(repo.root, path))]
    if not on_disk:
        return False
    paths = on_disk[:_MAX_UNTRACKED_CHECKS]
    return bool(git.run("--literal-pathspecs", "ls-files", "-z", "--others", "--", *paths))


def _find_outcome(later_steps: list[Step]) -> str | None:
    """Return the last of the commits made straight after a reset, if HEAD has moved away since.

    Otherwise the work tree itself shows what became of the changes.
    """
    for step in later_steps:
        if step.old != step.new and not step.made_a_commit:
            return step.old
    return None
