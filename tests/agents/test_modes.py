"""Walks every command, tool, route and hook as an agent, so that a new one is covered unasked."""

import json
import re

import click
import pytest

from git_cairn.agents.dialect import EVENTS
from git_cairn.cli.main import cairn
from git_cairn.hooks.main import GIT_HOOKS
from git_cairn.store import modes
from tests.agents.conftest import GATEWAY, HANDOFF
from tests.agents.hosts import payload
from tests.agents.mcp_client import connected
from tests.sessions.transcripts import Claude
from tests.web.serving import served

CANARY = "CANARY"
AGENT = {"CLAUDECODE": "1"}
# The first would reach the clipboard of whoever runs the tests, and the second a model hub.
SKIPPED_FLAGS = ("--copy", "--rerank")


@pytest.fixture
def ids(repo, origin, home):
    """Fills the store with marked text of every kind, and gives an ID for each noun."""
    repo.commit("Add the gateway", {"src/gateway.py": GATEWAY})
    repo.git("push", "-q")
    session = Claude(home, repo.path).ask(f"{CANARY} prompt").say(f"{CANARY} answer")
    repo.cairn("session", "import", session.save())
    repo.remember(f"{CANARY} of my own", "--scope", "personal", "--type", "rule")
    on_code = ("--on", "src/gateway.py::refresh", "--pin")
    handoff = HANDOFF.replace("Retry", CANARY)
    known = {
        "memory": repo.remember(f"{CANARY} refresh sends a token once", *on_code),
        "task": repo.json("task", "add", f"{CANARY} task")["id"],
        "think": repo.json("think", "start", f"{CANARY} goal")["id"],
        "doc": repo.json("doc", "add", "-", stdin=f"# {CANARY}\n\nA doc.")["docs"][0]["id"],
        "handoff": repo.json("handoff", "save", "--no-gh", stdin=handoff)["id"],
        "session": session.id,
    }
    repo.commit("Retry more", {"src/gateway.py": GATEWAY.replace("retries=1", "retries=3")})
    # This leaves behind what `context --last` shows.
    assert CANARY in run_agent_hook(repo, "session-start", "before")
    return known


def choose_id(ids, name):
    """Returns the ID of the noun that a command, tool or route is named for."""
    return next((ids[noun] for noun in ids if noun in name), ids["memory"])


def take_snapshot(repo, origin, home):
    """Returns the tip of every ledger that an agent could change, here and on the remote."""
    stores = [origin.path, *repo.path.glob(".git/cairn/*.git"), *home.rglob("personal.git")]
    assert len(stores) == 3
    tips = [repo.git("--git-dir", store, "for-each-ref") for store in stores]
    return [repo.git("for-each-ref", "refs/cairn/"), repo.git("config", "--local", "-l"), *tips]


def run_agent_hook(repo, event, conversation):
    sent = payload("claude", repo, conversation, prompt="refresh a token", read="src/gateway.py")
    done = repo.run("git", "cairn", "hook", "agent", "claude", event, stdin=json.dumps(sent))
    return done.stdout + done.stderr


def iter_commands(command=cairn, path=()):
    is_group = isinstance(command, click.Group)
    if path and (not is_group or command.invoke_without_command):
        yield path, command
    if is_group:
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from iter_commands(command.get_command(context, name), (*path, name))


def iter_command_lines(ids):
    """Yields each command with what it requires, alone and then with each of its flags."""
    values = {"place": "src/gateway.py", "revisions": "HEAD~1", "shell": "bash"}
    for path, command in iter_commands():
        default = "today" if path[-1] == "digest" else choose_id(ids, path[0])
        required = [values.get(param.name, default) for param in command.params if param.required]
        yield [*path, *required]
        for param in command.params:
            if getattr(param, "is_flag", False) and param.opts[0] not in SKIPPED_FLAGS:
                yield [*path, *required, param.opts[0]]


@pytest.mark.parametrize("mode", ["read-only", "off"])
def test_no_command_lets_an_agent_past_the_mode(repo, origin, home, ids, mode):
    repo.cairn("mode", mode)
    before = take_snapshot(repo, origin, home)
    told = set()
    for args in iter_command_lines(ids):
        # These two are doors of their own, which are walked below.
        if args[0] not in ("mcp", "hook"):
            done = repo.cairn(*args, env=AGENT, code=None)
            if CANARY in done.stdout + done.stderr:
                told.add(args[0])
    assert take_snapshot(repo, origin, home) == before
    if mode == "off":
        assert told == set()
    else:
        assert told >= {"recall", "show", "session", "consolidate", "context", "handoff", "drift"}


