"""A systemd user timer."""

from __future__ import annotations

import os
from contextlib import suppress

from git_cairn.routines.schedulers.job import Job, run_program, try_program
from git_cairn.routines.stamps import RoutineFolder

NAME = "systemd"

_SERVICE = """\
[Unit]
Description=git cairn routine {name}

[Service]
Type=oneshot
WorkingDirectory={directory}
{environment}
ExecStart={command}
StandardOutput=null
StandardError=append:{log}
# On a stop only cairn is signalled at first, so that it can end its agent and keep the record.
KillMode=mixed
"""
_TIMER = """\
[Unit]
Description=git cairn routine {name}

[Timer]
OnCalendar=*-*-* {hour}:{minute:02}:00
Persistent=true

[Install]
WantedBy=timers.target
"""


def is_available() -> bool:
    # Containers and some logins have `systemctl` and no user manager behind it.
    return try_program("systemctl", "--user", "show-environment").returncode == 0


def render_files(job: Job) -> dict[str, str]:
    program, *arguments = map(_quote, job.argv)
    assignments = [_quote(f"{key}={value}") for key, value in job.env.items()]
    # The slash keeps a final space or backslash from being read as the end of the line, or as its
    # continuation.
    directory = os.path.join(job.directory, "")
    service = _SERVICE.format(
        name=job.routine_folder.name,
        directory=directory.replace("%", "%%"),
        environment="\n".join(f"Environment={assignment}" for assignment in assignments),
        command=" ".join([program, *(word.replace("$", "$$") for word in arguments)]),
        log=job.routine_folder.log.replace("%", "%%"),
    )
    hour = "*" if job.hour is None else f"{job.hour:02}"
    timer = _TIMER.format(name=job.routine_folder.name, hour=hour, minute=job.minute)
    return {
        _get_file_path(job.routine_folder, "service"): service,
        _get_file_path(job.routine_folder, "timer"): timer,
    }


def is_installed(routine_folder: RoutineFolder) -> bool:
    return os.path.exists(_get_file_path(routine_folder, "timer"))


def activate(job: Job) -> None:
    run_program("systemctl", "--user", "daemon-reload")
    run_program("systemctl", "--user", "enable", "--now", f"{job.routine_folder.label}.timer")


def uninstall(routine_folder: RoutineFolder) -> None:
    try_program("systemctl", "--user", "disable", "--now", f"{routine_folder.label}.timer")
    for kind in ("timer", "service"):
        with suppress(FileNotFoundError):
            os.remove(_get_file_path(routine_folder, kind))
    try_program("systemctl", "--user", "daemon-reload")


def kickstart(routine_folder: RoutineFolder) -> None:
    run_program("systemctl", "--user", "start", "--no-block", f"{routine_folder.label}.service")


def _get_file_path(routine_folder: RoutineFolder, kind: str) -> str:
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(config, "systemd", "user", f"{routine_folder.label}.{kind}")


def _quote(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
