"""Speaking to the runner: lines for its log, the job summary and the outputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from git_cairn.text import one_line

if TYPE_CHECKING:
    from git_cairn.code.drift.explanation import Stale

MAX_SUMMARY = 1_000_000
MAX_ANNOTATIONS = 10
_MAX_MESSAGE = 1_000


def logged(message: str) -> str:
    """The runner obeys a line that starts with `::`, and `##[` anywhere in one."""
    return f"git cairn: {_inert(message)}"


def format_command(level: str, message: str, **properties: object) -> str:
    named = (
        f"{key}={_property(str(value))}" for key, value in properties.items() if value is not None
    )
    return f"::{level} {','.join(named)}::{_inert(message).replace('%', '%25')}"


def drift_annotations(found: Sequence[Stale], level: str) -> Iterator[str]:
    """As many as GitHub shows: one for each memory, before a second for any."""
    places = [(n, one.entry, change) for one in found for n, change in enumerate(one.changes)]
    for _, entry, change in sorted(places, key=lambda place: place[0])[:MAX_ANNOTATIONS]:
        first, last = change.lines or (None, None)
        what = f"{change.anchor.spec} {'is gone' if change.anchor.state == 'gone' else 'changed'}"
        message = (
            f"{one_line(what, 200)}, and {one_line(entry.writer, 60)} wrote of it: {entry.text}"
        )
        title = f"This makes {entry.type} {entry.id} stale"
        yield format_command(
            level, message, file=change.anchor.path, line=first, endLine=last, title=title
        )


def add_summary(env: Mapping[str, str], markdown: str) -> None:
    _append(env.get("GITHUB_STEP_SUMMARY"), markdown)


def set_outputs(env: Mapping[str, str], outputs: Mapping[str, object]) -> None:
    _append(
        env.get("GITHUB_OUTPUT"),
        "".join(f"{name}={one_line(str(value))}\n" for name, value in outputs.items()),
    )


def _append(path: str | None, text: str) -> None:
    if path:
        with open(path, "a", encoding="utf-8", errors="replace") as file:
            file.write(text)


def _inert(text: str) -> str:
    return one_line(text, _MAX_MESSAGE).replace("##[", "## [")


def _property(text: str) -> str:
    return _inert(text).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
