"""What has changed since a handoff was saved."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from git_cairn.errors import IndexOutOfDate
from git_cairn.git.process import join_lines
from git_cairn.handoffs import git_state
from git_cairn.handoffs.handoff import Handoff
from git_cairn.handoffs.places import ABSENT, Places
from git_cairn.records.entry import Entry
from git_cairn.records.format import JsonObject
from git_cairn.records.handoff import LANDED, GitState, RecentCommit
from git_cairn.store.queries import handoffs as queries
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize

MAX_DETAILS = 10
_MAX_COMMITS = 2000
# The kinds of difference at which an agent should wait for a go-ahead.
_WARNINGS = frozenset(
    {"replaced", "conflict", "branch", "rewritten", "behind", "missing-commit", "missing-work"}
    | {"carried-work", "done", "worktree", "pipeline"}
)


class Difference(NamedTuple):
    kind: str
    summary: str
    """In cairn's own voice."""
    details: Sequence[str] = ()
    """Somebody's text: paths, subjects, memories."""
    total: int = 0
    """How many details there were before the cut."""

    @property
    def warning(self) -> bool:
        return self.kind in _WARNINGS

    def as_json(self) -> JsonObject:
        return {
            "kind": self.kind,
            "warning": self.warning,
            "summary": self.summary,
            "details": list(self.details),
            "total": self.total,
        }


class _Divergence(NamedTuple):
    """The commits that only one of two histories has, newest first."""

    only_saved: list[RecentCommit]
    only_here: list[RecentCommit]


def list_differences(
    store: Store, handoff: Handoff, max_details: int = MAX_DETAILS
) -> list[Difference]:
    """Return what is not as it was at the save, warnings first."""
    comparison = _Comparison(store, handoff, max_details)
    comparison.compare_other_handoffs()
    has_files = not store.in_repository or store.repo.root is not None
    if store.in_repository and handoff.state:
        comparison.compare_branch(handoff.state)
        comparison.compare_commits(handoff.state)
        if has_files:
            comparison.compare_uncommitted(handoff.state)
    if has_files:
        comparison.compare_workspace()
        comparison.compare_key_files()
    if store.has("memory"):
        comparison.compare_memories()
    return sorted(comparison.differences, key=lambda difference: not difference.warning)


def sanitize_name(text: str | None) -> str:
    """Return a stored name in a form that is fit to stand in cairn's own sentence."""
    if not text:
        return "a detached HEAD"
    return re.sub(r"[^\w./@+#-]", "_", text[:100])


