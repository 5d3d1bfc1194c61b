"""`list`, `show` and `log`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

from git_cairn import when
from git_cairn.cli import listing, terminal
from git_cairn.cli.options import filter_flags, json_flag, view_flags
from git_cairn.memories import history, selection
from git_cairn.recall import show as recall_show
from git_cairn.store.modes import READ, needs
from git_cairn.text import one_line

limit_flag = click.option(
    "-n", "--limit", type=click.IntRange(1), metavar="N", help="Only the newest N."
)


@click.command("list")
@filter_flags
@view_flags
@click.option("--stale", is_flag=True, help="Only those whose code has changed or gone.")
@click.option("--unanchored", is_flag=True, help="Only those tied to no code.")
@click.option(
    "--stranded", is_flag=True, help="Only those on no branch, or waiting on one that is gone."
)
@click.option("--forgotten", is_flag=True, help="Only those that were forgotten.")
@click.option("--expired", is_flag=True, help="Only those that have expired.")
@click.option("--ids", is_flag=True, help="Print only their IDs, as `forget --stdin` reads them.")
@limit_flag
@json_flag
@needs(READ)
def list_(
    *,
    at: str | None,
    all_branches: bool,
    stale: bool,
    unanchored: bool,
    stranded: bool,
    forgotten: bool,
    expired: bool,
    ids: bool,
    limit: int | None,
    as_json: bool,
    **typed: Any,
) -> None:
    """List every memory that matches, newest first."""
    with terminal.opened() as store:
        wanted = selection.build_filters(store, **typed)._replace(
            forgotten=forgotten, expired=expired
        )
        if stranded:
            from git_cairn.memories.attach import list_stranded as find_stranded

            found = selection.filter_by_drift(
                store, store.view, find_stranded(store, wanted), stale, unanchored, limit
            )
        else:
            view = selection.choose_view(store, at, all_branches)
            found = selection.list_memories(
                store, view, wanted, stale=stale, unanchored=unanchored, limit=limit
            )
    if as_json:
        terminal.print_json([entry.id if ids else entry.as_json() for entry in found])
    else:
        terminal.page([entry.id for entry in found] if ids else listing.entries_lines(found))
    if not (found or as_json or ids):
        terminal.hint("no memories match")


@click.command()
@click.argument("memory_id", metavar="ID")
@json_flag
@needs(READ)
def show(memory_id: str, as_json: bool) -> None:
    """Show one memory, with its revisions and relations."""
    with terminal.opened() as store:
        story = recall_show.load_story(store, memory_id)
    if as_json:
        terminal.print_json(story.as_json())
    else:
        terminal.page(_story_lines(story))


@click.command()
@click.argument("revisions", required=False, metavar="[RANGE]")
@limit_flag
@json_flag
@needs(READ)
def log(revisions: str | None, limit: int | None, as_json: bool) -> None:
    """Show what was remembered, revised and forgotten.

    RANGE is git's; a lone BASE means from its merge base with HEAD.
    """
    with terminal.opened() as store:
        events = history.list_events_in_range(store, revisions, limit)
    if as_json:
        terminal.print_json([event.as_json() for event in events])
    else:
        terminal.page(
            line for event in events for line in _event_lines(event, f"{event.entry.id}  ")
        )


def _event_lines(event: history.Event, lead: str = "") -> Iterator[str]:
    entry, body = event.entry, event.row.body
    where = (
        "waiting"
        if event.row.wait is not None
        else entry.commit[:8]
        if entry.commit
        else "everywhere"
    )
    about = f"{when.format_age(body['time'])} · {one_line(event.writer, 60)} · {where}"
    yield f"{click.style(lead, fg='yellow')}{event.name}  {click.style(about, dim=True)}"
    yield from listing.indented(entry.text, whole=False)
    if "why" in body:
        yield from listing.indented(f"because: {body['why']}")


def _story_lines(story: recall_show.Story) -> Iterator[str]:
    entry, body = story.entry, story.entry.body
    yield from listing.entry_lines(entry, whole=True)
    for rival in story.rivals:
        yield click.style(
            f"in conflict with this revision; `git cairn revise {entry.id}` settles it:", fg="red"
        )
        yield from listing.entry_lines(rival, whole=True)
    yield ""
    facts = {
        "author": body["author"],
        "created": when.format_shown(entry.created),
        "commit": "waiting for one" if entry.waiting else entry.commit or "everywhere",
        "branch": body.get("branch"),
        "visible": None if story.visible else "not on this branch",
        "source": body.get("source"),
        "session": None
        if any(one.id == body.get("session") for one in story.sessions)
        else body.get("session"),
        "expires": body.get("expires") and when.format_shown(body["expires"]),
    }
    yield from (
        f"{click.style(f'{name:8}', dim=True)} {one_line(value)}"
        for name, value in facts.items()
        if value
    )
    for session in story.sessions:
        yield f"{click.style('session ', dim=True)} {one_line(session.id)}  {one_line(session.title, 70)}"
    for relation in story.relations:
        words = (
            (relation.relation, relation.id)
            if relation.outgoing
            else (relation.id, relation.relation, "this")
        )
        yield one_line(
            f"{' '.join(words)}: {relation.entry.text if relation.entry else '(not visible here)'}",
            110,
        )
    if len(story.revisions) > 1:
        yield ""
        yield from (line for event in reversed(story.revisions) for line in _event_lines(event))
