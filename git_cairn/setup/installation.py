"""The user's note of where `git-cairn` is installed, for programs that start with a bare PATH."""

import os
import sys
from contextlib import suppress

from git_cairn.store.ledger.locations import data_folder
from git_cairn.system import write_atomically

_PROGRAM_NAMES = ("git-cairn", "git-cairn.exe")


def locate_record() -> str:
    return os.path.join(data_folder(), "program-folder")


def is_recorded() -> bool:
    """Return whether the note names this installation, or this one has no program to name."""
    return _find_own_folder() in (None, _read_record())


def record_folder() -> None:
    folder = _find_own_folder()
    if folder:
        os.makedirs(data_folder(), exist_ok=True)
        write_atomically(locate_record(), os.fsencode(folder) + b"\n")


def follow_move() -> None:
    """Name this installation in the note, if the one that it names is gone."""
    recorded = _read_record()
    if recorded and not _has_program(recorded):
        with suppress(OSError):
            record_folder()


def _read_record() -> str:
    try:
        with open(locate_record(), "rb") as file:
            return os.fsdecode(file.readline().removesuffix(b"\n"))
    except OSError:
        return ""


def _find_own_folder() -> str | None:
    import sysconfig

    # The folder of a link on PATH outlasts an upgrade, where that of its target may not.
    for folder in (os.path.dirname(sys.argv[0]), sysconfig.get_path("scripts")):
        if folder and _has_program(folder):
            return os.path.abspath(folder)
    return None


def _has_program(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in _PROGRAM_NAMES)
