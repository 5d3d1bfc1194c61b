"""Reads the old and the new file of many anchors, with few processes and little memory."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from git_cairn.code.anchors.files import Files
from git_cairn.code.anchors.paths import is_trackable
from git_cairn.code.anchors.source import Source
from git_cairn.code.drift.originals import Original, Originals
from git_cairn.records.anchor import StoredAnchor

_FILES_AT_A_TIME = 32


def read_pairs(
    files: Files, originals: Originals, current_paths: Mapping[StoredAnchor, str]
) -> Iterator[tuple[Original, Source | None]]:
    """Yield each anchor's original, if it can be read, and the file at its current path."""
    anchors_by_path: dict[str, list[StoredAnchor]] = {}
    for anchor, path in current_paths.items():
        anchors_by_path.setdefault(path, []).append(anchor)
    paths = sorted(anchors_by_path)
    files.prefetch(list(filter(is_trackable, paths)))
    for start in range(0, len(paths), _FILES_AT_A_TIME):
        batch = paths[start : start + _FILES_AT_A_TIME]
        sources = files.read_sources(list(filter(is_trackable, batch)))
        source_by_path = {source.path: source for source in sources}
        anchors = [anchor for path in batch for anchor in anchors_by_path[path]]
        for original in originals.read_anchored(anchors):
            yield original, source_by_path.get(current_paths[original.anchor])
