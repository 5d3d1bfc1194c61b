"""`insights` and `consolidate`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import click

from git_cairn.cli import listing, terminal
from git_cairn.cli.options import TYPE, filter_flags, json_flag, view_flags
from git_cairn.consolidation import consolidate as consolidating
from git_cairn.consolidation.consolidate import REASONS, Proposal
from git_cairn.insights import topics as grouping
from git_cairn.memories import selection
from git_cairn.records.entry import Entry
from git_cairn.records.revision import SHARED
from git_cairn.store.modes import READ, WRITE, needs
from git_cairn.store.validation import MAX_TEXT
from git_cairn.text import one_line, pluralize

_SHOWN_MEMBERS = 3
_DONE = {"merge": "merged", "retire": "retired", "fold": "folded"}


@click.command()
@click.option(
    "--topic", type=click.IntRange(1), metavar="N", help="Only this topic, with all its memories."
)
@click.option(
    "--min-size", type=click.IntRange(2), metavar="N", help="The fewest memories that make a topic."
)
@filter_flags
@view_flags
@json_flag
@needs(READ)
def insights(
    topic: int | None,
    min_size: int | None,
    at: str | None,
    all_branches: bool,
    as_json: bool,
    **typed: Any,
) -> None:
    """Group the memories into topics, and see which are going stale."""
    with terminal.open_store() as store:
        view, filters = (
            selection.choose_view(store, at, all_branches),
            selection.build_filters(store, **typed),
        )
        found = grouping.compute_insights(store, view, filters, min_size=min_size)
    if topic and topic > len(found.topics):
        raise click.UsageError(f"there is no topic {topic}; there are {len(found.topics)}")
    if as_json:
        terminal.print_json((found.topics[topic - 1] if topic else found).as_json())
    elif topic:
        terminal.page(_topic_lines(found.topics[topic - 1], None))
    else:
        terminal.page(line for one in found.topics for line in _topic_lines(one, _SHOWN_MEMBERS))
        total = f"{pluralize(found.memories, 'memory', 'memories')}, {found.stale:,} stale"
        advice = (
            f"{len(found.unclustered):,} in no topic; --topic N lists one"
            if found.topics
            else "too few are alike"
        )
        terminal.hint(
            f"{pluralize(len(found.topics), 'topic')} in {total}"
            + (f"; {advice}" if found.memories else "")
        )


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID...]")
@click.option(
    "--summary", metavar="TEXT|-", help="Fold the memories that are named into one with this text."
)
@click.option(
    "--scope", metavar="S", help="Where the summary goes. The default is shared if any of them is."
)
@click.option("--type", type=TYPE, metavar="T", help="The summary's type. The default is theirs.")
@click.option(
    "--redact", is_flag=True, help="Replace likely secrets in the summary instead of refusing them."
)
@click.option(
    "--only", type=click.Choice(REASONS), multiple=True, help="Propose only for this reason."
)
@click.option("--apply", is_flag=True, help="Do it. Without this, nothing changes.")
@json_flag
@needs(READ, apply=WRITE)
def consolidate(
    ids: tuple[str, ...],
    summary: str | None,
    only: tuple[str, ...],
    apply: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Merge near-duplicates, and retire what is stale or expired.

    It only proposes, until --apply is given. Near-duplicates that differ in a number, a name or a
    negation, and stale rules and pins, are listed for review and left alone. `unforget` brings back
    whatever was merged or retired.

    \b
    git cairn consolidate --only duplicate --apply
    git cairn consolidate 9f3c 41d0 --summary "Uploads retry three times" --scope shared --apply
    """
    if summary is None and any(flags.values()):
        raise click.UsageError(
            "--scope, --type and --redact describe a summary; give --summary too"
        )
    with terminal.open_store() as store:
        if summary is None:
            proposals = consolidating.propose(store, ids, only=only)
        else:
            text = terminal.read_stdin(8 * MAX_TEXT) if summary == "-" else summary
            proposals = [consolidating.fold(store, ids, text, **flags)]
        proposals = consolidating.apply(store, proposals) if apply else proposals
    if as_json:
        return terminal.print_json([proposal.as_json() for proposal in proposals])
    terminal.page(_proposal_lines(proposals))
    if summary is not None and proposals[0].scope != SHARED and not flags["scope"]:
        terminal.hint(
            f"the summary is in the scope {proposals[0].scope}; --scope shared gives it to the team"
        )
    if not proposals:
        terminal.hint(
            "nothing to consolidate"
            + ("; with --summary TEXT they are folded into one" if ids[1:] else "")
        )
    elif not apply and any(proposal.action != "review" for proposal in proposals):
        terminal.hint("nothing has changed; add --apply to do this")
    return None


def _brief(entry: Entry) -> str:
    alarm = click.style(f"  [stale: {entry.drift}]", fg="red") if entry.stale else ""
    return f"    {click.style(entry.id, fg='yellow')}  {one_line(entry.text, 100)}{alarm}"


def _topic_lines(topic: grouping.Topic, limit: int | None) -> Iterator[str]:
    size = len(topic.members)
    stale = (
        click.style(f"  {topic.stale:,} stale ({topic.stale / size:.0%})", fg="red")
        if topic.stale
        else ""
    )
    count = click.style(pluralize(size, "memory", "memories"), dim=True)
    yield f"{topic.id}. {click.style(one_line(topic.label), bold=True)}  {count}{stale}"
    yield from listing.indent_text(topic.summary) if topic.summary else ()
    yield from map(_brief, topic.members[:limit])


def _proposal_lines(proposals: Sequence[Proposal]) -> Iterator[str]:
    for one in proposals:
        verb = click.style(_DONE[one.action] if one.applied else one.action, bold=True)
        yield f"{verb}: {one_line(one.detail)}" + (
            f"; {one.into} {'is' if one.applied else 'would be'} kept" * bool(one.into)
        )
        yield from map(_brief, one.memories)
        if one.text and one.text != one.memories[0].text:
            yield from ("  as:", *listing.indent_text(one.text, whole=False))