def test_a_command_that_declares_nothing_is_refused(repo, monkeypatch):
    group = cairn.get_command(click.Context(cairn), "scope")
    monkeypatch.setitem(group.commands, "new", click.Command("new", callback=lambda: print("ran")))
    assert repo.cairn("scope", "new", env=AGENT).stdout == "ran\n"
    repo.cairn("mode", "read-only")
    assert "may not write" in repo.cairn("scope", "new", env=AGENT, code=1).stderr
    assert repo.cairn("scope", "new").stdout == "ran\n"


def test_a_declaration_names_only_parameters_that_exist():
    for path, command in iter_commands():
        _, by_parameter = getattr(command.callback.function, "cairn_needs", (modes.WRITE, {}))
        assert set(by_parameter) <= {param.name for param in command.params}, path


def test_an_agent_that_may_only_read_can_fetch_and_cannot_publish(repo, origin):
    repo.remember("Written by a person")
    repo.cairn("mode", "read-only")
    assert "may not write" in repo.cairn("sync", env=AGENT, code=1).stderr
    repo.cairn("sync", "--fetch-only", env=AGENT)
    repo.run("git", "cairn", "hook", "publish", env=AGENT)
    assert origin.git("for-each-ref", "refs/cairn/") == ""
    repo.run("git", "cairn", "hook", "publish")
    assert origin.git("for-each-ref", "refs/cairn/") != ""


def iter_tool_calls(ids, tools):
    """Yields each tool with what it requires, and then with each switch and each choice."""
    for name, tool in tools.items():
        properties = tool.input_schema["properties"]
        required = {key: choose_id(ids, name) for key in tool.input_schema.get("required", ())}
        if "path" in required:
            required["path"] = "src/gateway.py"
        yield name, required
        for key, schema in properties.items():
            choices = [True] if schema.get("type") == "boolean" else schema.get("enum", ())
            for choice in choices:
                yield name, {**required, key: choice}


def test_no_tool_lets_an_agent_past_the_mode(repo, origin, home, ids):
    before = take_snapshot(repo, origin, home)
    told = {"read-only": set(), "off": set()}
    with connected(repo, "--tools", "all") as client:
        for mode, names in told.items():
            repo.cairn("mode", mode)
            for name, arguments in iter_tool_calls(ids, client.tools()):
                result = client.portal.call(client.client.call_tool, name, arguments)
                if CANARY in result.model_dump_json():
                    names.add(name)
    assert take_snapshot(repo, origin, home) == before
    assert told["off"] == set()
    assert told["read-only"] >= {"recall", "show", "why", "handoff", "doc_show", "consolidate"}


def iter_requests(ids, repo):
    """Yields the method and path of every route, those of the pages too."""
    from fastapi.routing import iter_route_contexts

    from git_cairn.git.repository import survey
    from git_cairn.web import app
    from git_cairn.web.access import Access

    settings = survey(str(repo.path)).settings
    application = app.build(str(repo.path), settings, Access.configured(settings, "127.0.0.1"))
    for route in iter_route_contexts(application.routes):
        for method in (route.methods or set()) - {"HEAD"}:
            yield method, re.sub(r"\{\w+\}", choose_id(ids, route.path), route.path)


def test_no_route_lets_an_agent_past_the_mode(repo, origin, home, ids):
    before = take_snapshot(repo, origin, home)
    told = {"read-only": set(), "off": set()}
    requests = list(iter_requests(ids, repo))
    with served(repo) as api:
        for mode, paths in told.items():
            repo.cairn("mode", mode)
            for method, path in requests:
                # A body must fit its route, and no one body fits them all.
                for body in [None] if method == "GET" else [{}, {"text": "New"}, {"goal": "New"}]:
                    answer = api.request(method, path, json=body, headers={"X-Cairn-Agent": "bot"})
                    if CANARY in answer.text:
                        paths.add(path)
        assert CANARY in api.get("/api/memories").text
    assert take_snapshot(repo, origin, home) == before
    assert told["off"] == set()
    assert told["read-only"] >= {"/", "/api/search", "/api/export", "/api/consolidate"}


def test_no_hook_tells_an_agent_anything_while_the_mode_is_off(repo, ids):
    old = repo.git("rev-parse", "HEAD")
    repo.git("reset", "-q", "--hard", "HEAD~1")
    repo.git("checkout", "-q", old, "--", "src")
    repo.cairn("mode", "off")
    for event in EVENTS:
        assert CANARY not in run_agent_hook(repo, event, "after")
    for name in GIT_HOOKS:
        done = repo.run("git", "cairn", "hook", name, old, "HEAD", "1", env=AGENT)
        assert done.stdout + done.stderr == ""

    stopped = repo.run("git", "cairn", "hook", "pre-commit", "--strict", env=AGENT, code=1)
    assert "stopped" in stopped.stderr and CANARY not in stopped.stderr
    assert CANARY in repo.run("git", "cairn", "hook", "pre-commit").stderr
