"""What a conversation came to, worked out from its frames with no language model."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from git_cairn.records.session import Frame, Spell
from git_cairn.text import one_line
from git_cairn.transcripts.frames import BRIEF, ESCAPE, PLAN, SLASH, SUMMARY
from git_cairn.transcripts.project import make_relative

PASSED_LATER = " (passed later)"
_TITLE_WIDTH = 80
_MAX_PAUSE = timedelta(minutes=30)
_HOUSEKEEPING = re.compile(
    r"/(?:clear|compact|compress|model|exit|quit|resume|login|logout|usage|cost|status|config)\b"
)
_TROUBLE = re.compile(
    r"error|fail|fatal|panic|exception|denied|not found|no such|cannot", re.IGNORECASE
)
_BOILERPLATE = re.compile(
    r"\s*(?:exit code|the command failed with exit code|process group"
    r"|std(?:out|err):\s*$|output: \(empty\))",
    re.IGNORECASE,
)
_MEMORY_COMMAND = re.compile(r"\bgit[ -]cairn +(?:remember|revise)\b")
_MEMORY_TOOL = re.compile(r"(?i)(?:mcp:|.*cairn\w*[_-])(?:remember|revise)|remember")
_MEMORY_ID = re.compile(r"(?<![\w-])[0-9a-f]{12}(?![\w-])")
_WRITTEN_ID = re.compile(r"^(?:remembered|revised) ([0-9a-f]{12})\b", re.MULTILINE)
_OPEN_STEP = re.compile(r"^- \[ \] (.+)", re.MULTILINE)


class Line(NamedTuple):
    """A line of a digest, and the number of the frame that it cites."""

    frame: int
    text: str


class Digest(NamedTuple):
    title: str
    requests: list[Line]
    conclusions: list[Line]
    files: list[Line]
    failures: list[Line]
    commits: list[Line]
    memories: list[Line]

    def as_markdown(self) -> str:
        conclusions = _shorten_lines(self.conclusions[:-1], 400)
        conclusions += _shorten_lines(self.conclusions[-1:], 1500)
        sections = [
            f"# {self.title}",
            _format_section("Asked", _shorten_lines(self.requests, 400), 16),
            _format_section("Concluded", conclusions, 10),
            _format_section("Files edited", _shorten_lines(self.files, 200), 60),
            _format_section("Commands that failed", _shorten_lines(self.failures, 360), 12),
            _format_section("Commits", _shorten_lines(self.commits, 120), 40),
            _format_section("Memories written", _shorten_lines(self.memories, 160), 20),
        ]
        return "\n\n".join(section for section in sections if section)


def make_digest(
    frames: Sequence[Frame],
    title: str | None,
    cwd: str | None,
    commits: Sequence[Line] = (),
    memories: Sequence[Line] = (),
) -> Digest:
    requests = list_requests(frames)
    if title:
        opening = title
    elif requests:
        opening = requests[0].text
    elif frames:
        opening = frames[0].text
    else:
        opening = ""
    return Digest(
        title=one_line(opening[:2000], _TITLE_WIDTH) or "Untitled",
        requests=requests,
        conclusions=list_conclusions(frames),
        files=list_edited_files(frames, cwd),
        failures=list_failures(frames),
        commits=list(commits),
        memories=list(memories),
    )


def is_request(frame: Frame) -> bool:
    if frame.tool == SLASH:
        return not _HOUSEKEEPING.match(frame.text)
    return frame.role == "user" or frame.tool == BRIEF


def list_requests(frames: Sequence[Frame]) -> list[Line]:
    return [
        Line(number, frame.text)
        for number, frame in enumerate(frames, 1)
        if is_request(frame) and not frame.undone
    ]


def list_conclusions(frames: Sequence[Frame]) -> list[Line]:
    """Return the last answer to each request."""
    answers: dict[int, Line] = {}
    request_number = 0
    for number, frame in enumerate(frames, 1):
        if is_request(frame):
            request_number = number
        elif frame.role == "assistant" and not frame.undone:
            answers[request_number] = Line(number, frame.text)
    return list(answers.values())


def list_edited_files(frames: Sequence[Frame], cwd: str | None) -> list[Line]:
    """Return each file that was edited, citing its last edit."""
    last_edits = {}
    for number, frame in enumerate(frames, 1):
        for path in frame.files:
            last_edits[make_relative(cwd, path)] = number
    return [Line(number, path) for path, number in last_edits.items()]


def list_failures(frames: Sequence[Frame]) -> list[Line]:
    """Return each command that failed, citing its last failure, with the line that says why."""
    failures: dict[str, Line] = {}
    passed_later: set[str] = set()
    for number, frame in enumerate(frames, 1):
        if frame.command and frame.failed:
            failures[frame.command] = Line(number, _describe_failure(frame))
            passed_later.discard(frame.command)
        elif frame.command in failures:
            passed_later.add(frame.command)
    for command in passed_later:
        number, text = failures[command]
        failures[command] = Line(number, text + PASSED_LATER)
    return sorted(failures.values())


def extract_output(frame: Frame) -> str:
    """Return a tool call's text without the heading that names the call."""
    heading = f"$ {frame.command}".rstrip()
    if frame.text.startswith(heading):
        return frame.text.removeprefix(heading)
    return frame.text.partition("\n")[2]


