"""The real agents' programs, in a network namespace where all they can reach is a scripted model.

    with real_agents(tmp_path) as agents:
        agents.model.script(Shell("git status"), Say("All clean."))
        agents.codex(repo, "Is it clean?", "-s", "read-only")
        assert "nothing to commit" in agents.model.heard()

`agents.run(repo, *argv)` runs any other program there, with the agents on its PATH.
"""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from tests.sandbox import TOOLS, need

PROGRAMS = TOOLS / "node" / "node_modules" / ".bin"

# Holds the namespace open until its stdin closes. A socket stays in the namespace where it was
# made,
# so handing it over lets the test's own process play the model.
HOLDER = """
import socket, subprocess, sys
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
listener = socket.create_server(("127.0.0.1", 0))
socket.send_fds(socket.socket(fileno=int(sys.argv[1])), [b"."], [listener.fileno()])
sys.stdin.read()
"""

CODEX_CONFIG = """\
model = "mock"
model_provider = "mock"
# Codex goes on without a server that is slow to start, and a script cannot wait for its tools.
mcp_optional_startup_grace_ms = 60000

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
"""


GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "tools": {"useRipgrep": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}
OPENCODE_SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")


class Say(NamedTuple):
    """End the turn with this answer."""

    text: str


class Shell(NamedTuple):
    """Call whichever tool runs a command in the agent that asks."""

    command: str


class Call(NamedTuple):
    """Call a tool by the agent's own name for it.

    Codex keeps an MCP server's tools in a namespace.
    """

    name: str
    arguments: dict
    namespace: str | None = None


class Refuse(NamedTuple):
    """Answer with an HTTP error, as to a user who is logged out."""

    status: int = 401


class Hang(NamedTuple):
    """Never answer."""


