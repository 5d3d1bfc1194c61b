import json
import re
from concurrent.futures import ThreadPoolExecutor

import anyio
import httpx2
import jsonschema
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.web import sample
from tests.web.serving import ARTICLE, KEY, ok, refused, served

SECRET = "AKIA" + "Q7R2M4X9B3T6W8ZP"


@pytest.fixture
def api(api):
    """Every JSON answer in this module is checked against the OpenAPI document."""
    document = ok(api.get("/openapi.json"))

    def conforms(answer):
        answer.read()
        for template, methods in document["paths"].items():
            is_json = answer.headers["content-type"] == "application/json"
            if is_json and re.fullmatch(template.replace("{id}", "[^/]+"), answer.request.url.path):
                described = methods[answer.request.method.lower()]["responses"]
                shape = described["4XX" if answer.is_client_error else str(answer.status_code)]
                schema = {
                    **shape["content"]["application/json"]["schema"],
                    "components": document["components"],
                }
                jsonschema.Draft202012Validator(schema).validate(answer.json())

    api.event_hooks = {"response": [conforms]}
    return api


def texts(answer):
    return [one["text"] for one in ok(answer)]


def test_a_memory_is_written_revised_forgotten_and_brought_back(repo, api):
    written = ok(
        api.post("/api/memories", json={"text": "Use UTC", "type": "rule", "tags": ["time"]}), 201
    )
    path = f"/api/memories/{written['id'][:6]}"
    assert (
        ok(api.post("/api/memories", json={"text": "Use UTC", "type": "rule", "tags": ["time"]}))[
            "added"
        ]
        is False
    )
    assert ok(api.patch(path, json={"text": "Store times in UTC"}))["tags"] == ["time"]
    assert ok(api.get(path)) == repo.json("show", written["id"])
    assert texts(api.get("/api/rules")) == ["Store times in UTC"]

    assert ok(api.delete(path, params={"why": "obvious"}))["forgotten"]
    assert texts(api.get("/api/memories")) == []
    assert texts(api.get("/api/memories?forgotten=true")) == ["Store times in UTC"]
    ok(api.post(f"{path}/unforget"))
    events = [(one["event"], one["why"]) for one in ok(api.get("/api/timeline"))]
    assert events == [
        ("restored", None),
        ("forgotten", "obvious"),
        ("revised", None),
        ("remembered", None),
    ]
    assert [one["event"] for one in ok(api.get("/api/timeline?offset=1&limit=2"))] == [
        "forgotten",
        "revised",
    ]


def test_the_command_line_and_the_api_agree_without_a_restart(repo, api):
    assert texts(api.get("/api/search?q=cache")) == []
    repo.remember("The cache lasts an hour", "--tag", "speed")
    repo.git("switch", "-qc", "feature")
    repo.commit()
    repo.remember("The cache is being removed")
    found = ok(api.get("/api/search?q=cache"))
    assert [one["id"] for one in found] == [
        one["id"] for one in repo.json("recall", "cache")
    ] and len(found) == 2
    assert ok(api.get("/api/status")) == repo.json("status")
    assert texts(api.get("/api/search?q=cache&tag=speed")) == ["The cache lasts an hour"]
    assert texts(api.get("/api/memories?limit=1&offset=1")) == ["The cache lasts an hour"]

    repo.git("switch", "-q", "main")
    counts = [
        len(texts(api.get(f"/api/search?q=cache{more}")))
        for more in ("", "&at=feature", "&all_branches=1")
    ]
    assert counts == [1, 2, 2]
    assert {(one["name"], one["current"]) for one in ok(api.get("/api/branches"))} == {
        ("main", True),
        ("feature", False),
    }
    assert ok(api.get("/api/scopes"))[0] == {"name": "shared", "memories": 1}


