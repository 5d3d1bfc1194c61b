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


def hook_entry(event: str) -> Entry:
    handler = {**make_hook_command(HOST, event), "timeout": TIMEOUT_SECONDS * 1000}
    if event == "pre-compact":
        # The automatic one fires on every turn, before Gemini knows whether it will compress.
        return {"matcher": "manual", "hooks": [handler]}
    return {"hooks": [handler]}


TARGETS = {
    "gemini": Target(
        [
            Placement(
                make_hooks_part(HOST, hook_entry),
                ".gemini/settings.json",
                "~/.gemini/settings.json",
            ),
            Placement(make_server_part(), ".gemini/settings.json", "~/.gemini/settings.json"),
        ],
        SHARED_SKILLS,
    ),
}
