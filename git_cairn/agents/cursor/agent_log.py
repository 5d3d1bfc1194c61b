"""Cursor's agent transcripts: JSON Lines, and the older plain text. Neither has tools' results."""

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
    as_objects,
    as_string,
    extract_tag,
    get_nested,
    list_texts,
    parse_time,
    strip_blocks,
)

_CONTEXT_TAGS = (
    "timestamp",
    "attached_files",
    "user_info",
    "rules",
    "git_status",
    "project_layout",
    "system_reminder",
)
_TIMESTAMP = re.compile(
    r"\w+, (\w{3})\w* (\d+), (\d{4}),? (?:at )?(\d+):(\d+)(?::\d+)?\s?([AP]M)?"
    r" \(UTC(?:([+-])(\d+):?(\d\d)?)?\)"
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_SPEAKER = re.compile(r"^(user|assistant|A):[ \t]*$", re.MULTILINE)
_MARKER = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?(.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_ARGUMENT = re.compile(r"^[ \t]+(\w+)[:=] ?(.*)", re.MULTILINE)


def read(path: str, project: Project) -> Iterator[Conversation]:
    recorder = Recorder()
    lines = Lines(path)
    if path.endswith(".txt"):
        _read_plain_text(path, recorder)
    else:
        _read_json_lines(lines, recorder)
    cwd = None
    project_folder = re.search(r"/projects/([^/]+)/agent-transcripts/", path)
    if project_folder:
        cwd = project.choose_folder(
            list(_iter_folders_with_slug(make_slug(project_folder[1]), "/"))
        )
    name = os.path.splitext(os.path.basename(path))[0]
    conversation = Conversation(
        "cursor", name, recorder.frames, cwd, fidelity=PARTIAL, skipped=lines.skipped
    )
    parent = re.search(r"/([^/]+)/subagents/[^/]+$", path)
    if parent:
        conversation = conversation.as_subagent(f"cursor:{parent[1]}")
    yield conversation


def record_prompt(recorder: Recorder, content: object, time: str | None = None) -> None:
    """Record what the person typed, without the context that Cursor put around it."""
    text = "\n".join(list_texts(content))
    query = extract_tag("user_query", text)
    if query is None:
        if text.lstrip().startswith("<user_info>"):
            return
        query = strip_blocks(text, *_CONTEXT_TAGS)
    recorder.prompt(query, time or _parse_timestamp(text))


def record_answer(recorder: Recorder, content: object, time: str | None = None) -> None:
    texts = [text.strip().removesuffix("[REDACTED]") for text in list_texts(content)]
    recorder.answer("\n\n".join(texts), time)


def _parse_timestamp(text: str) -> str | None:
    """Return the time in `<timestamp>Monday, Aug 24, 2026, 3:01 PM (UTC-5)</timestamp>`."""
    before_query = text.partition("<user_query>")[0]
    match = _TIMESTAMP.match(extract_tag("timestamp", before_query) or "")
    if not match:
        return None
    month, day, year, hour, minute, half, sign, offset_hours, offset_minutes = match.groups()
    try:
        offset = timedelta(hours=int(offset_hours or 0) % 24, minutes=int(offset_minutes or 0))
        if sign == "-":
            offset = -offset
        hour_of_day = int(hour) % 12 if half else int(hour)
        if half == "PM":
            hour_of_day += 12
        local = datetime(int(year), _MONTHS.index(month) + 1, int(day), hour_of_day, int(minute))
        return parse_time((local - offset).isoformat())
    except (ValueError, OverflowError):
        return None


def _read_json_lines(lines: Lines, recorder: Recorder) -> None:
    for record in lines:
        content = get_nested(record, "message", "content")
        if record.get("role") == "user":
            record_prompt(recorder, content)
        elif record.get("role") == "assistant":
            record_answer(recorder, content)
            for block in as_objects(content):
                if block.get("type") == "tool_use":
                    recorder.call(as_string(block.get("name")), block.get("input"), None)
        elif content:
            lines.skipped += 1


def _read_plain_text(path: str, recorder: Recorder) -> None:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        _, *turns = _SPEAKER.split(file.read())
    for speaker, text in zip(turns[::2], turns[1::2], strict=True):
        if speaker == "user":
            record_prompt(recorder, text)
            continue
        opening, *marked = _MARKER.split(text)
        record_answer(recorder, opening)
        for marker, body, after in zip(marked[::3], marked[1::3], marked[2::3], strict=True):
            name, _, rest = body.partition("\n")
            if marker == "Tool call":
                # Of a key that comes twice, the first is the argument and the second its content.
                arguments = dict(reversed(_ARGUMENT.findall(rest)))
                recorder.call(name.strip(), arguments, None)
            elif marker == "Tool result":
                recorder.result("", rest)
            record_answer(recorder, after)


def _iter_folders_with_slug(slug: str, parent: str) -> Iterator[str]:
    """Yield the folders whose path has this slug, which cannot itself be decoded."""
    try:
        entries = [entry for entry in os.scandir(parent) if entry.is_dir()]
    except OSError:
        return
    for entry in entries:
        name = make_slug(entry.name)
        if name == slug:
            yield entry.path
        elif name and slug.startswith(name + "-"):
            yield from _iter_folders_with_slug(slug[len(name) + 1 :], entry.path)
