"""`learn` with no model, and going through the inbox."""

import json

import pytest

from git_cairn.learning.rule_parser import parse_globs, parse_rules
from tests.agents.mcp_client import connected
from tests.sync.team import Team, holds

AGENTS = """\
# Notes for agents

This is a small web service.

## Layout

- `src/` - the code
- [Docs](docs/index.md)

## Rules

- Never add orjson, because it has no wheel
  for our build image.
- Run `make lint` before every commit.

Always keep migrations reversible.

## Don't

- Call the gateway from a test
"""
RULES = [
    "Never add orjson, because it has no wheel for our build image.",
    "Always keep migrations reversible.",
    "Don't: Call the gateway from a test",
    "Run `make lint` before every commit.",
]


def texts(repo):
    return [item["text"] for item in repo.json("inbox")]


def find(repo, words):
    [item] = [item for item in repo.json("inbox") if words in item["text"]]
    return item


def told(repo, *flags):
    return repo.json("context", *flags)["text"]


@pytest.fixture
def learned(repo):
    repo.commit("Instruct", {"AGENTS.md": AGENTS})
    repo.cairn("learn")
    return repo


def test_each_rule_is_proposed_with_its_lines_and_the_firmest_first(learned):
    assert texts(learned) == RULES
    [evidence] = find(learned, "orjson")["evidence"]
    assert (evidence["path"], evidence["lines"]) == ("AGENTS.md", [12, 13])
    assert learned.json("learn")["proposals"] == []


def test_a_proposal_is_no_memory_and_stays_in_the_clone_until_accepted(learned, origin):
    assert learned.texts() == [] and learned.json("recall", "orjson", "--in", "memories") == []
    opening = told(learned)
    assert "4 proposed memories wait" in opening and "orjson" not in opening
    assert learned.json("status")["inbox"] == 4
    learned.cairn("sync")
    learned.git("push", "-q", "--mirror", "origin")
    assert not holds(origin, "no wheel for our")

    item = find(learned, "orjson")
    [memory] = learned.json("inbox", "accept", item["id"][:6])
    assert (memory["id"], memory["type"], memory["source"]) == (
        item["id"],
        "rule",
        "AGENTS.md:12-13",
    )
    assert "orjson" in told(learned) and len(texts(learned)) == 3


def test_a_rejected_rule_never_returns_though_it_moves_or_the_index_goes(learned):
    learned.cairn("inbox", "reject", find(learned, "orjson")["id"])
    learned.git("rm", "-q", "AGENTS.md")
    learned.commit(
        "Move", {"CLAUDE.md": "* NEVER add orjson because it has no wheel for our build image\n"}
    )
    learned.run("rm", "-r", ".git/cairn/index")
    assert learned.json("learn")["proposals"] == []
    assert texts(learned) == RULES[1:]


def test_what_a_teammate_accepted_leaves_the_inbox_even_reworded_or_forgotten(box):
    team = Team(box)
    ann = team.clone("ann")
    ann.commit("Instruct", {"AGENTS.md": AGENTS})
    ann.share()
    bob, cyd = team.clone("bob"), team.clone("cyd")
    for clone in (ann, bob):
        clone.cairn("learn")
    ann.cairn("inbox", "accept", find(ann, "orjson")["id"], "--text", "Stick to the json module.")
    [memory] = ann.json("inbox", "accept", find(ann, "migrations")["id"])
    ann.cairn("forget", memory["id"])
    for clone in (ann, bob, cyd):
        clone.cairn("sync")
    cyd.cairn("learn")
    assert texts(bob) == texts(cyd) == RULES[2:]


def test_a_repeat_is_dropped_and_a_change_is_offered_as_a_revision(repo):
    repo.remember("Always keep migrations reversible", "--type", "decision")
    old = repo.remember("Always retry uploads to the gateway 3 times.", "--type", "decision")
    rules = "- Always keep migrations reversible.\n- Always retry uploads to the gateway 5 times.\n"
    repo.commit("Instruct", {"CLAUDE.md": rules})
    [item] = repo.json("learn")["proposals"]
    assert item["revises"] == old
    [memory] = repo.json("inbox", "accept", "--all")
    assert (memory["id"], memory["type"], "5 times" in memory["text"]) == (old, "decision", True)
    assert repo.json("learn")["proposals"] == [] and len(repo.texts()) == 2


