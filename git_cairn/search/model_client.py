"""Asking the process that keeps the model loaded, if one is running: see `model_server.py`."""

import json
import os
from typing import Any

from git_cairn import __version__, system
from git_cairn.records.format import JsonObject
from git_cairn.search import hub

LOOPBACK = "127.0.0.1"
# A server that was suspended with its agent still accepts a connection, but sends no greeting.
_GREETING_SECONDS = 0.2
_ANSWER_SECONDS = 2.0


class NoAnswer(Exception):
    """There is no server, or it could not do the work."""


def locate_address() -> str:
    """Return the path of the file with the server's port and token. Only its owner can read it."""
    return os.path.join(hub.locate_cache(), f"server-{__version__}.json")


def locate_lock() -> str:
    """Return the path of the lock that the server holds for as long as it lives."""
    return f"{locate_address()}.lock"


def ask(request: JsonObject) -> Any:
    # Another program may have taken the port of a server that has ended, and must be sent nothing.
    if not system.is_locked(locate_lock()):
        raise NoAnswer
    import socket

    try:
        with open(locate_address(), "rb") as file:
            address = json.load(file)
        with socket.socket() as connection, connection.makefile("rb") as replies:
            connection.settimeout(_GREETING_SECONDS)
            connection.connect((LOOPBACK, address["port"]))
            if replies.readline(100).strip() != address["greeting"].encode():
                raise NoAnswer
            connection.settimeout(_ANSWER_SECONDS)
            connection.sendall(f"{address['token']}\n{json.dumps(request)}\n".encode())
            return json.loads(replies.readline())
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise NoAnswer from error
