"""Sessions as files: a day's condensed digests, or all of them as Markdown."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta
from hashlib import sha256
from typing import NamedTuple

from git_cairn import when
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.records.session import Frame
from git_cairn.sessions import digest, lookup, parts
from git_cairn.sessions.session import Session, load_session
from git_cairn.store.store import Store
from git_cairn.system import write_atomically
from git_cairn.text import one_line, strip_controls
from git_cairn.transcripts import limits
from git_cairn.transcripts.frames import PLAN

_MAX_CONDENSED_LENGTH = {"user": 2000, "assistant": 1500, "tool": 600}
_MAX_CALL_LENGTH = 200
_DAYS_BACK = {"today": 0, "yesterday": 1}
_FRONT_MATTER_KEYS = (
    "id",
    "agent",
    "title",
    "cwd",
    "branch",
    "started",
    "ended",
    "prompts",
    "parent",
    "closed",
    "files",
    "commits",
    "memories",
)


class EmptyDay(CairnError):
    exit_code = 3


class Excerpt(NamedTuple):
    """Some of a session's frames, by number."""

    session: Session
    frames: list[tuple[int, Frame]]


class Written(NamedTuple):
    id: str
    title: str
    frames: int
    files: list[str]


def parse_day(typed: str) -> date:
    """Return the UTC day that a WHEN names. A length of time names the day that long ago."""
    words = typed.strip().lower()
    if words in _DAYS_BACK:
        return datetime.now(UTC).date() - timedelta(days=_DAYS_BACK[words])
    if words.startswith(("last ", "past ")):
        raise WrongUsage(
            f"{typed!r} is more than a day; give today, yesterday, 3d (three days ago) or a date"
        )
    start = datetime.fromisoformat(when.parse_span(typed).start)
    try:
        moment = when.parse_moment(typed)
    except ValueError:
        return start.date()
    return start.date() if moment.tzinfo else moment.date()


def list_excerpts_on(store: Store, day: date, *, all_projects: bool = False) -> list[Excerpt]:
    """Return what happened in each session on that day, oldest first. Raises EmptyDay."""
    span = when.Span(f"{day}T00:00:00.000000Z", f"{day}T23:59:59.999999Z")
    excerpts = []
    for session, frames in _iter_sessions(store, span, all_projects):
        numbered = list(enumerate(frames, 1))
        times = digest.fill_in_times(frames, session.started)
        that_day = [
            (number, frame) for number, frame in numbered if times[number - 1].startswith(str(day))
        ]
        if that_day:
            excerpts.append(Excerpt(session, that_day))
        elif not any(frame.time for frame in frames):
            excerpts.append(Excerpt(session, numbered))
    if not excerpts:
        raise EmptyDay(
            f"no session was active on {day} (UTC); `git cairn session import` takes in new ones"
        )
    return excerpts


def condense(excerpt: Excerpt, day: date) -> str:
    """Return Markdown with the prompts and answers, a line for each call, and more if it failed."""
    session = excerpt.session
    blocks = [
        _format_front_matter(session, day=str(day)),
        f"# {strip_controls(session.title)}",
        *_format_annotations(session),
    ]
    last_plan = max((number for number, frame in excerpt.frames if frame.tool == PLAN), default=0)
    for number, frame in excerpt.frames:
        if frame.tool != PLAN or number == last_plan:
            blocks.append(_format_frame(number, frame, _condense_frame(frame)))
    if not excerpt.frames:
        blocks.append(_quote_text(session.text))
    return "\n\n".join(blocks) + "\n"


def write_day(excerpts: Iterable[Excerpt], day: date, folder: str) -> list[Written]:
    """Write each excerpt condensed as Markdown, and whole as JSON Lines."""
    written = []
    for excerpt in excerpts:
        session = excerpt.session
        lines = [_format_json_line(session, number, frame) for number, frame in excerpt.frames]
        files = [
            _write_file(folder, session, ".md", condense(excerpt, day)),
            _write_file(folder, session, ".jsonl", "".join(lines)),
        ]
        written.append(Written(session.id, session.title, len(excerpt.frames), files))
    return written


def write_all(store: Store, folder: str, *, all_projects: bool = False) -> Iterator[Written]:
    """Write a file for each session: front matter, the digest, then every frame."""
    for session, frames in _iter_sessions(store, None, all_projects):
        blocks = [_format_front_matter(session), strip_controls(session.text)]
        blocks += _format_annotations(session)
        if frames:
            blocks.append("## Frames")
        for number, frame in enumerate(frames, 1):
            blocks.append(_format_frame(number, frame, frame.text))
        path = _write_file(folder, session, ".md", "\n\n".join(blocks) + "\n")
        yield Written(session.id, session.title, len(frames), [path])


def _iter_sessions(
    store: Store, span: when.Span | None, all_projects: bool
) -> Iterator[tuple[Session, list[Frame]]]:
    seen: set[str] = set()
    with lookup.open_stores(store, personal=all_projects) as stores:
        for holder in stores:
            rows = lookup.list_sessions(holder, span, subagents=True, with_json=False)
            for row in reversed(rows):
                session = load_session(holder, row.id)
                if session and row.id not in seen:
                    seen.add(row.id)
                    yield session, parts.read_frames(holder, session)


def _condense_frame(frame: Frame) -> str:
    is_call = frame.role == "tool" and not frame.tool.startswith("(")
    if frame.failed or not is_call:
        return limits.clip(frame.text, _MAX_CONDENSED_LENGTH[frame.role])
    if frame.command:
        return one_line(f"$ {frame.command}", _MAX_CALL_LENGTH)
    return one_line(frame.text.partition("\n")[0], _MAX_CALL_LENGTH)


def _format_json_line(session: Session, number: int, frame: Frame) -> str:
    fields = {
        "session": session.id,
        **lookup.frame_as_json(number, frame),
        "sha256": sha256(frame.text.encode()).hexdigest(),
    }
    return json.dumps(fields) + "\n"


def _format_front_matter(session: Session, **extra_fields: str) -> str:
    import yaml

    public = session.as_json()
    fields = {key: public[key] for key in _FRONT_MATTER_KEYS} | extra_fields
    return f"---\n{yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=10**6)}---"


def _format_annotations(session: Session) -> list[str]:
    blocks = []
    if session.closing_summary:
        blocks += ["## Summary", _quote_text(session.closing_summary)]
    if session.notes:
        blocks.append("## Notes")
        blocks += [_quote_text(note.text) for note in session.notes]
    return blocks


def _format_frame(number: int, frame: Frame, text: str) -> str:
    heading = f"[#{number}] {frame.role}"
    if frame.failed:
        heading += " (failed)"
    if frame.undone:
        heading += " (undone)"
    if frame.time:
        heading += f" {frame.time}"
    return f"{heading}\n{_quote_text(text)}"


def _quote_text(text: str) -> str:
    """Move stored text off the margin, so that it cannot pass for a frame's heading."""
    return "\n".join(f"> {line}".rstrip() for line in strip_controls(text).split("\n"))


def _write_file(folder: str, session: Session, suffix: str, text: str) -> str:
    os.makedirs(folder, exist_ok=True)
    path = os.path.join(folder, session.id.replace(":", "-") + suffix)
    write_atomically(path, text.encode())
    return path
