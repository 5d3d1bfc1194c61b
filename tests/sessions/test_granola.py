import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.sessions.queries import listed_ids, shown_frames


def utterance(text):
    return {"speaker": {"source": "microphone"}, "text": text, "start_time": "2026-03-01T10:00:00Z"}


class Api(BaseHTTPRequestHandler):
    """Two notes a page. `long` is too large for one answer, `gone` is listed but absent."""

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        query, name = dict(parse_qsl(url.query)), url.path.removeprefix("/v1/notes").strip("/")
        server.asked.append((name, query))
        if self.headers["Authorization"] != "Bearer grn_test":
            self.reply(401)
        elif status := server.troubles.pop(len(server.asked), None):
            self.reply(status)
        elif not name:
            fresh = [
                {"id": n, "updated_at": t}
                for n, t in server.notes.items()
                if t > query.get("updated_after", "")
            ]
            self.page("notes", fresh, query)
        elif name == "long/transcript":
            self.page("transcript", [utterance(f"part{n}") for n in range(5)], query)
        elif name == "gone" or (name == "long" and "include" in query):
            self.reply(404 if name == "gone" else 413)
        else:
            note = {
                "id": name,
                "title": f"Meeting {name}",
                "summary_text": "We agreed",
                "created_at": "2026-03-01",
            }
            self.reply(
                200,
                note
                | ({"transcript": [utterance("about pelicans")]} if "include" in query else {}),
            )

    def page(self, key, items, query):
        start = int(query.get("cursor", 0))
        self.reply(
            200,
            {
                key: items[start : start + 2],
                "hasMore": start + 2 < len(items),
                "cursor": str(start + 2),
            },
        )

    def reply(self, status, body=None):
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def api(repo, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Api) as server:
        server.asked, server.troubles = [], {}
        server.notes = {
            name: f"2026-03-0{n}T00:00:00Z"
            for n, name in enumerate(("first", "long", "gone", "last"), 1)
        }
        repo.git("config", "cairn.session.granolaUrl", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("GRANOLA_API_KEY", "grn_test")
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_meetings_are_paged_into_the_personal_store_once_asked_for(repo, api):
    repo.cairn("session", "import")
    assert api.asked == []
    api.troubles = {1: 429, 3: 503}
    done = repo.cairn("session", "import", "--agent", "granola", "--json")
    found = {one["id"]: one["scope"] for one in json.loads(done.stdout)}
    assert found == dict.fromkeys(("granola:first", "granola:long", "granola:last"), "personal")
    assert "skipped 1" in done.stderr
    assert shown_frames(repo, "granola:long")[0]["text"] == "me: part0 part1 part2 part3 part4"
    assert sorted(listed_ids(repo, "recall", "pelicans")) == ["granola:first", "granola:last"]
    assert repo.json("session", "list") == []

    repo.git("config", "cairn.session.source.granola", "true")
    api.asked.clear()
    assert repo.json("session", "import") == []
    assert [name for name, _ in api.asked] == ["", "last"]


def test_a_failure_part_way_loses_no_meeting(repo, api, monkeypatch):
    api.notes = dict(reversed(api.notes.items()))
    api.troubles = dict.fromkeys(range(4, 8), 429)
    assert "answered 429" in repo.cairn("session", "import", "--agent", "granola", code=1).stderr
    assert listed_ids(repo, "session", "import", "--agent", "granola") == [
        "granola:long",
        "granola:first",
    ]

    api.asked.clear()
    monkeypatch.setenv("GRANOLA_API_KEY", "grn_expired")
    assert "refused the key" in repo.cairn("session", "import", "--agent", "granola", code=1).stderr
    monkeypatch.delenv("GRANOLA_API_KEY")
    assert "GRANOLA_API_KEY" in repo.cairn("session", "import", "--agent", "granola", code=1).stderr
    assert len(api.asked) == 1
