"""Speaking to the runner: lines for its log, the job summary and the outputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from git_cairn.code.drift.alarms import should_stop
from git_cairn.records.entry import Entry
from git_cairn.text import one_line

if TYPE_CHECKING:
    from git_cairn.code.drift.explanation import Change, Stale
    from git_cairn.review.warnings import Warnings

MAX_SUMMARY = 1_000_000
MAX_ANNOTATIONS = 10
_MAX_MESSAGE = 1_000


def format_log(message: str) -> str:
    """Return a line that the runner will not obey: it does not start with `::`, or hold `##[`."""
    return f"git cairn: {_make_inert(message)}"


def format_command(level: str, message: str, **properties: object) -> str:
    named = [
        f"{key}={_escape_property(str(value))}"
        for key, value in properties.items()
        if value is not None
    ]
    return f"::{level} {','.join(named)}::{_make_inert(message).replace('%', '%25')}"


def format_annotations(affected: Sequence[Stale], fail_on: str | None) -> Iterator[str]:
    """Yield as many as GitHub shows: one for each memory, before a second for any.

    A memory that fails the step is an error, and one that holds is otherwise left out.
    """
    places = [
        (position, item.entry, change)
        for item in affected
        if item.entry.alarming or should_stop([item.entry], fail_on)
        for position, change in enumerate(item.changes or [None])
    ]
    places.sort(key=lambda place: place[0])
    for _, entry, change in places[:MAX_ANNOTATIONS]:
        yield _format_annotation(entry, change, fail_on)


def format_warnings(warnings: Warnings) -> list[str]:
    """Return annotations for what a change undoes, and for the lines of docs that it outdates."""
    commands = []
    for setback in warnings.setbacks:
        message = f"{setback.subject}. {setback.reason}"
        title = f"This {setback.headline}"
        commands.append(format_command("warning", message, file=setback.path, title=title))
    for line in warnings.stale_lines:
        message = f"This line names {line.name}, which the change removes."
        place = {"file": line.path, "line": line.line}
        commands.append(format_command("warning", message, **place, title="Stale instruction"))
    return commands[:MAX_ANNOTATIONS]


def _format_annotation(entry: Entry, change: Change | None, fail_on: str | None) -> str:
    """With no change of its own, the memory relies on something that changed, and is marked."""
    anchor = change.anchor if change else entry.anchors[0]
    lines = change.lines if change else anchor.lines
    first, last = lines or (None, None)
    level = "error" if should_stop([entry], fail_on) else "warning"
    fate = entry.verdict if entry.alarming else "stale"
    title = f"This makes {entry.type} {entry.id} {fate}"
    writer = one_line(entry.writer, 60)
    message = f"{entry.reason}. {writer} wrote of {one_line(anchor.spec, 200)}: {entry.text}"
    return format_command(level, message, file=anchor.path, line=first, endLine=last, title=title)


def add_summary(env: Mapping[str, str], markdown: str) -> None:
    _append_text(env.get("GITHUB_STEP_SUMMARY"), markdown)


def set_outputs(env: Mapping[str, str], outputs: Mapping[str, object]) -> None:
    lines = [f"{name}={one_line(str(value))}\n" for name, value in outputs.items()]
    _append_text(env.get("GITHUB_OUTPUT"), "".join(lines))


def _append_text(path: str | None, text: str) -> None:
    if path:
        with open(path, "a", encoding="utf-8", errors="replace") as file:
            file.write(text)


def _make_inert(text: str) -> str:
    return one_line(text, _MAX_MESSAGE).replace("##[", "## [")


def _escape_property(text: str) -> str:
    return _make_inert(text).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
