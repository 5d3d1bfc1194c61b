"""A line in the user's crontab. It runs a script, since cron limits the length of a line."""

from __future__ import annotations

import os
import shlex
from contextlib import suppress

from git_cairn import system
from git_cairn.errors import CairnError
from git_cairn.peers.programs import find_program
from git_cairn.routines.schedulers.job import Job, make_failure, run_program, try_program
from git_cairn.routines.stamps import RoutineFolder

NAME = "cron"


def is_available() -> bool:
    return find_program("crontab") is not None


def render_files(job: Job) -> dict[str, str]:
    lines = [
        f"exec >/dev/null 2>>{shlex.quote(job.routine_folder.log)}",
        f"cd {shlex.quote(job.directory)} || exit",
        *(f"export {key}={shlex.quote(value)}" for key, value in job.env.items()),
        f"exec {shlex.join(job.argv)}",
    ]
    return {_get_script_path(job.routine_folder): "\n".join(["#!/bin/sh", *lines, ""])}


def is_installed(routine_folder: RoutineFolder) -> bool:
    return (
        os.path.exists(_get_script_path(routine_folder))
        and _make_mark(routine_folder) in try_program("crontab", "-l").stdout
    )


def activate(job: Job) -> None:
    if "\\" in _get_script_path(job.routine_folder):
        raise CairnError(
            "crons differ on a backslash in a path;"
            " choose another --scheduler, or move the repository"
        )
    # To cron an unescaped percent sign ends the command.
    command = shlex.join(["/bin/sh", _get_script_path(job.routine_folder)]).replace("%", "\\%")
    hour = "*" if job.hour is None else job.hour
    line = os.fsencode(f"{job.minute} {hour} * * * {command}") + _make_mark(job.routine_folder)
    run_program("crontab", "-", stdin=_read_other_lines(job.routine_folder) + line + b"\n")


def uninstall(routine_folder: RoutineFolder) -> None:
    if is_installed(routine_folder):
        run_program("crontab", "-", stdin=_read_other_lines(routine_folder))
    with suppress(FileNotFoundError):
        os.remove(_get_script_path(routine_folder))


def kickstart(routine_folder: RoutineFolder) -> None:
    """Start the script now, with as little of an environment as cron would give it."""
    system.detach(
        ["/bin/sh", _get_script_path(routine_folder)],
        routine_folder.path(),
        {"HOME": os.path.expanduser("~")},
    )


def _read_other_lines(routine_folder: RoutineFolder) -> bytes:
    """Return the crontab without this routine's line.

    Writing replaces the whole crontab, so one that cannot be read must not pass for an empty one.
    """
    listed = try_program("crontab", "-l")
    # Only its words tell "there is none" from any other failure: the exit code is 1 for both.
    complaint = listed.stderr.lower()
    has_none = b"no crontab" in complaint or b"no such file" in complaint
    if listed.returncode and not has_none:
        raise make_failure("crontab", listed)
    lines = listed.stdout.removesuffix(b"\n").split(b"\n") if listed.stdout else []
    return b"".join(
        line + b"\n" for line in lines if not line.rstrip().endswith(_make_mark(routine_folder))
    )


def _make_mark(routine_folder: RoutineFolder) -> bytes:
    return f" # {routine_folder.label}".encode()


def _get_script_path(routine_folder: RoutineFolder) -> str:
    return routine_folder.path("cron.sh")
