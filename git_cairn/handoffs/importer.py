"""Importing the store of the cairn-handoff tool.

It has a Markdown file for each handoff, with front matter and captured state.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import yaml

from git_cairn import when
from git_cairn.errors import CairnError, Problem, Rejected, make_rejection
from git_cairn.git import history
from git_cairn.handoffs import lookup, removal, writer
from git_cairn.handoffs.git_state import MAX_PATHS
from git_cairn.handoffs.places import Places
from git_cairn.records import changes, secrets
from git_cairn.records.changes import Change
from git_cairn.records.format import RawRecord, derive_id
from git_cairn.records.handoff import GitState, NewHandoff, UncommittedFile
from git_cairn.records.stamp import Stamp
from git_cairn.search.warmup import warm
from git_cairn.store import placement
from git_cairn.store.ledger import scanner
from git_cairn.store.ledger.locations import HANDOFFS, locate_scope
from git_cairn.store.links import commit_stamps
from git_cairn.store.queries import records
from git_cairn.store.store import Store
from git_cairn.text import decode, one_line

MAX_FILE_BYTES = 1 << 20
MAX_FRONT_MATTER = 10_000
_FRONT_MATTER = re.compile(r"(?s)\A\s*^---[ \t]*\n(.*?)^---[ \t]*$\n?", re.MULTILINE)
_CAPTURED = re.compile(r"(?m)^<!-- cairn:captured -->[ \t]*$")
_CAPTURED_JSON = re.compile(r"(?m)^<!-- cairn:captured-json (.*) -->[ \t]*$")
_COMMIT_ID = re.compile(r"[0-9a-f]{40}([0-9a-f]{24})?")

FrontMatter = dict[str, str]


class _Imported(NamedTuple):
    handoff: NewHandoff
    resumed: str | None
    """When it was resumed, if it was."""


def import_store(
    store: Store, path: str, *, redact: bool = False, dry_run: bool = False
) -> tuple[int, int]:
    """Import every handoff or none. Return how many are new, and how many were here already.

    They were written to stay on one machine, so they become private.
    """
    store.check_may_write()
    imported = _read_all(store, Path(path), redact)
    known = records.filter_known_ids(store, imported)
    new = [
        item
        for handoff_id, item in imported.items()
        if handoff_id not in known and not records.is_purged(store, handoff_id)
    ]
    if new and not dry_run:
        store.add(_make_records(store, new), locate_scope(new[0].handoff.scope), HANDOFFS)
        warm(store)
    if new and store.in_repository:
        store.warnings.append("imported handoffs are private; save one again to share it")
    return len(new), len(imported) - len(new)


def _read_all(store: Store, path: Path, redact: bool) -> dict[str, _Imported]:
    """Return the handoffs by ID. Raises Rejected, with the problems of every file."""
    places = Places(store)
    imported = {}
    problems: list[Problem] = []
    for file in _find_files(path, places):
        try:
            item = _read_file(store, places, file, redact)
            imported[item.handoff.id] = item
        except Rejected as error:
            for problem in error.problems:
                problems.append(problem._replace(message=f"{file.name}: {problem.message}"))
    if problems:
        raise Rejected(problems)
    return imported


def _find_files(given: Path, places: Places) -> list[Path]:
    """Return the files to read from one file, a project's store, or the home of all the stores."""
    if given.is_file():
        return [given]
    own_files = _list_markdown(given)
    if own_files:
        return own_files
    folders = [folder for folder in sorted(given.iterdir()) if folder.is_dir()]
    stores = [folder for folder in folders if _list_markdown(folder)]
    if not stores:
        raise CairnError(
            f"there is no handoff in {given};"
            " name the tool's store, which is a folder under ~/.cairn"
        )
    if len(stores) == 1 and _read_project_path(stores[0]) is None:
        return _list_markdown(stores[0])
    ours = [folder for folder in stores if _read_project_path(folder) == places.project]
    if not ours:
        names = ", ".join(folder.name for folder in stores[:10])
        raise CairnError(
            f"no store in {given} says that it is this project's; name one of its folders: {names}"
        )
    return [file for folder in ours for file in _list_markdown(folder)]


def _list_markdown(folder: Path) -> list[Path]:
    files = []
    for file in sorted(folder.iterdir()):
        is_skipped = file.name.startswith(".") or file.stem.lower() == "readme"
        if file.suffix.lower() == ".md" and file.is_file() and not is_skipped:
            files.append(file)
    return files


def _read_project_path(folder: Path) -> str | None:
    try:
        project = json.loads((folder / ".project.json").read_bytes())
        return os.path.realpath(str(project["path"]))
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return None


def _read_file(store: Store, places: Places, file: Path, redact: bool) -> _Imported:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise make_rejection("size", f"it is larger than {MAX_FILE_BYTES:,} bytes")
    meta, lines_above, rest = _split_front_matter(decode(file.read_bytes()))
    text, *captured = _CAPTURED.split(rest, maxsplit=1)
    try:
        checked = _check_text(store, places, text, meta, redact)
    except Rejected as error:
        moved = [
            problem._replace(line=max(problem.line, 1) + lines_above) for problem in error.problems
        ]
        raise Rejected(moved) from None

    their_id = meta.get("id") or file.stem
    created = _parse_time(meta, "created_at") or _parse_time(meta, "created")
    modified = when.format_stored(datetime.fromtimestamp(file.stat().st_mtime, UTC))
    branch = one_line(meta.get("branch", ""), 500) or None
    agent = one_line(meta.get("agent", ""), 100)
    handoff = writer.build_handoff(store, checked, branch, private=True)._replace(
        id=derive_id("cairn-handoff", their_id),
        created=created or modified,
        source=one_line(f"cairn-handoff {their_id}", 500),
        agent=None if agent in ("", "unknown") else agent,
        session=one_line(meta.get("session_id", ""), 200) or None,
    )
    head = meta.get("head", "").lower()
    if store.in_repository and _COMMIT_ID.fullmatch(head):
        handoff = handoff._replace(state=_parse_state(branch, head, "".join(captured)))
    resumed = None
    if meta.get("status", "").lower() == "resumed":
        resumed = _parse_time(meta, "resumed_at") or created or when.now()
    return _Imported(handoff, resumed)


