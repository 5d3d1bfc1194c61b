"""The readable note on a commit. Cairn owns the lines between its markers, and nothing else."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from git_cairn import when
from git_cairn.git import fast_import, objects
from git_cairn.git.process import Git
from git_cairn.records.entry import Entry
from git_cairn.records.record import Forget
from git_cairn.store.ledger.locations import NOTES
from git_cairn.text import one_line, strip_controls

BEGIN = "--- cairn ---"
END = "--- end of cairn ---"
MAX_ENTRIES = 100
MAX_CHARACTERS = 4000
_SECTION = re.compile(rf"(?ms)^{BEGIN}\r?$.*?^{END}\r?$\n?")


def render(entries: Sequence[Entry], remarks: Mapping[str, str], more: int = 0) -> str:
    """Return cairn's section of a note, for these entries and `more` that are left out.

    `remarks` has, by ID, what has become of an entry since.
    """
    lines = []
    for entry in entries:
        lines += _render_entry(entry, remarks[entry.id])
    if more:
        lines.append(f"… and {more:,} more: see `git cairn log`")
    if not lines:
        return ""
    return "".join(f"{line}\n" for line in (BEGIN, *lines, END))


def _render_entry(entry: Entry, remark: str) -> list[str]:
    record = entry.row.record
    date = when.format_shown(entry.updated)[:10]
    credit = f"({entry.writer}, {date})"
    if isinstance(record, Forget):
        return [one_line(f"* forgot {entry.id} {credit}"), *_indent_text(record.why or "")]
    tags = "".join(f" #{tag}" for tag in entry.tags)
    confirmation = entry.revision.confirmation
    if confirmation:
        credit = f"({entry.writer}, confirmed by {confirmation.writer}, {date})"
    lines = [one_line(f"* {entry.type} {entry.id} {credit}{tags}")]
    if remark:
        lines.append(f"  [{remark}: see `git cairn show {entry.id}`]")
    lines += _indent_text(entry.text)
    if entry.applies_to:
        lines.append(f"  about {one_line(', '.join(entry.applies_to))}")
    if entry.anchors:
        places = ", ".join(anchor.spec for anchor in entry.anchors)
        lines.append(f"  on {one_line(places)}")
    return lines


def _indent_text(text: str) -> list[str]:
    """Return stored text as indented lines, so that none of it can pass for a marker."""
    text = strip_controls(text)
    if len(text) > MAX_CHARACTERS:
        text = f"{text[:MAX_CHARACTERS]}…"
    return [f"  {line}".rstrip() for line in text.splitlines()]


def strip_cairn_section(note: str) -> str:
    return _SECTION.sub("", note).strip("\n")


def write(git: Git, tip: str | None, author: str, sections: Mapping[str, str]) -> str | None:
    """Give each of these commits, which must be here, its section. Returns the notes' new tip."""
    existing = _read_notes(git, tip, list(sections)) if tip else {}
    commands = []
    for commit, section in sections.items():
        before = existing.get(commit, "")
        after = _replace_section(before, section)
        if after == before:
            continue
        if after:
            blob = fast_import.encode_blob(after.encode(errors="surrogateescape"))
            commands.append(f"N inline {commit}\n".encode() + blob)
        else:
            commands.append(f"N {'0' * len(commit)} {commit}\n".encode())
    if not commands:
        return tip
    return fast_import.commit(git, NOTES, tip, author, "Refresh the notes", commands)


def _replace_section(note: str, section: str) -> str:
    foreign = strip_cairn_section(note)
    if not foreign:
        return section
    if not section:
        return f"{foreign}\n"
    return f"{foreign}\n\n{section}"


def _read_notes(git: Git, tip: str, commits: Sequence[str]) -> dict[str, str]:
    commits_by_path = {}
    for commit in commits:
        # Git fans a notes tree out by one level for each factor of 256 in the number of notes.
        commits_by_path[f"{tip}:{commit}"] = commit
        commits_by_path[f"{tip}:{commit[:2]}/{commit[2:]}"] = commit
        commits_by_path[f"{tip}:{commit[:2]}/{commit[2:4]}/{commit[4:]}"] = commit
    infos = objects.describe(git, commits_by_path)
    contents = objects.read(git, list(infos.values()))
    return {
        commits_by_path[path]: data.decode(errors="surrogateescape")
        for path, data in zip(infos, contents, strict=True)
    }
