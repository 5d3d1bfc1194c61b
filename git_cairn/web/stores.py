"""Giving a route the store, for as long as it runs, if the mode lets its caller in."""

from __future__ import annotations

import inspect
import re
import sqlite3
from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from git_cairn.errors import WrongUsage
from git_cairn.store import modes
from git_cairn.store.index.database import discard_if_corrupt
from git_cairn.store.store import Store

Respond = Callable[[Request, Store, Any], Response]
"""Makes the response out of what a route returned."""

_REQUEST = inspect.Parameter("request", inspect.Parameter.KEYWORD_ONLY, annotation=Request)


def make_endpoint(route: Callable[..., Any], respond: Respond) -> Callable[..., Response]:
    """Wrap a route for FastAPI, which is not to see its first parameter, the store."""
    _, *parameters = inspect.signature(route, eval_str=True).parameters.values()
    wants_request = any(parameter.name == "request" for parameter in parameters)
    if not wants_request:
        parameters.append(_REQUEST)

    def run_route(request: Request, arguments: dict[str, Any]) -> Response:
        if wants_request:
            arguments = {**arguments, "request": request}
        # It is opened for each request, since the branch, the settings and the ledgers all change
        # under a running server.
        with Store.open(request.app.state.folder) as store:
            store.agent = _read_agent(request) or store.settings.text("agent") or None
            store.session = None
            default_need = modes.READ if request.method in ("GET", "HEAD") else modes.WRITE
            modes.check(store.agent, store.mode, modes.find_need(route, arguments, default_need))
            return respond(request, store, route(store, **arguments))

    def endpoint(request: Request, **arguments: Any) -> Response:
        try:
            return run_route(request, arguments)
        except sqlite3.DatabaseError as error:
            if not discard_if_corrupt(error):
                raise
        return run_route(request, arguments)

    endpoint.__name__ = route.__name__.rstrip("_")
    endpoint.__doc__ = route.__doc__
    endpoint.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return endpoint


def _read_agent(request: Request) -> str:
    name = request.headers.get("x-cairn-agent", "")
    if not re.fullmatch(r"[\w.-]{0,40}", name, re.ASCII):
        raise WrongUsage(
            "X-Cairn-Agent must be up to 40 letters, digits, dots, hyphens and underscores"
        )
    return name
