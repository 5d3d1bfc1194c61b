"""What hooks tell of the lines that are read and edited, of traces and of docs."""

import json
import time

import pytest

from git_cairn.context import anchored, traces, usage
from git_cairn.context.budget import Decision, Injection
from git_cairn.context.doc_sections import choose_sentence
from tests.agents.conftest import GATEWAY
from tests.agents.hosts import fire, told
from tests.web.serving import served

pytestmark = pytest.mark.usefixtures("without_history")

# Each function takes four lines, so `step_N` starts on line 4N + 1.
STEPS = "".join(f"def step_{n}(job):\n    return job.run({n})\n\n\n" for n in range(30))
TAIL = "It must stay so, since the scheduler relies on it and nothing else would notice. " * 3


@pytest.fixture
def without_history(monkeypatch):
    monkeypatch.setenv("CAIRN_INJECT_HISTORY", "false")


@pytest.fixture
def steps(repo):
    """The IDs of thirty memories, one on each function of `steps.py`."""
    repo.commit("Add the steps", {"steps.py": STEPS})
    memories = [
        {"text": f"Stage {n} is idempotent. {TAIL}End.", "on": [f"steps.py::step_{n}"]}
        for n in range(30)
    ]
    repo.cairn("import", "-", stdin="\n".join(map(json.dumps, memories)))
    by_symbol = {memory["anchors"][0]["symbol"]: memory["id"] for memory in repo.json("list")}
    return [by_symbol[f"step_{n}"] for n in range(30)]


def call(repo, tool, path, **arguments):
    return {"tool_name": tool, "tool_input": {"file_path": str(repo.path / path), **arguments}}


def named(ids, text):
    return [number for number, memory in enumerate(ids) if memory in text]


def test_a_read_of_some_lines_gets_their_memories_in_full_and_no_others(repo, steps):
    heard = told(repo, "post-tool", **call(repo, "Read", "steps.py", offset=6, limit=4))
    assert named(steps, heard) == [1, 2] and heard.count("End.") == 2
    command = {"tool_name": "Bash", "tool_input": {"command": "sed -n '9,13p' steps.py"}}
    assert named(steps, told(repo, "post-tool", **command)) == [3]
    assert told(repo, "post-tool", **call(repo, "Read", "steps.py", offset=19, limit=2)) == ""


def test_a_memory_is_found_where_its_code_is_now(repo, steps):
    repo.write({"steps.py": "# moved\n" * 200 + STEPS})
    heard = told(repo, "post-tool", **call(repo, "Read", "steps.py", offset=201, limit=2))
    assert named(steps, heard) == [0]


def test_a_whole_file_gets_a_line_for_each_memory_and_an_edit_then_gets_its_own(repo, steps):
    heard = told(repo, "post-tool", read="steps.py")
    assert named(steps, heard) == list(range(30)) and "End." not in heard
    assert f"\n[{steps[7]}] step_7 line 29 | Stage 7 is idempotent." in heard
    assert told(repo, "post-tool", read="steps.py") == ""

    repo.write({"steps.py": STEPS.replace("run(7)", "run(70)")})
    edit = call(repo, "Edit", "steps.py", old_string="run(7)", new_string="run(70)")
    heard = told(repo, "post-tool", **edit)
    assert named(steps, heard) == [7] and "End." in heard
    assert told(repo, "post-tool", **edit) == ""


def test_what_does_not_fit_is_counted_and_comes_with_the_next_read(repo, steps):
    small = {"CAIRN_INJECT_BUDGET": "400"}
    first = told(repo, "post-tool", read="steps.py", env=small)
    shown = named(steps, first)
    assert 5 < len(shown) < 30 and f"{30 - len(shown)} more did not fit" in first
    assert named(steps, told(repo, "post-tool", read="steps.py")) == list(range(len(shown), 30))


def test_of_too_many_memories_those_near_the_lines_are_checked(repo, steps, monkeypatch):
    from git_cairn.context.touches import Touch
    from git_cairn.store.store import Store

    monkeypatch.setattr(anchored, "MAX_CHECKED", 3)
    with Store.open(str(repo.path)) as store:
        for number in (0, 15, 29):
            touch = Touch("steps.py", lines=((4 * number + 1, 4 * number + 2),))
            assert [item.id for item in anchored.find_for_touches(store, [touch], ())] == [
                steps[number]
            ]
        whole = anchored.find_for_touches(store, [Touch("steps.py")], ())
    assert {item.id for item in whole} == set(steps)


def test_memories_on_the_file_and_its_folder_come_with_any_of_its_lines(repo, known, keep):
    on_file = keep("This file is generated in part.", on=["src/gateway.py"])
    on_folder = keep("Nothing here may block.", on=["src"])
    heard = told(repo, "post-tool", **call(repo, "Read", "src/gateway.py", offset=5, limit=2))
    assert named([on_file, on_folder, known["anchored"]], heard) == [0, 1]


