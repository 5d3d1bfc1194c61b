"""Keeping the model loaded in a process that runs anyway, for hooks, which start anew each time.

One such process serves all of a user's repositories. It listens on loopback, and answers only
those who can read its token. A hook that gets no answer loads the model itself.
"""

from __future__ import annotations

import json
import os
import secrets
import socketserver
import threading
from contextlib import closing, suppress

from git_cairn import system
from git_cairn.records.format import JsonObject
from git_cairn.search import hub, model_client
from git_cairn.store.index import database

MAX_REQUEST_BYTES = 2**20


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__((model_client.LOOPBACK, 0), _Handler)
        self.greeting = secrets.token_hex(16)
        self.token = secrets.token_hex(16)
        self.turn = threading.Lock()

    def handle_error(self, request: object, client_address: object) -> None:
        """Stay silent. The client does the work itself, and so meets the error too."""


class _Handler(socketserver.StreamRequestHandler):
    server: _Server
    timeout = 5

    def handle(self) -> None:
        self.wfile.write(f"{self.server.greeting}\n".encode())
        token = self.rfile.readline(100).strip()
        if not secrets.compare_digest(token, self.server.token.encode()):
            return
        request = json.loads(self.rfile.readline(MAX_REQUEST_BYTES))
        with self.server.turn:
            answer = _answer(request)
        self.wfile.write(f"{json.dumps(answer)}\n".encode())


def start() -> None:
    """Serve from a thread. If another process does so already, take over when that one ends."""
    threading.Thread(target=_serve, daemon=True).start()


def _serve() -> None:
    with suppress(OSError):
        os.makedirs(hub.locate_cache(), exist_ok=True)
        with system.hold_lock(model_client.locate_lock()), _Server() as server:
            port = server.server_address[1]
            address = {"port": port, "greeting": server.greeting, "token": server.token}
            data = json.dumps(address).encode()
            system.write_atomically(model_client.locate_address(), data, mode=0o600)
            server.serve_forever(poll_interval=3600)


def _answer(request: JsonObject) -> list[str] | list[int]:
    from git_cairn.search import encoders, vector_index

    if "texts" in request:
        vectors = encoders.embed(request["folder"], request["graph"], request["texts"])
        return [vector.hex() for vector in vectors]
    queries = [bytes.fromhex(query) for query in request["queries"]]
    with closing(database.connect(request["index"], nonblocking=True)) as db:
        return vector_index.find_nearest(
            db, request["index"], request["fingerprint"], queries, request["count"]
        )
