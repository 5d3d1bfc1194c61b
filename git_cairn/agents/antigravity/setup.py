"""What `init --for antigravity` writes."""

from git_cairn.agents.antigravity import HOST
from git_cairn.agents.targets import (
    Entry,
    Placement,
    Target,
    make_hook_handler,
    make_hooks_part,
    make_server_part,
)


def _make_entry(event: str) -> Entry:
    handler = make_hook_handler(HOST, event)
    if event == "post-tool":
        return {"matcher": "*", "hooks": [handler]}
    return handler


TARGETS = {
    "antigravity": Target(
        [
            Placement(
                make_hooks_part(HOST, _make_entry, "cairn"),
                HOST.project_hooks,
                "~/.gemini/config/hooks.json",
            ),
            Placement(
                make_server_part(), ".agents/mcp_config.json", "~/.gemini/config/mcp_config.json"
            ),
        ],
        (".agents/skills", "~/.gemini/config/skills"),
    ),
}
