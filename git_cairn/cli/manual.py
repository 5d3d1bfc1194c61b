"""`help`, `completion`, and the help of `hook`."""

from __future__ import annotations

import os

import click

from git_cairn import package_data
from git_cairn.agents import hosts
from git_cairn.agents.dialect import EVENTS
from git_cairn.cli.catalogue import LIST_ALL, describe_unknown
from git_cairn.store.modes import NOTHING, needs


@click.command("help")
@click.argument("names", nargs=-1, metavar="[COMMAND]")
@click.option("-a", "--all", "list_all", is_flag=True, help="List every command.")
@click.pass_context
@needs(NOTHING)
def help_(ctx: click.Context, names: tuple[str, ...], list_all: bool) -> None:
    """Explain a command."""
    ctx.meta[LIST_ALL] = list_all
    ctx = ctx.find_root()
    for name in names:
        command = None
        if isinstance(ctx.command, click.Group):
            command = ctx.command.get_command(ctx, name)
        if command is None:
            raise click.UsageError(describe_unknown(" ".join(names)), ctx.find_root())
        ctx = click.Context(command, ctx, name)
    click.echo(ctx.get_help())


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@needs(NOTHING)
def completion(shell: str) -> None:
    """Print the script that completes `git cairn` in a shell.

    \b
    bash, zsh:  eval "$(git cairn completion bash)"    in ~/.bashrc; zsh in ~/.zshrc
    fish:       git cairn completion fish | source     in config.fish
    """
    path = os.path.join(package_data.folder("completions"), f"git-cairn.{shell}")
    with open(path, encoding="utf-8") as script:
        click.echo(script.read(), nl=False)


_HOOK_HELP = f"""Run as a git hook or an agent's hook; `init` sets these up.

NAME is pre-commit, post-commit, post-checkout, post-merge, post-rewrite or pre-push, followed by
git's own arguments; or `agent AGENT EVENT`, with the host's JSON on stdin. AGENT is
{", ".join(hosts.NAMES[:-1])} or {hosts.NAMES[-1]}. EVENT is
{", ".join(EVENTS[:-1])} or {EVENTS[-1]}.
"""


@click.command(help=_HOOK_HELP)
@click.argument("name", metavar="NAME [ARGS]")
@needs(NOTHING)
def hook(name: str) -> None:
    # A hook that has a name never gets as far as click.
    raise click.UsageError(f"there is no hook {name!r}")
