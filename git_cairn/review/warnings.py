"""What a change undoes or leaves behind: reverted code that it brings back, fixes that it takes
out, and lines of docs that name code which it removes."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from git_cairn import system
from git_cairn.docs.stale import report
from git_cairn.docs.stale.finder import StaleLine
from git_cairn.errors import CairnError
from git_cairn.history import access, pending
from git_cairn.history.setbacks import Setback, find_setbacks
from git_cairn.records.format import JsonObject
from git_cairn.store import failures
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize

# A runner starts with no index. In this time it reads the newest 30,000 commits or so.
REVIEW_SECONDS = 60
STAGED_SECONDS = 3
_MAX_LISTED = 5


class Warnings(NamedTuple):
    setbacks: list[Setback]
    stale_lines: list[StaleLine]

    def as_json(self) -> JsonObject:
        return {
            "setbacks": [setback.as_json() for setback in self.setbacks],
            "stale_lines": [line.as_json() for line in self.stale_lines],
        }

    def list_clauses(self) -> list[str]:
        """Return what the change does, as parts of a sentence."""
        clauses = []
        if any(setback.dead_end for setback in self.setbacks):
            clauses.append("brings reverted code back")
        if not all(setback.dead_end for setback in self.setbacks):
            clauses.append("takes a fix out")
        if self.stale_lines:
            count = len({(line.path, line.line) for line in self.stale_lines})
            clauses.append(f"leaves {pluralize(count, 'line')} of docs stale")
        return clauses


def check_branch(store: Store, target: str, base: str, head: str) -> Warnings:
    """Check the change from `base` to `head` against the history of the branch it would join."""
    edits = pending.read_edits_between(store.repo.git, base, head)
    setbacks = []
    if edits:
        check = partial(find_setbacks, edits=edits)
        setbacks = access.consult_history(store.repo, check, REVIEW_SECONDS, at=target)
    return Warnings(setbacks, report.list_between(store, base, head))


def check_staged(store: Store) -> Warnings:
    repo = store.repo
    # What a merge stages is other people's work, and was checked when they committed it.
    if not repo.head or os.path.exists(os.path.join(repo.git_dir, "MERGE_HEAD")):
        return Warnings([], [])
    check = partial(find_setbacks, edits=pending.read_staged_edits(repo.git))
    setbacks = access.consult_history(repo, check, access.HOOK_SECONDS)
    return Warnings(setbacks, report.list_staged(store))


def format_staged_notice(store: Store) -> str:
    """Return what the pre-commit hook says. A failure is noted for `status`, and says nothing."""
    try:
        with system.deadline(STAGED_SECONDS):
            return "\n".join(_format_warnings(check_staged(store)))
    except (CairnError, sqlite3.Error, OSError, system.Overdue) as error:
        failures.note(store.home, "hook", "pre-commit", str(error))
        return ""


def _format_warnings(warnings: Warnings) -> Iterator[str]:
    for setback in warnings.setbacks[:_MAX_LISTED]:
        yield f"cairn: in {one_line(setback.path)}, this commit {setback.headline}"
        for text in filter(None, (setback.subject, setback.reason)):
            yield f"    {one_line(text, 200)}"
    for line in warnings.stale_lines[:_MAX_LISTED]:
        place = f"{one_line(line.path)}:{line.line}"
        yield f"cairn: this commit removes {one_line(line.name)}, which {place} still names"
    if len(warnings.stale_lines) > _MAX_LISTED:
        yield f"cairn: `git cairn drift --docs` lists all {len(warnings.stale_lines):,} such names"
