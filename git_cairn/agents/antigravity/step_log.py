"""Antigravity's step logs, and the Markdown plans that an encrypted conversation leaves."""

from __future__ import annotations

import functools
import glob
import hashlib
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator

from git_cairn.records.format import JsonObject
from git_cairn.transcripts.frames import NOTICE, SKETCH, Conversation
from git_cairn.transcripts.json_lines import Lines, read_small_file
from git_cairn.transcripts.limits import MAX_TOOL_LENGTH
from git_cairn.transcripts.project import Project
from git_cairn.transcripts.recorder import Recorder, clip_for_storage
from git_cairn.transcripts.values import (
    as_object,
    as_objects,
    as_string,
    decode_json,
    extract_tag,
    parse_time,
    strip_blocks,
    to_local_path,
)

_LAYOUT = re.compile(r"(?P<home>.*)/brain/(?P<name>[^/]+)(?:/|$)")
_INJECTED = ("EPHEMERAL_MESSAGE", "SYSTEM_MESSAGE", "CONVERSATION_HISTORY", "KNOWLEDGE_ARTIFACTS")
_KEPT_WHOLE = ("USER_INPUT", "PLANNER_RESPONSE", "CHECKPOINT", "INVOKE_SUBAGENT")
_TIMESTAMPS = re.compile(r"(?:(?:Created|Completed) At: .*\n)+")
_FAILED = re.compile(
    r"\s*(?:The command failed with exit code|Encountered error in step execution)"
)
_PATH_KEYS = ("Cwd", "TargetFile", "AbsolutePath", "DirectoryPath", "SearchPath", "Path")
_LOG_NAMES = ("transcript_full", "transcript")


class _Log:
    def __init__(self) -> None:
        self.recorder = Recorder()
        self.title: str | None = None
        self.paths: list[str] = []
        self.subagents: list[str] = []
        # Results carry no call id, and follow their calls in order.
        self._waiting_calls: deque[str] = deque()

    def add_step(self, step: JsonObject) -> None:
        kind = step.get("type")
        text = as_string(step.get("content"))
        time = parse_time(step.get("created_at"))
        if kind == "USER_INPUT":
            if step.get("source") == "USER_EXPLICIT":
                self.recorder.prompt(_extract_request(text), time)
        elif kind == "PLANNER_RESPONSE":
            self.recorder.answer(text, time)
            self._add_calls(as_objects(step.get("tool_calls")), time)
        elif kind == "CHECKPOINT":
            objective = re.search(r"# USER Objective:[\s#]*(.+)", text)
            if objective:
                self.title = objective[1]
        elif kind not in _INJECTED and self._waiting_calls:
            self._add_result(step, text)
        elif kind == "ERROR_MESSAGE":
            self.recorder.aside(NOTICE, text or as_string(step.get("error")), time)
        if kind == "INVOKE_SUBAGENT":
            self.subagents += re.findall(r'"conversationId":\s*"([\w-]+)"', text)

    def _add_calls(self, calls: list[JsonObject], time: str | None) -> None:
        self._waiting_calls.clear()
        for call in calls:
            encoded = as_object(call.get("args"))
            arguments = {key: _decode_argument(value) for key, value in encoded.items()}
            self.paths += list_paths(arguments)
            call_id = str(len(self.recorder.frames))
            self._waiting_calls.append(call_id)
            self.recorder.call(as_string(call.get("name")), arguments, time, call_id)

    def _add_result(self, step: JsonObject, text: str) -> None:
        output = _TIMESTAMPS.sub("", text, count=1)
        is_error = step.get("type") == "ERROR_MESSAGE" or step.get("status") in (
            "ERROR",
            "CANCELED",
        )
        failed = is_error or bool(_FAILED.match(output))
        unindented = re.sub(r"(?m)^\t{3,4}", "", output)
        self.recorder.result(self._waiting_calls.popleft(), unindented, failed)


def read(path: str, project: Project) -> Iterator[Conversation]:
    """Yield the conversation, then its subagents: only the parent says that they are such."""
    parent, subagent_names = _read_log(path, project)
    yield parent
    layout = _LAYOUT.match(path)
    if not layout:
        return
    for name in subagent_names:
        log = find_log(f"{layout['home']}/brain/{name}")
        if log:
            child, _ = _read_log(log, project)
            yield child._replace(cwd=parent.cwd or child.cwd).as_subagent(parent.id)


