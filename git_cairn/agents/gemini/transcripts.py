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
from git_cairn.transcripts.json_lines import Lines, read_small_file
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
        self.unknown: set[str] = set()
        self.cwd = ""

    def take(self, record: JsonObject) -> None:
        if "$rewindTo" in record:
            names = list(self.messages)
            for name in names[
                names.index(record["$rewindTo"]) if record["$rewindTo"] in names else 0 :
            ]:
                self.messages[name] = [frame._replace(undone=True) for frame in self.messages[name]]
        elif "type" in record and "sessionId" not in record:
            self._message(record)
        else:
            patch = as_object(record.get("$set")) or record
            listed = as_objects(patch.pop("messages", None))
            self.header = self.header | patch if "$set" in record else patch | self.header
            # A later list repeats what plain lines have said, under new ids after a compaction.
            if not any(self.messages.values()):
                for message in listed:
                    self._message(message)

    def _message(self, message: JsonObject) -> None:
        recorder, time, parts = (
            Recorder(),
            parse_time(message.get("timestamp")),
            list_texts(message.get("content")),
        )
        name = as_string(message.get("id")) or str(len(self.messages))
        if message.get("type") == "user":
            if (
                parts
                and parts[0].startswith("<session_context>")
                and (folder := _WORKSPACE.search(parts[0]))
            ):
                self.cwd = self.cwd or folder[1].strip()
            _user(recorder, list_texts(message.get("displayContent")) or parts, time)
        elif message.get("type") == "gemini":
            _reply(recorder, "".join(parts), as_objects(message.get("toolCalls")), time)
        elif message.get("type") == "error":
            recorder.aside(NOTICE, "".join(parts), time)
        elif message.get("type") not in ("info", "warning"):
            self.unknown.add(name)
        self.messages[name] = recorder.frames


def _user(recorder: Recorder, parts: list[str], time: str | None) -> None:
    text = "\n".join(strip_blocks(part, *_WRAPPERS) for part in parts)
    text = text.partition("--- Content from referenced files ---")[0].strip()
    if escape := _SHELL_ESCAPE.match(text):
        recorder.call(ESCAPE, {"command": escape[1]}, time)
        recorder.result("", escape[2])
    elif re.search(r"^\s*<state_snapshot>", text, re.MULTILINE) or text.endswith(
        "</state_snapshot>"
    ):
        recorder.aside(SUMMARY, text, time)
    elif _SLASH.match(text):
        recorder.aside(SLASH, text, time)
    elif not text.startswith((*_NOT_TYPED, "I ran the following shell command:")):
        recorder.prompt(text, time)


def _reply(recorder: Recorder, text: str, calls: list[JsonObject], time: str | None) -> None:
    if text not in _CANNED:
        recorder.answer(text, time)
    for call in calls:
        name, result = as_string(call.get("name")), call.get("result")
        responses = (
            as_object(part.get("functionResponse")).get("response") for part in as_objects(result)
        )
        output = "\n".join(map(format_output, responses)) or as_string(result)
        exited = name == "run_shell_command" and _FAILED.search(output)
        recorder.call(name, call.get("args"), time)
        recorder.result("", output, bool(exited) or call.get("status") in ("error", "cancelled"))


def read(path: str, project: Project) -> Iterator[Conversation]:
    lines, log = Lines(path), _Log()
    for record in _document(lines) or lines:
        log.take(record)
    name = as_string(log.header.get("sessionId")) or os.path.basename(path).partition(".")[0]
    found = Conversation(
        "gemini",
        name,
        [frame for frames in log.messages.values() for frame in frames],
        log.cwd or _project_root(path, as_string(log.header.get("projectHash")), project),
        title=as_string(log.header.get("summary")) or None,
        started=parse_time(log.header.get("startTime")),
        skipped=lines.skipped + len(log.unknown),
    )
    parent = re.search(r"/chats/([^/]+)/[^/]+$", path)
    is_child = log.header.get("kind") == "subagent"
    yield found.as_subagent(f"gemini:{parent[1]}" if parent else None) if is_child else found


def _document(lines: Lines) -> Iterator[JsonObject] | None:
    """The old form, when it is spread over many lines. On one line it reads as a log."""
    with open(lines.path, "rb") as file:
        if file.read(64).removeprefix(b"\xef\xbb\xbf").split()[:1] != [b"{"]:
            return None
        file.seek(0)
        # As Latin-1 it takes a byte a character, where one emoji would make that four.
        return _message_by_message(file.read().decode("latin-1"), lines)


def _message_by_message(text: str, lines: Lines) -> Iterator[JsonObject]:
    """So that a document which is half written gives what it has."""
    if not (opening := re.search(r'"messages"\s*:\s*\[', text)):
        return
    yield as_object(decode_json(f"{text[: opening.end()]}]}}".encode("latin-1")))
    at, decoder = opening.end(), json.JSONDecoder()
    try:
        while (gap := _GAP.match(text, at)) and not text.startswith("]", gap.end()):
            at = decoder.raw_decode(text, gap.end())[1]
            yield {"type": None} | as_object(decode_json(text[gap.end() : at].encode("latin-1")))
    except (ValueError, RecursionError):
        lines.skipped += 1
    else:
        yield as_object(decode_json(f'{{"messages": [{text[at:]}'.encode("latin-1")))


def _project_root(path: str, digest: str, project: Project) -> str | None:
    if layout := re.match(r"(.*)/tmp/([^/]+)/chats/", path):
        home, short_name = layout.groups()
        if marked := read_small_file(f"{home}/tmp/{short_name}/.project_root").strip():
            return marked
        named = as_object(
            as_object(decode_json(read_small_file(f"{home}/projects.json"))).get("projects")
        )
        if root := next((root for root, name in named.items() if name == short_name), None):
            return root
    return project.find_hashed_folder(digest, hashlib.sha256)


def _find(project: Project) -> Iterator[str]:
    for folder in list_folder(f"{find_home_folder('GEMINI_CLI_HOME', '')}/.gemini/tmp"):
        for path in walk_files(f"{folder.path}/chats", (".json", ".jsonl"), 2):
            if not (path.endswith(".json") and os.path.exists(path + "l")):
                yield path


def _wrote_record(record: JsonObject) -> bool:
    return "projectHash" in record or "$set" in record


def _wrote_file(path: str) -> bool:
    # A plain-text log may quote these keys.
    if path.lower().endswith(".txt"):
        return False
    text = read_small_file(path)
    return '"sessionId"' in text and '"messages"' in text


HISTORY = History(_find, read, _wrote_record, rank=2, wrote_file=_wrote_file)
