"""How a handoff looks in a terminal."""

from __future__ import annotations

from click import style

from git_cairn import when
from git_cairn.cli.listing import indent_text
from git_cairn.handoffs import briefing
from git_cairn.handoffs.handoff import Handoff
from git_cairn.text import one_line


def format_rows(handoffs: list[Handoff]) -> list[str]:
    labels = [one_line(handoff.label, 30) for handoff in handoffs]
    width = max(map(len, labels), default=0)
    # Styled once, since there may be a thousand rows.
    columns = [
        style("{id}", fg="yellow"),
        "{label}",
        style("{status:<7}  {age:<9}", dim=True),
        "{title}",
        style("({writer})", dim=True),
    ]
    layout = "  ".join(columns)
    rows = []
    for handoff, label in zip(handoffs, labels, strict=True):
        row = layout.format(
            id=handoff.id,
            label=label.ljust(width),
            status=handoff.status,
            age=when.format_age(handoff.created),
            title=one_line(handoff.title, 60),
            writer=one_line(handoff.writer, 40),
        )
        rows.append("  ".join([row, *_format_flags(handoff)]))
    return rows


def format_handoff(handoff: Handoff) -> list[str]:
    heading = style(f"{briefing.format_heading(handoff)}; {handoff.status}", fg="yellow")
    lines = ["  ".join([heading, *_format_flags(handoff)])]
    if handoff.last_resume:
        age = when.format_age(handoff.last_resume.time)
        lines.append(f"last resumed {age} by {one_line(handoff.last_resume.writer, 60)}")
    if handoff.replaced_by:
        successor = one_line(handoff.replaced_by, 40)
        lines.append(f"a newer one replaces it: git cairn handoff show {successor}")
    for rival in handoff.rivals:
        about = f"{one_line(rival.title, 60)} ({format_byline(rival)})"
        lines.append(
            f"another clone saved the same task: {about}; see git cairn handoff show {rival.id}"
        )
    if handoff.rivals:
        lines.append("saving it again replaces both")
    return lines + format_content(handoff)


def format_content(handoff: Handoff) -> list[str]:
    lines = ["", *indent_text(handoff.text)]
    state = briefing.describe_recorded_state(handoff)
    if state:
        lines += ["", "When it was saved:", *indent_text("\n".join(state))]
    return lines


def format_byline(handoff: Handoff) -> str:
    return f"{one_line(handoff.writer, 60)}, {when.format_age(handoff.created)}"


def _format_flags(handoff: Handoff) -> list[str]:
    flags = []
    if handoff.private:
        flags.append(style("[private]", fg="cyan"))
    if handoff.rivals:
        flags.append(style("[conflict]", fg="red"))
    if handoff.expired:
        flags.append(style("[expired]", fg="cyan"))
    return flags