class _Comparison:
    """Collects the differences. The later steps use what the earlier ones found."""

    def __init__(self, store: Store, handoff: Handoff, max_details: int) -> None:
        self.max_details = max_details
        self.store = store
        self.handoff = handoff
        self.places = Places(store)
        self.differences: list[Difference] = []
        self.base: str | None = None
        """The commit of this clone that stands for the saved one, if any."""
        self.new_commits: list[str] = []
        self.edited: list[str] = []
        """Uncommitted files that are not as they were at the save."""

    def compare_other_handoffs(self) -> None:
        if self.handoff.replaced_by:
            successor = sanitize_name(self.handoff.replaced_by)
            self._add("replaced", f"a newer handoff, {successor}, replaces this one")
        completion = self.handoff.completion
        if completion and completion.done == LANDED:
            self._add("done", "it is done: its branch has landed")
        elif completion:
            self._add("done", "it has been marked done")
        rivals = [f"{rival.id} by {rival.writer}: {rival.title}" for rival in self.handoff.rivals]
        summary = "another clone saved the same task; see `git cairn handoff show ID`"
        self._add_list("conflict", summary, rivals)

    def compare_branch(self, state: GitState) -> None:
        repo = self.store.repo
        saved = self.handoff.branch
        if repo.branch in (saved, state.branch) or saved in repo.former_names:
            return
        saved_on = sanitize_name(saved)
        if saved:
            saved_on = f"branch {saved_on}"
        summary = f"it was saved on {saved_on}, and this is {sanitize_name(repo.branch)}"
        self._add("branch", summary)

    def compare_commits(self, state: GitState) -> None:
        base = state.head
        if base == self.store.repo.head:
            self.base = base
            return
        divergence = self._find_divergence(base)
        if base and (divergence is None or divergence.only_saved):
            copy = self.store.view.home_of(self.store.db, base)
            from_copy = self._find_divergence(copy) if copy != base else None
            if from_copy:
                summary = f"the work of its commit {base[:9]} is now in {copy[:9]}"
                self._add("rewritten", f"history was rewritten: {summary}")
                base, divergence = copy, from_copy
            else:
                self._add_missing_commits(base, divergence)
        if divergence:
            self.base = base
            self.new_commits = [commit.id for commit in divergence.only_here]
            summary = _count_commits(divergence.only_here, "new commit")
            self._add_list("commits", summary, _format_commits(divergence.only_here))

    def compare_uncommitted(self, state: GitState) -> None:
        before = [file.path for file in state.uncommitted]
        now = dict.fromkeys(file.path for file in git_state.list_uncommitted(self.store.repo))
        digests = state.digests or {}
        unchanged = {path for path in before if digests.get(path) == self.places.hash_file(path)}
        self.edited = [path for path in now if path not in unchanged]

        same_clone = state.clone in (None, self.places.identity)
        was_here = same_clone and self._is_same_work_tree(state)
        absent = [path for path in before if path not in unchanged]
        if was_here:
            # Work that differs where it was done has only gone on. Elsewhere, it never arrived.
            absent = [path for path in absent if path not in now]
        committed = self._list_committed_paths(state, by_anyone=was_here) if absent else set()
        lost = [path for path in absent if path not in committed]
        self._add_lost_work(lost, _describe_loss(state, same_clone, was_here))

        kept = [path for path in before if path not in lost]
        self._add_list("still-modified", "still modified", [path for path in kept if path in now])
        if state.uncommitted_count <= len(before):
            added = [path for path in now if path not in before]
            self._add_list("newly-modified", "newly modified", added)
        expected = before if was_here else kept
        # What the handoff can bring back has already been listed as such.
        carried = {patch.path for patch in self.handoff.revision.patches}.intersection(lost)
        clean = [path for path in expected if path not in now and path not in carried]
        self._add_list("no-longer-modified", "no longer modified", clean)
        if state.stash_count and not same_clone:
            stashes = pluralize(state.stash_count, "stash", "stashes")
            self._add("stashes", f"the clone that saved it had {stashes}")

    def compare_workspace(self) -> None:
        folders = self.handoff.revision.workspace
        if not folders:
            return
        from git_cairn.handoffs.workspace import describe_difference

        summaries = {
            "worktree": "work trees that moved or vanished",
            "pipeline": "pipelines that vanished",
        }
        for kind, summary in summaries.items():
            of_kind = [folder for folder in folders if folder.kind == kind]
            fates = [describe_difference(self.places, folder) for folder in of_kind]
            self._add_list(kind, summary, [fate for fate in fates if fate])

    def compare_key_files(self) -> None:
        changed = []
        for path, saved_hash in self.handoff.revision.key_files.items():
            current_hash = self.places.hash_file(path)
            if current_hash != saved_hash:
                changed.append(f"{path} (gone)" if current_hash == ABSENT else path)
        self._add_list("key-files", "key files that changed", changed)

    def compare_memories(self) -> None:
        self._add_memories("memories-added", "memories added", self._list_added_memories())
        with suppress(IndexOutOfDate):
            self._add_memories("memories-stale", "memories gone stale", self._list_stale_memories())

    def _add(self, kind: str, summary: str) -> None:
        self.differences.append(Difference(kind, summary))

    def _add_list(self, kind: str, summary: str, details: Sequence[str]) -> None:
        """Add a difference that consists of these details, if there are any."""
        if details:
            shown = [one_line(detail, 200) for detail in details[: self.max_details]]
            self.differences.append(Difference(kind, summary, shown, len(details)))

    def _add_memories(self, kind: str, summary: str, memories: Sequence[Entry]) -> None:
        lines = [
            f"[{memory.id}] {memory.type} by {one_line(memory.writer, 40)}: {memory.text[:300]}"
            for memory in memories
        ]
        self._add_list(kind, summary, list(dict.fromkeys(lines)))

    def _add_lost_work(self, paths: Sequence[str], summary: str) -> None:
        """Report uncommitted work that is not here, apart from any that the handoff can bring."""
        patches = {patch.path: patch for patch in self.handoff.revision.patches}
        self._add_list("missing-work", summary, [path for path in paths if path not in patches])
        carried = [path for path in paths if path in patches]
        if not carried:
            return
        from git_cairn.handoffs.patches import is_applied

        offer = (
            "uncommitted work that it carries, and that is not applied here; if the user agrees,"
            f" `git cairn handoff apply {sanitize_name(self.handoff.id)}` applies it"
        )
        waiting = [path for path in carried if not is_applied(self.store.repo, patches[path])]
        self._add_list("carried-work", offer, waiting)

    def _add_missing_commits(self, saved: str, divergence: _Divergence | None) -> None:
        if divergence is None:
            self._add(
                "missing-commit",
                f"this clone does not have its commit {saved[:9]}:"
                " it is not pushed, not fetched, or rewritten",
            )
            return
        kind, cause = "behind", "HEAD is behind it"
        if divergence.only_here:
            kind, cause = "rewritten", "history was rewritten or has diverged"
        missing = _count_commits(divergence.only_saved, "commit")
        summary = f"{cause}: HEAD lacks {missing} that it was saved on"
        self._add_list(kind, summary, _format_commits(divergence.only_saved))

    def _find_divergence(self, commit: str | None) -> _Divergence | None:
        """Compare a commit's history with HEAD's. Return None if the commit is not here."""
        repo = self.store.repo
        if not repo.head:
            return None
        revisions = f"{commit}...{repo.head}" if commit else repo.head
        options = ("-z", "--no-show-signature", "--encoding=UTF-8", "--left-right")
        listing = repo.git.maybe(
            "log", f"-n{_MAX_COMMITS}", *options, "--format=%m%H %s", revisions, "--"
        )
        if listing is None:
            return None
        divergence = _Divergence([], [])
        for line in listing.split("\0")[:-1]:
            commit_id, _, subject = line[1:].partition(" ")
            side = divergence.only_saved if line[0] == "<" else divergence.only_here
            side.append(RecentCommit(commit_id, self.store.secrets.redact(subject)))
        return divergence

    def _is_same_work_tree(self, state: GitState) -> bool:
        if not state.uncommitted or state.worktree is None:
            return True
        return state.worktree == self.places.name_folder(self.places.root)

    def _list_committed_paths(self, state: GitState, *, by_anyone: bool) -> set[str]:
        """Return the paths that the new commits touch. Elsewhere, only the writer had the work."""
        commits = list(self.new_commits)
        if self.base and self.base != state.head:
            commits.append(self.base)
        if not commits:
            return set()
        options = ["--no-show-signature", "--stdin", "--no-walk", "--root", "--format="]
        options += ["-z", "--name-only", "--no-renames", "--no-relative"]
        if not by_anyone:
            email = one_line(self.handoff.revision.author_email)
            options += ["--no-mailmap", "--fixed-strings", "--regexp-ignore-case"]
            options.append(f"--author=<{email}>")
        return set(self.store.repo.git.fields("log", *options, "--", input=join_lines(commits)))

    def _list_added_memories(self) -> list[Entry]:
        """Return those written since the save, and older ones that the new commits brought."""
        seqs = queries.list_new_memory_seqs(self.store, self.handoff.created, self.new_commits)
        if not seqs:
            return []
        from git_cairn.store import entries

        current = entries.iter_current(self.store, self.store.view, seqs, entries.Filters())
        return [entry for _, entry in current]

    def _list_stale_memories(self) -> list[Entry]:
        head = self.store.repo.head if self.store.in_repository else None
        has_new_commits = self.base not in (None, head)
        if not head or not (self.edited or has_new_commits):
            return []
        from git_cairn.code.drift import alarms, stale

        memories = []
        if self.base:
            memories += stale.list_incoming(self.store, self.base, head)
        if self.edited:
            memories += stale.list_edited(self.store, self.edited[: git_state.MAX_PATHS])
        return [memory for memory in alarms.sort_by_urgency(memories) if memory.alarming]


def _describe_loss(state: GitState, same_clone: bool, was_here: bool) -> str:
    if was_here:
        return "uncommitted work that is gone from this work tree (stashed or discarded)"
    if same_clone:
        work_tree = sanitize_name(state.worktree)
        return f"uncommitted work that was left in another work tree, {work_tree}"
    return "uncommitted work that this clone does not have"


def _count_commits(commits: list[RecentCommit], noun: str) -> str:
    count = pluralize(len(commits), noun)
    return f"at least {count}" if len(commits) == _MAX_COMMITS else count


def _format_commits(commits: list[RecentCommit]) -> list[str]:
    return [f"{commit.id[:9]} {commit.subject}" for commit in commits]
