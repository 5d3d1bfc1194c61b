"""`routine`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import click

from git_cairn.cli import listing, routine_lines, terminal
from git_cairn.cli.invoke import choice_flags
from git_cairn.cli.options import json_flag
from git_cairn.errors import WrongUsage
from git_cairn.git.repository import Repository
from git_cairn.peers import user_input
from git_cairn.peers.programs import AGENTS
from git_cairn.records.format import JsonObject
from git_cairn.routines import definition, presets, runner, schedule, stamps, upkeep
from git_cairn.routines.attempt import Plan
from git_cairn.routines.definition import Routine
from git_cairn.routines.stamps import Attempt, RoutineFolder
from git_cairn.routines.status import load_status, load_summary
from git_cairn.store.modes import READ, WRITE, needs
from git_cairn.text import one_line, strip_controls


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


def _find_repository() -> Repository:
    """Return the repository, for a command that a peer may not run."""
    runner.refuse_inside_a_peer()
    return terminal.require_repository()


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
    repo = _find_repository()
    fields = {name: _spell_field(value) for name, value in flags.items() if value not in (None, ())}
    verb = "changed" if name.lower() in definition.list_names(repo) else "added"
    defined = definition.add(repo, name, fields)
    if as_json:
        terminal.print_json(defined.as_json())
    else:
        terminal.say(f"{verb} the routine {defined.name}")
    if "time" in fields or not schedule.scheduler_of(RoutineFolder.of(repo, defined.name)):
        time = routine_lines.describe_time(defined.time)
        terminal.hint(f"`git cairn routine install {defined.name}` schedules it: {time}")


def _spell_field(value: str | bool | tuple[str, ...]) -> list[str]:
    """Return a flag's value as git config holds it."""
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, bool):
        return [str(value).lower()]
    return [value]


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
    repo = _find_repository()
    chosen = definition.load(repo, name)
    if day is not None:
        day = stamps.parse_day(day)
    if not chosen.agent and (day or force):
        raise WrongUsage("the upkeep has no days; leave out --day and --force")
    if not dry_run:
        _run_routine(repo, chosen, day, force, as_json)
    elif chosen.agent:
        _print_plans(chosen, runner.plan_days(repo, chosen, day, force=force), as_json)
    else:
        _print_chores(as_json)


def _run_routine(
    repo: Repository, chosen: Routine, day: str | None, force: bool, as_json: bool
) -> None:
    results: list[JsonObject] = []

    def report(result: JsonObject, line: str) -> None:
        results.append(result)
        if not as_json:
            terminal.say(one_line(line))

    def report_attempt(attempt: Attempt) -> None:
        report(asdict(attempt), runner.summarize_attempt(attempt))

    try:
        if chosen.agent:
            runner.run(repo, chosen, day, report_attempt, force=force)
        else:
            upkeep.run(repo, chosen, lambda chore: report(chore._asdict(), str(chore)))
    finally:
        if as_json:
            terminal.print_json(results)
    if not results and not as_json:
        terminal.say("no day is due; --force runs them again")
    for failed_day in stamps.list_abandoned(RoutineFolder.of(repo, chosen.name), chosen, day):
        retry = f"git cairn routine run {chosen.name} --day {failed_day} --force"
        terminal.warn(f"{failed_day} failed and was given up; `{retry}` retries")


def _print_plans(chosen: Routine, plans: list[Plan], as_json: bool) -> None:
    if as_json:
        terminal.print_json([asdict(plan) for plan in plans])
    else:
        terminal.page(routine_lines.format_plans(chosen, plans))


def _print_chores(as_json: bool) -> None:
    chores = upkeep.CHORES.items()
    if as_json:
        terminal.print_json(
            [{"step": step, "argv": ["git", "cairn", *args]} for step, args in chores]
        )
    else:
        terminal.page(f"would {step}" for step in upkeep.CHORES)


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
    repo = _find_repository()
    chosen = definition.load(repo, name)
    installed = schedule.install(repo, chosen, scheduler, dry_run=dry_run)
    if as_json:
        terminal.print_json({"name": chosen.name, "time": chosen.time, **installed._asdict()})
        return
    verb = "would install" if dry_run else "installed"
    plan = routine_lines.describe_time(chosen.time)
    if chosen.agent:
        plan += f", asking {chosen.agent}"
    terminal.say(f"{verb} {chosen.name} with {installed.scheduler}: {plan}")
    for path, text in installed.files.items():
        terminal.say(f"  {strip_controls(path)}")
        if dry_run:
            terminal.page(listing.indent_text(text))


@routine.command()
@click.argument("name")
@json_flag
def uninstall(name: str, as_json: bool) -> None:
    """Take a routine off its schedule. Its definition and its stamps stay."""
    folder = schedule.find_folder(_find_repository(), name)
    scheduler = schedule.uninstall(folder)
    if scheduler:
        line = f"uninstalled {folder.name} from {scheduler}"
    else:
        line = f"{folder.name} was not installed"
    _report_change(folder.name, scheduler, line, as_json)


@routine.command()
@click.argument("name")
@json_flag
def kickstart(name: str, as_json: bool) -> None:
    """Have the scheduler start a routine now, just as it will at its time."""
    folder = schedule.find_folder(_find_repository(), name)
    scheduler = schedule.kickstart(folder)
    line = f"started {folder.name}; see `git cairn routine status {folder.name}`"
    _report_change(folder.name, scheduler, line, as_json)


@routine.command()
@click.argument("name")
@json_flag
def rm(name: str, as_json: bool) -> None:
    """Uninstall a routine, and delete its definition. Its stamps and attempts stay."""
    repo = _find_repository()
    folder = schedule.find_folder(repo, name)
    scheduler = schedule.uninstall(folder)
    definition.remove(repo, folder.name)
    verb = "reset the built-in routine" if folder.name in presets.NAMES else "removed"
    _report_change(folder.name, scheduler, f"{verb} {folder.name}", as_json)


@routine.command("list")
@json_flag
@needs(READ)
def list_(as_json: bool) -> None:
    """List the routines, with their schedules and their last days."""
    repo = terminal.require_repository()
    names = sorted({*definition.list_names(repo), *schedule.list_installed(repo)})
    summaries = [load_summary(repo, name) for name in names]
    if as_json:
        terminal.print_json(summaries)
    else:
        terminal.page(routine_lines.format_summaries(summaries))


@routine.command()
@click.argument("name")
@json_flag
@needs(READ)
def status(name: str, as_json: bool) -> None:
    """Show a routine's stamps, what it has cost, and the end of its log."""
    report = load_status(terminal.require_repository(), name)
    if as_json:
        terminal.print_json(report)
    else:
        terminal.page(routine_lines.format_status(report))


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
        imported = proposals.propose(store, user_input.read_prompt_file(path), scope, source)
    if as_json:
        terminal.print_json(imported._asdict())
    else:
        count = listing.count_memories(imported.added)
        terminal.say(f"proposed {count} in the scope {one_line(scope)}")


@routine.command(hidden=True)
def embed() -> None:
    """The upkeep's last step."""
    with terminal.open_store() as store:
        upkeep.embed(store)


def _report_change(name: str, scheduler: str | None, line: str, as_json: bool) -> None:
    if as_json:
        terminal.print_json({"name": name, "scheduler": scheduler})
    else:
        terminal.say(line)
