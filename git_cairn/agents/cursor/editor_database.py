"""Cursor's editor: every conversation of every project in one `state.vscdb`.

Cursor calls a conversation a composer, and a message a bubble.
"""

from __future__ import annotations

import glob
import os
import re
import sqlite3
from collections.abc import Iterator

from git_cairn.records.format import JsonObject
from git_cairn.transcripts.database import Database, open_database
from git_cairn.transcripts.frames import Conversation
from git_cairn.transcripts.json_lines import read_small_object
from git_cairn.transcripts.project import Project
from git_cairn.transcripts.recorder import Recorder
from git_cairn.transcripts.values import (
    as_object,
    as_objects,
    as_string,
    decode_json,
    format_output,
    get_nested,
    parse_time,
    pick_string,
    to_local_path,
)

_USER = 1
_ASSISTANT = 2
_TABLE = "cursorDiskKV"
_LISTING_KEYS = ("composer.composerData", "workbench.panel.composerChatViewPane")
# A bubble also holds copies of the files that were open.
_BUBBLE_KEYS = ("bubbleId", "type", "text", "createdAt", "toolFormerData")


def read(path: str, project: Project) -> Iterator[Conversation]:
    folders = _map_conversations_to_folders(os.path.dirname(os.path.dirname(path)), project)
    with open_database(path) as db:
        for key, value in db.iter_items(_TABLE, "composerData:"):
            name = key.partition(":")[2]
            composer = as_object(decode_json(value))
            uri = as_object(get_nested(composer, "workspaceIdentifier", "uri"))
            cwd = pick_string(uri, "fsPath", "path") or folders.get(name)
            title = as_string(composer.get("name")) or None
            conversation = Conversation("cursor", name, [], cwd, title=title)
            if project.is_wanted(cwd):
                conversation = _add_frames(conversation, db, composer)
            yield conversation


def _add_frames(conversation: Conversation, db: Database, composer: JsonObject) -> Conversation:
    recorder = Recorder()
    bubbles = _list_bubbles(db, conversation.name, composer)
    for bubble in bubbles:
        _record_bubble(bubble, recorder)
    started = parse_time(composer.get("createdAt"))
    conversation = conversation._replace(
        frames=recorder.frames,
        started=started,
        updated=parse_time(composer.get("lastUpdatedAt")) or started,
        skipped=bubbles.count({}),
    )
    parent = as_string(get_nested(composer, "subagentInfo", "parentComposerId"))
    if parent:
        return conversation.as_subagent(f"cursor:{parent}")
    return conversation


def _list_bubbles(db: Database, name: str, composer: JsonObject) -> list[JsonObject]:
    """Return the bubbles in order, with an empty one for each that is listed and missing."""
    inline = as_objects(composer.get("conversation"))
    if inline:
        return inline
    by_key = {}
    for key, value in db.iter_items(_TABLE, f"bubbleId:{name}:"):
        bubble = as_object(decode_json(value))
        by_key[key.split(":", 2)[2]] = {
            field: bubble[field] for field in _BUBBLE_KEYS if field in bubble
        }
    headers = as_objects(composer.get("fullConversationHeadersOnly"))
    if not headers:
        return sorted(by_key.values(), key=lambda bubble: parse_time(bubble.get("createdAt")) or "")
    by_own_id = {as_string(bubble.get("bubbleId")): bubble for bubble in by_key.values()}
    by_own_id.pop("", None)
    ids = [as_string(header.get("bubbleId")) for header in headers]
    return [by_key.get(bubble_id) or by_own_id.get(bubble_id, {}) for bubble_id in ids]


def _record_bubble(bubble: JsonObject, recorder: Recorder) -> None:
    time = parse_time(
        bubble.get("createdAt") or get_nested(bubble, "timingInfo", "clientStartTime")
    )
    if bubble.get("type") == _USER:
        recorder.prompt(as_string(bubble.get("text")), time)
    elif bubble.get("type") == _ASSISTANT:
        recorder.answer(as_string(bubble.get("text")), time)
    call = as_object(bubble.get("toolFormerData"))
    name = as_string(call.get("name"))
    if not name:
        return
    raw_arguments = decode_json(call.get("rawArgs"))
    arguments = as_object(raw_arguments) | as_object(decode_json(call.get("params")))
    recorder.call(name, arguments or raw_arguments, time)
    result = decode_json(call.get("result"))
    refused = call.get("userDecision") == "rejected" or call.get("status") in ("error", "cancelled")
    failed = any(get_nested(result, sign) for sign in ("rejected", "exitCode", "exitCodeV2"))
    recorder.result("", format_output(result) or as_string(call.get("error")), refused or failed)


def _map_conversations_to_folders(user_folder: str, project: Project) -> dict[str, str]:
    """Return each conversation's folder, for releases that list them in each workspace's store."""
    folders: dict[str, str] = {}
    for description in glob.glob(f"{glob.escape(user_folder)}/workspaceStorage/*/workspace.json"):
        folder = _find_workspace_folder(read_small_object(description), project)
        if not folder:
            continue
        try:
            names = _list_conversations(os.path.join(os.path.dirname(description), "state.vscdb"))
        except (OSError, sqlite3.Error):
            continue  # One workspace's trouble must not hide the others' conversations.
        folders.update(dict.fromkeys(names, folder))
    return folders


def _list_conversations(workspace_database: str) -> list[str]:
    names = []
    with open_database(workspace_database) as db:
        for prefix in _LISTING_KEYS:
            for _, value in db.iter_items("ItemTable", prefix):
                listing = as_object(decode_json(value))
                for composer in as_objects(listing.get("allComposers")):
                    names.append(as_string(composer.get("composerId")))
                open_tabs = str([listing.get("selectedComposerIds"), *listing])
                names += re.findall(r"[\w-]{8,}", open_tabs)
    return names


def _find_workspace_folder(workspace: JsonObject, project: Project) -> str | None:
    multi_root_file = to_local_path(as_string(workspace.get("workspace")))
    if not multi_root_file:
        return to_local_path(as_string(workspace.get("folder")))
    paths = []
    for member in as_objects(read_small_object(multi_root_file).get("folders")):
        path = os.path.join(os.path.dirname(multi_root_file), as_string(member.get("path")))
        paths.append(os.path.normpath(path))
    return project.choose_folder(paths)
