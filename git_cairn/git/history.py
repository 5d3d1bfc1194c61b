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
    """Return those of the hashes that name a commit which is here."""
    infos = objects.describe(git, commits)
    return {name for name, info in infos.items() if info.type == "commit" and info.id == name}


def walk(
    git: Git, tips: Collection[str], excluding: Iterable[str] = (), *options: str
) -> list[list[str]]:
    """Return the words of each line that `rev-list` prints. Every commit given must be here."""
    if not tips:
        return []
    revisions = [*tips, *(f"^{commit}" for commit in excluding)]
    listing = git.text("rev-list", *options, "--stdin", input=join_lines(revisions))
    return [line.split(" ") for line in listing.split("\n") if line]


def list_between(git: Git, tips: Collection[str], excluding: Iterable[str] = ()) -> list[str]:
    """Return the commits that `tips` reach and `excluding` do not, newest first."""
    return [words[0] for words in walk(git, tips, excluding)]


def compare_histories(git: Git, old: Collection[str], new: Collection[str]) -> Move:
    """Return the commits that leave and enter on the way from the old tips to the new."""
    options = ("--timestamp", "--parents")
    if len(old) == len(new) == 1:
        # One process gives both sides, and marks each commit with `<` or `>`.
        sides: dict[str, list[list[str]]] = {"<": [], ">": []}
        symmetric_range = "...".join([*old, *new])
        for time, marked, *parents in walk(git, [symmetric_range], (), "--left-right", *options):
            sides[marked[0]].append([time, marked[1:], *parents])
        left, entered = sides["<"], sides[">"]
    else:
        left = walk(git, old, new, *options)
        entered = walk(git, new, old, *options)
    return Move(
        left={commit for _, commit, *_ in left},
        entered={commit: int(time) for time, commit, *_ in entered},
        left_a_merge=any(len(parents) > 1 for _, _, *parents in left),
    )


def is_ancestor(git: Git, older: str, newer: str) -> bool:
    return git.maybe("merge-base", "--is-ancestor", older, newer) is not None


def find_ancestors_among(graph: dict[str, list[str]], tip: str) -> set[str]:
    """Return `tip` and all that it leads to, as far as `graph` goes."""
    ancestors = set()
    pending = [tip]
    while pending:
        commit = pending.pop()
        if commit in graph and commit not in ancestors:
            ancestors.add(commit)
            pending += graph[commit]
    return ancestors
