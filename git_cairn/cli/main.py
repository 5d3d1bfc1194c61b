"""The top-level command, and the one place where failures become messages and exit codes."""

from __future__ import annotations

import io
import os
import sqlite3
import sys
from importlib import import_module

import click

from git_cairn import __version__
from git_cairn.cli.catalogue import COMMANDS, DAILY, GROUPS, LIST_ALL, describe_unknown
from git_cairn.cli.gate import guard_command
from git_cairn.errors import CairnError, Rejected, describe
from git_cairn.setup import installation
from git_cairn.store.index.database import discard_if_corrupt
from git_cairn.text import strip_controls

PROGRAM = "git cairn"
_MAX_PROBLEMS = 50


class Catalogue(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, function = COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(import_module(f"git_cairn.cli.{module}"), function)
        guard_command(command)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name not in COMMANDS and not name.startswith("-") and not ctx.resilient_parsing:
            ctx.fail(describe_unknown(name))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        headings = list(GROUPS) if ctx.meta.get(LIST_ALL) else [DAILY]
        width = max(len(name) for heading in headings for name in GROUPS[heading])
        for heading in headings:
            rows = []
            for name in GROUPS[heading]:
                command = self.get_command(ctx, name)
                assert command is not None
                rows.append((name.ljust(width), command.get_short_help_str(100)))
            with formatter.section(heading):
                formatter.write_dl(rows)


@click.group(
    cls=Catalogue,
    name=PROGRAM,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="`git cairn help COMMAND` explains one command, and `git cairn help --all` lists all.",
)
@click.version_option(__version__, message="git cairn %(version)s")
@click.pass_context
def cairn(ctx: click.Context) -> None:
    """Project memory kept in git: it follows the code, and says when it is no longer true."""
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


def run(argv: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    installation.follow_move()
    try:
        try:
            return _invoke(argv)
        except sqlite3.DatabaseError as error:
            if not discard_if_corrupt(error):
                raise
        return _invoke(argv)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        return 130
    except Exception as error:
        return _report_failure(error)


def _invoke(argv: list[str]) -> int:
    """Run the command, and return the exit code that it chose with `ctx.exit`, or 0."""
    code = cairn.main(
        argv, prog_name=PROGRAM, complete_var="_GIT_CAIRN_COMPLETE", standalone_mode=False
    )
    return code if isinstance(code, int) else 0


def _report_failure(error: Exception) -> int:
    code = error.exit_code if isinstance(error, CairnError) else 1
    if os.environ.get("CAIRN_DEBUG") and code == 1:
        import traceback

        traceback.print_exception(error)
    if isinstance(error, Rejected):
        lines = [str(problem) for problem in error.problems[:_MAX_PROBLEMS]]
        if len(error.problems) > _MAX_PROBLEMS:
            lines.append(f"… and {len(error.problems) - _MAX_PROBLEMS:,} more")
        click.echo(strip_controls("\n".join(lines)), err=True)
    else:
        click.echo(strip_controls(f"cairn: {describe(error)}"), err=True)
    return code
