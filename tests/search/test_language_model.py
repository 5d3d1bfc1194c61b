import json
import threading

import pytest

from git_cairn.llm import summaries, switches
from git_cairn.store.store import Store
from tests.servers import completion, serving

KEY = "AKIA" + "Q7RT2LMN5WXZ4BVC"


@pytest.fixture
def model(repo):
    """Set its `answer`; `on(*uses)` turns switches on."""
    with serving(
        lambda request: (
            server.answer(request) if callable(server.answer) else completion(server.answer)
        )
    ) as server:
        server.answer = {}
        server.on = lambda *uses: repo.env.update(
            {f"CAIRN_LLM_{use.upper()}": "true" for use in uses}
        )
        server.asked = lambda: json.loads(
            json.loads(server.requests[-1].body)["messages"][1]["content"]
        )
        repo.git("config", "cairn.llm.url", f"{server.url}/v1/")
        repo.git("config", "cairn.llm.model", "small")
        yield server


def number_of(model, text):
    return next(
        n
        for value in model.asked().values()
        if isinstance(value, dict)
        for n in value
        if value[n] == text
    )


def test_nothing_is_sent_until_a_switch_is_on_and_a_tracked_file_cannot_turn_one_on(repo, model):
    repo.commit(
        "settings",
        {".cairnconfig": '[cairn "llm"]\n' + "".join(f"{use} = true\n" for use in switches.USES)},
    )
    for n in range(4):
        repo.remember(f"Always cache tokens of kind {n}", "--type", "rule")
    for command in (["recall", "cache zebra okapi"], ["insights"], ["consolidate"]):
        repo.cairn(*command)
    model.on(*switches.USES)
    repo.cairn("context", "--prompt", "cache tokens")
    assert model.requests == []


def test_a_new_memory_gets_a_type_and_tags_unless_its_writer_gave_them(repo, model):
    model.on("classify")
    said = {"type": "Decision", "tags": ["#Auth", "token cache", 7, "done", "<b>", KEY]}
    model.answer = f"<think>{{hmm}}</think>```json\n{json.dumps(said)}\n```"
    written = repo.json(
        "remember", "Tokens are cached", env={"CAIRN_LLM_KEY": "k-1", "OPENAI_API_KEY": "other"}
    )
    assert (written["type"], written["tags"]) == ("decision", ["auth", "token-cache"])
    [request] = model.requests
    assert (request.path, request.headers["Authorization"]) == (
        "/v1/chat/completions",
        "Bearer k-1",
    )
    assert json.loads(request.body)["model"] == "small"
    assert (repo.remember("Tokens are cached"), len(model.requests)) == (written["id"], 1)
    assert repo.json("remember", "Logs rotate", "--type", "note")["type"] == "note"
    assert repo.json("remember", "Disks fill", "--tag", "ops")["tags"] == ["ops"]


def test_relations_and_conflicts_are_stored_within_a_scope(repo, model, load):
    load(
        repo,
        {"id": "base", "text": "Deploys go through the pipeline"},
        {"id": "rule", "text": "Never ship before a weekend", "type": "rule"},
        {"text": "Deploys scare me", "scope": "mine", "type": "rule"},
    )
    model.on("relate", "conflicts")

    def answer(_):
        if "rules" in model.asked():
            return completion({"conflicts": [1, 9]})
        relations = [
            {"n": int(number_of(model, "Deploys go through the pipeline")), "relation": "extends"},
            {"n": 9},
            3,
        ]
        return completion({"relations": relations})

    model.answer = answer
    done = repo.cairn("remember", "Deploys happen on Fridays", "--type", "rule", "--json")
    assert json.loads(done.stdout)["relates"] == [
        {"relation": "extends", "id": "base"},
        {"relation": "contradicts", "id": "rule"},
    ]
    assert "contradicts the rule rule" in done.stderr
    assert not any("scare" in request.body for request in model.requests)

    model.answer = {
        "conflicts": [{"a": 1, "b": 2, "why": "Friday is before a weekend"}, {"a": 1, "b": 1}]
    }
    stored, conflict = repo.json("consolidate", "--apply")
    assert stored["detail"] == "the first contradicts the second"
    assert (conflict["action"], conflict["detail"], conflict["applied"]) == (
        "review",
        "Friday is before a weekend",
        False,
    )


