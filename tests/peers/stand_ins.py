"""Programs that stand in for agents and schedulers, first on PATH, and note how they ran."""

import json
import sys
import time
from pathlib import Path

import psutil

PRELUDE = """\
import json, os, signal, subprocess, sys, time
args, given = sys.argv[1:], sys.stdin.read()
with open(sys.argv[0] + ".calls", "a") as calls:
    how = {"args": args, "stdin": given, "env": dict(os.environ), "cwd": os.getcwd()}
    print(json.dumps(how), file=calls)
def emit(**event):
    print(json.dumps(event), flush=True)
def begin():
    emit(type="system", subtype="init", session_id="c0ffee-1", model="stand-in")
def say(text):
    emit(type="assistant", message={"content": [{"type": "text", "text": text}]})
def call(name, command, output="", failed=False):
    use = {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": command}}
    emit(type="assistant", message={"content": [use]})
    result = {"type": "tool_result", "tool_use_id": name, "content": output, "is_error": failed}
    emit(type="user", message={"content": [result]})
def end(text="Done.", cost=0.25, **more):
    emit(type="result", subtype="success", result=text, total_cost_usd=cost, **more)
def until_released():
    while not os.path.exists(sys.argv[0] + ".go"):
        time.sleep(0.02)
"""


class Programs:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)

    def add(self, name, body="begin(); end()"):
        """`body` is Python, with the prelude's functions for Claude Code's events."""
        (self.folder / name).write_text(f"#!{sys.executable} -S\n{PRELUDE}{body}\n")
        (self.folder / name).chmod(0o755)

    def calls(self, name):
        path = self.folder / f"{name}.calls"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def release(self, name):
        (self.folder / f"{name}.go").touch()


def eventually(look, seconds=60):
    until = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < until, "it never happened"
        time.sleep(0.05)
    return found


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def after(args, flag):
    return args[args.index(flag) + 1]
