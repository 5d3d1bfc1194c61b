"""`think`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

from git_cairn import reasoning, when
from git_cairn.cli import listing, terminal
from git_cairn.cli.options import json_flag, view_flags
from git_cairn.memories import selection
from git_cairn.memories.draft import Draft
from git_cairn.reasoning import MAIN, STATUSES, Reasoning
from git_cairn.store.modes import READ, needs
from git_cairn.store.validation import MAX_TEXT
from git_cairn.text import one_line, pluralize

_id = click.argument("typed_id", metavar="ID")
_text = click.argument("text", metavar="TEXT|-")
_fork = click.option("--fork", metavar="NAME", help="On this fork instead of main.")
_redact = click.option(
    "--redact", is_flag=True, help="Replace likely secrets instead of refusing them."
)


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
@_redact
@json_flag
def start(goal: str, as_json: bool, **flags: Any) -> None:
    """Start reasoning about a question."""
    with terminal.opened() as store:
        started = reasoning.start(store, _read(goal), **flags)
    _report(started, f"started {_styled(started.id)}  {one_line(started.goal, 80)}", as_json)


@think.command()
@_id
@_text
@_fork
@_redact
@json_flag
def add(typed_id: str, text: str, as_json: bool, **flags: Any) -> None:
    """Add the next thought."""
    with terminal.opened() as store:
        found = reasoning.add(store, typed_id, _read(text), **flags)
    _report(
        found,
        f"added thought {found.thoughts[-1].n} to {_styled(found.id)} ({found.thoughts[-1].fork})",
        as_json,
    )


@think.command()
@_id
@_text
@click.option(
    "--from",
    "after",
    type=int,
    metavar="N",
    help="The thought to fork from. The default is main's last.",
)
@click.option("--name", metavar="NAME", help="The default is fork-1, fork-2 and so on.")
@_redact
@json_flag
def fork(typed_id: str, text: str, as_json: bool, **flags: Any) -> None:
    """Try another line, starting with this thought."""
    with terminal.opened() as store:
        found = reasoning.fork(store, typed_id, _read(text), **flags)
    last = found.thoughts[-1]
    _report(
        found,
        f"added thought {last.n} to {_styled(found.id)} ({last.fork}, forked from {last.after})",
        as_json,
    )


@think.command()
@_id
@_text
@_fork
@click.option(
    "--tag", "tags", multiple=True, metavar="T", help="A tag for the decision; may be repeated."
)
@click.option(
    "--on", multiple=True, metavar="ANCHOR", help="The code that it is about, as for `remember`."
)
@click.option("--scope", metavar="S", help="The decision's scope. The default is the reasoning's.")
@_redact
@json_flag
def conclude(typed_id: str, text: str, fork: str | None, as_json: bool, **flags: Any) -> None:
    """End it, and remember the conclusion as a decision."""
    draft = Draft(_read(text), **{name: value for name, value in flags.items() if value != ()})
    with terminal.opened() as store:
        found = reasoning.conclude(store, typed_id, draft, fork=fork)
    _report(
        found,
        f"concluded {_styled(found.id)}; remembered the decision {_styled(found.decision)}",
        as_json,
    )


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
    with terminal.opened() as store:
        found = reasoning.list_reasonings(
            store, selection.choose_view(store, at, all_branches), status
        )
    if as_json:
        return terminal.print_json([one.as_json() for one in found])
    if not found:
        terminal.hint('nothing here; begin with `git cairn think start "GOAL"`')
    return terminal.page(
        line for one in found for line in (_heading(one), *listing.indented(one.goal, whole=False))
    )


@think.command()
@_id
@json_flag
@needs(READ)
def show(typed_id: str, as_json: bool) -> None:
    """Print every thought of a reasoning."""
    with terminal.opened() as store:
        found = reasoning.find(store, typed_id)
    if as_json:
        terminal.print_json(found.as_json())
    else:
        terminal.page(_lines(found))


@think.command()
@_id
@json_flag
def rm(typed_id: str, as_json: bool) -> None:
    """Forget a reasoning. Its decision stays."""
    with terminal.opened() as store:
        found = reasoning.remove(store, typed_id)
    _report(found, f"removed {_styled(found.id)}  {one_line(found.goal, 80)}", as_json)


def _read(text: str) -> str:
    return terminal.read_stdin(8 * MAX_TEXT) if text == "-" else text


def _styled(entry_id: str | None) -> str:
    return click.style(entry_id, fg="yellow")


def _report(found: Reasoning, line: str, as_json: bool) -> None:
    terminal.say(terminal.json_line(found.as_json()) if as_json else line)


def _heading(found: Reasoning) -> str:
    facts = [
        found.status,
        pluralize(len(found.thoughts), "thought"),
        when.format_age(found.updated),
        found.head.writer,
    ]
    return f"{_styled(found.id)}  {click.style(one_line(' · '.join(facts), 120), dim=True)}"


def _lines(found: Reasoning) -> Iterator[str]:
    yield from (_heading(found), *listing.indented(found.goal))
    for one in found.thoughts:
        notes = [
            one.fork != MAIN and one.fork,
            one.after != one.n - 1 and f"after {one.after or 'the goal'}",
            one.entry.writer != found.head.writer and one_line(one.entry.writer, 60),
            one.decision and f"conclusion, remembered as {one.decision}",
        ]
        remark = click.style(" · ".join(note for note in notes if note), fg="cyan")
        yield from (
            f"{one.n}.  {remark}" if any(notes) else f"{one.n}.",
            *listing.indented(one.entry.text),
        )
