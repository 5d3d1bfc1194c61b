"""The application: the guards, then the API, MCP and the pages."""

from __future__ import annotations

import os

from fastapi import FastAPI, Security
from fastapi.security import APIKeyHeader
from mcp.server.transport_security import TransportSecuritySettings
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.staticfiles import StaticFiles

from git_cairn import __version__
from git_cairn.git.settings import Settings
from git_cairn.mcp.server import build as build_mcp
from git_cairn.web import guards, refusals
from git_cairn.web.access import Access, read_list
from git_cairn.web.api import docs, exchange, inbox, knowledge, memories, overview, work
from git_cairn.web.pages import health, queues, reference, search
from git_cairn.web.pages import knowledge as knowledge_pages
from git_cairn.web.pages import memories as memory_pages
from git_cairn.web.pages import overview as overview_pages
from git_cairn.web.pages import work as work_pages

_API = (
    memories.route,
    inbox.route,
    overview.route,
    docs.route,
    knowledge.task_route,
    knowledge.thinking_route,
    work.handoff_route,
    work.session_route,
    exchange.route,
)
_PAGES = (
    search.page,
    memory_pages.page,
    queues.page,
    health.page,
    overview_pages.page,
    knowledge_pages.page,
    work_pages.page,
    reference.page,
)
# FastAPI only describes the key; `KeyGuard` checks it.
_KEY = Security(APIKeyHeader(name="X-API-Key", scheme_name="key", auto_error=False))


def build(folder: str, settings: Settings, access: Access) -> FastAPI:
    """Return the application that serves the repository whose root is `folder`."""
    tool_sets = read_list(settings, "mcp.tools")
    mcp = build_mcp(tool_sets, {os.path.basename(folder): folder})
    # The guards check Host and Origin for /mcp too, by the user's settings.
    unguarded = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    mcp_routes = mcp.streamable_http_app(json_response=True, transport_security=unguarded).routes
    app = FastAPI(
        title="git cairn",
        version=__version__,
        summary="Project memory kept in git.",
        # FastAPI's own pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        routes=list(mcp_routes),
        lifespan=lambda _: mcp.session_manager.run(),
        middleware=_list_middleware(access),
    )
    app.state.folder = folder
    for routes in _API:
        app.include_router(routes.router, dependencies=[_KEY])
    for pages in _PAGES:
        app.include_router(pages.router)
    app.mount("/static", StaticFiles(directory=os.path.join(os.path.dirname(__file__), "static")))
    for kind in (*refusals.FORESEEN, Exception):
        app.add_exception_handler(kind, refusals.answer_error)
    return app


def _list_middleware(access: Access) -> list[Middleware]:
    """Return the guards. CORS stands between them, since a browser's preflight brings no key."""
    cors = Middleware(
        CORSMiddleware,
        allow_origins=access.origins,
        allow_methods=("GET", "POST", "PATCH", "DELETE"),
        allow_headers=("*",),
        expose_headers=("X-Cairn-Warnings", "X-Cairn-Report", "Mcp-Session-Id"),
    )
    middleware = [Middleware(guards.HostGuard, access)]
    if access.origins:
        middleware.append(cors)
    middleware.append(Middleware(guards.KeyGuard, access))
    return middleware
