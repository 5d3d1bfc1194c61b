import json
import signal
import socket
import subprocess

import httpx
import pytest

from git_cairn.errors import CairnError
from git_cairn.git.repository import survey
from git_cairn.web import server
from git_cairn.web.access import Access
from tests.web.serving import KEY, ok, refused, served


@pytest.fixture
def stranger(api):
    with httpx.Client(base_url=api.base_url, trust_env=False) as client:
        yield client


def test_every_route_needs_the_key(api, stranger):
    paths = ok(stranger.get("/openapi.json"))["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods]
    routes += [
        ("post", "/mcp"),
        ("get", "/mcp"),
        ("get", "/"),
        ("get", "/results"),
        ("get", "/stale/count"),
    ]
    for headers in ({}, {"X-API-Key": KEY[:-1]}, {"X-API-Key": "é".encode()}):
        assert {
            stranger.request(method, path, headers=headers).status_code for method, path in routes
        } == {401}
    assert "X-API-Key" in refused(stranger.get("/api/status", params={"key": KEY}), 401)
    assert stranger.get("/static/%2e%2e/app.py").status_code == 404
    ok(stranger.get("/api/status", headers={"Authorization": f"Bearer {KEY}"}))


def test_the_cookie_opens_pages_and_nothing_else(stranger):
    assert "set-cookie" not in stranger.get("/?key=wrong").headers
    cookie = stranger.get("/", params={"key": KEY}).headers["set-cookie"]
    assert "HttpOnly" in cookie and KEY not in cookie
    page = stranger.get("/docs")
    assert page.status_code == 200 and KEY not in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert stranger.get("/api/memories").status_code == 401
    assert stranger.post("/api/memories", json={"text": "No"}).status_code == 401


def test_a_foreign_host_or_origin_is_refused_even_with_the_key(api):
    port = api.base_url.port
    for path in ("/api/status", "/", "/mcp", "/openapi.json", "/static/main.js"):
        for host in (
            "rebound.example",
            f"127.0.0.1.example:{port}",
            f"localhost:{port}@x.example",
            "192.0.2.1",
            "",
        ):
            assert "allowHost" in refused(api.get(path, headers={"Host": host}), 403)
        for origin in ("https://other.example", "null", f"http://127.0.0.1:{port + 1}"):
            answer = api.get(path, headers={"Origin": origin})
            assert (
                "allowOrigin" in refused(answer, 403)
                and "access-control-allow-origin" not in answer.headers
            )
    ok(
        api.get(
            "/api/status", headers={"Host": "LOCALHOST:9000", "Origin": "http://localhost:9000"}
        )
    )


def test_cors_and_other_names_are_allowed_only_as_configured(repo):
    repo.git("config", "cairn.serve.allowOrigin", "https://Wiki.example:443/")
    repo.git("config", "cairn.serve.allowHost", "devbox.example")
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "x-api-key",
    }
    wiki = {"Origin": "https://wiki.example"}
    with served(repo) as api:
        ok(api.get("/api/status", headers={"Host": "devbox.example"}))
        del api.headers["X-API-Key"]
        preflight = api.options("/api/memories", headers=wiki | asking)
        assert preflight.headers["access-control-allow-origin"] == wiki["Origin"]
        assert "access-control-allow-credentials" not in preflight.headers
        refused(api.get("/api/status", headers=wiki), 401)
        refused(
            api.options("/api/memories", headers={"Origin": "https://other.example"} | asking), 403
        )


def test_only_the_users_own_settings_widen_access(repo):
    repo.write(
        {".cairnconfig": '[cairn "serve"]\nallowHost = x.example\n[cairn "api"]\nkey = known\n'}
    )
    settings = survey(str(repo.path)).settings
    local, wide = Access.configured(settings, "127.0.0.1"), Access.configured(settings, "0.0.0.0")
    assert not local.is_key("known") and not local.knows_host("x.example") and local.key != wide.key
    assert wide.knows_host("192.0.2.1:80") and not wide.knows_host("x.example")
    settings.config["cairn.serve.alloworigin"] = ["*"]
    with pytest.raises(CairnError, match="one origin"):
        Access.configured(settings, "127.0.0.1")


def test_a_url_on_loopback_is_never_fetched(api, site):
    for path in ("/api/docs", "/api/ingest"):
        for host in ("127.0.0.1", "localhost", "[::ffff:127.0.0.1]"):
            assert "loopback" in refused(
                api.post(path, json={"url": f"http://{host}:{site.server_port}/"}), 422
            )
        refused(api.post(path, json={"url": site.url, "public_only": False}), 422)
    ok(api.post("/api/ingest", json={"text": "A quote", "source": site.url}), 201)
    assert site.asked == []


@pytest.mark.posix
def test_the_command_prints_a_link_that_works_and_stops_quietly(repo):
    repo.commit("a folder", {"src/a.py": "def f():\n    return 1\n"})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        ["git-cairn", "serve", "--port", "0", "--json"], cwd=repo.path / "src", **pipes
    ) as process:
        try:
            printed = json.loads(process.stdout.readline())
            assert printed["link"].startswith("http://127.0.0.1:")
            assert httpx.get(printed["link"]).status_code == 200
            asked = {
                "json": {"text": "It is one", "on": ["src/a.py::f"]},
                "headers": {"X-API-Key": printed["key"]},
            }
            assert (
                ok(httpx.post(f"{printed['url']}/api/memories", **asked), 201)["drift"] == "fresh"
            )
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (0, "")


def test_a_port_in_use_is_named_unless_the_next_will_do():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(CairnError, match=f"port {port} is in use"):
            server.listen("127.0.0.1", port)
        with server.listen("127.0.0.1", port, or_next=True) as listener:
            assert listener.getsockname()[1] > port
