"""Cursor's agent transcripts: JSON Lines, and the plain text that came before. Neither keeps a tool's result."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from git_cairn.transcripts.frames import PARTIAL, Conversation
from git_cairn.transcripts.json_lines import Lines
from git_cairn.transcripts.project import Project, make_slug
from git_cairn.transcripts.recorder import Recorder
from git_cairn.transcripts.values import (
    as_object,
    as_objects,
    as_string,
    extract_tag,
    list_texts,
    parse_time,
    strip_blocks,
)

_CONTEXT = (
    "timestamp",
    "attached_files",
    "user_info",
    "rules",
    "git_status",
    "project_layout",
    "system_reminder",
)
_CLOCK = re.compile(
    r"\w+, (\w{3})\w* (\d+), (\d{4}),? (?:at )?(\d+):(\d+)(?::\d+)?\s?([AP]M)? \(UTC(?:([+-])(\d+):?(\d\d)?)?\)"
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_SPEAKER = re.compile(r"^(user|assistant|A):[ \t]*$", re.MULTILINE)
_MARKER = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?(.*(?:\n[ \t]+.*)*)", re.MULTILINE)


def typed(text: str) -> str:
    query = extract_tag("user_query", text)
    if query is not None:
        return query
    return "" if text.lstrip().startswith("<user_info>") else strip_blocks(text, *_CONTEXT)


def said(text: str) -> str:
    return text.strip().removesuffix("[REDACTED]")


def clock(text: str) -> str | None:
    """The time in `<timestamp>Monday, Aug 24, 2026, 3:01 PM (UTC-5)</timestamp>`."""
    if not (
        found := _CLOCK.match(extract_tag("timestamp", text.partition("<user_query>")[0]) or "")
    ):
        return None
    month, day, year, hour, minute, half, sign, hours, minutes = found.groups()
    offset = timedelta(hours=int(hours or 0) % 24, minutes=int(minutes or 0)) * (
        -1 if sign == "-" else 1
    )
    hour_of_day = int(hour) % 12 + 12 * (half == "PM") if half else int(hour)
    try:
        return parse_time(
            (
                datetime(int(year), _MONTHS.index(month) + 1, int(day), hour_of_day, int(minute))
                - offset
            ).isoformat()
        )
    except (ValueError, OverflowError):
        return None


def read(path: str, project: Project) -> Iterator[Conversation]:
    recorder, lines = Recorder(), Lines(path)
    if path.endswith(".txt"):
        _plain_text(path, recorder)
    else:
        _json_lines(lines, recorder)
    folder = re.search(r"/projects/([^/]+)/agent-transcripts/", path)
    folders = list(_folders_named(make_slug(folder[1]), "/")) if folder else []
    cwd = next(filter(project.root_of, folders), folders[0] if folders else None)
    name = os.path.splitext(os.path.basename(path))[0]
    found = Conversation(
        "cursor", name, recorder.frames, cwd, fidelity=PARTIAL, skipped=lines.skipped
    )
    parent = re.search(r"/([^/]+)/subagents/[^/]+$", path)
    yield found.as_subagent(f"cursor:{parent[1]}") if parent else found


def _json_lines(lines: Lines, recorder: Recorder) -> None:
    for record in lines:
        content = as_object(record.get("message")).get("content")
        if record.get("role") == "user":
            text = "\n".join(list_texts(content))
            recorder.prompt(typed(text), clock(text))
        elif record.get("role") == "assistant":
            recorder.answer("\n\n".join(map(said, list_texts(content))), None)
            for block in as_objects(content):
                if block.get("type") == "tool_use":
                    recorder.call(as_string(block.get("name")), block.get("input"), None)
        elif content:
            lines.skipped += 1


def _plain_text(path: str, recorder: Recorder) -> None:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        _, *turns = _SPEAKER.split(file.read())
    for speaker, text in zip(turns[::2], turns[1::2], strict=True):
        if speaker == "user":
            recorder.prompt(typed(text), clock(text))
            continue
        first, *marked = _MARKER.split(text)
        recorder.answer(said(first), None)
        for marker, body, after in zip(marked[::3], marked[1::3], marked[2::3], strict=True):
            name, _, rest = body.partition("\n")
            if marker == "Tool call":
                recorder.call(
                    name.strip(),
                    dict(re.findall(r"^[ \t]+(\w+)[:=] ?(.*)", rest, re.MULTILINE)[::-1]),
                    None,
                )
            elif marker == "Tool result":
                recorder.result("", rest)
            recorder.answer(said(after), None)


def _folders_named(wanted: str, folder: str) -> Iterator[str]:
    """A slug cannot be decoded, so the folders that exist are encoded and compared with it."""
    try:
        entries = [entry for entry in os.scandir(folder) if entry.is_dir()]
    except OSError:
        return
    for entry in entries:
        name = make_slug(entry.name)
        if name == wanted:
            yield entry.path
        elif name and wanted.startswith(name + "-"):
            yield from _folders_named(wanted[len(name) + 1 :], entry.path)
