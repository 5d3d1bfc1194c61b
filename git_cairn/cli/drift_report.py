"""How the memories that a change has affected read in a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from git_cairn import when
from git_cairn.cli import listing
from git_cairn.code.drift import alarms
from git_cairn.records.entry import DOUBTFUL, OUTDATED, STALE, Entry
from git_cairn.text import one_line

if TYPE_CHECKING:
    from git_cairn.code.drift.explanation import Change, Stale

_COLOURS = {"-": "red", "+": "green", "~": "yellow"}


def format_report(report: Sequence[Stale], *, is_brief: bool) -> Iterator[str]:
    """Yield the memories in their order. If `is_brief`, those that hold get a line each."""
    in_full = [item for item in report if item.entry.alarming or not is_brief]
    holding = [item.entry for item in report if is_brief and not item.entry.alarming]
    for position, item in enumerate(in_full):
        if position:
            yield ""
        yield from format_stale(item)
    if in_full and holding:
        yield ""
    if holding:
        yield click.style("The code of these has changed, but not what they say:", dim=True)
        yield from map(_format_holding, holding)


def summarize_report(report: Sequence[Stale], cause: str | None, verdicts: Sequence[str]) -> str:
    """Return the line that ends a report. `cause` is the change that it is about, if only one."""
    memories = [item.entry for item in report]
    if verdicts and not memories:
        return f"no memory has the verdict {' or '.join(dict.fromkeys(verdicts))}"
    if cause:
        return f"{one_line(cause)} {alarms.describe_effect(memories)}"
    outdated = sum(entry.verdict == OUTDATED for entry in memories)
    doubtful = sum(entry.verdict == DOUBTFUL for entry in memories)
    holding = sum(entry.stale and not entry.alarming for entry in memories)
    if outdated or doubtful:
        counts = f"{outdated:,} outdated, {doubtful:,} doubtful"
        return f"{counts}; `git cairn drift --review` goes through them"
    if holding:
        return "no memory is outdated or doubtful"
    return "no memory is stale"


def format_stale(item: Stale) -> Iterator[str]:
    """Yield a memory, its verdict, what changed in its code, and the commands that settle it."""
    entry = item.entry
    if not (item.changes or entry.alarming):
        yield from listing.format_entry(entry)
        return
    yield from format_evidence(item)
    if not entry.alarming:
        return
    commands = {
        "still true:": f"confirm {entry.id}",
        "partly true:": f"revise {entry.id} TEXT",
        "obsolete:": f"forget {entry.id}",
    }
    if all(anchor.state == "gone" for anchor in entry.anchors):
        commands["still true:"] += " --on ANCHOR"
    for meaning, command in commands.items():
        yield click.style(f"  {meaning:12} git cairn {command}", dim=True)


def format_evidence(item: Stale) -> Iterator[str]:
    """Yield all that a person needs to settle a memory."""
    entry = item.entry
    yield listing.format_heading(entry)
    yield from listing.indent_text(entry.text, whole=False)
    if entry.alarming:
        yield f"  {listing.format_reason(entry)}"
    if not item.changes:
        places = ", ".join(map(listing.format_anchor, entry.anchors))
        yield f"  {places} is itself unchanged"
    for change in item.changes:
        yield from _format_change(change)


def _format_holding(entry: Entry) -> str:
    anchor = next(anchor for anchor in entry.anchors if anchor.state in STALE)
    about = f"{one_line(anchor.spec, 60)}  {one_line(entry.text, 60)}"
    return f"{listing.format_id(entry.id)}  {click.style(about, dim=True)}"


def _format_change(change: Change) -> Iterator[str]:
    yield f"  {_describe_change(change)}{_describe_cause(change)}"
    for line in change.diff:
        yield click.style(f"    {line}".rstrip(), fg=_COLOURS.get(line[0]))
    if change.note:
        yield click.style(f"    ({change.note})", dim=True)


def _describe_change(change: Change) -> str:
    anchor = change.anchor
    name = click.style(one_line(anchor.spec), bold=True)
    if (change.was.path, change.was.symbol) != (anchor.path, anchor.symbol):
        name += f" (was {one_line(change.was.spec)})"
    verb = "was removed" if anchor.state == "gone" else "changed"
    return f"{name} {verb}"


def _describe_cause(change: Change) -> str:
    commit = change.commit
    if commit:
        author_name = one_line(commit.author.partition(" <")[0], 60)
        byline = f"{author_name}, {when.format_age(commit.time)}"
        return f" in {listing.format_id(commit.id[:8])} {one_line(commit.subject, 72)} ({byline})"
    return ", not yet committed" if change.uncommitted else ""
