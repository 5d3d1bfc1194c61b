"""Cursor's command line: a `store.db` of content-addressed blobs for each conversation."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator

from git_cairn.agents.cursor.agent_log import record_answer, record_prompt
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
    list_texts,
    parse_time,
)

_FAILED = re.compile(r"Error\b|Rejected\b|Exit code: -?[1-9]")
_WORKSPACE = re.compile(r"^Workspace Path: (.+)", re.MULTILINE)


def read(path: str, project: Project) -> Iterator[Conversation]:
    recorder = Recorder()
    with open_database(path) as db:
        meta = _read_meta(db)
        cwd = as_string(meta.get("workspacePath"))
        # The blobs that are not JSON link messages into turns. Rows are added in order.
        for (data,) in db.iter_rows("blobs", ["data"], order_by=["rowid"]):
            message = as_object(decode_json(data))
            _record_message(message, recorder)
            cwd = cwd or _find_workspace(message)
    folder = os.path.dirname(path)
    cwd_hash = os.path.basename(os.path.dirname(folder))
    title = read_small_object(os.path.join(folder, "meta.json")).get("title") or meta.get("name")
    if title == "New Agent":
        title = None
    yield Conversation(
        "cursor",
        as_string(meta.get("agentId")) or os.path.basename(folder),
        recorder.frames,
        cwd or project.find_hashed_folder(cwd_hash, hashlib.md5),
        title=as_string(title) or None,
        started=parse_time(meta.get("createdAt")),
    )


def _read_meta(db: Database) -> JsonObject:
    text = as_string(db.read_first_value("meta", "CAST(value AS TEXT)", {"key": "0"}))
    if re.fullmatch(r"(?:[0-9a-fA-F]{2})+", text):
        return as_object(decode_json(bytes.fromhex(text)))
    return as_object(decode_json(text))


def _find_workspace(message: JsonObject) -> str:
    if message.get("role") != "user":
        return ""
    match = _WORKSPACE.search("\n".join(list_texts(message.get("content"))))
    return match[1].strip() if match else ""


def _record_message(message: JsonObject, recorder: Recorder) -> None:
    content = message.get("content")
    time = parse_time(message.get("createdAt"))
    if message.get("role") == "user":
        record_prompt(recorder, content, time)
    elif message.get("role") == "assistant":
        record_answer(recorder, content, time)
    for block in as_objects(content):
        call_id = as_string(block.get("toolCallId"))
        if block.get("type") == "tool-call":
            recorder.call(as_string(block.get("toolName")), block.get("args"), time, call_id)
        elif block.get("type") == "tool-result":
            output = format_output(block.get("result"))
            recorder.result(call_id, output, bool(block.get("isError") or _FAILED.match(output)))
