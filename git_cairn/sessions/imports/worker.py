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
from git_cairn.sessions.checkouts import list_checkouts
from git_cairn.sessions.imports.intake import Intake, Unreadable, has_substance
from git_cairn.sessions.imports.lock import lock_sessions
from git_cairn.sessions.imports.report import Failure
from git_cairn.sessions.queue import Job
from git_cairn.sessions.session import Session, load_session
from git_cairn.sessions.sources import is_on
from git_cairn.store.store import Store
from git_cairn.transcripts.frames import SKETCH, Conversation
from git_cairn.transcripts.json_lines import Lines
from git_cairn.transcripts.project import Project

# Before each attempt. Even the first waits, since a host may still be writing its last lines.
PAUSES = (0.3, 1.0, 3.0)


def run_jobs(store: Store, pauses: Sequence[float] = PAUSES) -> list[Session]:
    """Import until every job is done or has used its attempts. Return the sessions that changed."""
    changed: list[Session] = []
    with system.hold_lock(os.path.join(store.home, "capture.lock")):
        while True:
            due = [job for job in queue.list_jobs(store.repo.common_dir) if not job.failed]
            if not due:
                return changed
            job = min(due, key=lambda job: job.attempts)
            time.sleep(_choose_pause(job, pauses))
            changed += _attempt_job(store, job)


def retry_jobs(intake: Intake, agent: str | None) -> None:
    """Import every job, failed ones too, and the logs of conversations whose end no hook saw."""
    repo = intake.store.repo
    jobs = {}
    for session_id in hook_log.list_sessions(repo.common_dir):
        jobs[session_id] = Job(session_id, repo.root or repo.cwd, transcript=None, queued=0)
    for job in queue.list_jobs(repo.common_dir):
        jobs[job.session] = job

    for job in jobs.values():
        if agent not in (None, job.agent):
            continue
        try:
            _import_job(intake, job)
        except Unreadable as error:
            if job.transcript and os.path.exists(job.transcript):
                failed = job._replace(attempts=queue.MAX_ATTEMPTS, error=str(error))
                queue.update_job(repo.common_dir, failed)
            else:
                # No further attempt could bring back a transcript that is gone.
                queue.finish_job(repo.common_dir, job)
            intake.failures.append(Failure(job.session, str(error)))


def _choose_pause(job: Job, pauses: Sequence[float]) -> float:
    if job.attempts:
        return pauses[job.attempts]
    remaining = job.queued + pauses[0] - time.time()
    return max(0, min(1, remaining))


def _attempt_job(store: Store, job: Job) -> list[Session]:
    common_dir = store.repo.common_dir
    # Counted beforehand, so that a transcript which kills its worker does not do so for ever.
    job = job._replace(attempts=job.attempts + 1, error="the import was interrupted")
    queue.update_job(common_dir, job)
    try:
        project = Project([*list_checkouts(store.repo), job.cwd])
        with lock_sessions(store), Intake(store, project) as intake:
            _import_job(intake, job)
    except Exception as error:
        queue.update_job(common_dir, job._replace(error=Rules().redact(describe(error))))
        return []
    return intake.make_report().changed


def _import_job(intake: Intake, job: Job) -> None:
    """Import a conversation from its transcript, or else its logs. Raises Unreadable."""
    store = intake.store
    logs = hook_log.claim_logs(store.repo.common_dir, job.session)
    if is_on(store.settings, job.agent):
        try:
            has_transcript = _import_transcript(intake, job)
        except Unreadable:
            if not logs:
                raise
            has_transcript = False
        if logs and not has_transcript:
            intake.writer.add(_read_logs(store, job, logs))
        intake.writer.flush()
        if job.session in intake.writer.refused:
            raise Unreadable(intake.writer.refused.pop(job.session))
    for log in logs:
        os.remove(log)
    queue.finish_job(store.repo.common_dir, job)


def _import_transcript(intake: Intake, job: Job) -> bool:
    """Import the job's transcript, and return whether it held a conversation."""
    if job.agent not in history.READABLE:
        return False
    has_conversation = False
    # The hook fired in this repository, which settles whose the conversation is.
    project = Project(intake.project.roots, everything=True, only_conversation=job.name)
    for path in _list_transcripts(intake.project, job):
        try:
            for conversation, modified in intake.read_conversations(path, job.agent, project):
                if not has_substance(conversation):
                    continue
                placed = conversation._replace(
                    cwd=conversation.cwd or job.cwd,
                    last_branch=conversation.last_branch or job.branch,
                )
                intake.writer.add(placed, modified)
                has_conversation = True
        except Unreadable as error:
            raise Unreadable(f"{path}: {error}") from None
    return has_conversation


def _list_transcripts(project: Project, job: Job) -> list[str]:
    agent_history = history.load_history(job.agent)
    if job.transcript:
        return agent_history.from_hook(job.transcript)
    sources = history.iter_sources(job.agent, project)
    return [
        source.path for source in sources if agent_history.has_one_store or job.name in source.path
    ]


def _read_logs(store: Store, job: Job, logs: Sequence[str]) -> Conversation:
    """Return the conversation that earlier logs made, with the frames of these added."""
    previous = load_session(store, job.session)
    cwd = previous.cwd if previous else None
    frames = []
    if previous and previous.details.fidelity == SKETCH:
        frames = parts.read_frames(store, previous)
    stored_keys = {frame.key for frame in frames}
    skipped = 0
    for log in logs:
        lines = Lines(log)
        for event in lines:
            cwd = cwd or event["cwd"]
            if event["key"] not in stored_keys:
                frames.append(parse_frame(event))
        skipped += lines.skipped
    return Conversation(
        job.agent, job.name, frames, cwd, last_branch=job.branch, fidelity=SKETCH, skipped=skipped
    )
