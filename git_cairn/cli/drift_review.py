"""`drift --review`: a person settles one memory after another, with a key for each."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence

import click

from git_cairn.cli import drift_report, terminal
from git_cairn.cli.editor import edit_text
from git_cairn.code.drift.explanation import Stale
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.memories.confirm import confirm
from git_cairn.memories.draft import Draft
from git_cairn.memories.forget import forget
from git_cairn.memories.revise import revise
from git_cairn.records.entry import Entry

_KEYS = "[c]onfirm, [r]evise, [f]orget, [s]kip or [q]uit? "
_QUIT = "q"


def review_memories(report: Sequence[Stale]) -> None:
    """Show each memory and do what the next key says. Each choice is written at once."""
    if not report:
        terminal.hint("no memory is outdated or doubtful")
        return
    outcomes: Counter[str] = Counter()
    for number, item in enumerate(report, 1):
        terminal.say(click.style(f"({number} of {len(report)})", dim=True))
        for line in drift_report.format_evidence(item):
            terminal.say(line)
        outcome = _settle_memory(item.entry)
        if outcome is None:
            break
        outcomes[outcome] += 1
        terminal.say(f"{outcome} {item.entry.id}\n")
    del outcomes["skipped"]
    parts = [f"{count} {outcome}" for outcome, count in outcomes.items()]
    parts.append(f"{len(report) - outcomes.total()} left")
    terminal.hint(", ".join(parts))


def _settle_memory(entry: Entry) -> str | None:
    """Ask until something has been done. Return what that was, or None to stop."""
    while True:
        key = _read_key()
        if key == _QUIT:
            return None
        try:
            outcome = _apply_key(key, entry)
        except (CairnError, click.ClickException) as error:
            terminal.warn(str(error))
            continue
        if outcome:
            return outcome


def _apply_key(key: str, entry: Entry) -> str | None:
    if key in ("s", " "):
        return "skipped"
    if key not in ("c", "r", "f"):
        return None
    # The store is opened for each write, since a person may take minutes over one memory.
    with terminal.open_store() as store:
        if key == "c":
            confirm(store, [entry.id])
            return "confirmed"
        if key == "f":
            forget(store, [entry.id], why="its code changed")
            return "forgot"
        if not revise(store, entry.id, Draft(edit_text(store, entry.text))).added:
            raise WrongUsage("the text is as it was; press c if it is still true")
        return "revised"


def _read_key() -> str:
    """Read a key from the terminal, or else the next letter of the input. Its end means quit."""
    click.echo(_KEYS, nl=False, err=True)
    if sys.stdin.isatty():
        try:
            key = click.getchar()
        except EOFError:
            key = _QUIT
    else:
        key = sys.stdin.read(1)
        while key.isspace():
            key = sys.stdin.read(1)
    key = key.lower() or _QUIT
    click.echo(key if key.isalpha() else "", err=True)
    return key
