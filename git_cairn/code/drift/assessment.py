"""Reads the old and new code of memories, and has each of their anchors judged."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from git_cairn.code.anchors.files import Files
from git_cairn.code.anchors.source import Source
from git_cairn.code.anchors.tables import Blobs, Ruling
from git_cairn.code.drift import check
from git_cairn.code.drift.neighbours import Neighbourhood
from git_cairn.code.drift.originals import Original, Originals
from git_cairn.code.drift.pairs import read_pairs
from git_cairn.code.verdict.claims import drop_places
from git_cairn.code.verdict.judge import Version, judge_memory
from git_cairn.code.verdict.reach import Code
from git_cairn.code.verdict.reasons import Judgement
from git_cairn.records.anchor import StoredAnchor
from git_cairn.records.entry import DOUBTFUL, HOLDS, OUTDATED, STALE, VERDICTS, Anchor, Entry
from git_cairn.store.store import Store
from git_cairn.text import one_line

# Past this many edited files, a change to a directory is doubtful without their being read.
MAX_FILES_JUDGED = 30
# Likewise for anchored code that is longer than this.
MAX_JUDGED_BYTES = 500_000
MAX_REASON = 240


def assess_entries(
    store: Store, files: Files, entries: Sequence[Entry], neighbours: Mapping[str, Blobs]
) -> dict[str, Ruling]:
    """Return a ruling by the name of each revision. A memory fares as its worst anchor does."""
    originals = Originals(store, check.map_memory_commits(entries))
    assessor = _Assessor(store, files, originals)
    cases = [
        _Case(entry, stored, current, neighbours[entry.row.name])
        for entry in entries
        for stored, current in zip(check.list_anchors(entry), entry.anchors, strict=True)
        if current.state
    ]
    cases_by_anchor: dict[StoredAnchor, list[_Case]] = {}
    for case in cases:
        if case.stored.directory:
            case.judgement = assessor.judge_directory(case)
        else:
            cases_by_anchor.setdefault(case.stored, []).append(case)
    current_paths = {anchor: group[0].current.path for anchor, group in cases_by_anchor.items()}
    for original, source in read_pairs(files, originals, current_paths):
        for case in cases_by_anchor[original.anchor]:
            case.judgement = assessor.judge_code(case, original, source)

    rulings: dict[str, Ruling] = {}
    for case in cases:
        rulings[case.entry.row.name] = _merge_ruling(rulings.get(case.entry.row.name), case)
    return rulings


class _Case:
    """One anchor of one memory. Until its old code has been read, it is judged without it."""

    def __init__(
        self, entry: Entry, stored: StoredAnchor, current: Anchor, neighbours: Blobs
    ) -> None:
        self.entry = entry
        self.stored = stored
        self.current = current
        self.neighbours = neighbours
        self.consulted: Blobs = {}
        self.label = one_line(stored.symbol or Anchor(stored.path, None, stored.lines).spec)
        self.judgement = self._judge_by_state()

    def _judge_by_state(self) -> Judgement:
        stored, current = self.stored, self.current
        if current.state == "gone":
            is_lines = stored.lines and not stored.symbol
            is_central = len(self.entry.anchors) == 1 or self.is_named(stored.leaf or stored.path)
            verdict = OUTDATED if is_central and not is_lines else DOUBTFUL
            return Judgement(verdict, "", f"{self.label} was removed")
        if current.state in STALE:
            return Judgement(DOUBTFUL, "", f"{self.label} changed")
        return Judgement(HOLDS)

    def is_named(self, word: str) -> bool:
        """Whether the memory's text has this name or path, other than as part of an anchor."""
        pattern = rf"(?<![\w/])(?<!::){re.escape(word)}(?![\w/])"
        return re.search(pattern, drop_places(self.entry.text)) is not None


