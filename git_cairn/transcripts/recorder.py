"""Turns what a reader meets into frames: joins calls with their results, and drops what cairn itself said."""

from __future__ import annotations

import re

from git_cairn.records import secrets
from git_cairn.records.session import Frame
from git_cairn.transcripts import calls, limits
from git_cairn.transcripts.frames import PLAN
from git_cairn.transcripts.values import as_object, as_objects, as_string, decode_json

TOOLS = {"TodoWrite", "todo_write", "write_todos", "update_plan", "TaskCreate", "TaskUpdate"}
_OVER = ("completed", "cancelled", "deleted")

# Gemini CLI turns the angle brackets of a hook's text into entities.
_INJECTED = (
    ("<cairn-context>", "</cairn-context>"),
    ("&lt;cairn-context&gt;", "&lt;/cairn-context&gt;"),
)
_CAIRN_READS = "recall|list|show|why|context|trail|log|session|export"
_ASKS_CAIRN = re.compile(rf"\s*git[ -]cairn (?:{_CAIRN_READS}|handoff (?:show|resume))\b[^;&\n]*")
_CAIRN_TOOL = re.compile(rf"(?:mcp|MCP)\w*cairn\w*_(?:{_CAIRN_READS})\w*")
_HEADING_LIMIT = 700


class Plan:
    def __init__(self) -> None:
        self._items: dict[str, tuple[str, bool]] = {}

    def update(self, tool: str, arguments: object) -> str:
        """The whole list after this call, as Markdown."""
        given = as_object(decode_json(arguments))
        if tool == "TaskCreate":
            items = [{**given, "id": len(self._items) + 1}]
        elif tool == "TaskUpdate":
            items = [{**given, "id": given.get("taskId")}]
        else:
            items = as_objects(decode_json(given.get("todos") or given.get("plan")))
            if not given.get("merge"):
                self._items.clear()
        for position, item in enumerate(items):
            key = str(item.get("id", position))
            text = as_string(
                item.get("content")
                or item.get("step")
                or item.get("subject")
                or item.get("description")
            )
            if text := " ".join(text.split()) or self._items.get(key, ("", False))[0]:
                self._items[key] = text, item.get("status") in _OVER
        return "\n".join(
            f"- [{'x' if over else ' '}] {text}" for text, over in self._items.values()
        )


class Recorder:
    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self.key = ""
        """Given to each frame from now on."""
        self._waiting: dict[str, int] = {}
        self._plan = Plan()

    def prompt(self, text: str, time: str | None) -> None:
        self._say("user", text, time)

    def answer(self, text: str, time: str | None) -> None:
        self._say("assistant", text, time)

    def aside(self, what: str, text: str, time: str | None) -> None:
        """What the host added, where `what` is one of the model's names for that."""
        self._say("tool", text, time, what)

    def call(self, name: str, arguments: object, time: str | None, call_id: str = "") -> None:
        if name in TOOLS:
            self.aside(PLAN, self._plan.update(name, arguments), time)
            return
        call = calls.parse_call(name, arguments)
        self._waiting[call_id] = len(self.frames)
        heading, command = (
            clip_for_storage(call.heading, _HEADING_LIMIT),
            clip_for_storage(call.command, limits.COMMAND_LIMIT),
        )
        files = tuple(map(replace_surrogates, call.files))
        self.frames.append(
            Frame(
                "tool", time, heading, replace_surrogates(name), command, files=files, key=self.key
            )
        )

    def result(self, call_id: str, output: str, failed: bool = False) -> None:
        """Completes the call with that id, if it is still waiting."""
        if failed:
            self.fail(call_id)
        if (at := self._waiting.pop(call_id, None)) is None:
            return
        frame = self.frames[at]
        if not frame.failed and (
            _ASKS_CAIRN.fullmatch(frame.command) or _CAIRN_TOOL.fullmatch(frame.tool)
        ):
            return
        if output := clip_for_storage(output, limits.TOOL_LIMIT):
            self.frames[at] = Frame(frame.role, frame.time, f"{frame.text}\n{output}", *frame[3:])

    def fail(self, call_id: str) -> None:
        if (at := self._waiting.get(call_id)) is not None:
            self.frames[at] = self.frames[at]._replace(failed=True, files=())

    def edited(self, call_id: str, files: list[str]) -> None:
        """The host's own list of what a call changed."""
        if (at := self._waiting.get(call_id)) is not None:
            self.frames[at] = self.frames[at]._replace(files=tuple(map(replace_surrogates, files)))

    def undo(self, first: int) -> None:
        """Marks the frames from that index on as rewound."""
        self.frames[first:] = [frame._replace(undone=True) for frame in self.frames[first:]]

    def _say(self, role: str, text: str, time: str | None, tool: str = "") -> None:
        if text := clip_for_storage(text, limits.limit_of(role, tool)):
            self.frames.append(Frame(role, time, text, tool, key=self.key))


def clip_for_storage(text: str, limit: int) -> str:
    if "cairn-context" in text:
        for opening, closing in _INJECTED:
            first, *rest = text.split(opening)
            text = first + "".join(
                part.partition(closing)[2] if closing in part else opening + part for part in rest
            )
    if len(text) > limit and "PRIVATE KEY" in text:
        # A key is longer than the margin, and its body alone is not recognised.
        text = secrets.Rules().redact(text)
    return replace_surrogates(limits.roughly(text.strip(), limit))


def replace_surrogates(text: str) -> str:
    """JSON can spell half of a surrogate pair, which UTF-8 cannot."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()
