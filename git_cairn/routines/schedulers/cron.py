"""A line in the user's crontab. It runs a script, since cron limits the length of a line."""

from __future__ import annotations

import os
import shlex
from contextlib import suppress

from git_cairn import system
from git_cairn.errors import CairnError
from git_cairn.peers.programs import find_program
from git_cairn.routines.schedulers.job import Job, ask, order, refusal
from git_cairn.routines.stamps import Book

NAME = "cron"


def is_available() -> bool:
    return find_program("crontab") is not None


def files(job: Job) -> dict[str, str]:
    lines = [
        f"exec >/dev/null 2>>{shlex.quote(job.book.log)}",
        f"cd {shlex.quote(job.directory)} || exit",
        *(f"export {key}={shlex.quote(value)}" for key, value in job.env.items()),
        f"exec {shlex.join(job.argv)}",
    ]
    return {_script(job.book): "\n".join(["#!/bin/sh", *lines, ""])}


def is_installed(book: Book) -> bool:
    return os.path.exists(_script(book)) and _mark(book) in ask("crontab", "-l").stdout


def activate(job: Job) -> None:
    if "\\" in _script(job.book):
        raise CairnError(
            "crons differ on a backslash in a path; choose another --scheduler, or move the repository"
        )
    # To cron an unescaped percent sign ends the command.
    command = shlex.join(["/bin/sh", _script(job.book)]).replace("%", "\\%")
    line = os.fsencode(
        f"{job.minute} {'*' if job.hour is None else job.hour} * * * {command}"
    ) + _mark(job.book)
    order("crontab", "-", given=_others(job.book) + line + b"\n")


def uninstall(book: Book) -> None:
    if is_installed(book):
        order("crontab", "-", given=_others(book))
    with suppress(FileNotFoundError):
        os.remove(_script(book))


def kickstart(book: Book) -> None:
    """With as little of an environment as cron would give it."""
    system.detach(["/bin/sh", _script(book)], book.path(), {"HOME": os.path.expanduser("~")})


def _others(book: Book) -> bytes:
    """Writing replaces the whole crontab, so one that cannot be read must not be taken for an empty one."""
    listed = ask("crontab", "-l")
    if listed.returncode and not any(
        words in listed.stderr.lower() for words in (b"no crontab", b"no such file")
    ):
        raise refusal("crontab", listed)
    lines = listed.stdout.removesuffix(b"\n").split(b"\n") if listed.stdout else []
    return b"".join(line + b"\n" for line in lines if not line.rstrip().endswith(_mark(book)))


def _mark(book: Book) -> bytes:
    return f" # {book.label}".encode()


def _script(book: Book) -> str:
    return book.path("cron.sh")
