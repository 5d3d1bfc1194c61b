"""Marking handoffs done: when somebody says so, and when their branch has landed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from git_cairn.errors import CairnError
from git_cairn.git import history, patches, reflog
from git_cairn.handoffs import lookup
from git_cairn.handoffs.handoff import Handoff
from git_cairn.records.handoff import BY_HAND, LANDED, Resume
from git_cairn.store import modes
from git_cairn.store.ledger.locations import HANDOFFS, locate_scope
from git_cairn.store.store import Store

MAX_CHECKED = 50
"""How many of the newest handoffs are checked for a landing. Older ones expire in time."""
_MAX_COMPARED_COMMITS = 200


def mark_done(store: Store, handoffs: Sequence[Handoff], how: str = BY_HAND) -> list[Handoff]:
    """Take these handoffs off the list, and return them as they now stand."""
    for handoff in handoffs:
        if handoff.replaced_by:
            raise CairnError(
                f"{handoff.id} was replaced; name the newer one, {handoff.replaced_by}"
            )
    results = []
    for handoff in handoffs:
        if handoff.completion is None:
            scope = handoff.entry.scope
            record = store.record("resume", about=handoff.id, scope=scope, done=how)
            store.add([record], locate_scope(scope), HANDOFFS)
            handoff = handoff._replace(completion=Resume(record.fields))
        results.append(handoff)
    return results


def close_landed(store: Store) -> list[Handoff]:
    """Mark done each handoff whose branch's work is now on the default branch, and return those."""
    if not (store.in_repository and store.repo.default_tips):
        return []
    if not modes.allows(store.agent, store.mode, modes.WRITE):
        return []
    landings = _Landings(store)
    handoffs = []
    for newest in lookup.list_handoffs(store, limit=MAX_CHECKED):
        handoffs += [newest, *newest.rivals]
    landed = [handoff for handoff in handoffs if landings.has_landed(handoff)]
    return mark_done(store, landed, LANDED)


class _Landings:
    """Tells which branches have landed. Where it cannot be sure, a branch has not."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._repo = store.repo
        self._git = store.repo.git

    def has_landed(self, handoff: Handoff) -> bool:
        state, branch = handoff.state, handoff.branch
        if not (state and state.head and branch) or branch == self._repo.default_branch:
            return False
        if branch in self._repo.former_names:
            return False
        tips = self._find_tips(branch)
        has_edits = any(file.status != "??" for file in state.uncommitted)
        if tips == {state.head} and has_edits:
            return False  # the work that it describes was never committed
        if not tips:
            tips = {self._last_tips.get(branch, state.head)}
        trunk = self._find_trunk(handoff)
        if not all(self._contains_work(trunk, tip) for tip in tips):
            return False
        # A branch with no commit of its own is contained in the default branch from the start.
        if state.own_commits and self._contains_work(trunk, state.head):
            return True
        return any(self._is_own_work(trunk, branch, tip) for tip in tips - {state.head})

    def _find_trunk(self, handoff: Handoff) -> str:
        """Return the default branch: the remote's if there is one, since the team goes by that."""
        tips = self._repo.default_tips
        return tips[-1] if handoff.private else tips[0]

    def _find_tips(self, branch: str) -> set[str]:
        names = (f"refs/heads/{branch}", f"refs/remotes/{self._repo.settings.remote}/{branch}")
        return {self._refs[name] for name in names if name in self._refs}

    def _contains_work(self, trunk: str, commit: str) -> bool:
        """Whether the trunk has the commit itself, or a squash or a rebase of its branch."""
        if history.is_ancestor(self._git, commit, trunk):
            return True
        view = self._store.view_of([trunk])
        if view.home_of(self._store.db, commit) != commit:
            return True
        base = self._git.maybe("merge-base", trunk, commit)
        if not base:
            return False
        limit = f"--max-count={_MAX_COMPARED_COMMITS}"
        since = [line[0] for line in history.walk(self._git, [trunk], [base], "--no-merges", limit)]
        if not since:
            return False
        trunk_patches = set(self._compute_patch_ids(since))
        if trunk_patches.intersection(self._compute_patch_ids([f"{commit} {base}"])):
            return True
        own = [line[0] for line in history.walk(self._git, [commit], [base], "--no-merges", limit)]
        own_patches = self._compute_patch_ids(own)
        return bool(own_patches) and trunk_patches.issuperset(own_patches)

    def _compute_patch_ids(self, commits: list[str]) -> list[str]:
        patch_ids, _ = patches.compute_patch_ids(self._git, commits)
        return list(patch_ids.values())

    def _is_own_work(self, trunk: str, branch: str, tip: str) -> bool:
        """Whether a commit was made on the branch, rather than taken from the trunk."""
        # Only a fast-forward puts a branch's own commit on the trunk's line of first parents.
        line = self._git.text("rev-list", "--first-parent", trunk, "--not", f"{tip}^@", "--")
        if tip not in line.split():
            return True
        current = None
        for step in self._steps:
            if step.switched:
                current = step.switched[1]
            elif step.new == tip and step.made_a_commit:
                return current == branch
        return False

    @cached_property
    def _refs(self) -> dict[str, str]:
        return self._repo.refs("refs/heads", "refs/remotes")

    @cached_property
    def _steps(self) -> list[reflog.Step]:
        return reflog.read(self._git)

    @cached_property
    def _last_tips(self) -> dict[str, str]:
        """Where each branch was when this work tree last left it, which outlasts its deletion."""
        return {step.switched[0]: step.old for step in self._steps if step.switched and step.old}
