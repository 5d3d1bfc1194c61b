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
from git_cairn.docs import page_text
from git_cairn.errors import CairnError, make_rejection
from git_cairn.text import decode, one_line

MAX_SECONDS = 30
MAX_REDIRECTS = 5
_MAX_ADDRESSES_TRIED = 4

AddressCheck = Callable[[str], bool]

_HTML_TYPES = ("text/html", "application/xhtml+xml", "")
_TEXT_TYPES = ("text/plain", "text/markdown", "text/x-markdown")
_HEADERS = {
    "User-Agent": f"git-cairn/{__version__}",
    "Accept": "text/html, text/*;q=0.8",
    "Accept-Encoding": "gzip",
}
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Early releases of Python 3.11 call most of the first global. The second is Azure's own, inside
# each machine.
_RESERVED = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


class Download(NamedTuple):
    content: str | bytes
    """Bytes where the server names no encoding: a page may name its own."""
    is_html: bool

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return decode(self.content)


def is_public(address: str) -> bool:
    """Say whether an address is on the internet. One that wraps an IPv4 address counts as that."""
    ip = ip_address(address)
    if not isinstance(ip, IPv6Address):
        is_reserved = any(ip in network for network in _RESERVED)
        return ip.is_global and not ip.is_multicast and not is_reserved
    if ip in _NAT64:
        return is_public(str(ip_address(ip.packed[12:])))
    wrapped = ip.ipv4_mapped or ip.sixtofour
    if wrapped:
        return is_public(str(wrapped))
    return ip.is_global and ip in _GLOBAL_UNICAST


def fetch(url: str, is_allowed: AddressCheck | None) -> Download:
    """Download a page.

    With `is_allowed`, every hop connects to an address that has passed it, and through no proxy.
    """
    try:
        return _follow_redirects(url, is_allowed)
    except (httpx.InvalidURL, UnicodeError) as error:
        cause = one_line(str(error), 100)
        raise make_rejection("url", f"this is not a valid URL ({cause})") from None
    except (httpx.HTTPError, OSError, zlib.error) as error:
        cause = one_line(str(error), 200) or type(error).__name__
        message = f"could not fetch {one_line(url, 200)}: {cause}; check it, or add its text"
        raise CairnError(message) from None


def _follow_redirects(first_url: str, is_allowed: AddressCheck | None) -> Download:
    deadline = time.monotonic() + MAX_SECONDS
    use_proxy = is_allowed is None
    url = httpx.URL(first_url)
    for _ in range(MAX_REDIRECTS + 1):
        # A client for each hop, so that a connection verified for one name never serves another.
        with httpx.Client(trust_env=use_proxy, timeout=MAX_SECONDS / 2, headers=_HEADERS) as client:
            response = _send(client, url, is_allowed)
            if not response.has_redirect_location:
                return _read_response(response, deadline)
            url = url.join(response.headers["location"])
    raise CairnError(
        f"{one_line(first_url, 200)} redirects more than {MAX_REDIRECTS} times;"
        " give the page's own URL"
    )


def _send(client: httpx.Client, url: httpx.URL, is_allowed: AddressCheck | None) -> httpx.Response:
    has_valid_port = 0 <= (url.port or 0) < 65536
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or not has_valid_port:
        message = "give an http or https URL, with no user name or password in it"
        raise make_rejection("url", message)
    if is_allowed is None:
        return client.send(client.build_request("GET", url), stream=True)

    *addresses, last_address = _resolve(url.raw_host.decode(), is_allowed)
    for address in addresses[: _MAX_ADDRESSES_TRIED - 1]:
        with suppress(httpx.ConnectError):
            return _send_to_address(client, url, address)
    return _send_to_address(client, url, last_address)


def _resolve(host: str, is_allowed: AddressCheck) -> list[str]:
    """Return a host's addresses, all of which must be allowed."""
    answers = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(socket_address[0]) for *_, socket_address in answers))
    if not all(is_allowed(address) for address in addresses):
        raise make_rejection(
            "address",
            f"{one_line(host, 100)} is a private or loopback address;"
            " fetch it with `git cairn doc add URL` in a terminal",
        )
    return addresses


def _send_to_address(client: httpx.Client, url: httpx.URL, address: str) -> httpx.Response:
    # The name is not looked up again, so a second answer from its DNS cannot move the request.
    request = client.build_request(
        "GET",
        url.copy_with(host=address),
        headers={"Host": url.netloc.decode()},
        extensions={"sni_hostname": url.raw_host.decode()},
    )
    return client.send(request, stream=True)


def _read_response(response: httpx.Response, deadline: float) -> Download:
    if not response.is_success:
        raise httpx.HTTPError(f"it answered {response.status_code} {response.reason_phrase}")
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    compression = response.headers.get("content-encoding", "identity").lower()
    if compression not in ("identity", "gzip"):
        raise _reject_format(f"packed with {compression}")
    if media_type not in (*_HTML_TYPES, *_TEXT_TYPES):
        raise _reject_format(media_type)

    data = _read_body(response, compression, deadline)
    is_html = media_type in _HTML_TYPES
    if response.charset_encoding:
        with suppress(LookupError):
            return Download(data.decode(response.charset_encoding, errors="replace"), is_html)
    return Download(data, is_html)


def _reject_format(description: str) -> CairnError:
    return make_rejection(
        "type",
        f"this is {one_line(description, 60)}, not a web page or text;"
        " convert it to text, and add that",
    )


def _read_body(response: httpx.Response, compression: str, deadline: float) -> bytes:
    # httpx would decompress without a limit, and a few kilobytes can hold gigabytes.
    decompressor = zlib.decompressobj(16 + zlib.MAX_WBITS)
    data = bytearray()
    for chunk in response.iter_raw():
        if compression == "gzip":
            data += decompressor.decompress(chunk, page_text.MAX_BYTES + 1)
        else:
            data += chunk
        page_text.check_size(max(len(data), response.num_bytes_downloaded))
        if time.monotonic() > deadline:
            raise httpx.HTTPError(f"it took more than {MAX_SECONDS} s")
    return bytes(data)
