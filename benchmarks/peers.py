"""Peak memory and time while a peer streams an event log of 100 MB, against the same for a log of
10 MB.
"""

import json
import sys

from benchmarks.harness import once, prose, sandbox, table

MEGABYTES = (10, 100)
WORDS = prose()
AGENT = """\
#!{python} -S
import shutil, sys
with open({events!r}, "rb") as events:
    shutil.copyfileobj(events, sys.stdout.buffer)
"""


def said(text):
    return [{"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}]


def called(n, output):
    use = {"type": "tool_use", "id": str(n), "name": "Bash", "input": {"command": f"make step{n}"}}
    result = {"type": "tool_result", "tool_use_id": str(n), "content": output}
    return [
        {"type": "assistant", "message": {"content": [use]}},
        {"type": "user", "message": {"content": [result]}},
    ]


# Each gives the nth events of a log of that many bytes.
SHAPES = {
    "calls with 100 bytes of output": lambda n, _: called(n, WORDS(14)),
    "calls with 20 KB of output": lambda n, _: called(n, WORDS(2800)),
    "messages of 1 MB": lambda n, _: said(WORDS(1400) * 100),
    "one line": lambda n, size: said("x" * size),
}


def write_log(path, shape, size):
    with path.open("w") as file:
        written = n = file.write(
            json.dumps({"type": "system", "subtype": "init", "session_id": "a"}) + "\n"
        )
        while written < size:
            written += sum(file.write(json.dumps(event) + "\n") for event in shape(n, size))
            n += 1
        file.write(json.dumps({"type": "result", "subtype": "success", "result": "Done."}) + "\n")


def costs(shape, megabytes):
    """The peak of `invoke` is that of its largest process: itself, its supervisor, the agent or a
    scanner.
    """
    with sandbox() as box:
        repo, agent, events = box.init("repo"), box.path / "agent", box.path / "events"
        repo.commit()
        write_log(events, shape, megabytes * 10**6)
        agent.write_text(AGENT.format(python=sys.executable, events=str(events)))
        agent.chmod(0o755)
        repo.git("config", "cairn.invoke.claude.program", agent)
        invoke = once(repo, ["git-cairn", "invoke", "claude", "--prompt", "Go"])
        result = repo.json("invoke", "status")
        assert result["answer"] == "Done." and result["session"], result
        return invoke, once(repo, ["git-cairn", "invoke", "tail"])


def main():
    small, large = MEGABYTES
    rows = []
    for name, shape in SHAPES.items():
        row = [name]
        for before, after in zip(costs(shape, small), costs(shape, large), strict=True):
            row += [
                f"{before.megabytes:.0f} → {after.megabytes:.0f} MB",
                f"{after.seconds / before.seconds:.1f}×",
            ]
        rows.append(row)
    table(
        [f"Log, {small} → {large} MB", "invoke: peak", "invoke: time", "tail: peak", "tail: time"],
        rows,
    )


if __name__ == "__main__":
    main()