def test_accepting_checks_for_secrets_and_anchors(repo):
    code = {"upload.py": "def send_batch(data):\n    return data\n"}
    repo.commit("Instruct", {**code, "AGENTS.md": "- Never call send_batch() from a request\n"})
    repo.cairn("learn")
    [item] = repo.json("inbox")
    token = "ghp_" + "x7Kq9Lm2Np4Rs6Tv8Wy0Za1Bc3De5Fg7Hj9K"
    repo.cairn("inbox", "accept", item["id"], "--text", f"Use {token}", code=3)
    repo.cairn("inbox", "accept", item["id"], "ffff", code=4)
    repo.cairn("inbox", "accept", code=2)
    [memory] = repo.json("inbox", "accept", item["id"])
    assert memory["anchors"][0]["symbol"] == "send_batch"


def test_the_best_twenty_come_at_a_time(repo):
    rules = "".join(f"- Never touch the table t{n}_data\n" for n in range(30))
    repo.commit("Instruct", {"AGENTS.md": rules})
    dry = repo.json("learn", "--dry-run")
    assert (len(dry["proposals"]), dry["more"], texts(repo)) == (20, True, [])
    repo.cairn("learn")
    assert repo.json("learn")["waiting"] == 20
    repo.cairn("inbox", "accept", "--all")
    rest = repo.json("learn")["proposals"]
    assert len(rest) == 10 and not any(item["revises"] for item in rest)


def test_a_revert_with_a_reason_is_proposed_as_a_dead_end(repo):
    body = "def load(path):\n    return parse(read_whole_file(path))\n"
    repo.commit("Load", {"load.py": body, "other.py": body})
    repo.commit("Cache parsed files", {"load.py": f"@cache_forever\n{body}CACHE_SIZE = 100\n"})
    repo.git("revert", "--no-edit", "HEAD")
    reason = "The cache served stale results, because editors keep the modification time."
    repo.git("commit", "--amend", "-qm", f"{repo.git('log', '-1', '--format=%B')}\n\n{reason}")
    revert = repo.git("rev-parse", "HEAD")
    repo.commit("Speed up other", {"other.py": f"@compiled_early\n{body}OTHER_LIMIT = 5\n"})
    repo.git("revert", "--no-edit", "HEAD")

    assert repo.json("learn", "--from", "history", "--since", "2999-01-01")["proposals"] == []
    [item] = repo.json("learn", "--from", "history")["proposals"]
    assert "Cache parsed files" in item["text"] and reason in item["text"]
    assert (item["evidence"][0]["commit"], item["about"]) == (revert, ["load.py"])
    repo.cairn("inbox", "accept", "--all")
    [memory] = repo.json("list", "--type", "dead-end")
    assert (memory["type"], memory["tags"]) == ("learning", ["dead-end"])


def test_a_commit_that_happens_to_undo_another_is_proposed_only_if_it_names_a_cause(repo):
    body = "def load(path):\n    return parse(read_whole_file(path))\n"
    repo.commit("Load", {"a.py": body, "b.py": body})
    for path, message in (
        ("a.py", "Tidy the loader\n\nRemoved the decorator and its constant from the file."),
        ("b.py", "Stop caching files\n\nThe cache leaked memory in long runs."),
    ):
        repo.commit(f"Cache the files of {path}", {path: f"@cached\n{body}CACHE_SIZE = 100\n"})
        repo.commit(message, {path: body})
    [item] = repo.json("learn", "--from", "history")["proposals"]
    assert item["about"] == ["b.py"] and repo.json("status")["history"]["dead_ends"] == 2


def test_gotcha_and_dead_end_are_types_wherever_one_is_given(repo):
    repo.remember("The linker drops it", "--type", "Gotcha", "--tag", "build")
    repo.cairn("import", "-", stdin=json.dumps({"text": "Threads were slower", "type": "dead_end"}))
    repo.remember("Plain lesson", "--type", "learning")
    assert repo.texts("--type", "gotcha") == ["The linker drops it"]
    assert repo.texts("--type", "dead-end", "--type", "note") == ["Threads were slower"]
    assert len(repo.texts("--type", "learning")) == 3


