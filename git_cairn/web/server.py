"""Listening, and running the application until it is interrupted."""

from __future__ import annotations

import errno
import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from git_cairn.errors import CairnError

_SPARE_PORTS = 20
_LAST_PORT = 65535


def listen(address: str, port: int, *, or_next: bool = False) -> socket.socket:
    """Open a port or, with `or_next`, the first free one from there on."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    last = min(port + _SPARE_PORTS, _LAST_PORT) if or_next else port
    for candidate in range(port, last + 1):
        try:
            listener = socket.create_server((address, candidate), family=family)
        except (OSError, TypeError) as error:
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
                raise CairnError(
                    f"cannot listen on {address} port {port}: {cause}; check --host and --port"
                ) from None
        else:
            # asyncio sets this only on sockets of its own making. Without it, each answer waits
            # 40 ms for an ACK.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise CairnError(
        f"port {port} is in use; choose another with --port, or any free one with --port 0"
    )


def run(app: ASGIApp, listener: socket.socket, ready: Callable[[], None]) -> None:
    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                ready()

    # An access log would hold the key of the first link.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=2,
    )
    Server(config).run([listener])