class _Assessor:
    def __init__(self, store: Store, files: Files, originals: Originals) -> None:
        self._store = store
        self._files = files
        self._originals = originals
        self._neighbourhood = Neighbourhood(files)

    def judge_code(self, case: _Case, original: Original, source: Source | None) -> Judgement:
        is_gone = case.current.state == "gone"
        if is_gone and case.judgement.verdict == OUTDATED:
            return case.judgement
        if source is None or source.is_binary or original.source.is_binary:
            return case.judgement
        if source.document and case.current.state not in STALE:
            # Data and prose rely on nothing else, and their lines differ with any reformatting.
            return case.judgement
        secrets = self._store.secrets
        old = Code(original.source, case.stored.symbol, original.lines, secrets)
        if is_gone:
            # Only what the rest of the file lacks too is known to be gone.
            judgement = self._judge_versions(case, old, Code(source, secrets=secrets))
            return judgement if judgement.verdict == OUTDATED else case.judgement

        new = Code(source, case.current.symbol, case.current.lines, secrets)
        judgement = self._judge_versions(case, old, new)
        if judgement.verdict == OUTDATED and _is_newly_broken(old, new):
            return judgement._replace(verdict=DOUBTFUL)
        if judgement.verdict != HOLDS:
            return judgement
        if old.symbol and old.name != new.name and case.is_named(old.name):
            return Judgement(DOUBTFUL, f"names {old.name}", f"it was renamed to {new.name}")
        # A Go constant can change its value with its place in a list, and keep its text.
        return case.judgement if old.text == new.text else judgement

    def judge_directory(self, case: _Case) -> Judgement:
        from git_cairn.code.anchors import directories

        stored, current = case.stored, case.current
        before = self._originals.open_directory(stored) if current.state == "changed" else None
        if before is None:
            return case.judgement
        changes = directories.list_changes(
            self._store, before, stored.path, self._files, current.path
        )
        for mark, path in changes:
            if mark == "-" and (case.is_named(path) or case.is_named(path.rpartition("/")[2])):
                return Judgement(OUTDATED, "", f"{one_line(path)} was removed")
        touched = [path for mark, path in changes if mark != "+"]
        if len(touched) > MAX_FILES_JUDGED or stored.path != current.path:
            return case.judgement
        judgements = [] if _has_words(case.entry.text) else [case.judgement]
        for old_source in before.read_sources(touched):
            source = self._files.read_source(old_source.path) or Source(old_source.path, b"")
            if not (source.is_binary or old_source.is_binary):
                old = Code(old_source, secrets=self._store.secrets)
                new = Code(source, secrets=self._store.secrets)
                judgements.append(self._judge_versions(case, old, new, is_whole=False))
        worst = min(judgements, key=_rank_judgement, default=Judgement(HOLDS))
        # What left one file may have gone to another.
        if worst.verdict == OUTDATED and len(changes) > 1:
            return worst._replace(verdict=DOUBTFUL)
        return worst

    def _judge_versions(
        self, case: _Case, old: Code, new: Code, *, is_whole: bool = True
    ) -> Judgement:
        if max(len(old.text), len(new.text)) > MAX_JUDGED_BYTES:
            return case.judgement

        def find_old_files(source: Source, names: Collection[str]) -> Iterable[Source]:
            blobs = case.neighbours.items()
            others = (self._originals.read_blob(path, blob) for path, blob in blobs)
            return [other for other in others if other and other.path != source.path]

        def find_new_files(source: Source, names: Collection[str]) -> Iterable[Source]:
            is_new_name = any(name not in old.identifiers for name in names)
            had_others = case.neighbours.keys() - {case.stored.path}
            if not (had_others or (is_new_name and old.text != new.text)):
                return []
            others = self._neighbourhood.find_files(source, names)
            case.consulted |= {other.path: other.blob for other in others}
            return others

        is_stale = case.current.state in STALE
        versions = Version(old, find_old_files), Version(new, find_new_files)
        return judge_memory(case.entry.text, *versions, is_whole=is_whole and is_stale)


def _has_words(text: str) -> bool:
    """Whether it says anything besides where the code is."""
    return len(text.split()) > 2


def _is_newly_broken(old: Code, new: Code) -> bool:
    """Half an edit, or a merge conflict, hides code that is not gone."""
    if new.symbol and old.symbol:
        return new.source.is_broken(new.symbol) and not old.source.is_broken(old.symbol)
    return bool(new.source.note) and not old.source.note


def _rank_judgement(judgement: Judgement) -> int:
    return VERDICTS.index(judgement.verdict)


def _merge_ruling(earlier: Ruling | None, case: _Case) -> Ruling:
    judgement = case.judgement
    ruling = Ruling(judgement.verdict, one_line(judgement.reason, MAX_REASON), judgement.evidence)
    if earlier is None:
        return ruling._replace(consulted=case.consulted)
    if VERDICTS.index(earlier.verdict) <= _rank_judgement(judgement):
        ruling = earlier
    return ruling._replace(consulted={**earlier.consulted, **case.consulted})
