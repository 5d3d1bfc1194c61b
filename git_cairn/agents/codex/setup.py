"""What `init --for codex` writes."""

from git_cairn.agents.codex import HOST
from git_cairn.agents.settings_parts import MarkedBlock, TomlServer
from git_cairn.agents.targets import (
    INSTRUCTIONS,
    SHARED_SKILLS,
    STDIO,
    Entry,
    Placement,
    Target,
    make_hook_handler,
    make_hooks_part,
)

_HOME = ("CODEX_HOME", "~/.codex/")


def _make_entry(event: str) -> Entry:
    return {"hooks": [make_hook_handler(HOST, event)]}


TARGETS = {
    "codex": Target(
        [
            Placement(
                make_hooks_part(HOST, _make_entry), HOST.project_hooks, "~/.codex/hooks.json", _HOME
            ),
            Placement(TomlServer(STDIO), ".codex/config.toml", "~/.codex/config.toml", _HOME),
        ],
        SHARED_SKILLS,
        advice="Codex skips hooks until you trust the project and approve them with /hooks",
    ),
    # Many hosts read a project's AGENTS.md, but the user's own is Codex's.
    "agents-md": Target(
        [Placement(MarkedBlock(INSTRUCTIONS), "AGENTS.md", "~/.codex/AGENTS.md", _HOME)]
    ),
}
