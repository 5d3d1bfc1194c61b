"""Copilot CLI: a folder for each conversation, with its events in `events.jsonl`."""

from __future__ import annotations

import os
from collections.abc import Iterator

from git_cairn.agents.history import History, find_home_folder, list_folder
from git_cairn.records.format import JsonObject
from git_cairn.transcripts.frames import NOTICE, SUMMARY, Conversation
from git_cairn.transcripts.json_lines import Lines
from git_cairn.transcripts.project import Project
from git_cairn.transcripts.recorder import Recorder
from git_cairn.transcripts.values import as_object, as_string, get_nested, parse_time, pick_string

_EVENT_GROUPS = ("session.", "user.", "assistant.", "tool.")


class _Log:
    def __init__(self) -> None:
        self.recorder = Recorder()
        self.subagents: dict[str, Recorder] = {}
        self.start: JsonObject = {}
        self.last_branch = ""
        self.title = ""

    @property
    def cwd(self) -> str:
        return as_string(get_nested(self.start, "context", "cwd"))

    def add_event(self, event: JsonObject) -> None:
        kind = event.get("type")
        data = as_object(event.get("data"))
        if kind == "session.start":
            self.start = self.start or data
        elif kind == "session.resume":
            self.last_branch = as_string(get_nested(data, "context", "branch"))
        elif kind == "session.context_changed":
            self.last_branch = as_string(data.get("branch"))
        elif kind == "session.title_changed":
            self.title = as_string(data.get("title"))
        else:
            subagent = as_string(event.get("agentId") or data.get("parentToolCallId"))
            recorder = self.recorder
            if subagent:
                recorder = self.subagents.setdefault(subagent, Recorder())
            _record_event(recorder, kind, data, parse_time(event.get("timestamp")))


def read(path: str, project: Project) -> Iterator[Conversation]:
    lines = Lines(path)
    log = _Log()
    for event in lines:
        log.add_event(event)
        if event.get("type") == "session.start" and log.cwd and not project.is_wanted(log.cwd):
            break  # Every project shares one folder of conversations.
    context = as_object(log.start.get("context"))
    parent = Conversation(
        "copilot",
        as_string(log.start.get("sessionId")) or _name_by_path(path),
        log.recorder.frames,
        log.cwd or None,
        branch=as_string(context.get("branch")) or None,
        started=parse_time(log.start.get("startTime")),
        last_branch=log.last_branch or None,
        commit=as_string(context.get("headCommit")) or None,
    )
    yield parent._replace(title=log.title or None, skipped=lines.skipped)
    for name, recorder in log.subagents.items():
        child = parent._replace(name=f"{parent.name[:8]}-{name}", frames=recorder.frames)
        yield child.as_subagent(parent.id)


def _record_event(recorder: Recorder, kind: object, data: JsonObject, time: str | None) -> None:
    call_id = as_string(data.get("toolCallId"))
    if kind == "user.message":
        # A skill, a hook or autopilot may write as the user, and is then named as the source.
        if data.get("source") in (None, "user") and not data.get("isAutopilotContinuation"):
            recorder.prompt(as_string(data.get("content")), time)
    elif kind == "assistant.message":
        recorder.answer(as_string(data.get("content")), time)
    elif kind == "tool.execution_start":
        recorder.call(as_string(data.get("toolName")), data.get("arguments"), time, call_id)
    elif kind == "tool.execution_complete":
        output = pick_string(as_object(data.get("result")), "content")
        error = as_string(get_nested(data, "error", "message"))
        failed = data.get("success") is False or _reports_exit_code(output)
        recorder.result(call_id, output or error, failed)
    elif kind == "session.compaction_complete":
        recorder.aside(SUMMARY, as_string(data.get("summaryContent")), time)
    elif kind == "session.error":
        recorder.aside(NOTICE, as_string(data.get("message")), time)
    elif kind == "abort":
        recorder.aside(NOTICE, "Interrupted by the user.", time)


def _reports_exit_code(output: str) -> bool:
    """Return whether a command's output ends in Copilot's note of an exit code other than 0."""
    last_line = output.rstrip().rpartition("\n")[2]
    is_note = last_line.startswith("<") and " with exit code " in last_line
    return is_note and not last_line.endswith(" exit code 0>")


def _name_by_path(path: str) -> str:
    folder, file_name = os.path.split(path)
    if file_name == "events.jsonl":
        return os.path.basename(folder)
    return file_name.partition(".")[0]


def _find_files(project: Project) -> Iterator[str]:
    for entry in list_folder(f"{find_home_folder('COPILOT_HOME', '.copilot')}/session-state"):
        if entry.is_dir():
            yield os.path.join(entry.path, "events.jsonl")
        elif entry.name.endswith(".jsonl"):
            yield entry.path


def _wrote_record(record: JsonObject) -> bool:
    return "data" in record and as_string(record.get("type")).startswith(_EVENT_GROUPS)


HISTORY = History(_find_files, read, _wrote_record, rank=0)
