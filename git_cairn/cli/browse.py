"""`list`, `show` and `log`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import click

from git_cairn import when
from git_cairn.cli import commit_lines, listing, terminal
from git_cairn.cli.options import COUNT, filter_flags, json_flag, verdict_option, view_flags
from git_cairn.memories import history, selection
from git_cairn.recall.show import Story
from git_cairn.records.record import Forget
from git_cairn.store.modes import READ, needs
from git_cairn.text import one_line

limit_flag = click.option("-n", "--limit", type=COUNT, metavar="N", help="Only the newest N.")


@click.command("list")
@filter_flags
@view_flags
@click.option("--stale", is_flag=True, help="Only those whose code has changed or gone.")
@verdict_option
@click.option("--unanchored", is_flag=True, help="Only those tied to no code.")
@click.option(
    "--stranded", is_flag=True, help="Only those on no branch, or waiting on one that is gone."
)
@click.option("--conflict", is_flag=True, help="Only those that were revised twice at once.")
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
    verdicts: tuple[str, ...],
    unanchored: bool,
    stranded: bool,
    conflict: bool,
    forgotten: bool,
    expired: bool,
    ids: bool,
    limit: int | None,
    as_json: bool,
    **typed: Any,
) -> None:
    """List every memory that matches, newest first."""
    with terminal.open_store() as store:
        wanted = selection.build_filters(store, **typed)._replace(
            forgotten=forgotten, expired=expired, conflict=conflict
        )
        if stranded:
            from git_cairn.memories.attach import list_stranded

            memories = selection.filter_by_drift(
                store, store.view, list_stranded(store, wanted), stale, unanchored, limit, verdicts
            )
        else:
            view = selection.choose_view(store, at, all_branches)
            memories = selection.list_memories(
                store,
                view,
                wanted,
                stale=stale,
                unanchored=unanchored,
                limit=limit,
                verdicts=verdicts,
            )
        why_empty = "" if memories or ids or as_json else selection.explain_empty_list(store)
    if ids and as_json:
        terminal.print_json([entry.id for entry in memories])
    elif ids:
        terminal.page(entry.id for entry in memories)
    elif as_json:
        terminal.print_json([entry.as_json() for entry in memories])
    elif memories:
        terminal.page(listing.format_entries(memories))
    else:
        terminal.hint(why_empty)


@click.command()
@click.argument("memory_id", metavar="ID")
@json_flag
@needs(READ)
def show(memory_id: str, as_json: bool) -> None:
    """Show one memory, with its revisions and relations, or one commit."""
    from git_cairn.recall import commits

    with terminal.open_store() as store:
        story, hits = commits.load_story_or_commit(store, memory_id)
    if as_json:
        terminal.print_json({**story.as_json(), "history": [hit.as_json() for hit in hits]})
    elif isinstance(story, Story):
        behind = commit_lines.format_section("Commits that explain its code", hits)
        terminal.page([*_format_story(story), *behind])
    else:
        terminal.page(commit_lines.format_story(story))


@click.command()
@click.argument("revisions", required=False, metavar="[RANGE]")
@limit_flag
@json_flag
@needs(READ)
def log(revisions: str | None, limit: int | None, as_json: bool) -> None:
    """Show what was remembered, revised and forgotten.

    RANGE is git's; a lone BASE means from its merge base with HEAD.
    """
    with terminal.open_store() as store:
        events = history.list_events_in_range(store, revisions, limit)
    if as_json:
        terminal.print_json([event.as_json() for event in events])
    else:
        terminal.page(_format_log(events))


def _format_log(events: list[history.Event]) -> Iterator[str]:
    for event in events:
        yield from _format_event(event, prefix=f"{event.entry.id}  ")


def _format_event(event: history.Event, prefix: str = "") -> Iterator[str]:
    record = event.row.record
    if event.row.wait is not None:
        place = "waiting"
    elif event.entry.commit:
        place = event.entry.commit[:8]
    else:
        place = "everywhere"
    facts = f"{when.format_age(record.time)} · {one_line(event.writer, 60)} · {place}"
    yield f"{listing.format_id(prefix)}{event.label}  {click.style(facts, dim=True)}"
    yield from listing.indent_text(event.entry.text, whole=False)
    if isinstance(record, Forget) and record.why:
        yield from listing.indent_text(f"because: {record.why}")


def _format_story(story: Story) -> Iterator[str]:
    entry = story.entry
    yield from listing.format_entry(entry, whole=True)
    for rival in story.rivals:
        warning = f"in conflict with this revision; `git cairn revise {entry.id}` settles it:"
        yield click.style(warning, fg="red")
        yield from listing.format_entry(rival, whole=True)
    yield ""
    yield from listing.format_facts(_list_facts(story))
    for session in story.sessions:
        label = click.style("session ", dim=True)
        yield f"{label} {one_line(session.id)}  {one_line(session.title, 70)}"
    for relation in story.relations:
        if relation.outgoing:
            claim = f"{relation.relation} {relation.id}"
        else:
            claim = f"{relation.id} {relation.relation} this"
        text = relation.entry.text if relation.entry else "(not visible here)"
        yield one_line(f"{claim}: {text}", 110)
    if len(story.revisions) > 1:
        yield ""
        for event in reversed(story.revisions):
            yield from _format_event(event)


def _list_facts(story: Story) -> Iterator[tuple[str, str | None]]:
    entry = story.entry
    revision = entry.revision
    yield "author", revision.author
    if revision.confirmation:
        yield "checked", f"confirmed by {revision.confirmation.writer}"
    yield "created", when.format_shown(entry.created)
    if entry.waiting:
        yield "commit", "waiting for one"
    else:
        yield "commit", entry.commit or "everywhere"
    yield "branch", revision.branch
    if not story.visible:
        yield "visible", "not on this branch"
    yield "source", revision.source
    # A session that has been imported gets a line of its own, with its title.
    if all(session.id != revision.session for session in story.sessions):
        yield "session", revision.session
    if revision.expires:
        yield "expires", when.format_shown(revision.expires)
