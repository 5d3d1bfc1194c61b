"""Declaring a page."""

import os
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, TypeVar

from fastapi import APIRouter
from starlette.requests import Request
from starlette.responses import Response

from git_cairn.memories import branches
from git_cairn.store import scopes
from git_cairn.store.store import Store
from git_cairn.web import renderer, stores

Facts = dict[str, Any]
Route = TypeVar("Route", bound=Callable[..., Facts | Response])
_MAX_BRANCHES = 300


class Frame:
    """What surrounds every page. Each part is worked out only if the template asks."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.in_repository = store.in_repository
        self.name = (
            os.path.basename(store.repo.root or store.repo.git_dir)
            if self.in_repository
            else "Personal"
        )
        self.branch = (store.repo.branch or "detached HEAD") if self.in_repository else None
        self.warnings = list(dict.fromkeys(store.warnings))

    @cached_property
    def branches(self) -> list[branches.Branch]:
        return branches.list_branches(self._store)[:_MAX_BRANCHES]

    @cached_property
    def scopes(self) -> list[str]:
        return scopes.list_names(self._store)


class Pages:
    def __init__(self) -> None:
        self.router = APIRouter(include_in_schema=False)

    def __call__(self, path: str, template: str) -> Callable[[Route], Route]:
        def declare(route: Route) -> Route:
            self.router.add_api_route(
                path, stores.bound(route, partial(_finish, template)), methods=["GET", "HEAD"]
            )
            return route

        return declare


def _finish(template: str, request: Request, store: Store, facts: Facts | Response) -> Response:
    if isinstance(facts, Response):
        return facts
    return renderer.html(request, template, {"frame": Frame(store), **facts})
