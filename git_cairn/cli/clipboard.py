"""The system's clipboard, through whichever program this machine has for it."""

from __future__ import annotations

import subprocess
from contextlib import suppress

PROGRAMS = (
    ("pbcopy",),
    ("wl-copy",),
    ("xclip", "-selection", "clipboard"),
    ("xsel", "--clipboard", "--input"),
)


def copy(text: str) -> bool:
    """Put text on the clipboard. Return False if no program took it."""
    for command in PROGRAMS:
        with suppress(OSError, subprocess.SubprocessError):
            # Some stay behind to serve the selection, and would hold a pipe open.
            null = subprocess.DEVNULL
            subprocess.run(
                command,
                input=text.encode(errors="replace"),
                stdout=null,
                stderr=null,
                timeout=5,
                check=True,
            )
            return True
    return False
