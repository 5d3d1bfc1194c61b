"""`status`."""

from __future__ import annotations

from collections.abc import Iterator

import click

from git_cairn import when
from git_cairn.cli import terminal
from git_cairn.cli.options import json_flag
from git_cairn.status import Status, build_report
from git_cairn.store.modes import NOTHING, needs
from git_cairn.text import one_line, pluralize


@click.command()
@json_flag
@needs(NOTHING)
def status(as_json: bool) -> None:
    """Show what is visible here, and what needs attention.

    It counts the memories that wait for a commit, are stale, stranded or unpublished, and uses no network.
    """
    with terminal.opened() as store:
        found = build_report(store)
    if as_json:
        terminal.print_json(found.as_json())
    else:
        terminal.page(
            f"{click.style(f'{name:12}', dim=True)}{one_line(said)}" for name, said in _facts(found)
        )


def _facts(found: Status) -> Iterator[tuple[str, str]]:
    sync = found.sync
    where = (
        "in the personal store"
        if sync is None
        else f"on {found.branch}"
        if found.branch
        else "at this commit"
    )
    yield "visible", f"{pluralize(found.visible, 'memory', 'memories')} {where}"
    for name, count, remark in (
        ("waiting", found.waiting, "for the commit that will hold these changes"),
        ("stale", found.stale, "whose code has changed; see `git cairn drift`"),
        ("conflicts", found.conflicts, "revised on two branches; `git cairn list` marks them"),
        ("stranded", found.stranded, "on no branch; see `git cairn list --stranded`"),
    ):
        if count:
            yield name, f"{count:,} {remark}"
    if sync and sync.remote:
        if sync.unpublished:
            how = (
                "with their code"
                if sync.initialised
                else "once their code is there, with `git cairn sync`"
            )
            yield "unpublished", f"{sync.unpublished:,}; they go to {sync.remote} {how}"
        fetched = (
            when.format_age(sync.last_fetch)
            if sync.last_fetch
            else "never"
            if sync.never_fetched
            else "by git"
        )
        yield "last fetch", f"{fetched}, from {sync.remote}"
    if sync and not sync.initialised:
        yield "set-up", "none in this clone; run `git cairn init`"
    yield "model", found.model.line
    if found.mode != "on":
        yield "mode", f"{found.mode} for agents; `git cairn mode on` changes it"
    if queued := sum(not job.failed for job in found.captures):
        yield "sessions", f"{queued:,} queued for import"
    for job in found.captures:
        if job.failed:
            yield (
                "failed",
                f"importing {job.session}: {job.error}; `git cairn session import` tries again",
            )
    for failure in filter(None, (sync and sync.failure, found.hook_failure, found.routine_failure)):
        yield "failed", str(failure)
