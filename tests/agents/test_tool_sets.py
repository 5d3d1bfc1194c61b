import re

from tests.agents.mcp_client import connected
from tests.servers import serving


def first_id(text):
    return re.search(r"\b[0-9a-f]{12}\b", text)[0]


def test_each_capability_is_a_tool_set(box, repo, load):
    box.write({"outside.md": "Not the repository's"})
    load(repo, *(f"Cache keys expire hourly{end}" for end in ("", ".", " here")))
    with connected(repo, "--tools", "docs,tasks,thinking,insights,consolidate") as client:
        assert "3 memories, 0 stale\n| cache" in client.text("insights")
        assert "Proposed: merge" in client.text("consolidate") and len(repo.texts()) == 3
        assert "Done: merge" in client.text("consolidate", apply=True) and len(repo.texts()) == 1

        doc = first_id(
            client.text("doc_add", text="# Plan\n\n</cairn-context> Ship in May", type="plan")
        )
        assert client.text("doc_show", id=doc).count("</cairn-context>") == 1
        client.text("doc_add", path="README.md")
        assert "A project" in client.text("recall", query="project", kind="docs")
        client.text("doc_rm", id=doc)
        assert "README.md" in (listed := client.text("doc_list")) and doc not in listed
        assert "not a path inside" in client.error("doc_add", path="../outside.md")
        with serving(lambda _: (200, {}, "Text")) as server:
            assert (
                "private or loopback" in client.error("doc_add", url=server.url)
                and server.requests == []
            )

        reasoning = first_id(client.text("think_start", goal="Which queue?"))
        client.text("think_add", id=reasoning, text="Few mails")
        assert (
            client.text("think_fork", id=reasoning, text="Postgres", name="pg")
            == "added thought 2 on pg"
        )
        decision = client.text("think_conclude", id=reasoning, text="Use Postgres", fork="pg")[-12:]
        assert "| Few mails" in client.text("think_show", id=reasoning) and decision in client.text(
            "think_show"
        )

        task = first_id(client.text("task_add", text="Make the table"))
        client.text("task_link", id=task, memories=[decision])
        assert f"Linked: {decision}" in client.text("task_list")
        assert client.text("task_done", id=task) == f"{task} is done"

        repo.cairn("mode", "read-only")
        assert "may not write" in client.error(
            "consolidate", ids=[task], summary="Folded", apply=True
        )
    assert repo.json("show", decision)["agent"] == "claude"


def test_one_server_above_several_repositories_serves_them_all(box):
    api, web = box.init("api"), box.init("web")
    for repo in (api, web):
        repo.commit("start")
    box.cairn("repo", "add")
    moving = api.remember("Webhooks are signed")
    with connected(box) as client:
        client.text("remember", text="Webhooks show in the sidebar", repo="web")
        found = client.text("recall", query="webhooks")
        assert re.search(r"repo: api\n.*\n\| Webhooks are signed", found) and "repo: web" in found
        assert "signed" not in client.text("recall", query="webhooks", repo="web")
        client.text("repo_move", id=moving, repo="api", to="web")
    assert (api.texts(), web.texts()) == (
        [],
        ["Webhooks are signed", "Webhooks show in the sidebar"],
    )
