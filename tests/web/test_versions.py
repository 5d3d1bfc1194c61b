"""A write applies to what was read, says what it did, and can be taken back."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.web import sample
from tests.web.serving import ok

pytestmark = pytest.mark.slow


def remember(api, text, **fields):
    return ok(api.post("/api/memories", json={"text": text, **fields}), 201)


def report(answer):
    assert answer.is_success, answer.text
    return json.loads(answer.headers["x-cairn-report"])


def undo(api, answer):
    calls = report(answer)["undo"]
    assert calls
    for call in calls:
        place = "params" if call["method"] == "DELETE" else "json"
        ok(api.request(call["method"], call["path"], **{place: call["body"]}))


def test_every_write_to_a_memory_refuses_a_version_that_has_moved(api):
    task = ok(api.post("/api/tasks", json={"text": "Rotate the key"}), 201)
    other = remember(api, "Keys last a year")
    path, old = f"/api/memories/{task['id']}", {"version": task["version"]}
    current = ok(api.patch(path, json={"text": "Rotate both keys", "tags": ["ops"], **old}))
    pair = {"ids": [task["id"], other["id"]], "versions": [task["version"], other["version"]]}
    for answer in (
        api.patch(path, json={"tags": [], **old}),
        api.delete(path, params=old),
        api.post(f"{path}/confirm", json=old),
        api.post(f"{path}/unforget", json=old),
        api.post(f"{path}/revert", json={"to": task["version"], **old}),
        api.post(f"{path}/move", json={"repo": "other", **old}),
        api.post(f"/api/tasks/{task['id']}/done", json=old),
        api.post(f"/api/tasks/{task['id']}/links", json={"ids": [other["id"]], **old}),
        api.post("/api/consolidate", json={**pair, "keep": other["id"], "apply": True}),
        api.post("/api/consolidate/dismiss", json=pair),
    ):
        difference = ok(answer, 409)["difference"]
        assert difference["diff"] == ["-Rotate the key", "+Rotate both keys"]
        assert "added the tag ops" in difference["notes"]
    assert ok(api.get(path))["version"] == current["version"]


def test_of_writers_who_read_one_version_only_one_gets_through(api):
    read = remember(api, "The first wording")

    def revise(n):
        body = {"text": f"Wording {n}", "version": read["version"]}
        return api.patch(f"/api/memories/{read['id']}", json=body).status_code

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(revise, range(6))) == [200] + [409] * 5


def test_a_version_covers_the_code_only_for_a_write_that_vouches_for_it(repo, ids, api):
    path = f"/api/memories/{ids['token']}"
    shown = {"version": ok(api.get(path))["version"]}
    assert shown["version"] in [stale["version"] for stale in ok(api.get("/api/stale"))]
    repo.write({"auth/tokens.py": sample.TOKENS.replace("15", "1440")})
    for answer in (
        api.post(f"{path}/confirm", json=shown),
        api.patch(path, json={"text": "An hour", **shown}),
    ):
        assert any("1440" in row for row in ok(answer, 409)["difference"]["diff"])
    assert ok(api.patch(path, json={"tags": ["tokens"], **shown}))["drift"] == "changed"


def test_an_undone_confirmation_leaves_the_memory_as_it_was(ids, api):
    path = f"/api/memories/{ids['charge']}"
    before = ok(api.get(path))
    undo(api, api.post(f"{path}/confirm"))
    after = ok(api.get(path))
    assert [after[name] for name in ("drift", "verdict")] == ["changed", before["verdict"]]


def test_an_anchor_that_stays_is_not_vouched_for_even_if_its_code_is_gone(repo, ids, api):
    path = f"/api/memories/{ids['token']}"
    on = ["auth/tokens.py::issue", "billing/gateway.py"]
    states = [anchor["state"] for anchor in ok(api.patch(path, json={"on": on}))["anchors"]]
    assert states == ["changed", "fresh"]
    repo.commit("Drop tokens", {"auth/tokens.py": "\n"})
    assert ok(api.patch(path, json={"on": [*on, "README.md"]}))["anchors"][0]["state"] == "gone"

    answer = api.patch(path, json={"scope": "personal"})
    assert "no longer anchored to README.md" in answer.headers["x-cairn-warnings"]
    undo(api, answer)
    assert (ok(api.get(path))["scope"], len(ok(api.get(path))["anchors"])) == ("shared", 3)


def test_a_write_that_stores_nothing_says_so(repo, api):
    ok(api.post("/api/docs", json={"text": "# Pool\n\npool:\n  size: 5\n"}), 201)
    repo.write({"notes/new.md": "# New\n"})
    repo.git("add", "notes")
    first = ok(api.post("/api/handoffs", json={"text": sample.HANDOFF, "task": "hooks"}), 201)
    ok(api.post("/api/handoffs", json={"text": sample.HANDOFF + "3. Rest.", "task": "hooks"}), 201)
    alone = remember(api, "Use UTC")
    for answer, words in (
        (api.post("/api/docs", json={"text": "# Pool\n\npool:\nsize: 5\n"}), "spacing"),
        (api.post("/api/docs", json={"path": "notes/new.md"}), "commit it"),
        (api.post(f"/api/handoffs/{first['id']}/resume"), "it is replaced"),
        (api.post("/api/consolidate", json={"ids": [alone["id"]], "apply": True}), "Nothing"),
        (api.post("/api/memories", json={"text": "Use UTC"}), "already"),
        (api.post(f"/api/memories/{alone['id']}/unforget"), "not forgotten"),
    ):
        assert not report(answer)["changed"] and words in report(answer)["message"]
    shown = {"version": first["version"]}
    for answer in (
        api.post(f"/api/handoffs/{first['id']}/resume", json=shown),
        api.delete("/api/handoffs/hooks", params=shown),
    ):
        assert ok(answer, 409)["difference"]["notes"]


def test_a_reasoning_is_not_concluded_past_a_thought_that_was_not_seen(api):
    started = ok(api.post("/api/thinking", json={"goal": "Which queue?"}), 201)
    path = f"/api/thinking/{started['id']}"
    ok(api.post(f"{path}/thoughts", json={"text": "Redis loses events"}), 201)
    answer = api.post(f"{path}/conclusion", json={"text": "Redis", "version": started["version"]})
    assert "Redis loses events" in ok(answer, 409)["difference"]["notes"][0]
    assert ok(api.get("/api/memories")) == []


def test_a_merge_keeps_the_relations_both_ways_and_is_undone_whole(api):
    rule = remember(api, "Every request has a deadline")["id"]
    kept = remember(api, "Uploads are retried with a backoff, always", tags=["a"])["id"]
    merged = remember(
        api, "Uploads are retried with a backoff", relates=[f"extends:{rule}"], about=["README.md"]
    )
    source = remember(api, "The client follows that", relates=[f"implements:{merged['id']}"])["id"]
    assert merged["similar"][0]["id"] == kept

    def relations(memory_id):
        found = ok(api.get(f"/api/memories/{memory_id}"))["relations"]
        return {(one["direction"], one["id"]) for one in found}

    answer = api.post("/api/consolidate", json={"only": ["duplicate"], "apply": True})
    assert relations(kept) == {("out", rule), ("in", source)}
    assert ok(api.get(f"/api/memories/{kept}"))["about"] == ["README.md"]
    assert relations(source) == {("out", kept)}
    edges = {(edge["source"], edge["target"]) for edge in ok(api.get("/api/graph"))["edges"]}
    assert edges == {(kept, rule), (source, kept)}
    undo(api, answer)
    assert (relations(kept), relations(merged["id"])) == (set(), {("out", rule), ("in", source)})


def test_conflicts_are_proposed_and_a_dismissal_reaches_the_team(box, repo, origin, api):
    tabs = remember(api, "Indent with tabs")["id"]
    spaces = remember(api, "Four spaces everywhere", relates=[f"contradicts:{tabs}"])["id"]
    [proposal] = ok(api.post("/api/consolidate", json={}))
    assert (proposal["reason"], proposal["ids"]) == ("conflict", [spaces, tabs])
    assert "1 pair of memories in contradiction" in api.get("/health").text
    answer = api.post("/api/consolidate", json={"ids": [tabs, spaces], "keep": tabs, "apply": True})
    assert repo.texts() == ["Indent with tabs"]
    undo(api, answer)

    ok(api.post("/api/consolidate/dismiss", json={"ids": [tabs, spaces]}))
    repo.cairn("sync")
    teammate = box.clone(origin, "teammate")
    teammate.cairn("sync")
    assert (len(teammate.texts()), teammate.json("consolidate")) == (2, [])


def test_a_doc_is_edited_with_history_and_removed_with_a_way_back(api):
    long_text = "# Plan\n\nFirst.\n\n## Later\n\nZeppelins.\n"
    doc = ok(api.post("/api/docs", json={"text": long_text, "tags": ["x"]}), 201)
    path, old = f"/api/docs/{doc['id']}", {"version": doc["version"]}
    edit = api.patch(path, json={"text": "# Scheme\n\nSecond.\n", **old})
    assert [ok(edit)[name] for name in ("id", "title", "tags")] == [doc["id"], "Scheme", ["x"]]
    assert ok(api.get("/api/search?q=zeppelins")) == []
    for answer in (api.patch(path, json={"text": "Third", **old}), api.delete(path, params=old)):
        assert "+Second." in ok(answer, 409)["difference"]["diff"]

    undo(api, api.delete(path))
    history = [edition["text"] for edition in ok(api.get(f"{path}/history"))]
    assert history == [ok(api.get(path))["text"], long_text]
    undo(api, edit)
    assert ok(api.get(path))["text"] == long_text
