"""How sessions and their frames look in a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from click import style, unstyle

from git_cairn import when
from git_cairn.cli.listing import format_facts, format_id, indent_text
from git_cairn.records.format import JsonObject
from git_cairn.sessions.catalogue import Listed
from git_cairn.sessions.session import Session
from git_cairn.text import one_line, pluralize, strip_controls

_MAX_ID_WIDTH = 48


def format_heading(session: Session) -> str:
    facts = [when.format_age(session.ended)]
    if session.branch:
        facts.append(one_line(session.branch, 60))
    facts.append(pluralize(session.prompts, "prompt"))
    if not session.is_local:
        facts.append(one_line(session.record.author_name, 60))
    heading = f"{format_id(session.id)}  {style(' · '.join(filter(None, facts)), dim=True)}"
    states = {
        "subagent": session.subagent,
        "unfinished": session.unfinished,
        "closed": session.closed,
        "published": session.published,
    }
    marks = " ".join(state for state, applies in states.items() if applies)
    if marks:
        heading += f"  {style(marks, fg='cyan')}"
    return heading


def format_table(rows: Sequence[Listed], use_colour: bool) -> Iterator[str]:
    """Yield each session's last activity in UTC, its ID, its branch and its title."""
    width = min(_MAX_ID_WIDTH, max((len(row.id) for row in rows), default=0))
    # The layout is styled once, since there may be thousands of rows.
    layout = f"{style('{} {}', dim=True)}  {format_id('{}')}  {style('{}', fg='cyan')}{{}}"
    if not use_colour:
        layout = unstyle(layout)
    for row in rows:
        day = row.ended[:10]
        time = row.ended[11:16]
        yield layout.format(day, time, row.id.ljust(width), _format_marks(row), row.title)


def _format_marks(row: Listed) -> str:
    marks = []
    if row.branch:
        marks.append(row.branch)
    if row.subagent:
        marks.append("subagent")
    if row.closed:
        marks.append("closed")
    return f"({', '.join(marks)}) " if marks else ""


def format_frame(frame: JsonObject) -> Iterator[str]:
    number = format_id(f"[#{frame['n']}]")
    role = style(frame["role"], bold=frame["role"] == "user")
    marks = "".join(f" [{mark}]" for mark in ("failed", "undone") if frame.get(mark))
    yield f"{number} {role}{marks}  {style(frame['time'] or '', dim=True)}"
    yield from indent_text(frame["text"])


def format_session(session: Session, shown: JsonObject) -> Iterator[str]:
    yield format_heading(session)
    yield from format_facts(_list_facts(session, shown))
    yield ""
    yield from format_digest(session.text)
    for frame in shown["frames"]:
        yield ""
        yield from format_frame(frame)


def _list_facts(session: Session, shown: JsonObject) -> Iterator[tuple[str, str | None]]:
    yield "active", f"{session.started} to {session.ended}"
    yield "folder", session.cwd
    yield "parent", session.parent
    yield "fork of", shown["forked_from"]
    for child in shown["children"]:
        yield "child", f"{child['id']}  {child['title']}"
    if shown["skipped"]:
        yield "skipped", f"{pluralize(shown['skipped'], 'line')} that could not be read"
    yield "summary", session.closing_summary
    for note in session.notes:
        yield "note", f"{note.text} ({when.format_age(note.time)})"


def format_digest(text: str) -> Iterator[str]:
    for line in strip_controls(text).split("\n"):
        if line.startswith("#"):
            line = style(line, bold=True)
        yield f"  {line}".rstrip()
