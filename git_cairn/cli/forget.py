"""`forget` and `unforget`."""

from __future__ import annotations

import click

import git_cairn.memories.forget
from git_cairn.cli import terminal
from git_cairn.cli.options import json_flag
from git_cairn.errors import WrongUsage


@click.command()
@click.argument("ids", nargs=-1, metavar="ID...")
@click.option("--stdin", is_flag=True, help="Read the IDs from stdin.")
@click.option(
    "--everywhere", is_flag=True, help="On every branch and in the past too: it was never true."
)
@click.option("-m", "--message", "why", metavar="WHY", help="The reason, kept in the log.")
@json_flag
def forget(
    ids: tuple[str, ...], stdin: bool, everywhere: bool, why: str | None, as_json: bool
) -> None:
    """Hide memories from this commit on.

    Their history stays, and `unforget` brings them back. To erase one, use `purge`.
    """
    if not (ids or stdin):
        raise WrongUsage("give the IDs to forget, or --stdin")
    if stdin:
        ids += tuple(terminal.read_stdin().split())
    with terminal.open_store() as store:
        entries = git_cairn.memories.forget.forget(store, ids, everywhere=everywhere, why=why)
        terminal.report_entries("forgot", entries, as_json)


@click.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@json_flag
def unforget(ids: tuple[str, ...], as_json: bool) -> None:
    """Bring forgotten memories back."""
    with terminal.open_store() as store:
        entries = git_cairn.memories.forget.unforget(store, ids)
        terminal.report_entries("restored", entries, as_json)
