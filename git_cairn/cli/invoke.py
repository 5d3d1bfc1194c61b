"""`invoke`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from git_cairn import system
from git_cairn.agents.dialect import load_host
from git_cairn.agents.program import Agent
from git_cairn.cli import invoke_lines, terminal
from git_cairn.cli.options import COUNT, combine_flags, json_flag
from git_cairn.errors import CairnError, WrongUsage
from git_cairn.git.repository import Repository
from git_cairn.peers import launcher, monitor, threads, user_input
from git_cairn.peers.programs import AGENTS
from git_cairn.peers.threads import DONE, INTERRUPTED, Round, Thread
from git_cairn.store.modes import NOTHING, READ, needs
from git_cairn.text import one_line, strip_controls

_WITHOUT_EFFORT = " or ".join(
    load_host(name).title for name, agent in AGENTS.items() if not agent.has_effort
)
_WHO_PAYS = " ".join(
    f"Who pays for {load_host(name).title}: {', '.join(agent.billing_routes)}."
    for name, agent in AGENTS.items()
    if agent.billing_routes
)
CTRL_C = 130

choice_flags = combine_flags(
    click.option(
        "--profile",
        metavar="P",
        help="review (read-only, the default), edit, full, or one from git config.",
    ),
    click.option("--model", metavar="M", help="The model, by the agent's own name for it."),
    click.option(
        "--effort",
        metavar="E",
        help=f"How hard it thinks, such as low or high. {_WITHOUT_EFFORT} has no such flag.",
    ),
    click.option("--billing", metavar="ROUTE", help=_WHO_PAYS),
    click.option(
        "--timeout", metavar="TIME", help="End it after this long, as 90, 20m or 2h (30m)."
    ),
)
whose_flags = combine_flags(
    click.option(
        "--session",
        "caller",
        metavar="S",
        help="Only those that this session started; `current` is yours.",
    ),
    click.option("--owner", metavar="LABEL", help="Only those with this owner."),
)
round_flag = click.option(
    "--round", "number", type=COUNT, metavar="N", help="This round, not the last."
)


@click.group()
def invoke() -> None:
    """Ask another agent, with the project's memory, and keep the exchange.

    \b
      git cairn invoke codex --prompt "Is the retry logic in upload.py safe?"
      git cairn invoke codex --resume 3fa1 --prompt "And under a network partition?"
      git diff main | git cairn invoke claude --prompt-file - --background
    """


def _add_agent_command(agent: Agent) -> None:
    @invoke.command(
        agent.name,
        help=f"Ask {load_host(agent.name).title}, and print its answer.\n\n"
        f"It runs `{agent.program}` at the root of the work tree. "
        "A resumed thread keeps its profile, model, effort and billing unless they are given"
        " again.",
    )
    @click.option("--prompt", metavar="TEXT", help="What to ask.")
    @click.option(
        "--prompt-file", metavar="FILE|-", help="Read the prompt from a file, or from stdin."
    )
    @choice_flags
    @click.option("--resume", metavar="ID", help="Go on with this thread.")
    @click.option("--owner", metavar="LABEL", help="Who starts the thread. It cannot change later.")
    @click.option("--no-context", is_flag=True, help="Send no memories with the prompt.")
    @click.option("--background", is_flag=True, help="Print the thread's ID, and return at once.")
    @json_flag
    @needs(NOTHING, resume=READ, background=READ)
    def ask(
        prompt: str | None,
        prompt_file: str | None,
        timeout: str | None,
        no_context: bool,
        background: bool,
        as_json: bool,
        **choices: Any,
    ) -> None:
        seconds = _parse_timeout(timeout)
        if choices["resume"] == "":
            raise WrongUsage("--resume is empty; give a thread's ID from `git cairn invoke list`")
        repo = terminal.require_repository()
        text = _read_prompt(prompt, prompt_file)
        request = launcher.Request(
            agent.name, text, timeout=seconds, with_context=not no_context, **choices
        )
        if background:
            _run_in_background(repo, request, as_json)
        else:
            _run_in_foreground(repo, request, as_json)


for _agent in AGENTS.values():
    _add_agent_command(_agent)


def _parse_timeout(typed: str | None) -> int | None:
    if typed is None:
        return None
    return user_input.parse_duration(typed, "--timeout")


def _read_prompt(text: str | None, path: str | None) -> str:
    if (text is None) == (path is None):
        raise click.UsageError("give either --prompt TEXT or --prompt-file FILE")
    if path is None:
        return text or ""
    if path == "-":
        return terminal.read_stdin(user_input.MAX_PROMPT_BYTES)
    return user_input.read_prompt_file(path)


def _run_in_background(repo: Repository, request: launcher.Request, as_json: bool) -> None:
    thread, number, supervisor = launcher.start(repo, request)
    supervisor.returncode = 0  # nobody waits for it, and Popen would warn of that
    if as_json:
        terminal.say(terminal.format_json(thread.read_round(number).as_json()))
    else:
        terminal.say(thread.id)
        terminal.hint(
            f"{request.agent} is at work; `git cairn invoke wait {thread.id}` prints its answer"
        )


def _run_in_foreground(repo: Repository, request: launcher.Request, as_json: bool) -> None:
    with system.defer_interrupts() as interrupted:
        started = launcher.start(repo, request)
        with _show_spinner() as tell:
            ended = monitor.follow_to_end(repo, started, interrupted, tell)
    if as_json:
        terminal.say(terminal.format_json(ended.as_json()))
    else:
        _print_answer(ended)
    for warning in ended.warnings:
        terminal.warn(warning)
    if ended.state == INTERRUPTED and interrupted():
        raise click.exceptions.Exit(CTRL_C)
    if ended.state != DONE:
        raise CairnError(ended.error)


@contextmanager
def _show_spinner() -> Iterator[Callable[[Round], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    with console.status("") as spinner:

        def update(round_: Round) -> None:
            activity = round_.trouble or round_.last_call or round_.health
            line = f"{round_.agent} {user_input.format_duration(round_.seconds)}  {activity}"
            spinner.update(Text(one_line(line, max(20, console.width - 4))))

        yield update


def _print_answer(round_: Round) -> None:
    if round_.answer:
        terminal.say(strip_controls(round_.answer))
    if round_.answer or round_.tool_calls or round_.state in (DONE, threads.TIMEOUT, INTERRUPTED):
        terminal.hint(invoke_lines.format_footer(round_))


def _choose_thread(repo: Repository, name: str | None, number: int | None = None) -> Thread:
    return threads.choose(launcher.home_of(repo), name, number)


@invoke.command()
@click.argument("name", required=False, metavar="[ID]")
@round_flag
@json_flag
@needs(READ)
def status(name: str | None, number: int | None, as_json: bool) -> None:
    """Show a thread's health, its progress and the answer so far.

    With no ID, the latest thread.
    """
    thread = _choose_thread(terminal.require_repository(), name, number)
    round_ = thread.check_round(number)
    if as_json:
        terminal.print_json({**round_.as_json(), "log": thread.log})
    else:
        terminal.page(invoke_lines.format_status(thread, round_))


@invoke.command()
@click.argument("name", required=False, metavar="[ID]")
@round_flag
@click.option("-n", "--limit", type=COUNT, default=50, metavar="N", help="The last N calls (50).")
@click.option(
    "-f", "--follow", is_flag=True, help="Print every call as it is made, until the round ends."
)
@json_flag
@needs(READ)
def tail(name: str | None, number: int | None, limit: int, follow: bool, as_json: bool) -> None:
    """Print a line for each tool call of a round.

    With no ID, the latest thread. With --follow, --json prints an object on each line.
    """
    thread = _choose_thread(terminal.require_repository(), name, number)
    number = number or thread.list_numbers()[-1]
    if follow:
        _follow_steps(thread, number, as_json)
        return
    steps = monitor.read_last_steps(thread, number, limit)
    if as_json:
        terminal.print_json([step._asdict() for step in steps])
    else:
        terminal.page(map(invoke_lines.format_step, steps))


def _follow_steps(thread: Thread, number: int, as_json: bool) -> None:
    for step in monitor.iter_steps(thread, number, follow=True):
        has_returned = step.failed is not None
        if has_returned:
            continue
        if as_json:
            terminal.say(terminal.format_json(step._asdict()))
        else:
            terminal.say(invoke_lines.format_step(step))


@invoke.command()
@click.argument("name", required=False, metavar="[ID]")
@whose_flags
@click.option(
    "--all", "everyones", is_flag=True, help="Every thread that is running, whoever started it."
)
@click.option("--timeout", metavar="TIME", help="Give up after this long, and leave them running.")
@json_flag
@needs(READ)
def wait(
    name: str | None,
    caller: str | None,
    owner: str | None,
    everyones: bool,
    timeout: str | None,
    as_json: bool,
) -> None:
    """Wait for a thread, and print its answer.

    With no ID, for every thread that the calling session started. It exits 1 unless each ended
    well.
    """
    if name is not None and (caller or owner or everyones):
        raise click.UsageError("give an ID or a flag that chooses threads, not both")
    repo = terminal.require_repository()
    patience = _parse_timeout(timeout)
    if name is None:
        rounds = monitor.select_awaited(repo, caller, owner, everyones=everyones)
    else:
        rounds = [_choose_thread(repo, name).check_round()]
    ended = monitor.wait(repo, rounds, patience)
    if name and as_json:
        terminal.print_json(ended[0].as_json())
    elif name:
        _print_answer(ended[0])
    elif as_json:
        terminal.print_json([round_.as_json() for round_ in ended])
    elif ended:
        terminal.page(line for round_ in ended for line in invoke_lines.format_outcome(round_))
    else:
        terminal.hint("there is nothing to wait for")
    problems = [
        f"{round_.thread}: {round_.error or 'it is still running'}"
        for round_ in ended
        if round_.state != DONE
    ]
    if problems:
        raise CairnError("; ".join(problems))


@invoke.command("list")
@whose_flags
@click.option("-n", "--limit", type=COUNT, metavar="N", help="Only the newest N.")
@json_flag
@needs(READ)
def list_(caller: str | None, owner: str | None, limit: int | None, as_json: bool) -> None:
    """List peers' threads and imported subagents, newest first."""
    from git_cairn.peers import roster

    if caller:
        caller = monitor.resolve_caller(caller)
    with terminal.open_store() as store:
        agents = roster.list_agents(store, caller, owner)[:limit]
    if as_json:
        terminal.print_json(agents)
    elif agents:
        terminal.page(invoke_lines.format_agents(agents))
    else:
        terminal.hint("no peers or subagents match")


