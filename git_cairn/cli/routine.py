"""`routine`."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from git_cairn.cli import invoke_lines, terminal
from git_cairn.cli.invoke import choice_flags, repository
from git_cairn.cli.listing import indent_text
from git_cairn.cli.options import json_flag
from git_cairn.errors import WrongUsage
from git_cairn.git.repository import Repository
from git_cairn.peers import user_input
from git_cairn.peers.programs import AGENTS
from git_cairn.records.format import JsonObject
from git_cairn.routines import definition, presets, runner, schedule, stamps, upkeep
from git_cairn.routines import status as routine_status
from git_cairn.routines.definition import Routine
from git_cairn.routines.stamps import Attempt, RoutineFolder
from git_cairn.store.modes import READ, WRITE, needs
from git_cairn.text import one_line, pluralize, strip_controls

_DAYS_SHOWN = 30


@click.group()
def routine() -> None:
    """Run an agent once for each day, on a schedule.

    Two exist already: `upkeep` (hourly, with no agent) and `journal` (proposes memories from
    yesterday's sessions).

    \b
      git cairn routine install journal
      git cairn routine add triage --agent claude --prompt-file ~/triage.md --time 07:30
      git cairn routine run triage --dry-run
    """


def _outside_a_peer() -> Repository:
    runner.refuse_inside_a_peer()
    return repository()


@routine.command()
@click.argument("name")
@click.option("--agent", metavar="A", help=f"One of {', '.join(AGENTS)}.")
@click.option(
    "--prompt-file",
    "promptFile",
    metavar="FILE",
    help="It may use {{DAY}}, {{ATTEMPT_DIR}}, {{DIGEST_DIR}}.",
)
@click.option(
    "--directory", metavar="DIR", help="Where the agent and the steps run (the work tree's root)."
)
@choice_flags
@click.option(
    "--time", metavar="HH:MM", help="The local time at which it starts, once installed (06:00)."
)
@click.option(
    "--source", multiple=True, metavar="S", help="Import this agent's sessions first, or `all`."
)
@click.option(
    "--output", multiple=True, metavar="NAME=DIR", help="A folder for results, known as {{NAME}}."
)
@click.option(
    "--prepare",
    metavar="JSON",
    help="A list of arguments to run first. Exit 3 stamps the day empty.",
)
@click.option(
    "--validate",
    metavar="JSON",
    help="A list of arguments to run last. Only exit 0 makes the day done.",
)
@click.option(
    "--validate-empty/--no-validate-empty",
    "validateEmpty",
    default=None,
    help="Let validate's exit 3 mean empty.",
)
@click.option(
    "--catch-up", "catchUp", metavar="DAYS", help="How far back a run looks, from 1 to 30 (3)."
)
@click.option(
    "--budget",
    metavar="USD",
    help="The most that one day's attempts may cost. Only Claude keeps to one.",
)
@json_flag
def add(name: str, as_json: bool, **flags: Any) -> None:
    """Define a routine in this repository's git config, or change one.

    What is not given stays as it was, and an empty value unsets a field.

    \b
      git cairn routine add report --agent claude --profile edit --prompt-file ~/report.md \\
        --output REPORTS=~/reports --source all --budget 2 \\
        --prepare '["git", "cairn", "session", "digest", "{{DAY}}", "--out", "{{DIGEST_DIR}}"]' \\
        --validate '["test", "-s", "{{REPORTS}}/{{DAY}}.md"]'
    """
    repo = _outside_a_peer()
    given = {
        key: list(value)
        if isinstance(value, tuple)
        else [str(value).lower() if isinstance(value, bool) else value]
        for key, value in flags.items()
        if value not in (None, ())
    }
    verb = "changed" if name.lower() in definition.list_names(repo) else "added"
    made = definition.add(repo, name, given)
    if as_json:
        terminal.print_json(made.as_json())
    else:
        terminal.say(f"{verb} the routine {made.name}")
    if not schedule.scheduler_of(RoutineFolder.of(repo, made.name)) or "time" in given:
        terminal.hint(f"`git cairn routine install {made.name}` schedules it: {_when(made.time)}")


@routine.command()
@click.argument("name")
@click.option(
    "--day", metavar="DAY", help="Only this UTC day. `today` is a trial, and leaves no stamp."
)
@click.option("--force", is_flag=True, help="Also days that are done, empty or given up.")
@click.option("--dry-run", is_flag=True, help="Show what would run, and run nothing.")
@json_flag
@needs(WRITE, dry_run=READ)
def run(name: str, day: str | None, force: bool, dry_run: bool, as_json: bool) -> None:
    """Run each day that is due, oldest first, until one fails."""
    repo = _outside_a_peer()
    found, only = definition.load(repo, name), None if day is None else stamps.parse_day(day)
    if not found.agent and (only or force):
        raise WrongUsage("the upkeep has no days; leave out --day and --force")
    if dry_run:
        return _show_plans(repo, found, only, force, as_json)
    done: list[JsonObject] = []

    def tell(one: Attempt | upkeep.Chore) -> None:
        done.append(asdict(one) if isinstance(one, Attempt) else one._asdict())
        if not as_json:
            terminal.say(
                one_line(runner.summarize_attempt(one) if isinstance(one, Attempt) else str(one))
            )

    try:
        runner.run(repo, found, only, tell, force=force) if found.agent else upkeep.run(
            repo, found, tell
        )
    finally:
        if as_json:
            terminal.print_json(done)
    if not done and not as_json:
        terminal.say("no day is due; --force runs them again")
    for one in stamps.list_abandoned(RoutineFolder.of(repo, found.name), found, only):
        terminal.warn(
            f"{one} failed and was given up; `git cairn routine run {found.name} --day {one} --force` retries"
        )
    return None


def _show_plans(
    repo: Repository, found: Routine, day: str | None, force: bool, as_json: bool
) -> None:
    if not found.agent:
        chores = [
            {"step": step, "argv": ["git", "cairn", *args]} for step, args in upkeep.CHORES.items()
        ]
        return (
            terminal.print_json(chores)
            if as_json
            else terminal.page(f"would {step}" for step in upkeep.CHORES)
        )
    plans = runner.plan_days(repo, found, day, force=force)
    if as_json:
        return terminal.print_json([asdict(plan) for plan in plans])
    for plan in plans:
        invoke = [found.agent, "--profile", found.profile]
        commands = {"prepare": plan.prepare, "invoke": invoke, "validate": plan.validate}
        terminal.say(f"would run {plan.day}")
        terminal.page(
            f"  {step:8}  {one_line(shlex.join(argv))}" for step, argv in commands.items() if argv
        )
    terminal.page(
        ["with this prompt, for the first", *indent_text(plans[0].prompt)]
        if plans
        else ["no day is due"]
    )
    return None


@routine.command()
@click.argument("name")
@click.option(
    "--scheduler",
    type=click.Choice(list(schedule.SCHEDULERS)),
    help="Not the first that the machine has.",
)
@click.option("--dry-run", is_flag=True, help="Print the files, and install nothing.")
@json_flag
@needs(WRITE, dry_run=READ)
def install(name: str, scheduler: str | None, dry_run: bool, as_json: bool) -> None:
    """Have a systemd user timer, launchd or cron start a routine.

    It keeps this shell's PATH, and none of its API keys: the agent must be logged in.
    """
    repo = _outside_a_peer()
    found = definition.load(repo, name)
    done = schedule.install(repo, found, scheduler, dry_run=dry_run)
    if as_json:
        return terminal.print_json({"name": found.name, "time": found.time, **done._asdict()})
    asks = f", asking {found.agent}" if found.agent else ""
    verb = "would install" if dry_run else "installed"
    terminal.say(f"{verb} {found.name} with {done.scheduler}: {_when(found.time)}{asks}")
    for path, text in done.files.items():
        terminal.page([f"  {strip_controls(path)}", *(indent_text(text) if dry_run else [])])
    return None


@routine.command()
@click.argument("name")
@json_flag
def uninstall(name: str, as_json: bool) -> None:
    """Take a routine off its schedule. Its definition and its stamps stay."""
    routine_folder = _routine_folder(_outside_a_peer(), name)
    had = schedule.uninstall(routine_folder)
    _report(
        routine_folder,
        had,
        f"uninstalled {routine_folder.name} from {had}"
        if had
        else f"{routine_folder.name} was not installed",
        as_json,
    )


@routine.command()
@click.argument("name")
@json_flag
def kickstart(name: str, as_json: bool) -> None:
    """Have the scheduler start a routine now, just as it will at its time."""
    routine_folder = _routine_folder(_outside_a_peer(), name)
    scheduler = schedule.kickstart(routine_folder)
    _report(
        routine_folder,
        scheduler,
        f"started {routine_folder.name}; see `git cairn routine status {routine_folder.name}`",
        as_json,
    )


@routine.command()
@click.argument("name")
@json_flag
def rm(name: str, as_json: bool) -> None:
    """Uninstall a routine, and delete its definition. Its stamps and attempts stay."""
    repo = _outside_a_peer()
    routine_folder = _routine_folder(repo, name)
    had = schedule.uninstall(routine_folder)
    definition.remove(repo, routine_folder.name)
    said = (
        f"reset the built-in routine {routine_folder.name}"
        if routine_folder.name in presets.NAMES
        else f"removed {routine_folder.name}"
    )
    _report(routine_folder, had, said, as_json)


@routine.command("list")
@json_flag
@needs(READ)
def list_(as_json: bool) -> None:
    """List the routines, with their schedules and their last days."""
    repo = repository()
    found = [
        routine_status.load_summary(repo, name)
        for name in sorted({*definition.list_names(repo), *schedule.list_installed(repo)})
    ]
    if as_json:
        return terminal.print_json(found)
    rows = [
        [
            one["name"],
            one["agent"] or "-",
            one["time"] or "-",
            one["scheduler"] or "not installed",
            _latest(one),
        ]
        for one in found
    ]
    return terminal.page(invoke_lines.format_table(rows))


@routine.command()
@click.argument("name")
@json_flag
@needs(READ)
def status(name: str, as_json: bool) -> None:
    """Show a routine's stamps, what it has cost, and the end of its log."""
    found = routine_status.load_status(repository(), name)
    terminal.print_json(found) if as_json else terminal.page(_status(found))


@routine.command()
@click.argument("path", metavar="FILE")
@click.option(
    "--scope",
    default=presets.JOURNAL,
    metavar="S",
    help="The private scope, made if need be (journal).",
)
@click.option("--source", default="", metavar="S", help="Where they come from.")
@json_flag
def propose(path: str, scope: str, source: str, as_json: bool) -> None:
    """Take an agent's answer in as proposed memories: the journal's validate step.

    FILE holds a JSON array of objects with `text`, and perhaps `type` and `tags`.
    """
    from git_cairn.routines import proposals

    with terminal.open_store() as store:
        done = proposals.propose(store, user_input.read_prompt_file(path), scope, source)
    if as_json:
        terminal.print_json(done._asdict())
    else:
        terminal.say(
            f"proposed {pluralize(done.added, 'memory', 'memories')} in the scope {one_line(scope)}"
        )


@routine.command(hidden=True)
def embed() -> None:
    """The upkeep's last step."""
    with terminal.open_store() as store:
        upkeep.embed(store)


def _routine_folder(repo: Repository, name: str) -> RoutineFolder:
    """A routine whose definition is broken or gone can still be taken off its schedule."""
    routine_folder = RoutineFolder.of(repo, definition.validate_name(name))
    if routine_folder.name not in definition.list_names(repo) and not schedule.scheduler_of(
        routine_folder
    ):
        definition.load(repo, name)
    return routine_folder


def _report(routine_folder: RoutineFolder, scheduler: str | None, line: str, as_json: bool) -> None:
    terminal.print_json(
        {"name": routine_folder.name, "scheduler": scheduler}
    ) if as_json else terminal.say(line)


def _when(time: str) -> str:
    return time if time == "hourly" else f"daily at {time}"


def _latest(one: JsonObject) -> str:
    last = f"{one['last_day']} {one['last_state']}" if one["last_day"] else ""
    return str(one["error"] or ("running" if one["running"] else last))


def _status(found: JsonObject) -> Iterator[str]:
    about = [
        found["agent"],
        found.get("profile"),
        _when(found["time"]),
        found["scheduler"] or "not installed",
    ]
    about += [
        found["running"] and "running",
        found["cost_usd"] and f"${found['cost_usd']:.2f} in all",
    ]
    yield f"{click.style(found['name'], fg='yellow')}  {one_line(' · '.join(filter(None, about)))}"
    for day in found["days"][-_DAYS_SHOWN:]:
        attempts, cost = day["attempts"], f"${day['cost_usd']:.2f}" if day["cost_usd"] else ""
        parts = [
            day["day"],
            f"{day['state']:9}",
            pluralize(len(attempts), "attempt") if attempts else "",
            cost,
        ]
        yield "  ".join(
            ["", *filter(None, [*parts, attempts and strip_controls(attempts[-1]["folder"])])]
        ).rstrip()
        if attempts and attempts[-1]["error"]:
            yield f"      {attempts[-1]['step']}: {one_line(attempts[-1]['error'])}"
    if found["log_tail"]:
        yield f"  the end of {strip_controls(found['log'])}"
        yield from indent_text("\n".join(found["log_tail"]))
