"""A systemd user timer."""

from __future__ import annotations

import os
from contextlib import suppress

from git_cairn.routines.schedulers.job import Job, ask, order
from git_cairn.routines.stamps import Book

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
    """Containers and some logins have `systemctl` and no user manager behind it."""
    return ask("systemctl", "--user", "show-environment").returncode == 0


def files(job: Job) -> dict[str, str]:
    program, *arguments = map(_quoted, job.argv)
    service = _SERVICE.format(
        name=job.book.name,
        # The slash keeps a final space or backslash from being read as the end of the line, or as its continuation.
        directory=os.path.join(job.directory, "").replace("%", "%%"),
        environment="\n".join(
            f"Environment={_quoted(f'{key}={value}')}" for key, value in job.env.items()
        ),
        command=" ".join([program, *(word.replace("$", "$$") for word in arguments)]),
        log=job.book.log.replace("%", "%%"),
    )
    timer = _TIMER.format(
        name=job.book.name, hour="*" if job.hour is None else f"{job.hour:02}", minute=job.minute
    )
    return {_path(job.book, "service"): service, _path(job.book, "timer"): timer}


def is_installed(book: Book) -> bool:
    return os.path.exists(_path(book, "timer"))


def activate(job: Job) -> None:
    order("systemctl", "--user", "daemon-reload")
    order("systemctl", "--user", "enable", "--now", f"{job.book.label}.timer")


def uninstall(book: Book) -> None:
    ask("systemctl", "--user", "disable", "--now", f"{book.label}.timer")
    for kind in ("timer", "service"):
        with suppress(FileNotFoundError):
            os.remove(_path(book, kind))
    ask("systemctl", "--user", "daemon-reload")


def kickstart(book: Book) -> None:
    order("systemctl", "--user", "start", "--no-block", f"{book.label}.service")


def _path(book: Book, kind: str) -> str:
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(config, "systemd", "user", f"{book.label}.{kind}")


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