def test_a_stale_memory_comes_with_its_diff_until_it_is_confirmed(ids, api):
    stale = {one["id"]: one for one in ok(api.get("/api/stale"))}
    assert stale.keys() == {ids["charge"], ids["token"]}
    assert any(
        row.startswith("+") and "range(5)" in row
        for row in stale[ids["charge"]]["changes"][0]["diff"]
    )
    assert "range(5)" in ok(api.get(f"/api/memories/{ids['charge']}/code"))[0]["text"]
    assert ids["charge"] in [
        one["id"] for one in ok(api.get("/api/why?place=billing/gateway.py:4"))["memories"]
    ]
    assert ok(api.post(f"/api/memories/{ids['charge']}/confirm"))["drift"] == "fresh"
    assert [one["id"] for one in ok(api.get("/api/stale"))] == [ids["token"]]
    assert {check["state"] for check in ok(api.get("/api/health"))} >= {"ok"}


def test_the_graph_holds_only_relations_between_living_memories(ids, api):
    assert len(ok(api.get("/api/graph"))["edges"]) == 2
    around = ok(api.get("/api/graph", params={"id": ids["rule"]}))
    assert around["edges"] == [
        {"source": ids["charge"], "target": ids["rule"], "relation": "implements"}
    ]
    assert {node["id"] for node in around["nodes"]} == {ids["charge"], ids["rule"]}
    ok(api.delete(f"/api/memories/{ids['rule']}"))
    assert {node["id"] for node in ok(api.get("/api/graph"))["nodes"]} == {
        ids["task"],
        ids["refund"],
    }
    assert ok(api.get("/api/topics"))["memories"] == 4


def test_the_timeline_can_start_from_a_past_day(api):
    lines = [
        {"text": f"Note of day {day}", "ts": f"2024-03-0{day}T12:00:00Z"} for day in range(1, 6)
    ]
    ok(api.post("/api/import", json=lines))
    assert texts(api.get("/api/timeline?until=2024-03-03&limit=2")) == [
        "Note of day 3",
        "Note of day 2",
    ]
    assert texts(api.get("/api/timeline?since=2024-03-05")) == ["Note of day 5"]


def test_consolidating_changes_nothing_until_it_is_applied(api):
    one, other = (
        ok(api.post("/api/memories", json={"text": text}), 201)["id"]
        for text in ("Use tabs", "Wrap at 80")
    )
    asked = {"ids": [one, other], "summary": "Use tabs, and wrap at 80"}
    assert not ok(api.post("/api/consolidate", json=asked))[0]["applied"]
    assert len(texts(api.get("/api/memories"))) == 2
    ok(api.post("/api/consolidate", json={**asked, "apply": True}))
    assert texts(api.get("/api/memories")) == ["Use tabs, and wrap at 80"]


def test_tasks_and_reasoning_run_their_course(api):
    memory = ok(api.post("/api/memories", json={"text": "Keys rotate yearly"}), 201)["id"]
    task = f"/api/tasks/{ok(api.post('/api/tasks', json={'text': 'Rotate the key'}), 201)['id']}"
    assert ok(api.post(f"{task}/links", json={"ids": [memory]}))["links"][0]["id"] == memory
    ok(api.post(f"{task}/done"))
    assert (texts(api.get("/api/tasks")), texts(api.get("/api/tasks?status=done"))) == (
        [],
        ["Rotate the key"],
    )
    assert ok(api.post(f"{task}/reopen"))["status"] == "open"

    path = (
        f"/api/thinking/{ok(api.post('/api/thinking', json={'goal': 'Which queue?'}), 201)['id']}"
    )
    ok(api.post(f"{path}/thoughts", json={"text": "A table will do"}), 201)
    ok(api.post(f"{path}/forks", json={"text": "Or Redis", "after": 0, "name": "redis"}), 201)
    decision = ok(api.post(f"{path}/conclusion", json={"text": "Use Redis", "fork": "redis"}), 201)[
        "decision"
    ]
    assert [one["fork"] for one in ok(api.get(path))["thoughts"]] == ["main", "redis", "redis"]
    ok(api.delete(path))
    assert ok(api.get("/api/thinking")) == []
    assert ok(api.get(f"/api/memories/{decision}"))["type"] == "decision"


