"""`init` and `deinit`."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby

import click

from git_cairn.cli import terminal
from git_cairn.cli.options import json_flag
from git_cairn.docs import tracked_folders
from git_cairn.setup import init as setup_init
from git_cairn.setup.init import Report, Wishes
from git_cairn.setup.shims import HOOKS
from git_cairn.store.modes import NOTHING, WRITE, needs
from git_cairn.store.store import Store
from git_cairn.sync.exchange import describe_counts
from git_cairn.text import one_line, pluralize, strip_controls

dry_run_flag = click.option(
    "--dry-run", is_flag=True, help="Say what would change, and change nothing."
)


@click.command()
@click.option(
    "--for",
    "agents",
    type=click.Choice(setup_init.AGENTS, case_sensitive=False),
    multiple=True,
    metavar="AGENT",
    help=f"Set this up too: {', '.join(setup_init.AGENTS)}.",
)
@click.option(
    "--global",
    "user",
    is_flag=True,
    help="Set the agents up for all your repositories, and nothing else.",
)
@click.option("--no-model", is_flag=True, help="Do not download the embedding model.")
@click.option(
    "--no-hooks",
    is_flag=True,
    help="Do not install git hooks; `git cairn sync` then does the publishing.",
)
@click.option(
    "--force",
    is_flag=True,
    help="Replace edited files, and use a hooks folder outside the repository.",
)
@dry_run_flag
@json_flag
@click.pass_context
@needs(WRITE, dry_run=NOTHING)
def init(
    ctx: click.Context,
    agents: tuple[str, ...],
    user: bool,
    no_model: bool,
    no_hooks: bool,
    force: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Set this clone up, so that memories travel with plain git.

    It adds a fetch refspec and git hooks, shows memories in `git log`, fetches them, and downloads the model.
    It is safe to run again.

    \b
    Example:
      git cairn init --for claude --for github
    """
    with terminal.opened() as store:
        report = setup_init.init(
            store, Wishes(agents, user, not no_model, not no_hooks, force, dry_run)
        )
        _show(report, as_json, "everything was set up already")
        if report.fetched and not as_json:
            terminal.say(f"fetched {describe_counts(report.fetched.items())} from {report.remote}")
        if not user:
            line = "Memories are as public as the remote: whoever can read a pushed commit can read its memories."
            terminal.hint(line) if as_json else terminal.say(line)
            _offer_docs(store, may_ask=not (dry_run or as_json))
    ctx.exit(1 if report.refused else 0)


@click.command()
@click.option(
    "--global", "user", is_flag=True, help="Undo `init --global`, and leave this clone alone."
)
@dry_run_flag
@json_flag
@click.pass_context
@needs(WRITE, dry_run=NOTHING)
def deinit(ctx: click.Context, user: bool, dry_run: bool, as_json: bool) -> None:
    """Undo what `init` did. No memory is deleted."""
    with terminal.opened() as store:
        report = setup_init.deinit(store, user=user, dry_run=dry_run)
    _show(report, as_json, "there was nothing to undo")
    if report.changes and not (as_json or dry_run):
        terminal.say("Every memory is still here.")
    ctx.exit(1 if report.refused else 0)


def _show(report: Report, as_json: bool, otherwise: str) -> None:
    if as_json:
        terminal.print_json(asdict(report))
        return
    if report.changes:
        terminal.say("Would:" if report.dry_run else "Done:")
    for line in [f"  {change}" for change in _gathered(report.changes)] or [otherwise]:
        terminal.say(strip_controls(line))
    for line in report.advice:
        terminal.say(strip_controls(line))
    for line in report.refused:
        terminal.hint(f"cairn: {line}")


def _gathered(changes: list[str]) -> Iterator[str]:
    """The same change to several hooks of one folder is one line."""
    for head, same in groupby(
        changes, lambda change: change.rpartition("/")[0] if change.endswith(HOOKS) else change
    ):
        first, *more = same
        names = ",".join(change.rpartition("/")[2] for change in (first, *more))
        yield f"{head}/{{{names}}}" if more and first.endswith(HOOKS) else first


def _offer_docs(store: Store, *, may_ask: bool) -> None:
    if not (paths := [offer.path for offer in tracked_folders.suggest_folders(store)]):
        return
    if not (may_ask and sys.stdin.isatty() and sys.stderr.isatty()):
        terminal.hint(
            f"To search the project's docs too, run this at the root: git cairn doc add {shlex.join(paths)}"
        )
    elif click.confirm(
        one_line(f"Search the docs in {', '.join(paths)} too?"), default=False, err=True
    ):
        terminal.say(f"indexed {pluralize(len(tracked_folders.track(store, paths).docs), 'doc')}")
