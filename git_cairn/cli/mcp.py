"""`mcp`."""

from __future__ import annotations

import os

import click

from git_cairn.git.repository import survey
from git_cairn.store.modes import NOTHING, needs


@click.command()
@click.option(
    "--tools",
    multiple=True,
    metavar="SETS",
    help="Optional tool sets to add, separated by commas, or all. The default is cairn.mcp.tools.",
)
@click.option(
    "--repo",
    "folders",
    multiple=True,
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="Serve this repository instead of the current one; may be repeated.",
)
@click.option(
    "--read-only", is_flag=True, help="Refuse every write, whatever the work tree's mode."
)
@needs(NOTHING)
def mcp(tools: tuple[str, ...], folders: tuple[str, ...], read_only: bool) -> None:
    """Serve memory to an agent or editor over MCP.

    It speaks on stdin and stdout, and is meant to be started by the client; `git cairn init --for
    AGENT` arranges that.
    """
    from git_cairn.mcp.server import build
    from git_cairn.search import model_server

    surroundings = survey(next(iter(folders), None))
    sets = list(tools or surroundings.settings.all("mcp.tools"))
    # An editor that is opened above several repositories starts its server in none of them.
    if surroundings.repository is None:
        sets.append("repos")
    if surroundings.settings.has_model:
        model_server.start()
    build(sets, _name_folders(folders), read_only=read_only).run()


def _name_folders(folders: tuple[str, ...]) -> dict[str, str]:
    """Return each folder by its last component or, where that is taken, by its whole path."""
    named: dict[str, str] = {}
    for folder in dict.fromkeys(folders):
        name = os.path.basename(folder)
        if name in named:
            name = folder
        named[name] = folder
    return named
