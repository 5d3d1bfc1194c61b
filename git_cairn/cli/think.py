"""`think`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

from git_cairn import reasoning, when
from git_cairn.cli import listing, terminal
from git_cairn.cli.listing import format_id
from git_cairn.cli.options import OFFSET, drop_unused, json_flag, redact_flag, view_flags
from git_cairn.memories import selection
from git_cairn.memories.draft import Draft
from git_cairn.reasoning import MAIN, STATUSES, Reasoning
from git_cairn.store.modes import READ, needs
from git_cairn.text import one_line, pluralize

id_argument = click.argument("typed_id", metavar="ID")
text_argument = click.argument("text", metavar="TEXT|-")
fork_flag = click.option("--fork", metavar="NAME", help="On this fork instead of main.")


@click.group()
def think() -> None:
    """Reason in numbered steps, and keep the conclusion as a decision.

    \b
    git cairn think start "Which queue for the mailer?"
    git cairn think add 2a6f "We send 200 mails a minute at most"
    git cairn think fork 2a6f "Postgres with SKIP LOCKED" --name postgres
    git cairn think conclude 2a6f "Queue mail in Postgres: no new service" --fork postgres
    """


@think.command()
@click.argument("goal", metavar="GOAL|-")
@click.option("--scope", metavar="S", help="shared (the default), personal, or a private scope.")
@redact_flag
@json_flag
def start(goal: str, as_json: bool, **flags: Any) -> None:
    """Start reasoning about a question."""
    with terminal.open_store() as store:
        started = reasoning.start(store, terminal.read_argument(goal), **flags)
    _report_change(started, f"started {_format_name(started)}", as_json)


@think.command()
@id_argument
@text_argument
@fork_flag
@redact_flag
@json_flag
def add(typed_id: str, text: str, as_json: bool, **flags: Any) -> None:
    """Add the next thought."""
    with terminal.open_store() as store:
        extended = reasoning.add(store, typed_id, terminal.read_argument(text), **flags)
    thought = extended.thoughts[-1]
    line = f"added thought {thought.n} to {format_id(extended.id)} ({thought.fork})"
    _report_change(extended, line, as_json)


@think.command()
@id_argument
@text_argument
@click.option(
    "--from",
    "after",
    type=OFFSET,
    metavar="N",
    help="The thought to fork from. The default is main's last.",
)
@click.option("--name", metavar="NAME", help="The default is fork-1, fork-2 and so on.")
@redact_flag
@json_flag
def fork(typed_id: str, text: str, as_json: bool, **flags: Any) -> None:
    """Try another line, starting with this thought."""
    with terminal.open_store() as store:
        extended = reasoning.fork(store, typed_id, terminal.read_argument(text), **flags)
    thought = extended.thoughts[-1]
    place = f"{thought.fork}, forked from {thought.after}"
    line = f"added thought {thought.n} to {format_id(extended.id)} ({place})"
    _report_change(extended, line, as_json)


@think.command()
@id_argument
@text_argument
@fork_flag
@click.option(
    "--tag", "tags", multiple=True, metavar="T", help="A tag for the decision; may be repeated."
)
@click.option(
    "--on", multiple=True, metavar="ANCHOR", help="The code that it describes, as for `remember`."
)
@click.option(
    "--about", multiple=True, metavar="PATH|GLOB", help="Where it applies, as for `remember`."
)
@click.option("--scope", metavar="S", help="The decision's scope. The default is the reasoning's.")
@redact_flag
@json_flag
def conclude(typed_id: str, text: str, fork: str | None, as_json: bool, **flags: Any) -> None:
    """End it, and remember the conclusion as a decision."""
    draft = Draft(terminal.read_argument(text), **drop_unused(flags))
    with terminal.open_store() as store:
        concluded = reasoning.conclude(store, typed_id, draft, fork=fork)
    decision = format_id(concluded.decision)
    line = f"concluded {format_id(concluded.id)}; remembered the decision {decision}"
    _report_change(concluded, line, as_json)


@think.command("list")
@click.option(
    "--status",
    type=click.Choice(STATUSES, case_sensitive=False),
    default="all",
    help="The default is all.",
)
@view_flags
@json_flag
@needs(READ)
def list_(status: str, at: str | None, all_branches: bool, as_json: bool) -> None:
    """List the reasonings, the latest first."""
    with terminal.open_store() as store:
        view = selection.choose_view(store, at, all_branches)
        reasonings = reasoning.list_reasonings(store, view, status)
    if as_json:
        terminal.print_json([item.as_json() for item in reasonings])
    elif reasonings:
        terminal.page(_format_goals(reasonings))
    else:
        terminal.hint('nothing here; begin with `git cairn think start "GOAL"`')


@think.command()
@id_argument
@json_flag
@needs(READ)
def show(typed_id: str, as_json: bool) -> None:
    """Print every thought of a reasoning."""
    with terminal.open_store() as store:
        chosen = reasoning.find(store, typed_id)
    if as_json:
        terminal.print_json(chosen.as_json())
    else:
        terminal.page(_format_reasoning(chosen))


@think.command()
@id_argument
@json_flag
def rm(typed_id: str, as_json: bool) -> None:
    """Forget a reasoning. Its decision stays."""
    with terminal.open_store() as store:
        removed = reasoning.remove(store, typed_id)
    _report_change(removed, f"removed {_format_name(removed)}", as_json)


def _report_change(changed: Reasoning, line: str, as_json: bool) -> None:
    if as_json:
        terminal.say(terminal.format_json(changed.as_json()))
    else:
        terminal.say(line)


def _format_name(item: Reasoning) -> str:
    return f"{format_id(item.id)}  {one_line(item.goal, 80)}"


def _format_heading(item: Reasoning) -> str:
    size = pluralize(len(item.thoughts), "thought")
    facts = " · ".join([item.status, size, when.format_age(item.updated), item.head.writer])
    return f"{format_id(item.id)}  {click.style(one_line(facts, 120), dim=True)}"


def _format_goals(reasonings: list[Reasoning]) -> Iterator[str]:
    for item in reasonings:
        yield _format_heading(item)
        yield from listing.indent_text(item.goal, whole=False)


def _format_reasoning(item: Reasoning) -> Iterator[str]:
    yield _format_heading(item)
    yield from listing.indent_text(item.goal)
    for thought in item.thoughts:
        remarks = " · ".join(_list_remarks(thought, item.head.writer))
        if remarks:
            yield f"{thought.n}.  {click.style(remarks, fg='cyan')}"
        else:
            yield f"{thought.n}."
        yield from listing.indent_text(thought.entry.text)


def _list_remarks(thought: reasoning.Thought, first_writer: str) -> Iterator[str]:
    """Yield what sets a thought apart from the plain next step."""
    if thought.fork != MAIN:
        yield thought.fork
    if thought.after != thought.n - 1:
        yield f"after {thought.after or 'the goal'}"
    if thought.entry.writer != first_writer:
        yield one_line(thought.entry.writer, 60)
    if thought.decision:
        yield f"conclusion, remembered as {thought.decision}"
