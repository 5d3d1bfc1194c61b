"""Starting a round: every check first, then a supervisor that outlives whoever asked."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import NamedTuple

from git_cairn import system, when
from git_cairn.agents.program import BASES, REVIEW, Agent, Launch
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.git.process import clean_environment
from git_cairn.git.repository import Repository
from git_cairn.peers import profiles, programs, threads, user_input
from git_cairn.peers.profiles import Profile
from git_cairn.peers.threads import RUNNING, Round, Thread
from git_cairn.records.format import new_id
from git_cairn.store import modes
from git_cairn.text import one_line

DEFAULT_TIMEOUT = "30m"
ANCESTORS, CEILING = "CAIRN_PEER", "CAIRN_PEER_BASE"
_DEEPEST = 3
_MAX_LABEL = 100


@dataclass(frozen=True)
class Request:
    """What is None is as in the thread's last round, or else at its default."""

    agent: str
    prompt: str
    profile: str | None = None
    model: str | None = None
    effort: str | None = None
    billing: str | None = None
    timeout: int | None = None
    resume: str | None = None
    owner: str | None = None
    with_context: bool = True
    cwd: str | None = None
    folders: Sequence[str] = ()
    budget: float | None = None
    routine: str | None = None


class Started(NamedTuple):
    thread: Thread
    number: int
    supervisor: subprocess.Popen[bytes]


def home_of(repo: Repository) -> str:
    """`Store.home`, without the cost of opening the index."""
    return os.path.join(repo.common_dir, "cairn")


def start(repo: Repository, request: Request) -> Started:
    _check_prompt(request.prompt)
    home = home_of(repo)
    thread = threads.find(home, request.resume) if request.resume else Thread(home, new_id())
    with ExitStack() as held:
        lock = _locked(thread, held) if request.resume else None
        round_, env = _planned(
            repo, request, thread, _last(repo, thread) if request.resume else None
        )
        lock = _locked(thread, held) if lock is None else lock
        with suppress(FileNotFoundError):
            os.remove(thread.stop_flag)
        with open(
            thread.path(f"{round_.number}.prompt"), "w", encoding="utf-8", errors="replace"
        ) as file:
            file.write(request.prompt)
        open(thread.log, "ab").close()
        thread.save(round_)
        # The lock is its standard input, so that the thread is not free for a moment in between.
        with open(thread.path(f"{round_.number}.stderr"), "ab") as errors:
            argv = system.own_command("invoke", "supervise", thread.id)
            supervisor = system.start_apart(
                argv, repo.root or repo.cwd, env, lock, subprocess.DEVNULL, errors.fileno()
            )
    return Started(thread, round_.number, supervisor)


def check(repo: Repository, request: Request) -> None:
    """All that `start` would refuse in a new thread."""
    _check_prompt(request.prompt)
    _planned(repo, request, Thread(home_of(repo), new_id()), None)


def _locked(thread: Thread, held: ExitStack) -> int:
    try:
        # The log is not redacted.
        os.makedirs(thread.path(), 0o700, exist_ok=True)
        return held.enter_context(system.hold_lock(thread.lock, patience=1))
    except BlockingIOError:
        raise CairnError(
            f"{thread.id} is still running; run `git cairn invoke wait {thread.id}` first"
        ) from None
    except OSError as error:
        raise CairnError(
            f"cannot write to {thread.home} ({error.strerror}); run this outside any sandbox"
        ) from None


def _last(repo: Repository, thread: Thread) -> Round:
    if (last := thread.recorded()).state == RUNNING:
        from git_cairn.peers import outcome

        return outcome.salvage(repo, thread, last)
    return last


