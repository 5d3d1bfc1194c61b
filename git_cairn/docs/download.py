"""Fetching a web page, from public addresses alone where the URL is not the user's own."""

from __future__ import annotations

import socket
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv6Address, ip_address, ip_network
from typing import NamedTuple

import httpx

from git_cairn import __version__
from git_cairn.docs.page_text import MAX_BYTES
from git_cairn.errors import CairnError, make_rejection
from git_cairn.text import decode, one_line

SECONDS, MAX_REDIRECTS = 30, 5
Allowed = Callable[[str], bool]

_HTML, _TEXT = (
    ("text/html", "application/xhtml+xml", ""),
    ("text/plain", "text/markdown", "text/x-markdown"),
)
_HEADERS = {
    "User-Agent": f"git-cairn/{__version__}",
    "Accept": "text/html, text/*;q=0.8",
    "Accept-Encoding": "gzip",
}
_GLOBAL_UNICAST, _NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
# Early releases of Python 3.11 call most of the first global. The second is Azure's own, inside each machine.
_SPECIAL = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


class Fetched(NamedTuple):
    content: str | bytes
    """Bytes where the server names no encoding: a page may name its own."""
    is_html: bool

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else decode(self.content)


def is_public(address: str) -> bool:
    """An IPv6 address that stands for an IPv4 one is judged as that."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if inner := ip.ipv4_mapped or ip.sixtofour or (ip in _NAT64 and ip_address(ip.packed[12:])):
            return is_public(str(inner))
        return ip.is_global and ip in _GLOBAL_UNICAST
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _SPECIAL)


def fetch(typed: str, allowed: Allowed | None) -> Fetched:
    """With `allowed`, every hop connects to an address that has passed it, and through no proxy."""
    deadline = time.monotonic() + SECONDS
    try:
        url = httpx.URL(typed)
        for _ in range(MAX_REDIRECTS + 1):
            # A client for each hop, so that a connection verified for one name never serves another.
            with httpx.Client(
                trust_env=allowed is None, timeout=SECONDS / 2, headers=_HEADERS
            ) as client:
                response = _send(client, url, allowed)
                if not response.has_redirect_location:
                    return _content(response, deadline)
                url = url.join(response.headers["location"])
    except (httpx.InvalidURL, UnicodeError) as error:
        raise make_rejection(
            "url", f"this is not a valid URL ({one_line(str(error), 100)})"
        ) from None
    except (httpx.HTTPError, OSError, zlib.error) as error:
        cause = one_line(str(error), 200) or type(error).__name__
        raise CairnError(
            f"could not fetch {one_line(typed, 200)}: {cause}; check it, or add its text"
        ) from None
    raise CairnError(
        f"{one_line(typed, 200)} redirects more than {MAX_REDIRECTS} times; give the page's own URL"
    )


def _send(client: httpx.Client, url: httpx.URL, allowed: Allowed | None) -> httpx.Response:
    if (
        url.scheme not in ("http", "https")
        or not url.host
        or url.userinfo
        or not 0 <= (url.port or 0) < 65536
    ):
        raise make_rejection(
            "url", "give an http or https URL, with no user name or password in it"
        )
    if allowed is None:
        return client.send(client.build_request("GET", url), stream=True)
    name = url.raw_host.decode()
    addresses = list(
        dict.fromkeys(
            str(one[4][0]) for one in socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
        )
    )
    if not all(map(allowed, addresses)):
        remedy = "fetch it with `git cairn doc add URL` in a terminal"
        raise make_rejection(
            "address", f"{one_line(name, 100)} is a private or loopback address; {remedy}"
        )

    def send_to(address: str) -> httpx.Response:
        # The name is not looked up again, so a second answer from its DNS cannot move the request.
        named = {"Host": url.netloc.decode()}
        pinned = client.build_request(
            "GET", url.copy_with(host=address), headers=named, extensions={"sni_hostname": name}
        )
        return client.send(pinned, stream=True)

    for address in addresses[:-1][:3]:
        with suppress(httpx.ConnectError):
            return send_to(address)
    return send_to(addresses[-1])


def _content(response: httpx.Response, deadline: float) -> Fetched:
    if not response.is_success:
        raise httpx.HTTPError(f"it answered {response.status_code} {response.reason_phrase}")
    form = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    packing = response.headers.get("content-encoding", "identity").lower()
    if form not in (*_HTML, *_TEXT) or packing not in ("identity", "gzip"):
        what = one_line(form if packing in ("identity", "gzip") else f"packed with {packing}", 60)
        raise make_rejection(
            "type", f"this is {what}, not a web page or text; convert it to text, and add that"
        )
    # httpx would unpack without a limit, and a few kilobytes can hold gigabytes.
    data, unpacker = bytearray(), zlib.decompressobj(16 + zlib.MAX_WBITS)
    for chunk in response.iter_raw():
        data += unpacker.decompress(chunk, MAX_BYTES + 1) if packing == "gzip" else chunk
        if max(len(data), response.num_bytes_downloaded) > MAX_BYTES:
            raise make_rejection(
                "size",
                f"the page is larger than {MAX_BYTES >> 20} MB; add the part that matters as text",
            )
        if time.monotonic() > deadline:
            raise httpx.HTTPError(f"it took more than {SECONDS} s")
    with suppress(LookupError):
        return Fetched(
            data.decode(response.charset_encoding or "unnamed", errors="replace"), form in _HTML
        )
    return Fetched(bytes(data), form in _HTML)
