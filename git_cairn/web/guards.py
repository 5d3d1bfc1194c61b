"""What a request must pass before any route sees it, and the headers that every answer carries."""

from __future__ import annotations

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from git_cairn.text import one_line
from git_cairn.web import refusals
from git_cairn.web.access import Access

MAX_BODY, MAX_BULK_BODY = 1 << 20, 16 << 20
MAX_ADDRESS = 32_000
_MAX_DISCARDED = 256 << 20
_BULK = ("/api/ingest", "/api/docs", "/api/import")
_TICKET_SECONDS = 30 * 86400
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}


class Foreigners:
    """Refuses a foreign Host (DNS rebinding) or Origin (another site's script), key or no key."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["cache-control"] = (
                    "no-cache" if scope["path"].startswith("/static/") else "no-store"
                )
            await send(message)

        cause = self._objection(Headers(scope=scope))
        return await (refusals.as_json(403, cause) if cause else self._app)(
            scope, receive, hardened
        )

    def _objection(self, headers: Headers) -> str | None:
        host = ", ".join(headers.getlist("host"))
        if not self._access.knows_host(host):
            return f"this server is not {one_line(host, 80)!r}; use 127.0.0.1, or list it in cairn.serve.allowHost"
        for origin in headers.getlist("origin"):
            if not self._access.knows_origin(origin, host):
                return f"requests from {one_line(origin, 80)!r} are refused; list it in cairn.serve.allowOrigin"
        return None


class Gate:
    """Asks for the key, and only then reads the body."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            _check_address(request)
            send = self._admitted(request, send)
            body = await _body(request)
        except HTTPException as refusal:
            return await refusals.answer(request, refusal)(scope, receive, send)
        except ClientDisconnect:
            return None
        if scope["path"].startswith("/api/"):
            # `curl -d` calls JSON a form. No form can bring the key's header, so the label decides nothing.
            MutableHeaders(scope=scope)["content-type"] = "application/json"
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replayed() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replayed, send)

    def _admitted(self, request: Request, send: Send) -> Send:
        access, path = self._access, request.scope["path"]
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        offered = request.headers.get("x-api-key") or (bearer if scheme.lower() == "bearer" else "")
        if access.is_key(offered) or path == "/openapi.json" or path.startswith("/static/"):
            return send
        if refusals.is_page(request):
            offered = request.query_params.get("key", offered)
            if access.is_key(offered):
                return self._with_ticket(request, send)
            if access.is_ticket(request.cookies.get(_cookie_name(request), "")):
                return send
        cause = "that is not this server's key" if offered else "this needs the key"
        remedy = (
            "the one in the link that `git cairn serve` printed"
            if access.generated
            else "CAIRN_API_KEY"
        )
        raise HTTPException(
            401, f"{cause}; send {remedy} in X-API-Key", {"www-authenticate": "Bearer"}
        )

    def _with_ticket(self, request: Request, send: Send) -> Send:
        # Lax, since the bookmarklet opens a page from another site.
        cookie = f"{_cookie_name(request)}={self._access.ticket}; Max-Age={_TICKET_SECONDS}; Path=/; HttpOnly; SameSite=Lax"

        async def ticketed(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        return ticketed


def _cookie_name(request: Request) -> str:
    """By port, so that two repositories can be open at once."""
    port = request.headers["host"].rpartition(":")[2]
    return f"cairn-{port if port.isdecimal() else 'pages'}"


def _check_address(request: Request) -> None:
    path, query = request.scope["path"], request.scope["query_string"]
    if len(path) + len(query) > MAX_ADDRESS:
        raise HTTPException(
            414, f"the address is longer than {MAX_ADDRESS:,} characters; shorten it"
        )
    if "\0" in path or b"%00" in query:
        raise HTTPException(400, "the address holds a NUL byte; remove it")


async def _body(request: Request) -> bytes:
    limit = MAX_BULK_BODY if request.scope["path"] in _BULK else MAX_BODY
    size, body = int(request.headers.get("content-length", 0)), bytearray()
    # Most clients read no answer until they have sent everything, so too large a body is read and thrown away.
    if size <= (limit if "expect" in request.headers else _MAX_DISCARDED):
        size = 0
        async for chunk in request.stream():
            size += len(chunk)
            body += chunk if size <= limit else b""
            if size > _MAX_DISCARDED:
                break
    if size > limit:
        raise HTTPException(413, f"the body is larger than {limit >> 20} MiB; split it")
    return bytes(body)
