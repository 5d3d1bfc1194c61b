"""Taking this machine's paths out of what may leave it."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable

from git_cairn.sessions.checkouts import work_trees
from git_cairn.sessions.session import Session
from git_cairn.store.store import Store
from git_cairn.transcripts.project import Project, make_relative

_A_HOME = r"(?<![\w.~-])(?:/(?:home|Users)/[^/\s`'\"]+|[A-Za-z]:\\Users\\[^\\\s`'\"]+)"


def portable(store: Store, session: Session) -> Callable[[str], str]:
    """Paths in a work tree become relative to its root, and a home folder becomes `~`."""
    roots = {*_project(store).roots, _root(store, session)} - {None, "", "/"}
    names = "|".join(map(re.escape, sorted(filter(None, roots), key=len, reverse=True))) or "(?!)"
    inside = re.compile(rf"(?<![\w.~-])(?:{names})(?:([/\\](?=[\w.]))|(?![\w-]))")
    home = re.compile(rf"{_A_HOME}|(?<![\w.~-]){re.escape(os.path.expanduser('~'))}(?![\w-])")
    return lambda text: home.sub("~", inside.sub(lambda found: "" if found[1] else ".", text))


def files_from_root(store: Store, session: Session) -> list[str]:
    """The files that it edited inside the repository."""
    project, root, found = _project(store), _root(store, session), []
    cwd = session.cwd or ""
    for path in session.files:
        whole = posixpath.normpath(posixpath.join(cwd, path)) if cwd.startswith("/") else path
        relative = make_relative(project.root_of(whole) or root, whole)
        if not re.match(r"[/\\~]|[A-Za-z]:|\.\.", relative):
            found.append(relative)
    return list(dict.fromkeys(found))


def _project(store: Store) -> Project:
    return Project(work_trees(store.repo) if store.in_repository else ())


def _root(store: Store, session: Session) -> str | None:
    return _project(store).root_of(session.cwd) or session.cwd
