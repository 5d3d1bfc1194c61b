"""Existing git notes. Each becomes a memory of its commit."""

from __future__ import annotations

import os
from collections.abc import Iterator

from git_cairn.errors import CairnError
from git_cairn.git import history, objects, patches
from git_cairn.memories.importers.jsonl import Line
from git_cairn.records.format import derive_id
from git_cairn.store.ledger.notes import strip_cairn_section
from git_cairn.store.store import Store


def read(store: Store, path: str) -> Iterator[Line]:
    """Yield the notes of the ref `path`. `-` or a folder means the one that `git notes` uses."""
    git = store.repo.git
    options = [] if path == "-" or os.path.isdir(path) else [f"--ref={path}"]
    ref = git.text("notes", *options, "get-ref")
    if not git.maybe("rev-parse", "-q", "--verify", ref):
        raise CairnError(f"there are no notes in {ref}; name another ref, or fetch it")
    listing = git.text("notes", *options, "list")
    blobs = {commit: blob for blob, commit in map(str.split, listing.splitlines())}
    summaries = patches.summarize_commits(git, history.filter_present(git, blobs))
    absent = len(blobs) - len(summaries)
    if absent:
        store.warnings.append(
            f"left out {absent:,} of the notes, which are not on a commit that this clone has"
        )
    infos = objects.describe(git, blobs.values())
    commits = [commit for commit in blobs if commit in summaries and blobs[commit] in infos]
    notes = objects.read(git, [infos[blobs[commit]] for commit in commits])
    for commit, note in zip(commits, notes, strict=True):
        text = strip_cairn_section(note.decode("utf-8-sig", errors="replace")).strip()
        if not text:
            continue
        fields = {
            "id": derive_id(ref, commit),
            "text": text,
            "source": ref,
            "commit": commit,
            "ts": summaries[commit].stamp.committed,
        }
        yield Line(1, fields, f"the note on {commit[:12]}")
