"""`status`."""

from __future__ import annotations

from collections.abc import Iterator

import click

from git_cairn import when
from git_cairn.cli import listing, terminal
from git_cairn.cli.options import json_flag
from git_cairn.context.usage import DAYS, Usage
from git_cairn.status import Status, build_report
from git_cairn.store.modes import NOTHING, ON, needs
from git_cairn.text import one_line, pluralize


@click.command()
@json_flag
@needs(NOTHING)
def status(as_json: bool) -> None:
    """Show what is visible here, and what needs attention.

    It counts the memories that wait for a commit, are outdated, doubtful, stranded or
    unpublished, and uses no network.
    """
    with terminal.open_store() as store:
        report = build_report(store)
    if as_json:
        terminal.print_json(report.as_json())
        return
    facts = [*_list_counts(report), *_list_told(report.told), *_list_set_up(report)]
    for name, fact in (*facts, *_list_failures(report)):
        terminal.say(f"{click.style(name.ljust(12), dim=True)}{one_line(fact)}")


def _list_counts(report: Status) -> Iterator[tuple[str, str]]:
    if report.sync is None:
        place = "in the personal store"
    elif report.branch:
        place = f"on {report.branch}"
    else:
        place = "at this commit"
    yield "visible", f"{listing.count_memories(report.visible)} {place}"
    for name, count, remark in (
        ("outdated", report.outdated, "no longer true of the code; see `git cairn drift --review`"),
        (
            "doubtful",
            report.doubtful,
            "about code that has changed; see `git cairn drift --review`",
        ),
        ("waiting", report.waiting, "for the commit that will hold these changes"),
        ("still hold", report.holding, "whose code has changed, but not what they say"),
        ("conflicts", report.conflicts, "revised on two branches; `git cairn list` marks them"),
        ("inbox", report.inbox, "to accept or reject; see `git cairn inbox`"),
        ("stranded", report.stranded, "on no branch; see `git cairn list --stranded`"),
    ):
        if count:
            yield name, f"{count:,} {remark}"


def _list_told(told: Usage) -> Iterator[tuple[str, str]]:
    if not told.replies:
        return
    what = [pluralize(told.kinds.get("memory", 0), "memory", "memories")]
    what += [pluralize(count, kind) for kind, count in told.kinds.items() if kind != "memory"]
    conversations = pluralize(told.conversations, "conversation")
    cost = f"about {pluralize(told.tokens, 'token')}"
    yield "told", f"{', '.join(what)} to {conversations} in the last {DAYS} days, in {cost}"
    if told.stopped_edits:
        yield "guard", f"stopped {pluralize(told.stopped_edits, 'edit')} once"
    if told.most_told:
        yield (
            "most told",
            ", ".join(f"{entry_id} ({times:,})" for entry_id, times in told.most_told),
        )
    if told.never_told:
        oldest = ", ".join(told.never_told)
        yield "never told", f"{told.never_told_count:,}; oldest first: {oldest}"


def _list_set_up(report: Status) -> Iterator[tuple[str, str]]:
    sync = report.sync
    if sync and sync.remote:
        if sync.unpublished:
            how = "with their code"
            if not sync.initialised:
                how = "once their code is there, with `git cairn sync`"
            yield "unpublished", f"{sync.unpublished:,}; they go to {sync.remote} {how}"
        if sync.last_fetch:
            last_fetch = when.format_age(sync.last_fetch)
        elif sync.never_fetched:
            last_fetch = "never"
        else:
            last_fetch = "by git"
        yield "last fetch", f"{last_fetch}, from {sync.remote}"
    if sync and not sync.initialised:
        yield "set-up", "none in this clone; run `git cairn init`"
    if report.history:
        yield "history", report.history.line
    yield "model", report.model.line
    if report.unembedded:
        yield "vectors", f"{report.unembedded:,} still to make; those are found by their words"
    if report.mode != ON:
        yield "mode", f"{report.mode} for agents; `git cairn mode on` changes it"
    queued = sum(not job.failed for job in report.captures)
    if queued:
        yield "sessions", f"{queued:,} queued for import"


def _list_failures(report: Status) -> Iterator[tuple[str, str]]:
    for job in report.captures:
        if job.failed:
            remedy = "`git cairn session import` tries again"
            yield "failed", f"importing {job.session}: {job.error}; {remedy}"
    for failure in (
        report.sync_failure,
        report.hook_failure,
        report.routine_failure,
        report.learn_failure,
    ):
        if failure:
            yield "failed", str(failure)
