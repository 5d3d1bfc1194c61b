"""Turning what a reader meets into frames.

It joins calls with their results, and drops what cairn itself said.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from git_cairn.records import secrets
from git_cairn.records.session import Frame
from git_cairn.transcripts import calls, limits
from git_cairn.transcripts.frames import PLAN
from git_cairn.transcripts.values import as_object, as_objects, decode_json, pick_string

_PLAN_TOOLS = {
    "TodoWrite",
    "todowrite",
    "todo_write",
    "write_todos",
    "update_plan",
    "TaskCreate",
    "TaskUpdate",
}
_FINISHED_STATES = ("completed", "cancelled", "deleted")

# Gemini CLI turns the angle brackets of a hook's text into entities.
_INJECTED_BLOCKS = (
    ("<cairn-context>", "</cairn-context>"),
    ("&lt;cairn-context&gt;", "&lt;/cairn-context&gt;"),
)
_CAIRN_READS = "recall|list|show|why|context|trail|log|session|export"
_CAIRN_COMMAND = re.compile(
    rf"\s*git[ -]cairn (?:{_CAIRN_READS}|handoff (?:show|resume))\b[^;&\n]*"
)
_CAIRN_TOOL = re.compile(rf"(?:(?:mcp|MCP)\w*cairn\w*_|cairn[-_])(?:{_CAIRN_READS})\w*")
_MAX_HEADING_LENGTH = 700
# The patterns that a tool's name is matched against take time quadratic in its length.
_MAX_NAME_LENGTH = 500


class _Step(NamedTuple):
    text: str
    is_finished: bool


class _Plan:
    """The agent's own to-do list."""

    def __init__(self) -> None:
        self._steps: dict[str, _Step] = {}

    def apply_call(self, tool: str, arguments: object) -> None:
        fields = as_object(decode_json(arguments))
        if tool == "TaskCreate":
            items = [{**fields, "id": len(self._steps) + 1}]
        elif tool == "TaskUpdate":
            items = [{**fields, "id": fields.get("taskId")}]
        else:
            items = as_objects(decode_json(fields.get("todos") or fields.get("plan")))
            if not fields.get("merge"):
                self._steps.clear()
        for position, item in enumerate(items):
            key = str(item.get("id", position))
            text = " ".join(pick_string(item, "content", "step", "subject", "description").split())
            if not text and key in self._steps:
                text = self._steps[key].text
            if text:
                self._steps[key] = _Step(text, item.get("status") in _FINISHED_STATES)

    def as_markdown(self) -> str:
        lines = []
        for step in self._steps.values():
            box = "[x]" if step.is_finished else "[ ]"
            lines.append(f"- {box} {step.text}")
        return "\n".join(lines)


class Recorder:
    """Collects frames. Each method is named for what it records."""

    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self.key = ""
        """Given to each frame from now on."""
        self._waiting_calls: dict[str, int] = {}
        self._plan = _Plan()

    def prompt(self, text: str, time: str | None) -> None:
        self._add_text("user", text, time)

    def answer(self, text: str, time: str | None) -> None:
        self._add_text("assistant", text, time)

    def aside(self, kind: str, text: str, time: str | None) -> None:
        """Record something that the host added. `kind` is one of the names in `frames`."""
        self._add_text("tool", text, time, kind)

    def call(self, name: str, arguments: object, time: str | None, call_id: str = "") -> None:
        if name in _PLAN_TOOLS:
            self._plan.apply_call(name, arguments)
            self.aside(PLAN, self._plan.as_markdown(), time)
            return
        call = calls.parse_call(name, arguments)
        frame = Frame(
            role="tool",
            time=time,
            text=clip_for_storage(call.heading, _MAX_HEADING_LENGTH),
            tool=replace_surrogates(name[:_MAX_NAME_LENGTH]),
            command=clip_for_storage(call.command, limits.MAX_COMMAND_LENGTH),
            files=tuple(map(replace_surrogates, call.files)),
            key=self.key,
        )
        self._waiting_calls[call_id] = len(self.frames)
        self.frames.append(frame)

    def result(self, call_id: str, output: str, failed: bool = False) -> None:
        """Complete the call with that id, if it is still waiting."""
        if failed:
            self.mark_failed(call_id)
        index = self._waiting_calls.pop(call_id, None)
        if index is None:
            return
        frame = self.frames[index]
        if _is_reading_cairn(frame) and not frame.failed:
            return
        output = clip_for_storage(output, limits.MAX_TOOL_LENGTH)
        if output:
            self.frames[index] = frame._replace(text=f"{frame.text}\n{output}")

    def mark_failed(self, call_id: str) -> None:
        index = self._waiting_calls.get(call_id)
        if index is not None:
            self.frames[index] = self.frames[index]._replace(failed=True, files=())

    def set_edited_files(self, call_id: str, files: list[str]) -> None:
        """Take the host's own list of what a call changed."""
        index = self._waiting_calls.get(call_id)
        if index is not None:
            paths = tuple(map(replace_surrogates, files))
            self.frames[index] = self.frames[index]._replace(files=paths)

    def mark_undone(self, first: int) -> None:
        """Mark the frames from that index on as rewound."""
        self.frames[first:] = [frame._replace(undone=True) for frame in self.frames[first:]]

    def _add_text(self, role: str, text: str, time: str | None, tool: str = "") -> None:
        text = clip_for_storage(text, limits.get_max_length(role, tool))
        if text:
            self.frames.append(Frame(role, time, text, tool, key=self.key))


def clip_for_storage(text: str, limit: int) -> str:
    """Return the text roughly cut to the limit, without the context that cairn injected."""
    if "cairn-context" in text:
        for opening, closing in _INJECTED_BLOCKS:
            text = _drop_blocks(text, opening, closing)
    if len(text) > limit and "PRIVATE KEY" in text:
        # A key is longer than the margin, and its body alone is not recognised.
        text = secrets.Rules().redact(text)
    return replace_surrogates(limits.cut_roughly(text.strip(), limit))


def replace_surrogates(text: str) -> str:
    """Replace each half of a surrogate pair, which JSON can spell and UTF-8 cannot."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def _is_reading_cairn(call: Frame) -> bool:
    return bool(_CAIRN_COMMAND.fullmatch(call.command) or _CAIRN_TOOL.fullmatch(call.tool))


def _drop_blocks(text: str, opening: str, closing: str) -> str:
    before, *pieces = text.split(opening)
    kept = [before]
    for piece in pieces:
        if closing in piece:
            kept.append(piece.partition(closing)[2])
        else:
            kept.append(opening + piece)
    return "".join(kept)
