"""Following amends, rebases and resets made in this work tree, from git's report or from the reflog alone."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from git_cairn.git import history, patches, reflog
from git_cairn.git.process import Git
from git_cairn.git.reflog import Step
from git_cairn.git.repository import Repository
from git_cairn.store.index.database import IN_JSON_ARRAY, to_json_array
from git_cairn.store.index.index import Index
from git_cairn.store.links import commit_stamps, graph, wait_records

_FOLDING = ("fixup", "squash")


def follow(index: Index, repo: Repository, steps: list[Step], start: int) -> None:
    """Act on the steps from `start` on."""
    for position, step in list(enumerate(steps))[start:]:
        if step.action == "commit (amend)" and step.old:
            _link(index, repo.git, [(step.old, step.new)], "reflog")
        elif step.rebase_stage == "finish":
            _link(
                index, repo.git, _rebased(index, repo.git, _last_rebase(repo.git, step)), "reflog"
            )
        elif step.action == "reset" and step.old not in (None, step.new) and repo.root:
            _wait_again(index, repo, steps, position)


def link_reported(
    index: Index, repo: Repository, command: str, pairs: Sequence[tuple[str, str]]
) -> None:
    """The old and new commits that git gives the `post-rewrite` hook."""
    if command == "rebase":
        # After `--skip` git reports the dropped commit as rewritten to whatever HEAD was: the base, or the pick before.
        made = {
            step.new: step.rebase_stage
            for step in _last_rebase(repo.git, None)[1:]
            if _rewrote(step)
        }
        firsts = {new: old for old, new in reversed(pairs)}
        wanted = graph.filter_named(index.db, (old for old, _ in pairs))
        pairs = [
            (old, new)
            for old, new in pairs
            if old in wanted
            and (
                (new in made and (firsts[new] == old or made[new] in _FOLDING))
                or _lives_on(repo.git, old, new)
            )
        ]
    _link(index, repo.git, pairs, "rewrite")


def link_squashed(index: Index, repo: Repository, message: str) -> None:
    """HEAD concludes the `merge --squash` for which git proposed this message, whatever was edited on the way."""
    olds = history.filter_present(
        repo.git,
        graph.filter_named(index.db, re.findall(r"(?m)^commit ([0-9a-f]{40,64})$", message)),
    )
    if olds and repo.head:
        # The message outlives a squash that was given up by hand.
        paths = _change(repo.git, repo.head).paths
        kept = (
            old
            for old, summary in patches.summarize_commits(repo.git, olds).items()
            if paths.intersection(summary.paths)
        )
        _link(index, repo.git, [(old, repo.head) for old in kept], "squash")


def _link(index: Index, git: Git, pairs: Sequence[tuple[str, str]], via: str) -> None:
    wanted = graph.filter_named(index.db, (old for old, _ in pairs))
    pairs = [
        (old, new)
        for old, new in pairs
        if old in wanted and not graph.is_decided(index.db, old, new)
    ]
    if pairs:
        examined = commit_stamps.examine(
            index, git, history.filter_present(git, (new for _, new in pairs))
        )
        graph.add(
            index,
            {
                (one.stamp, via): {old for old, new in pairs if new == commit}
                for commit, one in examined.items()
            },
        )


def _last_rebase(git: Git, finish: Step | None) -> list[Step]:
    """Its steps, from the start up to `finish` or to now."""
    steps = reflog.read(git)
    end = next(
        (n + 1 for n in reversed(range(len(steps))) if finish and steps[n][1:] == finish[1:]),
        len(steps),
    )
    start = next((n for n in reversed(range(end)) if steps[n].rebase_stage == "start"), end)
    return steps[start:end]


def _rewrote(step: Step) -> bool:
    moved = step.old != step.new and not step.message.endswith(": fast-forward")
    return moved and (
        step.made_a_commit or step.rebase_stage in ("pick", "reword", "edit", *_FOLDING)
    )


def _rebased(index: Index, git: Git, steps: list[Step]) -> list[tuple[str, str]]:
    """Where the commits went that were folded or edited. The reflog does not say, so their changes must.

    A commit that was merely picked keeps its author, time and subject, and is found by those.
    """
    edited = [step for step in steps[1:] if _rewrote(step) and step.rebase_stage != "pick"]
    if not (edited and steps[0].old):
        return []
    before, after = steps[0].old, steps[-1].new
    kept = set(history.list_between(git, [after], [before]))
    edited = [step for step in edited if step.new in kept]
    folded = [step.new for step in edited if step.rebase_stage in _FOLDING]
    nothing_dropped = not patches.describe_change(git, before, after).paths
    picked = [summary.stamp for summary in patches.summarize_commits(git, kept).values()]
    pairs = []
    for old, summary in patches.summarize_commits(
        git, graph.filter_named(index.db, history.list_between(git, [before], [after]))
    ).items():
        if any(
            new.identity == summary.stamp.identity and new.overlaps(summary.stamp) for new in picked
        ):
            continue
        homes = [step.new for step in edited if _lives_on(git, old, step.new)]
        if not homes and (nothing_dropped or not summary.paths):
            homes = [
                new
                for new in folded
                if not summary.paths or _change(git, new).paths & set(summary.paths)
            ]
        pairs += [(old, new) for new in (homes or (folded[-1:] if nothing_dropped else []))[:1]]
    return pairs


def _change(git: Git, commit: str) -> patches.Change:
    parent = git.maybe("rev-parse", "-q", "--verify", f"{commit}^")
    return patches.describe_change(
        git, parent or git.text("hash-object", "-t", "tree", os.devnull), commit
    )


def _lives_on(git: Git, old: str, new: str) -> bool:
    return _change(git, old).survives_in(_change(git, new))


def _wait_again(index: Index, repo: Repository, steps: list[Step], position: int) -> None:
    """The records of commits that a reset undid, if it left their changes in the work tree."""
    git, reset = repo.git, steps[position]
    assert reset.old and repo.root
    undone = history.list_between(git, [reset.old], [reset.new])
    wanted = graph.filter_named(index.db, undone)
    base = wanted and git.maybe("merge-base", reset.old, reset.new)
    if not base:
        return
    # What became of the work tree: the commits made straight afterwards and, if nothing else happened, itself.
    outcome: str | None = None
    for step in steps[position + 1 :]:
        if step.old != step.new and not step.made_a_commit:
            outcome = step.old
            break
    before, after = (
        patches.describe_change(git, base, reset.old),
        patches.describe_change(git, reset.new, outcome),
    )
    unstaged = [
        path
        for path in before.paths - after.paths
        if os.path.lexists(os.path.join(repo.root, path))
    ]
    if not (before.survives_in(after) or (outcome is None and _now_untracked(git, unstaged))):
        return
    later = [step.switched[0] for step in steps[position + 1 :] if step.switched]
    on_no_branch = wanted.intersection(
        history.list_between(git, wanted, repo.refs("refs/heads").values())
    )
    for commit, summary in patches.summarize_commits(git, on_no_branch).items():
        query = f"SELECT name FROM records WHERE commit_id {IN_JSON_ARRAY} AND kind IN ('memory', 'forget', 'unforget')"
        names = [
            name
            for (name,) in index.db.execute(
                query, [to_json_array(graph.list_origins(index.db, [commit]))]
            )
        ]
        fields = {
            "worktree": repo.worktree,
            "branch": later[0] if later else repo.branch,
            "head": reset.new,
            "paths": summary.paths[: wait_records.MAX_PATHS],
            "untracked": [],
            "undone": commit,
            "reflog": reflog.make_mark(steps[: position + 1]),
        }
        wait_records.make_wait(index, names, fields)


def _now_untracked(git: Git, paths: list[str]) -> bool:
    """A mixed reset leaves the files that a commit added in the work tree, where no diff shows them."""
    some = paths[:100]
    return bool(some and git.run("--literal-pathspecs", "ls-files", "-z", "--others", "--", *some))
