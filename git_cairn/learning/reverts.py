"""Proposals from the history: one for each revert that gives its reason."""

from collections.abc import Callable, Iterator

from git_cairn.history import access
from git_cairn.history.commit import DeadEnd
from git_cairn.history.dead_ends import list_dead_ends
from git_cairn.records.format import derive_id
from git_cairn.records.proposal import COMMIT, Evidence, Proposal
from git_cairn.store.store import Store
from git_cairn.text import one_line

ORIGIN = "history"
MAX_PATHS = 5


def make_id(commit: str, position: int = 0) -> str:
    """Return the ID of a commit's first proposal, or of a later one."""
    return derive_id(ORIGIN, commit, str(position))


def list_explained(
    store: Store, since: str | None, progress: Callable[[int, int], None]
) -> list[DeadEnd]:
    """Return the dead ends whose revert says why, newest first. It waits for the history's index."""
    dead_ends = access.consult_history(store.repo, list_dead_ends, None, progress)
    by_revert: dict[str, DeadEnd] = {}
    for dead_end in dead_ends:
        if dead_end.revert.reason and dead_end.revert.created >= (since or ""):
            by_revert.setdefault(dead_end.revert.id, dead_end)
    return list(by_revert.values())


def iter_proposals(store: Store, dead_ends: list[DeadEnd]) -> Iterator[Proposal]:
    """Yield a proposal for each, unless all the files that it touched are gone."""
    for dead_end in dead_ends:
        paths = list_living_paths(store, dead_end.revert.id)
        if paths:
            yield _make_proposal(store, dead_end, paths)


def list_living_paths(store: Store, commit: str) -> list[str]:
    """Return the files that a commit changed and that HEAD still has."""
    git = store.repo.git
    options = ("-r", "-z", "--root", "--name-only", "--no-commit-id", "--no-renames")
    changed = (git.maybe("diff-tree", *options, commit) or "").split("\0")[:-1]
    if not changed:
        return []
    listing = ("--literal-pathspecs", "ls-tree", "-z", "--name-only", "--full-tree", "HEAD")
    return git.fields(*listing, "--", *changed[:200])


def _make_proposal(store: Store, dead_end: DeadEnd, paths: list[str]) -> Proposal:
    revert, attempt = dead_end.revert, dead_end.attempt
    if attempt:
        tried = f'"{one_line(attempt.subject)}" ({attempt.short_id})'
        story = f"Tried {tried} and reverted it in {revert.short_id}"
    else:
        story = f"{one_line(revert.subject)} ({revert.short_id})"
    text = store.secrets.redact(f"{story}: {one_line(revert.reason)}")
    quote = store.secrets.redact(one_line(revert.reason))
    evidence = [Evidence(COMMIT, quote, commit=revert.id)]
    # A change to many files is about none of them in particular.
    about = paths if len(paths) <= MAX_PATHS else []
    return Proposal(make_id(revert.id), text, "dead-end", ORIGIN, evidence, about)
