"""Real servers on loopback: cairn's, and one that stands for any other site."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import uvicorn

from git_cairn.git.repository import survey
from git_cairn.web import app, server
from git_cairn.web.access import Access

KEY = "a-key-for-tests"
CHROMIUM_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
ROUND = "<p>Round {} doubles the wait, so that a struggling server gets time to recover.</p>"
ARTICLE = f"""<!doctype html><title>Backoff explained</title>
<nav><a href="/">Home</a> <a href="/jobs">Careers</a></nav>
<article><h1>Backoff explained</h1><p id="quote">Add jitter, or every client retries at once.</p>
{"".join(ROUND.format(n) for n in range(40))}
</article>"""


@contextmanager
def served(repo):
    """Gives a client with the key."""
    settings = survey(str(repo.path)).settings
    settings.config["cairn.api.key"] = [KEY]
    application = app.build(str(repo.path), settings, Access.configured(settings, "127.0.0.1"))
    running = uvicorn.Server(
        uvicorn.Config(application, log_level="error", ws="none", timeout_graceful_shutdown=1)
    )
    with server.listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=running.run, args=[[listener]])
        thread.start()
        try:
            with httpx.Client(
                base_url=url, headers={"X-API-Key": KEY}, timeout=120, trust_env=False
            ) as client:
                yield client
        finally:
            running.should_exit = True
            thread.join()


@contextmanager
def elsewhere():
    """It serves one article, and notes the paths `asked` for.

    At /strict, the article has a policy against requests.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            if self.path == "/strict":
                self.send_header(
                    "Content-Security-Policy", "connect-src 'none'; form-action 'none'"
                )
            self.end_headers()
            self.wfile.write(ARTICLE.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.asked, site.url = [], f"http://localhost:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=[0.05]).start()
        try:
            yield site
        finally:
            site.shutdown()


def ok(answer, status=200):
    assert answer.status_code == status, (
        f"{answer.request.method} {answer.request.url}: {answer.text[:500]}"
    )
    return answer.json()


def refused(answer, status):
    """The cause."""
    return ok(answer, status)["detail"]
