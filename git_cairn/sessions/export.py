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
from git_cairn.records.format import JsonObject
from git_cairn.records.session import Frame
from git_cairn.sessions import digest, lookup, parts
from git_cairn.sessions.session import Session, load
from git_cairn.store.store import Store
from git_cairn.system import write_atomically
from git_cairn.text import one_line, strip_controls
from git_cairn.transcripts import limits
from git_cairn.transcripts.frames import PLAN

_CONDENSED = {"user": 2000, "assistant": 1500}
_CONDENSED_FAILURE, _CONDENSED_CALL = 600, 200
_DAYS_BACK = {"today": 0, "yesterday": 1}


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
    """The UTC day that a WHEN names. A length of time names the day that long ago."""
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
    """Oldest first. Raises EmptyDay."""
    span = when.Span(f"{day}T00:00:00.000000Z", f"{day}T23:59:59.999999Z")
    found = []
    for session, frames in _read(store, span, all_projects):
        timed = zip(enumerate(frames, 1), digest.times(frames, session.started), strict=True)
        then = [one for one, time in timed if time.startswith(str(day))]
        if then or not any(frame.time for frame in frames):
            found.append(Excerpt(session, then or list(enumerate(frames, 1))))
    if not found:
        raise EmptyDay(
            f"no session was active on {day} (UTC); `git cairn session import` takes in new ones"
        )
    return found


def condense(excerpt: Excerpt, day: date) -> str:
    """Prompts and answers, a line for each call, and more of those that failed."""
    session = excerpt.session
    lines = [
        _front_matter(session, day=str(day)),
        f"# {strip_controls(session.title)}",
        *_annotations(session),
    ]
    last_plan = max((n for n, frame in excerpt.frames if frame.tool == PLAN), default=0)
    for n, frame in excerpt.frames:
        if frame.tool == PLAN and n != last_plan:
            continue
        if (
            frame.role != "tool"
            or digest.is_request(frame)
            or frame.failed
            or frame.tool.startswith("(")
        ):
            text = limits.clip(frame.text, _CONDENSED.get(frame.role, _CONDENSED_FAILURE))
        else:
            text = one_line(
                f"$ {frame.command}" if frame.command else frame.text.partition("\n")[0],
                _CONDENSED_CALL,
            )
        lines.append(_block(n, frame, text))
    return "\n\n".join([*lines, *([] if excerpt.frames else [_quoted(session.text)])]) + "\n"


def write_day(excerpts: Iterable[Excerpt], day: date, folder: str) -> list[Written]:
    written = []
    for excerpt in excerpts:
        session = excerpt.session
        lines = "".join(
            json.dumps(_hashed(session, n, frame)) + "\n" for n, frame in excerpt.frames
        )
        files = [
            _write(folder, session, ".md", condense(excerpt, day)),
            _write(folder, session, ".jsonl", lines),
        ]
        written.append(Written(session.id, session.title, len(excerpt.frames), files))
    return written


def write_all(store: Store, folder: str, *, all_projects: bool = False) -> Iterator[Written]:
    """A file for each: front matter, the digest, then every frame."""
    for session, frames in _read(store, None, all_projects):
        blocks = [_block(n, frame, frame.text) for n, frame in enumerate(frames, 1)]
        text = [_front_matter(session), strip_controls(session.text), *_annotations(session)]
        path = _write(
            folder,
            session,
            ".md",
            "\n\n".join([*text, *(["## Frames"] if blocks else []), *blocks]) + "\n",
        )
        yield Written(session.id, session.title, len(frames), [path])


def _read(
    store: Store, span: when.Span | None, all_projects: bool
) -> Iterator[tuple[Session, list[Frame]]]:
    given: set[str] = set()
    with lookup.stores(store, personal=all_projects) as places:
        for place in places:
            for row in reversed(lookup.list_sessions(place, span, subagents=True, with_json=False)):
                if row.id not in given and (session := load(place, [row.id]).get(row.id)):
                    given.add(row.id)
                    yield session, parts.read(place, session)


def _hashed(session: Session, n: int, frame: Frame) -> JsonObject:
    return {
        "session": session.id,
        **lookup.numbered(n, frame),
        "sha256": sha256(frame.text.encode()).hexdigest(),
    }


def _front_matter(session: Session, **more: str) -> str:
    import yaml

    known = session.as_json()
    keys = (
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
    )
    fields = {key: known[key] for key in (*keys, "files", "commits", "memories")} | more
    return f"---\n{yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=10**6)}---"


def _annotations(session: Session) -> list[str]:
    summary = ["## Summary", _quoted(session.closing_summary)] if session.closing_summary else []
    return summary + (
        ["## Notes", *(_quoted(note.text) for note in session.notes)] if session.notes else []
    )


def _block(n: int, frame: Frame, text: str) -> str:
    marks = "".join(
        f" ({mark})"
        for mark, is_so in (("failed", frame.failed), ("undone", frame.undone))
        if is_so
    )
    return f"[#{n}] {frame.role}{marks}{f' {frame.time}' if frame.time else ''}\n{_quoted(text)}"


def _quoted(text: str) -> str:
    """Stored text never starts at the margin, so it cannot pass for a frame's marker."""
    return "\n".join(f"> {line}".rstrip() for line in strip_controls(text).split("\n"))


def _write(folder: str, session: Session, suffix: str, text: str) -> str:
    os.makedirs(folder, exist_ok=True)
    path = os.path.join(folder, session.id.replace(":", "-") + suffix)
    write_atomically(path, text.encode())
    return path
