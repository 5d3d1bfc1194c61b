"""`attach` and `link`."""

from __future__ import annotations

import click

import git_cairn.memories.attach
from git_cairn.cli import terminal
from git_cairn.cli.options import json_flag
from git_cairn.errors import WrongUsage
from git_cairn.store.modes import READ, WRITE, needs


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID...]")
@click.option(
    "--from-branch", metavar="B", help="All that was written on this branch, even if it is gone."
)
@click.option(
    "--commit", default="HEAD", metavar="REV", help="The commit to give them. The default is HEAD."
)
@json_flag
def attach(ids: tuple[str, ...], from_branch: str | None, commit: str, as_json: bool) -> None:
    """Choose the commit that memories belong to.

    With neither IDs nor a branch, it takes all that wait here. `list --stranded` shows those that
    need it.
    """
    with terminal.open_store() as store:
        moved = git_cairn.memories.attach.attach(store, ids, from_branch, commit)
    terminal.report_entries("attached", moved, as_json)
    if not (moved or as_json):
        terminal.hint("there was nothing to attach")


@click.command()
@click.argument("commits", nargs=-1, metavar="[OLD NEW]")
@click.option("--retract", is_flag=True, help="Take the link back; it is not found again.")
@json_flag
@needs(READ, commits=WRITE)
def link(commits: tuple[str, ...], retract: bool, as_json: bool) -> None:
    """List or correct the links between rewritten commits.

    A link says that the work of OLD now lives in NEW, so the memories of OLD show there. Cairn
    finds nearly all itself.
    """
    if len(commits) != 2 and (commits or retract):
        raise WrongUsage("give two commits, OLD and NEW")
    if not commits:
        _print_links(as_json)
        return
    with terminal.open_store() as store:
        old, new = git_cairn.memories.attach.link(store, commits[0], commits[1], retract=retract)
    if as_json:
        terminal.print_json({"old": old, "new": new})
    else:
        verb = "no longer lives" if retract else "lives"
        terminal.say(f"{old[:12]} {verb} in {new[:12]}")


def _print_links(as_json: bool) -> None:
    with terminal.open_store() as store:
        links = git_cairn.memories.attach.list_links(store)
    if as_json:
        terminal.print_json([{"old": old, "new": new} for old, new in links])
    else:
        terminal.page(f"{old[:12]} lives in {new[:12]}" for old, new in links)
