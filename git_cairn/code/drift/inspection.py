"""Works out the state of anchors from the files, and searches for code that has left its place."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial

from git_cairn.code.anchors import builder, directories
from git_cairn.code.anchors.files import Files
from git_cairn.code.anchors.finding import Finding
from git_cairn.code.anchors.source import TEXT_SCHEME, Source
from git_cairn.code.anchors.tables import Result
from git_cairn.code.drift import comparison
from git_cairn.code.drift.destinations import Destinations
from git_cairn.code.drift.leads import Lead, find_best_lead
from git_cairn.code.drift.originals import Originals
from git_cairn.records.anchor import StoredAnchor
from git_cairn.store.store import Store


class Inspection:
    def __init__(self, store: Store, files: Files, memory_commits: Mapping[str, str]) -> None:
        self._store = store
        self._files = files
        self._originals = Originals(store, memory_commits)
        self._results: dict[StoredAnchor, Result] = {}
        self._best_leads: dict[StoredAnchor, Lead] = {}

    def run(self, anchors: Mapping[StoredAnchor, Result | None]) -> dict[StoredAnchor, Result]:
        """Return a result for each anchor. Each comes with its last, which says where to look."""
        lost = []
        by_path: dict[str, list[StoredAnchor]] = {}
        for anchor in anchors:
            if not self._files.get_version(anchor, anchor.path):
                lost.append(anchor)
            elif anchor.directory:
                self._inspect_directory(anchor)
            else:
                by_path.setdefault(anchor.path, []).append(anchor)
        for source in self._files.read_sources(sorted(by_path)):
            for anchor in by_path[source.path]:
                self._inspect_own_file(anchor, source)
                if anchor not in self._results:
                    lost.append(anchor)
        if lost:
            self._search_other_files({anchor: anchors[anchor] for anchor in lost})
        return self._results

    def _inspect_directory(self, anchor: StoredAnchor) -> None:
        is_unchanged = directories.is_unchanged(self._store, self._files, anchor, anchor.path)
        state = "fresh" if is_unchanged else "changed"
        finding = Finding.in_place(anchor, state, directories.write_note(anchor))
        self._results[anchor] = Result(finding)

    def _inspect_own_file(self, anchor: StoredAnchor, source: Source) -> None:
        """Settle the anchor's result, unless a better match could be in another file."""
        finding = comparison.find_in_place(anchor, source)
        if finding is None or finding.stale:
            rebuilt = self._rebuild_if_obsolete(anchor, source)
            if rebuilt:
                finding = comparison.find_in_place(rebuilt, source)
        if (finding is None or finding.stale) and source.format and not anchor.symbol:
            finding = self._find_reformatted(anchor, source, finding) or finding
        if finding is None:
            self._collect_lead(anchor, source)
            lead = self._best_leads.get(anchor)
            if lead and lead.is_exact:
                self._results[anchor] = Result(lead.finding)
        elif comparison.may_have_left(anchor, source, finding):
            # Only an exact copy elsewhere outranks this.
            self._best_leads[anchor] = Lead(False, math.inf, finding)
        else:
            self._results[anchor] = Result(finding)

    def _find_reformatted(
        self, anchor: StoredAnchor, source: Source, resemblance: Finding | None
    ) -> Finding | None:
        """Return a fresh finding for data or prose that has only been laid out anew."""
        for original in self._originals.read_anchored([anchor]):
            same = comparison.find_reformatted(original.source, original.lines, source)
            if same and resemblance:
                return same._replace(lines=resemblance.lines)
            return same
        return None

    def _rebuild_if_obsolete(self, anchor: StoredAnchor, source: Source) -> StoredAnchor | None:
        """Take an anchor again, if another version of the grammar or the fingerprint took it."""
        if anchor.scheme in (source.scheme, TEXT_SCHEME) or source.tree is None:
            return None
        for original in self._originals.read_anchored([anchor]):
            return builder.rebuild_anchor(anchor, original.source, original.lines)
        return None

    def _collect_lead(self, anchor: StoredAnchor, source: Source) -> None:
        read_earlier = partial(self._originals.read_file, anchor, source.path)
        lead = find_best_lead(anchor, source, read_earlier)
        if lead and not lead.is_exact:
            rebuilt = self._rebuild_if_obsolete(anchor, source)
            if rebuilt:
                lead = find_best_lead(rebuilt, source, read_earlier)
        best = self._best_leads.get(anchor)
        if lead and (best is None or lead.rank > best.rank):
            self._best_leads[anchor] = lead

    def _search_other_files(self, lost: dict[StoredAnchor, Result | None]) -> None:
        destinations = Destinations(self._files, lost, self._originals.find_bases(lost))
        for anchor in lost:
            if anchor.directory:
                paths = destinations.list_for_directory(anchor)
                finding = directories.follow_move(self._store, self._files, anchor, paths)
                if finding:
                    self._best_leads[anchor] = Lead(not finding.stale, 0, finding)
        anchors_by_path = destinations.map_files_to_anchors()
        for source in self._files.read_sources(sorted(anchors_by_path)):
            for anchor in anchors_by_path[source.path]:
                self._collect_lead(anchor, source)
        for anchor in lost:
            self._results[anchor] = self._conclude_search(anchor)

    def _conclude_search(self, anchor: StoredAnchor) -> Result:
        lead = self._best_leads.get(anchor)
        finding = lead.finding if lead else Finding.in_place(anchor, "gone")
        if finding.path != anchor.path:
            return Result(finding, destination=self._files.get_version(anchor, finding.path))
        commit, dirty = self._files.baseline
        return Result(finding, stamp=self._files.stamp, commit=commit, dirty=dirty)
