"""What the hooks saw of a conversation that has no readable transcript, kept until an import."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Collection
from typing import TYPE_CHECKING

from git_cairn import system, when
from git_cairn.agents import hosts
from git_cairn.git.repository import Repository
from git_cairn.sessions import queue
from git_cairn.sessions.ids import make_session_id
from git_cairn.store.store import Store

if TYPE_CHECKING:
    from git_cairn.records.session import Frame

_FAILURE_KEYS = ("exit_code", "exitCode", "error", "is_error")


def is_needed(agent: str, transcript: str | None) -> bool:
    return agent not in hosts.list_hosts_with("transcripts") or not transcript


def record_call(
    repo: Repository, agent: str, name: str, tool: str, arguments: object, output: object
) -> None:
    from git_cairn.transcripts.recorder import Recorder
    from git_cairn.transcripts.values import as_object, decode_json, format_output

    result = as_object(decode_json(output))
    outcome = result.get("resultType") or result.get("result_type")
    failed = outcome in ("failure", "denied") or any(result.get(key) for key in _FAILURE_KEYS)
    recorder = Recorder()
    recorder.call(tool, arguments, when.format_shown(when.now()))
    recorder.result("", format_output(result or output), failed)
    _append_frames(repo, agent, name, recorder.frames)


def record_text(repo: Repository, agent: str, name: str, role: str, text: str) -> None:
    from git_cairn.transcripts.recorder import Recorder

    recorder = Recorder()
    now = when.format_shown(when.now())
    if role == "user":
        recorder.prompt(text, now)
    else:
        recorder.answer(text, now)
    _append_frames(repo, agent, name, recorder.frames)


def list_sessions(common_dir: str) -> list[str]:
    """Return the IDs of the conversations that have a log."""
    names = queue.list_files(common_dir, queue.EVENTS)
    return sorted({name.rpartition("+")[0] for name in names})


def claim_logs(common_dir: str, session_id: str) -> list[str]:
    """Return a conversation's logs, oldest first. No hook writes to them from now on.

    Remove them once they are stored.
    """
    folder = queue.locate_folder(common_dir, queue.EVENTS)
    live_log = os.path.join(folder, f"{session_id}+live")
    if os.path.exists(live_log):
        system.replace_file(live_log, os.path.join(folder, f"{session_id}+{time.time_ns()}"))
    logs = []
    for name in sorted(queue.list_files(common_dir, queue.EVENTS)):
        owner, _, claimed_at = name.rpartition("+")
        if owner == session_id and claimed_at.isdigit():
            logs.append(os.path.join(folder, name))
    return logs


def drop_traces(store: Store, ids: Collection[str]) -> None:
    """Remove the logs and the queued imports of these sessions."""
    if not store.in_repository:
        return
    common_dir = store.repo.common_dir
    for session_id in set(ids).intersection(list_sessions(common_dir)):
        for log in claim_logs(common_dir, session_id):
            os.remove(log)
    for job in queue.list_jobs(common_dir):
        if job.session in ids:
            queue.finish_job(common_dir, job)


def _append_frames(repo: Repository, agent: str, name: str, frames: list[Frame]) -> None:
    from git_cairn.records.secrets import Rules
    from git_cairn.sessions import redaction

    if not (frames and name and repo.settings.switch(f"session.source.{agent}", True)):
        return
    rules = Rules.read(repo.settings.all)
    folder = queue.locate_folder(repo.common_dir, queue.EVENTS)
    os.makedirs(folder, exist_ok=True)
    path = os.path.join(folder, f"{make_session_id(agent, name)}+live")
    # One unbuffered write for each line, so that the hooks of parallel calls cannot interleave.
    with open(path, "ab", buffering=0, opener=_open_privately) as log:
        for frame in redaction.redact_frames_quickly(rules, frames):
            keyed = frame._replace(key=os.urandom(8).hex())
            log.write(json.dumps({"cwd": repo.cwd, **keyed.as_json()}).encode() + b"\n")


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
