"""Conversations that a hook has asked to have imported: a file each, until a worker succeeds."""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from git_cairn import system
from git_cairn.git.process import clean_environment
from git_cairn.git.repository import Repository
from git_cairn.sessions.ids import make_session_id

MAX_ATTEMPTS = 3
QUEUE = "queue"
EVENTS = "events"
_MAX_FAILED_JOB_SECONDS = 7 * 86400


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
    def name(self) -> str:
        """The agent's own id for the conversation."""
        return self.session.partition(":")[2]

    @property
    def failed(self) -> bool:
        return self.attempts >= MAX_ATTEMPTS


def locate_folder(common_dir: str, name: str) -> str:
    return os.path.join(common_dir, "cairn", "capture", name)


def list_files(common_dir: str, folder_name: str) -> list[str]:
    try:
        return os.listdir(locate_folder(common_dir, folder_name))
    except FileNotFoundError:
        return []


def has_work(common_dir: str) -> bool:
    return bool(list_files(common_dir, EVENTS) or list_jobs(common_dir))


def enqueue(repo: Repository, agent: str, name: str, transcript: str | None) -> None:
    """Queue a conversation, and start a worker in the background to import it."""
    if not ((name or transcript) and repo.settings.switch(f"session.source.{agent}", True)):
        return
    path = None
    if transcript:
        path = os.path.join(repo.cwd, os.path.expanduser(transcript))
    session_id = make_session_id(agent, name or path or "")
    root = repo.root or repo.cwd
    _write_job(repo.common_dir, Job(session_id, root, path, time.time(), branch=repo.branch))
    # A host may remove the work tree that it made as soon as its conversation ends.
    main_tree, git_folder = os.path.split(repo.common_dir)
    worker_cwd = main_tree if git_folder == ".git" else root
    system.detach(system.own_command("hook", "capture"), worker_cwd, clean_environment())


def list_jobs(common_dir: str) -> list[Job]:
    """Return the jobs, oldest first. One that has failed is dropped after a week."""
    jobs = []
    for name in list_files(common_dir, QUEUE):
        path = os.path.join(locate_folder(common_dir, QUEUE), name)
        job = _read_job(path)
        if job is None or path != _locate_job(common_dir, job):
            continue
        if job.failed and job.queued < time.time() - _MAX_FAILED_JOB_SECONDS:
            with suppress(OSError):
                finish_job(common_dir, job)
        else:
            jobs.append(job)
    return sorted(jobs, key=lambda job: job.queued)


def update_job(common_dir: str, job: Job) -> None:
    if _is_current(common_dir, job):
        _write_job(common_dir, job)


def finish_job(common_dir: str, job: Job) -> None:
    if _is_current(common_dir, job):
        os.remove(_locate_job(common_dir, job))


def _is_current(common_dir: str, job: Job) -> bool:
    """Return False once a hook has queued the same conversation again."""
    stored = _read_job(_locate_job(common_dir, job))
    return stored is not None and stored.queued == job.queued


def _locate_job(common_dir: str, job: Job) -> str:
    return os.path.join(locate_folder(common_dir, QUEUE), f"{job.session}.json")


def _read_job(path: str) -> Job | None:
    try:
        with open(path, "rb") as file:
            return Job(**json.load(file))
    except (OSError, ValueError, TypeError):
        return None


def _write_job(common_dir: str, job: Job) -> None:
    path = _locate_job(common_dir, job)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    system.write_atomically(path, json.dumps(job._asdict()).encode())
