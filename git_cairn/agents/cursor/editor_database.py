"""Cursor's editor: every conversation of every project in one `state.vscdb`."""

from __future__ import annotations

import glob
import os
import re
import sqlite3
from collections.abc import Iterator

from git_cairn.transcripts import database
from git_cairn.transcripts.frames import Conversation
from git_cairn.transcripts.json_lines import read_small_file
from git_cairn.transcripts.project import Project
from git_cairn.transcripts.recorder import Recorder
from git_cairn.transcripts.values import (
    Record,
    as_object,
    as_objects,
    as_string,
    decode_json,
    format_output,
    parse_time,
    to_local_path,
)

_USER, _ASSISTANT = 1, 2
_RANGE = "SELECT key, value FROM cursorDiskKV WHERE key > :prefix || ':' AND key < :prefix || ';'"
_LISTINGS = """
    SELECT value FROM ItemTable
    WHERE key = 'composer.composerData' OR key GLOB 'workbench.panel.composerChatViewPane*'
"""


def read(path: str, project: Project) -> Iterator[Conversation]:
    folders = _workspace_folders(os.path.dirname(os.path.dirname(path)), project)
    with database.open_database(path) as db:
        for key, value in db.execute(_RANGE, {"prefix": "composerData"}):
            name, composer = key.partition(":")[2], as_object(decode_json(value))
            uri = as_object(as_object(composer.get("workspaceIdentifier")).get("uri"))
            cwd = as_string(uri.get("fsPath") or uri.get("path")) or folders.get(name)
            found = Conversation(
                "cursor", name, [], cwd, title=as_string(composer.get("name")) or None
            )
            if not project.wants(cwd):
                yield found
                continue
            recorder, bubbles = Recorder(), _bubbles(db, name, composer)
            for bubble in bubbles:
                _record(bubble, recorder)
            started, skipped = parse_time(composer.get("createdAt")), bubbles.count({})
            updated = parse_time(composer.get("lastUpdatedAt")) or started
            found = found._replace(
                frames=recorder.frames, started=started, updated=updated, skipped=skipped
            )
            parent = as_string(as_object(composer.get("subagentInfo")).get("parentComposerId"))
            yield found.as_subagent(f"cursor:{parent}") if parent else found


def _bubbles(db: sqlite3.Connection, name: str, composer: Record) -> list[Record]:
    """In order, with an empty one for each that is listed and missing."""
    if inline := as_objects(composer.get("conversation")):
        return inline
    rows = db.execute(_RANGE, {"prefix": f"bubbleId:{name}"})
    stored = {
        key.split(":", 2)[2]: _essentials(as_object(decode_json(value))) for key, value in rows
    }
    if not (headers := as_objects(composer.get("fullConversationHeadersOnly"))):
        return sorted(stored.values(), key=lambda bubble: parse_time(bubble.get("createdAt")) or "")
    by_own_id = {
        bubble["bubbleId"]: bubble
        for bubble in stored.values()
        if isinstance(bubble.get("bubbleId"), str)
    }
    listed = (as_string(header.get("bubbleId")) for header in headers)
    return [stored.get(bubble) or by_own_id.get(bubble, {}) for bubble in listed]


def _essentials(bubble: Record) -> Record:
    """A bubble also holds copies of the files that were open."""
    return {
        key: bubble[key]
        for key in ("bubbleId", "type", "text", "createdAt", "toolFormerData")
        if key in bubble
    }


def _record(bubble: Record, recorder: Recorder) -> None:
    time = parse_time(
        bubble.get("createdAt") or as_object(bubble.get("timingInfo")).get("clientStartTime")
    )
    if bubble.get("type") == _USER:
        recorder.prompt(as_string(bubble.get("text")), time)
    elif bubble.get("type") == _ASSISTANT:
        recorder.answer(as_string(bubble.get("text")), time)
    call = as_object(bubble.get("toolFormerData"))
    if name := as_string(call.get("name")):
        raw, result = decode_json(call.get("rawArgs")), decode_json(call.get("result"))
        recorder.call(
            name, as_object(raw) | as_object(decode_json(call.get("params"))) or raw, time
        )
        refused = call.get("userDecision") == "rejected" or call.get("status") in (
            "error",
            "cancelled",
        )
        failed = any(as_object(result).get(sign) for sign in ("rejected", "exitCode", "exitCodeV2"))
        recorder.result(
            "", format_output(result) or as_string(call.get("error")), refused or failed
        )


def _workspace_folders(user: str, project: Project) -> dict[str, str]:
    """Each conversation's folder, for releases that list conversations in the workspace's own database."""
    folders: dict[str, str] = {}
    for description in glob.glob(f"{glob.escape(user)}/workspaceStorage/*/workspace.json"):
        if not (folder := _folder(as_object(decode_json(read_small_file(description))), project)):
            continue
        try:
            with database.open_database(
                os.path.join(os.path.dirname(description), "state.vscdb")
            ) as db:
                listings = [decode_json(value) for (value,) in db.execute(_LISTINGS)]
        except (OSError, sqlite3.Error):
            continue  # one workspace's trouble must not hide the others' conversations
        for listing in map(as_object, listings):
            names = [
                as_string(composer.get("composerId"))
                for composer in as_objects(listing.get("allComposers"))
            ]
            open_tabs = re.findall(
                r"[\w-]{8,}", str([listing.get("selectedComposerIds"), *listing])
            )
            folders.update(dict.fromkeys(names + open_tabs, folder))
    return folders


def _folder(workspace: Record, project: Project) -> str | None:
    if not (several := to_local_path(as_string(workspace.get("workspace")))):
        return to_local_path(as_string(workspace.get("folder")))
    members = (
        as_string(member.get("path"))
        for member in as_objects(as_object(decode_json(read_small_file(several))).get("folders"))
    )
    paths = [os.path.normpath(os.path.join(os.path.dirname(several), member)) for member in members]
    return next(filter(project.root_of, paths), paths[0] if paths else None)
