"""Why memories that may well exist are not seen from here. An empty answer gives these reasons."""

import os
import shlex
from collections.abc import Iterator

from git_cairn.errors import CairnError
from git_cairn.git import remotes
from git_cairn.git.repository import Repository, survey
from git_cairn.store import failures
from git_cairn.store.ledger.locations import FETCHED, SEEN
from git_cairn.store.queries import sync as queries
from git_cairn.store.store import Store
from git_cairn.text import one_line, pluralize

_MAX_SUBMODULES = 10


def add_reasons(store: Store, answer: str) -> str:
    """Return an empty answer, such as "no match", with any reason for which it may mislead."""
    return "; ".join([answer, *_iter_reasons(store)])


def _iter_reasons(store: Store) -> Iterator[str]:
    if not store.in_repository:
        yield "outside a git repository only personal memories are seen"
        return
    yield from _iter_neighbours(store.repo)
    if queries.list_incomplete(store):
        yield "this partial clone lacks some memories, which `git cairn sync` fetches"
    unknown = queries.count_unknown(store)
    if unknown:
        yield f"{pluralize(unknown, 'record')} of a newer format cannot be read; upgrade git-cairn"
    if not any(ref.startswith((FETCHED, SEEN)) for ref in store.index.refs):
        yield from _iter_unfetched(store)


def _iter_neighbours(repo: Repository) -> Iterator[str]:
    """Name the repository around this one, and its submodules, if they have memories."""
    if not repo.root:
        return
    parent = _find_with_memories(repo, os.path.dirname(repo.root))
    if parent:
        kind = "a submodule of" if _is_submodule(repo) else "a repository of its own inside"
        yield f"this is {kind} a parent project that has memories: {_suggest_command(parent)}"
    for path in _list_submodules(repo):
        child = _find_with_memories(repo, os.path.join(repo.root, path))
        if child:
            yield f"the submodule {one_line(path, 60)} has its own: {_suggest_command(child)}"


def _iter_unfetched(store: Store) -> Iterator[str]:
    failure = failures.load_last(store.home, "sync")
    if failure:
        yield f"nothing could be fetched ({failure})"
    names = {endpoint.remote for endpoint in remotes.list_endpoints(store.repo.git).values()}
    # A fork has none of its upstream's refs, and a renamed remote is no longer asked.
    for name in sorted(names - {store.settings.remote})[:1]:
        yield f"the team's may be on {name}: `git cairn sync {shlex.quote(name)} --fetch-only`"


def _find_with_memories(repo: Repository, folder: str) -> str | None:
    """Return the root of another repository at or around this folder, if it has any records."""
    try:
        other, _, refs = survey(folder)
    except (CairnError, OSError):
        return None
    if other is None or os.path.samefile(other.common_dir, repo.common_dir):
        return None
    has_private = os.path.isdir(os.path.join(other.common_dir, "cairn", "private.git"))
    return other.root if refs or has_private else None


def _is_submodule(repo: Repository) -> bool:
    return bool(repo.git.maybe("rev-parse", "--show-superproject-working-tree"))


def _list_submodules(repo: Repository) -> list[str]:
    if not (repo.root and os.path.isfile(os.path.join(repo.root, ".gitmodules"))):
        return []
    listing = repo.git.fields("ls-files", "-z", "--stage")
    paths = [item.partition("\t")[2] for item in listing if item.startswith("160000 ")]
    return paths[:_MAX_SUBMODULES]


def _suggest_command(root: str) -> str:
    return f"`git -C {one_line(shlex.quote(root))} cairn list`"
