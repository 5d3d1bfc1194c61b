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
from git_cairn.routines import runner
from git_cairn.routines.definition import Routine
from git_cairn.routines.schedulers import cron, launchd, systemd
from git_cairn.routines.schedulers.job import Job, Scheduler
from git_cairn.routines.stamps import Book

SCHEDULERS: dict[str, Scheduler] = {systemd.NAME: systemd, launchd.NAME: launchd, cron.NAME: cron}
# Where things are, and never a key: these end up in a file.
_CARRIED = (
    *(
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
        "XDG_STATE_HOME",
        "XDG_CACHE_HOME",
        "GIT_CONFIG_GLOBAL",
        "HF_HOME",
    ),
    *(variable for name in hosts.NAMES for variable in load_host(name).home_variables),
    *("CAIRN_MODEL", "LANG"),
)


class Installed(NamedTuple):
    scheduler: str
    files: dict[str, str]


def install(
    repo: Repository, routine: Routine, wanted: str | None = None, *, dry_run: bool = False
) -> Installed:
    book = Book.of(repo, routine.name)
    if routine.agent:
        runner.check(repo, routine)
    before = scheduler_of(book)
    scheduler = SCHEDULERS[wanted] if wanted else before or _available()
    job = _job(repo, routine, book)
    files = scheduler.files(job)
    if dry_run:
        return Installed(scheduler.NAME, files)
    os.makedirs(book.path(), exist_ok=True)
    for path, text in files.items():
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
    try:
        scheduler.activate(job)
    except CairnError:
        if before is not scheduler:
            scheduler.uninstall(book)
        raise
    if before and before is not scheduler:
        before.uninstall(book)
    return Installed(scheduler.NAME, files)


def uninstall(book: Book) -> str | None:
    """The scheduler that had it."""
    if scheduler := scheduler_of(book):
        scheduler.uninstall(book)
    return scheduler.NAME if scheduler else None


def kickstart(book: Book) -> str:
    if not (scheduler := scheduler_of(book)):
        raise CairnError(
            f"{book.name} is not installed; run `git cairn routine install {book.name}`, or `routine run`"
        )
    scheduler.kickstart(book)
    return scheduler.NAME


def scheduler_of(book: Book) -> Scheduler | None:
    return next((one for one in SCHEDULERS.values() if one.is_installed(book)), None)


def list_installed(repo: Repository) -> list[str]:
    """Whether or not git config still defines them."""
    return [
        name
        for name in state_files.list_names(os.path.join(home_of(repo), "routines"))
        if scheduler_of(Book.of(repo, name))
    ]


def _available() -> Scheduler:
    if found := next((one for one in SCHEDULERS.values() if one.is_available()), None):
        return found
    raise CairnError(
        "there is no systemd user session, launchd or cron here; start `git cairn routine run` yourself"
    )


def _job(repo: Repository, routine: Routine, book: Book) -> Job:
    folders = filter(os.path.isabs, [*os.get_exec_path(), os.path.dirname(sys.executable)])
    env = {"PATH": os.pathsep.join(dict.fromkeys(folders))} | {
        k: v for k in _CARRIED if (v := os.environ.get(k))
    }
    argv = system.own_command("routine", "run", routine.name)
    job = Job(book, argv, repo.root or repo.cwd, env, routine.hour, routine.minute)
    if unfit := [
        text for text in (*argv, job.directory, book.log, *env.values()) if not text.isprintable()
    ]:
        raise CairnError(
            f"{unfit[0]!r} holds a character that a scheduler's file cannot; rename it"
        )
    return job
