"""Noticing that a change brings reverted code back, or takes a fix out again."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from git_cairn.history import dead_ends
from git_cairn.history.commit import FIX, Change, Commit, DeadEnd, get_id
from git_cairn.history.index import History
from git_cairn.history.lines import hash_lines, subtract
from git_cairn.records.format import JsonObject

# Reverted code is back if this share of its telling lines is, or this many of them are.
MIN_RETURNED_SHARE = 0.5
ENOUGH_RETURNED_LINES = 5
# To remove the lines that a commit added undoes it only if few other lines go with them.
MAX_OTHER_SHARE = 0.25
MIN_UNDONE_SHARE = 0.5


class FileEdit(NamedTuple):
    """What a change that is not in the history yet does to one file, as hashes of lines."""

    path: str
    removed: Sequence[int]
    added: Sequence[int]
    renamed_from: str | None = None


class Setback(NamedTuple):
    path: str
    commit: Commit
    """The revert that is overridden, or the fix that is taken out."""
    dead_end: DeadEnd | None
    """None where it is a fix."""

    @property
    def kind(self) -> str:
        return "restores-reverted" if self.dead_end else "removes-fix"

    @property
    def headline(self) -> str:
        """What the change does, in cairn's own words."""
        if not self.dead_end:
            return f"takes out the fix {self.commit.short_id}"
        attempt = self.dead_end.attempt
        what = attempt.short_id if attempt else "code"
        return f"brings back {what}, which was tried and reverted in {self.commit.short_id}"

    @property
    def subject(self) -> str:
        return self.dead_end.subject if self.dead_end else self.commit.subject

    @property
    def reason(self) -> str:
        return self.dead_end.reason if self.dead_end else self.commit.reason

    def as_json(self) -> JsonObject:
        attempt = self.dead_end.attempt if self.dead_end else None
        return {
            "kind": self.kind,
            "path": self.path,
            "commit": self.commit.id,
            "reverted": get_id(attempt),
            "subject": self.subject,
            "reason": self.reason or None,
        }


def hash_edits(replacements: Iterable[tuple[str, str, str]]) -> list[FileEdit]:
    """Return one edit for each file, given the path, old text and new text of each replacement."""
    removed: dict[str, list[int]] = defaultdict(list)
    added: dict[str, list[int]] = defaultdict(list)
    for path, old, new in replacements:
        removed[path] += hash_lines(old)
        added[path] += hash_lines(new)
    return [FileEdit(path, removed[path], added[path]) for path in removed]


def find_setbacks(history: History, edits: Sequence[FileEdit]) -> list[Setback]:
    """Return what the edits undo, with each commit once."""
    all_added = {line for edit in edits for line in edit.added}
    all_removed = {line for edit in edits for line in edit.removed}
    setbacks: dict[int, Setback] = {}
    for edit in edits:
        # A line that only moves, within a file or between files, is neither gone nor new.
        removed = subtract(edit.removed, all_added)
        added = subtract(edit.added, all_removed)
        path = edit.renamed_from or edit.path
        if not (removed or added):
            continue
        for dead_end in _find_returns(history, path, removed, added):
            setback = Setback(edit.path, dead_end.revert, dead_end)
            setbacks.setdefault(dead_end.revert.number, setback)
        for fix in history.read_commits(_find_lost_fixes(history, path, removed, added)):
            setbacks.setdefault(fix.number, Setback(edit.path, fix, None))
    return list(setbacks.values())


def _find_returns(history: History, path: str, removed: set[int], added: set[int]) -> list[DeadEnd]:
    pairs = []
    for _, pair, revert in dead_ends.iter_in_file(history, path):
        reverted = subtract(revert.removed, revert.added)
        if _undoes(revert, removed, added):
            pairs.append(pair)
        elif not reverted.isdisjoint(added):
            # A line that other commits wrote too is ordinary in this file, and proves nothing.
            writers = Counter[int]()
            for change in history.list_changes(path):
                writers.update(reverted.intersection(change.added).difference(change.removed))
            telling = {line for line in reverted if writers[line] <= 1}
            count = len(telling & added)
            is_most = count > 1 and count >= MIN_RETURNED_SHARE * len(telling)
            if is_most or count >= ENOUGH_RETURNED_LINES or (count and added <= reverted):
                pairs.append(pair)
    return history.load_dead_ends(pairs)


def _find_lost_fixes(
    history: History, path: str, removed: set[int], added: set[int]
) -> Iterator[int]:
    unclaimed = set(removed)
    for change in history.list_changes(path):
        is_fix = change.traits & FIX and history.is_worth_telling(change.number, change.traits)
        wrote = unclaimed.intersection(change.added)
        if wrote:
            wrote.difference_update(change.removed)
            unclaimed -= wrote
        if is_fix and wrote and _undoes(change, removed, added):
            yield change.number
        if not unclaimed:
            return


def _undoes(change: Change, removed: set[int], added: set[int]) -> bool:
    """Return whether an edit takes out what a commit wrote in a file, and restores what it had."""
    wrote = subtract(change.added, change.removed)
    replaced = subtract(change.removed, change.added)
    undone_count = 0
    for hunk in change.split_hunks():
        hunk_wrote = wrote.intersection(hunk.added)
        hunk_replaced = replaced.intersection(hunk.removed)
        if not (hunk_wrote and hunk_wrote <= removed and hunk_replaced <= added):
            continue
        # Code that goes together with its surroundings is retired, not undone.
        is_cut_out = added <= replaced and removed.isdisjoint((hunk.before, hunk.after))
        if hunk_replaced or (is_cut_out and len(removed - wrote) <= MAX_OTHER_SHARE * len(wrote)):
            undone_count += len(hunk_wrote)
    return undone_count > 0 and undone_count >= MIN_UNDONE_SHARE * len(wrote)