def _planned(
    repo: Repository, request: Request, thread: Thread, last: Round | None
) -> tuple[Round, dict[str, str]]:
    agent, settings = programs.AGENTS[request.agent], repo.settings
    caller_agent, caller = modes.detect_writer()
    if last:
        _check_resumable(request, last)
    profile = profiles.resolve(
        settings, request.profile or (last.profile if last else REVIEW), agent
    )
    model, effort, billing = (
        getattr(request, name) or getattr(last, name, None)
        for name in ("model", "effort", "billing")
    )
    check_choices(agent, model, effort, billing)
    _check_nesting(profile)
    launch = Launch(
        profile.base,
        profile.extra,
        last.cwd if last else request.cwd or repo.root or repo.cwd,
        thread.path(agent.scratch_name),
        request.timeout
        or user_input.parse_duration(
            settings.text("invoke.timeout", DEFAULT_TIMEOUT), "cairn.invoke.timeout"
        ),
        model,
        effort,
        last.conversation if last else None,
        request.folders,
        request.budget,
    )
    env = agent.environment(clean_environment(), billing, settings)
    round_ = Round(
        thread=thread.id,
        number=last.number + 1 if last else 1,
        agent=agent.name,
        title=last.title
        if last
        else one_line(request.prompt[:2000].encode(errors="replace").decode(), 100),
        owner=last.owner if last else _label(request.owner) or caller_agent or settings.email,
        caller=caller,
        cwd=launch.cwd,
        profile=profile.name,
        base=profile.base,
        argv=[programs.program(agent, settings), *agent.arguments(launch)],
        timeout=launch.timeout,
        started=when.now(),
        model=model,
        effort=effort,
        billing=billing,
        routine=request.routine,
        with_context=request.with_context,
        log_start=os.path.getsize(thread.log) if os.path.exists(thread.log) else 0,
        conversation=launch.conversation,
    )
    return round_, env


def check_choices(agent: Agent, model: str | None, effort: str | None, billing: str | None) -> None:
    """Each becomes an argument, and must not pass for a flag or for more configuration."""
    if model and not (re.match(r"\w", model) and model.isprintable() and len(model) <= 200):
        raise WrongUsage(f"{model[:40]!r} is not a model's name")
    if effort and not agent.has_effort:
        raise WrongUsage(
            f"{agent.name} has no flag for effort; leave it out, or choose another model"
        )
    if effort and not re.fullmatch("[a-z]{1,20}", effort):
        raise WrongUsage(
            f"{effort[:40]!r} is not an effort; give a word that {agent.name} knows, such as low or high"
        )
    if billing and not agent.billing_routes:
        able = " or ".join(name for name, other in programs.AGENTS.items() if other.billing_routes)
        raise WrongUsage(f"only {able} has a choice of billing; leave it out for {agent.name}")
    if billing and billing not in agent.billing_routes:
        raise WrongUsage(
            f"{billing[:40]!r} is not a route for billing; use {', '.join(agent.billing_routes)}"
        )


def _check_prompt(prompt: str) -> None:
    if not prompt.strip():
        raise WrongUsage("the prompt is empty; say what to ask with --prompt or --prompt-file")
    if "\0" in prompt:
        raise WrongUsage("the prompt holds a NUL byte; if it is UTF-16, save it as UTF-8")
    if len(prompt.encode(errors="replace")) > user_input.MAX_PROMPT_BYTES:
        raise user_input.too_long()


def _check_resumable(request: Request, last: Round) -> None:
    if request.agent != last.agent:
        raise WrongUsage(
            f"{last.thread} is a thread with {last.agent}; run `git cairn invoke {last.agent} --resume …`"
        )
    if _label(request.owner) not in (None, last.owner):
        raise WrongUsage(
            f"the owner of {last.thread} is {last.owner!r}, which cannot change; leave out --owner"
        )
    if not last.conversation:
        raise CairnError(
            f"{last.agent} never began a conversation in {last.thread}; ask again without --resume"
        )
    if not os.path.isdir(last.cwd):
        raise CairnError(
            f"{last.thread} ran in {last.cwd}, which is gone; ask again without --resume"
        )


def _check_nesting(profile: Profile) -> None:
    if len(os.environ.get(ANCESTORS, "").split(",")) >= _DEEPEST:
        raise CairnError(f"peers may ask peers only {_DEEPEST} deep; answer with what you have")
    if (ceiling := os.environ.get(CEILING)) in BASES and BASES.index(profile.base) > BASES.index(
        ceiling
    ):
        raise CairnError(
            f"a peer with the profile {ceiling} cannot start one with {profile.base}; use {ceiling}"
        )


def _label(owner: str | None) -> str | None:
    if owner and not (owner.isprintable() and len(owner) <= _MAX_LABEL):
        raise WrongUsage(f"an owner is one line of at most {_MAX_LABEL} characters")
    return (owner or "").strip() or None
