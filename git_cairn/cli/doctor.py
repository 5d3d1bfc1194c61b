"""`doctor`."""

from __future__ import annotations

import click

from git_cairn.cli import terminal
from git_cairn.cli.options import json_flag
from git_cairn.setup import doctor as doctoring
from git_cairn.store.modes import NOTHING, WRITE, needs
from git_cairn.text import one_line

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


@click.command()
@click.option(
    "--fix", is_flag=True, help="Mend what is safe to: hooks, the refspec, the index and the model."
)
@json_flag
@click.pass_context
@needs(NOTHING, fix=WRITE)
def doctor(ctx: click.Context, fix: bool, as_json: bool) -> None:
    """Check this clone's set-up, and say what mends it.

    A line for each check: ok, warn or fail. It exits 1 on any fail.
    """
    found = [doctoring.check_git_version()]
    if found[0].state == "ok":
        with terminal.opened() as store:
            for done in doctoring.mend(store) if fix else ():
                terminal.hint(f"fixed: {done}")
            found = doctoring.examine(store, network=True)
    if as_json:
        terminal.print_json([finding._asdict() for finding in found])
    else:
        width = max(len(finding.name) for finding in found)
        for name, state, detail, remedy in found:
            said = one_line(f"{detail}; {remedy}" if remedy else detail)
            terminal.say(
                f"{click.style(state.ljust(4), fg=_COLOURS[state])}  {name.ljust(width)}  {said}"
            )
    ctx.exit(1 if any(finding.state == "fail" for finding in found) else 0)
