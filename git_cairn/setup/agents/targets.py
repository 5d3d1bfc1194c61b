"""All that `init --for` can set up: the hosts, and the editors that only start the MCP server."""

from git_cairn.agents import hosts
from git_cairn.agents.settings_parts import JsonServer
from git_cairn.agents.targets import STDIO, Placement, Target

_EDITORS = {
    "vscode": Target(
        [
            Placement(
                JsonServer("servers", {"type": "stdio", **STDIO}, trailing_commas=True),
                ".vscode/mcp.json",
                None,
            )
        ],
        paste_into='the file that "MCP: Open User Configuration" opens',
    ),
    "zed": Target(
        [
            Placement(
                JsonServer("context_servers", STDIO, trailing_commas=True),
                ".zed/settings.json",
                "~/.config/zed/settings.json",
                ("XDG_CONFIG_HOME", "~/.config/"),
            )
        ]
    ),
    "windsurf": Target(paste_into="Windsurf's mcp_config.json"),
    "cline": Target(paste_into="cline_mcp_settings.json (MCP Servers, Configure)"),
}


def _collect_targets() -> dict[str, Target]:
    """Returns the hosts themselves first, as the help lists them."""
    offered: dict[str, Target] = {}
    for name in hosts.NAMES:
        offered |= hosts.load_part(name, "setup").TARGETS
    return {name: offered[name] for name in hosts.NAMES} | offered | _EDITORS


TARGETS = _collect_targets()
NAMES = tuple(TARGETS)
