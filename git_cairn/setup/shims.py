"""This clone's copy of the shims in `githooks/`, which the line in each hook runs."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from functools import partial
from pathlib import Path

from git_cairn import package_data, system
from git_cairn.errors import describe
from git_cairn.git.process import clean_environment
from git_cairn.git.repository import Repository
from git_cairn.setup.steps import Step
from git_cairn.text import one_line

HOOKS = ("pre-commit", "post-commit", "post-checkout", "post-merge", "post-rewrite", "pre-push")
_FILES = ("run", *HOOKS)
_PROGRAM = "git-cairn"
_PROBE_SECONDS = 20
# It stands in for the link to the program where there are no symbolic links.
_FORWARDER_START = "#!/bin/sh\nexec "
_FORWARDER_END = ' "$@"\n'


def get_folder(repo: Repository) -> Path:
    return Path(repo.common_dir, "cairn", "hooks")


def format_path(repo: Repository, path: Path) -> str:
    """Return the path from the work tree's root, if it is inside."""
    if repo.root and path.is_relative_to(repo.root):
        return system.make_git_path(path, repo.root)
    return str(path)


def plan_copy(repo: Repository) -> list[Step]:
    """Return the step after which the shims are this release's, and lead to this installation."""
    program = _find_program()
    is_linked = program is None or _follow_link(repo) == Path(program).resolve()
    if is_linked and are_current(repo):
        return []
    copy = partial(_copy_shims, get_folder(repo), program)
    return [Step(f"copy the shims to {format_path(repo, get_folder(repo))}", copy)]


def mend_shims(repo: Repository) -> None:
    """Bring the shims up to this release. A link that still leads to a program is left as it is."""
    has_link = _follow_link(repo).exists()
    program = None if has_link else _find_program()
    if program or not are_current(repo):
        _copy_shims(get_folder(repo), program)


def are_complete(repo: Repository) -> bool:
    return all((get_folder(repo) / name).is_file() for name in _FILES)


def are_current(repo: Repository) -> bool:
    source = Path(package_data.folder("githooks"))
    return all(_is_same_file(source / name, get_folder(repo) / name) for name in _FILES)


def try_shims(repo: Repository, search_path: str) -> str | None:
    """Start cairn as a hook would with this PATH, and return what is wrong, if anything."""
    env = {**clean_environment(), "PATH": search_path}
    env.pop("CAIRN_HOOK", None)
    script = '. "$0"; run probe; printf %s "$said"'
    shell = shlex.join(["sh", "-c", script])
    try:
        done = subprocess.run(
            system.make_shell_command(shell, (get_folder(repo) / "run").as_posix()),
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PROBE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"the hooks cannot start git-cairn ({describe(error)})"
    if done.stdout.startswith("cairn: "):
        return None
    last_words = done.stdout.strip().rpartition("\n")[2]
    if last_words:
        return f"the hooks cannot start git-cairn ({one_line(last_words, 200)})"
    return "the hooks cannot find git-cairn"


def plan_undoing(repo: Repository) -> list[Step]:
    target = get_folder(repo)
    if not target.is_dir():
        return []
    return [Step(f"remove {format_path(repo, target)}", partial(shutil.rmtree, target))]


def _is_same_file(source: Path, copy: Path) -> bool:
    return copy.is_file() and copy.read_bytes() == source.read_bytes()


def _copy_shims(target: Path, program: str | None) -> None:
    source = Path(package_data.folder("githooks"))
    target.mkdir(parents=True, exist_ok=True)
    # A shim may be running, and `run` goes first because the others call it.
    for name in _FILES:
        system.write_atomically(target / name, (source / name).read_bytes(), 0o755)
    if program:
        _make_link(target / _PROGRAM, program)


def _make_link(link: Path, program: str) -> None:
    link.unlink(missing_ok=True)
    # Windows runs a program by the ending of its name, which the link lacks.
    if sys.platform != "win32":
        with suppress(OSError):
            link.symlink_to(program)
            return
    script = _FORWARDER_START + shlex.quote(Path(program).as_posix()) + _FORWARDER_END
    system.write_atomically(link, os.fsencode(script), 0o755)


def _follow_link(repo: Repository) -> Path:
    """Return the program that the shims fall back on, which may be gone."""
    link = get_folder(repo) / _PROGRAM
    if link.is_file() and not link.is_symlink():
        script = os.fsdecode(link.read_bytes())
        with suppress(ValueError):
            [program] = shlex.split(
                script.removeprefix(_FORWARDER_START).removesuffix(_FORWARDER_END)
            )
            return Path(program).resolve()
    return link.resolve()


def _find_program() -> str | None:
    name = f"{_PROGRAM}.exe" if sys.platform == "win32" else _PROGRAM
    installed = os.path.join(sysconfig.get_path("scripts"), name)
    for path in (sys.argv[0], installed, shutil.which(_PROGRAM) or ""):
        if os.path.normcase(path).endswith(os.sep + name) and os.path.isfile(path):
            return os.path.abspath(path)
    return None