def _check_text(
    store: Store, places: Places, text: str, meta: FrontMatter, redact: bool
) -> writer.CheckedText:
    findings = scanner.find(store.secrets, text)
    if findings and not redact:
        raise Rejected(
            secrets.make_problem(finding.kind, text.count("\n", 0, finding.start) + 1)
            for finding in findings
        )
    has_title = re.search(r"(?m)^# +\S", text)
    title = None if has_title else meta.get("title")
    options = writer.Options(meta.get("task"), title, redact=redact)
    redacted = secrets.redact_findings(text, findings).rstrip()
    return writer.check_text(store, places, redacted, options)


def _split_front_matter(text: str) -> tuple[FrontMatter, int, str]:
    """Return the front matter, how many lines it takes, and the rest."""
    match = _FRONT_MATTER.match(text[:MAX_FRONT_MATTER])
    if not match:
        message = "it does not start with front matter between `---` lines; move it elsewhere"
        raise make_rejection("front-matter", message)
    try:
        # This loader leaves every value a string, so a branch named `1.10` or `no` stays itself.
        parsed = yaml.load(match[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 2 if mark else 1
        raise make_rejection("front-matter", "this is not `key: value`", line) from None
    meta = {}
    if isinstance(parsed, dict):
        for key, value in parsed.items():
            if isinstance(value, str) and value not in ("null", "~"):
                meta[key.lower()] = value
    return meta, match[0].count("\n"), text[match.end() :]


def _parse_time(meta: FrontMatter, key: str) -> str | None:
    if not meta.get(key):
        return None
    try:
        moment = when.parse_moment(meta[key])
        return when.format_stored(moment.replace(tzinfo=moment.tzinfo or UTC))
    except (ValueError, OverflowError) as error:
        message = f"`{key}`: {error}; write it as 2026-03-01T09:30:00Z"
        raise make_rejection("time", message) from None


def _parse_state(branch: str | None, head: str, captured: str) -> GitState:
    """Return what the tool captured. Of its JSON, only the changed paths carry over."""
    state = GitState(branch, head)
    line = _CAPTURED_JSON.search(captured)
    if not line:
        return state
    try:
        paths = [str(path)[:1000] for path in json.loads(line[1])["current"]["changes"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        return state
    files = [UncommittedFile(path, " M") for path in paths[:MAX_PATHS] if not os.path.isabs(path)]
    return state._replace(uncommitted=files, uncommitted_count=len(paths))


def _make_records(store: Store, new: list[_Imported]) -> list[RawRecord]:
    """Return the records to add. Of the handoffs of one key, only the newest stays current."""
    stamps = _stamp_heads(store, [item.handoff for item in new])
    now = when.now()
    made = []
    current_ids: dict[str, str] = {}
    for handoff, resumed in sorted(new, key=lambda item: item.handoff.created, reverse=True):
        place = placement.EVERYWHERE
        if handoff.state and handoff.state.head in stamps:
            place = placement.Place(stamps[handoff.state.head], handoff.branch)
        record = _make_record(store, handoff.as_change(now), place)
        made.append(record)
        if resumed:
            about = {"about": handoff.id, "scope": handoff.scope}
            made.append(store.record("resume", **about, time=resumed, agent=None))

        if handoff.key not in current_ids:
            current_ids[handoff.key] = _choose_current(store, handoff)
        current_id = current_ids[handoff.key]
        if current_id == handoff.id:
            endings = removal.plan_replacement(store, handoff.key, handoff, now)
        else:
            ending = changes.forget(
                handoff.id, handoff.scope, [record.name], replaced_by=current_id
            )
            endings = [ending]
        made += [_make_record(store, ending, placement.EVERYWHERE) for ending in endings]
    return made


def _choose_current(store: Store, handoff: NewHandoff) -> str:
    """Return the ID of this handoff, or of a newer one of its key that is here already."""
    here = lookup.find_by_key(store, handoff.key)
    if here and here.created >= handoff.created:
        return here.id
    return handoff.id


def _stamp_heads(store: Store, handoffs: Sequence[NewHandoff]) -> dict[str, Stamp]:
    """Return a stamp for each commit that a handoff was saved on, if this clone has it."""
    heads = {handoff.state.head for handoff in handoffs if handoff.state and handoff.state.head}
    present = history.filter_present(store.repo.git, heads) if heads else set()
    if not present:
        return {}
    examined = commit_stamps.examine(store.index, store.repo.git, present)
    return {commit: found.stamp for commit, found in examined.items()}


def _make_record(store: Store, change: Change, place: placement.Place) -> RawRecord:
    return store.record(change.kind, **{**change.fields, **place.fields()})
