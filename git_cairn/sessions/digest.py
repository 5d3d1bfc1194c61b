"""What a conversation came to, worked out from its frames with no language model."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from git_cairn.records.session import Frame
from git_cairn.text import one_line
from git_cairn.transcripts.frames import BRIEF, ESCAPE, PLAN, SLASH, SUMMARY
from git_cairn.transcripts.project import make_relative

PASSED_LATER = " (passed later)"
_TITLE_WIDTH = 80
_HOUSEKEEPING = re.compile(
    r"/(?:clear|compact|compress|model|exit|quit|resume|login|logout|usage|cost|status|config)\b"
)
_TROUBLE = re.compile(
    r"error|fail|fatal|panic|exception|denied|not found|no such|cannot", re.IGNORECASE
)
_EXIT_CODE = re.compile(
    r"\s*(?:exit code|the command failed with exit code|process group|std(?:out|err):\s*$|output: \(empty\))",
    re.IGNORECASE,
)
_REMEMBERS = re.compile(r"\bgit[ -]cairn +(?:remember|revise)\b")
_MEMORY_TOOL = re.compile(r"(?i)(?:mcp:|.*cairn\w*[_-])(?:remember|revise)|remember")
_MEMORY_ID = re.compile(r"(?<![\w-])[0-9a-f]{12}(?![\w-])")
_WRITTEN = re.compile(r"^(?:remembered|revised) ([0-9a-f]{12})\b", re.MULTILINE)

_PAUSE = timedelta(minutes=30)


class Line(NamedTuple):
    frame: int
    text: str


class Digest(NamedTuple):
    title: str
    asked: list[Line]
    concluded: list[Line]
    files: list[Line]
    failed: list[Line]
    commits: list[Line]
    memories: list[Line]

    def markdown(self) -> str:
        last = self.concluded[-1:]
        concluded = [*_cut(self.concluded[:-1], 400), *_cut(last, 1500)]
        sections = (
            _section("Asked", _cut(self.asked, 400), 16),
            _section("Concluded", concluded, 10),
            _section("Files edited", _cut(self.files, 200), 60),
            _section("Commands that failed", _cut(self.failed, 360), 12),
            _section("Commits", _cut(self.commits, 120), 40),
            _section("Memories written", _cut(self.memories, 160), 20),
        )
        return "\n\n".join([f"# {self.title}", *filter(None, sections)])


def digest(
    frames: Sequence[Frame],
    title: str | None,
    cwd: str | None,
    commits: Sequence[Line] = (),
    memories: Sequence[Line] = (),
) -> Digest:
    requests = asked(frames)
    opening = title or (
        requests[0].text if requests else next((frame.text for frame in frames), "")
    )
    return Digest(
        one_line(opening[:2000], _TITLE_WIDTH) or "Untitled",
        requests,
        concluded(frames),
        edited(frames, cwd),
        failed(frames),
        list(commits),
        list(memories),
    )


def is_request(frame: Frame) -> bool:
    return (
        frame.role == "user"
        or frame.tool == BRIEF
        or (frame.tool == SLASH and not _HOUSEKEEPING.match(frame.text))
    )


def asked(frames: Sequence[Frame]) -> list[Line]:
    return [
        Line(n, frame.text)
        for n, frame in enumerate(frames, 1)
        if is_request(frame) and not frame.undone
    ]


def concluded(frames: Sequence[Frame]) -> list[Line]:
    """The last answer to each request."""
    answers: dict[int, Line] = {}
    turn = 0
    for n, frame in enumerate(frames, 1):
        if is_request(frame):
            turn = n
        elif frame.role == "assistant" and not frame.undone:
            answers[turn] = Line(n, frame.text)
    return list(answers.values())


def edited(frames: Sequence[Frame], cwd: str | None) -> list[Line]:
    """Each file, at its last edit."""
    last = {
        make_relative(cwd, path): n for n, frame in enumerate(frames, 1) for path in frame.files
    }
    return [Line(n, path) for path, n in last.items()]


def failed(frames: Sequence[Frame]) -> list[Line]:
    """Each command at its last failure, with the line that says why."""
    failures: dict[str, Line] = {}
    passed: set[str] = set()
    for n, frame in enumerate(frames, 1):
        if frame.command and frame.failed:
            reason = _reason(frame)
            failures[frame.command] = Line(
                n, f"`{one_line(frame.command, 140)}`" + (f": {reason}" if reason else "")
            )
            passed.discard(frame.command)
        elif frame.command in failures:
            passed.add(frame.command)
    return sorted(
        Line(line.frame, line.text + (PASSED_LATER if command in passed else ""))
        for command, line in failures.items()
    )


def output_of(frame: Frame) -> str:
    heading = f"$ {frame.command}".rstrip()
    return (
        frame.text.removeprefix(heading)
        if frame.text.startswith(heading)
        else frame.text.partition("\n")[2]
    )


def _reason(frame: Frame) -> str:
    lines = [
        line for line in output_of(frame).split("\n") if line.strip() and not _EXIT_CODE.match(line)
    ]
    troubled = [line for line in lines if _TROUBLE.search(line)]
    # A bare verdict, such as FAIL, says less than the line before it.
    return one_line(
        ([line for line in troubled if len(line.split()) > 1] or troubled or lines or [""])[-1], 200
    )


def memory_ids(frames: Sequence[Frame]) -> Iterator[Line]:
    """What may be a memory's ID, in the result of each call that wrote one."""
    for n, frame in enumerate(frames, 1):
        if (
            frame.tool
            and not frame.failed
            and (_REMEMBERS.search(frame.command) or _MEMORY_TOOL.fullmatch(frame.tool))
        ):
            # The IDs after the first may be those of similar memories.
            output = output_of(frame)
            yield from (
                Line(n, found)
                for found in _WRITTEN.findall(output) or _MEMORY_ID.findall(output)[:1]
            )