@pytest.mark.parametrize(
    ("header", "globs"),
    [
        ("globs: *.ts,src/**/*.{js,jsx}", ["*.ts", "src/**/*.js", "src/**/*.jsx"]),
        ('globs: ["a/*.py", "b/*.py"]', ["a/*.py", "b/*.py"]),
        ('applyTo: "**/*.go"', ["**/*.go"]),
        ('paths:\n  - "api/**"\n  - lib/*.c\ndescription: x', ["api/**", "lib/*.c"]),
        ("globs: *.ts\nalwaysApply: true", []),
        ("globs:\nalwaysApply: false", []),
        ('paths:\n\n  - "*.py"\n\n  - "*.ts"\n\ndescription: x', ["*.py", "*.ts"]),
        ('paths:\n  # code\n  - "*.py" # and stubs, later\n  - "*.c#"', ["*.py", "*.c#"]),
        ('globs: [\n  "*.py",\n  "*.ts"\n]\nalwaysApply: false', ["*.py", "*.ts"]),
        ("applyTo: >-\n  *.py,\n  *.ts", ["*.py", "*.ts"]),
        ("globs: *.[ch] # C only", ["*.[ch]"]),
        ("globs: null", []),
    ],
)
def test_globs_are_read_as_each_host_writes_them(header, globs):
    text = f"---\n{header}\n---\n- Never use any\n"
    assert parse_globs(text) == globs
    assert [rule.lines[0] for rule in parse_rules(text)] == [header.count("\n") + 4]


def test_a_rule_keeps_what_introduces_it_and_code_is_no_rule():
    text = (
        "When you add a route:\n- list it in routes.py\n\n"
        "- Tests\n  - never sleep\n\n"
        "```\n- Never read this\n```\n\n"
        "Always format with:\n```sh\nmake fmt\n```\n\n"
        "Use tabs in Makefiles\nNever push to main\n\n"
        "<!-- cairn:begin (kept) -->\n- Always run recall\n<!-- cairn:end -->\n"
    )
    assert [rule.text for rule in parse_rules(text)] == [
        "When you add a route: list it in routes.py",
        "Tests: never sleep",
        "Always format with: `make fmt`",
        "Use tabs in Makefiles",
        "Never push to main",
    ]


def test_rules_apply_where_their_file_says(repo):
    files = {
        "web/.cursor/rules/ts.mdc": "\ufeff---\r\nglobs: *.ts\r\n---\r\n- Never use any\r\n",
        "api/AGENTS.md": "- Always page results\n",
        "CLAUDE.local.md": "- Always call me Captain\n",
        "web/src/app.ts": "let a = 1\n",
    }
    repo.commit("Instruct", files)
    proposals = repo.json("learn")["proposals"]
    assert {item["text"]: item["about"] for item in proposals} == {
        "Never use any": ["web/**/*.ts"],
        "Always page results": ["api"],
    }
    repo.cairn("inbox", "accept", "--all")
    at_a_read = told(repo, "--path", "web/src/app.ts")
    assert "Never use any" in at_a_read and "page results" not in at_a_read


def test_a_terminal_goes_through_them_a_key_at_a_time(learned, monkeypatch):
    keys = iter("xaers")
    monkeypatch.setattr("click.getchar", lambda: next(keys))
    monkeypatch.setattr("git_cairn.cli.inbox._is_attended", lambda store: True)
    learned.cairn("inbox", env={"GIT_EDITOR": "echo 'Write a down step.' >"})
    assert learned.texts() == [RULES[0], "Write a down step."]
    assert texts(learned) == RULES[3:]


@pytest.mark.slow
def test_the_inbox_over_mcp(learned):
    orjson, lint = find(learned, "orjson")["id"], find(learned, "lint")["id"]
    with connected(learned) as client:
        assert "AGENTS.md:12-13" in client.text("inbox")
        client.text("inbox", accept=[orjson], reject=[lint])
    assert (learned.texts(), len(texts(learned))) == ([RULES[0]], 2)
