"""Proposals from the history: one for each revert that gives its reason."""

import re
from collections.abc import Callable, Collection

from git_cairn.git.process import join_lines
from git_cairn.history import access
from git_cairn.history.commit import GIVES_REASON, Commit, DeadEnd
from git_cairn.history.dead_ends import list_dead_ends
from git_cairn.history.messages import speaks_of_undoing
from git_cairn.records.format import derive_id
from git_cairn.records.proposal import COMMIT, Evidence, Proposal
from git_cairn.store.store import Store
from git_cairn.text import one_line

ORIGIN = "history"
MAX_PATHS = 5
_MIN_FULL_REASON = 60
_RECENT_SECONDS = 5 * 365 * 86_400
_HARM = re.compile(
    r"(?i)\b(?:because|caus|br(?:eak|oke)|regress|fail|crash|hang|leak|wrong|incorrect|slow"
    r"|can ?not|can't|does(?: not|n't))"
)
# A revert in the CI set-up or the docs seldom says anything lasting.
_NOT_PRODUCT = re.compile(r"(?i)^\.|^docs?/|\.(?:md|rst|txt|ya?ml|lock)$")


def make_id(commit: str, position: int = 0) -> str:
    """Return the ID of a commit's first proposal, or of a later one."""
    return derive_id(ORIGIN, commit, str(position))


def propose_dead_ends(
    store: Store, since: str | None, progress: Callable[[int, int], None]
) -> list[Proposal]:
    """Return a proposal for each revert that says why, unless all its files are gone.

    The likeliest to be worth keeping come first. It waits for the index of the history.
    """
    by_revert: dict[str, DeadEnd] = {}
    for dead_end in access.consult_history(store.repo, list_dead_ends, None, progress):
        if _explains_itself(dead_end.revert) and dead_end.revert.created >= (since or ""):
            by_revert.setdefault(dead_end.revert.id, dead_end)
    paths = list_living_paths(store, by_revert)
    living = [dead_end for commit, dead_end in by_revert.items() if paths[commit]]
    newest = max((dead_end.revert.time for dead_end in living), default=0)
    # The sort is stable, so among equals the newest stay first.
    living.sort(key=lambda dead_end: -_rate_lesson(dead_end, paths[dead_end.revert.id], newest))
    return [_make_proposal(store, dead_end, paths[dead_end.revert.id]) for dead_end in living]


def list_living_paths(store: Store, commits: Collection[str]) -> dict[str, list[str]]:
    """Return, for each commit, the files that it changed and that HEAD still has."""
    paths: dict[str, list[str]] = {commit: [] for commit in commits}
    if not commits:
        return paths
    git = store.repo.git
    at_head = set(git.fields("ls-tree", "-r", "-z", "--name-only", "--full-tree", "HEAD"))
    options = ("--stdin", "-r", "-z", "--root", "--name-only", "--no-renames")
    # A partial clone may lack some of the trees, and then gives what it can.
    listing = git.call("diff-tree", *options, input=join_lines(commits)).stdout
    current: list[str] = []
    for field in listing.decode(errors="replace").split("\0"):
        if field in paths:
            current = paths[field]
        elif field in at_head:
            current.append(field)
    return paths


def _explains_itself(revert: Commit) -> bool:
    """Return whether a revert says why.

    One that is known only by its patch often just describes itself, so it must name a cause.
    """
    if not revert.reason:
        return False
    return bool(revert.traits & GIVES_REASON) or speaks_of_undoing(revert.message)


def _rate_lesson(dead_end: DeadEnd, paths: list[str], newest_time: int) -> int:
    """Return a point for each sign that a revert teaches something about the product's own code."""
    reason = dead_end.revert.reason
    signs = [
        dead_end.attempt is not None,
        newest_time - dead_end.revert.time < _RECENT_SECONDS,
        len(reason) >= _MIN_FULL_REASON,
        _HARM.search(reason) is not None,
        not all(_NOT_PRODUCT.search(path) for path in paths),
    ]
    return sum(signs)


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
