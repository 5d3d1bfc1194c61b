import pytest

from git_cairn.agents import skills
from tests.agents.hosts import told

ROUNDING = "How should invoices be rounded?"


def test_context_shows_exactly_what_a_hook_would_inject_and_did(repo, known):
    assert "no hook has injected" in repo.cairn("context", "--last").stderr
    for flags, event, fields, memory, why in (
        ([], "session-start", {}, "rule", "it is a rule"),
        (["--prompt", ROUNDING], "prompt", {"prompt": ROUNDING}, "decision", "invoices"),
        (
            ["--path", "gateway.py"],
            "post-tool",
            {"read": "src/gateway.py"},
            "anchored",
            "src/gateway.py::refresh",
        ),
    ):
        before = repo.cairn("context", *flags, cwd="src")
        assert before.stdout == told(repo, event, **fields) + "\n"
        assert f"injected memory {known[memory]}" in before.stderr and why in before.stderr
        last = repo.json("context", "--last")
        assert (last["text"] + "\n", last["event"], last["session"]) == (
            before.stdout,
            event,
            "claude:one",
        )
    repo.cairn("context", "--last", "--prompt", "x", code=2)
    repo.cairn("context", "--path", "../..", code=3)


def test_the_budget_bounds_the_text_and_context_names_what_it_left_out(repo):
    rules = "".join(f'{{"text": "Rule {n}: {"語" * 300}", "type": "rule"}}\n' for n in range(30))
    repo.cairn("import", "-", stdin=rules)
    for budget, most in (("300", 1200), ("999999", 10_000)):
        shown = repo.json("context", env={"CAIRN_INJECT_BUDGET": budget})
        assert most * 0.8 < len(shown["text"].encode()) <= most
        assert sum("over cairn.inject.budget" in item["why"] for item in shown["items"]) >= 20


@pytest.mark.parametrize(
    "variable", ["CAIRN_AGENT", "CLAUDECODE", "CODEX_THREAD_ID", "COPILOT_CLI"]
)
def test_read_only_refuses_an_agents_commands_and_not_a_persons(repo, variable):
    repo.cairn("mode", "read-only")
    assert (
        "mode read-only"
        in repo.cairn("remember", "By an agent", env={variable: "1"}, code=1).stderr
    )
    repo.remember("By a person")
    assert [found["text"] for found in repo.json("list", env={variable: "1"})] == ["By a person"]


def test_off_silences_this_work_tree_alone(box, repo, known):
    repo.git("worktree", "add", "-q", "../other")
    other = type(repo)(box.path / "other")
    assert repo.cairn("mode", "OFF").stdout == "off\n"
    assert told(repo, "session-start") == ""
    assert "the mode is off" in repo.cairn("context").stderr
    assert repo.cairn("recall", "invoices", env={"CLAUDECODE": "1"}, code=1).stdout == ""
    assert other.json("mode") == {"mode": "on"}
    assert known["rule"] in told(other, "session-start", "two")
    repo.cairn("mode", "read-only")
    assert known["rule"] in told(repo, "session-start")
    repo.cairn("mode", "sometimes", code=2)
    box.cairn("mode", code=5)


def test_prompt_prints_a_skill_by_any_unique_start_of_its_name(box):
    assert box.cairn("prompt", "hand").stdout.startswith("# Save a handoff")
    assert [skill["name"] for skill in box.json("prompt")] == skills.list_names()
    assert "recall, remember, resume" in box.cairn("prompt", "re", code=4).stderr
    box.cairn("prompt", "../README", code=4)
