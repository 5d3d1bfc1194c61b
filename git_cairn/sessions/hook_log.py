"""For a host with no readable transcript: what its hooks saw, kept as frames until an import takes them in."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Collection
from typing import TYPE_CHECKING

from git_cairn import when
from git_cairn.agents import hosts
from git_cairn.git.repository import Repository
from git_cairn.sessions import queue
from git_cairn.store.store import Store

if TYPE_CHECKING:
    from git_cairn.records.session import Frame


def is_needed(agent: str, transcript: str | None) -> bool:
    return agent not in hosts.list_hosts_with("transcripts") or not transcript


def record_call(
    repo: Repository, agent: str, name: str, tool: str, arguments: object, output: object
) -> None:
    from git_cairn.transcripts.recorder import Recorder
    from git_cairn.transcripts.values import as_object, decode_json, format_output

    recorder, result = Recorder(), as_object(decode_json(output))
    exited = any(result.get(key) for key in ("exit_code", "exitCode", "error", "is_error"))
    outcome = result.get("resultType") or result.get("result_type")
    recorder.call(tool, arguments, when.format_shown(when.now()))
    recorder.result("", format_output(result or output), exited or outcome in ("failure", "denied"))
    _append(repo, agent, name, recorder.frames)


def record_text(repo: Repository, agent: str, name: str, role: str, text: str) -> None:
    from git_cairn.transcripts.recorder import Recorder

    recorder = Recorder()
    (recorder.prompt if role == "user" else recorder.answer)(text, when.format_shown(when.now()))
    _append(repo, agent, name, recorder.frames)


def logged(common_dir: str) -> list[str]:
    """The conversations that have events."""
    return sorted({name.rpartition("+")[0] for name in queue.listed(common_dir, queue.EVENTS)})


def claim(common_dir: str, session: str) -> list[str]:
    """Its logs, oldest first, which no hook writes to from now on. Remove them once they are stored."""
    folder = queue.folder(common_dir, queue.EVENTS)
    if os.path.exists(live := os.path.join(folder, f"{session}+live")):
        os.rename(live, os.path.join(folder, f"{session}+{time.time_ns()}"))
    names = sorted(queue.listed(common_dir, queue.EVENTS))
    return [
        os.path.join(folder, name)
        for name in names
        if name.rpartition("+")[0] == session and name[-1].isdigit()
    ]


def _append(repo: Repository, agent: str, name: str, frames: list[Frame]) -> None:
    from git_cairn.records.secrets import Rules
    from git_cairn.sessions import redaction

    if not (frames and name and repo.settings.switch(f"session.source.{agent}", True)):
        return
    rules = Rules(repo.settings.all("secret.pattern"), repo.settings.all("secret.allow"))
    folder = queue.folder(repo.common_dir, queue.EVENTS)
    os.makedirs(folder, exist_ok=True)
    path = os.path.join(folder, f"{queue.session_id(agent, name)}+live")
    # One unbuffered write for each line, so that the hooks of parallel calls cannot interleave.
    with open(
        path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)
    ) as log:
        for frame in redaction.frames_by_the_table(rules, frames):
            safe = frame._replace(key=os.urandom(8).hex())
            log.write(json.dumps({"cwd": repo.cwd, **safe.as_json()}).encode() + b"\n")


def drop_traces(store: Store, ids: Collection[str]) -> None:
    if not store.in_repository:
        return
    common_dir = store.repo.common_dir
    for session in set(ids).intersection(logged(common_dir)):
        for log in claim(common_dir, session):
            os.remove(log)
    for job in queue.list_jobs(common_dir):
        if job.session in ids:
            queue.finish(common_dir, job)
