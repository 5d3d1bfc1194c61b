"""Starting a round: every check first, then a supervisor that outlives whoever asked."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from git_cairn import system, when
from git_cairn.agents.program import BASES, NO_TOOLS, REVIEW, Agent, Launch
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.git.process import clean_environment
from git_cairn.git.repository import Repository
from git_cairn.peers import profiles, programs, threads, user_input
from git_cairn.peers.profiles import Profile
from git_cairn.peers.threads import RUNNING, Round, Thread
from git_cairn.records.format import new_id
from git_cairn.store import modes

DEFAULT_TIMEOUT = "30m"
ANCESTORS = "CAIRN_PEER"
"""The variable that lists the threads inside which a peer runs."""
CEILING = "CAIRN_PEER_BASE"
"""The variable that holds the loosest base that a peer may give another."""
_MAX_DEPTH = 3
_MAX_OWNER = 100


@dataclass(frozen=True)
class Request:
    """What to ask, and how.

    What is None is as in the thread's last round, or else at its default.
    """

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
    without_tools: bool = False
    """For a question of cairn's own. It takes no profile, and is not stored as a session."""
    cwd: str | None = None
    folders: Sequence[str] = ()
    budget: float | None = None
    routine: str | None = None


class Started(NamedTuple):
    thread: Thread
    number: int
    supervisor: subprocess.Popen[bytes]


def home_of(repo: Repository) -> str:
    """Return `Store.home`, without the cost of opening the index."""
    return os.path.join(repo.common_dir, "cairn")


def start(repo: Repository, request: Request) -> Started:
    """Start a round of a new thread or of the one to resume, and return without waiting."""
    _check_prompt(request.prompt)
    with ExitStack() as stack:
        if request.resume:
            thread = threads.find(home_of(repo), request.resume)
            lock = _lock_thread(thread, stack)
            round_, env = _plan_round(repo, request, thread, _load_last_round(repo, thread))
        else:
            # Planning comes first here, so that a refused request leaves no folder behind.
            thread = Thread(home_of(repo), new_id())
            round_, env = _plan_round(repo, request, thread, None)
            lock = _lock_thread(thread, stack)
        _write_round(thread, round_, request.prompt)
        argv = system.own_command("invoke", "supervise", thread.id)
        with open(thread.path(f"{round_.number}.stderr"), "ab") as errors:
            # The lock is its standard input, so that the thread is never free in between.
            supervisor = system.start_apart(
                argv, repo.root or repo.cwd, env, lock, subprocess.DEVNULL, errors.fileno()
            )
        system.share_lock(lock, supervisor.pid)
    return Started(thread, round_.number, supervisor)


def check(repo: Repository, request: Request) -> None:
    """Raise whatever `start` would for a new thread, and start nothing."""
    _check_prompt(request.prompt)
    _plan_round(repo, request, Thread(home_of(repo), new_id()), None)


def check_choices(agent: Agent, model: str | None, effort: str | None, billing: str | None) -> None:
    """Raise unless the agent takes these. Each becomes an argument, so none may pass for a flag."""
    if model and not (re.match(r"\w", model) and model.isprintable() and len(model) <= 200):
        raise WrongUsage(f"{model[:40]!r} is not a model's name")
    if effort and not agent.has_effort:
        raise WrongUsage(
            f"{agent.name} has no flag for effort; leave it out, or choose another model"
        )
    if effort and not re.fullmatch("[a-z]{1,20}", effort):
        raise WrongUsage(
            f"{effort[:40]!r} is not an effort;"
            f" give a word that {agent.name} knows, such as low or high"
        )
    if billing and not agent.billing_routes:
        able = " or ".join(name for name, other in programs.AGENTS.items() if other.billing_routes)
        raise WrongUsage(f"only {able} has a choice of billing; leave it out for {agent.name}")
    if billing and billing not in agent.billing_routes:
        raise WrongUsage(
            f"{billing[:40]!r} is not a route for billing; use {', '.join(agent.billing_routes)}"
        )


def _lock_thread(thread: Thread, stack: ExitStack) -> int:
    """Hold the thread's lock until the stack closes, and return its file descriptor."""
    try:
        # For its owner alone, since the log holds all that the agent read.
        os.makedirs(thread.path(), 0o700, exist_ok=True)
        return stack.enter_context(system.hold_lock(thread.lock, patience=1))
    except BlockingIOError:
        raise CairnError(
            f"{thread.id} is still running; run `git cairn invoke wait {thread.id}` first"
        ) from None
    except OSError as error:
        raise CairnError(
            f"cannot write to {thread.home} ({error.strerror}); run this outside any sandbox"
        ) from None