def claude_events(step, number):
    if isinstance(step, Shell):
        step = Call("Bash", {"command": step.command})
    if isinstance(step, Say):
        block, delta, stop = (
            {"type": "text", "text": ""},
            {"type": "text_delta", "text": step.text},
            "end_turn",
        )
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.name, "input": {}}
        delta, stop = (
            {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)},
            "tool_use",
        )
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "mock",
        "content": [],
    }
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def codex_events(step, number):
    if isinstance(step, Shell):
        step = Call("exec_command", {"cmd": step.command, "login": False, "yield_time_ms": 30_000})
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    else:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": step.name}
        item |= {
            "arguments": json.dumps(step.arguments),
            **({"namespace": step.namespace} if step.namespace else {}),
        }
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def gemini_events(step, number):
    if isinstance(step, Say):
        part = {"text": step.text}
    else:
        part = {"functionCall": {"name": step.name, "args": step.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def choose_api(path):
    if path.endswith(":streamGenerateContent"):
        return gemini_events
    return {"/v1/messages": claude_events, "/v1/responses": codex_events}.get(path)


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


class Turn(BaseHTTPRequestHandler):
    def do_POST(self):
        model = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        events = choose_api(self.path.partition("?")[0])
        if not events:
            return self.send_error(404)
        step, number = model.answer(json.loads(body))
        if isinstance(step, Hang):
            return model.closing.wait()
        if isinstance(step, Refuse):
            return self.send_error(step.status)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(step, number):
            if "type" in event:
                self.wfile.write(f"event: {event['type']}\n".encode())
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *args):
        pass


class Model(ThreadingHTTPServer):
    """Speaks three vendors' streaming APIs, follows its script and keeps every request."""

    def __init__(self, listener):
        super().__init__(listener.getsockname(), Turn, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.closing = threading.Event()
        self.answered = 0
        self.script()

    def script(self, *steps):
        """Forget the requests so far, and take these steps next.

        After them every turn ends with "Done.".
        """
        self.steps, self.requests = list(steps), []

    def answer(self, request):
        self.requests.append(request)
        self.answered += 1
        if not self.steps:
            return Say("Done."), self.answered
        # Agents retry, so a failure has to last.
        lasting = isinstance(self.steps[0], Refuse | Hang)
        return self.steps[0] if lasting else self.steps.pop(0), self.answered

    def heard(self, request=-1):
        """All the text of one request: by default the last, which holds the whole conversation."""
        return "\n".join(strings_in(self.requests[request]))


class RealAgents:
    def __init__(self, model, enter, scratch):
        self.model = model
        self.enter = enter
        self.env = {
            "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
            "TMPDIR": str(scratch),
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "fake",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "MOCK_KEY": "fake",
        }
        self.codex_config = Path(os.environ["HOME"], ".codex", "config.toml")
        self.codex_config.parent.mkdir(exist_ok=True)
        self.codex_config.write_text(CODEX_CONFIG.format(url=model.url))

    def trust(self, repo):
        """Let Codex read the repository's own `.codex` folder."""
        if (table := f'[projects."{repo.path}"]') not in (config := self.codex_config.read_text()):
            self.codex_config.write_text(f'{config}\n{table}\ntrust_level = "trusted"\n')

    def run(self, repo, *argv, env=None, **options):
        """`Repo.run`, inside the namespace.

        For `Popen`, use `[*agents.enter, ...]` and `agents.env`.
        """
        return repo.run(*self.enter, *argv, env={**self.env, **(env or {})}, **options)

    def claude(self, repo, prompt, *flags, **options):
        return self.run(repo, "claude", "-p", prompt, *flags, **options)

    def codex(self, repo, prompt, *flags, **options):
        """With the project trusted and its hooks approved, as a user would do once by hand."""
        self.trust(repo)
        return self.run(
            repo,
            "codex",
            "exec",
            "--json",
            "--dangerously-bypass-hook-trust",
            *flags,
            prompt,
            **options,
        )

    def copilot(self, repo, prompt, *flags, trusted=True):
        """Its offline mode switches off sign-in, telemetry, updates and GitHub's own tools."""
        need_program("copilot", "@github/copilot")
        config = Path(os.environ["HOME"], ".copilot", "config.json")
        config.parent.mkdir(exist_ok=True)
        config.write_text(json.dumps({"trustedFolders": [str(repo.path)] if trusted else []}))
        env = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": self.model.url,
            "COPILOT_PROVIDER_API_KEY": "fake",
            "COPILOT_MODEL": "claude-sonnet-4.5",
            # It unpacks 200 MB of itself on its first run.
            "COPILOT_PKG_CACHE_HOME": str(TOOLS / "copilot-cache"),
        }
        return self.run(repo, "copilot", "-p", prompt, "--allow-all-tools", *flags, env=env)

    def sign_gemini_in(self, home):
        """Return the environment in which Gemini uses the scripted model."""
        need_program("gemini", "@google/gemini-cli")
        settings = Path(home, ".gemini", "settings.json")
        settings.parent.mkdir(parents=True, exist_ok=True)
        earlier = json.loads(settings.read_text()) if settings.exists() else {}
        settings.write_text(json.dumps(earlier | GEMINI_SETTINGS))
        return {
            "GEMINI_CLI_HOME": str(home),
            "GEMINI_API_KEY": "fake",
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def gemini(self, repo, prompt, *flags, home=None):
        env = self.sign_gemini_in(home or os.environ["HOME"])
        env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        flags = ("--model", "gemini-2.5-pro", "--approval-mode", "yolo", *flags)
        return self.run(repo, "gemini", "-p", prompt, *flags, env=env)

    def opencode(self, repo, *argv):
        need_program("opencode", "opencode-ai")
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": "fake"}
        provider = {"npm": "@ai-sdk/anthropic", "options": options, "models": {"mock": {}}}
        config = {
            "provider": {"mock": provider},
            "enabled_providers": ["mock"],
            "model": "mock/mock",
            "share": "disabled",
            "snapshot": False,
            "agent": {"title": {"disable": True}},
        }
        env = {f"OPENCODE_DISABLE_{name}": "1" for name in OPENCODE_SWITCHED_OFF}
        env["OPENCODE_CONFIG_CONTENT"] = json.dumps(config)
        # It fetches the types for writing plugins into each of its folders that seems to lack them.
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        for folder in (repo.path / ".opencode", Path(os.environ["HOME"], ".config", "opencode")):
            (folder / "node_modules").mkdir(parents=True, exist_ok=True)
            (folder / "package-lock.json").write_text(json.dumps(lock))
        # It takes this for its folder, and not the one in which it is started.
        env["PWD"] = str(repo.path)
        return self.run(repo, "opencode", *argv, env=env)


def need_program(name, package):
    need((PROGRAMS / name).exists(), f"run `npm install --prefix .tools/node {package}`")


@contextlib.contextmanager
def real_agents(folder):
    """HOME is the throwaway one that conftest.py gives each test; `folder` takes the agents'
    temporary files.
    """
    installed = all((PROGRAMS / name).exists() for name in ("claude", "codex"))
    need(
        installed, "run `npm install --prefix .tools/node @anthropic-ai/claude-code @openai/codex`"
    )
    need(
        all(map(shutil.which, ("unshare", "nsenter", "ip", "node"))),
        "needs Node, util-linux and iproute2",
    )
    root = os.geteuid() == 0
    unshare = ["unshare", "--net", *([] if root else ["--map-root-user"])]
    need(
        subprocess.run([*unshare, "true"], capture_output=True).returncode == 0,
        "cannot make a network namespace",
    )
    scratch = folder / "agents-tmp"
    scratch.mkdir(exist_ok=True)
    ours, theirs = socket.socketpair()
    command = [*unshare, sys.executable, "-c", HOLDER, str(theirs.fileno())]
    with (
        ours,
        subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()]) as holder,
    ):
        theirs.close()
        with Model(socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])) as model:
            threading.Thread(target=model.serve_forever, args=[0.05], daemon=True).start()
            enter = [
                "nsenter",
                f"--target={holder.pid}",
                "--net",
                *([] if root else ["-U", "--preserve-credentials"]),
            ]
            try:
                yield RealAgents(model, [*enter, "--"], scratch)
            finally:
                model.closing.set()
                model.shutdown()
