"""What `--about` is given: a path or a glob, as it is typed."""

from __future__ import annotations

import os.path
import re

from git_cairn import system
from git_cairn.code.anchors import specs
from git_cairn.code.anchors.files import Files, WorkTree
from git_cairn.code.anchors.paths import is_trackable, join_path
from git_cairn.errors import Rejected, make_rejection
from git_cairn.records import patterns
from git_cairn.text import one_line

MAX_LENGTH = 1000
_MAX_ALTERNATIVES = 50
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def read(typed: str, files: Files) -> list[str]:
    """Return the stored patterns for one that was typed. Raises Rejected.

    A path must exist. A glob need not match anything yet.
    """
    if not typed.strip() or len(typed) > MAX_LENGTH or not typed.isprintable():
        raise _make_refusal(
            "this is no path; give a file, a folder or a glob such as 'src/**/*.sql'"
        )
    return [_read_one(alternative, files) for alternative in _expand_braces(typed)]


def matches_any(pattern: str, files: Files) -> bool:
    """Return whether the pattern covers some file, or names something that git ignores."""
    if not patterns.is_glob(pattern):
        return _exists(pattern, files)
    return any(patterns.covers(pattern, path) for path in files.list_paths())


def _expand_braces(typed: str) -> list[str]:
    """Return `*.ts` and `*.tsx` for `*.{ts,tsx}`."""
    pending = [typed]
    expanded = []
    while pending:
        text = pending.pop(0)
        braces = _BRACES.search(text)
        if braces is None:
            expanded.append(text)
            continue
        before = text[: braces.start()]
        after = text[braces.end() :]
        pending += [before + choice + after for choice in braces[1].split(",")]
        if len(pending) + len(expanded) > _MAX_ALTERNATIVES:
            raise _make_refusal(f"{typed} stands for more than {_MAX_ALTERNATIVES} patterns")
    return expanded


def _read_one(typed: str, files: Files) -> str:
    path = files.repo.path_from_root(typed)
    if not is_trackable(path):
        raise _make_refusal(f"{typed} is git's own, not code; give a path in the work tree")
    if _exists(path, files):
        if isinstance(files, WorkTree):
            return files.resolve_symlinks(path) or path
        return path
    if not patterns.is_glob(path):
        # This raises for a path that is absent, and suggests the nearest.
        spec = specs.read(typed, files)
        raise _make_refusal(f"--about takes whole files; give {spec.path}, or use --on {typed}")
    if typed.startswith("!"):
        raise _make_refusal("a glob cannot leave files out; name those to which the memory applies")
    if "/" not in typed.rstrip("/") and not typed.startswith("**"):
        # As in `.gitignore`, a lone name matches at any depth.
        folder, _, name = path.rpartition("/")
        return join_path(folder or ".", f"**/{name}")
    return path


def _exists(path: str, files: Files) -> bool:
    if isinstance(files, WorkTree) and os.path.lexists(system.locate_git_path(files.git.cwd, path)):
        return True
    return bool(files.get_blob(path) or files.list_blobs(path))


def _make_refusal(message: str) -> Rejected:
    return make_rejection("about", one_line(message))
