"""This clone's copy of the shims in `githooks/`, which the line in each hook runs."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from functools import partial
from pathlib import Path

from git_cairn import package_data
from git_cairn.git.repository import Repository
from git_cairn.setup.steps import Step

HOOKS = ("pre-commit", "post-commit", "post-checkout", "post-merge", "post-rewrite", "pre-push")
_FILES = (*HOOKS, "run")
_PROGRAM = "git-cairn"


def get_folder(repo: Repository) -> Path:
    return Path(repo.common_dir, "cairn", "hooks")


def format_path(repo: Repository, path: Path) -> str:
    """Return the path from the work tree's root, if it is inside."""
    if repo.root and path.is_relative_to(repo.root):
        return os.path.relpath(path, repo.root)
    return str(path)


def plan_copy(repo: Repository) -> list[Step]:
    source = Path(package_data.folder("githooks"))
    target = get_folder(repo)
    is_current = all(_is_same_file(source / name, target / name) for name in _FILES)
    if is_current and ((target / _PROGRAM).exists() or not _find_program()):
        return []
    copy = partial(_copy_shims, source, target)
    return [Step(f"copy the shims to {format_path(repo, target)}", copy)]


def plan_undoing(repo: Repository) -> list[Step]:
    target = get_folder(repo)
    if not target.is_dir():
        return []
    return [Step(f"remove {format_path(repo, target)}", partial(shutil.rmtree, target))]


def _is_same_file(source: Path, copy: Path) -> bool:
    return copy.is_file() and copy.read_bytes() == source.read_bytes()


def _copy_shims(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for name in (*_FILES, _PROGRAM):
        (target / name).unlink(missing_ok=True)
    for name in _FILES:
        shutil.copy(source / name, target / name)
    program = _find_program()
    if program:
        (target / _PROGRAM).symlink_to(program)


def _find_program() -> str | None:
    installed = os.path.join(sysconfig.get_path("scripts"), _PROGRAM)
    for path in (sys.argv[0], installed, shutil.which(_PROGRAM) or ""):
        if path.endswith(f"/{_PROGRAM}") and os.path.isfile(path):
            return os.path.abspath(path)
    return None
