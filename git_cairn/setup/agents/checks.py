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


def checks(root: Path | None) -> list[Finding]:
    found = [finding for name in TARGETS for finding in _target(name, root)]
    if not found:
        return [
            Finding(
                "agents",
                "ok",
                f"none is set up; `git cairn init --for {hosts.DEFAULT}` sets one up",
            )
        ]
    if not shutil.which("git-cairn"):
        found.append(
            Finding("agents", "fail", "hooks cannot find git-cairn", "add its folder to PATH")
        )
    return found


def _first_file(name: str, root: Path | None) -> Path | None:
    return next((placement.locate(root) for placement in TARGETS[name].settings), None)


def _is_set_up(name: str, root: Path | None) -> bool:
    path = _first_file(name, root)
    if not (path and mentions_cairn(path, root)):
        return False
    try:
        text = files.read(path)
        return TARGETS[name].settings[0].part.remove_from(text) != text
    except (ValueError, RecursionError):
        return True


def _has_plugin(name: str) -> bool:
    path, is_switched_on = _first_file(name, None), TARGETS[name].has_plugin
    return bool(
        is_switched_on and path and mentions_cairn(path, None) and is_switched_on(path.read_bytes())
    )


def _target(name: str, root: Path | None) -> Iterator[Finding]:
    scopes = [scope for scope in dict.fromkeys((root, None)) if _is_set_up(name, scope)]
    plugin = _has_plugin(name)
    if plugin:
        yield Finding(name, "ok", "set up through the plugin")
    for scope in scopes:
        command = f"git cairn init --for {name}{'' if scope else ' --global'}"
        pending = install([name], scope, user=not scope, dry_run=True)
        if refused := [outcome.message for outcome in pending if outcome.kind == "refused"]:
            yield Finding(
                name,
                "fail",
                f"init {refused[0].partition('; ')[0]}",
                f"mend it, then run `{command}`",
            )
        elif missing := [outcome.message for outcome in pending if outcome.kind == "changed"]:
            yield Finding(
                name,
                "warn",
                "set up in part, or by another version",
                f"run `{command}` to {missing[0]}",
            )
        elif TARGETS[name].project_limit and not plugin and None not in scopes:
            limit = TARGETS[name].project_limit
            yield Finding(
                name,
                "warn",
                limit,
                f"for other folders, install the plugin {PLUGIN} or run `{command} --global`",
            )
        else:
            advice = f"; {TARGETS[name].advice}" if TARGETS[name].advice else ""
            yield Finding(
                name, "ok", f"set up for {'this project' if scope else 'this user'}{advice}"
            )
