"""Declaring a page."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

from fastapi import APIRouter
from starlette.requests import Request
from starlette.responses import Response

from git_cairn.memories import branches
from git_cairn.store import scopes
from git_cairn.store.store import Store
from git_cairn.web import addresses, linker, renderer, stores
from git_cairn.web.params import ALL_BRANCHES

Context = dict[str, Any]
"""The variables of a template."""
Route = TypeVar("Route", bound=Callable[..., Context | Response])
Item = TypeVar("Item")

_MAX_BRANCHES = 300


class Frame:
    """What surrounds every page. The costly parts are worked out only if the template asks."""

    def __init__(self, store: Store, at: str | None) -> None:
        self._store = store
        self.at = at
        """The branch that was picked, if any."""
        self.in_repository = store.in_repository
        self.warnings = list(dict.fromkeys(store.warnings))
        self.name = "Personal"
        self.branch = None
        if store.in_repository:
            self.name = os.path.basename(store.repo.root or store.repo.git_dir)
            self.branch = store.repo.branch or "detached HEAD"

    @cached_property
    def branches(self) -> list[branches.Branch]:
        return branches.list_branches(self._store)[:_MAX_BRANCHES]

    @cached_property
    def scopes(self) -> list[str]:
        return scopes.list_names(self._store)


class Pager(NamedTuple):
    """Which part of a list a page shows."""

    offset: int
    size: int
    total: int
    """The length of the list, or of as much of it as was read."""

    @classmethod
    def within(cls, offset: int, size: int, total: int) -> "Pager":
        """Return a pager for a queue, which falls back to its last page as the queue empties."""
        last_offset = max(total - 1, 0) // size * size
        return cls(min(offset, last_offset), size, total)

    @property
    def end(self) -> int:
        return self.offset + self.size

    def select(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.offset : self.end]


class Pages:
    def __init__(self) -> None:
        self.router = APIRouter(include_in_schema=False)

    def __call__(self, path: str, template: str = "") -> Callable[[Route], Route]:
        """Declare a page. One with no template returns a response of its own."""

        def declare(route: Route) -> Route:
            endpoint = stores.make_endpoint(route, partial(_respond, template))
            self.router.add_api_route(path, endpoint, methods=["GET", "HEAD"])
            return route

        return declare


def _respond(template: str, request: Request, store: Store, result: Context | Response) -> Response:
    if isinstance(result, Response):
        return result
    at = _read_branch(request)
    page = renderer.render_template(request, template, {"frame": Frame(store, at), **result})
    return renderer.make_response(linker.link_names(store, page, at, result.get("session_id")))


def _read_branch(request: Request) -> str | None:
    if not addresses.follows_branch(request.scope["path"]):
        return None
    if request.query_params.get("all_branches", "").lower() in ("1", "true", "on", "yes"):
        return ALL_BRANCHES
    return request.query_params.get("at") or None
