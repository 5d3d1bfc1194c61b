"""What each agent hook costs, as a multiple of Python's start-up, with a warm index.

python -m benchmarks.agent_hooks [--model FOLDER] [MEMORIES]...
"""

import argparse
import json
import os
import subprocess
import time
from contextlib import contextmanager
from unittest import mock

from benchmarks import harness
from git_cairn.search import model_client

SIZES = (10_000, 100_000)
RUNS = 15
HANDOFF = """\
# Retries
## Goal
Refresh tokens.
## Current state
Half done.
## Next steps
1. Add jitter.
"""
GATEWAY = "def refresh(token):\n    return send(token)\n"
STEPS = "".join(f"def step_{n}(job):\n    return job.run({n})\n\n\n" for n in range(30))
ABOUT_CODE = "Why is a revoked token retried by the gateway?"
UNRELATED = "Please rename the helper and rerun the failing tests"
SIX_SENTENCES = (
    "I am cleaning up before we hand the project over. Please move the set-up into its own module."
    " Replace the print calls with proper logging. The README still describes the old layout."
    f" {ABOUT_CODE} Keep the public URLs exactly as they are."
)


def build(box, size):
    repo = box.init(f"repo{size}")
    harness.long_history(repo)
    repo.commit("Add the gateway", {"gateway.py": GATEWAY, "steps.py": STEPS})
    repo.git("config", "cairn.inject.guard", "true")
    repo.cairn("init", "--no-model")
    harness.fill(repo, size)
    repo.remember("The gateway retries a revoked token once.", "--on", "gateway.py::refresh")
    words = harness.prose(3)
    on_steps = [{"text": words(30), "on": [f"steps.py::step_{n}"]} for n in range(30)]
    harness.load(repo, [{**on_steps[0], "type": "rule"}, *on_steps[1:]])
    harness.load(repo, ({"text": f"Team rule number {n}.", "type": "rule"} for n in range(9)))
    repo.cairn("handoff", "save", "--no-gh", stdin=HANDOFF)
    # The history is indexed in the background, and must be done before anything is timed.
    while not repo.json("status")["history"]["complete"]:
        time.sleep(2)
    return repo


def list_prompts(memory, pasted):
    """Each one's name, event and payload, and whether the hook must speak (None: either)."""
    asked = " ".join(memory["text"].split()[5:17])
    prompts = [
        ("prompt that brings memories", asked, True),
        ("prompt that brings an anchored memory", ABOUT_CODE, True),
        ("prompt that brings none", UNRELATED, False),
        ("prompt of small talk", "thanks, that works", False),
        ("prompt that is not ASCII", f"“{asked}”", True),
        ("prompt of six sentences", SIX_SENTENCES, True),
        ("prompt of 1,000 words", f"{pasted}\n{asked}", None),
    ]
    return [(name, "prompt", {"prompt": text}, speaks) for name, text, speaks in prompts]


def list_other_events(repo):
    def call(tool, path, **arguments):
        return {"tool_name": tool, "tool_input": {"file_path": str(repo.path / path), **arguments}}

    def command(text):
        return {"tool_name": "Bash", "tool_input": {"command": text}}

    before = call("Edit", "steps.py", old_string="job.run(0)", new_string="job.run(-1)")
    after = call("Edit", "steps.py", old_string="job.run(-1)", new_string="job.run(0)")
    return [
        ("post-tool, a file with a memory", "post-tool", call("Read", "gateway.py"), True),
        ("post-tool, a file with 30", "post-tool", call("Read", "steps.py"), True),
        ("post-tool, `sed -n` on that file", "post-tool", command("sed -n 9,20p steps.py"), True),
        ("post-tool, an edit", "post-tool", after, True),
        ("post-tool, no file", "post-tool", command("make"), False),
        ("pre-tool, an edit that is stopped", "pre-tool", before, True),
        ("session-start, a handoff and 10 rules", "session-start", {"source": "startup"}, True),
        ("stop", "stop", {}, False),
    ]


def measure(repo, label, *, prompts_only=False, runs=RUNS):
    search = ("recall", "--type", "note", "--scope", "shared", "-k", runs + 31)
    memories = [memory for memory in repo.json(*search) if not memory["anchors"]]
    words = harness.prose(2)
    others = [] if prompts_only else list_other_events(repo)
    common = {"cwd": str(repo.path), "transcript_path": str(repo.path / "transcript.jsonl")}

    def list_commands(n, purpose="timed"):
        cases = list_prompts(memories[n], words(1000)) + others
        for number, (name, event, fields, _) in enumerate(cases):
            session = f"{purpose}-{label}-{n}-{number}"
            sent = json.dumps({"session_id": session, **common, **fields})
            yield name, ["git", "cairn", "hook", "agent", "claude", event], sent
        if purpose == "timed":
            yield "`recall`, for comparison", ["git", "cairn", "recall", ABOUT_CODE]

    # A hook that fails is quick and exits 0, so first see that each does its work.
    expected = [speaks for *_, speaks in list_prompts(memories[0], "") + others]
    for (name, argv, sent), speaks in zip(list_commands(0, "checked"), expected, strict=True):
        done = repo.run(*argv, stdin=sent)
        assert not done.stderr and speaks in (None, "cairn-context" in done.stdout), (name, done)
    return harness.ratios(repo, list_commands, runs)


@contextmanager
def run_mcp_server(repo):
    with subprocess.Popen(["git", "cairn", "mcp"], cwd=repo.path, stdin=subprocess.PIPE) as server:
        while not os.path.exists(model_client.locate_address()):
            assert server.poll() is None
            time.sleep(0.1)
        # It goes on loading its own modules for a moment.
        time.sleep(3)
        yield
    os.remove(model_client.locate_address())


def main(sizes, model):
    columns = {}
    with harness.sandbox() as box:
        for size in sizes:
            repo = build(box, size)
            columns[f"{size:,}"] = measure(repo, "words")
            if not model:
                continue
            harness.fill_vectors(repo, model)
            with mock.patch.dict(os.environ, CAIRN_MODEL=model):
                columns[f"{size:,}, model"] = measure(repo, "cold", prompts_only=True)
                with run_mcp_server(repo):
                    columns[f"{size:,}, model in MCP"] = measure(repo, "warm", prompts_only=True)
    names = next(iter(columns.values()))
    rows = ([name, *(costs.get(name, "") for costs in columns.values())] for name in names)
    harness.table(["Agent hook", *columns], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=SIZES, metavar="MEMORIES")
    parser.add_argument("--model", type=os.path.abspath, help="a model's folder")
    asked = parser.parse_args()
    main(asked.sizes, asked.model)
