"""Editing a text in the user's editor."""

from __future__ import annotations

import sys

import click

from git_cairn import system
from git_cairn.errors import WrongUsage
from git_cairn.store.store import Store


def edit_text(store: Store, text: str) -> str:
    """Open the text in git's editor, and return what was saved."""
    import os
    import subprocess
    import tempfile

    from git_cairn.text import decode

    # An editor named in the environment may need no terminal; any other would wait for one.
    if not (sys.stdin.isatty() or os.environ.get("GIT_EDITOR")):
        raise WrongUsage(
            "there is no terminal for an editor; give the new text, or - to read it from stdin"
        )
    editor = store.repo.git.maybe("var", "GIT_EDITOR") if store.in_repository else None
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "MEMORY.md")
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.write(f"{text}\n")
        command = editor or os.environ.get("GIT_EDITOR") or os.environ.get("EDITOR") or "vi"
        if subprocess.run(system.make_shell_command(command, path), check=False).returncode:
            raise click.ClickException("the editor failed, so nothing was changed")
        with open(path, "rb") as saved:
            return decode(saved.read())
