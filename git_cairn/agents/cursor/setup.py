"""What `init --for cursor` writes."""

from git_cairn.agents.cursor import HOST
from git_cairn.agents.targets import (
    SHARED_SKILLS,
    Entry,
    Placement,
    Target,
    make_hook_handler,
    make_hooks_part,
    make_server_part,
)


def _make_entry(event: str) -> Entry:
    return make_hook_handler(HOST, event)


# Cursor does not start a server in the project's folder.
_SERVER = make_server_part(type="stdio", args=["-C", "${workspaceFolder}", "cairn", "mcp"])

TARGETS = {
    "cursor": Target(
        [
            Placement(
                make_hooks_part(HOST, _make_entry, versioned=True),
                HOST.project_hooks,
                "~/.cursor/hooks.json",
            ),
            Placement(_SERVER, ".cursor/mcp.json", "~/.cursor/mcp.json"),
        ],
        SHARED_SKILLS,
    ),
}
