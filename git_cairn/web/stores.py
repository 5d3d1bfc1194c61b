"""Giving a route the store, for as long as it runs."""

from __future__ import annotations

import inspect
import re
import sqlite3
from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from git_cairn.errors import WrongUsage
from git_cairn.store.index.database import discard_if_corrupt
from git_cairn.store.store import Store

Finish = Callable[[Request, Store, Any], Response]
"""Makes the answer out of what a route returned."""


def bound(route: Callable[..., Any], finish: Finish) -> Callable[..., Response]:
    """The route as FastAPI wants it: its first parameter, the store, is taken off its signature."""
    own = list(inspect.signature(route, eval_str=True).parameters.values())[1:]
    wants_request = any(parameter.name == "request" for parameter in own)

    def run(request: Request, arguments: dict[str, Any]) -> Response:
        # Opened for each request, since the branch, the settings and the ledgers all change under a running server.
        with Store.open(request.app.state.folder) as store:
            store.agent, store.session = (
                _agent(request) or store.settings.text("agent") or None,
                None,
            )
            return finish(
                request,
                store,
                route(store, **arguments, **({"request": request} if wants_request else {})),
            )

    def call(request: Request, **arguments: Any) -> Response:
        try:
            return run(request, arguments)
        except sqlite3.DatabaseError as error:
            if not discard_if_corrupt(error):
                raise
        return run(request, arguments)

    added = (
        []
        if wants_request
        else [inspect.Parameter("request", inspect.Parameter.KEYWORD_ONLY, annotation=Request)]
    )
    call.__name__, call.__doc__ = route.__name__.rstrip("_"), route.__doc__
    call.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    return call


def _agent(request: Request) -> str:
    name = request.headers.get("x-cairn-agent", "")
    if not re.fullmatch(r"[\w.-]{0,40}", name, re.ASCII):
        raise WrongUsage(
            "X-Cairn-Agent must be up to 40 letters, digits, dots, hyphens and underscores"
        )
    return name
