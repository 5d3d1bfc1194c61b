"""What `init --for copilot` writes."""

from git_cairn.agents.copilot import HOST
from git_cairn.agents.targets import (
    SHARED_SKILLS,
    TIMEOUT_SECONDS,
    Entry,
    Placement,
    Target,
    hook_command,
    hooks_part,
    server_part,
)

_HOME = ("COPILOT_HOME", "~/.copilot/")


def hook_entry(event: str) -> Entry:
    return {**hook_command(HOST, event), "timeoutSec": TIMEOUT_SECONDS}


_HOOKS = hooks_part(HOST, hook_entry, versioned=True)

TARGETS = {
    "copilot": Target(
        [
            Placement(_HOOKS, ".github/hooks/cairn.json", "~/.copilot/hooks/cairn.json", _HOME),
            Placement(server_part(), ".mcp.json", None),
            Placement(
                server_part(type="local", tools=["*"]), None, "~/.copilot/mcp-config.json", _HOME
            ),
        ],
        SHARED_SKILLS,
    ),
}
