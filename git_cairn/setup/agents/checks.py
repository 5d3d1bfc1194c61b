"""What `doctor` says of the agents that are set up."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from git_cairn.agents import hosts
from git_cairn.agents.targets import PLUGIN
from git_cairn.setup.agents import files
from git_cairn.setup.agents.install import install, mentions_cairn
from git_cairn.setup.agents.targets import TARGETS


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
    if not shutil.which("git-cairn"):
        detail = "hooks cannot find git-cairn"
        findings.append(Finding("agents", "fail", detail, "add its folder to PATH"))
    return findings


def _check_target(name: str, root: Path | None) -> Iterator[Finding]:
    # A scope is the project's root, or None for the user's own settings.
    scopes = [scope for scope in dict.fromkeys((root, None)) if _is_set_up(name, scope)]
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
    if target.advice:
        detail += f"; {target.advice}"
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
