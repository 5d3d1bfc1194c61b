"""How sessions and their frames look in a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from click import style

from git_cairn import when
from git_cairn.cli.listing import indent_text
from git_cairn.records.format import JsonObject
from git_cairn.sessions.lookup import Listed
from git_cairn.sessions.session import Session
from git_cairn.text import one_line, pluralize, strip_controls


def format_heading(session: Session) -> str:
    about = [
        when.format_age(session.ended),
        one_line(session.branch or "", 60),
        pluralize(session.prompts, "prompt"),
    ]
    about += [] if session.is_local else [one_line(session.record.author_name, 60)]
    states = {
        "subagent": session.subagent,
        "unfinished": session.unfinished,
        "closed": session.closed,
        "published": session.published,
    }
    marks = " ".join(state for state, is_so in states.items() if is_so)
    parts = [style(session.id, fg="yellow"), style(" · ".join(filter(None, about)), dim=True)]
    return "  ".join([*parts, *([style(marks, fg="cyan")] if marks else [])])


def format_table(rows: Sequence[Listed], colourful: bool) -> Iterator[str]:
    """The last activity in UTC, the ID, the branch and the title. Styles are worked out once, for thousands of rows."""
    width = min(48, max((len(row.id) for row in rows), default=0))
    time, name, place = (
        style(field, fg=colour, dim=not colour) if colourful else field
        for field, colour in (("{} {}", None), (f"{{:{width}}}", "yellow"), ("{}", "cyan"))
    )
    line = f"{time}  {name}  {place}{{}}".format
    for row in rows:
        marks = ", ".join(
            filter(None, (row.branch, "subagent" * row.subagent, "closed" * row.closed))
        )
        yield line(row.ended[:10], row.ended[11:16], row.id, marks and f"({marks}) ", row.title)


def format_frame(found: JsonObject) -> Iterator[str]:
    marks = "".join(f" [{mark}]" for mark in ("failed", "undone") if found.get(mark))
    role = style(found["role"], bold=found["role"] == "user")
    yield f"{style('[#' + str(found['n']) + ']', fg='yellow')} {role}{marks}  {style(found['time'] or '', dim=True)}"
    yield from indent_text(found["text"])


def format_session(session: Session, shown: JsonObject) -> Iterator[str]:
    yield format_heading(session)
    facts = [
        ("active", f"{session.started} to {session.ended}"),
        ("folder", session.cwd),
        ("parent", session.parent),
        ("fork of", shown["forked_from"]),
        *(("child", f"{child['id']}  {child['title']}") for child in shown["children"]),
        (
            "skipped",
            shown["skipped"] and f"{pluralize(shown['skipped'], 'line')} that could not be read",
        ),
        ("summary", session.closing_summary),
        *(("note", f"{note.text} ({when.format_age(note.time)})") for note in session.notes),
    ]
    yield from (
        f"{style(f'{name:8}', dim=True)} {one_line(value)}" for name, value in facts if value
    )
    yield ""
    yield from format_digest(session.text)
    for found in shown["frames"]:
        yield ""
        yield from format_frame(found)


def format_digest(text: str) -> Iterator[str]:
    return (
        f"  {style(line, bold=True) if line[:1] == '#' else line}".rstrip()
        for line in strip_controls(text).split("\n")
    )
