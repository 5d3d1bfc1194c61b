"""Taking this machine's paths out of what may leave it."""

from __future__ import annotations

import ntpath
import os
import posixpath
import re
from collections.abc import Callable

from git_cairn.sessions.checkouts import make_project
from git_cairn.sessions.session import Session
from git_cairn.store.store import Store
from git_cairn.text import make_folder_pattern
from git_cairn.transcripts.project import make_relative

_PATH_START = r"(?<![\w.~-])"
_NAME_END = r"(?![\w-])"
_ANY_HOME = r"(?:/(?:home|Users)/[^/\s`'\"]+|[A-Za-z]:[\\/]+Users[\\/]+[^\\/\s`'\"]+)"
_OUTSIDE = r"[/\\~]|[A-Za-z]:|\.\."


def make_rewriter(store: Store, session: Session) -> Callable[[str], str]:
    """Return a function that makes a text's paths relative to their work tree, or to `~`."""
    project = make_project(store)
    roots = {*project.roots, project.find_root(session.cwd) or session.cwd or ""} - {"", "/"}
    longest_first = sorted(roots, key=len, reverse=True)
    any_root = "|".join(map(make_folder_pattern, longest_first)) or "(?!)"
    root = re.compile(
        rf"{_PATH_START}(?:{any_root})(?:(?P<separator>(?:/|\\{{1,2}})(?=[\w.]))|{_NAME_END})"
    )
    own_home = make_folder_pattern(os.path.expanduser("~"))
    # One's own comes first, since on Windows its name often has a space.
    home = re.compile(rf"{_PATH_START}(?:{own_home}(?=[/\\])|{_ANY_HOME}|{own_home}{_NAME_END})")

    def rewrite_root(match: re.Match[str]) -> str:
        return "" if match["separator"] else "."

    def rewrite_paths(text: str) -> str:
        return home.sub("~", root.sub(rewrite_root, text))

    return rewrite_paths


def list_repository_files(store: Store, session: Session) -> list[str]:
    """Return the files that a session edited inside the repository, from its root."""
    project = make_project(store)
    cwd = session.cwd or ""
    session_root = project.find_root(cwd) or session.cwd
    files = []
    for path in session.files:
        if cwd.startswith("/"):
            path = posixpath.normpath(posixpath.join(cwd, path))
        elif ntpath.splitdrive(cwd)[0]:
            path = ntpath.normpath(ntpath.join(cwd, path))
        relative = make_relative(project.find_root(path) or session_root, path)
        if not re.match(_OUTSIDE, relative):
            files.append(relative)
    return list(dict.fromkeys(files))
