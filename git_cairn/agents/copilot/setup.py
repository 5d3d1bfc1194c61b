"""What `init --for copilot` writes."""

from git_cairn.agents.copilot import HOST
from git_cairn.agents.targets import (
    SHARED_SKILLS,
    TIMEOUT_SECONDS,
    Entry,
    Placement,
    Target,
    make_hook_command,
    make_hooks_part,
    make_server_part,
)

_HOME = ("COPILOT_HOME", "~/.copilot/")


def hook_entry(event: str) -> Entry:
    return {**make_hook_command(HOST, event), "timeoutSec": TIMEOUT_SECONDS}


_HOOKS = make_hooks_part(HOST, hook_entry, versioned=True)

TARGETS = {
    "copilot": Target(
        [
            Placement(_HOOKS, ".github/hooks/cairn.json", "~/.copilot/hooks/cairn.json", _HOME),
            Placement(make_server_part(), ".mcp.json", None),
            Placement(
                make_server_part(type="local", tools=["*"]),
                None,
                "~/.copilot/mcp-config.json",
                _HOME,
            ),
        ],
        SHARED_SKILLS,
    ),
}
