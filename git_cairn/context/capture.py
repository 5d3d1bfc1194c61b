"""What of a conversation is passed on to be kept as a session."""

import os
from zlib import crc32

from git_cairn.agents.dialect import Moment
from git_cairn.context.conversation import Conversation
from git_cairn.errors import describe
from git_cairn.git.repository import Repository


def observe(repo: Repository, state: Conversation, moment: Moment) -> None:
    """A failure here is noted, and costs the agent none of what it would be told."""
    try:
        if not moment.host.keeps_transcript:
            _log(repo, state, moment)
        if moment.event == ("session-end" if "session-end" in moment.host.events else "stop"):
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


def _log(repo: Repository, state: Conversation, moment: Moment) -> None:
    from git_cairn.sessions import hook_log

    agent = moment.host.name
    if not hook_log.is_needed(agent, moment.transcript):
        return
    # One event comes twice where a host also runs another's hooks.
    digest = crc32(
        ascii(
            (moment.event, moment.prompt, moment.answer, moment.tool and moment.tool[:2])
        ).encode()
    )
    echo, state.last_logged = digest == state.last_logged, digest
    if echo:
        return
    if moment.event == "post-tool" and moment.tool:
        hook_log.record_call(repo, agent, moment.session, *moment.tool)
    elif moment.event == "prompt" and moment.prompt:
        hook_log.record_text(repo, agent, moment.session, "user", moment.prompt)
    elif moment.event == "stop" and moment.answer:
        hook_log.record_text(repo, agent, moment.session, "assistant", moment.answer)
