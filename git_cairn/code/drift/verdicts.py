"""The verdict on each memory that is about to be shown. A known one costs no parser and no git."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from zlib import crc32

from git_cairn.code.anchors import tables
from git_cairn.code.anchors.files import Files
from git_cairn.code.anchors.tables import Blobs, Ruling
from git_cairn.code.drift import check
from git_cairn.records.entry import HOLDS, Entry
from git_cairn.store.store import Store
from git_cairn.store.view import View

# Raise this with any change to the rules, so that the verdicts of the old ones are not used.
RULES_VERSION = 2
_STILL_HOLDS = "its code has changed, but not what it says"


def check_entries(store: Store, view: View, entries: Iterable[Entry]) -> list[Entry]:
    """Return each entry with its anchors as they are in this view, and its verdict there."""
    entries = list(entries)
    if not check.has_code(store, view) or not any(entry.anchors for entry in entries):
        return entries
    files = check.open_files(store, view)
    return add_verdicts(store, files, check.check_against(store, files, entries))


def add_verdicts(
    store: Store, files: Files, entries: Sequence[Entry], *, name_commits: bool = True
) -> list[Entry]:
    """Return entries that have been checked against these files, each with its verdict.

    With `name_commits`, a reason ends with the commit that it is about. A hook does not wait for
    one that has not been found yet.
    """
    judged = [entry for entry in entries if entry.drift]
    neighbours = load_neighbours(store, files, judged)
    files.prefetch({path for blobs in neighbours.values() for path in blobs})
    versions = {}
    rulings = {}
    for entry in judged:
        name = entry.row.name
        if _is_undisturbed(files, entry, neighbours[name]):
            rulings[name] = Ruling(HOLDS)
            continue
        versions[name] = _describe_version(store, files, entry, neighbours[name])
        ruling = tables.load_ruling(store, name, versions[name])
        if ruling and _are_current(files, ruling.consulted):
            rulings[name] = ruling

    updated = {}
    unknown = [entry for entry in judged if entry.row.name not in rulings]
    if unknown:
        from git_cairn.code.drift.assessment import assess_entries

        updated = assess_entries(store, files, unknown, neighbours)
    if name_commits and not store.index.nonblocking:
        updated |= _trace_commits(store, files, judged, rulings | updated)
    if updated:
        rows = [(name, versions[name], ruling) for name, ruling in updated.items()]
        tables.save_rulings(store, rows)
        rulings |= updated
    return [_apply_ruling(entry, rulings.get(entry.row.name)) for entry in entries]


def load_neighbours(store: Store, files: Files, entries: Sequence[Entry]) -> dict[str, Blobs]:
    """Return, by the name of each revision, the files whose definitions it uses, as they were."""
    neighbours = {}
    unknown = []
    for entry in entries:
        blobs = tables.load_neighbours(store, entry.row.name)
        if blobs is None:
            unknown.append(entry)
        else:
            neighbours[entry.row.name] = blobs
    if unknown:
        from git_cairn.code.drift.neighbours import survey_entries

        surveyed = survey_entries(store, files, unknown)
        tables.save_neighbours(store, surveyed)
        neighbours |= {entry.row.name: blobs for entry, blobs in surveyed}
    return neighbours


def _is_undisturbed(files: Files, entry: Entry, neighbours: Blobs) -> bool:
    """Whether its own code is fresh, and every file with a definition that it uses is as it was."""
    return entry.drift == "fresh" and _are_current(files, neighbours)


def _are_current(files: Files, blobs: Mapping[str, str]) -> bool:
    return all(files.get_blob(path) == blob for path, blob in blobs.items())


def _describe_version(store: Store, files: Files, entry: Entry, neighbours: Blobs) -> str:
    """Return a text that changes whenever the code on which a memory rests does."""
    # A reason quotes code, which was redacted by the patterns of that time.
    patterns = ascii(store.settings.all("secret.pattern"))
    parts = [str(RULES_VERSION), str(crc32(patterns.encode()))]
    for stored, current in zip(check.list_anchors(entry), entry.anchors, strict=True):
        parts.append(current.state or "")
        if current.state not in ("gone", None):
            parts.append(files.get_version(stored, current.path)[:16])
    parts += [files.get_blob(path)[:16] for path in neighbours]
    return " ".join(parts)


def _trace_commits(
    store: Store, files: Files, entries: Sequence[Entry], rulings: dict[str, Ruling]
) -> dict[str, Ruling]:
    """Return the rulings whose commit had to be looked for, with that commit."""
    tip = files.commit or store.repo.head
    due = [
        (entry, rulings[entry.row.name])
        for entry in entries
        if rulings[entry.row.name].verdict != HOLDS and rulings[entry.row.name].traced_from != tip
    ]
    if not (due and tip):
        return {}
    from git_cairn.code.drift.tracing import find_commits

    commits = find_commits(store, files, tip, due)
    return {
        entry.row.name: ruling._replace(commit=commits.get(entry.row.name), traced_from=tip)
        for entry, ruling in due
    }


def _apply_ruling(entry: Entry, ruling: Ruling | None) -> Entry:
    if ruling is None:
        return entry
    reason = ruling.reason or None
    if ruling.commit:
        reason = f"{reason} in {ruling.commit[:8]}"
    elif ruling.verdict == HOLDS and entry.stale:
        reason = _STILL_HOLDS
    return entry._replace(verdict=ruling.verdict, reason=reason)
