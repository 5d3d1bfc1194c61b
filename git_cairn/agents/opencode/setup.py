"""What `init --for opencode` writes."""

from pathlib import Path

from git_cairn.agents.opencode import HOST
from git_cairn.agents.settings_parts import JsonServer, Plugin
from git_cairn.agents.targets import SHARED_SKILLS, Placement, Target

_HOME = ("XDG_CONFIG_HOME", "~/.config/")
_PLUGIN = Plugin(Path(__file__).with_name("plugin.js").read_text(encoding="utf-8"))
_ENTRY = {"type": "local", "command": ["git", "cairn", "mcp"]}
_SERVER = JsonServer("mcp", _ENTRY, trailing_commas=True)

TARGETS = {
    "opencode": Target(
        [
            Placement(_PLUGIN, HOST.project_hooks, "~/.config/opencode/plugins/cairn.js", _HOME),
            Placement(_SERVER, "opencode.json", "~/.config/opencode/opencode.json", _HOME),
        ],
        SHARED_SKILLS,
    ),
}
