"""Importing what the hooks queued."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

from git_cairn import system
from git_cairn.agents import history
from git_cairn.errors import describe
from git_cairn.records.secrets import Rules
from git_cairn.records.session import parse_frame
from git_cairn.sessions import hook_log, parts, queue
from git_cairn.sessions import session as stored
from git_cairn.sessions.checkouts import work_trees
from git_cairn.sessions.imports import lock
from git_cairn.sessions.imports.intake import Intake, Unreadable, has_substance
from git_cairn.sessions.imports.report import Failure
from git_cairn.sessions.queue import Job
from git_cairn.sessions.session import Session
from git_cairn.sessions.sources import is_on
from git_cairn.store.store import Store
from git_cairn.transcripts.frames import SKETCH, Conversation
from git_cairn.transcripts.json_lines import Lines
from git_cairn.transcripts.project import Project

# Before each attempt. Even the first waits, since a host may still be writing its last lines.
PAUSES = (0.3, 1.0, 3.0)


def run_jobs(store: Store, pauses: Sequence[float] = PAUSES) -> list[Session]:
    """Until every job is done or has used its attempts. Returns the sessions that changed."""
    common_dir, changed = store.repo.common_dir, list[Session]()
    with system.hold_lock(os.path.join(store.home, "capture.lock")):
        while due := [job for job in queue.list_jobs(common_dir) if not job.failed]:
            job = min(due, key=lambda job: job.attempts)
            time.sleep(
                pauses[job.attempts]
                if job.attempts
                else max(0, min(1, job.queued + pauses[0] - time.time()))
            )
            # Counted beforehand, so that a transcript which kills its worker does not do so for ever.
            job = job._replace(attempts=job.attempts + 1, error="the import was interrupted")
            queue.update(common_dir, job)
            try:
                with (
                    lock.writing(store),
                    Intake(store, Project([*work_trees(store.repo), job.cwd])) as intake,
                ):
                    _take(intake, job)
                changed += intake.report().changed
            except Exception as error:
                queue.update(common_dir, job._replace(error=Rules().redact(describe(error))))
    return changed


def retry(intake: Intake, agent: str | None) -> None:
    """Every job, failed ones too, and the events of conversations whose end no hook reported."""
    repo = intake.store.repo
    jobs = {
        name: Job(name, repo.root or repo.cwd, None, 0) for name in hook_log.logged(repo.common_dir)
    }
    for job in (jobs | {job.session: job for job in queue.list_jobs(repo.common_dir)}).values():
        try:
            if agent in (None, job.agent):
                _take(intake, job)
        except Unreadable as error:
            # This is the last word on a transcript that is gone: no further attempt could bring it back.
            if job.transcript and os.path.exists(job.transcript):
                queue.update(
                    repo.common_dir, job._replace(attempts=queue.ATTEMPTS, error=str(error))
                )
            else:
                queue.finish(repo.common_dir, job)
            intake.failures.append(Failure(job.session, str(error)))


def _take(intake: Intake, job: Job) -> None:
    """Raises Unreadable."""
    store = intake.store
    logs = hook_log.claim(store.repo.common_dir, job.session)
    if is_on(store.settings, job.agent):
        try:
            found = _from_transcript(intake, job)
        except Unreadable:
            if not logs:
                raise
            found = False
        if logs and not found:
            intake.here.take(_from_events(store, job, logs))
        intake.here.flush()
        if job.session in intake.here.refused:
            raise Unreadable(intake.here.refused.pop(job.session))
    for log in logs:
        os.remove(log)
    queue.finish(store.repo.common_dir, job)


def _from_transcript(intake: Intake, job: Job) -> bool:
    """Whether there was a conversation to take."""
    if job.agent not in history.READABLE:
        return False
    found = False
    # The hook fired in this repository, which settles whose the conversation is.
    project = Project(intake.project.roots, everything=True)
    for path in _paths(intake.project, job):
        try:
            for conversation, modified in intake.read(path, job.agent, project):
                if has_substance(conversation):
                    cwd, branch = (
                        conversation.cwd or job.cwd,
                        conversation.last_branch or job.branch,
                    )
                    intake.here.take(conversation._replace(cwd=cwd, last_branch=branch), modified)
                    found = True
        except Unreadable as error:
            raise Unreadable(f"{path}: {error}") from None
    return found


def _paths(project: Project, job: Job) -> list[str]:
    if job.transcript:
        return history.load_history(job.agent).from_hook(job.transcript)
    name = job.session.partition(":")[2]
    return [
        source.path for source in history.list_sources(job.agent, project) if name in source.path
    ]


def _from_events(store: Store, job: Job, logs: Sequence[str]) -> Conversation:
    """What earlier events made of it, and then these."""
    before = stored.one(store, job.session)
    frames = parts.read(store, before) if before and before.body.get("fidelity") == SKETCH else []
    known, cwd, skipped = {frame.key for frame in frames}, None, 0
    for lines in map(Lines, logs):
        for event in lines:
            cwd = cwd or event["cwd"]
            frames += [] if event["key"] in known else [parse_frame(event)]
        skipped += lines.skipped
    agent, _, name = job.session.partition(":")
    cwd = (before and before.cwd) or cwd
    return Conversation(
        agent, name, frames, cwd, last_branch=job.branch, fidelity=SKETCH, skipped=skipped
    )
