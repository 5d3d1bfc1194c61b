"""Every address that is contacted here is one of these tests' own loopback servers."""

import gzip
import socket
import ssl
import subprocess

import httpx
import pytest

from git_cairn.docs import additions, download
from git_cairn.errors import CairnError, Rejected
from git_cairn.store.store import Store
from tests.servers import serving

HTML = {"Content-Type": "text/html"}
PROSE = (
    "A client that retries at once only makes an outage worse, "
    "so each wait is twice as long as the last. " * 3
)


def page(extra=""):
    return (
        '<html><head><meta charset="utf-8"><title>Backing off, café style</title>'
        "<script>track()</script></head><body>"
        f'<nav><a href="/">Pricing</a></nav><article><h1>Backing off</h1><p>{PROSE}</p>'
        f"<h2>Jitter</h2><p>Randomness keeps the herd apart. {PROSE}</p>{extra}</article>"
        "<footer>Cookie settings</footer></body></html>"
    )


@pytest.fixture
def names(monkeypatch):
    """A resolver in which each name has a list of answers. Every look-up takes the next."""
    answers, real = {}, socket.getaddrinfo

    def resolve(host, port, *args, **options):
        assert host in answers or host == "127.0.0.1"
        found = answers[host].pop(0) if host in answers else [host]
        return [one for address in found for one in real(address, port, type=socket.SOCK_STREAM)]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return answers


def only_ipv4_loopback(address):
    """Lets the tests' server play a public one, and ::1 a private one."""
    return address == "127.0.0.1"


def test_a_page_is_stored_as_its_main_text_and_revised_when_it_changes(repo):
    site = {
        "/old": (301, {"Location": "/post"}, ""),
        "/post": (200, HTML, page("<h2>Caps</h2><p>Stop at a minute.</p>")),
    }
    with serving(lambda request: site[request.path]) as server:
        added = repo.json("doc", "add", f"{server.url}/old#top")
        text = repo.json("doc", "show", f"{server.url}/old")["text"]
        assert (added["title"], added["origin"], added["sections"]) == (
            "Backing off, café style",
            "page",
            3,
        )
        assert "herd" in text and not any(noise in text for noise in ("Pricing", "Cookie", "track"))
        assert repo.json("doc", "add", f"{server.url}/post")["id"] == added["id"]

        site["/post"] = (200, {**HTML, "Content-Encoding": "gzip"}, gzip.compress(page().encode()))
        again = repo.json("doc", "add", f"{server.url}/old")
    assert (again["id"], again["sections"], again["counts"]["updated"]) == (added["id"], 2, 1)
    assert repo.json("recall", "minute") == []


@pytest.mark.parametrize(
    ("answer", "code", "cause"),
    [
        ((404, HTML, "Nothing"), 1, "404"),
        ((302, {"Location": "/again"}, ""), 1, "redirects"),
        ((302, {"Location": "file:///missing"}, ""), 3, "http or https"),
        ((200, {"Content-Type": "application/pdf"}, "%PDF"), 3, "application/pdf"),
        ((200, HTML, "<html><body><script>draw()</script></body></html>"), 3, "no main text"),
        (
            (200, {**HTML, "Content-Encoding": "gzip"}, gzip.compress(b" " * (20 << 20), 1)),
            3,
            "larger than",
        ),
        ((200, {**HTML, "Content-Encoding": "gzip"}, "not gzip"), 1, "could not fetch"),
    ],
    ids=range(7),
)
def test_a_page_that_cannot_be_had_is_refused_with_the_cause(repo, answer, code, cause):
    with serving(lambda _: answer) as server:
        assert cause in repo.cairn("doc", "add", server.url, code=code).stderr


def test_only_public_addresses_pass_the_check():
    private = """127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1
        169.254.10.10 100.64.0.1 192.0.0.8 198.18.0.1 224.0.0.1 255.255.255.255
        ::1 :: fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1
        ::ffff:10.0.0.1 ::10.0.0.1 2002:7f00:1:: 64:ff9b::a00:1 64:ff9b:1::1 2001::1"""
    assert [one for one in private.split() if download.is_public(one)] == []
    assert all(
        map(download.is_public, ("93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"))
    )


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "127.1", "[::ffff:127.0.0.1]"]
)
def test_a_url_that_is_not_the_users_own_never_reaches_loopback(repo, host):
    with serving(lambda _: (200, HTML, page())) as server, Store.open(repo.path) as store:
        with pytest.raises(Rejected, match="private or loopback"):
            additions.add_url(store, f"http://{host}:{server.server_port}/")
        assert server.requests == []