def test_docs_come_from_text_html_and_tracked_paths_only(repo, api):
    repo.commit("adr", {"docs/cents.md": sample.ADR})
    (repo.path.parent / "outside.md").write_text("# Private\n\nNot for the server.\n")
    tracked = ok(api.post("/api/docs", json={"path": "docs"}), 201)
    assert ok(api.get(f"/api/docs/{tracked['id']}"))["text"] == sample.ADR
    for path in ("../outside.md", str(repo.path.parent)):
        assert api.post("/api/docs", json={"path": path}).is_client_error
    assert "exactly one" in refused(api.post("/api/docs", json={"text": "a", "path": "docs"}), 422)

    page = ok(api.post("/api/ingest", json={"html": ARTICLE}), 201)
    assert (page["kind"], page["title"]) == ("doc", "Backoff explained")
    assert ok(api.post("/api/ingest", json={"text": "Short, so a memory"}), 201)["kind"] == "memory"
    assert (
        ok(api.post("/api/ingest", json={"text": "# Releases\n\nTag first."}), 201)["kind"] == "doc"
    )
    ok(api.delete(f"/api/docs/{page['id']}"))
    assert {doc["title"] for doc in ok(api.get("/api/docs"))} == {
        "Keep money in integer cents",
        "Releases",
    }


def test_handoffs_and_sessions_can_be_read_and_annotated(ids, api):
    assert [one["task"] for one in ok(api.get("/api/handoffs?status=open"))] == ["webhooks"]
    assert ok(api.post("/api/handoffs/webhooks/resume", json={"peek": True}))["status"] == "open"
    assert "commits" in [
        change["kind"] for change in ok(api.post("/api/handoffs/webhooks/resume"))["changes"]
    ]
    assert ok(api.get(f"/api/handoffs/{ids['handoff']}"))["status"] == "resumed"
    assert "Next steps" in refused(
        api.post("/api/handoffs", json={"text": "# Half\n\n## Goal\nSome"}), 422
    )
    ok(
        api.post("/api/handoffs", json={"text": sample.HANDOFF, "task": "second", "private": True}),
        201,
    )
    ok(api.delete("/api/handoffs/webhooks"))
    assert [one["task"] for one in ok(api.get("/api/handoffs"))] == ["second"]

    path = f"/api/sessions/{ids['session']}"
    assert [one["id"] for one in ok(api.get("/api/sessions"))] == [ids["session"]]
    assert [frame["role"] for frame in ok(api.get(path))["frames"]] == ["user", "tool", "assistant"]
    ok(api.post(f"{path}/notes", json={"text": "Seen again in May"}), 201)
    ok(api.post(f"{path}/close", json={"summary": "The key was missing"}))
    assert "The key was missing" in json.dumps(ok(api.get("/api/trail")))


def test_an_export_imports_into_another_repository(box, api):
    ok(api.post("/api/memories", json={"text": "Ünïcode survives\u2028too"}), 201)
    ok(api.post("/api/memories", json={"text": "Mine alone", "scope": "personal"}), 201)
    assert "Mine alone" not in api.get("/api/export?format=markdown").text
    assert "Mine alone" in api.get("/api/export?format=markdown&all=true").text
    other = box.init("other")
    other.commit("another start")
    with served(other) as theirs:
        assert (
            ok(theirs.post("/api/import", content=api.get("/api/export?format=jsonl").content))[
                "added"
            ]
            == 1
        )
        assert (
            ok(theirs.post("/api/import", content=api.get("/api/export").content))["existing"] == 1
        )
        assert (
            ok(theirs.post("/api/import", content='{"text": "Fine"}\nnot JSON'), 422)["problems"][
                0
            ]["line"]
            == 2
        )
    assert other.texts("--scope", "shared") == ["Ünïcode survives\u2028too"]


