"""A real smart-HTTP git server on loopback, which can want a password, refuse cairn's refs, or
hang.
"""

import base64
import contextlib
import threading
from socketserver import ThreadingMixIn
from wsgiref.simple_server import make_server

from dulwich.repo import Repo
from dulwich.server import DictBackend
from dulwich.web import WSGIRequestHandlerLogger, WSGIServerLogger, make_wsgi_chain

USER, PASSWORD = "dev", "right"


class Server(ThreadingMixIn, WSGIServerLogger):
    daemon_threads = True


class Forge:
    def __init__(self, path):
        self.path, self.hangs, self.released = path, lambda environ: False, threading.Event()
        self.port = None

    def url(self, password=PASSWORD):
        return f"http://{f'{USER}:{password}@' if password else ''}127.0.0.1:{self.port}/"

    def __call__(self, environ, start_response):
        if (
            environ.get("HTTP_AUTHORIZATION")
            != "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        ):
            start_response(
                "401 Unauthorized",
                [("WWW-Authenticate", 'Basic realm="git"'), ("Content-Length", "0")],
            )
            return []
        if self.hangs(environ):
            self.released.wait(120)
        with Repo(str(self.path)) as repo:
            return list(make_wsgi_chain(DictBackend({"/": repo}))(environ, start_response))

    def refuse_custom_refs(self):
        hook = self.path / "hooks/update"
        hook.write_text(
            '#!/bin/sh\ncase $1 in refs/heads/*) ;; *) echo "only branches here" >&2; exit 1 ;; '
            "esac\n"
        )
        hook.chmod(0o755)


@contextlib.contextmanager
def serving(path):
    forge = Forge(path)
    with make_server("127.0.0.1", 0, forge, Server, WSGIRequestHandlerLogger) as server:
        forge.port = server.server_port
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield forge
        finally:
            forge.released.set()
            server.shutdown()
