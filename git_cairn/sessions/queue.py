"""Conversations that a hook has asked to have imported: a file for each, until a worker succeeds."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from git_cairn import system
from git_cairn.git.process import clean_environment

ATTEMPTS = 3
_KEPT_SECONDS = 7 * 86400


class Job(NamedTuple):
    session: str
    cwd: str
    transcript: str | None
    queued: float
    attempts: int = 0
    error: str | None = None

    @property
    def failed(self) -> bool:
        return self.attempts >= ATTEMPTS and self.error is not None


def session_id(agent: str, name: str) -> str:
    """`agent:id`, safe as a file's name and as a program's argument whatever the host sent."""
    safe = "".join(c if c.isascii() and (c.isalnum() or c in "._-") else "_" for c in name[:120])
    return f"{agent}:{safe.lstrip('.-') or '_'}"


def folder(common_dir: str, name: str) -> str:
    return os.path.join(common_dir, "cairn", "capture", name)


def enqueue(common_dir: str, work_tree: str, agent: str, name: str, transcript: str | None) -> None:
    path = os.path.abspath(os.path.expanduser(transcript)) if transcript else None
    _write(common_dir, Job(session_id(agent, name), work_tree, path, time.time()))
    system.detach(system.own_command("session", "work"), work_tree, clean_environment())


def jobs(common_dir: str) -> list[Job]:
    """Oldest first. One that has failed is dropped after a week."""
    found = []
    with suppress(FileNotFoundError):
        for entry in os.scandir(folder(common_dir, "queue")):
            if entry.name.endswith(".json") and (job := _read(entry.path)):
                found.append(job)
    recent = (job for job in found if not job.failed or job.queued > time.time() - _KEPT_SECONDS)
    return sorted(recent, key=lambda job: job.queued)


def update(common_dir: str, job: Job) -> None:
    if _is_current(common_dir, job):
        _write(common_dir, job)


def finish(common_dir: str, job: Job) -> None:
    if _is_current(common_dir, job):
        os.remove(_path(common_dir, job))


def _is_current(common_dir: str, job: Job) -> bool:
    """False once a hook has queued the same conversation again."""
    stored = _read(_path(common_dir, job))
    return stored is not None and stored.queued == job.queued


def _path(common_dir: str, job: Job) -> str:
    return os.path.join(folder(common_dir, "queue"), f"{job.session}.json")


def _read(path: str) -> Job | None:
    try:
        with open(path, "rb") as file:
            return Job(**json.load(file))
    except (OSError, ValueError, TypeError):
        return None


def _write(common_dir: str, job: Job) -> None:
    path = _path(common_dir, job)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(f"{path}.{os.getpid()}", "w", encoding="utf-8") as file:
        json.dump(job._asdict(), file)
    os.replace(file.name, path)