def test_a_search_can_span_repositories_and_a_memory_can_move(box, repo, api):
    other = box.init("other")
    other.commit("another start")
    repo.cairn("repo", "add", other.path)
    memory = ok(api.post("/api/memories", json={"text": "The ledger closes at midnight"}), 201)[
        "id"
    ]
    assert [one["name"] for one in ok(api.get("/api/repos"))] == ["other"]
    ok(api.post(f"/api/memories/{memory}/move", json={"repo": "other"}))
    assert texts(api.get("/api/search?q=ledger")) == []
    assert [one["repo"] for one in ok(api.get("/api/search?q=ledger&all_repos=1"))] == ["other"]


def test_secrets_are_refused_unrepeated_and_agents_obey_the_mode(repo, api):
    answer = api.post("/api/memories", json={"text": f"Log in with {SECRET}"})
    assert ok(answer, 422)["problems"][0]["rule"] == "secret" and SECRET not in answer.text
    assert (
        SECRET
        not in ok(api.post("/api/memories", json={"text": f"Use {SECRET}", "redact": True}), 201)[
            "text"
        ]
    )

    as_agent = {"headers": {"X-Cairn-Agent": "codex"}}
    assert (
        ok(api.post("/api/memories", json={"text": "By an agent"}, **as_agent), 201)["agent"]
        == "codex"
    )
    repo.cairn("mode", "read-only")
    assert "mode" in refused(api.post("/api/memories", json={"text": "Again"}, **as_agent), 400)
    assert ok(api.post("/api/memories", json={"text": "By a person"}), 201)["agent"] is None


def test_twenty_clients_at_once_lose_nothing(repo, api):
    def work(n):
        ok(api.post("/api/memories", json={"text": f"Worker number{n} was here"}), 201)
        return f"Worker number{n} was here" in texts(api.get(f"/api/search?q=number{n}"))

    with ThreadPoolExecutor(20) as pool:
        assert all(pool.map(work, range(20)))
    assert repo.texts() == sorted(f"Worker number{n} was here" for n in range(20))


def test_a_damaged_index_is_rebuilt_under_a_running_server(repo, api):
    ok(api.post("/api/memories", json={"text": "It survives"}), 201)
    [index] = (repo.path / ".git/cairn/index").glob("*/index.sqlite")
    index.write_bytes(b"not a database" * 100)
    assert texts(api.get("/api/search?q=survives")) == ["It survives"]


def test_outside_a_repository_it_serves_the_personal_store(box):
    with served(box) as api:
        assert (
            ok(api.post("/api/memories", json={"text": "I prefer tabs"}), 201)["scope"]
            == "personal"
        )
        assert "repository" in refused(api.get("/api/search?at=main"), 409)
        pages = "/ /timeline /map /stale /tidy /health /handoffs /trail"
        pages += " /sessions /tasks /documents /thinking /docs"
        assert {path: api.get(path).status_code for path in pages.split()} == dict.fromkeys(
            pages.split(), 200
        )


def test_a_real_mcp_client_remembers_and_recalls(repo, api):
    async def talk():
        async with (
            httpx2.AsyncClient(headers={"X-API-Key": KEY}, trust_env=False) as http,
            Client(
                streamable_http_client(str(api.base_url.join("/mcp")), http_client=http)
            ) as client,
        ):
            await client.call_tool("remember", {"text": "Deploys go out on a tag"})
            return (await client.call_tool("recall", {"query": "deploys"})).content[0].text

    # In a thread of its own, since Playwright may have an event loop running in this one.
    with ThreadPoolExecutor(1) as pool:
        assert "Deploys go out on a tag" in pool.submit(anyio.run, talk).result()
    assert repo.texts() == ["Deploys go out on a tag"]
