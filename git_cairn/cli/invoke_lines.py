"""How a peer's round looks in a terminal."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from click import style

from git_cairn import when
from git_cairn.cli.listing import indent_text
from git_cairn.peers import user_input
from git_cairn.peers.monitor import Step
from git_cairn.peers.threads import DONE, RUNNING, Round, Thread
from git_cairn.text import one_line, pluralize


def format_footer(round_: Round) -> str:
    """What it took, and how to go on."""
    parts = [
        f"{round_.agent} {round_.thread}",
        f"round {round_.number}",
        round_.profile,
        *_spent(round_),
    ]
    hint = f"; go on with --resume {round_.thread}" if round_.conversation else ""
    return " · ".join(parts) + hint


def format_status(thread: Thread, round_: Round) -> Iterator[str]:
    state = f"{round_.state} ({round_.health})" if round_.health else round_.state
    colour = None if round_.state == RUNNING else "green" if round_.state == DONE else "red"
    yield f"{style(thread.id, fg='yellow')}  {round_.agent}, round {round_.number}  {style(state, fg=colour)}"
    facts = {
        "asked": round_.title,
        "started": f"{when.format_age(round_.started)} by {round_.owner}"
        + (f", from {round_.caller}" if round_.caller else ""),
        "profile": round_.profile
        if round_.profile == round_.base
        else f"{round_.profile} ({round_.base})",
        "model": round_.reported_model or round_.model,
        "progress": ", ".join(_spent(round_)),
        "last event": round_.state == RUNNING
        and round_.last_event
        and when.format_age(round_.last_event),
        "last call": round_.last_call,
        "trouble": round_.state == RUNNING and round_.trouble,
        "error": round_.error,
        "warning": "; ".join(round_.warnings),
        "memories": " ".join(round_.memories),
        "session": round_.session,
        "command": shlex.join(round_.argv),
        "log": thread.log,
    }
    yield from (f"  {name:10}  {one_line(value)}" for name, value in facts.items() if value)
    if round_.answer:
        yield "  answer" if round_.state == DONE else "  answer so far"
        yield from indent_text(round_.answer)


def format_outcome(round_: Round) -> list[str]:
    heading = f"{style(round_.thread, fg='yellow')}  {round_.agent}  {round_.state}  {one_line(round_.title, 60)}"
    return [heading, *(indent_text(round_.answer) if round_.answer else [])]


def format_step(one: Step) -> str:
    return f"{one.round}.{one.n:<4} {one.text}" + (
        style("  (failed)", fg="red") if one.failed else ""
    )


def format_table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """The first column is an ID, and the last is left ragged."""
    cells = [[one_line(cell, 200) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in (
        [cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in cells
    ):
        yield "  ".join([style(first, fg="yellow"), *rest]).rstrip()


def _spent(round_: Round) -> list[str]:
    return [
        user_input.format_duration(round_.seconds),
        pluralize(round_.tool_calls, "tool call"),
        *([f"${round_.cost_usd:.2f}"] if round_.cost_usd else []),
    ]