@invoke.command()
@click.argument("name", metavar="ID")
@json_flag
@needs(NOTHING, as_json=READ)
def stop(name: str, as_json: bool) -> None:
    """End a running thread's agent, and keep what it has done."""
    repo = terminal.require_repository()
    ended = monitor.stop(repo, _choose_thread(repo, name))
    if as_json:
        terminal.print_json(ended.as_json())
    elif ended.state == INTERRUPTED:
        terminal.say(f"stopped {ended.thread}")
    else:
        terminal.say(f"{ended.thread} had ended already")


@invoke.command()
@click.argument("names", nargs=-1, required=True, metavar="ID...")
@json_flag
def rm(names: tuple[str, ...], as_json: bool) -> None:
    """Delete threads' logs and prompts. Their sessions stay."""
    repo = terminal.require_repository()
    chosen = list(dict.fromkeys(_choose_thread(repo, name) for name in names))
    monitor.remove(chosen)
    if as_json:
        terminal.print_json([{"id": thread.id} for thread in chosen])
    else:
        terminal.page(f"removed {thread.id}" for thread in chosen)


@invoke.command(hidden=True)
@click.argument("name")
@needs(NOTHING)
def supervise(name: str) -> None:
    """What a round runs in."""
    from git_cairn.peers import supervisor

    repo = terminal.require_repository()
    supervisor.supervise(repo, Thread(launcher.home_of(repo), name))
