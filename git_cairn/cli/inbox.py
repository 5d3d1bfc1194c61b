"""`inbox` and its subcommands."""

from __future__ import annotations

import sys

import click

from git_cairn.cli import editor, inbox_lines, terminal
from git_cairn.cli.options import TYPE, json_flag, redact_flag
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.inbox import items, triage
from git_cairn.inbox.items import InboxItem
from git_cairn.memories.draft import Draft
from git_cairn.store.modes import READ, needs
from git_cairn.store.store import Store
from git_cairn.sync import background
from git_cairn.text import one_line

ids_argument = click.argument("typed_ids", nargs=-1, metavar="ID...")
all_flag = click.option("--all", "everything", is_flag=True, help="Everything in the inbox.")


@click.group(invoke_without_command=True)
@click.option("--list", "only_list", is_flag=True, help="Only list them, even on a terminal.")
@json_flag
@click.pass_context
@needs(READ)
def inbox(ctx: click.Context, only_list: bool, as_json: bool) -> None:
    """Go through proposed memories, and accept or reject them.

    It holds what `git cairn learn` found and, where the team asks for review, teammates' rules. No
    agent is told of them until they are accepted. On a terminal it asks about each, a key at a
    time; anywhere else it lists them.
    """
    if ctx.invoked_subcommand:
        return
    with terminal.open_store() as store:
        waiting = items.list_items(store)
        if as_json:
            terminal.print_json([item.as_json() for item in waiting])
        elif not waiting:
            terminal.hint("the inbox is empty; `git cairn learn` looks for things to remember")
        elif _is_attended(store) and not only_list:
            _go_through(store, waiting)
        else:
            terminal.page(inbox_lines.format_items(waiting))
            terminal.hint("git cairn inbox accept ID...; git cairn inbox reject ID...")


@inbox.command()
@ids_argument
@all_flag
@click.option("--text", metavar="TEXT", help="Use these words instead.")
@click.option("--type", "memory_type", type=TYPE, metavar="T", help="Use this type instead.")
@click.option("--scope", metavar="S", help="shared (the default), personal, or a private scope.")
@click.option("--new", "as_new", is_flag=True, help="Add a memory, even if it would revise one.")
@redact_flag
@json_flag
def accept(
    typed_ids: tuple[str, ...],
    everything: bool,
    text: str | None,
    memory_type: str | None,
    scope: str | None,
    as_new: bool,
    redact: bool,
    as_json: bool,
) -> None:
    """Make memories of proposals, or approve teammates' rules."""
    edits = Draft(text, memory_type, scope=scope, redact=redact)
    with terminal.open_store() as store:
        chosen = _choose_items(store, typed_ids, everything)
        memories = triage.accept(store, chosen, edits, as_new=as_new)
        background.publish(store)
    terminal.report_entries("accepted", memories, as_json)


@inbox.command()
@ids_argument
@all_flag
@json_flag
def reject(typed_ids: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Drop proposals for good: `learn` does not offer them again."""
    with terminal.open_store() as store:
        chosen = _choose_items(store, typed_ids, everything)
        triage.reject(store, chosen)
    if as_json:
        terminal.print_json([item.as_json() for item in chosen])
        return
    for item in chosen:
        text = one_line(item.proposal.text, 80)
        terminal.say(f"rejected {click.style(item.id, fg='yellow')}  {text}")


def _choose_items(store: Store, typed_ids: tuple[str, ...], everything: bool) -> list[InboxItem]:
    if bool(typed_ids) == everything:
        raise WrongUsage("give some IDs from `git cairn inbox --list`, or --all")
    if typed_ids:
        return items.find_items(store, typed_ids)
    waiting = items.list_items(store)
    if not waiting:
        terminal.hint("the inbox is empty")
    return waiting


def _is_attended(store: Store) -> bool:
    return terminal.can_ask() and sys.stdout.isatty() and not store.agent


def _go_through(store: Store, waiting: list[InboxItem]) -> None:
    for position, item in enumerate(waiting, 1):
        terminal.say(click.style(f"\n{position} of {len(waiting)}", dim=True))
        for line in inbox_lines.format_item(item):
            terminal.say(line)
        if not _settle_item(store, item):
            break
    background.publish(store)
    terminal.hint(f"{len(items.list_items(store)):,} left in the inbox")


def _settle_item(store: Store, item: InboxItem) -> bool:
    """Ask until something has been done with the item. Return False if the user wants to stop."""
    choices = ["accept", "edit", "new memory instead", "reject", "skip", "quit"]
    if not item.proposal.revises:
        choices.remove("new memory instead")
    if item.is_teammates:
        choices.remove("edit")
    while True:
        key = _ask_key(choices)
        if key in ("s", "q"):
            return key == "s"
        try:
            terminal.say(_apply_key(store, item, key))
            return True
        except CairnError as error:
            terminal.warn(str(error))


def _apply_key(store: Store, item: InboxItem, key: str) -> str:
    """Do what a key stands for, and return a line that says so."""
    if key == "r":
        triage.reject(store, [item])
        return "rejected"
    edits = Draft(editor.edit_text(store, item.proposal.text)) if key == "e" else None
    [memory] = triage.accept(store, [item], edits, as_new=key == "n")
    return f"accepted as {click.style(memory.id, fg='yellow')}"


def _ask_key(choices: list[str]) -> str:
    """Wait for the first letter of one of the choices."""
    terminal.say("  ".join(f"[{choice[0]}]{choice[1:]}" for choice in choices))
    while True:
        try:
            key = click.getchar().lower()
        except EOFError:
            return "q"
        if not key:
            return "q"
        if any(choice[0] == key for choice in choices):
            return key
