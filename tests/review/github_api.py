"""The comments of GitHub's REST API on loopback, under a path as on Enterprise Server."""

import json
import re
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

BOT, TOKEN = "github-actions[bot]", "the-token"
FORBIDDEN = (403, {"message": "Resource not accessible by integration"}, {})


class Api:
    def __init__(self):
        self.url = ""
        self.comments, self.requests = [], []
        self.login, self.read_only = BOT, False
        self.pulls = []
        self.faults = {}
        """By method, answers to give before the right one."""

    def add(self, login, body):
        number = len(self.comments) + 1
        self.comments.append(
            {"id": number, "user": {"login": login}, "body": body, "html_url": f"comment-{number}"}
        )
        return self.comments[-1]

    @property
    def methods(self):
        return [method for method, _ in self.requests]

    def answer(self, method, address, headers, body):
        self.requests.append((method, time.monotonic()))
        path, query = (
            urlsplit(address).path.removeprefix("/api/v3"),
            dict(parse_qsl(urlsplit(address).query)),
        )
        if self.faults.get(method):
            return self.faults[method].pop(0)
        if (
            headers["Authorization"] != f"Bearer {TOKEN}"
            or headers["X-GitHub-Api-Version"] != "2022-11-28"
        ):
            return 401, {"message": "Bad credentials"}, {}
        if path == "/user":
            return FORBIDDEN if self.login.endswith("[bot]") else (200, {"login": self.login}, {})
        if path == "/repos/Codertocat/Hello-World/pulls" and query.get("state") == "all":
            return 200, [one for one in self.pulls if one["head"]["label"] == query["head"]], {}
        route = re.fullmatch(
            r"/repos/Codertocat/Hello-World/issues/(?:2/comments|comments/(\d+))", path
        )
        if not (route and address.startswith("/api/v3/")) or bool(route[1]) != (method == "PATCH"):
            return 404, {"message": "Not Found"}, {}
        if method == "GET":
            size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
            link = {"Link": f'<{self.url}{path}?per_page={size}&page={page + 1}>; rel="next"'}
            return (
                200,
                self.comments[(page - 1) * size : page * size],
                link if self.comments[page * size :] else {},
            )
        if self.read_only:
            return FORBIDDEN
        if len(body["body"]) > 65_536:
            return 422, {"message": "Validation Failed"}, {}
        if method == "POST":
            return 201, self.add(self.login, body["body"]), {}
        self.comments[int(route[1]) - 1].update(body)
        return 200, self.comments[int(route[1]) - 1], {}


@contextmanager
def serving(answer):
    """`answer(method, address, headers, body)` gives a status, JSON and headers.

    Yields the server's address.
    """

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, value, headers = answer(
                self.command, self.path, self.headers, json.loads(sent or "null")
            )
            data = json.dumps(value).encode()
            self.send_response(status)
            for name, content in {**headers, "Content-Length": len(data)}.items():
                self.send_header(name, str(content))
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = do_PATCH = handle_any

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
