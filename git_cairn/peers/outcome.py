"""The end of a round: what it came to, and keeping it as a session."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import replace

from git_cairn import system, when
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
    r"not (?:logged|signed) in|/login|please (?:log|sign) ?in|unauthori[sz]ed|unauthenticated|authentication"
    r"|auth method|(?:invalid|missing|incorrect) api[ _-]?key|api[ _-]?key not valid",
    re.IGNORECASE,
)


def prompt_of(thread: Thread, round_: Round) -> str:
    with open(thread.path(f"{round_.number}.prompt"), encoding="utf-8", newline="") as file:
        return file.read()


def drained(thread: Thread, round_: Round, log: Log, exchange: Exchange) -> Round:
    """With the rest of the log, once the agent has gone."""
    with open(thread.log, "a+b") as file:
        # The next round must not go on from half a line.
        if (
            (size := file.tell()) > round_.log_start
            and file.seek(size - 1) >= 0
            and file.read(1) != b"\n"
        ):
            file.write(b"\n")
    log.end, log.is_level = os.path.getsize(thread.log), False
    while not log.is_level:
        for event in log.take():
            exchange.take(event)
    last = when.now() if log.events != round_.events else round_.last_event
    return replace(
        exchange.applied(round_),
        log_end=log.end,
        events=log.events,
        skipped=log.skipped,
        last_event=last,
    )


def verdict(round_: Round, exchange: Exchange, log: Log, errors: str) -> tuple[str, str | None]:
    """The state and the error of a round whose agent ended by itself."""
    agent, ending, code = AGENTS[round_.agent], exchange.ending, round_.exit_code
    if ending and not ending.error and not code:
        return DONE, None
    said = (ending and ending.error) or exchange.trouble or _complaint(errors) or log.first_garbage
    # Codex passes on the whole page that a proxy answers with.
    cause = replace_surrogates(
        one_line(re.split(r"(?i):? *<(?:!doctype|html)", said[:2000])[0] or said[:2000], 300)
    ).rstrip(".")
    if _SIGNED_OUT.search(cause):
        return FAILED, f"{agent.name} is not logged in ({cause}); {agent.login}"
    if ending and ending.error:
        return FAILED, f"{agent.name} failed: {cause}"
    if code:
        how = f"exited with {code}" if code > 0 else f"was killed by signal {-code}"
        return FAILED, f"{agent.name} {how}: {cause or 'it gave no reason'}"
    if exchange.began:
        return FAILED, f"{agent.name} ended before it had finished its turn" + (
            f": {cause}" if cause else ""
        )
    printed = (
        f"printed {one_line(log.first_garbage, 80)!r}"
        if log.first_garbage
        else "printed nothing of use"
    )
    return (
        FAILED,
        f"{agent.name} {printed} where JSON events were expected; check that {round_.argv[0]} is up to date",
    )


def finish(repo: Repository, thread: Thread, round_: Round, exchange: Exchange) -> Round:
    """The record says that it has ended only once `recall` can find it."""
    with suppress(FileNotFoundError):
        os.remove(thread.path(AGENTS[round_.agent].scratch_name))
    round_ = replace(round_, ended=when.now())
    try:
        claim_conversation(thread, round_)
        round_ = _kept(repo, thread, round_, exchange)
    except Exception as error:  # the answer has been paid for, and must reach the caller
        round_ = replace(
            round_, warnings=[*round_.warnings, f"it is not stored as a session: {describe(error)}"]
        )
    thread.save(round_)
    return round_


def salvage(repo: Repository, thread: Thread, round_: Round) -> Round:
    """For a round whose supervisor was killed. The caller holds the thread's lock."""
    if round_.pid and round_.birth and system.get_start_time(round_.pid) == round_.birth:
        system.end_tree(round_.pid, GRACE_SECONDS)
    exchange = Exchange()
    with open(thread.log, "a+b") as file:
        round_ = drained(thread, round_, Log(file, round_), exchange)
    if exchange.ending and not exchange.ending.error:
        return finish(repo, thread, replace(round_, state=DONE), exchange)
    cause = f"cairn was killed while {round_.agent} ran"
    return finish(repo, thread, replace(round_, state=INTERRUPTED, error=cause), exchange)


def claim_conversation(thread: Thread, round_: Round) -> None:
    """Tells `session import` that the agent's own transcript would be a second copy."""
    if round_.conversation:
        folder = os.path.join(thread.home, "peers", "conversations")
        os.makedirs(folder, exist_ok=True)
        with open(os.path.join(folder, f"{round_.agent}:{round_.conversation}"), "ab"):
            pass


def _complaint(errors: str) -> str:
    """The last line of its stderr that names trouble, or else just the last. A stack trace's lines do not count."""
    lines = [
        line for line in state_files.read_last_lines(errors, 40) if not re.match(r"\s+at ", line)
    ][::-1]
    alarming = (
        line
        for line in lines
        if _SIGNED_OUT.search(line) or re.match(r"(?i).{0,40}(error|fatal)", line)
    )
    return next(alarming, lines[0] if lines else "")


def _kept(repo: Repository, thread: Thread, round_: Round, exchange: Exchange) -> Round:
    from git_cairn.sessions.imports import writer

    opening, closing, started = Recorder(), Recorder(), when.format_shown(round_.started)
    # The role `user` is only for what a person typed.
    if round_.caller or round_.routine:
        opening.aside(BRIEF, prompt_of(thread, round_), started)
    else:
        opening.prompt(prompt_of(thread, round_), started)
    closing.aside(NOTICE, round_.error or "", when.format_shown(when.now()))
    frames = [*opening.frames, *exchange.frames(), *closing.frames]
    with Store.open(repo.cwd) as store:
        if store.mode != "on":
            return replace(
                round_,
                warnings=[*round_.warnings, f"it is not stored as a session (mode {store.mode})"],
            )
        title = round_.routine and f"The routine {round_.routine}"
        session = writer.store_conversation(
            store,
            Conversation(
                round_.agent,
                round_.session_name,
                frames,
                round_.cwd,
                repo.branch,
                title,
                started,
                round_.caller,
            ),
        )
    return replace(round_, session=session.id if session else None)
