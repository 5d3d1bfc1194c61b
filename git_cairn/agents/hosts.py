"""The list of hosts, and loading the parts of one. A part is imported only when it is asked for.

A host is a package here. Its `__init__` has `HOST`, a `dialect.Host`, and must stay cheap to
import. Its parts, of which only the first is required, are:

    setup.py         `TARGETS`, by name: what `init --for` writes (`targets.Target`)
    transcripts.py   `HISTORY`: where its conversations are, and their readers (`history.History`)
    program.py       `AGENT`: how `invoke` runs it (`program.Agent`)
    notes.py         `find_files` and `parse`: its own notes on a project, for `import --from`
"""

import os
from importlib import import_module
from typing import Any

# Each host, the variable that its shell tool sets, and its rank. A host that runs inside another,
# or imitates it, has both variables set, and the lowest rank wins. These stand here so that a
# command can tell without loading any host.
_HOSTS = {
    "claude": ("CLAUDECODE", 7),
    "codex": ("CODEX_THREAD_ID", 1),
    "cursor": ("CURSOR_AGENT", 2),
    "gemini": ("GEMINI_CLI", 4),
    "antigravity": ("ANTIGRAVITY_AGENT", 3),
    "copilot": ("COPILOT_CLI", 5),
    "opencode": ("OPENCODE", 6),
}
NAMES = tuple(_HOSTS)
DEFAULT = NAMES[0]
"""The host that examples and advice name."""


def load_part(name: str, part: str) -> Any:
    return import_module(f"{__package__}.{name}.{part}")


def list_hosts_with(part: str) -> tuple[str, ...]:
    """Return the names of the hosts that have this part. It imports none of them."""
    folder = os.path.dirname(__file__)
    return tuple(name for name in NAMES if os.path.exists(os.path.join(folder, name, f"{part}.py")))


def detect() -> str | None:
    """Return the name of the host in whose shell this process runs."""
    ranked = [(rank, name) for name, (variable, rank) in _HOSTS.items() if os.environ.get(variable)]
    return min(ranked)[1] if ranked else None
