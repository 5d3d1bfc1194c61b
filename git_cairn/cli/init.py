"""`init` and `deinit`."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby

import click

import git_cairn.setup.init
from git_cairn.cli import commit_lines, terminal
from git_cairn.cli.options import json_flag
from git_cairn.docs import discovery, tracked_folders
from git_cairn.setup import first_run, scanner_rules
from git_cairn.setup.first_run import Findings
from git_cairn.setup.init import AGENTS, Report, Wishes
from git_cairn.setup.shims import HOOKS
from git_cairn.store.modes import NOTHING, WRITE, needs
from git_cairn.store.store import Store
from git_cairn.sync.report import describe_counts
from git_cairn.text import one_line, pluralize, strip_controls

_PRIVACY_NOTICE = (
    "Memories are as public as the remote: whoever can read a pushed commit can read its memories."
)

dry_run_flag = click.option(
    "--dry-run", is_flag=True, help="Say what would change, and change nothing."
)


@click.command()
@click.option(
    "--for",
    "agents",
    type=click.Choice(AGENTS, case_sensitive=False),
    multiple=True,
    metavar="AGENT",
    help=f"Set this up too: {', '.join(AGENTS)}.",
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

    It adds a fetch refspec and git hooks, shows memories in `git log`, fetches them, and downloads
    the model. It indexes the history, the instruction files and the decision records, and says
    what they hold. It is safe to run again.

    \b
    Example:
      git cairn init --for claude --for github
    """
    wishes = Wishes(agents, user, not no_model, not no_hooks, force, dry_run)
    with terminal.open_store() as store:
        report = git_cairn.setup.init.init(store, wishes)
        findings = None
        if not (user or dry_run):
            with commit_lines.show_indexing() as progress:
                findings = first_run.explore_project(store, progress, briefly=report.indexing)
        _print_report(report, as_json, "everything was set up already", findings)
        if report.fetched and not as_json:
            terminal.say(f"fetched {describe_counts(report.fetched.items())} from {report.remote}")
        if report.indexing and not as_json:
            terminal.say("the search index is being built in the background")
        if not user:
            show = terminal.hint if as_json else terminal.say
            show(_PRIVACY_NOTICE)
            _offer_docs(store, may_ask=not (dry_run or as_json))
    if terminal.can_ask() and not dry_run:
        scanner_rules.compile_in_background()
    if findings and not as_json:
        _print_findings(findings)
    if report.refused:
        ctx.exit(1)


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
    with terminal.open_store() as store:
        report = git_cairn.setup.init.deinit(store, user=user, dry_run=dry_run)
        if not (user or dry_run):
            discovery.stop(store)
    _print_report(report, as_json, if_unchanged="there was nothing to undo")
    if report.changes and not (as_json or dry_run):
        terminal.say("Every memory is still here.")
    if report.refused:
        ctx.exit(1)


def _print_report(
    report: Report, as_json: bool, if_unchanged: str, findings: Findings | None = None
) -> None:
    if as_json:
        found = findings.as_json() if findings else None
        terminal.print_json({**asdict(report), "found": found})
        return
    if not report.changes:
        terminal.say(if_unchanged)
    elif report.dry_run:
        terminal.say("Would:")
    else:
        terminal.say("Done:")
    for change in _join_hook_changes(report.changes):
        terminal.say(strip_controls(f"  {change}"))
    for line in report.advice:
        terminal.say(strip_controls(line))
    for line in report.refused:
        terminal.hint(f"cairn: {line}")


def _print_findings(findings: Findings) -> None:
    lines = list(findings.describe())
    if lines:
        terminal.say("Found:")
    for line in lines:
        terminal.say(strip_controls(f"  {line}"))
    if findings.suggestion:
        terminal.say(f"Try: {click.style(findings.suggestion, bold=True)}")


def _join_hook_changes(changes: list[str]) -> Iterator[str]:
    """Yield the changes, with one line for the same change to several hooks of a folder."""
    for prefix, group in groupby(changes, _strip_hook_name):
        same = list(group)
        if len(same) > 1 and same[0].endswith(HOOKS):
            names = ",".join(change.rpartition("/")[2] for change in same)
            yield f"{prefix}/{{{names}}}"
        else:
            yield same[0]


def _strip_hook_name(change: str) -> str:
    return change.rpartition("/")[0] if change.endswith(HOOKS) else change


def _offer_docs(store: Store, *, may_ask: bool) -> None:
    paths = [offer.path for offer in tracked_folders.suggest_folders(store)]
    if not paths:
        return
    if not (may_ask and terminal.can_ask()):
        command = f"git cairn doc add {shlex.join(paths)}"
        terminal.hint(f"To search the project's docs too, run this at the root: {command}")
        return
    question = one_line(f"Search the docs in {', '.join(paths)} too?")
    if click.confirm(question, default=False, err=True):
        added = tracked_folders.track(store, paths)
        terminal.say(f"indexed {pluralize(len(added.docs), 'doc')}")
