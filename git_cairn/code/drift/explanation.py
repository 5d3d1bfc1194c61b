"""What happened to the code of stale memories: a short diff, and the commit that did it."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from git_cairn.code.anchors import builder, directories
from git_cairn.code.anchors.directories import FileChange
from git_cairn.code.anchors.files import Files
from git_cairn.code.anchors.finding import Finding
from git_cairn.code.anchors.paths import include_folders
from git_cairn.code.anchors.source import Source
from git_cairn.code.drift import check, diffs
from git_cairn.code.drift.commits import Commit, describe_commits
from git_cairn.code.drift.culprits import Case, Spelling, find_culprits
from git_cairn.code.drift.diffs import Passage
from git_cairn.code.drift.originals import Originals
from git_cairn.code.drift.pairs import read_pairs
from git_cairn.code.drift.removals import find_removals
from git_cairn.code.verdict.reach import Code
from git_cairn.records.anchor import Lines, StoredAnchor
from git_cairn.records.entry import Anchor, Entry
from git_cairn.records.format import JsonObject
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize

# Telling the hunks that matter from the others means parsing two files. It is done for so much.
_MAX_SIFTED_BYTES = 2_000_000
_MAX_FILES_TRACED = 3
_CLOSING_ROW = re.compile(rb"\s*(?:[(){}\[\],;:]+|end|fi|done|esac)\s*")

Findings = dict[StoredAnchor, Finding]


class Change(NamedTuple):
    """What happened to the code of one anchor."""

    anchor: Anchor
    was: Anchor
    diff: list[str]
    lines: Lines | None
    commit: Commit | None
    uncommitted: bool
    note: str

    def as_json(self) -> JsonObject:
        commit = None
        if self.commit:
            commit = self.commit.as_json()
            del commit["body"]
        return {
            **self.anchor._asdict(),
            "was": {"path": self.was.path, "symbol": self.was.symbol, "lines": self.was.lines},
            "diff": self.diff,
            "changed_lines": self.lines,
            "commit": commit,
            "uncommitted": self.uncommitted,
            "note": self.note,
        }


class Stale(NamedTuple):
    """A memory, with a change for each of its stale anchors."""

    entry: Entry
    changes: list[Change]

    def as_json(self) -> JsonObject:
        return {**self.entry.as_json(), "changes": [change.as_json() for change in self.changes]}


class _Diff(NamedTuple):
    rows: list[str]
    lines: Lines | None = None
    note: str = ""


_NO_DIFF = _Diff([], None, "this clone does not have the code as it was anchored")


def explain_entries(
    store: Store, files: Files, entries: Sequence[Entry], *, explain_holding: bool = True
) -> list[Stale]:
    """Return each entry with what happened to its code. They must have been checked."""
    due = {
        entry.id: entry for entry in entries if entry.stale and (explain_holding or entry.alarming)
    }
    changes = _Explainer(store, files, list(due.values())).explain_anchors() if due else {}
    explained = []
    for entry in entries:
        anchors = check.list_anchors(entry) if entry.id in due else ()
        explained.append(Stale(entry, [changes[anchor] for anchor in anchors if anchor in changes]))
    return explained


class _Explainer:
    def __init__(self, store: Store, files: Files, entries: Sequence[Entry]) -> None:
        self._store = store
        self._files = files
        self._entries = entries
        self._memory_commits = check.map_memory_commits(entries)
        self._originals = Originals(store, self._memory_commits)
        anchors = [anchor for entry in entries for anchor in check.list_anchors(entry)]
        self._stale = self._find_stale(files, anchors)
        self._bases = self._originals.find_bases(self._stale)
        self._parsed_sizes: dict[str, int] = {}

    def explain_anchors(self) -> dict[StoredAnchor, Change]:
        anchor_diffs, spellings = self._diff_files()
        committed = self._find_stale_when_committed()
        culprits = self._find_culprits(committed, spellings)
        for anchor in self._stale:
            if anchor.directory:
                anchor_diffs[anchor], culprit = self._explain_directory(anchor)
                if culprit and anchor in committed:
                    culprits[anchor] = culprit
        commits = describe_commits(self._store, culprits.values())

        changes = {}
        for anchor, finding in self._stale.items():
            diff = anchor_diffs.get(anchor, _NO_DIFF)
            edited_lines = finding.lines if finding.state == "changed" else None
            changes[anchor] = Change(
                anchor=finding.as_anchor(),
                was=Anchor(anchor.path, anchor.symbol, anchor.lines),
                diff=diff.rows,
                lines=diff.lines or edited_lines,
                commit=commits.get(culprits.get(anchor, "")),
                uncommitted=anchor not in committed and not self._files.commit,
                note=one_line("; ".join(filter(None, (finding.note, diff.note)))),
            )
        return changes

    def _find_stale(self, files: Files, anchors: Collection[StoredAnchor]) -> Findings:
        findings = check.find_states(self._store, files, anchors, self._memory_commits)
        stale = {key: finding for key, finding in findings.items() if finding.stale}
        return {anchor: stale[anchor.key] for anchor in anchors if anchor.key in stale}

    def _find_stale_when_committed(self) -> Findings:
        """Return the anchors that are stale without what is uncommitted, as they are then."""
        tip, dirty = self._files.baseline
        if tip is None:
            return {}
        waiting_entries = [entry for entry in self._entries if entry.waiting]
        waiting = {anchor for entry in waiting_entries for anchor in check.list_anchors(entry)}
        dirty_paths = include_folders(dirty)
        committed = {}
        unsure = []
        for anchor, finding in self._stale.items():
            if anchor in waiting:
                continue
            if anchor.path in dirty_paths or finding.path in dirty_paths:
                unsure.append(anchor)
            else:
                committed[anchor] = finding
        for anchor, finding in self._find_stale(Files(self._store.repo, tip), unsure).items():
            # Code that an earlier commit only edited was not removed by that commit.
            if finding.state == "gone" or self._stale[anchor].state != "gone":
                committed[anchor] = finding
        return committed

    def _diff_files(self) -> tuple[dict[StoredAnchor, _Diff], dict[StoredAnchor, Spelling]]:
        """Return the diff of each anchor whose old code can be read, and how that was spelled."""
        anchor_diffs = {}
        spellings = {}
        current_paths = {a: finding.path for a, finding in self._stale.items() if not a.directory}
        for original, source in read_pairs(self._files, self._originals, current_paths):
            anchor = original.anchor
            finding = self._stale[anchor]
            spellings[anchor] = Spelling.from_source(original.source, original.lines)
            old = Code(original.source, anchor.symbol, original.lines)
            if finding.state == "gone":
                anchor_diffs[anchor] = self._diff_code(old, Code(Source(anchor.path, b"")))
            elif source:
                new = Code(source, finding.symbol, finding.lines)
                anchor_diffs[anchor] = self._diff_code(old, new)
        return anchor_diffs, spellings

    def _diff_code(self, old: Code, new: Code) -> _Diff:
        if old.source.is_binary or new.source.is_binary:
            return _Diff([])
        old_passage = Passage.from_source(old.source, old.lines)
        new_passage = Passage.from_source(new.source, new.lines)
        hunks = diffs.find_hunks(old_passage, new_passage)
        if len(hunks) > 1 and diffs.is_long(hunks) and self._may_parse(old.source, new.source):
            hunks = diffs.drop_cosmetic_hunks(
                hunks, old_passage, new_passage, old.source, new.source
            )
        lines = diffs.find_changed_lines(hunks, new_passage)
        if diffs.is_long(hunks) and self._may_parse(old.source, new.source):
            hunks = diffs.drop_prose(hunks, _list_prose_rows(old), _list_prose_rows(new))
        rows = diffs.format_rows(hunks, old_passage, new_passage, self._store.secrets)
        return _Diff(rows, lines)

    def _may_parse(self, *sources: Source) -> bool:
        """Whether these files are within the budget for telling code from comments and layout."""
        for source in sources:
            self._parsed_sizes[source.blob] = len(source.text)
        return sum(self._parsed_sizes.values()) <= _MAX_SIFTED_BYTES

    def _find_culprits(
        self, committed: Findings, spellings: dict[StoredAnchor, Spelling]
    ) -> dict[StoredAnchor, str]:
        tip = self._files.baseline.commit
        if tip is None:
            return {}
        removed = {}
        cases = []
        for anchor, finding in committed.items():
            base = self._bases[anchor]
            if anchor.directory:
                continue
            if finding.state == "gone" and (anchor.symbol or not anchor.lines):
                removed[anchor] = base
            else:
                memory_commit = self._memory_commits.get(anchor.key)
                cases.append(Case(anchor, finding.path, spellings.get(anchor), base, memory_commit))
        culprits = find_culprits(self._store.repo, tip, cases)
        return culprits | find_removals(self._store, tip, removed)

    def _explain_directory(self, anchor: StoredAnchor) -> tuple[_Diff, str | None]:
        """Return its files that came, went or changed, and a commit that did some of that."""
        before = self._originals.open_directory(anchor)
        if before is None:
            return _NO_DIFF, None
        new_path = self._stale[anchor].path
        changes = directories.list_changes(self._store, before, anchor.path, self._files, new_path)
        shown = changes[: diffs.MAX_ROWS]
        rows = [one_line(f"{mark} {path}", diffs.MAX_WIDTH) for mark, path in shown]
        if len(changes) > len(shown):
            rows.append(f"… and {pluralize(len(changes) - len(shown), 'more file')}")
        tip = self._files.baseline.commit
        if tip is None:
            return _Diff(rows), None
        return _Diff(rows), _find_first_change(before, tip, changes[:_MAX_FILES_TRACED])


def _list_prose_rows(code: Code) -> set[int]:
    """Return the positions of its rows that hold only a comment, a docstring or nothing."""
    passage = Passage.from_source(code.source, code.lines)
    code_lines = code.list_code_lines()
    return {
        position
        for position, row in enumerate(passage.rows)
        if passage.first_line + position not in code_lines and not _CLOSING_ROW.fullmatch(row)
    }


def _find_first_change(before: Files, tip: str, changes: list[FileChange]) -> str | None:
    """Return the first commit that added or removed one of these files, or else edited one."""
    after = Files(before.repo, tip)
    committed = [
        change for change in changes if before.get_blob(change.path) != after.get_blob(change.path)
    ]
    came_or_went = [change.path for change in committed if change.mark != "~"]
    if came_or_went:
        walk = ("rev-list", "--date-order", "--reverse", f"{before.commit}..{tip}")
        commits = before.git.maybe("--literal-pathspecs", *walk, "--", *came_or_went)
        return commits.split()[0] if commits else None
    cases = []
    for source in before.read_sources([change.path for change in committed]):
        anchor = builder.build_file_anchor(source)
        cases.append(Case(anchor, source.path, Spelling.from_source(source, None), before.commit))
    return next(iter(find_culprits(before.repo, tip, cases).values()), None)
