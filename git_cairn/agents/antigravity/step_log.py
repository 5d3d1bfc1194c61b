"""Antigravity's step logs, and the Markdown plans that are all an encrypted conversation leaves readable."""

from __future__ import annotations

import functools
import glob
import hashlib
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator

from git_cairn.transcripts.frames import NOTICE, SKETCH, Conversation
from git_cairn.transcripts.json_lines import Lines, read_small_file
from git_cairn.transcripts.limits import TOOL_LIMIT
from git_cairn.transcripts.project import Project
from git_cairn.transcripts.recorder import Recorder, clip_for_storage
from git_cairn.transcripts.values import (
    Record,
    as_object,
    as_objects,
    as_string,
    decode_json,
    extract_tag,
    parse_time,
    strip_blocks,
    to_local_path,
)

_LAYOUT = re.compile(r"(.*)/brain/([^/]+)(?:/|$)")
_INJECTED = ("EPHEMERAL_MESSAGE", "SYSTEM_MESSAGE", "CONVERSATION_HISTORY", "KNOWLEDGE_ARTIFACTS")
_STAMPS = re.compile(r"(?:(?:Created|Completed) At: .*\n)+")
_FAILED = re.compile(
    r"\s*(?:The command failed with exit code|Encountered error in step execution)"
)
_PATH_KEYS = ("Cwd", "TargetFile", "AbsolutePath", "DirectoryPath", "SearchPath", "Path")


def read(path: str, project: Project) -> Iterator[Conversation]:
    """The conversation, then its subagents: only the parent says that they are such."""
    found, children = _conversation(path, project)
    yield found
    if layout := _LAYOUT.match(path):
        for child in children:
            if log := find_log(f"{layout[1]}/brain/{child}"):
                below, _ = _conversation(log, project)
                yield below._replace(cwd=found.cwd or below.cwd).as_subagent(found.id)


def _conversation(path: str, project: Project) -> tuple[Conversation, list[str]]:
    lines, recorder = Lines(path), Recorder()
    steps = sorted(
        map(_slimmed, lines),
        key=lambda step: index if isinstance(index := step.get("step_index"), int) else 0,
    )
    # Results carry no call id, and follow their calls in order.
    waiting: deque[str] = deque()
    title, paths, children = None, list[str](), list[str]()
    for step in steps:
        kind, text, time = (
            step.get("type"),
            as_string(step.get("content")),
            parse_time(step.get("created_at")),
        )
        if kind == "USER_INPUT":
            if step.get("source") == "USER_EXPLICIT":
                bare = strip_blocks(text, "ADDITIONAL_METADATA", "USER_SETTINGS_CHANGE")
                recorder.prompt(
                    bare if (request := extract_tag("USER_REQUEST", text)) is None else request,
                    time,
                )
        elif kind == "PLANNER_RESPONSE":
            recorder.answer(text, time)
            waiting.clear()
            for call in as_objects(step.get("tool_calls")):
                arguments = {
                    key: _argument(value) for key, value in as_object(call.get("args")).items()
                }
                paths += paths_in(arguments)
                waiting.append(str(len(recorder.frames)))
                recorder.call(as_string(call.get("name")), arguments, time, waiting[-1])
        elif kind == "CHECKPOINT":
            objective = re.search(r"# USER Objective:[\s#]*(.+)", text)
            title = objective[1] if objective else title
        elif kind not in _INJECTED and waiting:
            output = _STAMPS.sub("", text, count=1)
            failed = (
                kind == "ERROR_MESSAGE"
                or step.get("status") in ("ERROR", "CANCELED")
                or _FAILED.match(output)
            )
            recorder.result(waiting.popleft(), re.sub(r"(?m)^\t{3,4}", "", output), bool(failed))
        elif kind == "ERROR_MESSAGE":
            recorder.aside(NOTICE, text or as_string(step.get("error")), time)
        if kind == "INVOKE_SUBAGENT":
            children += re.findall(r'"conversationId":\s*"([\w-]+)"', text)
    layout = _LAYOUT.match(path)
    name = layout[2] if layout else _name_of_a_copy(path, steps)
    cwd = workspace(layout[1] if layout else "", name, paths, project)
    return Conversation(
        "antigravity", name, recorder.frames, cwd, title=title, skipped=lines.skipped
    ), children


def _slimmed(step: Record) -> Record:
    """All the steps are held at once to be ordered, so what no frame will keep goes first."""
    step.pop("thinking", None)
    if step.get("type") not in ("USER_INPUT", "PLANNER_RESPONSE", "CHECKPOINT", "INVOKE_SUBAGENT"):
        step["content"] = clip_for_storage(as_string(step.get("content")), 2 * TOOL_LIMIT)
    return step


def _argument(value: object) -> object:
    """`transcript.jsonl` encodes each argument as JSON a second time."""
    return decode_json(value) if as_string(value).startswith('"') else value


def _name_of_a_copy(path: str, steps: list[Record]) -> str:
    """Every log has the same file name, so away from its folder it is known by how it begins."""
    stem = os.path.splitext(os.path.basename(path))[0]
    if stem not in ("transcript", "transcript_full"):
        return stem
    first = steps[0] if steps else {}
    return hashlib.sha256(
        ascii((first.get("created_at"), first.get("content"))).encode()
    ).hexdigest()[:16]


def read_plans(brain: str, project: Project) -> Iterator[Conversation]:
    recorder, title, paths = Recorder(), None, list[str]()
    for plan in sorted(glob.glob(f"{glob.escape(brain)}/*.md"), key=os.path.getmtime):
        text = read_small_file(plan)
        recorder.answer(text, parse_time(os.path.getmtime(plan)))
        heading = re.search(r"^# (.+)", text, re.MULTILINE)
        title = title or (heading and heading[1])
        paths += map(to_local_path, re.findall(r"file://[^\s)#`]+", text))
    root, name = os.path.dirname(os.path.dirname(brain)), os.path.basename(brain)
    cwd = workspace(root, name, paths, project)
    yield Conversation(
        "antigravity", name, recorder.frames, cwd, title=title or None, fidelity=SKETCH
    )


def paths_in(arguments: Record) -> list[str]:
    return [to_local_path(path) for key in _PATH_KEYS if (path := as_string(arguments.get(key)))]


def workspace(root: str, name: str, paths: Iterable[str], project: Project) -> str | None:
    """No step names the folder. The prompt history may; failing that, a tool's path may lie in this repository."""
    history = os.path.join(root, "history.jsonl")
    listed = (
        _workspaces(history, os.stat(history).st_mtime_ns)
        if root and os.path.isfile(history)
        else {}
    )
    return listed.get(name) or next(filter(None, map(project.root_of, paths)), None)


@functools.lru_cache(maxsize=4)
def _workspaces(history: str, _modified: int) -> dict[str, str]:
    return {
        as_string(entry.get("conversationId")): to_local_path(as_string(entry.get("workspace")))
        for entry in Lines(history)
    }


def find_log(brain: str) -> str | None:
    logs = (
        f"{brain}/.system_generated/logs/{name}.jsonl" for name in ("transcript_full", "transcript")
    )
    return next(filter(os.path.isfile, logs), None)
