"""Who may be answered: the key, and the names under which this server may be reached."""

from __future__ import annotations

import hmac
import ipaddress
import re
import secrets
from dataclasses import dataclass
from typing import Self

from git_cairn.errors import CairnError
from git_cairn.git.settings import Settings

KEY_ACCEPTED = "cairn.key_accepted"
"""Set in a request's scope if its address holds the right key, which the browser then keeps."""

_HOST_NAME = r"[a-z0-9_.-]+|\[[0-9a-f:.]+\]"
_AUTHORITY = rf"({_HOST_NAME})(?::\d{{1,5}})?"
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


@dataclass(frozen=True)
class Access:
    key: str
    generated: bool
    hosts: frozenset[str]
    origins: tuple[str, ...]
    """Other sites whose scripts may call the API."""
    beyond_loopback: bool

    @classmethod
    def configured(cls, settings: Settings, address: str) -> Self:
        """Return the access to a server that listens on `address`."""
        key = settings.text("api.key").strip()
        if not re.fullmatch(r"[ -~]*", key):
            raise CairnError(
                "CAIRN_API_KEY has to fit in an HTTP header;"
                " use only ASCII letters, digits and signs"
            )
        hosts = [_parse_host(typed) for typed in read_list(settings, "serve.allowHost")]
        origins = [_parse_origin(typed) for typed in read_list(settings, "serve.allowOrigin")]
        return cls(
            key=key or secrets.token_urlsafe(24),
            generated=not key,
            hosts=frozenset((*_LOOPBACK, in_url(address).lower(), *hosts)),
            origins=tuple(origins),
            beyond_loopback=not _is_loopback(address),
        )

    @property
    def ticket(self) -> str:
        """What a browser's cookie holds.

        Cookies go to every port of a host, so it is not the key and cannot write.
        """
        return hmac.new(self.key.encode(), b"pages", "sha256").hexdigest()

    def is_key(self, offered: str) -> bool:
        return _is_same_secret(offered.strip(), self.key)

    def is_ticket(self, offered: str) -> bool:
        return _is_same_secret(offered, self.ticket)

    def knows_host(self, header: str) -> bool:
        """Say whether a Host header names this server.

        Any port will do, since tunnels and containers change it. DNS cannot rebind a bare address.
        """
        match = re.fullmatch(_AUTHORITY, header.lower())
        if match is None:
            return False
        if match[1] in self.hosts:
            return True
        return self.beyond_loopback and _parse_ip_address(match[1]) is not None

    def knows_origin(self, origin: str, host: str) -> bool:
        own_origins = (f"http://{host.lower()}", f"https://{host.lower()}")
        return origin.lower() in (*own_origins, *self.origins)


def in_url(address: str) -> str:
    """Return an address as a URL spells it, which for IPv6 is in brackets."""
    return f"[{address}]" if ":" in address else address


def read_list(settings: Settings, key: str) -> list[str]:
    """Return the words of a setting that may be repeated, or hold several with commas between."""
    return " ".join(settings.all(key)).lower().replace(",", " ").split()


def _is_same_secret(offered: str, wanted: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), wanted.encode())


def _parse_ip_address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _parse_ip_address(name)
    if address is None:
        return name.lower() == "localhost"
    return address.is_loopback


def _parse_host(typed: str) -> str:
    match = re.fullmatch(_AUTHORITY, typed)
    if match is None:
        raise CairnError(
            f"cairn.serve.allowHost is {typed!r};"
            " set it to one host name, such as devbox.example.com"
        )
    return match[1]


def _parse_origin(typed: str) -> str:
    if not re.fullmatch(rf"[a-z][a-z0-9+.-]*://{_AUTHORITY}/?", typed):
        raise CairnError(
            f"cairn.serve.allowOrigin is {typed!r};"
            " set it to one origin, such as https://wiki.example.com"
        )
    # A browser leaves the default port out of the header.
    return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", typed.removesuffix("/"))
