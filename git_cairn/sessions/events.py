"""For a host with no readable transcript: what its hooks saw, kept as frames until the worker takes them in."""

from __future__ import annotations

import json
import os

from git_cairn import when
from git_cairn.records.secrets import Rules
from git_cairn.sessions import queue
from git_cairn.sessions.model import Frame
from git_cairn.sessions.readers.recorder import Recorder
from git_cairn.sessions.readers.values import decoded, output_text, table


def record_call(
    common_dir: str, agent: str, name: str, cwd: str, tool: str, arguments: object, output: object, failed: bool = False
) -> None:
    recorder, result = Recorder(), table(decoded(output))
    exited = any(result.get(key) for key in ("exit_code", "exitCode", "error", "is_error"))
    recorder.call(tool, arguments, when.shown(when.now()))
    recorder.result(
        "", output_text(result or output), failed or exited or result.get("resultType") in ("failure", "denied")
    )
    _append(log_path(common_dir, queue.session_id(agent, name)), cwd, recorder.frames)


def record_text(common_dir: str, agent: str, name: str, cwd: str, role: str, text: str) -> None:
    recorder = Recorder()
    (recorder.prompt if role == "user" else recorder.answer)(text, when.shown(when.now()))
    _append(log_path(common_dir, queue.session_id(agent, name)), cwd, recorder.frames)


def log_path(common_dir: str, session: str) -> str:
    return os.path.join(queue.folder(common_dir, "events"), f"{session}.jsonl")


def _append(path: str, cwd: str, frames: list[Frame]) -> None:
    redact = Rules().redact
    os.makedirs(os.path.dirname(path), exist_ok=True)
    # One unbuffered write for each line, so that the hooks of parallel calls cannot interleave.
    with open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as log:
        for frame in frames:
            safe = frame._replace(text=redact(frame.text), command=redact(frame.command), key=os.urandom(8).hex())
            log.write(json.dumps({"cwd": cwd, **safe.as_json()}).encode() + b"\n")
