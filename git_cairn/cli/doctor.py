"""`doctor`."""

from __future__ import annotations

import click

from git_cairn.cli import terminal
from git_cairn.cli.options import json_flag
from git_cairn.setup import scanner_rules
from git_cairn.setup.agents.checks import Finding
from git_cairn.setup.doctor import check_git_version, examine, mend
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
    findings = [check_git_version()]
    if findings[0].state == "ok":
        with terminal.open_store() as store:
            if fix:
                for repair in mend(store):
                    terminal.hint(f"fixed: {repair}")
            findings = examine(store, network=True)
    if fix and terminal.can_ask():
        scanner_rules.compile_in_background()
    if as_json:
        terminal.print_json([finding._asdict() for finding in findings])
    else:
        _print_findings(findings)
    if any(finding.state == "fail" for finding in findings):
        ctx.exit(1)


def _print_findings(findings: list[Finding]) -> None:
    width = max(len(finding.name) for finding in findings)
    for finding in findings:
        state = click.style(finding.state.ljust(4), fg=_COLOURS[finding.state])
        detail = finding.detail
        if finding.remedy:
            detail += f"; {finding.remedy}"
        terminal.say(f"{state}  {finding.name.ljust(width)}  {one_line(detail)}")
