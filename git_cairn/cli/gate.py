"""Puts every command behind the gate of modes, whether or not its author thought of that."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

from git_cairn.store import modes


def guard_command(command: click.Command) -> None:
    """Make a command, and any subcommands, ask the gate before they run."""
    if command.callback and not isinstance(command.callback, _GuardedCallback):
        command.callback = _GuardedCallback(command.callback)
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            guard_command(subcommand)


class _GuardedCallback:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def __call__(self, **arguments: Any) -> Any:
        # A group's function runs before each of its subcommands, which declare their own needs.
        if click.get_current_context().invoked_subcommand is None:
            modes.check_caller(modes.find_need(self.function, arguments))
        return self.function(**arguments)