def test_deleting_a_function_tells_its_memory(repo, known):
    function = GATEWAY.partition("def close")[0]
    repo.write({"src/gateway.py": GATEWAY.removeprefix(function)})
    edit = call(repo, "Edit", "src/gateway.py", old_string=function, new_string="")
    assert known["anchored"] in told(repo, "post-tool", **edit)


def find_denial(host, reply):
    if host in ("claude", "codex"):
        reply = reply["hookSpecificOutput"]
        assert reply.pop("hookEventName") == "PreToolUse"
    decision, reason = {
        "cursor": ("permission", "agent_message"),
        "gemini": ("decision", "reason"),
    }.get(host, ("permissionDecision", "permissionDecisionReason"))
    assert reply[decision] == "deny"
    return reply[reason]


@pytest.mark.parametrize("host", ["claude", "codex", "cursor", "gemini", "copilot"])
def test_the_guard_stops_an_edit_once_for_a_rule_that_was_not_seen(repo, known, keep, host):
    rule = keep("Never retry more than once.", type="rule", on=["src/gateway.py::refresh"])
    edit = call(repo, "Edit", "src/gateway.py", old_string="retries=1", new_string="retries=9")
    assert fire(repo, host, "pre-tool", **edit) == {}
    repo.git("config", "cairn.inject.guard", "true")
    reason = find_denial(host, fire(repo, host, "pre-tool", **edit))
    assert rule in reason and "| Never retry more than once." in reason
    assert known["anchored"] not in reason
    assert fire(repo, host, "pre-tool", **edit) == {}


def test_the_guard_lets_through_what_it_has_no_reason_or_no_means_to_stop(repo, known, keep):
    repo.write({".cairnconfig": '[cairn "inject"]\nguard = true\n'})
    keep("Callers rely on None.", pin=True, on=["src/gateway.py::close"])
    edit = call(repo, "Edit", "src/gateway.py", old_string="None", new_string="True")
    elsewhere = call(repo, "Edit", "src/gateway.py", old_string="retries=1", new_string="x")
    assert fire(repo, "claude", "pre-tool", **elsewhere) == {}
    assert fire(repo, "claude", "pre-tool", read="src/gateway.py") == {}
    # With no ID for the conversation, the retry could not be told from the first try.
    assert fire(repo, "claude", "pre-tool", "", **edit) == {}
    told(repo, "post-tool", "has-read", read="src/gateway.py")
    assert fire(repo, "claude", "pre-tool", "has-read", **edit) == {}
    assert "Callers" in find_denial("claude", fire(repo, "claude", "pre-tool", **edit))


def test_the_retry_passes_though_not_every_rule_fitted(repo, known, keep):
    for number in range(4):
        keep(f"Rule {number}. {TAIL}", type="rule", on=["src/gateway.py"])
    env = {"CAIRN_INJECT_GUARD": "true", "CAIRN_INJECT_BUDGET": "250"}
    write = call(repo, "Write", "src/gateway.py", content="")
    assert "did not fit" in find_denial(
        "claude", fire(repo, "claude", "pre-tool", env=env, **write)
    )
    assert fire(repo, "claude", "pre-tool", env=env, **write) == {}


def test_a_terse_prompt_gets_what_mentions_the_code_at_hand_and_small_talk_nothing(repo, keep):
    repo.commit("Add billing", {"billing.py": STEPS.replace("step_3(", "settle_batch(")})
    wanted = keep("The bank rejects a second settle_batch within a minute.", on=[])
    keep("The bank closes at five.", on=[])
    assert told(repo, "prompt", prompt="fix that too") == ""
    assert told(repo, "post-tool", **call(repo, "Read", "billing.py", offset=13, limit=2)) == ""
    for chat in ("hmm, that's not what I asked for", "great, commit that", "sounds right, do that"):
        assert told(repo, "prompt", prompt=chat) == ""
    heard = told(repo, "prompt", prompt="fix that too")
    assert wanted in heard and "closes" not in heard


def test_one_shared_word_is_enough_in_the_file_at_hand(repo, known, keep):
    wanted = keep("Closing twice leaks a socket.", on=["src/gateway.py::close"])
    prompt = "does this handle sockets properly?"
    assert told(repo, "prompt", prompt=prompt) == ""
    told(repo, "post-tool", **call(repo, "Read", "src/gateway.py", offset=1, limit=2))
    assert wanted in told(repo, "prompt", prompt=prompt)


