"""Gemini CLI: one JSON document, or a log in which a message is written again as it grows."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator

from git_cairn.agents.history import History, find_home_folder, list_folder, walk_files
from git_cairn.records.format import JsonObject
from git_cairn.records.session import Frame
from git_cairn.transcripts.frames import ESCAPE, NOTICE, SLASH, SUMMARY, Conversation
from git_cairn.transcripts.json_lines import Lines, read_small_file, read_small_object
from git_cairn.transcripts.project import Project
from git_cairn.transcripts.recorder import Recorder
from git_cairn.transcripts.values import (
    as_object,
    as_objects,
    as_string,
    decode_json,
    format_output,
    get_nested,
    list_texts,
    parse_time,
    strip_blocks,
)

_WRAPPERS = ("session_context", "hook_context", "system_note")
_NOT_TYPED = ("<session_context>", "<hook_context>", "System: Please continue.")
_CANNED = ("Got it. Thanks for the additional context!", "Got it. Thanks for the context!")
_SHELL_ESCAPE = re.compile(
    r"I ran the following shell command:\s*```\w*\n(.*?)\n```(.*)", re.DOTALL
)
_SLASH = re.compile(r"/[\w:-]+(\s|$)|\?$")
_FAILED = re.compile(r"^Exit Code: -?[1-9]", re.MULTILINE)
_GAP = re.compile(r"[\s,]*")
_WORKSPACE = re.compile(
    r"(?:Workspace Directories:\*\*\s+- |currently working in the directory: )(.+)"
)


class _Log:
    def __init__(self) -> None:
        self.header: JsonObject = {}
        self.messages: dict[str, list[Frame]] = {}
        self.unknown_ids: set[str] = set()
        self.cwd = ""

    def add_record(self, record: JsonObject) -> None:
        if "$rewindTo" in record:
            self._rewind_to(record["$rewindTo"])
        elif "type" in record and "sessionId" not in record:
            self._add_message(record)
        else:
            self._update_header(record)

    def _rewind_to(self, message_id: object) -> None:
        ids = list(self.messages)
        first = ids.index(message_id) if message_id in ids else 0
        for undone_id in ids[first:]:
            frames = self.messages[undone_id]
            self.messages[undone_id] = [frame._replace(undone=True) for frame in frames]

    def _update_header(self, record: JsonObject) -> None:
        fields = as_object(record.get("$set")) or record
        messages = as_objects(fields.pop("messages", None))
        if "$set" in record:
            self.header = self.header | fields
        else:
            self.header = fields | self.header
        # A later list repeats what plain lines have said, under new ids after a compaction.
        if messages and not any(self.messages.values()):
            for message in messages:
                self._add_message(message)

    def _add_message(self, message: JsonObject) -> None:
        recorder = Recorder()
        kind = message.get("type")
        time = parse_time(message.get("timestamp"))
        parts = list_texts(message.get("content"))
        message_id = as_string(message.get("id")) or str(len(self.messages))
        if kind == "user":
            self.cwd = self.cwd or _extract_workspace(parts)
            _record_user_message(recorder, list_texts(message.get("displayContent")) or parts, time)
        elif kind == "gemini":
            _record_reply(recorder, "".join(parts), as_objects(message.get("toolCalls")), time)
        elif kind == "error":
            recorder.aside(NOTICE, "".join(parts), time)
        elif kind not in ("info", "warning"):
            self.unknown_ids.add(message_id)
        self.messages[message_id] = recorder.frames


def read(path: str, project: Project) -> Iterator[Conversation]:
    lines = Lines(path)
    log = _Log()
    records = _iter_document(lines) if _is_indented_document(path) else iter(lines)
    for record in records:
        log.add_record(record)
    header = log.header
    conversation = Conversation(
        "gemini",
        as_string(header.get("sessionId")) or os.path.basename(path).partition(".")[0],
        [frame for frames in log.messages.values() for frame in frames],
        log.cwd or _find_project_root(path, as_string(header.get("projectHash")), project),
        title=as_string(header.get("summary")) or None,
        started=parse_time(header.get("startTime")),
        skipped=lines.skipped + len(log.unknown_ids),
    )
    if header.get("kind") == "subagent":
        folder = re.search(r"/chats/([^/]+)/[^/]+$", path)
        parent = f"gemini:{folder[1]}" if folder else None
        conversation = conversation.as_subagent(parent)
    yield conversation


def _extract_workspace(parts: list[str]) -> str:
    if not (parts and parts[0].startswith("<session_context>")):
        return ""
    match = _WORKSPACE.search(parts[0])
    return match[1].strip() if match else ""


def _record_user_message(recorder: Recorder, parts: list[str], time: str | None) -> None:
    text = "\n".join(strip_blocks(part, *_WRAPPERS) for part in parts)
    text = text.partition("--- Content from referenced files ---")[0].strip()
    escape = _SHELL_ESCAPE.match(text)
    if escape:
        recorder.call(ESCAPE, {"command": escape[1]}, time)
        recorder.result("", escape[2])
    elif re.search(r"(?m)^[ \t]*<state_snapshot>", text) or text.endswith("</state_snapshot>"):
        recorder.aside(SUMMARY, text, time)
    elif _SLASH.match(text):
        recorder.aside(SLASH, text, time)
    elif not text.startswith((*_NOT_TYPED, "I ran the following shell command:")):
        recorder.prompt(text, time)


def _record_reply(recorder: Recorder, text: str, calls: list[JsonObject], time: str | None) -> None:
    if text not in _CANNED:
        recorder.answer(text, time)
    for call in calls:
        name = as_string(call.get("name"))
        result = call.get("result")
        responses = [
            get_nested(part, "functionResponse", "response") for part in as_objects(result)
        ]
        output = "\n".join(map(format_output, responses)) or as_string(result)
        has_exit_code = name == "run_shell_command" and bool(_FAILED.search(output))
        recorder.call(name, call.get("args"), time)
        recorder.result("", output, has_exit_code or call.get("status") in ("error", "cancelled"))


def _is_indented_document(path: str) -> bool:
    """Return whether it is the old form, spread over many lines. On one line it reads as a log."""
    with open(path, "rb") as file:
        return file.read(64).removeprefix(b"\xef\xbb\xbf").split()[:1] == [b"{"]


def _iter_document(lines: Lines) -> Iterator[JsonObject]:
    """Yield the header and each message in turn, so that a half-written file gives what it has."""
    with open(lines.path, "rb") as file:
        # As Latin-1 it takes a byte a character, where one emoji would make that four.
        text = file.read().decode("latin-1")
    opening = re.search(r'"messages"\s*:\s*\[', text)
    if not opening:
        return
    position = opening.end()
    yield _decode_latin1(text[:position] + "]}")
    decoder = json.JSONDecoder()
    while True:
        gap = _GAP.match(text, position)
        start = gap.end() if gap else position
        if text.startswith("]", start):
            break
        try:
            _, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            lines.skipped += 1
            return
        yield {"type": None} | _decode_latin1(text[start:position])
    yield _decode_latin1('{"messages": [' + text[position:])


def _decode_latin1(text: str) -> JsonObject:
    return as_object(decode_json(text.encode("latin-1")))


def _find_project_root(path: str, project_hash: str, project: Project) -> str | None:
    layout = re.match(r"(.*)/tmp/([^/]+)/chats/", path)
    if layout:
        home, short_name = layout.groups()
        marked_root = read_small_file(f"{home}/tmp/{short_name}/.project_root").strip()
        if marked_root:
            return marked_root
        short_names = as_object(read_small_object(f"{home}/projects.json").get("projects"))
        for root, name in short_names.items():
            if name == short_name:
                return root
    return project.find_hashed_folder(project_hash, hashlib.sha256)


def _find_files(project: Project) -> Iterator[str]:
    for folder in list_folder(f"{find_home_folder('GEMINI_CLI_HOME', '')}/.gemini/tmp"):
        for path in walk_files(f"{folder.path}/chats", (".json", ".jsonl"), 2):
            has_newer_twin = path.endswith(".json") and os.path.exists(path + "l")
            if not has_newer_twin:
                yield path


def _wrote_record(record: JsonObject) -> bool:
    return "projectHash" in record or "$set" in record


def _wrote_file(path: str) -> bool:
    # A plain-text log may quote these keys.
    if path.lower().endswith(".txt"):
        return False
    text = read_small_file(path)
    return '"sessionId"' in text and '"messages"' in text


HISTORY = History(_find_files, read, _wrote_record, rank=2, wrote_file=_wrote_file)
