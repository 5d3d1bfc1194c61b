"""A launchd agent, on macOS."""

from __future__ import annotations

import os
import plistlib
from contextlib import suppress

from git_cairn import system
from git_cairn.peers.programs import find_program
from git_cairn.routines.schedulers.job import Job, run_program, try_program
from git_cairn.routines.stamps import RoutineFolder

NAME = "launchd"


def is_available() -> bool:
    return find_program("launchctl") is not None


def render_files(job: Job) -> dict[str, str]:
    interval = {"Minute": job.minute}
    if job.hour is not None:
        interval["Hour"] = job.hour
    definition = {
        "Label": job.routine_folder.label,
        "ProgramArguments": list(job.argv),
        "WorkingDirectory": job.directory,
        "EnvironmentVariables": dict(job.env),
        "StartCalendarInterval": interval,
        "StandardErrorPath": job.routine_folder.log,
    }
    return {_get_file_path(job.routine_folder): plistlib.dumps(definition).decode()}


def is_installed(routine_folder: RoutineFolder) -> bool:
    return os.path.exists(_get_file_path(routine_folder))


def activate(job: Job) -> None:
    # A label that is loaded already cannot be loaded again.
    try_program("launchctl", "bootout", _get_service_name(job.routine_folder))
    run_program(
        "launchctl", "bootstrap", f"gui/{system.user_id()}", _get_file_path(job.routine_folder)
    )


def uninstall(routine_folder: RoutineFolder) -> None:
    try_program("launchctl", "bootout", _get_service_name(routine_folder))
    with suppress(FileNotFoundError):
        os.remove(_get_file_path(routine_folder))


def kickstart(routine_folder: RoutineFolder) -> None:
    run_program("launchctl", "kickstart", _get_service_name(routine_folder))


def _get_service_name(routine_folder: RoutineFolder) -> str:
    return f"gui/{system.user_id()}/{routine_folder.label}"


def _get_file_path(routine_folder: RoutineFolder) -> str:
    return os.path.expanduser(f"~/Library/LaunchAgents/{routine_folder.label}.plist")
