"""`context`, `mode` and `prompt`."""

from __future__ import annotations

import click

from git_cairn import when
from git_cairn.cli import terminal
from git_cairn.cli.options import json_flag
from git_cairn.errors import WrongUsage
from git_cairn.records.format import JsonObject
from git_cairn.store import modes
from git_cairn.store.modes import NOTHING, READ, needs

_MEANINGS = {
    "on": "agents are told memories and may write, and their conversations are captured",
    "read-only": "agents are told memories; they may not write, and nothing is captured",
    "off": "agents are told nothing; they may not write, and nothing is captured",
}


@click.command()
@click.option("--prompt", "asked", metavar="TEXT", help="For this prompt; - reads it from stdin.")
@click.option(
    "--path",
    "paths",
    multiple=True,
    metavar="P",
    help="For reading or editing this file; may be repeated.",
)
@click.option("--last", is_flag=True, help="What a hook last injected in this work tree.")
@json_flag
@needs(READ)
def context(asked: str | None, paths: tuple[str, ...], last: bool, as_json: bool) -> None:
    """Show what an agent would be told, or last was, and why.

    With no flag, what a new conversation starts with. The exact text goes to stdout and the reasons
    to stderr.
    """
    from git_cairn.context import inject

    if last and (asked is not None or paths):
        raise WrongUsage("--last shows what has happened, so it takes no --prompt or --path")
    if asked == "-":
        asked = terminal.read_stdin()
    with terminal.open_store() as store:
        if last:
            shown = inject.load_last(store) or {"text": "", "items": []}
        else:
            shown = inject.as_json(inject.preview(store, asked, paths))
    if as_json:
        terminal.print_json(shown)
        return
    _print_injection(shown)
    if not shown["items"]:
        terminal.hint(f"nothing: {_explain_silence(asked, paths, last)}")


def _print_injection(shown: JsonObject) -> None:
    if "time" in shown:
        listener = shown["session"] or shown["agent"]
        terminal.hint(f"told to {listener} at {shown['event']}, {when.format_age(shown['time'])}")
    if shown["text"]:
        terminal.say(shown["text"])
    for item in shown["items"]:
        verb = "injected" if item["injected"] else "left out"
        name = f"{item['kind']} {item['id']}".strip()
        terminal.hint(f"{verb} {name}: {item['why']}")


def _explain_silence(asked: str | None, paths: tuple[str, ...], last: bool) -> str:
    if last:
        return (
            "no hook has injected anything here; `git cairn doctor` shows which agents are set up"
        )
    if asked is not None:
        return "no memory is close enough to that prompt; `git cairn recall` searches less strictly"
    if paths:
        return "no memory is anchored there"
    return "there is no open handoff, pinned memory, rule or trail"


@click.command()
@click.argument(
    "chosen",
    required=False,
    type=click.Choice(modes.MODES, case_sensitive=False),
    metavar="[on|read-only|off]",
)
@json_flag
@needs(NOTHING)
def mode(chosen: str | None, as_json: bool) -> None:
    """Let agents write, only read, or do neither.

    It holds for this work tree. read-only refuses agents' writes through every door and captures no
    conversation; off also silences hooks and the MCP server. A person's own commands always work.
    With no argument, print the mode.
    """
    repo = terminal.require_repository()
    if chosen:
        modes.set_mode(repo, chosen)
    now = modes.read_mode(repo)
    if as_json:
        terminal.print_json({"mode": now})
        return
    terminal.say(now)
    terminal.hint(f"in this work tree {_MEANINGS[now]}")


@click.command()
@click.argument("skill", required=False)
@json_flag
@needs(NOTHING)
def prompt(skill: str | None, as_json: bool) -> None:
    """Print a skill, to give to any agent.

    With no name, list them. Any unique start of a name will do.
    """
    from git_cairn.agents import skills

    if skill:
        chosen = skills.read(skills.find(skill))
        if as_json:
            terminal.print_json(chosen._asdict())
        else:
            terminal.page([chosen.text])
        return
    every_skill = [skills.read(name) for name in skills.list_names()]
    if as_json:
        terminal.print_json([item._asdict() for item in every_skill])
        return
    for item in every_skill:
        first_sentence = item.description.partition(". ")[0]
        terminal.say(f"{item.name.removeprefix(skills.PREFIX):20}{first_sentence}")
