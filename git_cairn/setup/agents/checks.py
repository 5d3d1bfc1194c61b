"""What `doctor` says of the agents that are set up."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple

from git_cairn.agents import hosts
from git_cairn.agents.settings_parts import (
    Hooks,
    JsonServer,
    Part,
    TomlServer,
    get_argv,
    starts_cairn,
)
from git_cairn.agents.targets import PLUGIN
from git_cairn.setup.agents import files, trial
from git_cairn.setup.agents.install import install, mentions_cairn
from git_cairn.setup.agents.targets import TARGETS

_PLAIN_HOOK = re.compile(
    r"git cairn hook agent [a-z]+ (?:session-start|prompt)"
    r"(?: 2>/dev/null \|\| true| 2>\$\{CAIRN_STDERR-/dev/null\}; exit 0)?"
)


class Finding(NamedTuple):
    name: str
    state: Literal["ok", "warn", "fail"]
    detail: str
    remedy: str = ""


def check_agents(root: Path | None) -> list[Finding]:
    """Return a finding for each agent that is set up, in this project or for this user."""
    findings = [finding for name in TARGETS for finding in _check_target(name, root)]
    if not findings:
        detail = f"none is set up; `git cairn init --for {hosts.DEFAULT}` sets one up"
        return [Finding("agents", "ok", detail)]
    return findings + _try_commands(root)


def has_any_agent(root: Path | None) -> bool:
    """Return whether an agent is set up, in this project or for this user."""
    return any(_list_scopes(name, root) or _has_plugin(name) for name in TARGETS)


def _try_commands(root: Path | None) -> list[Finding]:
    """Run the agents' commands with this shell's PATH, and then with a desktop's."""
    commands = _collect_commands(root)
    remedy = "run `git cairn doctor --fix`, or correct the command if you wrote it"
    problem = trial.find_problem(commands, root, os.environ.get("PATH", os.defpath))
    if problem:
        return [Finding("agents", "fail", problem, remedy)]
    problem = trial.find_problem(commands, root, trial.make_desktop_path())
    if problem:
        return [Finding("agents", "warn", f"with a desktop's bare PATH, {problem}", remedy)]
    return []


def _collect_commands(root: Path | None) -> list[trial.Command]:
    """Return the commands to try: a start hook of each set-up, and each MCP entry."""
    commands = []
    for name, target in TARGETS.items():
        scopes = _list_scopes(name, root)
        if _has_plugin(name):
            commands.append(trial.Command.for_server(["git", "cairn", "mcp"]))
        for scope, placement in product(scopes, target.settings):
            path = placement.locate(scope)
            if path and mentions_cairn(path, scope):
                with suppress(ValueError, RecursionError):
                    commands += _read_commands(placement.part, files.read(path), is_users=not scope)
    return list(dict.fromkeys(commands))


def _read_commands(part: Part, text: str, *, is_users: bool) -> list[trial.Command]:
    """Return those of a part's commands that are safe to try.

    Anybody can commit a project's files, so of those only cairn's own wording is run.
    """
    if isinstance(part, Hooks):
        hooks = [hook for hook in part.list_commands(text) if _PLAIN_HOOK.fullmatch(hook)]
        return [trial.Command(hook) for hook in hooks[:1]]
    if isinstance(part, JsonServer | TomlServer):
        argv = part.read_argv(text)
        if argv == get_argv(part.entry) or (is_users and starts_cairn(argv)):
            return [trial.Command.for_server(argv)]
    return []


def _list_scopes(name: str, root: Path | None) -> list[Path | None]:
    """Return where an agent is set up: at the project's root, or None for the user's settings."""
    return [scope for scope in dict.fromkeys((root, None)) if _is_set_up(name, scope)]


def _check_target(name: str, root: Path | None) -> Iterator[Finding]:
    scopes = _list_scopes(name, root)
    has_plugin = _has_plugin(name)
    if has_plugin:
        yield Finding(name, "ok", "set up through the plugin")
    works_everywhere = has_plugin or None in scopes
    for scope in scopes:
        yield _check_scope(name, scope, works_everywhere)


def _check_scope(name: str, scope: Path | None, works_everywhere: bool) -> Finding:
    """Judge one set-up by what `init` would still do to it."""
    target = TARGETS[name]
    command = f"git cairn init --for {name}"
    if scope is None:
        command += " --global"
    pending = install([name], scope, user=scope is None, dry_run=True)
    refused = [outcome.message for outcome in pending if outcome.kind == "refused"]
    if refused:
        cause = refused[0].partition("; ")[0]
        return Finding(name, "fail", f"init {cause}", f"mend it, then run `{command}`")
    missing = [outcome.message for outcome in pending if outcome.kind == "changed"]
    if missing:
        remedy = f"run `{command}` to {missing[0]}"
        return Finding(name, "warn", "set up in part, or by another version", remedy)
    if target.project_limit and not works_everywhere:
        remedy = f"for other folders, install the plugin {PLUGIN} or run `{command} --global`"
        return Finding(name, "warn", target.project_limit, remedy)
    detail = "set up for this project" if scope else "set up for this user"
    if target.choose_advice(scope):
        detail += f"; {target.choose_advice(scope)}"
    return Finding(name, "ok", detail)


def _find_main_settings(name: str, root: Path | None) -> Path | None:
    placements = TARGETS[name].settings
    return placements[0].locate(root) if placements else None


def _is_set_up(name: str, root: Path | None) -> bool:
    path = _find_main_settings(name, root)
    if not (path and mentions_cairn(path, root)):
        return False
    try:
        text = files.read(path)
        return TARGETS[name].settings[0].part.remove_from(text) != text
    except (ValueError, RecursionError):
        return True


def _has_plugin(name: str) -> bool:
    path = _find_main_settings(name, None)
    is_switched_on = TARGETS[name].has_plugin
    if not (is_switched_on and path and mentions_cairn(path, None)):
        return False
    return bool(is_switched_on(path.read_bytes()))
