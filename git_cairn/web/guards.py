"""What a request must pass before any route sees it, and the headers that every answer carries."""

from __future__ import annotations

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from git_cairn.text import one_line
from git_cairn.web import refusals
from git_cairn.web.access import KEY_ACCEPTED, Access

MAX_BODY = 1 << 20
MAX_BULK_BODY = 16 << 20
MAX_ADDRESS = 32_000
_MAX_DISCARDED = 256 << 20
_BULK_PATHS = ("/api/ingest", "/api/docs", "/api/import")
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


class HostGuard:
    """Refuses a foreign Host (DNS rebinding) or Origin (another site's script), key or no key."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        caching = "no-cache" if scope["path"].startswith("/static/") else "no-store"
        send = _add_headers(send, {**_HEADERS, "cache-control": caching})
        objection = self._find_objection(Headers(scope=scope))
        if objection:
            return await refusals.Refusal(403, objection).as_response()(scope, receive, send)
        return await self._app(scope, receive, send)

    def _find_objection(self, headers: Headers) -> str | None:
        host = ", ".join(headers.getlist("host"))
        if not self._access.knows_host(host):
            return (
                f"this server is not {one_line(host, 80)!r};"
                " use 127.0.0.1, or list it in cairn.serve.allowHost"
            )
        for origin in headers.getlist("origin"):
            if not self._access.knows_origin(origin, host):
                return (
                    f"requests from {one_line(origin, 80)!r} are refused;"
                    " list it in cairn.serve.allowOrigin"
                )
        return None


class KeyGuard:
    """Asks for the key, and only then reads the body."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            _check_address(request)
            send = _add_headers(send, self._admit(request))
            body = await _read_body(request)
        except HTTPException as error:
            return await refusals.answer_error(request, error)(scope, receive, send)
        except ClientDisconnect:
            return None
        if scope["path"].startswith("/api/"):
            # `curl -d` calls JSON a form. No form can bring the key's header, so the label decides
            # nothing.
            MutableHeaders(scope=scope)["content-type"] = "application/json"
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay_body() -> Message:
            if unread:
                return unread.pop()
            return await receive()

        return await self._app(scope, replay_body, send)

    def _admit(self, request: Request) -> dict[str, str]:
        """Refuse a request that lacks the key. Return the headers to add to the response."""
        path = request.scope["path"]
        offered = _read_key_header(request)
        if self._access.is_key(offered) or path == "/openapi.json" or path.startswith("/static/"):
            return {}
        if refusals.is_page(request):
            offered = request.query_params.get("key", offered)
            if self._access.is_key(offered):
                request.scope[KEY_ACCEPTED] = True
                return {"set-cookie": self._format_cookie(request)}
            if self._access.is_ticket(request.cookies.get(_name_cookie(request), "")):
                return {}
        cause = "that is not this server's key" if offered else "this needs the key"
        key = "CAIRN_API_KEY"
        if self._access.generated:
            key = "the one in the link that `git cairn serve` printed"
        challenge = {"www-authenticate": "Bearer"}
        raise HTTPException(401, f"{cause}; send {key} in X-API-Key", challenge)

    def _format_cookie(self, request: Request) -> str:
        # Lax, since the bookmarklet opens a page from another site.
        attributes = f"Max-Age={_TICKET_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
        return f"{_name_cookie(request)}={self._access.ticket}; {attributes}"


def _add_headers(send: Send, headers: dict[str, str]) -> Send:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(headers)
        await send(message)

    return send_with_headers


def _read_key_header(request: Request) -> str:
    if request.headers.get("x-api-key"):
        return request.headers["x-api-key"]
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""


def _name_cookie(request: Request) -> str:
    """Name the cookie by the port, so that two repositories can be open at once."""
    port = request.headers["host"].rpartition(":")[2]
    return f"cairn-{port}" if port.isdecimal() else "cairn-pages"


def _check_address(request: Request) -> None:
    path, query = request.scope["path"], request.scope["query_string"]
    if len(path) + len(query) > MAX_ADDRESS:
        raise HTTPException(
            414, f"the address is longer than {MAX_ADDRESS:,} characters; shorten it"
        )
    if "\0" in path or b"%00" in query:
        raise HTTPException(400, "the address holds a NUL byte; remove it")


async def _read_body(request: Request) -> bytes:
    limit = MAX_BULK_BODY if request.scope["path"].startswith(_BULK_PATHS) else MAX_BODY
    too_large = HTTPException(413, f"the body is larger than {limit >> 20} MiB; split it")
    # Most clients read no answer until they have sent everything, so too large a body is read and
    # thrown away. One that sends `Expect` is waiting for an answer.
    read_limit = limit if "expect" in request.headers else _MAX_DISCARDED
    if int(request.headers.get("content-length", 0)) > read_limit:
        raise too_large
    size = 0
    body = bytearray()
    async for chunk in request.stream():
        size += len(chunk)
        if size <= limit:
            body += chunk
        elif size > _MAX_DISCARDED:
            break
    if size > limit:
        raise too_large
    return bytes(body)
