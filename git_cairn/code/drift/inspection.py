"""Works out the state of anchors from the files, and searches for code that has left its place."""

from __future__ import annotations

import os.path
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache, partial

from git_cairn.code.anchors import builder, directories
from git_cairn.code.anchors.anchor import Finding
from git_cairn.code.anchors.files import Files, version
from git_cairn.code.anchors.source import TEXT, Source
from git_cairn.code.anchors.tables import Result
from git_cairn.code.drift import comparison
from git_cairn.code.drift.comparison import Lead
from git_cairn.code.drift.originals import Past
from git_cairn.code.syntax.languages import kindred_extensions
from git_cairn.records.anchor import StoredAnchor
from git_cairn.store.store import Store

# When more files than this have changed, only those that name the symbol, or changed along with its file, are read.
FEW_FILES = 40
MAX_FILES = 400


class Inspection:
    def __init__(self, store: Store, files: Files, commits: Mapping[str, str]) -> None:
        self._db, self._files, self._past = store.db, files, Past(store, commits)
        self._changed_since = cache(files.changed_since)
        self._companions = cache(self._changed_along_with)
        self._results: dict[StoredAnchor, Result] = {}
        self._leads: dict[StoredAnchor, Lead] = {}

    def run(self, anchors: Mapping[StoredAnchor, Result | None]) -> dict[StoredAnchor, Result]:
        """Each anchor comes with what was last found of it, which says where to look."""
        lost = [anchor for anchor in anchors if not version(self._files, anchor, anchor.path)]
        by_path: dict[str, list[StoredAnchor]] = {}
        for anchor in anchors.keys() - lost:
            if anchor.directory:
                same = directories.is_same(self._db, self._files, anchor, anchor.path)
                self._results[anchor] = Result(
                    Finding.in_place(
                        anchor, "fresh" if same else "changed", directories.note(anchor)
                    )
                )
            else:
                by_path.setdefault(anchor.path, []).append(anchor)
        for source in self._files.sources(sorted(by_path)):
            lost += [anchor for anchor in by_path[source.path] if not self._at_home(anchor, source)]
        if lost:
            self._search({anchor: anchors[anchor] for anchor in lost})
        return self._results

    def _at_home(self, anchor: StoredAnchor, source: Source) -> bool:
        found = comparison.at_home(anchor, source)
        if (not found or found.stale) and (renewed := self._renewed(anchor, source)):
            found = comparison.at_home(renewed, source)
        if found and not comparison.may_have_left(anchor, source, found):
            self._results[anchor] = Result(found)
        elif found:
            self._leads[anchor] = Lead(False, float("inf"), found)
        elif self._consider(anchor, source) and self._leads[anchor].exact:
            self._results[anchor] = Result(self._leads[anchor].finding)
        return anchor in self._results

    def _renewed(self, anchor: StoredAnchor, source: Source) -> StoredAnchor | None:
        """An anchor that another version of the grammar, or of the fingerprint, would misjudge, taken again."""
        if anchor.scheme in (source.scheme, TEXT) or source.tree is None:
            return None
        return next(
            (builder.again(anchor, old, lines) for _, old, lines in self._past.excerpts([anchor])),
            None,
        )

    def _consider(self, anchor: StoredAnchor, source: Source) -> bool:
        earlier = partial(self._past.file, anchor, source.path)
        lead = comparison.best_lead(anchor, source, earlier)
        if lead and not lead.exact and (renewed := self._renewed(anchor, source)):
            lead = comparison.best_lead(renewed, source, earlier)
        if lead and (anchor not in self._leads or lead[:2] > self._leads[anchor][:2]):
            self._leads[anchor] = lead
        return lead is not None

    def _search(self, lost: dict[StoredAnchor, Result | None]) -> None:
        bases = self._past.bases(lost)
        changed = {anchor: self._changed(bases[anchor], last) for anchor, last in lost.items()}
        for anchor in (anchor for anchor in lost if anchor.directory):
            paths = changed.pop(anchor)
            if found := directories.follow(
                self._db,
                self._files,
                anchor,
                self._companions(anchor.path) if paths is None else paths,
            ):
                self._leads[anchor] = Lead(not found.stale, 0, found)
        seekers = self._seekers(changed, lost)
        for source in self._files.sources(sorted(seekers)):
            for anchor in seekers[source.path]:
                self._consider(anchor, source)
        for anchor in lost:
            lead = self._leads.get(anchor)
            if lead and lead.finding.path != anchor.path:
                self._results[anchor] = Result(
                    lead.finding, version(self._files, anchor, lead.finding.path)
                )
            else:
                found = (
                    lead.finding
                    if lead
                    else Finding("gone", anchor.path, anchor.symbol, anchor.lines)
                )
                self._results[anchor] = Result(found, "", self._files.stamp, *self._files.footing)

    def _changed(self, base: str | None, last: Result | None) -> list[str] | None:
        """The files in which the code could have turned up: after a search that failed, only what has changed since."""
        if last and last.commit and (since := self._changed_since(last.commit)) is not None:
            return [*since, *last.dirty]
        return self._changed_since(base) if base else None

    def _seekers(
        self, changed: dict[StoredAnchor, list[str] | None], lost: dict[StoredAnchor, Result | None]
    ) -> dict[str, list[StoredAnchor]]:
        """For each file that is worth reading, the anchors that might be in it."""
        candidates = {
            anchor: paths and _kindred(anchor, paths) for anchor, paths in changed.items()
        }
        crowded = [
            anchor
            for anchor, paths in candidates.items()
            if paths is None or len(paths) > FEW_FILES
        ]
        naming = self._naming(crowded)
        for anchor in crowded:
            likely = [
                *naming.get(anchor.leaf, ()),
                *self._companions(anchor.path),
                *self._files.footing[1],
            ]
            paths, name = candidates[anchor], os.path.basename(anchor.path)
            namesakes = [path for path in paths or () if os.path.basename(path) == name]
            allowed = set(paths or likely)
            candidates[anchor] = _kindred(
                anchor, [path for path in (*namesakes, *likely) if path in allowed]
            )
        seekers: dict[str, list[StoredAnchor]] = {}
        for anchor, paths in candidates.items():
            last, renamed = lost[anchor], self._renamed(anchor, changed[anchor] or [])
            for path in {
                *([last.finding.path] if last else ()),
                *(paths or ())[:MAX_FILES],
                *renamed,
            } - {anchor.path}:
                seekers.setdefault(path, []).append(anchor)
        return seekers

    def _renamed(self, anchor: StoredAnchor, paths: list[str]) -> list[str]:
        """The very same file is followed whatever it is called now, as from Makefile to rules.mk."""
        if (
            anchor.symbol
            or not anchor.blob
            or len(paths) > MAX_FILES
            or self._files.blob(anchor.path)
        ):
            return []
        self._files.prefetch(paths)
        return [path for path in paths if self._files.blob(path) == anchor.blob]

    def _naming(self, anchors: Collection[StoredAnchor]) -> dict[str, dict[str, None]]:
        words = {anchor.leaf for anchor in anchors}
        extensions = {
            extension for anchor in anchors for extension in kindred_extensions(anchor.path)
        }
        found: dict[str, dict[str, None]] = {}
        for path, row in self._files.mentioning(words, extensions):
            for word in words.intersection(re.findall(r"\w+", row.decode(errors="replace"))):
                found.setdefault(word, {})[path] = None
        return found

    def _changed_along_with(self, path: str) -> list[str]:
        tip, dirty = self._files.footing
        options = (
            "-n5",
            "--full-diff",
            "--no-renames",
            "--name-only",
            "-z",
            "--format=",
            "--no-show-signature",
        )
        return [
            *dirty,
            *(
                self._files.git.fields("--literal-pathspecs", "log", *options, tip, "--", path)
                if tip
                else ()
            ),
        ]


def _kindred(anchor: StoredAnchor, paths: Iterable[str]) -> list[str]:
    """A whole file may change its extension as it moves, if it keeps the rest of its name."""
    extensions, stem = (
        kindred_extensions(anchor.path),
        os.path.splitext(os.path.basename(anchor.path))[0],
    )
    parts = ((path, *os.path.splitext(os.path.basename(path))) for path in dict.fromkeys(paths))
    return [
        path for path, name, extension in parts if extension.lower() in extensions or name == stem
    ]
