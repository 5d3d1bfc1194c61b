"""What `init --for claude` writes."""

from git_cairn.agents.claude import HOST
from git_cairn.agents.targets import (
    PLUGIN,
    Entry,
    Placement,
    Target,
    make_hook_handler,
    make_hooks_part,
    make_server_part,
)

_HOME = ("CLAUDE_CONFIG_DIR", "~/.claude/")


def _make_entry(event: str) -> Entry:
    return {"hooks": [make_hook_handler(HOST, event)]}


def _has_plugin(settings: bytes) -> bool:
    return f'"{PLUGIN}":true'.encode() in b"".join(settings.split())


TARGETS = {
    "claude": Target(
        [
            Placement(
                make_hooks_part(HOST, _make_entry),
                HOST.project_hooks,
                "~/.claude/settings.json",
                _HOME,
            ),
            Placement(
                make_server_part(), ".mcp.json", "~/.claude.json", ("CLAUDE_CONFIG_DIR", "~/")
            ),
        ],
        (".claude/skills", "~/.claude/skills"),
        skills_moved_by=_HOME,
        has_plugin=_has_plugin,
        project_limit="Claude Code reads .claude/settings.json only when it is started at the root",
    ),
    "claude-desktop": Target(
        paste_into="claude_desktop_config.json (Settings, Developer, Edit Config)"
    ),
}
