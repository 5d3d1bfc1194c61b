"""The real Copilot CLI, Gemini CLI and OpenCode, set up as a user would, with a scripted model.

Each run takes seconds, so each test follows one whole conversation.
"""

import time

import pytest

from tests.real_agents import Call, Say, real_agents

pytestmark = pytest.mark.slow

PROMPT = "How should invoices be rounded?"
GENERICS = "Every handler returns List<String>."
SOURCE = (
    "def first():\n    return 1\n\n\n"
    + "# padding\n" * 30
    + "def second():\n    return 2\n\n\n"
    + "# padding\n" * 30
    + "def third():\n    return 3\n"
)
ON_FIRST = "first is called by the mainframe."
ON_SECOND = "second must stay even."
ON_THIRD = "third is billed by the call."
EDITED = SOURCE.replace("return 3", "return 4")


@pytest.fixture
def agents(tmp_path):
    with real_agents(tmp_path) as started:
        yield started


@pytest.fixture
def source(repo):
    """A file with three functions that lie far apart, and a memory on each of the first two."""
    path = repo.path / "three.py"
    path.write_text(SOURCE)
    repo.commit("Add three functions")
    repo.cairn("remember", GENERICS, "--type", "rule")
    repo.cairn("remember", "Invoices are rounded with banker's rounding.", "--everywhere")
    for symbol, text in (("first", ON_FIRST), ("second", ON_SECOND)):
        repo.cairn("remember", text, "--type", "decision", "--on", f"three.py::{symbol}")
    (repo.path / "rule.txt").write_text(ON_THIRD)
    repo.git("config", "cairn.inject.guard", "true")
    repo.git("config", "cairn.inject.history", "false")
    return path


def wait_for_session(repo):
    """Return the one session that the hooks have had imported, with its frames."""
    deadline = time.monotonic() + 60
    while not repo.json("session", "list"):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    [session] = repo.json("session", "list")
    return repo.json("session", "show", session["id"])


def make_script(read, edit, shell, remember):
    return [read, shell, edit, edit, remember, Say("Round half to even.")]


def check_conversation(agents, repo, source, agent):
    """Check what `make_script` should have led to, at the model, on disk and in the store."""
    heard = [agents.model.heard(number) for number in range(len(agents.model.requests))]
    assert len(heard) == 6
    assert "Every handler returns" in heard[0] and "banker's rounding" in heard[0]
    assert ON_SECOND not in heard[0] and ON_SECOND in heard[1]
    # The first try at the edit is denied with the memory, and the second goes through.
    assert ON_THIRD not in heard[2] and ON_THIRD in heard[3]
    assert heard[-1].count("stopped this edit once") == 1
    assert source.read_text() == EDITED
    assert ON_FIRST not in heard[-1]
    assert [heard[-1].count(text) for text in ("Every handler returns", ON_SECOND)] == [1, 1]
    assert sorted(repo.texts("--agent", agent)) == ["From the server.", ON_THIRD]

    session = wait_for_session(repo)
    assert (session["agent"], session["cwd"]) == (agent, str(repo.path))
    assert (session["summary"], session["files"]) == ("Round half to even.", ["three.py"])
    frames = session["frames"]
    assert [frame["text"].strip('"') for frame in frames if frame["role"] == "user"] == [PROMPT]
    assert [frame.get("failed", False) for frame in frames[1:5]] == [False, True, True, False]
    assert "banker" not in str(frames) and ON_SECOND not in str(frames)
    return session


# Rules are told at the start, so the one that stops an edit has to come later.
SHELL = "git cairn remember - --type rule --on three.py::third <rule.txt >/dev/null; exit 3"
SERVED = {"text": "From the server."}


@pytest.mark.posix
@pytest.mark.parametrize("set_up_for", ["copilot", "claude"])
def test_copilot_with_its_own_hooks_or_with_claudes(agents, repo, source, set_up_for):
    said = repo.cairn("init", "--no-model", "--for", set_up_for)
    agents.model.script(
        *make_script(
            Call("view", {"path": str(source), "view_range": [35, 36]}),
            Call("edit", {"path": str(source), "old_str": "return 3", "new_str": "return 4"}),
            Call("bash", {"command": f"({SHELL})", "description": "Remember"}),
            Call("cairn-remember", SERVED),
        )
    )
    agents.copilot(repo, PROMPT)
    check_conversation(agents, repo, source, "copilot")
    assert GENERICS in agents.model.heard(0) and "cairn-recall" in agents.model.heard(0)
    if set_up_for == "copilot":
        agents.model.script()
        agents.copilot(repo, PROMPT, trusted=False)
        assert GENERICS not in agents.model.heard()
        assert "until you trust the folder" in said.stdout + said.stderr


def test_gemini_set_up_in_a_home_of_its_own(agents, repo, source, tmp_path):
    home = tmp_path / "gemini-home"
    repo.cairn("init", "--no-model")
    repo.cairn(
        "init", "--no-model", "--global", "--for", "gemini", env={"GEMINI_CLI_HOME": str(home)}
    )
    change = {"old_string": "return 3", "new_string": "return 4", "instruction": "Raise it"}
    agents.model.script(
        *make_script(
            Call("read_file", {"file_path": "three.py", "start_line": 35, "end_line": 36}),
            Call("replace", {"file_path": "three.py", **change}),
            Call("run_shell_command", {"command": SHELL}),
            Call("mcp_cairn_remember", SERVED),
        )
    )
    agents.gemini(repo, PROMPT, home=home)
    check_conversation(agents, repo, source, "gemini")
    first = agents.model.heard(0)
    assert "List＜String＞" in first and "List&lt;" not in first
    assert "cairn-handoff" in first


@pytest.mark.posix
def test_opencode(agents, repo, source):
    repo.cairn("init", "--no-model", "--for", "opencode")
    agents.model.script(
        *make_script(
            Call("read", {"filePath": str(source), "offset": 35, "limit": 2}),
            Call(
                "edit", {"filePath": str(source), "oldString": "return 3", "newString": "return 4"}
            ),
            Call("bash", {"command": SHELL, "description": "Remember"}),
            Call("cairn_remember", SERVED),
        )
    )
    agents.opencode(repo, "run", PROMPT)
    session = check_conversation(agents, repo, source, "opencode")
    assert GENERICS in agents.model.heard(0) and "cairn-handoff" in agents.model.heard(0)
    assert ON_THIRD in repo.texts("--session", session["id"])

    export = repo.path.parent / "export.json"
    export.write_text(agents.opencode(repo, "export", session["id"].partition(":")[2]).stdout)
    [imported] = repo.json("session", "import", export)
    assert (imported["id"], imported["change"]) == (session["id"], "unchanged")
