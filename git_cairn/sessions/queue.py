"""Conversations that a hook has asked to have imported: a file for each, until a worker succeeds."""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from git_cairn import system
from git_cairn.git.process import clean_environment
from git_cairn.git.repository import Repository
from git_cairn.system import write_atomically

ATTEMPTS = 3
QUEUE, EVENTS = "queue", "events"
_KEPT_SECONDS = 7 * 86400


class Job(NamedTuple):
    session: str
    cwd: str
    transcript: str | None
    queued: float
    attempts: int = 0
    error: str | None = None
    branch: str | None = None

    @property
    def agent(self) -> str:
        return self.session.partition(":")[0]

    @property
    def failed(self) -> bool:
        return self.attempts >= ATTEMPTS


def session_id(agent: str, name: str) -> str:
    """`agent:id`, safe as a file's name and as a program's argument whatever the host sent."""
    return f"{_safe(agent[:40])}:{_safe(name)}"


def _safe(name: str) -> str:
    safe = "".join(
        c if c.isascii() and (c.isalnum() or c in "._-") else "_" for c in name[:120]
    ).lstrip(".-")
    # Two names must not become one.
    return (
        safe if safe == name != "" else f"{safe[:110]}_{crc32(name.encode(errors='replace')):08x}"
    )


def folder(common_dir: str, name: str) -> str:
    return os.path.join(common_dir, "cairn", "capture", name)


def listed(common_dir: str, name: str) -> list[str]:
    with suppress(FileNotFoundError):
        return os.listdir(folder(common_dir, name))
    return []


def has_work(common_dir: str) -> bool:
    return bool(listed(common_dir, EVENTS) or list_jobs(common_dir))


def enqueue(repo: Repository, agent: str, name: str, transcript: str | None) -> None:
    if not ((name or transcript) and repo.settings.switch(f"session.source.{agent}", True)):
        return
    path = os.path.join(repo.cwd, os.path.expanduser(transcript)) if transcript else None
    session, root = session_id(agent, name or path or ""), repo.root or repo.cwd
    _write(repo.common_dir, Job(session, root, path, time.time(), branch=repo.branch))
    # A host may remove the work tree that it made as soon as its conversation ends.
    parent, last = os.path.split(repo.common_dir)
    system.detach(
        system.own_command("hook", "capture"),
        parent if last == ".git" else root,
        clean_environment(),
    )


def list_jobs(common_dir: str) -> list[Job]:
    """Oldest first. One that has failed is dropped after a week."""
    found = []
    for name in listed(common_dir, QUEUE):
        if name.endswith(".json") and (job := _read(os.path.join(folder(common_dir, QUEUE), name))):
            if job.failed and job.queued < time.time() - _KEPT_SECONDS:
                with suppress(OSError):
                    finish(common_dir, job)
            elif name == f"{job.session}.json":
                found.append(job)
    return sorted(found, key=lambda job: job.queued)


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
    return os.path.join(folder(common_dir, QUEUE), f"{job.session}.json")


def _read(path: str) -> Job | None:
    try:
        with open(path, "rb") as file:
            return Job(**json.load(file))
    except (OSError, ValueError, TypeError):
        return None


def _write(common_dir: str, job: Job) -> None:
    path = _path(common_dir, job)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    write_atomically(path, json.dumps(job._asdict()).encode())
