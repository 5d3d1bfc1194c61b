"""Cursor's command line: a `store.db` of content-addressed blobs for each conversation."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator

from git_cairn.agents.cursor.agent_log import clock, said, typed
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
    list_texts,
    parse_time,
)

_FAILED = re.compile(r"Error\b|Rejected\b|Exit code: -?[1-9]")


def read(path: str, project: Project) -> Iterator[Conversation]:
    folder, recorder, workspace = os.path.dirname(path), Recorder(), ""
    with database.open_database(path) as db:
        row = db.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchone()
        spelled = as_string(row and row[0])
        meta = as_object(
            decode_json(
                bytes.fromhex(spelled) if re.fullmatch(r"(?:[0-9a-fA-F]{2})+", spelled) else spelled
            )
        )
        # The blobs that are not JSON link the messages into turns; rows are added in the order of the conversation.
        for (data,) in db.execute("SELECT data FROM blobs ORDER BY rowid"):
            message = as_object(decode_json(data))
            _record(message, recorder)
            if message.get("role") == "user" and not workspace:
                named = re.search(
                    r"^Workspace Path: (.+)",
                    "\n".join(list_texts(message.get("content"))),
                    re.MULTILINE,
                )
                workspace = named[1].strip() if named else ""
    bucket = os.path.basename(os.path.dirname(folder))
    title = as_object(decode_json(read_small_file(os.path.join(folder, "meta.json")))).get(
        "title"
    ) or meta.get("name")
    yield Conversation(
        "cursor",
        as_string(meta.get("agentId")) or os.path.basename(folder),
        recorder.frames,
        as_string(meta.get("workspacePath"))
        or workspace
        or project.folder_hashed(bucket, hashlib.md5),
        title=None if title == "New Agent" else as_string(title) or None,
        started=parse_time(meta.get("createdAt")),
    )


def _record(message: Record, recorder: Recorder) -> None:
    content, time = message.get("content"), parse_time(message.get("createdAt"))
    if message.get("role") == "user":
        text = "\n".join(list_texts(content))
        recorder.prompt(typed(text), time or clock(text))
    elif message.get("role") == "assistant":
        recorder.answer("\n\n".join(map(said, list_texts(content))), time)
    for block in as_objects(content):
        call_id = as_string(block.get("toolCallId"))
        if block.get("type") == "tool-call":
            recorder.call(as_string(block.get("toolName")), block.get("args"), time, call_id)
        elif block.get("type") == "tool-result":
            output = format_output(block.get("result"))
            recorder.result(call_id, output, bool(block.get("isError") or _FAILED.match(output)))