def _load_last_round(repo: Repository, thread: Thread) -> Round:
    last = thread.read_round()
    if last.state != RUNNING:
        return last
    # The lock is ours, so its supervisor was killed.
    from git_cairn.peers import outcome

    return outcome.salvage(repo, thread, last)


def _write_round(thread: Thread, round_: Round, prompt: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(thread.stop_flag)
    prompt_path = thread.path(f"{round_.number}.prompt")
    with open(prompt_path, "w", encoding="utf-8", errors="replace", newline="") as file:
        file.write(prompt)
    open(thread.log, "ab").close()
    thread.save(round_)


def _plan_round(
    repo: Repository, request: Request, thread: Thread, last: Round | None
) -> tuple[Round, dict[str, str]]:
    """Check a request, and return the round that it asks for with its agent's environment."""
    agent = programs.AGENTS[request.agent]
    settings = repo.settings
    if last:
        _check_resumable(request, last)
        request = _inherit_choices(request, last)
    if request.without_tools:
        profile = Profile(NO_TOOLS, NO_TOOLS)
    else:
        profile = profiles.resolve(settings, request.profile or REVIEW, agent)
    check_choices(agent, request.model, request.effort, request.billing)
    _check_nesting(profile)
    timeout = request.timeout
    if not timeout:
        configured = settings.text("invoke.timeout", DEFAULT_TIMEOUT)
        timeout = user_input.parse_duration(configured, "cairn.invoke.timeout")
    launch = Launch(
        base=profile.base,
        extra=profile.extra,
        cwd=request.cwd or repo.root or repo.cwd,
        scratch=thread.path(agent.scratch_name),
        timeout=timeout,
        model=request.model,
        effort=request.effort,
        conversation=last.conversation if last else None,
        folders=request.folders,
        budget=request.budget,
    )
    env = agent.environment(clean_environment(), request.billing, settings)
    caller_agent, caller = modes.detect_writer()
    round_ = Round(
        thread=thread.id,
        number=1,
        agent=agent.name,
        title=threads.make_title(request.prompt),
        owner=_parse_owner(request.owner) or caller_agent or settings.email,
        caller=caller,
        cwd=launch.cwd,
        profile=profile.name,
        base=profile.base,
        argv=[programs.require_program(agent, settings), *agent.arguments(launch)],
        timeout=launch.timeout,
        started=when.now(),
        model=request.model,
        effort=request.effort,
        billing=request.billing,
        routine=request.routine,
        with_context=request.with_context,
        conversation=launch.conversation,
    )
    if last:
        round_ = replace(round_, number=last.number + 1, title=last.title, owner=last.owner)
    if os.path.exists(thread.log):
        round_ = replace(round_, log_start=os.path.getsize(thread.log))
    return round_, env


def _inherit_choices(request: Request, last: Round) -> Request:
    return replace(
        request,
        profile=request.profile or last.profile,
        model=request.model or last.model,
        effort=request.effort or last.effort,
        billing=request.billing or last.billing,
        cwd=last.cwd,
    )


def _check_prompt(prompt: str) -> None:
    if not prompt.strip():
        raise WrongUsage("the prompt is empty; say what to ask with --prompt or --prompt-file")
    if "\0" in prompt:
        raise WrongUsage("the prompt holds a NUL byte; if it is UTF-16, save it as UTF-8")
    user_input.check_prompt_size(prompt.encode(errors="replace"))


def _check_resumable(request: Request, last: Round) -> None:
    if request.agent != last.agent:
        raise WrongUsage(
            f"{last.thread} is a thread with {last.agent};"
            f" run `git cairn invoke {last.agent} --resume …`"
        )
    if _parse_owner(request.owner) not in (None, last.owner):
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
    if len(os.environ.get(ANCESTORS, "").split(",")) >= _MAX_DEPTH:
        raise CairnError(f"peers may ask peers only {_MAX_DEPTH} deep; answer with what you have")
    ceiling = os.environ.get(CEILING, "")
    from_strictest = (NO_TOOLS, *BASES)
    if ceiling not in from_strictest:
        return
    if from_strictest.index(profile.base) > from_strictest.index(ceiling):
        raise CairnError(
            f"a peer with the profile {ceiling} cannot start one with {profile.base}; use {ceiling}"
        )


def _parse_owner(owner: str | None) -> str | None:
    if not owner:
        return None
    if not owner.isprintable() or len(owner) > _MAX_OWNER:
        raise WrongUsage(f"an owner is one line of at most {_MAX_OWNER} characters")
    return owner.strip() or None
