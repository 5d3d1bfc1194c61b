"""What `init` finds in a project that has stored nothing yet, and one command to try."""

from __future__ import annotations

import re
import shlex
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from git_cairn import system
from git_cairn.docs import discovery, files, project_files, tracked
from git_cairn.docs.project_files import DECISION, INSTRUCTIONS, MEMORY_BANK, ProjectFile
from git_cairn.docs.stale import report
from git_cairn.history import access, dead_ends, meaning
from git_cairn.history.commit import GIVES_REASON, MECHANICAL, MERGE
from git_cairn.history.index import History, is_enabled
from git_cairn.history.messages import speaks_of_undoing
from git_cairn.history.summary import HistorySummary, summarize_history
from git_cairn.records.format import JsonObject
from git_cairn.search.words import STOP_WORDS
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize

if TYPE_CHECKING:
    from git_cairn.history.build import Progress

# Together these keep `init` under ten seconds. The rest is done in the background, or when asked.
TOTAL_SECONDS = 5.0
STALE_SECONDS = 3.0
BRIEF_SECONDS = 0.3
_MAX_NAMES = 4
_EXAMPLE_WORDS = 4
_BEADS = ".beads/issues.jsonl"


@dataclass(frozen=True)
class Findings:
    history: HistorySummary | None
    files: list[ProjectFile]
    stale_lines: int | None
    """None if there was no time to look."""
    has_beads: bool
    suggestion: str | None

    def as_json(self) -> JsonObject:
        history = self.history.as_json() if self.history else None
        return {
            "history": history,
            "files": [file._asdict() for file in self.files],
            "stale_lines": self.stale_lines,
            "try": self.suggestion,
        }

    def describe(self) -> Iterator[str]:
        """Yield a line for each thing that was found."""
        if self.history:
            yield f"history: {self.history.line}"
        if self.files:
            yield f"now searchable: {_name_files(self.files)}"
        if self.stale_lines:
            lines = pluralize(self.stale_lines, "line")
            yield f"stale: {lines} of those files, naming code that is gone"
        elif self.stale_lines is None:
            yield "`git cairn drift --docs` checks those files for code that is gone"
        if self.has_beads:
            yield f"beads issues: `git cairn import {_BEADS}` brings them in as tasks"


def explore_project(
    store: Store, progress: Progress | None = None, *, briefly: bool = False
) -> Findings:
    """Start to index the history and the project's own files, and return what they hold.

    `briefly` is for a user who has already waited for many memories to be fetched.
    """
    began = time.monotonic()
    repo = store.repo
    discovery.start(store)
    if not repo.head:
        return Findings(None, [], 0, False, None)
    excluded = discovery.read_exclusions(store)
    found = [] if excluded is None else project_files.find_project_files(repo.git, repo.head)
    found = [file for file in found if not files.is_under(file.path, excluded or ())]
    stale_lines: int | None = 0
    if found:
        tracked.load_versions(store, store.view)
        stale_lines = _count_stale_lines(store)
    summary, words = None, None
    if is_enabled(repo):
        seconds = max(access.COMMAND_SECONDS, TOTAL_SECONDS - (time.monotonic() - began))
        if briefly:
            seconds = BRIEF_SECONDS
        survey = partial(_survey_history, store)
        summary, words = access.consult_history(repo, survey, seconds, progress)
    suggestion = None
    if stale_lines:
        suggestion = "git cairn drift --docs"
    elif words:
        suggestion = shlex.join(["git", "cairn", "recall", *words])
    elif found:
        suggestion = "git cairn doc list"
    elif summary:
        suggestion = "git cairn recall --in history"
    has_beads = repo.git.maybe("cat-file", "-e", f"{repo.head}:{_BEADS}") is not None
    return Findings(summary, found, stale_lines, has_beads, suggestion)


def _count_stale_lines(store: Store) -> int | None:
    with suppress(system.Overdue), system.deadline(STALE_SECONDS):
        return len({line[:2] for line in report.list_all(store, with_added=False)})
    return None


def _survey_history(store: Store, history: History) -> tuple[HistorySummary, list[str]]:
    """Return the summary, and a few words that find a dead end or another commit with a reason."""
    meaning.embed_dead_ends(store, history, meaning.MAX_EMBEDDED_IN_HOOK)
    tried = [end for end in dead_ends.list_dead_ends(history) if end.attempt and end.revert.reason]
    # One whose revert says why in so many words makes the best example.
    tried = [end for end in tried if not speaks_of_undoing(end.subject)]
    tried.sort(key=lambda end: not end.revert.traits & GIVES_REASON)
    reasoned = history.select_reached(history.db.find_by_traits(GIVES_REASON, MECHANICAL | MERGE))
    subjects = [end.subject for end in tried] + [
        c.subject for c in history.read_commits(reasoned[:1])
    ]
    words = re.findall(r"\b[^\W\d]\w{2,}", subjects[0]) if subjects else []
    telling = [word for word in dict.fromkeys(words) if word.lower() not in STOP_WORDS]
    return summarize_history(history), telling[:_EXAMPLE_WORDS]


def _name_files(found: list[ProjectFile]) -> str:
    instructions = [file.path for file in found if file.kind == INSTRUCTIONS]
    instructions.sort(key=lambda path: path.count("/"))
    names = [one_line(path, 60) for path in instructions[:_MAX_NAMES]]
    if len(instructions) > _MAX_NAMES:
        names.append(pluralize(len(instructions) - _MAX_NAMES, "more instruction file"))
    for kind, noun in ((DECISION, "decision record"), (MEMORY_BANK, "memory-bank file")):
        folders = Counter(file.path.rpartition("/")[0] for file in found if file.kind == kind)
        if len(folders) == 1:
            place = one_line(next(iter(folders)), 60) or "the root"
            names.append(f"{pluralize(folders.total(), noun)} in {place}")
        elif folders:
            names.append(f"{pluralize(folders.total(), noun)} in {len(folders)} folders")
    return ", ".join(names)
