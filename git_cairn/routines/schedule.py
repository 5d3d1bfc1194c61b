"""Handing a routine to whichever scheduler the machine has."""

from __future__ import annotations

import os
import sys
from typing import NamedTuple

from git_cairn import system
from git_cairn.agents import hosts
from git_cairn.agents.dialect import load_host
from git_cairn.errors import CairnError
from git_cairn.git.repository import Repository
from git_cairn.peers import state_files
from git_cairn.peers.launcher import home_of
from git_cairn.routines import definition, runner
from git_cairn.routines.definition import Routine
from git_cairn.routines.schedulers import cron, launchd, systemd
from git_cairn.routines.schedulers.job import Job, Scheduler
from git_cairn.routines.stamps import RoutineFolder

SCHEDULERS: dict[str, Scheduler] = {systemd.NAME: systemd, launchd.NAME: launchd, cron.NAME: cron}
# The environment that a job is given: where things are, and never a key, since it goes in a file.
_CARRIED_VARIABLES = (
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_CACHE_HOME",
    "GIT_CONFIG_GLOBAL",
    "HF_HOME",
    *(variable for name in hosts.NAMES for variable in load_host(name).home_variables),
    "CAIRN_MODEL",
    "LANG",
)


class Installed(NamedTuple):
    scheduler: str
    files: dict[str, str]


def install(
    repo: Repository, routine: Routine, wanted: str | None = None, *, dry_run: bool = False
) -> Installed:
    """Schedule a routine with the `wanted` scheduler, else its present one, else any there is."""
    routine_folder = RoutineFolder.of(repo, routine.name)
    if routine.agent:
        runner.check_agent_starts(repo, routine)
    before = scheduler_of(routine_folder)
    if wanted:
        scheduler = SCHEDULERS[wanted]
    else:
        scheduler = before or _find_available()
    job = _make_job(repo, routine, routine_folder)
    files = scheduler.render_files(job)
    if dry_run:
        return Installed(scheduler.NAME, files)
    os.makedirs(routine_folder.path(), exist_ok=True)
    for path, text in files.items():
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
    try:
        scheduler.activate(job)
    except CairnError:
        if before is not scheduler:
            scheduler.uninstall(routine_folder)
        raise
    if before and before is not scheduler:
        before.uninstall(routine_folder)
    return Installed(scheduler.NAME, files)


def uninstall(routine_folder: RoutineFolder) -> str | None:
    """Take a routine off its schedule, and return the name of the scheduler that had it."""
    scheduler = scheduler_of(routine_folder)
    if scheduler is None:
        return None
    scheduler.uninstall(routine_folder)
    return scheduler.NAME


def kickstart(routine_folder: RoutineFolder) -> str:
    """Have the scheduler start a routine now, and return the scheduler's name."""
    scheduler = scheduler_of(routine_folder)
    if scheduler is None:
        raise CairnError(
            f"{routine_folder.name} is not installed;"
            f" run `git cairn routine install {routine_folder.name}`, or `routine run`"
        )
    scheduler.kickstart(routine_folder)
    return scheduler.NAME


def scheduler_of(routine_folder: RoutineFolder) -> Scheduler | None:
    for scheduler in SCHEDULERS.values():
        if scheduler.is_installed(routine_folder):
            return scheduler
    return None


def find_folder(repo: Repository, name: str) -> RoutineFolder:
    """Return a routine's folder. One that is scheduled is found even if its definition is gone."""
    folder = RoutineFolder.of(repo, definition.validate_name(name))
    if folder.name not in definition.list_names(repo) and not scheduler_of(folder):
        # This raises the error that names the routines there are.
        definition.load(repo, name)
    return folder


def list_installed(repo: Repository) -> list[str]:
    """Return the routines that are scheduled, whether or not git config still defines them."""
    names = state_files.list_names(os.path.join(home_of(repo), "routines"))
    return [name for name in names if scheduler_of(RoutineFolder.of(repo, name))]


def _find_available() -> Scheduler:
    for scheduler in SCHEDULERS.values():
        if scheduler.is_available():
            return scheduler
    raise CairnError(
        "there is no systemd user session, launchd or cron here;"
        " start `git cairn routine run` yourself"
    )


def _make_job(repo: Repository, routine: Routine, routine_folder: RoutineFolder) -> Job:
    folders = filter(os.path.isabs, [*os.get_exec_path(), os.path.dirname(sys.executable)])
    env = {"PATH": os.pathsep.join(dict.fromkeys(folders))}
    env |= {name: os.environ[name] for name in _CARRIED_VARIABLES if os.environ.get(name)}
    argv = system.own_command("routine", "run", routine.name)
    job = Job(routine_folder, argv, repo.root or repo.cwd, env, routine.hour, routine.minute)
    for text in (*argv, job.directory, routine_folder.log, *env.values()):
        if not text.isprintable():
            raise CairnError(
                f"{text!r} holds a character that a scheduler's file cannot; rename it"
            )
    return job
