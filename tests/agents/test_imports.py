"""Imports are most of a hook's time, so each one that a hook gains has to be chosen."""

import json
import re
import sys

import pytest

from tests.agents.conftest import HANDOFF
from tests.agents.hosts import payload

FLOOR = "import json, sqlite3, subprocess"
LIBRARY = {
    "__future__",
    "typing",
    "contextlib",
    "importlib",
    "zlib",
    "fcntl",
    "gc",
    "encodings",
    "math",
    "datetime",
}
CORE = {"__main__", "errors", "system", "text", "when", "records", "git", "store", "agents"}
ALWAYS = CORE | {"hooks", "context", "memories"}

# For each event: what it may add from the standard library, from cairn, and how many of cairn's
# modules in all.
ALLOWED = {
    "prompt": (set(), {"search", "code", "history"}, 85),
    "post-tool": ({"shlex"}, {"transcripts", "code", "history", "search"}, 83),
    "session-start": ({"hashlib"}, {"handoffs", "sessions", "sync", "code"}, 78),
    "stop": (set(), {"sync"}, 52),
    "session-end": (set(), {"sync", "sessions"}, 55),
}


def imported(repo, *argv, stdin=""):
    log = repo.run(sys.executable, "-X", "importtime", *argv, stdin=stdin).stderr
    return set(re.findall(r"(?m)^import time: +\d+ \| +\d+ \| +(\S+)$", log))


@pytest.mark.parametrize("event", ALLOWED)
def test_a_hook_imports_only_what_is_listed(repo, known, event):
    repo.cairn("handoff", "save", "--no-gh", stdin=HANDOFF)
    # New commits are indexed once, by whichever hook or command comes first.
    repo.cairn("context", "--prompt", "index the history")
    fields = {"prompt": "When is a token revoked, and is it retried?", "read": "src/gateway.py"}
    sent = json.dumps(
        payload("claude", repo, "one", transcript_path=str(repo.path / "README.md"), **fields)
    )
    added = imported(
        repo, "-m", "git_cairn", "hook", "agent", "claude", event, stdin=sent
    ) - imported(repo, "-c", FLOOR)
    ours = {name.removeprefix("git_cairn.") for name in added if name.startswith("git_cairn.")}
    theirs = {
        name.partition(".")[0] for name in added if not name.startswith(("git_cairn", "_", "runpy"))
    }
    library, packages, most = ALLOWED[event]
    assert theirs - LIBRARY - library == set()
    assert {name.partition(".")[0] for name in ours} - ALWAYS - packages == set()
    assert 20 < len(ours) <= most


def test_no_named_tuple_on_the_prompts_path_has_annotations_to_compile(repo):
    """The first `compile()` of a process builds every class of the syntax tree."""
    spy = (
        "import sys, typing\n"
        "typing.ForwardRef.__init__ = lambda self, text, *a, **k: sys.exit(f'{text} is a string')\n"
        "import git_cairn.hooks.agent, git_cairn.context.turn, git_cairn.search.prompt_match"
    )
    repo.run(sys.executable, "-c", spy)


def test_a_hook_loads_only_the_dialect_of_the_host_that_calls(repo):
    sent = json.dumps(payload("gemini", repo, "one", prompt="When is a token revoked?"))
    log = repo.run(
        sys.executable, "-v", "-m", "git_cairn", "hook", "agent", "gemini", "prompt", stdin=sent
    ).stderr
    assert set(re.findall(r"(?m)^import 'git_cairn\.agents\.(\S+)'", log)) == {
        "hosts",
        "dialect",
        "gemini",
    }
