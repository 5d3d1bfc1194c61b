"""What of a conversation is passed on to be kept as a session."""

import os
from zlib import crc32

from git_cairn.agents.dialect import Moment
from git_cairn.context.conversation import Conversation
from git_cairn.errors import describe
from git_cairn.git.repository import Repository


def observe(repo: Repository, state: Conversation, moment: Moment) -> None:
    """Log the event if the host keeps no transcript, and queue the conversation at its end.

    A failure here is noted, and costs the agent none of what it would be told.
    """
    last_event = "session-end" if "session-end" in moment.host.events else "stop"
    try:
        if not moment.host.keeps_transcript:
            _log_event(repo, state, moment)
        if moment.event == last_event:
            from git_cairn.sessions import queue

            queue.enqueue(repo, moment.host.name, moment.session, moment.transcript)
    except Exception as error:
        from git_cairn.store import failures

        failures.note(
            os.path.join(repo.common_dir, "cairn"),
            "hook",
            f"capture at {moment.event}",
            describe(error),
        )


def _log_event(repo: Repository, state: Conversation, moment: Moment) -> None:
    from git_cairn.sessions import hook_log

    agent = moment.host.name
    if not hook_log.is_needed(agent, moment.transcript):
        return
    # One event comes twice where a host also runs another's hooks.
    call = moment.tool[:2] if moment.tool else None
    checksum = crc32(ascii((moment.event, moment.prompt, moment.answer, call)).encode())
    if checksum == state.last_logged:
        return
    state.last_logged = checksum
    if moment.event == "post-tool" and moment.tool:
        hook_log.record_call(repo, agent, moment.session, *moment.tool[:3])
    elif moment.event == "prompt" and moment.prompt:
        hook_log.record_text(repo, agent, moment.session, "user", moment.prompt)
    elif moment.event == "stop" and moment.answer:
        hook_log.record_text(repo, agent, moment.session, "assistant", moment.answer)