@pytest.mark.parametrize("inside", [["::1"], ["127.0.0.1", "::1"]])
def test_a_redirect_is_checked_like_the_first_address(names, inside):
    names |= {"public.test": [["127.0.0.1"]], "inside.test": [inside]}
    with serving(
        lambda _: (302, {"Location": f"http://inside.test:{server.server_port}/"}, "")
    ) as server:
        with pytest.raises(Rejected, match=r"inside\.test is a private"):
            download.fetch(f"http://public.test:{server.server_port}/", only_ipv4_loopback)
        assert len(server.requests) == 1


def test_the_address_that_was_checked_is_the_one_contacted_and_no_proxy_is(names, monkeypatch):
    names["rebinding.test"] = [["127.0.0.1"], ["::1"]]
    with serving(
        lambda _: (200, {"Content-Type": "text/plain; charset=latin-1"}, b"caf\xe9")
    ) as server:
        with serving(lambda _: (502, {}, "")) as proxy:
            monkeypatch.setenv("http_proxy", proxy.url)
            fetched = download.fetch(
                f"http://rebinding.test:{server.server_port}/", only_ipv4_loopback
            )
        assert (fetched.text, names["rebinding.test"], proxy.requests) == ("café", [["::1"]], [])
        assert server.requests[0].headers["Host"] == f"rebinding.test:{server.server_port}"


def test_a_certificate_is_verified_against_the_name_though_the_address_is_pinned(
    names, tmp_path, monkeypatch
):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=site.test"
    request += " -addext subjectAltName=DNS:site.test"
    subprocess.run(
        [*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    client, trusting = httpx.Client, ssl.create_default_context(cafile=certificate)
    monkeypatch.setattr(httpx, "Client", lambda **options: client(verify=trusting, **options))
    names |= {"site.test": [["127.0.0.1"]], "other.test": [["127.0.0.1"]]}
    with serving(lambda _: (200, {"Content-Type": "text/plain"}, "Hello"), tls) as server:
        assert (
            download.fetch(f"https://site.test:{server.server_port}/", only_ipv4_loopback).text
            == "Hello"
        )
        with pytest.raises(CairnError, match="CERTIFICATE_VERIFY_FAILED"):
            download.fetch(f"https://other.test:{server.server_port}/", only_ipv4_loopback)


def test_a_saved_page_keeps_its_words_and_its_listings_as_they_were_written(repo):
    prose = r"Set max_connections to 5*3 [or so] in C:\dir\_x or \\host, and <code>a\_b</code>."
    listings = ["ls -l", "if x:\n    y_z = 1\n\n    w()", "a\n  b\\_c"]
    marked_up = "".join(f"<pre>{code}</pre>" for code in listings[:2])
    marked_up += "<pre><span>a</span><br>  <span>b\\_c</span></pre>"
    with Store.open(repo.path) as store:
        [doc] = additions.add_html(store, page(f"<p>{prose}</p>{marked_up}<p>1. Done</p>")).docs
    assert prose.replace("<code>", "`").replace("</code>", "`") in doc.text
    assert [code for code in listings if f"```\n{code}\n```" not in doc.text] == []
    assert "\n1. Done" in doc.text
    assert len(repo.json("recall", "max_connections", "--exact")) == 1


def test_a_fragment_that_names_a_page_of_an_app_makes_a_doc_of_its_own(repo):
    with Store.open(repo.path) as store:
        for fragment in ("/install", "/deploy", "top", "bottom"):
            html = page(f"<p>This is about {fragment}.</p>")
            additions.add_html(store, html, source=f"https://wiki.test/page#{fragment}")
    sources = [doc["source"].removeprefix("https://wiki.test") for doc in repo.json("doc", "list")]
    assert sources == ["/page", "/page#/deploy", "/page#/install"]
    assert "about /install" in repo.json("doc", "show", "https://wiki.test/page#/install")["text"]
