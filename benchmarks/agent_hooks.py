"""What each agent hook costs, as a multiple of Python's start-up, with a warm index.

python -m benchmarks.agent_hooks [MEMORIES]...
"""

import json
import sys

from benchmarks import harness

SIZES = (10_000, 100_000)
RUNS = 15
HANDOFF = "# Retries\n## Goal\nRefresh tokens.\n## Current state\nHalf done.\n## Next steps\n1. Add jitter.\n"
ABOUT_CODE = "Why is a revoked token retried by the gateway?"
UNRELATED = "Please rename the helper and rerun the failing tests"


def build(box, size):
    repo = box.init(f"repo{size}")
    harness.long_history(repo)
    repo.commit("Add the gateway", {"gateway.py": "def refresh(token):\n    return send(token)\n"})
    repo.cairn("init", "--no-model")
    harness.fill(repo, size)
    repo.remember("The gateway retries a revoked token once.", "--on", "gateway.py::refresh")
    harness.load(repo, ({"text": f"Team rule number {n}.", "type": "rule"} for n in range(10)))
    repo.cairn("handoff", "save", "--no-gh", stdin=HANDOFF)
    return repo


def cases(repo, memory, pasted):
    """For each: its name, its event, its payload, and whether the hook must speak (None if it may do either)."""
    asked = " ".join(memory["text"].split()[5:17])
    read = {"tool_name": "Read", "tool_input": {"file_path": str(repo.path / "gateway.py")}}
    return [
        ("prompt that brings memories", "prompt", {"prompt": asked}, True),
        ("prompt that brings an anchored memory", "prompt", {"prompt": ABOUT_CODE}, True),
        ("prompt that brings none", "prompt", {"prompt": UNRELATED}, False),
        ("prompt that is not ASCII", "prompt", {"prompt": f"“{asked}”"}, True),
        ("prompt of 1,000 words", "prompt", {"prompt": f"{pasted}\n{asked}"}, None),
        ("post-tool, a file with a memory", "post-tool", read, True),
        (
            "post-tool, no file",
            "post-tool",
            {"tool_name": "Bash", "tool_input": {"command": "make"}},
            False,
        ),
        ("session-start, a handoff and 10 rules", "session-start", {"source": "startup"}, True),
        ("stop", "stop", {}, False),
    ]


def measure(box, size):
    repo = build(box, size)
    memories, words = (
        repo.json("recall", "--type", "note", "--scope", "shared", "-k", RUNS + 1)[1:],
        harness.prose(2),
    )
    common = {"cwd": str(repo.path), "transcript_path": str(box.path / "transcript.jsonl")}

    def commands(n, session="timed"):
        for number, (name, event, fields, _) in enumerate(cases(repo, memories[n], words(1000))):
            sent = json.dumps({"session_id": f"{session}-{n}-{number}", **common, **fields})
            yield name, ["git", "cairn", "hook", "agent", "claude", event], sent

    # A hook that fails is quick and exits 0, so first see that each does its work.
    for (name, argv, sent), (*_, speaks) in zip(
        commands(0, "checked"), cases(repo, memories[0], ""), strict=True
    ):
        done = repo.run(*argv, stdin=sent)
        assert not done.stderr and speaks in (None, "additionalContext" in done.stdout), (
            f"{name}: {done}"
        )
    return harness.ratios(repo, commands, RUNS)


def main(sizes=SIZES):
    with harness.sandbox() as box:
        costs = [measure(box, size) for size in sizes]
    header = ["Agent hook", *(f"{size:,} memories" for size in sizes)]
    harness.table(header, ([name, *(found[name] for found in costs)] for name in costs[0]))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or SIZES)
