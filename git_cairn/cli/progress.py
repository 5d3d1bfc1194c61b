"""Showing that long work is going on."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from git_cairn.cli.terminal import hint

_QUIET_SECONDS = 3


@contextmanager
def show_progress() -> Iterator[Callable[[str, int, int], None]]:
    """Give a function that takes the stage, how much of it is done, and how much there is.

    It draws a bar on a terminal, and prints a line now and then anywhere else.
    """
    if not sys.stderr.isatty():
        yield _Lines()
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total or None
        )


class _Lines:
    def __init__(self) -> None:
        self.last = time.monotonic()

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() - self.last <= _QUIET_SECONDS:
            return
        self.last = time.monotonic()
        if done:
            hint(f"{stage}: {done:,} of {total:,}")
        else:
            hint(f"{stage}…")
