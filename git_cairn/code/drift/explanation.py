"""What happened to the code of stale memories: a short diff, and the commit that did it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from git_cairn.code.anchors import builder, directories
from git_cairn.code.anchors.anchor import Finding
from git_cairn.code.anchors.files import Files
from git_cairn.code.anchors.source import Source
from git_cairn.code.anchors.tables import holders
from git_cairn.code.drift import check, commits, diffs
from git_cairn.code.drift.check import findings
from git_cairn.code.drift.commits import Commit
from git_cairn.code.drift.culprits import Case, Search, Spelling
from git_cairn.code.drift.diffs import Passage
from git_cairn.code.drift.originals import Past
from git_cairn.git import history
from git_cairn.records.anchor import Lines, StoredAnchor
from git_cairn.records.entry import Anchor, Entry
from git_cairn.records.format import JsonObject
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize

# Telling the hunks that matter from the others means parsing two files, so it is done for this much code.
_SIFTED_BYTES = 300_000
_NOTHING = Passage(1, [])
_FILES_TRACED = 3
_LACKING = "this clone does not have the code as it was anchored"


class Change(NamedTuple):
    anchor: Anchor
    was: Anchor
    diff: list[str]
    lines: Lines | None
    commit: Commit | None
    uncommitted: bool
    note: str

    def as_json(self) -> JsonObject:
        was = {"path": self.was.path, "symbol": self.was.symbol, "lines": self.was.lines}
        return {
            **self.anchor._asdict(),
            "was": was,
            "diff": self.diff,
            "changed_lines": self.lines,
            "commit": self.commit
            and {key: value for key, value in self.commit.as_json().items() if key != "body"},
            "uncommitted": self.uncommitted,
            "note": self.note,
        }


class Stale(NamedTuple):
    entry: Entry
    changes: list[Change]

    def as_json(self) -> JsonObject:
        return {**self.entry.as_json(), "changes": [change.as_json() for change in self.changes]}


class _Old(NamedTuple):
    passage: Passage
    spelling: Spelling
    source: Source | None


class _Diff(NamedTuple):
    rows: list[str]
    lines: Lines | None = None
    note: str = ""


def explain(store: Store, files: Files, entries: Sequence[Entry]) -> list[Stale]:
    """One for each entry, with a change for each of its stale anchors."""
    anchors = [check.anchors_of(entry) if entry.stale else [] for entry in entries]
    if not any(anchors):
        return [Stale(entry, []) for entry in entries]
    own = check.commits_of(entries, anchors)
    found = findings(store, files, [anchor for group in anchors for anchor in group], own)
    stale = {
        one: found[one.key]
        for group in anchors
        for one in group
        if one.key in found and found[one.key].stale
    }
    past, (tip, dirty) = Past(store, own), files.footing
    bases = past.bases(stale)
    olds = _olds(past, [one for one in stale if not one.directory])
    shown = dict(_diffs(files, olds, stale))
    waiting = {
        one for entry, group in zip(entries, anchors, strict=True) if entry.waiting for one in group
    }
    committed = _stale_at(
        store, tip, dirty, {one: stale[one] for one in stale.keys() - waiting}, own
    )
    cases = [
        Case(
            one, now.path, olds[one].spelling if one in olds else None, bases[one], own.get(one.key)
        )
        for one, now in committed.items()
        if not one.directory
    ]
    culprits = Search(store.repo, tip).run(cases) if tip else {}
    for one in (one for one in stale if one.directory):
        shown[one], culprit = _in_directory(
            store, files, one, stale[one], own.get(one.key), bases[one]
        )
        culprits |= {one: culprit} if culprit and one in committed else {}
    described = commits.describe_commits(store.repo.git, culprits.values())

    def change(one: StoredAnchor) -> Change:
        diff, commit = (
            shown.get(one, _Diff([], None, _LACKING)),
            described.get(culprits.get(one, "")),
        )
        was, now = Anchor(one.path, one.symbol, one.lines), stale[one]
        lines = diff.lines or (now.lines if now.state == "changed" else None)
        note = one_line("; ".join(filter(None, (now.note, diff.note))))
        return Change(
            now.shown,
            was,
            diff.rows,
            lines,
            commit,
            one not in committed and not files.commit,
            note,
        )

    return [
        Stale(entry, [change(one) for one in group if one in stale])
        for entry, group in zip(entries, anchors, strict=True)
    ]


def _stale_at(
    store: Store,
    tip: str | None,
    dirty: Collection[str],
    stale: dict[StoredAnchor, Finding],
    own: dict[str, str],
) -> dict[StoredAnchor, Finding]:
    """Those that are stale without what is uncommitted, as they are then."""
    touched = holders(dirty)
    doubtful = {one for one, now in stale.items() if one.path in touched or now.path in touched}
    then = findings(store, Files(store.repo, tip), doubtful, own) if tip else {}
    either = {one: then.get(one.key) if one in doubtful else now for one, now in stale.items()}
    return {one: found for one, found in either.items() if found and found.stale and tip}


def _olds(past: Past, anchors: Collection[StoredAnchor]) -> dict[StoredAnchor, _Old]:
    olds, held, room = {}, set[Source](), _SIFTED_BYTES
    for anchor, source, lines in past.excerpts(anchors):
        if source not in held and len(source.text) <= room:
            held.add(source)
            room -= len(source.text)
        passage = _NOTHING if source.binary else Passage.of(source, lines)
        olds[anchor] = _Old(passage, Spelling.of(source, lines), source if source in held else None)
    return olds


def _diffs(
    files: Files, olds: dict[StoredAnchor, _Old], stale: dict[StoredAnchor, Finding]
) -> Iterator[tuple[StoredAnchor, _Diff]]:
    by_path: dict[str, list[StoredAnchor]] = {}
    for anchor, (old, *_) in olds.items():
        if stale[anchor].state == "gone":
            yield anchor, _Diff(diffs.rows(diffs.hunks(old, _NOTHING), old, _NOTHING))
        else:
            by_path.setdefault(stale[anchor].path, []).append(anchor)
    for after in files.sources(by_path):
        for anchor in by_path[after.path]:
            old, _, before = olds[anchor]
            new = old if after.binary else Passage.of(after, stale[anchor].lines)
            found = diffs.hunks(old, new)
            if (
                before
                and len(found) > 1
                and diffs.is_long(found)
                and len(after.text) <= _SIFTED_BYTES
            ):
                found = diffs.telling(found, old, new, before, after)
            yield anchor, _Diff(diffs.rows(found, old, new), diffs.changed_lines(found, new))


def _in_directory(
    store: Store,
    files: Files,
    anchor: StoredAnchor,
    now: Finding,
    own: str | None,
    base: str | None,
) -> tuple[_Diff, str | None]:
    """Its files that came, went or changed, and a commit that did some of that."""
    for commit in filter(
        None, (*history.filter_present(store.repo.git, [own] if own else []), base)
    ):
        before = Files(store.repo, commit)
        if directories.is_same(store.db, before, anchor, anchor.path):
            break
    else:
        return _Diff([], None, _LACKING), None
    marked = directories.differences(store.db, before, anchor.path, files, now.path)
    rows = [one_line(f"{mark} {path}", diffs.MAX_WIDTH) for mark, path in marked[: diffs.MAX_ROWS]]
    rows += [f"… and {pluralize(len(marked) - len(rows), 'more file')}"] * (len(marked) > len(rows))
    tip = files.footing[0]
    return _Diff(rows), _first_to_change(before, tip, marked[:_FILES_TRACED]) if tip else None


def _first_to_change(before: Files, tip: str, marked: list[tuple[str, str]]) -> str | None:
    after = Files(before.repo, tip)
    edited = [
        path for mark, path in marked if mark == "~" and before.blob(path) != after.blob(path)
    ]
    if came_or_went := [
        path for mark, path in marked if mark != "~" and before.blob(path) != after.blob(path)
    ]:
        walk = (
            "rev-list",
            "--date-order",
            "--reverse",
            f"{before.commit}..{tip}",
            "--",
            *came_or_went,
        )
        return next(iter((before.git.maybe("--literal-pathspecs", *walk) or "").split()), None)
    cases = [
        Case(builder.file_anchor(source), source.path, Spelling.of(source, None), before.commit)
        for source in before.sources(edited)
    ]
    return next(iter(Search(before.repo, tip).run(cases).values()), None)