@pytest.mark.parametrize(
    "frame",
    [
        '  File "/srv/app/src/gateway.py", line 2, in <lambda>',
        '  File "/venv/lib/python3.11/site-packages/src/gateway.py", line 80, in refresh',
        "C:\\build\\src\\gateway.py:2: AssertionError",
        "\tat shop.Gateway.refresh(gateway.py:41)",
    ],
)
def test_a_frame_of_a_pasted_trace_brings_the_memory_on_its_code(repo, known, keep, frame):
    other = keep("It gives nothing back.", on=["src/gateway.py::close"])
    noise = "\n".join(f"warning: plugin number{n} was slow to load" for n in range(20))
    heard = told(repo, "prompt", prompt=f"{noise}\n{frame}\nValueError: bad value")
    assert named([known["anchored"], other], heard) == [0]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("    at async Cart.total (/app/src/cart.ts:12:9)", ("/app/src/cart.ts", 12, "total")),
        ("\t/go/src/shop/cart.go:12 +0x1d", ("/go/src/shop/cart.go", 12, None)),
        ("app/cart.rb:12:in 'Cart#total'", ("app/cart.rb", 12, "total")),
        ("   at Shop.Cart.Total() in D:\\src\\Cart.cs:line 12", ("/src/Cart.cs", 12, "Total")),
        ("see docs/cart.md.", ("docs/cart.md", None, None)),
    ],
)
def test_frames_are_read_in_each_languages_form(row, expected):
    assert traces.parse_places(row)[0] == expected


DECISION = """\
---
status: accepted
---
# {title}

Status: {status}

We looked at several options over the winter. Orders are queued in {choice}, because the broker
must survive a restart. Nobody objected.
"""


def test_a_doc_is_told_as_its_title_one_sentence_and_an_id(repo):
    repo.commit(
        "Decide",
        {
            "docs/0002-queue.md": DECISION.format(title="Queue", status="ok", choice="RabbitMQ"),
            "docs/0001-queue.md": (
                "# Old queue\n\nStatus: Superseded\n\nThe broker for queued orders"
            ),
            "docs/AGENTS.md": "# Agents\n\nThe broker of queued orders must survive a restart.\n",
        },
    )
    repo.cairn("doc", "add", "docs")
    prompt = "which broker are orders queued in?"
    heard = told(repo, "prompt", prompt=prompt)
    assert "| Queue\n| Orders are queued in RabbitMQ, because the broker must survive" in heard
    assert "winter" not in heard and heard.count("doc section") == 1
    section_id = heard.partition("\n[")[2].partition("]")[0]
    assert "Nobody objected" in repo.cairn("show", section_id).stdout
    assert told(repo, "prompt", prompt=prompt) == told(repo, "prompt", "two", prompt="ok") == ""

    changed = DECISION.format(title="Queue", status="ok", choice="Kafka")
    repo.commit("Change the broker", {"docs/0002-queue.md": changed})
    assert "Kafka" in told(repo, "prompt", "three", prompt=prompt)


def test_the_sentence_of_a_section_is_prose():
    text = (
        "Title\r\n=====\r\n\r\n```\r\ncache keys cache keys\r\n```\r\n"
        "- The cache holds compiled pages.\r\n"
    )
    assert choose_sentence(text, ["cache", "keys"]) == "The cache holds compiled pages."
    assert choose_sentence("# Only a heading", ["heading"]) == ""


def test_status_counts_what_was_told_and_what_never_was(repo, known):
    assert repo.json("status")["told"]["replies"] == 0
    texts = [told(repo, "post-tool", name, read="src/gateway.py") for name in ("one", "two")]
    texts.append(told(repo, "session-start"))
    counts = repo.json("status")["told"]
    assert (counts["replies"], counts["conversations"], counts["kinds"]) == (3, 2, {"memory": 3})
    assert counts["tokens"] == pytest.approx(len("".join(texts)) / 4, abs=3)
    assert counts["most_told"][0] == {"id": known["anchored"], "times": 2}
    assert (counts["never_told"], counts["never_told_count"]) == ([known["decision"]], 1)
    shown = repo.cairn("status").stdout
    assert f"{counts['tokens']} tokens" in shown and known["decision"] in shown


def test_counts_older_than_a_week_are_folded_into_what_was_ever_told(tmp_path, monkeypatch):
    now = time.time()
    for days_ago, memory in ((30, "old"), (8, "old"), (1, "new"), (0, "new")):
        monkeypatch.setattr(time, "time", lambda days=days_ago: now - days * 86_400)
        injection = Injection("text", (Decision(memory, "memory", True, ""),))
        usage.record(str(tmp_path), injection, "prompt", "one")
    summary = usage.summarize(str(tmp_path), ["old", "new", "idle"])
    assert (summary.most_told, summary.never_told) == ((("new", 2),), ("idle",))
    assert len([file for file in (tmp_path / "told").iterdir() if file.name.isdigit()]) == 2


def test_the_health_page_names_what_is_told_most_and_never(repo, known):
    told(repo, "post-tool", read="src/gateway.py")
    with served(repo) as client:
        page = client.get("/health").text
    most, _, never = page.partition("Told most")[2].partition("Never told, oldest first")
    assert "It retries once" in most and "It retries once" not in never and "on a Friday" in never
