"""The end of a round: what it came to, and keeping it as a session."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from git_cairn import system, when
from git_cairn.agents.program import NO_TOOLS
from git_cairn.errors import describe
from git_cairn.git.repository import Repository
from git_cairn.peers import state_files
from git_cairn.peers.exchange import Exchange
from git_cairn.peers.log import Log
from git_cairn.peers.programs import AGENTS
from git_cairn.peers.threads import DONE, FAILED, INTERRUPTED, Round, Thread
from git_cairn.store.store import Store
from git_cairn.text import one_line
from git_cairn.transcripts.frames import BRIEF, NOTICE, Conversation
from git_cairn.transcripts.recorder import Recorder, replace_surrogates

GRACE_SECONDS = 3
_SIGNED_OUT = re.compile(
    r"not (?:logged|signed) in|/login|please (?:log|sign) ?in|unauthori[sz]ed|unauthenticated"
    r"|authentication|auth method|(?:invalid|missing|incorrect) api[ _-]?key"
    r"|api[ _-]?key not valid",
    re.IGNORECASE,
)


class Ending(NamedTuple):
    state: str
    error: str | None = None


def read_rest_of_log(thread: Thread, round_: Round, log: Log, exchange: Exchange) -> Round:
    """Return the round with all that its agent printed, once the agent has gone."""
    _end_last_line(thread.log, round_.log_start)
    log.end = os.path.getsize(thread.log)
    log.is_at_end = False
    while not log.is_at_end:
        for event in log.read_new():
            exchange.add_event(event)
    if log.events != round_.events:
        round_ = replace(round_, last_event=when.now())
    round_ = exchange.update_round(round_)
    return replace(round_, log_end=log.end, events=log.events, skipped=log.skipped)


def judge_round(round_: Round, exchange: Exchange, log: Log, errors_path: str) -> Ending:
    """Say how a round went whose agent ended by itself."""
    agent = AGENTS[round_.agent]
    code = round_.exit_code or 0
    reported_error = exchange.ending.error if exchange.ending else None
    if exchange.ending and not reported_error and not code:
        return Ending(DONE)
    cause = _shorten_cause(
        reported_error or exchange.trouble or _find_complaint(errors_path) or log.first_garbage
    )
    # The agents have no exit code for this, so only their words tell.
    if _SIGNED_OUT.search(cause):
        problem = f"is not logged in ({cause}); {agent.login}"
    elif reported_error:
        problem = f"failed: {cause}"
    elif code > 0:
        problem = f"exited with {code}: {cause or 'it gave no reason'}"
    elif code < 0:
        problem = f"was killed by signal {-code}: {cause or 'it gave no reason'}"
    elif exchange.began:
        problem = "ended before it had finished its turn"
        if cause:
            problem += f": {cause}"
    else:
        printed = repr(one_line(log.first_garbage, 80)) if log.first_garbage else "nothing of use"
        problem = (
            f"printed {printed} where JSON events were expected;"
            f" check that {round_.argv[0]} is up to date"
        )
    return Ending(FAILED, f"{agent.name} {problem}")


def finish(repo: Repository, thread: Thread, round_: Round, exchange: Exchange) -> Round:
    """Store the round as a session, redact its logs, and only then record that it has ended."""
    with suppress(FileNotFoundError):
        os.remove(thread.path(AGENTS[round_.agent].scratch_name))
    round_ = replace(round_, ended=when.now())
    try:
        claim_conversation(thread, round_)
        round_ = _store_session(repo, thread, round_, exchange)
    except Exception as error:  # the answer has been paid for, and must reach the caller
        round_ = round_.add_warning(f"it is not stored as a session: {describe(error)}")
    try:
        round_ = _redact_round(repo, thread, round_)
    except Exception as error:
        round_ = round_.add_warning(f"its logs are not redacted: {describe(error)}")
    thread.save(round_)
    return round_


def salvage(repo: Repository, thread: Thread, round_: Round) -> Round:
    """Finish a round whose supervisor was killed. The caller holds the thread's lock."""
    if round_.pid and round_.birth and system.get_start_time(round_.pid) == round_.birth:
        system.end_tree(round_.pid, GRACE_SECONDS)
    exchange = Exchange()
    with open(thread.log, "a+b") as file:
        round_ = read_rest_of_log(thread, round_, Log(file, round_), exchange)
    if exchange.ending and not exchange.ending.error:
        round_ = replace(round_, state=DONE)
    else:
        cause = f"cairn was killed while {round_.agent} ran"
        round_ = replace(round_, state=INTERRUPTED, error=cause)
    return finish(repo, thread, round_, exchange)


def claim_conversation(thread: Thread, round_: Round) -> None:
    """Tell `session import` that the agent's own transcript would be a second copy."""
    if round_.conversation:
        folder = os.path.join(thread.home, "peers", "conversations")
        os.makedirs(folder, exist_ok=True)
        open(os.path.join(folder, f"{round_.agent}:{round_.conversation}"), "ab").close()


def _end_last_line(path: str, round_start: int) -> None:
    """Add a newline if the round's output lacks one, so that the next round starts on its own."""
    with open(path, "a+b") as file:
        if file.tell() <= round_start:
            return
        file.seek(-1, os.SEEK_END)
        if file.read(1) != b"\n":
            file.write(b"\n")


def _shorten_cause(text: str) -> str:
    text = text[:2000]
    # An agent may pass on the whole page that a proxy answers with.
    before_page = re.split(r"(?i):? *<(?:!doctype|html)", text)[0]
    return replace_surrogates(one_line(before_page or text, 300)).rstrip(".")


def _find_complaint(errors_path: str) -> str:
    """Return the last line of stderr that names trouble, else the last that is no stack frame."""
    lines = state_files.read_last_lines(errors_path, 40)
    lines = [line for line in lines if not re.match(r"\s+at ", line)]
    for line in reversed(lines):
        if _SIGNED_OUT.search(line) or re.match(r"(?i).{0,40}(error|fatal)", line):
            return line
    return lines[-1] if lines else ""


def _redact_round(repo: Repository, thread: Thread, round_: Round) -> Round:
    from git_cairn.peers.redaction import redact_round
    from git_cairn.records.secrets import Rules

    return redact_round(Rules.read(repo.settings.all), thread, round_)


def _store_session(repo: Repository, thread: Thread, round_: Round, exchange: Exchange) -> Round:
    from git_cairn.sessions.imports import writer

    if round_.base == NO_TOOLS:
        return round_
    conversation = _build_conversation(repo, thread, round_, exchange)
    with Store.open(repo.cwd) as store:
        if store.mode != "on":
            return round_.add_warning(f"it is not stored as a session (mode {store.mode})")
        session = writer.store_conversation(store, conversation)
    return replace(round_, session=session.id if session else None)


def _build_conversation(
    repo: Repository, thread: Thread, round_: Round, exchange: Exchange
) -> Conversation:
    started = when.format_shown(round_.started)
    prompt = thread.read_prompt(round_.number)
    opening = Recorder()
    # The role `user` is only for what a person typed.
    if round_.caller or round_.routine:
        opening.aside(BRIEF, prompt, started)
    else:
        opening.prompt(prompt, started)
    closing = Recorder()
    closing.aside(NOTICE, round_.error or "", when.format_shown(when.now()))
    frames = [*opening.frames, *exchange.list_frames(), *closing.frames]
    title = f"The routine {round_.routine}" if round_.routine else None
    return Conversation(
        round_.agent,
        round_.session_name,
        frames,
        round_.cwd,
        repo.branch,
        title,
        started,
        round_.caller,
    )
