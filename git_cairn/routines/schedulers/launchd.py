"""A launchd agent, on macOS."""

from __future__ import annotations

import os
import plistlib
from contextlib import suppress

from git_cairn import system
from git_cairn.peers.programs import find_program
from git_cairn.routines.schedulers.job import Job, ask, order
from git_cairn.routines.stamps import Book

NAME = "launchd"


def is_available() -> bool:
    return find_program("launchctl") is not None


def files(job: Job) -> dict[str, str]:
    definition = {
        "Label": job.book.label,
        "ProgramArguments": list(job.argv),
        "WorkingDirectory": job.directory,
        "EnvironmentVariables": dict(job.env),
        "StartCalendarInterval": {"Minute": job.minute}
        | ({} if job.hour is None else {"Hour": job.hour}),
        "StandardErrorPath": job.book.log,
    }
    return {_path(job.book): plistlib.dumps(definition).decode()}


def is_installed(book: Book) -> bool:
    return os.path.exists(_path(book))


def activate(job: Job) -> None:
    # A label that is loaded already cannot be loaded again.
    ask("launchctl", "bootout", _service(job.book))
    order("launchctl", "bootstrap", f"gui/{system.user_id()}", _path(job.book))


def uninstall(book: Book) -> None:
    ask("launchctl", "bootout", _service(book))
    with suppress(FileNotFoundError):
        os.remove(_path(book))


def kickstart(book: Book) -> None:
    order("launchctl", "kickstart", _service(book))


def _service(book: Book) -> str:
    return f"gui/{system.user_id()}/{book.label}"


def _path(book: Book) -> str:
    return os.path.expanduser(f"~/Library/LaunchAgents/{book.label}.plist")
