"""What `init --for cursor` writes."""

from git_cairn.agents.cursor import HOST
from git_cairn.agents.targets import (
    SHARED_SKILLS,
    Entry,
    Placement,
    Target,
    hook_handler,
    hooks_part,
    server_part,
)


def hook_entry(event: str) -> Entry:
    return hook_handler(HOST, event)


# Cursor does not start a server in the project's folder.
_SERVER = server_part(type="stdio", args=["-C", "${workspaceFolder}", "cairn", "mcp"])

TARGETS = {
    "cursor": Target(
        [
            Placement(
                hooks_part(HOST, hook_entry, versioned=True),
                ".cursor/hooks.json",
                "~/.cursor/hooks.json",
            ),
            Placement(_SERVER, ".cursor/mcp.json", "~/.cursor/mcp.json"),
        ],
        SHARED_SKILLS,
    ),
}
