"""Letting `git cairn` work where `git-cairn` is not on PATH, as for a desktop program.

The agents' files are committed, so they cannot name a path. Git runs an alias only when it finds
no program of that name, so an alias `cairn` costs nothing otherwise, and serves hooks, MCP
entries and the agent's own shell alike. It reads the program's folder from one file of the
user's, which `installation.py` keeps right for all clones at once.
"""

import os
import shlex
from functools import partial

from git_cairn.git.process import Git, clean_environment
from git_cairn.setup import installation
from git_cairn.setup.steps import Step

_KEY = "alias.cairn"
_MARK = "!: added by git cairn init;"
_USUAL_FOLDERS = "$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin"


def plan_alias(root: str | None) -> list[Step]:
    """Plan the alias in the config of the clone at `root` or, with none, in the user's."""
    steps = []
    current = _read_alias(root) or _read_alias(None)
    wanted = _make_alias()
    if current != wanted and (current is None or current.startswith(_MARK)):
        message = f"let agents run git cairn where it is not on PATH ({_KEY})"
        steps.append(Step(message, partial(_run_config, root, _KEY, wanted)))
    if not installation.is_recorded():
        steps.append(Step("note where git-cairn is installed", installation.record_folder))
    return steps


def plan_undoing(root: str | None) -> list[Step]:
    current = _read_alias(root)
    if current is None or not current.startswith(_MARK):
        return []
    return [Step(f"remove {_KEY}", partial(_run_config, root, "--unset", _KEY))]


def _make_alias() -> str:
    record = shlex.quote(installation.locate_record())
    commands = (
        # Git starts an alias at the root of the work tree, and in a linked one sets GIT_DIR.
        'cd "./$GIT_PREFIX" && unset GIT_DIR GIT_WORK_TREE GIT_PREFIX',
        # On Windows, `pwd` spells the drive without the colon that would split PATH.
        f'{{ read -r folder <{record} && folder=$(cd "$folder" && pwd); }} 2>/dev/null',
        f'PATH="$PATH${{folder:+:$folder}}:{_USUAL_FOLDERS}"',
        "exec git-cairn",
    )
    return f"{_MARK} {'; '.join(commands)}"


def _read_alias(root: str | None) -> str | None:
    return _make_git(root).maybe("config", _choose_scope(root), "--get", _KEY)


def _run_config(root: str | None, *arguments: str) -> None:
    _make_git(root).run("config", _choose_scope(root), *arguments)


def _make_git(root: str | None) -> Git:
    return Git(root or os.curdir, clean_environment())


def _choose_scope(root: str | None) -> str:
    return "--local" if root else "--global"
