"""The store of the cairn-handoff tool: a Markdown file for each handoff, with front matter and captured state."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import yaml

from git_cairn import when
from git_cairn.errors import CairnError, Problem, Rejected, make_rejection
from git_cairn.git import history
from git_cairn.handoffs import lookup, removal, writer
from git_cairn.handoffs.capture import MAX_PATHS
from git_cairn.handoffs.places import Places
from git_cairn.records import secrets
from git_cairn.records.format import JsonObject, RawRecord, derive_id
from git_cairn.search.warmup import warm
from git_cairn.store import placement
from git_cairn.store.index.intake import is_purged
from git_cairn.store.ledger import scanner
from git_cairn.store.ledger.locations import HANDOFFS
from git_cairn.store.links import commit_stamps
from git_cairn.store.store import Store
from git_cairn.text import decode, one_line

MAX_FILE_BYTES, MAX_FRONT_MATTER = 1 << 20, 10_000
_FRONT_MATTER = re.compile(r"(?s)\A\s*^---[ \t]*\n(.*?)^---[ \t]*$\n?", re.MULTILINE)
_CAPTURED = re.compile(r"(?m)^<!-- cairn:captured -->[ \t]*$")
_CAPTURED_JSON = re.compile(r"(?m)^<!-- cairn:captured-json (.*) -->[ \t]*$")


def import_store(
    store: Store, path: str, *, redact: bool = False, dry_run: bool = False
) -> tuple[int, int]:
    """How many are new, and how many were here. They were written to stay on one machine, so they are private."""
    store.check_may_write()
    places, found, problems = Places(store), dict[str, JsonObject](), list[Problem]()
    for file in _files(Path(path), places):
        try:
            fields = _read(store, places, file, redact)
            found[fields["id"]] = fields
        except Rejected as error:
            problems += [
                one._replace(message=f"{file.name}: {one.message}") for one in error.problems
            ]
    if problems:
        raise Rejected(problems)
    known = "SELECT 1 FROM records WHERE id = ?"
    new = [
        one
        for name, one in found.items()
        if not (store.db.execute(known, [name]).fetchone() or is_purged(store.db, name))
    ]
    if new and not dry_run:
        store.add(_records(store, new), placement.shelf_of(new[0]["scope"]), HANDOFFS)
        warm(store)
    if new and store.in_repository:
        store.warnings.append("imported handoffs are private; save one again to share it")
    return len(new), len(found) - len(new)


def _files(given: Path, places: Places) -> list[Path]:
    """`given` is one file, one project's store, or the tool's home, which has a store for each project."""
    if given.is_file():
        return [given]
    stores = {given: own} if (own := _markdown(given)) else {}
    stores = stores or {
        folder: files
        for folder in sorted(given.iterdir())
        if folder.is_dir() and (files := _markdown(folder))
    }
    if not stores:
        raise CairnError(
            f"there is no handoff in {given}; name the tool's store, which is a folder under ~/.cairn"
        )
    owners = {folder: _project_of(folder) for folder in stores}
    ours = [folder for folder in stores if owners[folder] == places.project]
    if given in stores or (len(stores) == 1 and not any(owners.values())):
        ours = list(stores)
    if not ours:
        names = ", ".join(folder.name for folder in list(stores)[:10])
        raise CairnError(
            f"no store in {given} says that it is this project's; name one of its folders: {names}"
        )
    return [file for folder in ours for file in stores[folder]]


def _markdown(folder: Path) -> list[Path]:
    named = (
        file
        for file in folder.iterdir()
        if file.suffix.lower() == ".md" and not file.name.startswith(".")
    )
    return sorted(file for file in named if file.is_file() and file.stem.lower() != "readme")


def _project_of(folder: Path) -> str | None:
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        return os.path.realpath(str(json.loads((folder / ".project.json").read_bytes())["path"]))
    return None


def _read(store: Store, places: Places, file: Path, redact: bool) -> JsonObject:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise make_rejection("size", f"it is larger than {MAX_FILE_BYTES:,} bytes")
    meta, offset, rest = _split(decode(file.read_bytes()))
    text, *captured = _CAPTURED.split(rest, maxsplit=1)
    findings = scanner.find(store.secrets, text)
    if findings and not redact:
        raise Rejected(
            secrets.make_problem(one.kind, offset + text.count("\n", 0, one.start) + 1)
            for one in findings
        )
    has_title = re.search(r"(?m)^# +\S", text)
    options = writer.Options(
        meta.get("task"), None if has_title else meta.get("title"), redact=redact
    )
    try:
        content = writer.checked(
            store, places, secrets.redact_findings(text, findings).rstrip(), options
        )[0]
    except Rejected as error:
        raise Rejected(one._replace(line=one.line + offset) for one in error.problems) from None
    created = _time(meta, "created_at") or _time(meta, "created")
    branch, agent = (
        one_line(meta.get("branch", ""), 500) or None,
        one_line(meta.get("agent", ""), 100),
    )
    head = meta.get("head", "").lower()
    state = {
        "branch": branch,
        "head": head if re.fullmatch(r"[0-9a-f]{40}([0-9a-f]{24})?", head) else None,
    }
    was_resumed = meta.get("status", "").lower() == "resumed"
    return {
        **content,
        **writer.new_fields(store, content["task"], branch, private=True),
        "id": derive_id("cairn-handoff", meta.get("id") or file.stem),
        "created": created or when.format_stored(datetime.fromtimestamp(file.stat().st_mtime, UTC)),
        "source": one_line(f"cairn-handoff {meta.get('id') or file.stem}", 500),
        "agent": None if agent in ("", "unknown") else agent,
        "session": one_line(meta.get("session_id", ""), 200) or None,
        "state": state | _uncommitted(captured) if state["head"] and store.in_repository else None,
        "resumed": (_time(meta, "resumed_at") or created or when.now()) if was_resumed else None,
    }


def _split(text: str) -> tuple[dict[str, str], int, str]:
    """The front matter, how many lines it takes, and the rest."""
    match = _FRONT_MATTER.match(text[:MAX_FRONT_MATTER])
    if not match:
        raise make_rejection(
            "front-matter",
            "it does not start with front matter between `---` lines; move it elsewhere",
        )
    try:
        # This loader leaves every value a string, so that a branch named `1.10` or `no` stays itself.
        meta = yaml.load(match[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise make_rejection(
            "front-matter", "this is not `key: value`", mark.line + 2 if mark else 1
        ) from None
    pairs = meta.items() if isinstance(meta, dict) else ()
    fields = {
        key.lower(): value
        for key, value in pairs
        if isinstance(value, str) and value not in ("null", "~")
    }
    return fields, match[0].count("\n"), text[match.end() :]


def _time(meta: dict[str, str], key: str) -> str | None:
    try:
        moment = when.parse_moment(meta[key]) if meta.get(key) else None
        return (
            when.format_stored(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
            if moment
            else None
        )
    except (ValueError, OverflowError) as error:
        raise make_rejection(
            "time", f"`{key}`: {error}; write it as 2026-03-01T09:30:00Z"
        ) from None


def _uncommitted(captured: list[str]) -> JsonObject:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        if captured and (line := _CAPTURED_JSON.search(captured[0])):
            paths = [str(path)[:1000] for path in json.loads(line[1])["current"]["changes"]]
            changes = [
                {"path": path, "status": " M"}
                for path in paths[:MAX_PATHS]
                if not os.path.isabs(path)
            ]
            return {"uncommitted": changes, "uncommitted_count": len(paths)}
    return {}


def _records(store: Store, new: list[JsonObject]) -> list[RawRecord]:
    """Each is on its own commit if this clone has it. Of those with one task, the newest is current, here or there."""
    heads = {one["state"]["head"] for one in new if one["state"]}
    here = history.filter_present(store.repo.git, heads) if heads else set()
    stamps = commit_stamps.examine(store.index, store.repo.git, here) if here else {}
    records, newest = [], dict[str, JsonObject]()
    for one in sorted(new, key=lambda one: one["created"], reverse=True):
        known = stamps.get(one["state"]["head"]) if one["state"] else None
        place = placement.Place(known.stamp, one["branch"]) if known else placement.EVERYWHERE
        resumed = one.pop("resumed")
        records.append(record := store.record("handoff", **{**one, **place.fields()}))
        if resumed:
            records.append(
                store.record(
                    "resume", about=one["id"], scope=one["scope"], time=resumed, agent=None
                )
            )
        if one["key"] not in newest:
            held = next(
                lookup.iter_current(store, f"{lookup.KEY} = ?", [one["key"]], expired=None), None
            )
            newest[one["key"]] = (
                held.body if held and held.created >= one["created"] else record.body
            )
        if (current := newest[one["key"]]) is record.body:
            endings = removal.replacements(store, current)
        else:
            endings = [
                removal.ending(one["id"], record.name, one["scope"], {"replaced_by": current["id"]})
            ]
        records += [
            store.record(kind, **fields, **place.fields()) for kind, fields, place in endings
        ]
    return records
