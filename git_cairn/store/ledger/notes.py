"""The readable note on a commit. Cairn owns the lines between its markers, and nothing else in the note."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from git_cairn import when
from git_cairn.git import fast_import, objects
from git_cairn.git.process import Git
from git_cairn.records.entry import Entry
from git_cairn.store.ledger.locations import NOTES
from git_cairn.text import one_line, strip_controls

BEGIN, END = "--- cairn ---", "--- end of cairn ---"
MAX_ENTRIES, MAX_CHARACTERS = 100, 4000
_BLOCK = re.compile(rf"(?ms)^{BEGIN}\r?$.*?^{END}\r?$\n?")


def render(entries: Sequence[Entry], more: int = 0) -> str:
    """Stored text is indented, so that none of it can pass for a marker."""
    lines = []
    for entry in entries:
        what = f"forgot {entry.id}" if entry.forgotten else f"{entry.type} {entry.id}"
        tags = "" if entry.forgotten else "".join(f" #{tag}" for tag in entry.tags)
        lines.append(
            one_line(f"* {what} ({entry.writer}, {when.format_shown(entry.updated)[:10]}){tags}")
        )
        text = strip_controls(entry.body.get("why", "") if entry.forgotten else entry.text)
        cut = text if len(text) <= MAX_CHARACTERS else f"{text[:MAX_CHARACTERS]}…"
        places = [anchor.spec for anchor in entry.anchors]
        lines += [f"  {line}".rstrip() for line in cut.splitlines()]
        lines += [f"  on {one_line(', '.join(places))}"] if places else []
    if more:
        lines.append(f"… and {more:,} more: see `git cairn log`")
    return "".join(f"{line}\n" for line in (BEGIN, *lines, END)) if lines else ""


def strip_cairn_section(note: str) -> str:
    return _BLOCK.sub("", note).strip("\n")


def write(git: Git, tip: str | None, author: str, blocks: Mapping[str, str]) -> str | None:
    """Give each of these commits, which must be here, its block. Returns the new tip of the notes."""
    changes = []
    notes = existing(git, tip, list(blocks)) if tip else {}
    for commit, block in blocks.items():
        before = notes.get(commit, "")
        theirs = strip_cairn_section(before)
        after = "\n".join(part for part in (theirs and theirs + "\n", block) if part)
        if after != before and after:
            changes.append(
                f"N inline {commit}\n".encode()
                + fast_import.encode_blob(after.encode(errors="surrogateescape"))
            )
        elif after != before:
            changes.append(f"N {'0' * len(commit)} {commit}\n".encode())
    return (
        fast_import.commit(git, NOTES, tip, author, "Refresh the notes", changes)
        if changes
        else tip
    )


def existing(git: Git, tip: str, commits: Sequence[str]) -> dict[str, str]:
    # Git fans a notes tree out by one level for each factor of 256 in the number of notes.
    paths = {
        f"{tip}:{path}": commit
        for commit in commits
        for path in (
            commit,
            f"{commit[:2]}/{commit[2:]}",
            f"{commit[:2]}/{commit[2:4]}/{commit[4:]}",
        )
    }
    found = objects.describe(git, paths)
    contents = objects.read(git, list(found.values()))
    return {
        paths[path]: data.decode(errors="surrogateescape")
        for path, data in zip(found, contents, strict=True)
    }
