"""Puts every git hook behind the gate of modes, whether or not its author thought of that."""

import io
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout

_STOPPED = "cairn: this is stopped, and the mode is off for agents; a person can see why"


def may_publish() -> bool:
    """Return whether whoever started the background publisher, as by a push, may publish."""
    from git_cairn.store import modes

    return modes.allows_caller(modes.WRITE)


def run_git_hook(run: Callable[[list[str]], int | None], args: list[str]) -> int:
    """Run a hook, and print what it has to say unless that would reach an agent in mode off."""
    output = io.StringIO()
    with redirect_stdout(output), redirect_stderr(output):
        code = run(args) or 0
    # Asking costs a git process, and most hooks have nothing to say.
    if not output.getvalue():
        return code
    from git_cairn.store import modes

    if modes.allows_caller(modes.READ):
        sys.stderr.write(output.getvalue())
    elif code:
        print(_STOPPED, file=sys.stderr)
    return code
