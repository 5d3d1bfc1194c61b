"""`insights` and `consolidate`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import click

from git_cairn.cli import listing, terminal
from git_cairn.cli.options import COUNT, TYPE, Number, filter_flags, json_flag, view_flags
from git_cairn.consolidation.consolidate import REASONS, Request, run
from git_cairn.consolidation.proposal import Proposal
from git_cairn.insights.topics import Insights, Topic, compute_insights
from git_cairn.memories import selection
from git_cairn.records.entry import Entry
from git_cairn.records.revision import SHARED
from git_cairn.store.modes import READ, WRITE, needs
from git_cairn.text import one_line, pluralize

_MAX_MEMBERS = 3
_PAST_TENSES = {"merge": "merged", "retire": "retired", "fold": "folded"}


@click.command()
@click.option("--topic", type=COUNT, metavar="N", help="Only this topic, with all its memories.")
@click.option(
    "--min-size", type=Number(2), metavar="N", help="The fewest memories that make a topic."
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
        view = selection.choose_view(store, at, all_branches)
        filters = selection.build_filters(store, **typed)
        report = compute_insights(store, view, filters, min_size=min_size)
    if topic and as_json:
        terminal.print_json(report.get_topic(topic).as_json())
    elif topic:
        terminal.page(_format_topic(report.get_topic(topic)))
    elif as_json:
        terminal.print_json(report.as_json())
    else:
        terminal.page(line for item in report.topics for line in _format_topic(item, _MAX_MEMBERS))
        terminal.hint(_summarize_insights(report))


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
    """Merge near-duplicates, and retire what is outdated or expired.

    It only proposes, until --apply is given. Near-duplicates that differ in a number, a name or a
    negation, doubtful memories, and outdated rules and pins are listed for review and left alone.
    `unforget` brings back whatever was merged or retired.

    \b
    git cairn consolidate --only duplicate --apply
    git cairn consolidate 9f3c 41d0 --summary "Uploads retry three times" --scope shared --apply
    """
    if summary is None and any(flags.values()):
        raise click.UsageError(
            "--scope, --type and --redact describe a summary; give --summary too"
        )
    if summary is not None:
        summary = terminal.read_argument(summary)
    request = Request(ids, only, summary, apply=apply, **flags)
    with terminal.open_store() as store:
        proposals = run(store, request)
    if as_json:
        terminal.print_json([proposal.as_json() for proposal in proposals])
    else:
        terminal.page(line for proposal in proposals for line in _format_proposal(proposal))
        _advise_next_step(request, proposals)


def _advise_next_step(request: Request, proposals: Sequence[Proposal]) -> None:
    if not proposals:
        advice = "; with --summary TEXT they are folded into one" if len(request.ids) > 1 else ""
        terminal.hint(f"nothing to consolidate{advice}")
        return
    scope = proposals[0].scope
    if request.summary is not None and scope != SHARED and not request.scope:
        terminal.hint(f"the summary is in the scope {scope}; --scope shared gives it to the team")
    if not request.apply and any(proposal.action != "review" for proposal in proposals):
        terminal.hint("nothing has changed; add --apply to do this")


def _summarize_insights(report: Insights) -> str:
    topics = pluralize(len(report.topics), "topic")
    total = f"{topics} in {listing.count_memories(report.memories)}, {report.stale:,} stale"
    if report.topics:
        return f"{total}; {len(report.unclustered):,} in no topic; --topic N lists one"
    if report.memories:
        return f"{total}; too few are alike"
    return total


def _format_member(entry: Entry) -> str:
    line = f"    {listing.format_id(entry.id)}  {one_line(entry.text, 100)}"
    if entry.alarming:
        line += click.style(f"  [{entry.verdict}]", fg="red")
    return line


def _format_topic(topic: Topic, limit: int | None = None) -> Iterator[str]:
    size = len(topic.members)
    label = click.style(one_line(topic.label), bold=True)
    heading = f"{topic.id}. {label}  {click.style(listing.count_memories(size), dim=True)}"
    if topic.stale:
        heading += click.style(f"  {topic.stale:,} stale ({topic.stale / size:.0%})", fg="red")
    yield heading
    if topic.summary:
        yield from listing.indent_text(topic.summary)
    yield from map(_format_member, topic.members[:limit])


def _format_proposal(proposal: Proposal) -> Iterator[str]:
    verb = _PAST_TENSES[proposal.action] if proposal.applied else proposal.action
    heading = f"{click.style(verb, bold=True)}: {one_line(proposal.detail)}"
    if proposal.into:
        tense = "is" if proposal.applied else "would be"
        heading += f"; {proposal.into} {tense} kept"
    yield heading
    yield from map(_format_member, proposal.memories)
    if proposal.text and proposal.text != proposal.memories[0].text:
        yield "  as:"
        yield from listing.indent_text(proposal.text, whole=False)
