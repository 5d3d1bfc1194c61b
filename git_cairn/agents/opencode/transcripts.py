"""OpenCode: every conversation in one SQLite store, or one in a file from `opencode export`.

A message has a role, and parts that hold its text and its tool calls.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from git_cairn.agents.history import History, find_home_folder, list_folder
from git_cairn.records.format import JsonObject
from git_cairn.transcripts.database import Database, open_database
from git_cairn.transcripts.frames import NOTICE, SUMMARY, Conversation
from git_cairn.transcripts.json_lines import read_small_file
from git_cairn.transcripts.project import Project
from git_cairn.transcripts.recorder import Recorder
from git_cairn.transcripts.values import (
    as_object,
    as_objects,
    as_string,
    decode_json,
    get_nested,
    parse_time,
    pick_string,
)

_SESSION_COLUMNS = (
    "id",
    "parent_id",
    "directory",
    "title",
    "time_created",
    "time_updated",
    "revert",
)
_DEFAULT_TITLES = ("New session - ", "Child session - ")


def read_database(path: str, project: Project) -> Iterator[Conversation]:
    with open_database(path) as db:
        for row in db.iter_rows("session", _SESSION_COLUMNS, order_by=["time_created"]):
            name, parent, cwd, title, created, updated, revert = row
            if project.only_conversation and project.only_conversation not in (name, parent):
                continue
            info = {
                "id": name,
                "parentID": parent,
                "directory": cwd,
                "title": title,
                "time": {"created": created, "updated": updated},
                "revert": decode_json(revert),
            }
            messages = []
            if project.is_wanted(as_string(cwd)):
                messages = _load_messages(db, name)
            yield _make_conversation(info, messages)


def read_export(path: str, project: Project) -> Iterator[Conversation]:
    with open(path, "rb") as file:
        document = as_object(decode_json(file.read()))
    yield _make_conversation(as_object(document.get("info")), as_objects(document.get("messages")))


def _load_messages(db: Database, name: str) -> list[JsonObject]:
    """Return a session's messages in the form that `opencode export` gives them."""
    of_session = {"session_id": name}
    parts: dict[str, list[object]] = {}
    rows = db.iter_rows("part", ["message_id", "data"], matching=of_session, order_by=["id"])
    for message_id, data in rows:
        parts.setdefault(message_id, []).append(decode_json(data))
    messages = []
    order = ["time_created", "id"]
    for message_id, data in db.iter_rows(
        "message", ["id", "data"], matching=of_session, order_by=order
    ):
        info = {**as_object(decode_json(data)), "id": message_id}
        messages.append({"info": info, "parts": parts.get(message_id)})
    return messages


def _make_conversation(info: JsonObject, messages: list[JsonObject]) -> Conversation:
    recorder = Recorder()
    reverted_id = get_nested(info, "revert", "messageID")
    first_undone = None
    for message in messages:
        message_info = as_object(message.get("info"))
        if reverted_id and message_info.get("id") == reverted_id:
            first_undone = len(recorder.frames)
        _record_message(recorder, message_info, as_objects(message.get("parts")))
    if first_undone is not None:
        recorder.mark_undone(first_undone)

    title = as_string(info.get("title"))
    if title.startswith(_DEFAULT_TITLES):
        title = ""
    conversation = Conversation(
        "opencode",
        as_string(info.get("id")),
        recorder.frames,
        as_string(info.get("directory")) or None,
        title=title or None,
        started=parse_time(get_nested(info, "time", "created")),
        updated=parse_time(get_nested(info, "time", "updated")),
    )
    parent = as_string(info.get("parentID"))
    if parent:
        return conversation.as_subagent(f"opencode:{parent}")
    return conversation


def _record_message(recorder: Recorder, info: JsonObject, parts: list[JsonObject]) -> None:
    time = parse_time(get_nested(info, "time", "created"))
    texts = [as_string(part.get("text")) for part in parts if _is_spoken(part)]
    text = "\n\n".join(texts)
    if info.get("role") == "user":
        recorder.prompt(text, time)
    elif info.get("summary") is True:
        recorder.aside(SUMMARY, text, time)
    else:
        recorder.answer(text, time)
    for part in parts:
        if part.get("type") == "tool":
            state = as_object(part.get("state"))
            failed = state.get("status") == "error" or bool(get_nested(state, "metadata", "exit"))
            recorder.call(as_string(part.get("tool")), state.get("input"), time)
            recorder.result("", pick_string(state, "output", "error"), failed)
    recorder.aside(NOTICE, as_string(get_nested(info, "error", "data", "message")), time)


def _is_spoken(part: JsonObject) -> bool:
    """Return False for what OpenCode or a plugin added to a message, such as an attached file."""
    return part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored"))


def _find_files(project: Project) -> Iterator[str]:
    folder = os.path.join(find_home_folder("XDG_DATA_HOME", ".local/share"), "opencode")
    if os.environ.get("OPENCODE_DB"):
        yield os.path.join(folder, os.environ["OPENCODE_DB"])
        return
    # A build from another channel than the usual ones has `opencode-CHANNEL.db`.
    for entry in list_folder(folder):
        if entry.name.startswith("opencode") and entry.name.endswith(".db"):
            yield entry.path


def _wrote_record(record: JsonObject) -> bool:
    return "info" in record and "messages" in record


def _wrote_file(path: str) -> bool:
    opening = "".join(read_small_file(path)[:200].split())
    return opening.startswith('{"info":{') and '"ses_' in opening


HISTORY = History(
    _find_files,
    read_export,
    _wrote_record,
    rank=0,
    wrote_file=_wrote_file,
    databases={"part": read_database},
    has_one_store=True,
)
