"""`action`."""

from __future__ import annotations

import os

import click

from git_cairn.cli import terminal
from git_cairn.errors import DRIFT_FOUND, CairnError, WrongUsage, describe


@click.command()
@click.pass_context
def action(ctx: click.Context) -> None:
    """Run as the GitHub Action; action.yml calls this.

    It takes the event and its inputs from the runner's environment. To add it to a project, run
    `git cairn init --for github`. On any other CI, use `git cairn review`.
    """
    if not os.environ.get("GITHUB_EVENT_PATH"):
        raise WrongUsage(
            "this runs inside GitHub Actions; anywhere else, use `git cairn review BASE`"
        )
    from git_cairn.review.action import run, runner

    try:
        outcome = run.run()
    except (CairnError, OSError) as error:
        # The cause may quote a branch's name, which the contributor chose.
        terminal.say(runner.format_command("error", describe(error), title="git cairn"))
        code = error.exit_code if isinstance(error, CairnError) else 1
        ctx.exit(code)
    for line in outcome.log:
        terminal.say(line)
    if outcome.fails:
        ctx.exit(DRIFT_FOUND)
