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

_NAME = r"[a-z0-9_.-]+|\[[0-9a-f:.]+\]"
_AUTHORITY = rf"({_NAME})(?::\d{{1,5}})?"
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
        """For a server that listens on `address`."""
        given = settings.text("api.key").strip()
        if not re.fullmatch(r"[ -~]*", given):
            raise CairnError(
                "CAIRN_API_KEY has to fit in an HTTP header; use only ASCII letters, digits and signs"
            )
        hosts = [_host(typed) for typed in _listed(settings, "serve.allowHost")]
        return cls(
            key=given or secrets.token_urlsafe(24),
            generated=not given,
            hosts=frozenset((*_LOOPBACK, in_url(address).lower(), *hosts)),
            origins=tuple(_origin(typed) for typed in _listed(settings, "serve.allowOrigin")),
            beyond_loopback=not _is_loopback(address),
        )

    @property
    def ticket(self) -> str:
        """What a browser's cookie holds. Cookies go to every port of a host, so it is not the key and cannot write."""
        return hmac.new(self.key.encode(), b"pages", "sha256").hexdigest()

    def is_key(self, offered: str) -> bool:
        return _same(offered.strip(), self.key)

    def is_ticket(self, offered: str) -> bool:
        return _same(offered, self.ticket)

    def knows_host(self, header: str) -> bool:
        """Any port will do, since tunnels and containers change it. DNS cannot rebind a bare address."""
        found = re.fullmatch(_AUTHORITY, header.lower())
        return bool(
            found and (found[1] in self.hosts or (self.beyond_loopback and _address(found[1])))
        )

    def knows_origin(self, origin: str, host: str) -> bool:
        return origin.lower() in (
            f"http://{host.lower()}",
            f"https://{host.lower()}",
            *self.origins,
        )


def in_url(address: str) -> str:
    return f"[{address}]" if ":" in address else address


def _same(offered: str, wanted: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), wanted.encode())


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name.lower() == "localhost"


def _listed(settings: Settings, key: str) -> list[str]:
    return " ".join(settings.all(key)).lower().replace(",", " ").split()


def _host(typed: str) -> str:
    if found := re.fullmatch(_AUTHORITY, typed):
        return found[1]
    raise CairnError(
        f"cairn.serve.allowHost is {typed!r}; set it to one host name, such as devbox.example.com"
    )


def _origin(typed: str) -> str:
    if not re.fullmatch(rf"[a-z][a-z0-9+.-]*://{_AUTHORITY}/?", typed):
        raise CairnError(
            f"cairn.serve.allowOrigin is {typed!r}; set it to one origin, such as https://wiki.example.com"
        )
    # A browser leaves the default port out of the header.
    return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", typed.removesuffix("/"))
