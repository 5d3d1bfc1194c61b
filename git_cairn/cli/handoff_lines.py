"""How a handoff looks in a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from click import style

from git_cairn import when
from git_cairn.cli.listing import indented
from git_cairn.handoffs import briefing
from git_cairn.handoffs.handoff import Handoff
from git_cairn.records.entry import Entry
from git_cairn.text import one_line


def rows(found: list[Handoff]) -> Iterator[str]:
    labels = [one_line(one.label, 30) for one in found]
    width = max(map(len, labels), default=0)
    # Styled once, since there may be a thousand.
    layout = "  ".join(
        [
            style("{}", fg="yellow"),
            "{}",
            style("{:<7}  {:<9}", dim=True),
            "{}",
            style("({})", dim=True),
        ]
    )
    for one, label in zip(found, labels, strict=True):
        cells = (
            label.ljust(width),
            one.status,
            when.format_age(one.created),
            one_line(one.title, 60),
        )
        yield "  ".join([layout.format(one.id, *cells, one_line(one.writer, 40)), *_flags(one)])


def _flags(one: Handoff) -> list[str]:
    named = (
        ("private", one.private, "cyan"),
        ("conflict", one.rivals, "red"),
        ("expired", one.expired, "cyan"),
    )
    return [style(f"[{name}]", fg=colour) for name, holds, colour in named if holds]


def shown(one: Handoff) -> Iterator[str]:
    yield "  ".join(
        [style(f"{briefing.format_heading(one)}; {one.status}", fg="yellow"), *_flags(one)]
    )
    if one.resumes:
        last = Entry(one.resumes[-1])
        yield f"last resumed {when.format_age(last.updated)} by {one_line(last.writer, 60)}"
    if one.replaced_by:
        yield f"a newer one replaces it: git cairn handoff show {one_line(one.replaced_by, 40)}"
    for rival in one.rivals:
        about = f"{one_line(rival.title, 60)} ({one_line(rival.writer, 60)}, {when.format_age(rival.created)})"
        yield f"another clone saved the same task: {about}; see git cairn handoff show {rival.id}"
    if one.rivals:
        yield "saving it again replaces both"
    yield from content(one)


def content(one: Handoff) -> list[str]:
    state = briefing.describe_recorded_state(one)
    return [
        "",
        *indented(one.text),
        *(["", "When it was saved:", *indented("\n".join(state))] if state else []),
    ]