def iter_memory_ids(frames: Sequence[Frame]) -> Iterator[Line]:
    """Yield what may be a memory's ID, from the result of each call that wrote one."""
    for number, frame in enumerate(frames, 1):
        if frame.failed or not frame.tool:
            continue
        if _MEMORY_COMMAND.search(frame.command) or _MEMORY_TOOL.fullmatch(frame.tool):
            output = extract_output(frame)
            # The IDs after the first may be those of similar memories.
            for memory_id in _WRITTEN_ID.findall(output) or _MEMORY_ID.findall(output)[:1]:
                yield Line(number, memory_id)


def list_open_steps(frames: Sequence[Frame]) -> list[Line]:
    """Return what the agent's own to-do list last had left to do."""
    for number in range(len(frames), 0, -1):
        frame = frames[number - 1]
        if frame.tool == PLAN and not frame.undone:
            return [Line(number, step) for step in _OPEN_STEP.findall(frame.text)]
    return []


def was_cut_short(frames: Sequence[Frame]) -> bool:
    """Return whether it ends on a request, a call or an error, and not on an answer."""
    for frame in reversed(frames):
        if frame.tool not in (SLASH, SUMMARY, ESCAPE):
            return frame.role != "assistant"
    return False


def group_into_spells(times: Iterable[str]) -> list[Spell]:
    spells: list[Spell] = []
    for time in sorted(set(times)):
        if spells and _measure_pause(spells[-1].end, time) <= _MAX_PAUSE:
            spells[-1] = Spell(spells[-1].start, time)
        else:
            spells.append(Spell(time, time))
    return spells


def fill_in_times(frames: Sequence[Frame], started: str) -> list[str]:
    """Return a time for every frame: its own, or else the last one known."""
    times = []
    time = started
    for frame in frames:
        time = frame.time or time
        times.append(time)
    return times


def _measure_pause(start: str, end: str) -> timedelta:
    return datetime.fromisoformat(end) - datetime.fromisoformat(start)


def _describe_failure(frame: Frame) -> str:
    command = f"`{one_line(frame.command, 140)}`"
    lines = extract_output(frame).split("\n")
    lines = [line for line in lines if line.strip() and not _BOILERPLATE.match(line)]
    errors = [line for line in lines if _TROUBLE.search(line)]
    # A bare verdict, such as FAIL, says less than the line before it.
    explanations = [line for line in errors if len(line.split()) > 1]
    candidates = explanations or errors or lines or [""]
    reason = one_line(candidates[-1], 200)
    return f"{command}: {reason}" if reason else command


def _shorten_lines(lines: Sequence[Line], width: int) -> list[Line]:
    return [Line(number, one_line(text[: width * 4], width)) for number, text in lines]


def _format_section(heading: str, lines: list[Line], max_lines: int) -> str:
    if not lines:
        return ""
    if len(lines) > max_lines:
        heading = f"{heading} ({max_lines} of {len(lines):,})"
        from_start = max_lines // 4
        from_end = max_lines - from_start
        lines = lines[:from_start] + lines[-from_end:]
    items = [f"- {text} [#{number}]" for number, text in lines]
    return "\n".join([f"## {heading}", *items])