def read_plans(brain: str, project: Project) -> Iterator[Conversation]:
    recorder = Recorder()
    title = None
    paths: list[str] = []
    for plan in sorted(glob.glob(f"{glob.escape(brain)}/*.md"), key=os.path.getmtime):
        text = read_small_file(plan)
        recorder.answer(text, parse_time(os.path.getmtime(plan)))
        heading = re.search(r"^# (.+)", text, re.MULTILINE)
        if heading and not title:
            title = heading[1]
        paths += map(to_local_path, re.findall(r"file://[^\s)#`]+", text))
    name = os.path.basename(brain)
    cwd = find_workspace(os.path.dirname(os.path.dirname(brain)), name, paths, project)
    yield Conversation("antigravity", name, recorder.frames, cwd, title=title, fidelity=SKETCH)


def list_paths(arguments: JsonObject) -> list[str]:
    locations = [as_string(arguments.get(key)) for key in _PATH_KEYS]
    return [to_local_path(location) for location in locations if location]


def find_workspace(home: str, name: str, paths: Iterable[str], project: Project) -> str | None:
    """Return a conversation's folder, which no step names.

    The history of prompts may. Failing that, a tool's path may lie in this repository.
    """
    history = os.path.join(home, "history.jsonl")
    if home and os.path.isfile(history):
        workspace = _load_workspaces(history, os.stat(history).st_mtime_ns).get(name)
        if workspace:
            return workspace
    for path in paths:
        root = project.find_root(path)
        if root:
            return root
    return None


def find_log(brain: str) -> str | None:
    for name in _LOG_NAMES:
        path = f"{brain}/.system_generated/logs/{name}.jsonl"
        if os.path.isfile(path):
            return path
    return None


def _read_log(path: str, project: Project) -> tuple[Conversation, list[str]]:
    lines = Lines(path)
    steps = sorted(map(_trim_step, lines), key=_get_step_index)
    log = _Log()
    for step in steps:
        log.add_step(step)
    layout = _LAYOUT.match(path)
    if layout:
        home, name = layout.groups()
    else:
        home, name = "", _name_copy(path, steps)
    cwd = find_workspace(home, name, log.paths, project)
    conversation = Conversation(
        "antigravity", name, log.recorder.frames, cwd, title=log.title, skipped=lines.skipped
    )
    return conversation, log.subagents


def _get_step_index(step: JsonObject) -> int:
    index = step.get("step_index")
    return index if isinstance(index, int) else 0


def _trim_step(step: JsonObject) -> JsonObject:
    """Drop what no frame will keep, since all the steps are held at once to be ordered."""
    step.pop("thinking", None)
    if step.get("type") not in _KEPT_WHOLE:
        step["content"] = clip_for_storage(as_string(step.get("content")), 2 * MAX_TOOL_LENGTH)
    return step


def _extract_request(text: str) -> str:
    request = extract_tag("USER_REQUEST", text)
    if request is None:
        return strip_blocks(text, "ADDITIONAL_METADATA", "USER_SETTINGS_CHANGE")
    return request


def _decode_argument(value: object) -> object:
    """Undo the second JSON encoding that `transcript.jsonl` gives each argument."""
    return decode_json(value) if as_string(value).startswith('"') else value


def _name_copy(path: str, steps: list[JsonObject]) -> str:
    """Name a log that is away from its folder by how it begins: all have the same file name."""
    stem = os.path.splitext(os.path.basename(path))[0]
    if stem not in _LOG_NAMES:
        return stem
    first = steps[0] if steps else {}
    opening = ascii((first.get("created_at"), first.get("content")))
    return hashlib.sha256(opening.encode()).hexdigest()[:16]


@functools.lru_cache(maxsize=4)
def _load_workspaces(history: str, _modified: int) -> dict[str, str]:
    return {
        as_string(entry.get("conversationId")): to_local_path(as_string(entry.get("workspace")))
        for entry in Lines(history)
    }
