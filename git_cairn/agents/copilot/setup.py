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


def _make_entry(event: str) -> Entry:
    return {**make_hook_command(HOST, event), "timeoutSec": TIMEOUT_SECONDS}


_HOOKS = make_hooks_part(HOST, _make_entry, versioned=True)

TARGETS = {
    "copilot": Target(
        [
            Placement(_HOOKS, HOST.project_hooks, "~/.copilot/hooks/cairn.json", _HOME),
            Placement(make_server_part(), ".mcp.json", None),
            Placement(
                make_server_part(type="local", tools=["*"]),
                None,
                "~/.copilot/mcp-config.json",
                _HOME,
            ),
        ],
        SHARED_SKILLS,
        project_advice=(
            "Copilot silently skips a project's hooks and MCP servers until you trust the folder; "
            "start `copilot` here once, and have it remember your answer"
        ),
    ),
}
