"""Importing a large transcript, and what must stay quick among thousands of sessions."""

import json
import random
import sys
import sysconfig
import time
from pathlib import Path

from benchmarks import harness
from tests.sessions.transcripts import Claude, ago

SESSIONS, MEGABYTES = 8000, 100
CAIRN = ["git", "cairn"]
# What a tool returns for each call: much of it is cut, or all of it is kept, or there is little but
# bookkeeping.
OUTPUTS = {
    "outputs of 20,000 characters": 20_000,
    "outputs of 1,900 characters": 1900,
    "outputs of 100 characters": 100,
}


def source_code():
    """Real code is what tools mostly return, and is full of words that make the secret patterns
    run.
    """
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return "".join(path.read_text(encoding="utf-8", errors="replace") for path in files)


def large_transcript(folder, repo, output_size):
    code, words, dice = source_code(), harness.prose(), random.Random(1)
    path, session = (
        folder / f"large-{output_size}.jsonl",
        Claude(folder, repo.path, f"large-{output_size}"),
    )
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < MEGABYTES * 10**6:
            session.records.clear()
            session.ask(words(20))
            for _ in range(10):
                start = dice.randrange(len(code) - output_size)
                session.run(f"grep -r {words(1)} src", code[start : start + output_size])
            session.say(words(60))
            file.writelines(json.dumps(record) + "\n" for record in session.records)
    return path


def large_imports():
    rows = []
    for name, size in OUTPUTS.items():
        with harness.sandbox() as box:
            repo = box.init("repo")
            repo.commit("start")
            small = Claude(box.path, repo.path).ask("Warm up").save()
            repo.cairn("session", "import", small)
            cost = harness.once(
                repo, [*CAIRN, "session", "import", large_transcript(box.path, repo, size)]
            )
            rows.append((name, f"{cost.seconds:.1f} s", f"{cost.megabytes:.0f} MB"))
    harness.table([f"Importing a {MEGABYTES} MB transcript", "Time", "Memory"], rows)


def many_sessions(count):
    with harness.sandbox() as box:
        repo, words = box.init("repo"), harness.prose()
        repo.commit("start")
        for n in range(count):
            session = Claude(
                Path.home(),
                repo.path,
                f"{n:08x}-0000-4000-8000-000000000000",
                at=ago(hours=count - n),
            )
            for turn in range(3):
                session.ask(words(20)).run("make test", words(100)).edit(
                    f"src/f{n % 50}_{turn}.py"
                ).say(words(60))
            session.save()
        first = harness.once(repo, [*CAIRN, "session", "import"])
        search = harness.once(repo, [*CAIRN, "recall", words(3)])
        ending = json.dumps(
            {
                "session_id": session.id[7:],
                "cwd": str(repo.path),
                "transcript_path": str(session.path),
            }
        )

        def commands(_):
            yield "session list", [*CAIRN, "session", "list"]
            yield "session list --json", [*CAIRN, "session", "list", "--json"]
            yield "session import, with nothing new", [*CAIRN, "session", "import"]
            yield "trail", [*CAIRN, "trail"]
            yield "recall, down to the frame", [*CAIRN, "recall", words(3)]
            yield "recall -F, with no match", [*CAIRN, "recall", "-F", "ECONNRESET"]
            yield "the session-end hook", [*CAIRN, "hook", "agent", "claude", "session-end"], ending
            while any((repo.path / ".git/cairn/capture/queue").iterdir()):
                time.sleep(0.1)

        costs = harness.ratios(repo, commands, runs=9)
    once = [
        ("first import", f"{first.seconds:.0f} s"),
        ("first recall, which indexes them", f"{search.seconds:.0f} s"),
    ]
    harness.table(
        [f"With {count:,} sessions", "Time over Python's start-up"], [*costs.items(), *once]
    )


def main():
    if "many" not in sys.argv:
        large_imports()
    if "large" not in sys.argv:
        many_sessions(SESSIONS)


if __name__ == "__main__":
    main()
