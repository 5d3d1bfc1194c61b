"""`mcp`."""

from __future__ import annotations

import os

import click

from git_cairn.git.repository import survey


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
def mcp(tools: tuple[str, ...], folders: tuple[str, ...]) -> None:
    """Serve memory to an agent or editor over MCP.

    It speaks on stdin and stdout, and is meant to be started by the client; `git cairn init --for AGENT` arranges that.
    """
    from git_cairn.mcp.server import build

    typed = tools or survey(folders[0] if folders else None).settings.all("mcp.tools")
    places: dict[str, str] = {}
    for folder in dict.fromkeys(folders):
        places[folder if os.path.basename(folder) in places else os.path.basename(folder)] = folder
    build(",".join(typed).lower().replace(",", " ").split(), places).run()
