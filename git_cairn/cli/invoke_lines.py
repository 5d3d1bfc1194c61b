"""How a peer's round looks in a terminal."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from click import style

from git_cairn import when
from git_cairn.cli.listing import format_id, indent_text
from git_cairn.peers import user_input
from git_cairn.peers.monitor import Step
from git_cairn.peers.threads import DONE, RUNNING, Round, Thread
from git_cairn.records.format import JsonObject
from git_cairn.text import one_line, pluralize

_COLOURS = {RUNNING: None, DONE: "green"}


def format_footer(round_: Round) -> str:
    """Return what a round took, and how to go on from it."""
    facts = [f"{round_.agent} {round_.thread}", f"round {round_.number}", round_.profile]
    footer = " · ".join(facts + _list_costs(round_))
    if round_.conversation:
        footer += f"; go on with --resume {round_.thread}"
    return footer


def format_status(thread: Thread, round_: Round) -> Iterator[str]:
    state = f"{round_.state} ({round_.health})" if round_.health else round_.state
    state = style(state, fg=_COLOURS.get(round_.state, "red"))
    yield f"{format_id(thread.id)}  {round_.agent}, round {round_.number}  {state}"
    for name, value in _list_facts(thread, round_):
        if value:
            yield f"  {name:10}  {one_line(value)}"
    if round_.answer:
        yield "  answer" if round_.state == DONE else "  answer so far"
        yield from indent_text(round_.answer)


def _list_facts(thread: Thread, round_: Round) -> Iterator[tuple[str, str | None]]:
    is_running = round_.state == RUNNING
    started = f"{when.format_age(round_.started)} by {round_.owner}"
    if round_.caller:
        started += f", from {round_.caller}"
    profile = round_.profile
    if profile != round_.base:
        profile += f" ({round_.base})"
    yield "asked", round_.title
    yield "started", started
    yield "profile", profile
    yield "model", round_.reported_model or round_.model
    yield "progress", ", ".join(_list_costs(round_))
    if is_running and round_.last_event:
        yield "last event", when.format_age(round_.last_event)
    yield "last call", round_.last_call
    if is_running:
        yield "trouble", round_.trouble
    yield "error", round_.error
    yield "warning", "; ".join(round_.warnings)
    yield "memories", " ".join(round_.memories)
    yield "session", round_.session
    yield "command", shlex.join(round_.argv)
    yield "log", thread.log


def format_outcome(round_: Round) -> Iterator[str]:
    title = one_line(round_.title, 60)
    yield f"{format_id(round_.thread)}  {round_.agent}  {round_.state}  {title}"
    if round_.answer:
        yield from indent_text(round_.answer)


def format_step(step: Step) -> str:
    line = f"{step.round}.{step.n:<4} {step.text}"
    if step.failed:
        line += style("  (failed)", fg="red")
    return line


def format_agents(agents: Sequence[JsonObject]) -> Iterator[str]:
    rows = []
    for agent in agents:
        age = when.format_age(agent["started"])
        title = one_line(agent["title"], 60)
        rows.append([agent["id"], agent["kind"], agent["agent"], agent["state"], age, title])
    return format_table(rows)


def format_table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Yield the rows in columns, of which the first is an ID."""
    cells = [[one_line(cell, 200) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        first, *rest = map(str.ljust, row, widths)
        yield "  ".join([format_id(first), *rest]).rstrip()


def _list_costs(round_: Round) -> list[str]:
    costs = [user_input.format_duration(round_.seconds), pluralize(round_.tool_calls, "tool call")]
    if round_.cost_usd:
        costs.append(f"${round_.cost_usd:.2f}")
    return costs