def test_a_query_is_expanded_and_its_own_words_still_lead(repo, model, load):
    load(
        repo,
        "The login form has no captcha",
        "Authentication uses short sessions",
        "Lunch is at noon",
    )
    model.on("expand")
    model.answer = {"terms": ["authentication", None]}
    assert [one["text"][:9] for one in repo.json("recall", "login")] == ["The login", "Authentic"]
    assert (len(repo.json("recall", "-F", "login")), len(model.requests)) == (1, 1)


def test_only_weak_results_are_checked(repo, model, load):
    load(repo, "The queue drains at night", "The queue at the canteen is long")
    model.on("check")
    assert (len(repo.json("recall", "queue drains")), model.requests) == (2, [])
    model.answer = lambda _: completion(
        {"relevant": [int(number_of(model, "The queue drains at night"))]}
    )
    assert [one["text"] for one in repo.json("recall", "mail queue backlog")] == [
        "The queue drains at night"
    ]
    model.answer = {"relevant": ["the first"]}
    assert len(repo.json("recall", "mail queue backlog")) == 2


def test_topics_are_summarized_once(repo, model, load):
    load(repo, *(f"Cache keys expire hourly {word}" for word in ("here", "there", "too")))
    model.on("summarize")
    model.answer = {"label": "Cache \x1b[31mexpiry", "summary": "Keys last an hour."}
    for _ in range(2):
        [topic] = repo.json("insights")["topics"]
    assert (topic["label"], topic["summary"], len(model.requests)) == (
        "Cache expiry",
        "Keys last an hour.",
        1,
    )
    assert repo.json("insights", env={"CAIRN_LLM_SUMMARIZE": "no"})["topics"][0]["summary"] is None


def test_only_redacted_text_is_sent_or_taken_back(repo, model):
    repo.git("config", "cairn.llm.narrate", "true")
    model.answer = {"narrative": f"They rotated {KEY}."}
    with Store.open(repo.path) as store:
        assert (
            summaries.summarize_session(store, f"{'x' * 11_989} {KEY}")
            == "They rotated [REDACTED:aws-key]."
        )
    repo.commit("docs", {"README.md": f"The deploy key is {KEY}\n"})
    repo.cairn("doc", "add", "README.md")
    model.on("expand", "check")
    repo.cairn("recall", f"deploy zebra okapi {KEY.replace('Q7', 'R8')}")
    assert len(model.requests) == 3 and not any(
        "AKIA" in request.body for request in model.requests
    )


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((500, {}, "key k-12345 overloaded"), "500; key … overloaded"),
        ((401, {}, ""), "cairn.llm.key"),
        ((307, {"Location": "/elsewhere"}, ""), "307"),
        ((200, {}, "<html>"), "no chat completion"),
        ((200, {}, "x" * (2 << 20)), "too long"),
        (completion("I cannot help"), "no JSON object"),
        (None, "no answer within 1 s"),
    ],
    ids=range(7),
)
def test_a_failing_model_fails_no_write_and_is_asked_once(repo, model, answer, cause):
    repo.remember("Tokens are signed", "--type", "rule")
    model.on(*switches.USES)
    over = threading.Event()
    model.answer = lambda _: answer or (over.wait(30) and completion({}))
    patience = {} if answer else {"CAIRN_LLM_TIMEOUT": "1"}
    done = repo.cairn(
        "remember",
        "Tokens are cached",
        "--type",
        "rule",
        env={"CAIRN_LLM_KEY": "k-12345", **patience},
    )
    over.set()
    assert cause in done.stderr and len(repo.texts()) == 2 and len(model.requests) <= 1


def test_wrong_settings_fail_no_write(repo):
    assert (
        "set cairn.llm.url"
        in repo.cairn("remember", "One", env={"CAIRN_LLM_CLASSIFY": "on"}).stderr
    )
    assert (
        "true or false" in repo.cairn("remember", "Two", env={"CAIRN_LLM_CLASSIFY": "maybe"}).stderr
    )
    assert repo.texts() == ["One", "Two"]
