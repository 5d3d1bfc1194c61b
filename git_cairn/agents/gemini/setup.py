"""What `init --for gemini` writes."""

from git_cairn.agents.gemini import HOST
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


def _make_entry(event: str) -> Entry:
    handler = {**make_hook_command(HOST, event), "timeout": TIMEOUT_SECONDS * 1000}
    if event == "pre-compact":
        # The automatic one fires on every turn, before Gemini knows whether it will compress.
        return {"matcher": "manual", "hooks": [handler]}
    return {"hooks": [handler]}


# The variable stands for the home folder, and Gemini looks for the shared skills there too.
_HOME = ("GEMINI_CLI_HOME", "~/")
_USER_SETTINGS = "~/.gemini/settings.json"

TARGETS = {
    "gemini": Target(
        [
            Placement(
                make_hooks_part(HOST, _make_entry), HOST.project_hooks, _USER_SETTINGS, _HOME
            ),
            Placement(make_server_part(), HOST.project_hooks, _USER_SETTINGS, _HOME),
        ],
        SHARED_SKILLS,
        skills_moved_by=_HOME,
        project_advice="Gemini CLI skips these hooks and the server until you trust the folder",
    ),
}
