"""`git cairn hook NAME`: each name is a module here with a function `run(args)`."""

from __future__ import annotations

import gc
import io
import os
import sys
from importlib import import_module

GIT_HOOKS = ("pre-commit", "post-commit", "post-checkout", "post-merge", "post-rewrite", "pre-push")
# Detached work, which cairn starts itself and which sets its own time limit.
BACKGROUND = ("level", "publish", "fetch", "capture", "history", "embed", "scanner")
_BACKGROUND_SECONDS = 1800
_MODULES = {"level": "catch_up"}


def run(argv: list[str]) -> int:
    """Run a hook, and return 0 unless it returns another code on purpose."""
    name, args = argv[1], argv[2:]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    if name == "agent":
        # It owes its host a valid reply whatever happens, so it stands its own guard.
        import_module("git_cairn.hooks.agent").run(args)
        return 0
    if name not in (*GIT_HOOKS, *BACKGROUND, "probe"):
        print(f"cairn: there is no hook {name!r}; see `git cairn help hook`", file=sys.stderr)
        return 2
    if os.environ.get("CAIRN_HOOK", "").lower() == "off":
        return 0
    from git_cairn.hooks.gate import may_publish, run_git_hook
    from git_cairn.hooks.guard import DEADLINE_SECONDS, guard_hook

    seconds = DEADLINE_SECONDS
    if name in BACKGROUND:
        seconds = _BACKGROUND_SECONDS
        gc.enable()
    with guard_hook(name, seconds=seconds):
        module = _MODULES.get(name, name.replace("-", "_"))
        run_hook = import_module(f"git_cairn.hooks.{module}").run
        if name in GIT_HOOKS:
            return run_git_hook(run_hook, args)
        if name != "publish" or may_publish():
            run_hook(args)
    return 0