def open_steps(frames: Sequence[Frame]) -> list[Line]:
    """What the agent's own to-do list last had left to do."""
    plans = [
        Line(n, frame.text)
        for n, frame in enumerate(frames, 1)
        if frame.tool == PLAN and not frame.undone
    ]
    return [
        Line(n, step)
        for n, plan in plans[-1:]
        for step in re.findall(r"^- \[ \] (.+)", plan, re.MULTILINE)
    ]


def was_cut_short(frames: Sequence[Frame]) -> bool:
    """Whether it ends on a request, a call or an error, and not on an answer."""
    work = (frame for frame in reversed(frames) if frame.tool not in (SLASH, SUMMARY, ESCAPE))
    return next((frame.role != "assistant" for frame in work), False)


def _cut(lines: Sequence[Line], width: int) -> list[Line]:
    return [Line(n, one_line(text[: width * 4], width)) for n, text in lines]


def _section(heading: str, lines: list[Line], most: int) -> str:
    if len(lines) > most:
        heading = f"{heading} ({most} of {len(lines):,})"
        lines = lines[: most // 4] + lines[most // 4 - most :]
    return "\n".join([f"## {heading}", *(f"- {text} [#{n}]" for n, text in lines)]) if lines else ""


def spells(times: Iterable[str]) -> list[list[str]]:
    """The first and last time of each stretch of activity."""
    found: list[list[str]] = []
    for time in sorted(set(times)):
        if found and datetime.fromisoformat(time) - datetime.fromisoformat(found[-1][1]) <= _PAUSE:
            found[-1][1] = time
        else:
            found.append([time, time])
    return found


def times(frames: Sequence[Frame], started: str) -> list[str]:
    """A time for every frame: its own, else the last one known."""
    found = [started]
    for frame in frames:
        found.append(frame.time or found[-1])
    return found[1:]
