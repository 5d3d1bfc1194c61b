"""Questions about ancestry."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from git_cairn.git import objects
from git_cairn.git.process import Git, join_lines


class Move(NamedTuple):
    """The difference between two histories."""

    left: set[str]
    entered: dict[str, int]
    """With their commit times."""
    left_a_merge: bool = False


def filter_present(git: Git, commits: Iterable[str]) -> set[str]:
    return {
        name
        for name, info in objects.describe(git, commits).items()
        if info.type == "commit" and info.id == name
    }


def walk(
    git: Git, tips: Collection[str], excluding: Iterable[str] = (), *options: str
) -> list[list[str]]:
    """The words of each line that `rev-list` prints. Every commit given must be here."""
    if not tips:
        return []
    listing = git.text(
        "rev-list",
        *options,
        "--stdin",
        input=join_lines([*tips, *(f"^{commit}" for commit in excluding)]),
    )
    return [line.split(" ") for line in listing.split("\n") if line]


def list_between(git: Git, tips: Collection[str], excluding: Iterable[str] = ()) -> list[str]:
    """Newest first."""
    return [words[0] for words in walk(git, tips, excluding)]


def compare_histories(git: Git, old: Collection[str], new: Collection[str]) -> Move:
    options = ("--timestamp", "--parents")
    if len(old) == len(new) == 1:
        both = walk(git, ["...".join([*old, *new])], (), "--left-right", *options)
        left, entered = (
            [[time, commit[1:], *parents] for time, commit, *parents in both if commit[0] == side]
            for side in "<>"
        )
    else:
        left, entered = walk(git, old, new, *options), walk(git, new, old, *options)
    return Move(
        {words[1] for words in left},
        {words[1]: int(words[0]) for words in entered},
        any(len(words) > 3 for words in left),
    )


def is_ancestor(git: Git, older: str, newer: str) -> bool:
    return git.maybe("merge-base", "--is-ancestor", older, newer) is not None


def find_ancestors_among(graph: dict[str, list[str]], tip: str) -> set[str]:
    """`tip` and all that it leads to, as far as `graph` goes."""
    found, pending = set(), [tip]
    while pending:
        if (commit := pending.pop()) in graph and commit not in found:
            found.add(commit)
            pending += graph[commit]
    return found
