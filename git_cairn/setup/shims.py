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
_FILES, _PROGRAM = (*HOOKS, "run"), "git-cairn"


def folder(repo: Repository) -> Path:
    return Path(repo.common_dir, "cairn", "hooks")


def shown(repo: Repository, path: Path) -> str:
    return (
        os.path.relpath(path, repo.root)
        if repo.root and path.is_relative_to(repo.root)
        else str(path)
    )


def steps(repo: Repository) -> list[Step]:
    source, target = Path(package_data.folder("githooks")), folder(repo)
    current = all(
        (target / name).is_file() and (target / name).read_bytes() == (source / name).read_bytes()
        for name in _FILES
    )
    if current and ((target / _PROGRAM).exists() or not _program()):
        return []
    return [Step(f"copy the shims to {shown(repo, target)}", partial(_copy, source, target))]


def undoing_steps(repo: Repository) -> list[Step]:
    target = folder(repo)
    return (
        [Step(f"remove {shown(repo, target)}", partial(shutil.rmtree, target))]
        if target.is_dir()
        else []
    )


def _copy(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for name in (*_FILES, _PROGRAM):
        (target / name).unlink(missing_ok=True)
    for name in _FILES:
        shutil.copy(source / name, target / name)
    if program := _program():
        (target / _PROGRAM).symlink_to(program)


def _program() -> str | None:
    places = (
        sys.argv[0],
        os.path.join(sysconfig.get_path("scripts"), _PROGRAM),
        shutil.which(_PROGRAM) or "",
    )
    return next(
        (
            os.path.abspath(path)
            for path in places
            if path.endswith(f"/{_PROGRAM}") and os.path.isfile(path)
        ),
        None,
    )
